"""Next week's units of each item and store, by mlforecast and LightGBM on weekly totals.

usage: demand_mlforecast.py RAW_DIR OUT.csv
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from mlforecast.lag_transforms import ExponentiallyWeightedMean, RollingMean

log = pl.read_csv(Path(sys.argv[1]) / "sales.csv", try_parse_dates=True)
back = (pl.col("date").max() - pl.col("date")).dt.total_days() // 7
pair = pl.col("item_id") * 10_000 + pl.col("store_id")
cells = (
    log.group_by(pair=pair, back=back).agg(pl.col("quantity").sum()).filter(pl.col("back") < 104)
)
pairs, row = np.unique(cells["pair"].to_numpy(), return_inverse=True)
units = np.zeros((len(pairs), 104))
units[row, 103 - cells["back"].to_numpy()] = cells["quantity"].to_numpy()
series, week = np.indices(units.shape)
weekly = pd.DataFrame({"unique_id": series.ravel(), "ds": week.ravel(), "y": units.ravel()})
means = [
    RollingMean(4),
    RollingMean(13),
    ExponentiallyWeightedMean(0.3),
    ExponentiallyWeightedMean(0.1),
]
trees = LGBMRegressor(objective="tweedie", tweedie_variance_power=1.1, verbose=-1)
model = MLForecast({"units": trees}, freq=1, lags=[1, 2, 3, 4], lag_transforms={1: means})
model.fit(weekly).predict(1).assign(unique_id=pairs).to_csv(sys.argv[2], index=False)
