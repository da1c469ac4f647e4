"""Runs every frame stage on a small log. As a program, it fails unless a GPU matches pandas."""

import json
import sys

import numpy as np
import pyarrow as pa

from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.device import Device, to_arrow
from recsys_assets.compute.sums import add_up
from recsys_assets.ingest.sales import sales_by_day
from recsys_assets.trending import sales


def frame_stages(device: Device, rows: int = 2000) -> dict[str, pa.Table]:
    rng = np.random.default_rng(0)
    purchases = pa.table(
        {
            "item": rng.integers(rows // 40, size=rows, dtype=np.int32),
            "day": rng.integers(100, size=rows, dtype=np.int32),
            "units": rng.integers(1, 4, rows).astype(np.float32),
            "price": rng.choice([np.nan, 0, 1.5, 4], rows).astype(np.float32),
        }
    )
    shards = arrays(purchases[: rows // 2]), arrays(purchases[rows // 2 :])
    by_week = [sales.count_by_week(shard, 99, rows, 12) for shard in shards]
    weekly = pa.table(sales.add_up_weeks(by_week, rows, device))
    quotient = sales.quotient(device.to_frame(weekly))
    return {
        "weekly_sales": weekly,
        "quotient": to_arrow(quotient),
        "trends": to_arrow(sales.trends(quotient)).sort_by("item"),
        "daily_sales": add_up(list(map(sales_by_day, shards)), ["item", "day"], device),
    }


def differences(found: dict[str, pa.Table], expected: dict[str, pa.Table]) -> list[str]:
    return [
        f"{name}.{column}"
        for name, table in expected.items()
        for column in table.column_names
        if len(found[name]) != len(table)
        or not np.allclose(found[name][column].to_numpy(), table[column].to_numpy(), rtol=1e-9)
    ]


def xgboost_device() -> str:
    """XGBoost falls back to the CPU with no more than a warning, so ask where it ran."""
    import xgboost

    booster = xgboost.train({"device": "cuda"}, xgboost.DMatrix(np.eye(2), [0, 1]), 1)
    return json.loads(booster.save_config())["learner"]["generic_param"]["device"]


if __name__ == "__main__":
    if not xgboost_device().startswith("cuda"):
        sys.exit("XGBoost finds no CUDA device")
    if wrong := differences(frame_stages(Device("cuda")), frame_stages(Device())):
        sys.exit(f"cudf and pandas differ in {', '.join(wrong)}")
