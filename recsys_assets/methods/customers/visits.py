"""Users' days with an order, and what each user's add up to as of a day."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import ratio, rows_of
from recsys_assets.methods.models.glossary import described
from recsys_assets.methods.purchases.pairs import decay_weight, without_guests

PURCHASE_COLUMNS = ("user", "day", "units", "price")
HALF_LIVES = (14, 45, 120, 365)


@dataclass
class Visits:
    rows: Columns  # user, day, lines, unpriced lines, and spend (NaN without prices); sorted
    day: int

    @classmethod
    def of(cls, purchases: Columns, day: int) -> Self:
        """From purchases that are sorted by user and end on the day."""
        lines = without_guests(purchases)
        starts = segments.run_starts(lines["user"], lines["day"])
        rows = {name: lines[name][starts[:-1]] for name in ("user", "day")}
        spend = segments.summary(lines["units"] * lines["price"], starts).sum
        rows["unpriced"] = segments.total(np.isnan(lines["price"]), starts)
        return cls(rows | {"lines": np.diff(starts), "spend": np.maximum(spend, 0)}, day)

    def where(self, marked: Array, day: int) -> Visits:
        """The marked rows, up to and including an earlier day."""
        return Visits(rows_of(self.rows, marked & (self.rows["day"] <= day)), day)

    def between(self, day: int, days: int, users: Array) -> tuple[Array, Array]:
        """These users' visits, and their spend, in so many days after the day."""
        rows = rows_of(self.rows, (self.rows["day"] > day) & (self.rows["day"] <= day + days))
        size = users.max(initial=0) + 1
        spend = np.bincount(rows["user"], np.nan_to_num(rows["spend"]), size)
        return np.bincount(rows["user"], minlength=size)[users], spend[users]

    @cached_property
    def starts(self) -> Array:
        return segments.run_starts(self.rows["user"])

    @cached_property
    def users(self) -> Array:
        return self.rows["user"][self.starts[:-1]]

    @cached_property
    def count(self) -> Array:
        return np.diff(self.starts)

    @cached_property
    def age(self) -> Array:
        """Of each visit, in days."""
        return self.day - self.rows["day"]

    @cached_property
    def tenure(self) -> Array:
        return self.age[self.starts[:-1]]

    @cached_property
    def away(self) -> Array:
        return self.age[self.starts[1:] - 1]

    @cached_property
    def gaps(self) -> Array:
        """For each visit: the days since the user's previous one, or NaN."""
        day = self.rows["day"]
        return segments.only(~segments.is_first(self.rows["user"]), day - np.roll(day, 1))

    @cached_property
    def spend(self) -> Array:
        return segments.summary(self.rows["spend"], self.starts).sum

    def total(self, values: Array) -> Array:
        return segments.total(np.nan_to_num(values), self.starts)

    def recent_mean(self, values: Array, usual: float) -> Array:
        """Drawn toward the shop's usual value where the user has few visits."""
        weight = decay_weight(self.age, 120) * ~np.isnan(values)
        return (self.total(weight * values) + 0.5 * usual) / (self.total(weight) + 0.5)

    @described({
        "days_away": "days since their last order",
        "orders_so_far": "their number of orders",
        "days_since_first": "days since their first order",
        "active_months": "recent months in which they ordered",
        "usual_gap_days": "days between their orders",
        "last_gap_days": "days between their last two orders",
        "irregularity": "how irregularly they order",
        "gaps_away": "time since their last order, over their usual gap",
        "order_rate_{14,45,120,365}": "their orders a month (mostly the last {0} days)",
        "spend_rate_{14,45,120,365}": "their spend a month (mostly the last {0} days)",
        "{short,long}_trend": "their recent orders against their earlier ones ({0} term)",
        "last_order_lines": "size of their last order",
        "order_lines": "size of their orders",
    })  # fmt: skip
    def features(self) -> Columns:
        gap, last = segments.summary(self.gaps, self.starts), self.starts[1:] - 1
        columns = {
            "days_away": self.away,
            "orders_so_far": self.count,
            "days_since_first": self.tenure,
            "active_months": self.total(
                segments.is_first(self.rows["user"], self.age // 30) * decay_weight(self.age, 180)
            ),
            "usual_gap_days": gap.mean,
            "last_gap_days": self.gaps[last],
            "irregularity": ratio(gap.std, gap.mean),
            "gaps_away": ratio(self.away, gap.mean),
            "last_order_lines": self.rows["lines"][last],
            "order_lines": self.total(self.rows["lines"]) / self.count,
        }
        for days in HALF_LIVES:
            weight = decay_weight(self.age, days)
            # A month is added, so that a new customer's first days do not set a pace.
            months = (1 - decay_weight(self.tenure + 1, days)) * days / np.log(2) / 30 + 1
            repeats = self.total(weight * (self.gaps > 0))
            columns[f"order_rate_{days}"] = (repeats + 0.5) / months
            columns[f"spend_rate_{days}"] = self.total(weight * self.rows["spend"]) / months
        return columns | {
            "short_trend": columns["order_rate_14"] / columns["order_rate_120"],
            "long_trend": columns["order_rate_45"] / columns["order_rate_365"],
        }
