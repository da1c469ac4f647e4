"""The reorder recipes, as data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from recsys_assets.facts import Facts


@dataclass(frozen=True)
class Run:
    """Models that are trained alike. Each draws its own held-out users."""

    models: int
    eta: float
    rounds: int
    patience: int
    seed: int
    weight: float = 1.0


@dataclass(frozen=True)
class Recipe:
    runs: tuple[Run, ...]
    parameters: Mapping[str, Any]
    held_out: float
    skips: str = "(?!)"  # a pattern for the starts of the names that are no inputs
    inputs: int | None = None  # keep this many, by their importance in a first fit on all
    quick_bins: bool = True  # half of XGBoost's bins, with edges from a sample
    rows_for_one: float = inf  # from so many on, further models of a run would add nothing


@dataclass(frozen=True)
class Preset:
    groups: frozenset[str]  # of features: "core" and "published" are the method's, the rest ours
    layers: tuple[int, int]  # the least and the most; more are used when there are few users
    history_lines: float  # over all training targets; beyond it, users are sampled
    shortest_history: int  # orders before a training target
    cut_by_date: bool  # on a dated log, layers end on a day instead of some orders back
    rate: str  # the feature that is a purchase rate, which stands in for the model on thin data
    downsample_below: float  # only some unbought candidates with a lower rate are trained on
    reorder: Recipe
    none: Recipe

    def cuts_by_date(self, facts: Facts) -> bool:
        return facts.has_dates and self.cut_by_date


PUBLISHED_TREES = {"max_depth": 10, "subsample": 0.75}
CORE = frozenset({"core", "decayed"})

STANDARD = Preset(
    groups=CORE | {"detail"},
    layers=(3, 16),
    history_lines=14e6,
    shortest_history=1,
    cut_by_date=True,
    rate="buy_rate_20_orders",
    downsample_below=0.6,
    reorder=Recipe(
        (Run(2, 0.07, 400, 20, 1),),
        {"max_depth": 6, "min_child_weight": 30, "colsample_bytree": 0.4, "lambda": 20},
        held_out=0.1,
        # These tell users apart more than they tell a user's items apart, and slow the training.
        skips="t[23]_|t1_is|dow_|hour_|order_dow|user_none|user_share|user_(size|reorders)_3|"
        "days_since_first_order|candidates_|(total_buy|buy_rate).*_max",
        rows_for_one=1e6,
    ),
    none=Recipe(
        (Run(3, 0.04, 600, 30, 1),),
        {"max_depth": 4, "min_child_weight": 10, "colsample_bytree": 0.4, "subsample": 0.8},
        held_out=0.15,
        rows_for_one=5e4,
    ),
)
FAST = replace(
    STANDARD,
    groups=CORE,
    layers=(3, 8),
    history_lines=3e6,
    reorder=replace(STANDARD.reorder, runs=(Run(1, 0.15, 120, 10, 1),)),
    none=replace(STANDARD.none, runs=(Run(1, 0.08, 300, 20, 1),)),
)
COMPETITION = Preset(
    groups=frozenset({"core", "published"}),
    layers=(3, 3),
    history_lines=inf,
    shortest_history=3,
    cut_by_date=False,
    rate="total_buy_ratio",
    downsample_below=0,
    reorder=Recipe(
        (Run(2, 0.02, 10_000, 40, 71), Run(2, 0.02, 10_000, 60, 72), Run(2, 0.02, 10_000, 60, 73)),
        PUBLISHED_TREES | {"colsample_bytree": 0.4},
        held_out=0.05,
        inputs=200,
        quick_bins=False,
    ),
    none=Recipe(
        (
            Run(5, 0.01, 10_000, 40, 71, weight=0.1),
            Run(6, 0.01, 10_000, 50, 72, weight=0.1),
            Run(3, 0.002, 20_000, 60, 73, weight=0.4),
            Run(3, 0.002, 20_000, 60, 74, weight=0.4),
        ),
        PUBLISHED_TREES | {"colsample_bytree": 0.5},
        held_out=0.05,
        inputs=300,
        quick_bins=False,
    ),
)
PRESETS = {"fast": FAST, "standard": STANDARD, "competition": COMPETITION}
