"""What to order now, so that the goods are in stock."""
