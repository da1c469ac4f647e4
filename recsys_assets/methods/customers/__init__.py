"""What each customer will do next: whether and when they order, and what they will spend."""
