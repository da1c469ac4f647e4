"""Onodera's Instacart method: which of a user's items will be in their next order, if any."""
