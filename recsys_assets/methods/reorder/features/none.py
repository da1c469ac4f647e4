"""Features for the None model: statistics over each target's candidates."""

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Columns
from recsys_assets.methods.models.glossary import described
from recsys_assets.methods.reorder.features.base import FIVE, Features, Snapshot, statistics_of

NONE = Features()
UNAGGREGATED = ("days_last_order_", "buy_within_sameday")


@NONE.group("core")
def top_features(snapshot: Snapshot, candidates: Columns) -> Columns:
    starts = snapshot.history.pair_starts
    return {
        **statistics_of(
            "useritem_sum_pos_cart_{}", candidates["useritem_sum_pos_cart"], starts, "mean"
        ),
        **statistics_of("total_buy_{}", candidates["total_buy"], starts, "max", "mean"),
        **statistics_of("total_buy_ratio_n5_{}", candidates["total_buy_ratio_n5"], starts, "max"),
    }


@NONE.group("decayed")
@described({
    "candidates_concentration": "how much they stick to the same items",
    "candidates_{staples,staple_share}": "how many of their items are staples",
})  # fmt: skip
def expected_reorders(snapshot: Snapshot, candidates: Columns) -> Columns:
    starts, item = snapshot.history.pair_starts, snapshot.history.pairs.item
    rate, staple = candidates["buy_rate_6_orders"], snapshot.items["item_rate_per_order"][item]
    return {
        **statistics_of("buy_rate_6_orders_{}", rate, starts, "max"),
        **statistics_of("buy_rate_20_orders_{}", candidates["buy_rate_20_orders"], starts, "max"),
        "candidates_concentration": segments.total(rate * rate, starts),
        "candidates_staples": segments.total(rate * staple, starts),
        "candidates_staple_share": segments.ratio(
            segments.total(rate * staple, starts), segments.total(rate, starts)
        ),
    }


@NONE.group("published")
def all_statistics(snapshot: Snapshot, candidates: Columns) -> Columns:
    history = snapshot.history
    columns: Columns = {}
    for name, values in candidates.items():
        if not name.startswith(UNAGGREGATED):
            columns |= statistics_of(name + "_{}", values, history.pair_starts, *FIVE)
    for name, values in snapshot.items.items():
        columns |= statistics_of(
            name + "_{}", values[history.pairs.item], history.pair_starts, *FIVE
        )
    return columns
