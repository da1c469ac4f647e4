"""Results with real ids, and the files in exports/."""
