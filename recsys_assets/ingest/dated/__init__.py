"""A dated purchase log, from its sheets to clean rows."""
