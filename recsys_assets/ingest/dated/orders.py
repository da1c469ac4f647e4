"""Many exports write an order's date, customer and status only on its first row."""

from functools import partial

import numpy as np

from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sampling import hash_rows
from recsys_assets.ingest.rows import Pieces, Rows, occurs
from recsys_assets.ingest.sheets.dates import NO_DAY
from recsys_assets.ingest.systems.system import Status

OF_THE_ORDER = ("order", "day", "second", "store", "user", "contact", "status", "units")


def complete_orders(log: Pieces, across_files: bool = False) -> None:
    """Fill in what a row lacks from its order's other rows.

    Across files, an equal id and day prove less: two tills each have a receipt 1.
    """
    if "order" not in log or not log.any(_lacks_something):
        return
    if log.any(_follows):
        _hand_down_order_ids(log)
    log.in_groups(lambda rows: rows["order"], partial(_complete, across_files), OF_THE_ORDER)


def _lacks_something(rows: Rows) -> Array:
    blanks = [rows[name] < 0 for name in ("store", "user", "contact") if name in rows]
    is_unstated = rows.get("status", Status.SALE) == Status.UNSTATED
    return np.logical_or.reduce([rows["day"] == NO_DAY, is_unstated, *blanks])


def _follows(rows: Rows) -> Array:
    """A row with nothing but its item belongs to the order above it."""
    return (rows["day"] == NO_DAY) & (rows["order"] < 0) & (rows.get("user") < 0)


def _hand_down_order_ids(log: Pieces) -> None:
    above = np.int32(-1)
    for part, rows in zip(log.parts, log, strict=True):
        order = np.append(rows["order"], above)[_last_marked(~_follows(rows))]
        part["order"], above = log.spill.hold(order), order[-1] if len(order) else above


def _complete(across_files: bool, rows: Rows) -> None:
    if (undated := rows["day"] == NO_DAY).any():
        takers, givers = _partners(rows["order"], undated)
        for name in rows.columns.keys() & {"day", "second", "store"}:
            rows[name][takers] = rows[name][givers]
    for name in filter(rows.__contains__, ("store", "user", "contact")):
        takers, givers = _partners(rows["order"], rows[name] < 0)
        if len(takers):
            alike = _are_one_order(rows, takers, givers, across_files)
            sure = alike | undated[takers] | (rows.get("units", 1)[takers] < 0)
            rows[name][takers[sure]] = rows[name][givers[sure]]
    if "status" in rows:
        _spread_status(rows)


def _last_marked(marked: Array) -> Array:
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), -1))


def _partners(order: Array, lacking: Array) -> tuple[Array, Array]:
    """The rows that lack something, each with a row of its order that has it: if possible, the
    one above."""
    if not lacking.any():
        return np.empty(0, int), np.empty(0, int)
    size = int(order.max()) + 2
    mixed = occurs(order[lacking], size) & occurs(order[~lacking], size)
    at = np.flatnonzero(mixed[order])
    order, lacking, any_giver = order[at], lacking[at], np.zeros(size, int)
    any_giver[order[~lacking]] = np.flatnonzero(~lacking)
    above = _last_marked(~lacking)
    givers = np.where((above >= 0) & (order[above] == order), above, any_giver[order])
    return at[lacking], at[givers[lacking]]


def _are_one_order(rows: Rows, takers: Array, givers: Array, across_files: bool) -> Array:
    day, second, store = (
        (rows.get(name)[takers], rows.get(name)[givers]) for name in ("day", "second", "store")
    )
    alike = (day[0] == day[1]) & ((store[0] == store[1]) | (store[0] < 0))
    return alike & (second[0] == second[1]) & (second[0] > 0) if across_files else alike


def _spread_status(rows: Rows) -> None:
    status = rows["status"]
    unstated = (status == Status.UNSTATED) & (rows["order"] >= 0)
    if not unstated.any() or not (status >= Status.NO_SALE).any():
        return
    order = hash_rows(rows["order"], rows.get("user"), rows["day"])
    for worse in (Status.NO_SALE, Status.VOID):
        status[unstated & np.isin(order, order[status == worse])] = worse
