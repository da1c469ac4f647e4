"""Default settings on real data, scored by the programs in yardsticks/.

usage: python -m benchmarks.accuracy [--hm LOG.csv] [--instacart DIR] [--m5 LOG.parquet] [--vn2 DIR]
                                     [--only PART ...] [--set K=V]
Complete Journey comes from its package. The Kaggle samples may not be passed on, so bring your own.
"""

import argparse
import shutil
import sys
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.measure import BIN, WORK, YARDSTICKS, measure, recsys
from benchmarks.yardsticks import customers as customers_yardstick
from benchmarks.yardsticks import demand as demand_yardstick
from benchmarks.yardsticks import lists as lists_yardstick
from recsys_assets import api

HM_DAYS = [date(2020, 7, 21) + timedelta(weeks=week) for week in range(8)]
JOURNEY_DAYS = [date(2017, 12, day) for day in (5, 12, 19)]
DEMAND_DAYS = [date(2017, 11, 26), date(2017, 12, 3), date(2017, 12, 10)]
M5_DAYS = [date(2015, 11, 22), date(2015, 12, 20), date(2016, 1, 31), date(2016, 4, 17)]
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


def run_until(log, day, goal, settings, *more_files):
    shutil.rmtree(FOLDER, ignore_errors=True)
    (FOLDER / "raw").mkdir(parents=True)
    log.filter(pl.col("date") <= day).write_parquet(FOLDER / "raw/sales.parquet")
    for file in more_files:
        shutil.copy(file, FOLDER / "raw")
    recsys(FOLDER, "run", goal, *settings)


def exported(name):
    return pl.read_csv(FOLDER / "exports" / name, infer_schema=False)


def plain_log(hm_file):
    log = pl.read_csv(hm_file, infer_schema=False)
    columns = {"user_id": "customer_id", "item_id": "article_id", "quantity": 1, "price": 1.0}
    return log.select(date=pl.col("t_dat").str.to_date(), **columns)


def discoveries(log, days, settings):
    for day in days:
        run_until(log, day, "discover", settings)
        said = exported("discoveries.csv").group_by("user_id").agg("item_id")
        yield lists_yardstick.discovery_score(*lists_yardstick.split(log, day), dict(said.rows()))


def related(log, days, settings):
    """The score, and the share of the scored items' places that the 12 best sellers have."""
    for day in days:
        past, week = lists_yardstick.split(log, day)
        values = dict(each.removeprefix("--set=").split("=", 1) for each in settings)
        # Through the API, which spares the ranker that `recsys run recommend` would train too.
        said = pl.from_pandas(api.related(log.filter(pl.col("date") <= day).to_pandas(), **values))
        shop = lists_yardstick.Shop(past, day)
        best = shop.items[np.argsort(-shop.sales)[:12]].tolist()
        share = said.join(week, on="item_id", how="semi")["related_item_id"].is_in(best).mean()
        by_item = dict(said.group_by("item_id").agg("related_item_id").rows())
        yield lists_yardstick.related_score(week, by_item), share


def customers(log, day, settings):
    """Brier score, AUC, and the RMSE of orders and of spend."""
    run_until(log, day, "customers", settings)
    said = pl.read_csv(FOLDER / "exports/customers.csv", schema_overrides={"user_id": str})
    visits = customers_yardstick.visits(log, day)
    yield list(customers_yardstick.score(visits, said, 30, 90).values())


def demand(log_file, days, settings, *more_files):
    """The error of yardsticks/demand.py, and the range's share of the items that sell 5 a week."""
    log = pl.read_parquet(log_file)
    for day in days:
        run_until(log, day, "demand", settings, *more_files)
        said = pd.read_csv(
            FOLDER / "exports/demand.csv", dtype={"item_id": str}, index_col="item_id"
        )
        items, past, true = demand_yardstick.weekly(log, day)
        said = said.select_dtypes("number").reindex(items, fill_value=0)
        inside = (said["low_units"] <= true) & (true <= said["high_units"])
        error = demand_yardstick.error(past, true, said["expected_units"].to_numpy())
        yield error, inside[past[:, -13:].mean(axis=1) >= 5].mean()


def orders(vn2, weeks_earlier, settings):
    """The cost, and that over the organisers' benchmark's."""
    for weeks in weeks_earlier:
        replay = (sys.executable, YARDSTICKS / "replenish.py", vn2, weeks)
        ours = float(measure(*replay, BIN / "recsys", "run", "stock", *settings, "--data").output)
        yield ours, ours / float(measure(*replay).output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--hm")
    parser.add_argument("--instacart")
    parser.add_argument("--m5")
    parser.add_argument("--vn2")
    parser.add_argument("--only", nargs="*")
    parser.add_argument("--set", action="append", default=[])
    given = parser.parse_args()
    settings, journey = [f"--set={each}" for each in given.set], WORK / "journey"
    measure(sys.executable, YARDSTICKS / "complete_journey.py", journey)
    log = journey / "log.parquet"
    shop, hm = pl.read_parquet(journey / "shop.parquet"), given.hm and plain_log(given.hm)
    parts = {
        "hm-discoveries": given.hm and discoveries(hm, HM_DAYS, settings),
        "journey-discoveries": discoveries(shop, JOURNEY_DAYS, settings),
        "hm-related": given.hm and related(hm, HM_DAYS, settings),
        "journey-related": related(shop, JOURNEY_DAYS, settings),
        "hm-customers": given.hm and customers(hm, date(2020, 6, 15), settings),
        "journey-customers": customers(shop, date(2017, 9, 30), settings),
        "hm-lists": given.hm and lists(given.hm, HM_DAYS, settings),
        "journey-lists": lists(log, JOURNEY_DAYS, settings),
        "instacart-baskets": given.instacart
        and baskets("cut-orders", given.instacart, range(3), settings),
        "journey-baskets": baskets("cut-orders", journey / "orders", range(3), settings),
        "journey-dated-baskets": baskets("cut-visit", log, JOURNEY_DAYS, settings),
        "journey-demand": demand(journey / "shop.parquet", DEMAND_DAYS, settings),
        "journey-promotions": demand(
            journey / "shop.parquet", DEMAND_DAYS, settings, journey / "promotions.csv"
        ),
        "m5-demand": given.m5 and demand(given.m5, M5_DAYS, settings),
        "vn2-orders": given.vn2 and orders(given.vn2, [0], settings),
        "vn2-earlier": given.vn2 and orders(given.vn2, [8, 13, 26, 39], settings),
    }
    for name, part in parts.items():
        if part and name in (given.only or parts):
            scores = np.array(list(part))
            print(f"{name}: {scores.mean(axis=0).round(5)} {scores.round(4).tolist()}", flush=True)
