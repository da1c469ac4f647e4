"""Data frame in, data frame out, for notebooks. The same steps run in memory, without Dagster.

Each goal is a function here, such as `api.recommend(purchases, top_k=5)`. `purchases` is a dated
log, read by the same rules as a file in raw/. The functions also take these optional files as
frames: `items`, `users`, `unavailable` (or a plain list of ids), `stock`, `incoming`, `stockouts`
and `promotions`. Any setting may be a keyword.
Frames may be of pandas, Polars or Arrow. Results are of pandas.
"""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from recsys_assets.compute.device import choose_device
from recsys_assets.compute.threads import use_threads
from recsys_assets.deliver.exports.recommend import RELATED
from recsys_assets.deliver.lookups.lookup import Lookup
from recsys_assets.deliver.stored import StoredTables
from recsys_assets.errors import InputError
from recsys_assets.goals import GOALS, GRAPH, Goal
from recsys_assets.ingest import assemble, guards
from recsys_assets.ingest import steps as ingest
from recsys_assets.ingest.availability import unavailable_items
from recsys_assets.ingest.columns.heading import Heading
from recsys_assets.ingest.files.formats import AnyFrame, frame_grid
from recsys_assets.ingest.parsing.listings import UNAVAILABLE, read_listing
from recsys_assets.ingest.reading import read_frames
from recsys_assets.ingest.supply.building import supply_tables
from recsys_assets.ingest.supply.reading import supply_frames
from recsys_assets.settings import parse_settings
from recsys_assets.steps.memory import MemoryRun
from recsys_assets.storage.folder import Folder

# `related` has a function of its own, though it is a file of the goal `recommend`.
_RESULTS = GOALS | {
    "related": Goal(
        "What goes with each item.",
        [],
        replace(GOALS["recommend"].export, files={RELATED.name: ""}).with_frame(RELATED),
    )
}
__all__ = ["cart", "load", *_RESULTS]


def load(asset: str, data: str | Path | None = None) -> pd.DataFrame:
    """Any stored asset of a data folder, all partitions together, with real ids and names."""
    if asset not in GRAPH.tables:
        raise InputError(f"There is no asset '{asset}'. The assets are: {', '.join(GRAPH.tables)}.")
    return StoredTables(Folder(data), GRAPH.tables[asset]).load().to_pandas()


def cart(items: Iterable[str | int], data: str | Path | None = None) -> pd.DataFrame:
    """What to add to a cart with these item ids, from a data folder's last run of `recommend`."""
    best = Lookup(Folder(data)).cart(_ids(items))
    return pd.DataFrame(best, columns=["item_id", "item_name", "score"])


def __getattr__(name: str) -> Callable[..., pd.DataFrame]:
    if name not in _RESULTS:
        raise AttributeError(f"api has no '{name}'. It has: {', '.join(__all__)}.")

    def goal(
        purchases: AnyFrame,
        *,
        items: AnyFrame | None = None,
        users: AnyFrame | None = None,
        unavailable: AnyFrame | Iterable[str | int] = (),
        stock: AnyFrame | None = None,
        incoming: AnyFrame | None = None,
        stockouts: AnyFrame | None = None,
        promotions: AnyFrame | None = None,
        **values: Any,
    ) -> pd.DataFrame:
        supply = {
            "stock": stock,
            "incoming": incoming,
            "stockouts": stockouts,
            "promotions": promotions,
        }
        run = _ingested(purchases, items, users, unavailable, supply, values)
        if lack := _RESULTS[name].lack(run.facts.has_dates, run.table, run.store.settings):
            raise InputError(f"{name} needs {lack}. Give it as the argument `{name}`.")
        if (export := _RESULTS[name].export).frame_reads:
            run.keep_only(export.frame_reads)  # the result may be as large as all the rest
        return export.frame(run.table, run.store.settings)

    goal.__name__ = goal.__qualname__ = name
    goal.__doc__ = f"{_RESULTS[name].summary} As in {next(iter(_RESULTS[name].export.files))}."
    return globals().setdefault(name, goal)


def __dir__() -> list[str]:
    return __all__


def _ingested(
    purchases: AnyFrame,
    items: AnyFrame | None,
    users: AnyFrame | None,
    unavailable: AnyFrame | Iterable[str | int],
    supply: dict[str, AnyFrame | None],
    values: dict[str, Any],
) -> MemoryRun:
    settings = parse_settings(values)
    use_threads(settings.threads)
    log = read_frames(purchases, items, users, settings)
    if problem := guards.refusal(log.facts, settings):
        raise InputError(problem)
    for warning in log.facts.warnings:
        warnings.warn(warning, stacklevel=3)
    run = MemoryRun(GRAPH, settings, choose_device(settings.device))
    run.put(ingest.ingest, assemble.tables(log))
    if not hasattr(unavailable, "columns"):
        unavailable = pd.DataFrame({"item_id": _ids(unavailable)}, dtype="str")
    heading = Heading(frame_grid(unavailable, "unavailable"), {})
    listings = list(read_listing(heading, UNAVAILABLE, settings))
    barred = unavailable_items(log.items, listings, log.facts)
    run.put(ingest.unavailable, barred.tables())
    sheets = supply_frames(supply | {"items": items}, log.items, settings)
    tables = supply_tables(sheets, run.table("purchases"), log.items, log.facts, settings)
    run.put(ingest.supply, tables)
    for note in barred.misses + run.table("supply_notes").read()["note"].to_pylist():
        warnings.warn(note, stacklevel=3)
    return run


def _ids(given: Iterable[str | int]) -> list[str]:
    """One id by itself is no list of its characters."""
    return [given] if isinstance(given, str) else list(map(str, given))
