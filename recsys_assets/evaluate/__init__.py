"""Backtests: the same stages at earlier cut-offs, scored against simple methods."""
