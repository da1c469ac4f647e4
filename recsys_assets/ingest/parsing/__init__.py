"""One file into sheets, and the cache of them. This is all that a file says by itself."""
