"""Puts the data back to an earlier cut-off, in memory, where the ordinary steps run on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.facts import Facts, to_date
from recsys_assets.ingest import assemble
from recsys_assets.ingest import steps as ingest
from recsys_assets.ingest.log import Log
from recsys_assets.ingest.rows import Pieces, occurs
from recsys_assets.methods import discover, recommend
from recsys_assets.methods.customers import steps as customers
from recsys_assets.methods.demand import steps as demand
from recsys_assets.methods.metrics import Truth
from recsys_assets.methods.named import steps as named
from recsys_assets.methods.purchases import daily_sales
from recsys_assets.methods.purchases.user_sample import rows_of_users, sample_users
from recsys_assets.methods.ranking import steps as ranking
from recsys_assets.methods.related import steps as related
from recsys_assets.methods.reorder import feature_steps, model_steps
from recsys_assets.methods.trending import steps as trending
from recsys_assets.settings import Settings
from recsys_assets.steps.graph import Graph
from recsys_assets.steps.memory import MemoryRun
from recsys_assets.steps.step import steps_in
from recsys_assets.storage.lazy import LazyTable

METHODS = Graph(
    steps_in(ingest, daily_sales, trending, ranking, recommend, related, discover, named, customers)
    + steps_in(feature_steps, model_steps, demand)
)
Scores = dict[tuple[str, str], Array]  # by method and metric, for each user or item
LEAST_ORDERS = 3


@dataclass
class Cutoff:
    label: str
    run: MemoryRun
    past: Columns  # purchases
    hidden: Columns  # those of the next days, or of each user's next order
    next_order: Array  # marks the hidden purchases of each user's first visit

    @cached_property
    def owned(self) -> Truth:
        return Truth.of(self.past["user"], self.past["item"], self.run.facts.users)


class Sample:
    """Some of the users, numbered from 0 within it, and the whole shop's items and sales."""

    def __init__(
        self,
        purchases: LazyTable,
        orders: LazyTable,
        users: LazyTable,
        items: pa.Table,
        sales: Columns,
        facts: Facts,
        settings: Settings,
        device: Device,
    ) -> None:
        self.items, self.sales, self.facts, self.device = items, sales, facts, device
        self.settings = Settings(**vars(settings), shards=2)
        marked = sample_users(users, settings.backtest_purchases, settings.seed)
        number = np.cumsum(marked, dtype=np.int32) - 1
        self.users = users.read("user_id", "age", "segment").filter(marked)
        self.purchases = rows_of_users(purchases, marked)
        self.orders = rows_of_users(
            orders, marked, "user", "order_number", "day", "dow", "hour", "is_target"
        )
        for rows in (self.purchases, self.orders):
            rows["user"] = number[rows["user"]]
        self.orders = rows_of(self.orders, ~self.orders["is_target"])
        self.order_starts = segments.starts_of(self.orders["user"], np.arange(len(self.users)))

    def until_day(self, day: int, days: int = 7) -> Cutoff | None:
        lines = self.purchases
        past = rows_of(lines, lines["day"] <= day)
        hidden = rows_of(lines, (lines["day"] > day) & (lines["day"] <= day + days))
        if not len(past["day"]) or not len(hidden["day"]):
            return None
        log_lines = {name: past[name] for name in ("user", "item", "day", "units", "price")}
        log_lines["order"] = past["order_number"]
        if self.facts.has_hours:
            order = self.order_starts[past["user"]] + past["order_number"] - 1
            log_lines["second"] = self.orders["hour"][order].astype(np.int32) * 3600
        run = self._run(log_lines, None, day)
        # Of all users, as the real run has them.
        run.put(daily_sales.daily_sales, rows_of(self.sales, self.sales["day"] <= day))
        starts = segments.run_starts(hidden["user"])
        first_day = np.repeat(hidden["day"][starts[:-1]], np.diff(starts))
        return Cutoff(str(to_date(day)), run, past, hidden, hidden["day"] == first_day)

    def without_orders(self, back: int, label: str) -> Cutoff | None:
        """Each user's `back`-th latest order becomes the one to predict."""
        target = np.diff(self.order_starts) + 1 - back
        target[target < LEAST_ORDERS] = 0
        lines, orders = self.purchases, self.orders
        past = rows_of(lines, lines["order_number"] < target[lines["user"]])
        hidden = rows_of(lines, lines["order_number"] == target[lines["user"]])
        if not len(past["day"]) or not len(hidden["day"]):
            return None
        orders = orders | {"is_target": orders["order_number"] == target[orders["user"]]}
        table = pa.table(rows_of(orders, orders["order_number"] <= target[orders["user"]]))
        run = self._run(
            past, table.append_column("order_id", pa.nulls(len(table), pa.string())), None
        )
        return Cutoff(label, run, past, hidden, np.ones(len(hidden["day"]), bool))

    def _run(self, lines: Columns, orders: pa.Table | None, last_day: int | None) -> MemoryRun:
        items = self.items.drop_columns(["item", "purchases", "item_key"])
        if last_day is not None:  # no list could hold an item before its first sale
            sold = occurs(self.sales["item"][self.sales["day"] <= last_day], len(items))
            listable = pa.array(items["listable"].to_numpy() & sold)
            items = items.drop_columns("listable").append_column("listable", listable)
        log = Log(
            Pieces.of(lines),
            self.users,
            items,
            self.facts.model_copy(),
            self.settings.shards,
            orders,
        )
        log.facts.last_day = log.facts.last_day if last_day is None else last_day
        run = MemoryRun(METHODS, self.settings, self.device)
        run.put(ingest.ingest, assemble.tables(log))
        # What is unavailable today was on sale then.
        run.put(ingest.unavailable, ingest.ALL_AVAILABLE)
        run.put(ingest.supply, ingest.NO_SUPPLY)
        return run
