"""Default settings on real data, cut and scored by yardsticks/holdout.py.

usage: python -m benchmarks.accuracy [--hm LOG.csv] [--instacart DIR] [--only PART ...] [--set K=V]
Complete Journey comes from its package. The Kaggle samples may not be passed on, so bring your own.
"""

import argparse
import shutil
import sys
from datetime import date, timedelta
from statistics import mean

import pandas as pd

from benchmarks.measure import WORK, YARDSTICKS, measure, recsys

HM_DAYS = [date(2020, 7, 21) + timedelta(weeks=week) for week in range(8)]
JOURNEY_DAYS = [date(2017, 12, day) for day in (5, 12, 19)]
FOLDER = WORK / "holdout"


def holdout(*arguments):
    return measure(sys.executable, YARDSTICKS / "holdout.py", *arguments).output


def after_cut(cut, source, at, goal, settings):
    shutil.rmtree(FOLDER, ignore_errors=True)
    holdout(cut, source, FOLDER, at)
    recsys(FOLDER, "run", goal, *settings)
    return FOLDER / "exports"


def lists(log, days, settings):
    for day in days:
        yield float(
            holdout(
                "map",
                FOLDER,
                after_cut("cut-week", log, day, "recommend", settings) / "recommendations.csv",
            )
        )


def baskets(cut, source, cutoffs, settings):
    for at in cutoffs:
        yield float(
            holdout("f1", FOLDER, after_cut(cut, source, at, "reorder", settings) / "baskets.csv")
        )


def demand(log, settings):
    """RMSE over all the log's items, and that of "same as last week"."""
    rows = pd.read_parquet(log)
    item = rows["article_id"].astype(str).str.zfill(10)
    for day in JOURNEY_DAYS:
        exported = pd.read_csv(
            after_cut("cut-week", log, day, "demand", settings) / "demand.csv",
            dtype={"item_id": str},
        )
        last, coming = (
            item[rows["t_dat"].between(day + timedelta(a), day + timedelta(a + 6))].value_counts()
            for a in (-6, 1)
        )
        forecasts = exported.set_index("item_id")["expected_units"], last
        yield [
            ((each.sub(coming, fill_value=0) ** 2).sum() / item.nunique()) ** 0.5
            for each in forecasts
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--hm")
    parser.add_argument("--instacart")
    parser.add_argument("--only", nargs="*")
    parser.add_argument("--set", action="append", default=[])
    given = parser.parse_args()
    settings, journey = [f"--set={each}" for each in given.set], WORK / "journey"
    measure(sys.executable, YARDSTICKS / "complete_journey.py", journey)
    log = journey / "log.parquet"
    parts = {
        "hm-lists": given.hm and lists(given.hm, HM_DAYS, settings),
        "journey-lists": lists(log, JOURNEY_DAYS, settings),
        "instacart-baskets": given.instacart
        and baskets("cut-orders", given.instacart, range(3), settings),
        "journey-baskets": baskets("cut-orders", journey / "orders", range(3), settings),
        "journey-dated-baskets": baskets("cut-visit", log, JOURNEY_DAYS, settings),
        "journey-demand": demand(log, settings),
    }
    for name, part in parts.items():
        if part and name in (given.only or parts):
            scores = list(part)
            if name == "journey-demand":
                ours, naive = map(mean, zip(*scores, strict=True))
                print(
                    f"{name}: RMSE {ours:.3f} against {naive:.3f}, ratio {ours / naive:.3f}",
                    flush=True,
                )
            else:
                print(f"{name}: {mean(scores):.4f} {scores}", flush=True)
