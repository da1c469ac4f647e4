"""Scatters a `Log`'s lines to the shards, each of which is then sorted and numbered alone."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.mapped import drop_pages
from recsys_assets.compute.segments import rows_of
from recsys_assets.compute.workers import Workers
from recsys_assets.facts import GUEST, weekday
from recsys_assets.ingest.log import Log
from recsys_assets.steps.step import Added, PerShard
from recsys_assets.storage.tables import PURCHASES

SORT_KEYS = ("user", "day", "second", "order", "order_number", "position")
ABSENT = {"units": np.float32(1), "price": np.float32(np.nan), "store": np.int32(-1)}
StoredOrders = Callable[[int], Columns]  # a piece's stored purchases: user_key and order_number


class Share(NamedTuple):
    """All that one piece of one shard is made from."""

    number: int
    lines: list[Columns]
    users: pa.RecordBatch
    orders: pa.Table | None
    item_keys: Array


def tables(
    log: Log, workers: Workers | None = None, stored: StoredOrders | None = None
) -> tuple[PerShard, pa.Table, pa.Table]:
    """Each shard's purchases, orders and users, then the items and the facts. It takes the log's
    lines. With `stored`, they are to be added to those."""
    finish = partial(_finish, log.facts.last_day, stored)
    return (
        PerShard(finish, _shares(log, workers or Workers()), log.pieces),
        log.items,
        log.facts.to_table(),
    )


def _shares(log: Log, workers: Workers) -> Iterator[Share]:
    parts, hold = log.lines.parts, log.lines.spill.hold
    scattered = []
    for lines, starts in workers.stream(partial(_scatter, log.bounds), _emptying(parts)):
        scattered.append(({name: hold(column) for name, column in lines.items()}, starts))
        drop_pages()
    for number, (low, high) in enumerate(pairwise(log.bounds.tolist())):
        lines = [rows_of(own, slice(*starts[number : number + 2])) for own, starts in scattered]
        # A copy, since a slice would take all users' ids along to a worker.
        columns = [
            pa.concat_arrays(c[low:high].chunks or [c.combine_chunks()[:0]])
            for c in log.users.columns
        ]
        is_own = (pc.field("user") >= low) & (pc.field("user") < high)
        orders = None if log.orders is None else log.orders.filter(is_own)
        users = pa.record_batch(columns, log.users.column_names)
        yield Share(number, lines, users, orders, log.items["item_key"].to_numpy())
        drop_pages()


def _emptying(parts: list[Columns]) -> Iterator[Columns]:
    """So that the log is never held twice."""
    while parts:
        yield parts.pop(0)


def _scatter(bounds: Array, lines: Columns) -> tuple[Columns, Array]:
    """The lines by the piece that they belong to, and those pieces' segments. Guests go first."""
    numbers = np.arange(len(bounds) - 1, dtype=np.min_scalar_type(len(bounds)))
    piece_of_user = np.append(np.repeat(numbers, np.diff(bounds)), numbers[0])
    order, starts = segments.grouped(segments.look_up(piece_of_user, lines["user"]), len(numbers))
    return rows_of(lines, order), starts


def _finish(last_day: int, stored: StoredOrders | None, share: Share) -> tuple:
    users = pa.table(share.users)
    lines = {name: np.concatenate([each[name] for each in share.lines]) for name in share.lines[0]}
    if "second" in lines:
        lines = _one_time_for_each_order(lines)
    lines = _sorted(lines, *SORT_KEYS)
    # Both start with the guests' entry.
    user, user_keys = (np.append(np.int32(GUEST), users[name]) for name in ("user", "user_key"))
    orders: Columns | pa.Table = share.orders
    if share.orders is None:
        before = np.zeros(len(user), np.int32)
        if stored:
            before = _orders_so_far(stored(share.number), user_keys)
        lines["order_number"], orders = _number_orders(lines, user, before, last_day)
    purchases = {
        name: lines[name] if name in lines else np.full(len(lines["user"]), ABSENT[name])
        for name in PURCHASES.columns
    }
    if not stored:
        return purchases, orders, users
    keys = [{"user": user_keys[_places(user, rows["user"])]} for rows in (purchases, orders)]
    keys[0]["item"] = share.item_keys[lines["item"]]
    return Added(purchases, keys[0]), Added(orders, keys[1]), users


def _sorted(lines: Columns, *keys: str) -> Columns:
    return rows_of(lines, segments.order_by(*(lines[key] for key in keys if key in lines)))


def _order_starts(lines: Columns) -> Array:
    return segments.run_starts(*(lines[key] for key in ("user", "day", "order") if key in lines))


def _one_time_for_each_order(lines: Columns) -> Columns:
    """A till may stamp each line, and an order's lines must stay together when sorted by time."""
    starts = _order_starts(lines := _sorted(lines, "user", "day", "order"))
    earliest = np.minimum.reduceat(lines["second"], starts[:-1])
    return lines | {"second": np.repeat(earliest, np.diff(starts))}


def _places(users: Array, user: Array) -> Array:
    """Where each one stands among the users, who are the guests and then a range."""
    return np.maximum(user - (users[1] if len(users) > 1 else 0) + 1, 0) * (user != GUEST)


def _orders_so_far(stored: Columns, user_keys: Array) -> Array:
    highest = np.zeros(user_keys.max() + 2, np.int32)  # the last entry is the guests'
    is_last = segments.run_starts(stored["user_key"])[1:] - 1
    np.maximum.at(highest, stored["user_key"][is_last], stored["order_number"][is_last])
    return highest[user_keys]


def _number_orders(
    lines: Columns, users: Array, before: Array, last_day: int
) -> tuple[Array, Columns]:
    """Each line's order number, and the orders, with every buyer's next one on the day after."""
    first = (starts := _order_starts(lines))[:-1]
    own = segments.starts_of(user := lines["user"][first], users)
    number = segments.positions(own) + 1 + np.repeat(before, np.diff(own))
    hour = lines["second"][first] // 3600 if "second" in lines else np.full(len(first), -1, np.int8)
    total = before + np.diff(own)
    buyers = 1 + np.flatnonzero(total[1:])

    def with_next(values: Array, of_next: Array | int) -> Array:
        return np.insert(values[own[1] :], own[buyers + 1] - own[1], of_next)  # without guests

    day = with_next(lines["day"][first], last_day + 1)
    return np.repeat(number, np.diff(starts)), {
        "user": with_next(user, users[buyers]),
        "order_number": with_next(number, total[buyers] + 1),
        "day": day,
        "dow": weekday(day),
        "hour": with_next(hour, -1),
        "is_target": day > last_day,
        "order_id": pa.nulls(len(day), pa.string()),
    }
