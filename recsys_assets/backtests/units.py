"""Scores a forecast of units, with or without dates."""

import numpy as np

from recsys_assets.backtests.cutoffs import Scores
from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns

BEST_SELLERS = 10  # or the twentieth of the items that is expected to sell most


def score_demand(forecast: Columns, actual: Array, baseline: tuple[str, Array]) -> Scores:
    expected, actual = forecast["expected_units"], actual.astype(float)
    inside = (forecast["low_units"] <= actual) & (actual <= forecast["high_units"])
    is_best = (
        expected >= np.sort(expected)[-min(max(len(expected) // 20, BEST_SELLERS), len(expected))]
    )
    scores, known = {}, ~np.isnan(actual)
    is_best &= known
    for ending, among, in_range in (
        ("", known, known & (expected >= 1)),
        ("_best_sellers", is_best, is_best),
    ):
        scores["demand", f"within_range{ending}"] = segments.only(in_range, inside)
        for method, said in (("demand", expected), baseline):
            # Its mean is the forecast over the sales, less 1.
            excess = segments.ratio(said - actual, actual[among].sum() / max(among.sum(), 1))
            scores[method, f"bias{ending}"] = segments.only(among, excess)
    for method, said in (("demand", expected), baseline):
        scores[method, "rmse"] = (said - actual) ** 2
    return scores
