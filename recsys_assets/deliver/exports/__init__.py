"""The files in exports/: a module for the shapes of each goal, and how they are written."""
