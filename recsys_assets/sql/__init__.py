"""Talks to PostgreSQL and SQLite through ADBC. It knows no particular table."""
