"""Features of the target's time."""

import numpy as np
import pandas as pd

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Columns
from recsys_assets.methods.models.glossary import described
from recsys_assets.methods.reorder.features.base import known

SLOTS = {"dow": 7, "hour": 24}


def slot_counts(orders: Columns) -> Columns:
    """One shard's orders and purchases by weekday and hour. Hour -1 is unknown."""
    slot = orders["dow"].astype(np.intp) * 25 + orders["hour"] + 1
    dow, hour = np.divmod(np.arange(7 * 25), 25)
    return {
        "dow": dow,
        "hour": hour - 1,
        "orders": np.bincount(slot, minlength=7 * 25).astype(float),
        "purchases": np.bincount(slot, orders["size"], 7 * 25).astype(float),
    }


@described({
    "order_dow": "the order's weekday",
    "order_hour_of_day": "the order's hour",
    "{dow,hour}_{order_cnt,item_cnt,rank_diff}": "how busy the order's {0} is",
})  # fmt: skip
def datetime_features(target: Columns, counts: Columns) -> Columns:
    """The `_cnt` columns are shares, despite their published names."""
    columns = {"order_dow": target["dow"], "order_hour_of_day": known(target["hour"])}
    for slot, size in SLOTS.items():
        stated = counts[slot] >= 0
        orders, purchases = (
            np.bincount(counts[slot][stated], counts[name][stated], size)
            for name in ("orders", "purchases")
        )
        by_orders, by_purchases = (
            segments.only(orders > 0, segments.ratio(v, v.sum())) for v in (orders, purchases)
        )
        rank_diff = (pd.Series(by_orders).rank() - pd.Series(by_purchases).rank()).to_numpy()
        for name, values in (
            ("order_cnt", by_orders),
            ("item_cnt", by_purchases),
            ("rank_diff", rank_diff),
        ):
            columns[f"{slot}_{name}"] = segments.take(values, target[slot])
    return columns
