"""Scores the customer model and its baselines, a whole horizon before the last day."""

import numpy as np
import pandas as pd

from recsys_assets.backtests.cutoffs import Cutoff, Scores
from recsys_assets.compute.kernel import Array
from recsys_assets.methods.customers.model import CustomerModel, Snapshot, Target
from recsys_assets.methods.customers.visits import Visits

RESULTS = {"chance": "order_probability", "orders": "expected_orders", "spend": "expected_spend"}


def score_customers(cut: Cutoff, target: Target) -> Scores:
    """For everyone who had bought by then. `as before` takes an equally long time just before."""
    day, users = cut.run.facts.last_day, cut.run.facts.users
    formulas = CustomerModel.from_table(cut.run.table("customer_model").read()).formulas
    past, coming = Visits.of(cut.past, day), Visits.of(cut.hidden, day + target.days)
    unit = formulas.order_value if target.kind == "spend" else 1
    if not unit:
        return {}
    actual = target.outcome(coming, day, past.users)
    said = {
        "customers": cut.run.table("customers").arrays(RESULTS[target.kind])[RESULTS[target.kind]],
        "BG/NBD": Snapshot(past, formulas).base(target) * unit,
        "as before": target.outcome(past, day - target.days, past.users),
    }
    if target.kind == "chance":  # a yes or a no is easy to beat on the Brier score, even by chance
        said["same for all"] = np.full(len(actual), said["as before"].mean() if len(actual) else 0)
    scores = {}
    for method, values in said.items():
        errors = (values - actual) ** 2
        found = (
            {"brier": errors, "auc": _auc(values, actual > 0)}
            if target.kind == "chance"
            else {f"{target.kind}_rmse": errors}
        )
        for metric, own in found.items():
            scores[method, metric] = np.full(users, np.nan)
            scores[method, metric][past.users] = own
    return scores


def _auc(score: Array, has_ordered: Array) -> Array:
    """For each who ordered: the share of the others that they were ranked above."""
    result = np.full(len(score), np.nan)
    if others := np.count_nonzero(~has_ordered):
        below = (
            pd.Series(score).rank()[has_ordered].to_numpy() - pd.Series(score[has_ordered]).rank()
        )
        result[has_ordered] = below / others
    return result
