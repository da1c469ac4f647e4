"""What the whole shop's purchases say about the items, as of a day.

Sales come from all purchases. What needs users' histories comes from a sample of the users.
"""

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.arrow import arrays
from recsys_assets.compute.device import Device, to_arrow
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import ratio, rows_of
from recsys_assets.methods.models.glossary import described
from recsys_assets.methods.purchases.sales_history import SalesHistory
from recsys_assets.methods.ranking.catalogue import Catalogue
from recsys_assets.methods.ranking.histories import Histories

WINDOWS = (1, 3, 7, 14, 28, 91)


def best_sellers(signals: Columns) -> Array:
    """The items ever sold, by last week's sales, then by longer spans, then by id."""
    order = np.lexsort([-signals[f"item_sales_{span}"] for span in ("ever", 28, 7)])
    return order[signals["item_sales_ever"][order] > 0]


def item_signals(sales: SalesHistory, sample: Histories, catalogue: Catalogue) -> Columns:
    signals = sales_signals(sales, sample.day, catalogue) | _repeats(sample, sales, catalogue)
    return {name: segments.floats(values) for name, values in signals.items()}


@described({
    "item_sales_{1,3,7,14,28,91}": "the item's sales in the last {0} day(s)",
    "item_sales_ever": "the item's sales in all",
    "item_lift_{1,3,7,14}_{14,28,91}": "its last {0} day(s) of sales against the usual",
    "item_days_on_sale": "days since the item first sold",
    "item_days_unsold": "days since the item last sold",
    "item_price": "the item's price",
    "item_discount": "the item's price against its usual",
    "category_lift": "its category's sales against the usual",
    "family_sales_7": "last week's sales of all its variants",
})  # fmt: skip
def sales_signals(sales: SalesHistory, day: int, catalogue: Catalogue) -> Columns:
    now, since = sales.ends(day), {days: sales.ends(day - days) for days in WINDOWS}
    sold = {days: sales.between("purchases", start, now) for days, start in since.items()}
    first, last = sales.ages(day)
    usual_price, price = sales.price(sales.starts, now), sales.price(since[7], now)

    def lift(values: dict[int, Array], short: int, long: int) -> Array:
        expected = values[long] * values[short].sum() / max(values[long].sum(), 1)
        return (values[short] + 1) / (expected + 1)

    category, family = catalogue.groups["category"], catalogue.groups["family"]
    by_category = {days: np.bincount(category, sold[days]) for days in (7, 91)}
    return {
        **{f"item_sales_{days}": count for days, count in sold.items()},
        "item_sales_ever": sales.between("purchases", sales.starts, now),
        **{
            f"item_lift_{a}_{b}": lift(sold, a, b) for a, b in ((1, 14), (3, 28), (7, 28), (14, 91))
        },
        "item_days_on_sale": first,
        "item_days_unsold": last,
        "item_price": np.where(np.isnan(price), usual_price, price),
        "item_discount": ratio(price, usual_price),
        "category_lift": segments.only(category > 0, lift(by_category, 7, 91)[category]),
        "family_sales_7": segments.only(family > 0, np.bincount(family, sold[7])[family]),
    }


@described({
    "item_repeat_rate": "how often its buyers buy it again",
    "item_again_in_14_days": "how often it is bought again in 14 days",
    "item_usual_gap": "the item's usual gap between purchases",
    "item_buyer_age": "the usual age of its buyers",
    "item_first_buys": "its share of what customers try for the first time",
})  # fmt: skip
def _repeats(sample: Histories, sales: SalesHistory, catalogue: Catalogue) -> Columns:
    pairs, lines, items = sample.pairs, sample.pairs.lines, sales.items
    gap = pairs.since_previous("day")
    age = sample.users["age"][lines["user"]]

    def mean(values: Array, weight: Array, strength: float) -> Array:
        """Drawn toward the category's mean where the item has few cases."""
        top, bottom = (np.bincount(item, v, items) for v in (np.where(weight, values, 0), weight))
        prior = np.full(items, ratio(top.sum(keepdims=True), bottom.sum(keepdims=True)))
        for group in (catalogue.groups["category"], np.arange(items)):
            totals = np.bincount(group, top)[group], np.bincount(group, bottom)[group]
            prior = (totals[0] + strength * prior) / (totals[1] + strength)
        return prior

    item, to_next = lines["item"].astype(np.intp), np.roll(gap, -1)
    sold = sum(sales.last_days("purchases", sample.day, days) / days for days in (3, 7, 14, 28))
    tried = sold * np.nan_to_num(mean(~pairs.is_repeat, lines["age"] < 28, 3), nan=1)
    return {
        "item_repeat_rate": mean(pairs.is_repeat, np.ones(len(item), bool), 10),
        "item_again_in_14_days": mean(to_next <= 14, lines["age"] >= 14, 20),
        "item_usual_gap": mean(np.log1p(gap), pairs.is_repeat, 3),
        "item_buyer_age": mean(age, ~np.isnan(age), 3),
        "item_first_buys": ratio(tried, tried.sum(), 0),
    }


def segment_sales(sample: Histories, device: Device) -> Columns:
    """In the last three weeks. Segment 0 is no segment."""
    lines = sample.pairs.lines
    recent = np.flatnonzero(lines["age"] < 21)
    rows = {
        "segment": sample.users["segment"][lines["user"][recent]],
        "item": lines["item"][recent],
    }
    frame = device.to_frame(pa.table(rows_of(rows, rows["segment"] > 0)))
    counts = frame.groupby(["segment", "item"], sort=False).size().reset_index(name="purchases")
    return arrays(to_arrow(counts.sort_values(["segment", "item"])))
