"""One user's or one item's results, from a snapshot of the last finished run."""
