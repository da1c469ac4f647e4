"""A package per goal, and what they share. Nothing here knows of a store or of Dagster."""
