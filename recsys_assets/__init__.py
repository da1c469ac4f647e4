"""Recommendations, reorder baskets and demand from a shop's purchases. See `api` for notebooks."""

import os

__version__ = "0.5.0"

# OpenMP reads this once, when XGBoost loads. Spinning threads train several times slower
# beside any other busy process.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
# Likewise for Arrow's allocator. Huge pages spare a large ingest seconds of page faults.
os.environ.setdefault("MIMALLOC_ALLOW_LARGE_OS_PAGES", "1")
