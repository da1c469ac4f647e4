"""Runs the frame steps on a small log. As a program, it fails unless a GPU matches pandas."""

import json
import sys

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_assets.compute.device import Device
from recsys_assets.goals import GRAPH
from recsys_assets.ingest import assemble
from recsys_assets.ingest import steps as ingest
from recsys_assets.ingest.reading import read_frames
from recsys_assets.settings import Settings
from recsys_assets.steps.memory import MemoryRun

# Between them, these use every operation that any step asks of the frame library.
TABLES = ("weekly_sales", "quotient", "trending_items", "daily_sales", "segment_sales")


def frame_tables(device: Device, rows: int = 2000) -> dict[str, pa.Table]:
    rng, settings = np.random.default_rng(0), Settings(shards=2, weeks=12, top_k=50)
    log = {
        "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(100, size=rows), "D"),
        "user_id": rng.integers(40, size=rows),
        "item_id": rng.integers(rows // 20, size=rows),
        "quantity": rng.integers(1, 4, rows),
        "price": rng.choice([np.nan, 0, 1.5, 4], rows),
    }
    users = pd.DataFrame({"user_id": range(40), "age": range(20, 60)})
    run = MemoryRun(GRAPH, settings, device)
    run.put(ingest.ingest, assemble.tables(read_frames(pd.DataFrame(log), None, users, settings)))
    run.put(ingest.unavailable, ingest.ALL_AVAILABLE)
    return {name: run.table(name).read() for name in TABLES}


def differences(found: dict[str, pa.Table], expected: dict[str, pa.Table]) -> list[str]:
    def alike(one: pa.ChunkedArray, other: pa.ChunkedArray) -> bool:
        first, second = (column.to_numpy().astype(float) for column in (one, other))
        return len(first) == len(second) and np.allclose(first, second, rtol=1e-6)

    return [
        f"{name}.{column}"
        for name, table in expected.items()
        for column in table.column_names
        if not alike(found[name][column], table[column])
    ]


def xgboost_device() -> str:
    """XGBoost falls back to the CPU with no more than a warning, so ask where it ran."""
    import xgboost

    booster = xgboost.train({"device": "cuda"}, xgboost.DMatrix(np.eye(2), [0, 1]), 1)
    return json.loads(booster.save_config())["learner"]["generic_param"]["device"]


if __name__ == "__main__":
    if not xgboost_device().startswith("cuda"):
        sys.exit("XGBoost finds no CUDA device")
    if wrong := differences(frame_tables(Device("cuda")), frame_tables(Device())):
        sys.exit(f"cudf and pandas differ in {', '.join(wrong)}")
