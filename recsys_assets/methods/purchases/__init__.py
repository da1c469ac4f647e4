"""Views of the purchase log that several methods start from."""
