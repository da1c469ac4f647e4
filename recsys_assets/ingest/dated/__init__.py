"""The sheets of a dated log into one set of purchases."""
