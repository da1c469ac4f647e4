"""Data frame in, data frame out, for notebooks. The same stages run in memory, without Dagster.

`purchases` is a dated log, read by the same rules as a file in raw/. Every goal also takes the
frames `items` and `users`, the ids of `unavailable` items, and any setting as a keyword.
"""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from recsys_assets.compute.device import choose_device
from recsys_assets.compute.threads import use_threads
from recsys_assets.errors import InputError
from recsys_assets.evaluate.stages import SECTIONS, backtests, run_backtests
from recsys_assets.exports import shapes
from recsys_assets.exports.readable import readable
from recsys_assets.ingest import assemble, guards
from recsys_assets.ingest.availability import unavailable_items
from recsys_assets.ingest.reading import read_frames
from recsys_assets.pipeline.context import Context
from recsys_assets.pipeline.graph import TABLES
from recsys_assets.pipeline.memory import MemoryRun
from recsys_assets.pipeline.stored import reader_as_built
from recsys_assets.settings import parse_settings
from recsys_assets.storage import tables as t
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.table import Table

__all__ = ["demand", "evaluate", "load", "recommend", "reorder", "trending"]


def trending(purchases: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Each user's list by the published decay method, as in trending.csv."""
    return shapes.long_lists(
        _built(t.TRENDING_LISTS, purchases, **options), t.TRENDING_LISTS
    ).to_pandas()


def recommend(purchases: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Each user's list by the ranker, as in recommendations.csv. `attrs` names the method."""
    ctx = _built(t.RECOMMENDATIONS, purchases, **options)
    return _with_method(shapes.long_lists(ctx, t.RECOMMENDATIONS), ctx.read(t.RANKER))


def reorder(purchases: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Each user's next basket, as in baskets.csv. `attrs` names the method."""
    ctx = _built(t.BASKETS, purchases, **options)
    return _with_method(shapes.long_baskets(ctx), ctx.read(t.REORDER_MODELS))


def demand(purchases: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Expected units per item, as in demand.csv."""
    return shapes.demand(_built(t.DEMAND, purchases, **options)).to_pandas()


def evaluate(purchases: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """The backtests of metrics.json, with a row for each method and metric."""
    ctx = _built(t.DAILY_SALES, purchases, **options)
    found = run_backtests(Context(ctx.store, backtests, ctx.device, ctx.workers))
    rows = [
        {"section": section, "method": method, "metric": metric, **(score or {})}
        for section in SECTIONS
        for method, scores in found.get(section, {}).items()
        for metric, score in scores.items()
    ]
    return pd.DataFrame(rows, columns=["section", "method", "metric", "mean", "low", "high"])


def load(asset: str, data: str | Path | None = None) -> pd.DataFrame:
    """Any stored asset of a data folder, all partitions together, with real ids and names."""
    if asset not in TABLES:
        raise InputError(f"There is no asset '{asset}'. The assets are: {', '.join(TABLES)}.")
    ctx = reader_as_built(Folder(data), TABLES[asset])
    return readable(ctx, ctx.read(TABLES[asset])).to_pandas()


def _built(
    table: Table,
    purchases: pd.DataFrame,
    items: pd.DataFrame | None = None,
    users: pd.DataFrame | None = None,
    unavailable: Iterable[str | int] = (),
    **values: Any,
) -> Context:
    settings = parse_settings(values)
    use_threads(settings.threads)
    log = read_frames(purchases, items, users, settings)
    if problem := guards.refusal(log.facts, settings):
        raise InputError(problem)
    for warning in log.facts.warnings:
        warnings.warn(warning, stacklevel=3)
    run = MemoryRun(settings, choose_device(settings.device))
    assemble.write_tables(run.ctx, log)
    listed = pa.array(list(map(str, unavailable)), pa.string())
    run.ctx.write(t.UNAVAILABLE, unavailable_items(run.ctx.read(t.ITEMS), listed, log.facts))
    run.build(table)
    return run.ctx


def _with_method(result: pa.Table, models: pa.Table) -> pd.DataFrame:
    frame = result.to_pandas()
    frame.attrs = models.select(["method", "note"]).to_pylist()[0]
    return frame
