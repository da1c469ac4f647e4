"""report.html, and the plots that it shares with the Dagster UI."""
