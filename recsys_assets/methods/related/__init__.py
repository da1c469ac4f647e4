"""What goes with an item or a cart: the chance that an order with one item holds another."""
