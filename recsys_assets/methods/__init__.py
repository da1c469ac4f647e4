"""A package per goal, and what they share. Nothing here knows of files or of Dagster."""
