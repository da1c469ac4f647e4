"""The optional files of stock, deliveries, stockouts and promotions."""
