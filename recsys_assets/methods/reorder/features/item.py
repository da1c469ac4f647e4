"""Features of the item, from the counts of all users' histories."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute import segments
from recsys_assets.compute.arrow import codes_of
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import only, ratio, rows_of
from recsys_assets.methods.models.glossary import described
from recsys_assets.methods.reorder.features.base import Features
from recsys_assets.methods.reorder.features.item_counts import DISTRIBUTIONS, RECENT_DAYS

ITEM = Features()
SPREAD_COLUMNS = {
    "order_days": ("item_order_days_{}", "min max median"),
    "onb_diff": ("item_onb_diff_{}", "min mean median max std skew"),
    "pos_cart": ("item_{}_pos_cart", "sum min median max std"),
    "together": ("item_together_{}", "min max std"),
    "streak": ("item_streak_{}", "mean min max std"),
}


def catalogue(
    items: pa.Table, patterns: Mapping[str, Sequence[str]], groups: frozenset[str]
) -> Columns:
    patterns = patterns if "published" in groups else {}
    columns = {name: codes_of(items[name]) for name in ("category", "department")}
    names = pc.utf8_lower(items["item_name"]) if patterns else None
    for pattern, words in patterns.items():
        found = [
            pc.match_substring(names, word.lower()).cast(pa.float32()).to_numpy() for word in words
        ]
        columns[f"item_is_{pattern}"] = np.prod([np.ones(len(items)), *found], axis=0)
    return columns


@ITEM.group("core")
@described({
    "item_order_freq": "the item's sales in all",
    "item_reorder_{ratio,odds}": "how often its buyers buy it again",
    "item_only_one_user_cnt_ratio": "buyers who bought it only once",
    "item_order_days_mean": "the item's usual gap between purchases",
    "item_mean_pos_cart": "place in all carts",
    "item_together_mean": "size of all orders that hold it",
    "item_10to1_ratio": "how often it returns after one skipped order",
})  # fmt: skip
def popularity(sums: Columns, catalogue: Columns) -> Columns:
    purchases, buyers = sums["purchases"], sums["buyers"]
    reorders = purchases - buyers
    return {
        "item_order_freq": purchases,
        "item_reorder_ratio": ratio(reorders, purchases),
        "item_reorder_odds": (reorders + 1) / (buyers + 1),
        "item_only_one_user_cnt_ratio": ratio(sums["once"], buyers, 0),
        "item_order_days_mean": ratio(sums["gap_days"], reorders),
        "item_mean_pos_cart": ratio(sums["positions"], purchases),
        "item_together_mean": ratio(sums["sizes"], purchases),
        "item_10to1_ratio": ratio(sums["10_cnt"], sums["10_chance"], 0),
    }


@ITEM.group("decayed")
@described({
    "item_rate_repeat": "how often its buyers buy it again",
    "aisle_rate_repeat": "the aisle's share of reorders",
    "{item,aisle}_rate_per_order": "the {0}'s reorders per later order",
    "{item,aisle}_rate_at_once": "the {0}'s reorders in the very next order",
    "{item,aisle}_rate_second_buy": "the {0}'s reorders just after a first try",
})  # fmt: skip
def smoothed_rates(sums: Columns, catalogue: Columns) -> Columns:
    """A rare item's rate is drawn toward its aisle's, and that toward its department's."""
    reorders = sums["purchases"] - sums["buyers"]
    rates = {
        "repeat": (reorders, sums["purchases"], 10),
        "per_order": (reorders, sums["orders_since_first"], 100),
        "at_once": (sums["1_cnt"], sums["1_chance"], 20),
        "second_buy": (sums["first_cnt"], sums["first_chance"], 30),
    }
    columns = {}
    for name, (hits, chances, strength) in rates.items():
        prior = hits.sum() / max(chances.sum(), 1)
        for group in (catalogue["department"], catalogue["category"]):
            group_hits, group_chances = (np.bincount(group, v)[group] for v in (hits, chances))
            prior = (group_hits + strength * prior) / (group_chances + strength)
        columns[f"aisle_rate_{name}"] = prior
        columns[f"item_rate_{name}"] = (hits + strength * prior) / (chances + strength)
    return columns


@ITEM.group("decayed")
@described({
    "item_lift_{2,7,28}_days": "its last {0} day(s) of sales against the usual",
})  # fmt: skip
def recent_sales(sums: Columns, catalogue: Columns) -> Columns:
    """Promotions and seasons, where there are dates to see them by."""
    columns = {}
    for days in RECENT_DAYS:
        if (recent := sums.get(f"last_{days}")) is not None:
            usual = sums["purchases"] * recent.sum() / max(sums["purchases"].sum(), 1)
            columns[f"item_lift_{days}_days"] = (recent + 1) / (usual + 1)
    return columns


@ITEM.group("published")
@described({
    "item_reordered_freq": "how often its buyers buy it again",
    "item_unique_user": "the item's buyers",
    "item_order_per_user": "its purchases per buyer",
    "item_only_one_user_cnt": "buyers who bought it only once",
    "item_first_{chance,cnt,ratio}": "the item's reorders just after a first try",
    "item_dow_cnt_{0,1,2,3,4,5,6}": "the item's sales by weekday",
    "item_is_*": "its name marks it as {0}",
    "item_n{2,3,4,5}_{chance,cnt,ratio}": "its repeats within a few orders",
})  # fmt: skip
def published_counts(sums: Columns, catalogue: Columns) -> Columns:
    columns = {
        "item_reordered_freq": sums["purchases"] - sums["buyers"],
        "item_unique_user": sums["buyers"],
        "item_order_per_user": ratio(sums["purchases"], sums["buyers"]),
        "item_only_one_user_cnt": sums["once"],
        "item_first_chance": sums["first_chance"],
        "item_first_cnt": sums["first_cnt"],
        "item_first_ratio": ratio(sums["first_cnt"], sums["first_chance"]),
        **{f"item_dow_cnt_{dow}": sums[f"dow_{dow}"] for dow in range(7)},
        **{name: flag for name, flag in catalogue.items() if name.startswith("item_is_")},
    }
    for n in range(2, 6):
        chance, count = sums[f"n{n}_chance"], sums[f"n{n}_cnt"]
        for name, values in (
            ("chance", chance),
            ("cnt", count),
            ("ratio", ratio(count, chance, 0)),
        ):
            columns[f"item_n{n}_{name}"] = only(sums["n2_chance"] > 0, values)
    return columns


@described({
    "item_order_days_{min,max,median}": "the item's usual gap between purchases",
    "item_onb_diff_{min,mean,median,max,std,skew}": "orders between anyone's purchases of it",
    "item_{sum,min,median,max,std}_pos_cart": "place in all carts",
    "item_together_{min,max,std}": "size of all orders that hold it",
    "item_streak_{mean,min,max,std}": "run of anyone's purchases of it",
})  # fmt: skip
def spreads(histograms: Columns, items: int) -> Columns:
    """From histograms sorted by distribution, item and value."""
    columns: Columns = {}
    for number, distribution in enumerate(DISTRIBUTIONS):
        cells = rows_of(histograms, histograms["distribution"] == number)
        found = _statistics(cells, items, population=distribution == "onb_diff")
        pattern, wanted = SPREAD_COLUMNS[distribution]
        columns |= {pattern.format(name): found[name] for name in wanted.split()}
    return columns


def _statistics(cells: Columns, items: int, population: bool) -> Columns:
    item, value, count = cells["item"], cells["value"].astype(float), cells["count"]

    def weighted(values: Array | float) -> Array:
        return np.bincount(item, count * values, items)

    n = weighted(1.0)
    mean = weighted(value) / np.maximum(n, 1)
    squares, cubes = (weighted((value - mean[item]) ** power) for power in (2, 3))

    def ranked(rank: Array) -> Array:
        row = np.searchsorted(np.cumsum(count), np.cumsum(n) - n + rank, "right")
        return segments.take(value, np.where(n > 0, row, -1))

    columns = {
        "sum": weighted(value),
        "mean": mean,
        "min": ranked(0 * n),
        "max": ranked(n - 1),
        "median": (ranked((n - 1) // 2) + ranked(n // 2)) / 2,
        "std": np.sqrt(ratio(squares, n if population else np.maximum(n - 1, 0))),
        "skew": ratio(cubes * np.sqrt(n), squares**1.5, 0),
    }
    return {name: only(n > 0, values) for name, values in columns.items()}
