"""Features for the None model: statistics over each target's candidates."""

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Columns
from recsys_assets.reorder.features.base import FIVE, Features, Scene, describe

NONE = Features()
UNAGGREGATED = ("days_last_order_", "buy_within_sameday")


@NONE.group("core")
def top_features(scene: Scene, candidates: Columns) -> Columns:
    starts = scene.history.pair_starts
    return {
        **describe("useritem_sum_pos_cart_{}", candidates["useritem_sum_pos_cart"], starts, "mean"),
        **describe("total_buy_{}", candidates["total_buy"], starts, "max", "mean"),
        **describe("total_buy_ratio_n5_{}", candidates["total_buy_ratio_n5"], starts, "max"),
    }


@NONE.group("decayed")
def expected_reorders(scene: Scene, candidates: Columns) -> Columns:
    starts, item = scene.history.pair_starts, scene.history.pairs.item
    rate, staple = candidates["buy_rate_6_orders"], scene.items["item_rate_per_order"][item]
    return {
        **describe("buy_rate_6_orders_{}", rate, starts, "max"),
        **describe("buy_rate_20_orders_{}", candidates["buy_rate_20_orders"], starts, "max"),
        "candidates_concentration": segments.total(rate * rate, starts),
        "candidates_staples": segments.total(rate * staple, starts),
        "candidates_staple_share": segments.ratio(
            segments.total(rate * staple, starts), segments.total(rate, starts)
        ),
    }


@NONE.group("published")
def all_statistics(scene: Scene, candidates: Columns) -> Columns:
    history = scene.history
    columns: Columns = {}
    for name, values in candidates.items():
        if not name.startswith(UNAGGREGATED):
            columns |= describe(name + "_{}", values, history.pair_starts, *FIVE)
    for name, values in scene.items.items():
        columns |= describe(name + "_{}", values[history.pairs.item], history.pair_starts, *FIVE)
    return columns
