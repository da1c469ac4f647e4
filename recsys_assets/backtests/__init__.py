"""Backtests: the same steps at earlier cut-offs, scored against simple methods."""
