"""Puts the data back to an earlier cut-off, in memory, where the ordinary stages run on it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.ingest import assemble
from recsys_assets.ingest.log import Log
from recsys_assets.metrics import LIST_LENGTH
from recsys_assets.pipeline.context import Context
from recsys_assets.pipeline.memory import MemoryRun
from recsys_assets.purchases.pairs import rows_of
from recsys_assets.purchases.user_sample import rows_of_users, sample_users
from recsys_assets.settings import Settings
from recsys_assets.storage.tables import DAILY_SALES, ITEMS, ORDERS, PURCHASES, USERS

LEAST_ORDERS = 3


@dataclass
class Cut:
    label: str
    run: MemoryRun
    past: Columns  # purchases
    hidden: Columns  # those of the next week, or of each user's next order
    next_order: Array  # marks the hidden purchases of each user's first visit


class Sample:
    """Users are numbered from 0 within it."""

    def __init__(self, ctx: Context) -> None:
        marked = sample_users(ctx, ctx.settings.backtest_purchases)
        number = np.cumsum(marked, dtype=np.int32) - 1
        self.ctx = ctx
        self.users = ctx.read(USERS, ["user_id", "age", "segment"]).filter(marked)
        self.purchases = arrays(rows_of_users(ctx, PURCHASES, marked))
        self.orders = arrays(rows_of_users(ctx, ORDERS, marked).drop_columns("order_id"))
        for rows in (self.purchases, self.orders):
            rows["user"] = number[rows["user"]]
        self.orders = rows_of(self.orders, ~self.orders["is_target"])
        self.order_starts = segments.starts_of(self.orders["user"], np.arange(len(self.users)))

    def until_day(self, day: int, label: str) -> Cut | None:
        lines = self.purchases
        past = rows_of(lines, lines["day"] <= day)
        hidden = rows_of(lines, (lines["day"] > day) & (lines["day"] <= day + 7))
        if not len(past["day"]) or not len(hidden["day"]):
            return None
        log_lines = {name: past[name] for name in ("user", "item", "day", "units", "price")}
        log_lines["order"] = past["order_number"]
        if self.ctx.facts.has_hours:
            order = self.order_starts[past["user"]] + past["order_number"] - 1
            log_lines["second"] = self.orders["hour"][order].astype(np.int32) * 3600
        run = self._run(log_lines, None, day)
        sales = self.ctx.arrays(DAILY_SALES)  # of all users, as the real run has them
        run.ctx.write(DAILY_SALES, rows_of(sales, sales["day"] <= day))
        starts = segments.run_starts(hidden["user"])
        first_day = np.repeat(hidden["day"][starts[:-1]], np.diff(starts))
        return Cut(label, run, past, hidden, hidden["day"] == first_day)

    def without_orders(self, back: int, label: str) -> Cut | None:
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
        return Cut(label, run, past, hidden, np.ones(len(hidden["day"]), bool))

    def _run(self, lines: Columns, orders: pa.Table | None, last_day: int | None) -> MemoryRun:
        # Business rules are left out, so that changing them retrains nothing.
        settings = Settings(**self.ctx.settings.__dict__, top_k=LIST_LENGTH, shards=2)
        run = MemoryRun(settings, self.ctx.device)
        items = self.ctx.read(ITEMS).drop_columns(["item", "purchases"])
        log = assemble.count(Log(lines, self.users, items, self.ctx.facts.model_copy(), orders))
        log.facts.last_day = log.facts.last_day if last_day is None else last_day
        assemble.write_tables(run.ctx, log)
        return run
