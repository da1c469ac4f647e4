"""What feature functions are given, and how presets choose among them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.methods.purchases.pairs import decay_weight
from recsys_assets.methods.reorder.history import History

DAYPARTS = ("midnight", "morning", "noon", "night")
FIVE = ("min", "mean", "median", "max", "std")


class Features:
    """The functions that fill one table, each in a group that a preset can ask for."""

    def __init__(self) -> None:
        self.functions: list[tuple[str, Callable[..., Columns]]] = []

    def group(self, name: str) -> Callable[[Callable[..., Columns]], Callable[..., Columns]]:
        def register(function: Callable[..., Columns]) -> Callable[..., Columns]:
            self.functions.append((name, function))
            return function

        return register

    def compute(self, groups: Collection[str], *arguments: Any) -> Columns:
        return {
            name: segments.floats(values)
            for group, function in self.functions
            if group in groups
            for name, values in function(*arguments).items()
        }


@dataclass
class Snapshot:
    """What is known just before some users' targets."""

    history: History
    target: Columns  # order_number, day, dow, hour; one for each user of the history
    catalogue: Columns  # by item: category and department numbers, and the name flags
    items: Columns  # the layer's item features
    item_pairs: dict[str, csr_array] = field(default_factory=dict)

    def of_user(self, values: Array) -> Array:
        """Spreads a value per user over their candidates."""
        return values[self.history.pairs.user]

    @cached_property
    def wait(self) -> Array:
        """For each candidate: days from its last purchase to the target."""
        return self.order_age[self.history.at_last(self.history.order_of_line)]

    @cached_property
    def order_age(self) -> Array:
        """For each order: days until the user's target."""
        return self.target["day"][self.history.orders["user"]] - self.history.orders["day"]

    @cached_property
    def similarity(self) -> Columns:
        """For each order: how like the target's its weekday and its hour are, from 0 to 1."""
        orders = self.history.orders
        hours_apart = np.abs(known(orders["hour"]) - known(self.target["hour"])[orders["user"]])
        same_weekday = orders["dow"] == self.target["dow"][orders["user"]]
        return {"dow": same_weekday, "hour": np.exp(-hours_apart / 1.5)}

    def rate(self, order_weights: Array) -> Array:
        """For each candidate: the weighted share of the user's orders that held it."""
        history = self.history
        bought = history.pairs.total(order_weights[history.order_of_line])
        return bought / self.of_user(history.per_user(order_weights) + np.float32(0.5))

    def order_weights(self, unit: str, half_life: float) -> Array:
        """For each order: 1 for the user's latest, halving with orders or days before it."""
        history = self.history
        if unit == "orders":
            return decay_weight(history.order_back - 1, half_life)
        latest = history.order_starts[1:][history.orders["user"]] - 1
        return decay_weight(history.orders["day"][latest] - history.orders["day"], half_life)


def known(values: Array) -> Array:
    """An hour of -1 is unknown."""
    return segments.only(values >= 0, values)


def statistics_of(pattern: str, values: Array, starts: Array, *statistics: str) -> Columns:
    """Columns named by putting each statistic into the pattern."""
    found = segments.statistics(values, starts, *statistics)
    return {pattern.format(name): column for name, column in found.items()}
