"""A parsed table, and how its ids, dates and numbers are read."""
