"""What lies in raw/, opened as grids of cells. Nothing here knows what a column means."""
