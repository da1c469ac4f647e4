"""Chooses the orders to learn from. Layer 0 is the order to predict; each further layer hides
more of the past, and targets the first order that it hides."""

from datetime import date
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.sampling import within_budget
from recsys_assets.compute.segments import rows_of
from recsys_assets.facts import Facts, to_day, weekday
from recsys_assets.methods.reorder.presets import Preset

NO_LIMIT = to_day(date.max)
ENOUGH_TARGETS = 20_000


class Layer(NamedTuple):
    """A history holds the orders up to and including `day`, less the user's last `orders_back`."""

    number: int
    day: int = NO_LIMIT
    orders_back: int = 0


class Layers(list[Layer]):
    @classmethod
    def from_table(cls, rows: pa.Table) -> Self:
        columns = rows.select(["layer", "day", "orders_back"]).to_pydict()
        return cls(map(Layer, *columns.values(), strict=True))


def history_lengths(known: Columns, starts: Array, layer: Layer) -> Array:
    """The orders in each user's history, given the known orders and each user's first."""
    in_time = segments.total(known["day"] <= layer.day, starts).astype(np.int32)
    return np.maximum(in_time - layer.orders_back, 0)


def plan(
    orders: Columns, users: Columns, draws: Array, facts: Facts, preset: Preset
) -> tuple[list[Layer], Columns]:
    """The layers, and the targets in each."""
    wanted, known = rows_of(orders, orders["is_target"]), rows_of(orders, ~orders["is_target"])
    starts = segments.starts_of(known["user"], users["user"])
    lines_per_order = segments.ratio(users["purchases"], np.diff(starts), 0)
    by_date = preset.cuts_by_date(facts)
    step = _days_per_layer(known, facts, preset) if by_date else 0

    layers, targets = [Layer(0)], [wanted]
    cost = np.zeros(len(draws))
    for number in range(1, preset.layers[1] + 1):
        if number > preset.layers[0] and cost.sum() * number / (number - 1) > preset.history_lines:
            break
        layer = (
            Layer(number, facts.last_day - step * number)
            if by_date
            else Layer(number, orders_back=number)
        )
        length = history_lengths(known, starts, layer)
        usable = (length >= preset.shortest_history) & (length < np.diff(starts))
        target = rows_of(known, (starts[:-1] + length)[usable])
        if by_date:  # seen as the real prediction is: a visit on the day after the data ends
            target = rows_of(target, target["day"] <= layer.day + step)
            target["day"][:], target["dow"][:] = layer.day + 1, weekday(layer.day + 1)
        if facts.has_dates:
            target["hour"][:] = -1
        cost[target["user"]] += (length * lines_per_order)[target["user"]]
        layers.append(layer)
        targets.append(target)

    sampled = within_budget(draws, cost, preset.history_lines)
    targets[1:] = [rows_of(target, sampled[target["user"]]) for target in targets[1:]]
    sizes = [len(target["user"]) for target in targets]
    table = {name: np.concatenate([target[name] for target in targets]) for name in wanted}
    del table["is_target"]
    table["layer"] = np.repeat(np.arange(len(layers)), sizes)
    return [layer for layer in layers if sizes[layer.number] or not layer.number], table


def _days_per_layer(known: Columns, facts: Facts, preset: Preset) -> int:
    """Whole weeks keep the weekday. Shops with few repeat visits need longer steps."""
    repeat_days = np.sort(known["day"][known["order_number"] > 1])
    # Not from the first day, which one misdated row can put decades back.
    span = facts.last_day - repeat_days[len(repeat_days) // 50] if len(repeat_days) else 0
    weeks = np.arange(1, max(span // (7 * (preset.layers[1] + 1)), 1) + 1)
    since = (facts.last_day - 7 * weeks * preset.layers[1]).astype(repeat_days.dtype)
    visits = len(repeat_days) - np.searchsorted(repeat_days, since)
    return 7 * int(weeks[min(int(np.searchsorted(visits, ENOUGH_TARGETS)), len(weeks) - 1)])
