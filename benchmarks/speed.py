"""Whole-process time and memory beside the yardsticks. Run it with nothing else running.

usage: python -m benchmarks.speed [PART ...]
The default parts take about an hour and 25 GB of disk. `large`, `large_models`, `large_stock` and
`competition` are extra.
"""

import shutil
import sys

import pandas as pd

from benchmarks.measure import (
    BIN,
    WORK,
    YARDSTICKS,
    Cost,
    data_set,
    earlier_recsys,
    from_scratch,
    measure,
    recsys,
    report,
    yardstick,
)

ROUNDS = 3
BEFORE = "3f52ba3"  # the last commit with four goals
DEFAULT_GOALS = ("trending", "recommend", "discover", "customers", "reorder", "demand")
# Selecting one table of a step makes all of them. `history_lines` is sharded, but others need it.
WHOLE_SHOP_ASSETS = (
    "daily_sales", "item_signals", "ranker", "related_scores", "customer_model", "store_sales",
    "demand", "history_lines", "reorder_targets", "item_features", "datetime_features",
)  # fmt: skip
API = """import sys, pandas; from recsys_assets import api
log = pandas.read_csv(sys.argv[1], engine="pyarrow")
for goal in sys.argv[2:]: getattr(api, goal)(log)"""
AS_PLAIN_LOG = """import sys, polars as pl
log = pl.scan_csv(sys.argv[1], try_parse_dates=True)
log.select("price", date="t_dat", user_id="customer_id", quantity=1).sink_parquet(sys.argv[2])"""


def median(costs):
    return sorted(costs)[len(costs) // 2]


def add_a_week(folder):
    start = pd.read_csv(folder / "raw/transactions_train.csv", dtype=str, nrows=300_000)
    days = pd.to_timedelta(start.index * 7 // len(start), "D") + pd.Timestamp("2020-09-23")
    start.assign(t_dat=days).to_csv(folder / "raw/transactions_week.csv", index=False)


def small():
    folder = data_set("shop")
    recsys(from_scratch(folder), "run")  # compiles the kernels, once per install
    report("`recsys --help`", measure(BIN / "recsys", "--help"))
    earlier_recsys(BEFORE, "run", "--data", from_scratch(folder))
    rounds = [
        (
            earlier_recsys(BEFORE, "run", "--data", from_scratch(folder)),
            recsys(from_scratch(folder), "run"),
        )
        for _ in range(ROUNDS)
    ]
    before, now = map(median, zip(*rounds, strict=True))
    report("Small shop: every default goal", now, before)
    report("Small shop: nothing new", recsys(folder, "run"))
    user = pd.read_csv(folder / "raw/sales.csv", nrows=1, dtype=str)["user_id"][0]
    report("Small shop: `explain`", measure(BIN / "recsys", "explain", user, "--data", folder))
    report("Small shop: `check`", recsys(from_scratch(folder), "check"))
    report(
        "Small shop: the cron lines",
        measure("sh", "-c", recsys(from_scratch(folder), "cron").output),
    )
    job = [BIN / "dagster", "job", "execute", "-m", "recsys_assets.definitions", "-j", "refresh"]
    recsys(from_scratch(folder), "cron")
    where = {"RECSYS_DATA_DIR": str(folder), "DAGSTER_HOME": str(folder / "dagster")}
    report("Small shop: the refresh job, with backtests", measure(*job, **where))
    report(
        "Small shop: the Python API, six goals",
        measure(sys.executable, "-c", API, folder / "raw/sales.csv", *DEFAULT_GOALS),
    )


def demo():
    """Run `small` first, which compiles both sides' kernels."""
    folder = WORK / "demo"
    before = earlier_recsys(BEFORE, "demo", "--data", from_scratch(folder))
    report("`recsys demo`", recsys(from_scratch(folder), "demo"), before)


def many_files():
    folder = data_set("days")
    report("`check`, 400 files, first load", recsys(from_scratch(folder), "check"))
    report("`check`, 400 cached files", median([recsys(folder, "check") for _ in range(ROUNDS)]))


def trending():
    folder, rounds = data_set("hm"), []
    for _ in range(ROUNDS):
        (folder / "raw/transactions_week.csv").unlink(missing_ok=True)
        peers = yardstick("trending_polars", folder), yardstick("trending_duckdb", folder)
        first = recsys(from_scratch(folder), "run", "trending")
        add_a_week(folder)
        weekly = recsys(folder, "run", "trending")
        for name in ("weekly_sales", "purchase_scores", "trending_lists"):
            shutil.rmtree(folder / "assets" / name)
        for name in ("quotient", "trending_items"):
            (folder / "assets" / f"{name}.parquet").unlink()
        rounds.append((*peers, first, weekly, recsys(folder, "run", "trending")))
    polars, duckdb, first, weekly, stored = map(median, zip(*rounds, strict=True))
    peer = min(polars, duckdb)
    report("`trending`, first load from CSV", first, peer)
    report("`trending`, after one more week's file", weekly, peer)
    report("`weekly_sales` to `trending_lists`, from stored purchases", stored, peer)
    report(
        "The same, the five steps without start-up",
        stored._replace(seconds=sum(stored.steps().values())),
        peer,
    )
    report("`trending`, nothing new", recsys(folder, "run", "trending"))
    (folder / "raw/transactions_week.csv").unlink()
    for library in ("pandas", "polars", "pyarrow"):
        log = data_set("hm_parquet") / "raw/transactions_train.parquet"
        call = measure(sys.executable, "-m", "benchmarks.api_call", library, log)
        seconds, gigabytes = map(float, call.output.split()[-2:])
        report(f"`api.trending`, given a table of {library}", Cost(seconds, gigabytes, ""), first)
    report("`check`, first load from CSV", recsys(from_scratch(folder), "check"))
    report(
        "`trending`, a tenth of the size",
        recsys(from_scratch(data_set("hm", 0.1)), "run", "trending"),
    )


def recommend():
    folder = data_set("hm")
    als = yardstick("top12_implicit", folder)
    for goal in ("recommend", "discover"):
        report(f"`{goal}`, from CSV", recsys(from_scratch(folder), "run", goal), als)
        tenth = from_scratch(data_set("hm", 0.1))
        report(f"`{goal}`, a tenth of the size", recsys(tenth, "run", goal))
    slots = ("--set=lists.mail.new=4", "--set=lists.mail.again=2")
    report("One named list, after `discover`", recsys(folder, "run", "lists", *slots))


def customers():
    folder, log = data_set("hm"), WORK / "hm.parquet"
    measure(sys.executable, "-c", AS_PLAIN_LOG, folder / "raw/transactions_train.csv", log)
    peer = measure(sys.executable, YARDSTICKS / "customers.py", log, "2020-09-21", 30, 90)
    recsys(from_scratch(folder), "run", "trending")
    report("`customers`, from stored purchases", recsys(folder, "run", "customers"), peer)


def explain():
    folder = data_set("hm")
    recsys(folder, "run", "recommend")
    report("`reorder` and `demand` on H&M's log", recsys(folder, "run", "reorder", "demand"))
    user = pd.read_csv(folder / "raw/transactions_train.csv", nrows=1)["customer_id"][0]
    asked = [measure(BIN / "recsys", "explain", user, "--data", folder) for _ in range(ROUNDS)]
    report("`explain`, list and basket", median(asked))


def reorder():
    folder, tenth = data_set("instacart"), data_set("instacart", 0.1)
    starter = yardstick("reorder_starter", folder)
    for preset in ("fast", "standard"):
        arguments = ("run", "reorder", f"--set=preset={preset}")
        report(
            f"`reorder`, `{preset}`, from CSV", recsys(from_scratch(folder), *arguments), starter
        )
        report(
            f"`reorder`, `{preset}`, a tenth of the size", recsys(from_scratch(tenth), *arguments)
        )


def stock():
    folder, rounds = data_set("chain"), []
    for _ in range(ROUNDS):
        rounds.append(
            (yardstick("demand_mlforecast", folder), recsys(from_scratch(folder), "run", "stock"))
        )
    peer, ours = map(median, zip(*rounds, strict=True))
    report("`stock`, 30,000 pairs, from CSV", ours, peer)


def large_stock():
    report("`stock`, 300,000 pairs", recsys(from_scratch(data_set("chain", 10)), "run", "stock"))


def large():
    """As Parquet, since the CSV would take 35 GB."""
    full = median(
        [recsys(from_scratch(data_set("hm_parquet")), "run", "trending") for _ in range(ROUNDS)]
    )
    report("`trending`, first load from Parquet", full)
    tenfold = recsys(from_scratch(data_set("hm_parquet", 10)), "run", "trending")
    report("`trending`, ten times the size", tenfold, full)


def large_models():
    """The steps that see the whole shop at once, each as a process. Run `large` first."""
    folder = data_set("hm_parquet", 10)
    where = {"RECSYS_DATA_DIR": str(folder), "DAGSTER_HOME": str(folder / "dagster")}
    materialize = [BIN / "dagster", "asset", "materialize", "-m", "recsys_assets.definitions"]
    for asset in WHOLE_SHOP_ASSETS:
        shards = ["--partition-range", "00...07"] * (asset == "history_lines")
        cost = measure(*materialize, "--select", asset, *shards, **where)
        report(f"`{asset}`, ten times the size", cost)


def competition():
    """On the largest real data that it gets through within an hour, without each last order."""
    journey, folder, holdout = WORK / "journey", WORK / "competition", YARDSTICKS / "holdout.py"
    shutil.rmtree(folder, ignore_errors=True)
    measure(sys.executable, YARDSTICKS / "complete_journey.py", journey)
    measure(sys.executable, holdout, "cut-orders", journey / "orders", folder, 0)
    for preset in ("standard", "competition"):
        cost = recsys(from_scratch(folder), "run", "reorder", f"--set=preset={preset}")
        f1 = measure(sys.executable, holdout, "f1", folder, folder / "exports/baskets.csv").output
        report(f"`{preset}` on Complete Journey, F1 {float(f1):.4f}", cost)


if __name__ == "__main__":
    print("| Work | Seconds | Yardstick | Ratio | Peak GB |\n|---|---|---|---|---|")
    parts = {
        part.__name__: part
        for part in (
            small,
            demo,
            many_files,
            trending,
            recommend,
            customers,
            explain,
            reorder,
            stock,
            large,
            large_models,
            large_stock,
            competition,
        )
    }
    for name in sys.argv[1:] or list(parts)[:-4]:
        parts[name]()
