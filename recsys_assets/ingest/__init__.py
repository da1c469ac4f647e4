"""From the files in raw/ to `purchases`, `orders`, `users` and `items`, whatever their layout."""
