"""Cuts a `Log` into shards, numbers its orders and makes the tables."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.facts import GUEST, Facts, weekday
from recsys_assets.ingest.log import Log
from recsys_assets.steps.step import PerShard
from recsys_assets.storage.tables import PURCHASES

SORT_KEYS = ("user", "day", "second", "order", "order_number", "position")


def count(log: Log) -> Log:
    """Fill in the purchases of each user and item, and the totals among the facts."""
    lines, facts = log.lines, log.facts
    per_user = segments.counts(lines["user"], len(log.users))
    per_item = segments.counts(lines["item"], len(log.items))
    facts.purchases, facts.users, facts.items = len(lines["user"]), len(log.users), len(log.items)
    facts.guest_purchases = facts.purchases - int(per_user.sum())
    facts.first_day, facts.last_day = int(lines["day"].min()), int(lines["day"].max())
    facts.has_hours |= "second" in lines
    facts.has_categories = log.items["category"].null_count < len(log.items)
    users = log.users.append_column("purchases", pa.array(per_user))
    items = log.items.append_column("purchases", pa.array(per_item))
    return Log(lines, users, items, facts, log.orders)


def tables(log: Log, shards: int) -> tuple[PerShard, pa.Table, pa.Table]:
    """Each shard's purchases, orders and users, then the items and the facts.

    Shards are ranges of users with equal shares of the work, so they concatenate in id order.
    """
    work = np.cumsum(log.users["purchases"].to_numpy() + 12) + log.facts.guest_purchases
    ends = np.searchsorted(work, np.linspace(0, work.max(initial=0), shards + 1)[1:], "right")
    starts, numbers = [0, *ends[:-1]], np.arange(shards, dtype=np.min_scalar_type(shards))
    shard_of_user = np.append(np.repeat(numbers, ends - starts), numbers[0])  # the last is GUEST
    shard_of_line = segments.look_up(shard_of_user, log.lines["user"])

    def shard_tables(number: int) -> tuple[Columns, Columns | pa.Table, pa.Table]:
        low, high = int(starts[number]), int(ends[number])
        purchases, orders = _shard(log, shard_of_line == number, low, high)
        users = log.users.slice(low, high - low)
        return purchases, orders, users.append_column("user", pa.array(np.arange(low, high)))

    items = log.items.append_column("item", pa.array(np.arange(len(log.items))))
    return PerShard(shard_tables), items, log.facts.to_table()


def _shard(log: Log, own: Array, low: int, high: int) -> tuple[Columns, Columns | pa.Table]:
    lines = rows_of(log.lines, own)
    lines = rows_of(lines, segments.order_by(*(lines[key] for key in SORT_KEYS if key in lines)))
    if log.orders is None:
        lines["order_number"], orders = _number_orders(lines, log.facts)
    else:
        orders = log.orders.filter((pc.field("user") >= low) & (pc.field("user") < high))
    absent = {"units": np.float32(1), "price": np.float32(np.nan), "store": np.int32(-1)}
    purchases = {
        name: lines[name] if name in lines else np.full(len(lines["user"]), absent[name])
        for name in PURCHASES.columns
    }
    return purchases, orders


def _number_orders(lines: Columns, facts: Facts) -> tuple[Array, Columns]:
    """Each line's order number, and the orders, with every buyer's next one on the day after."""
    starts = segments.run_starts(*(lines[key] for key in ("user", "day", "order") if key in lines))
    first = starts[:-1]
    number = segments.positions(segments.run_starts(lines["user"][first])) + 1
    line_numbers = np.repeat(number, np.diff(starts))
    known = lines["user"][first] != GUEST
    first, number = first[known], number[known]
    user = lines["user"][first]
    ends = segments.run_starts(user)[1:]
    hour = lines["second"][first] // 3600 if "second" in lines else np.full(len(first), -1, np.int8)
    day = np.insert(lines["day"][first], ends, facts.last_day + 1)
    return line_numbers, {
        "user": np.insert(user, ends, user[ends - 1]),
        "order_number": np.insert(number, ends, number[ends - 1] + 1),
        "day": day,
        "dow": weekday(day),
        "hour": np.insert(hour, ends, -1),
        "is_target": np.insert(np.zeros(len(first), bool), ends, True),
        "order_id": pa.nulls(len(day), pa.string()),
    }
