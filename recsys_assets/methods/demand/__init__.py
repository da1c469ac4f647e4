"""Expected units per item, for stock planning."""
