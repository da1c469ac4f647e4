"""`recsys serve`: the last finished run's results over HTTP, read-only."""
