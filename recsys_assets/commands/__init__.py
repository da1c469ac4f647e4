"""What the `recsys` commands do and print."""
