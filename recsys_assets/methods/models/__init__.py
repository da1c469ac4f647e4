"""XGBoost: building its input, training it, and storing and asking what it has learned."""
