"""Stages and their graph. Dagster, Dask, backtests and the Python API all run these same stages."""
