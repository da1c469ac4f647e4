"""Hide the future from a pipeline, then score what it predicted.

  holdout.py cut-orders RAW_DIR WORK_DIR [BACK]    hide each user's last known order (BACK more are dropped)
  holdout.py f1 WORK_DIR SUBMISSION.csv            mean F1 of reorders, None counted as an item
  holdout.py cut-week LOG WORK_DIR LAST_DAY        keep the log up to LAST_DAY, hide the next seven days
  holdout.py map WORK_DIR SUBMISSION.csv           MAP@12 over the hidden week's buyers, distinct items
  holdout.py cut-visit LOG WORK_DIR LAST_DAY       like cut-week, but hide the reorders of each user's first visit; score with f1

The cut commands write WORK_DIR/raw/ and WORK_DIR/truth.parquet. LOG has t_dat, customer_id and article_id;
article ids are padded to ten digits, as H&M's are.
"""

import shutil
import sys
from datetime import date, timedelta
from pathlib import Path

import polars as pl


def cut_orders(raw, work, back="0"):
    raw, target = Path(raw), Path(work) / "raw"
    target.mkdir(parents=True, exist_ok=True)
    lines = pl.concat(
        pl.read_csv(raw / f"order_products__{part}.csv", schema_overrides=[pl.Int64] * 4)
        for part in ("prior", "train")
    )
    age = pl.col("order_number").max().over("user_id") - pl.col("order_number") - int(back)
    orders = pl.read_csv(raw / "orders.csv").filter(pl.col("eval_set") != "test").filter(age >= 0)
    orders = orders.filter(pl.len().over("user_id") >= 3)
    last = pl.col("order_number") == pl.col("order_number").max().over("user_id")
    orders = orders.with_columns(
        eval_set=pl.when(last).then(pl.lit("test")).otherwise(pl.lit("prior"))
    )
    orders.write_csv(target / "orders.csv")
    lines.join(orders.filter(eval_set="prior"), on="order_id", how="semi").write_csv(
        target / "order_products__prior.csv"
    )
    lines.clear().write_csv(target / "order_products__train.csv")
    for name in ("products", "aisles", "departments"):
        shutil.copyfile(raw / f"{name}.csv", target / f"{name}.csv")
    truth = (
        orders.filter(eval_set="test")
        .select("order_id")
        .join(lines.filter(reordered=1), on="order_id", how="left")
    )
    truth.select(
        key=pl.col("order_id").cast(str), item=pl.col("product_id").cast(str).fill_null("None")
    ).write_parquet(Path(work) / "truth.parquet")


def cut_week(log, work, last_day):
    target, last = Path(work) / "raw", date.fromisoformat(last_day)
    target.mkdir(parents=True, exist_ok=True)
    log = (
        pl.read_parquet(log)
        if str(log).endswith(".parquet")
        else pl.read_csv(log, infer_schema=False)
    )
    log = log.with_columns(
        pl.col("t_dat").cast(str).str.to_date(),
        pl.col("customer_id").cast(str),
        pl.col("article_id").cast(str).str.zfill(10),
    )
    log.filter(pl.col("t_dat") <= last).write_csv(target / "transactions_train.csv")
    log.select(pl.col("customer_id").unique().sort(), prediction=pl.lit("")).write_csv(
        target / "sample_submission.csv"
    )
    hidden = log.filter(pl.col("t_dat").is_between(last + timedelta(1), last + timedelta(7)))
    hidden.select(key="customer_id", item="article_id").unique().write_parquet(
        Path(work) / "truth.parquet"
    )
    return log


def cut_visit(log, work, last_day):
    log, last = cut_week(log, work, last_day), date.fromisoformat(last_day)
    past = log.filter(pl.col("t_dat") <= last)
    week = log.filter(pl.col("t_dat").is_between(last + timedelta(1), last + timedelta(7))).join(
        past, on="customer_id", how="semi"
    )
    visits = week.filter(pl.col("t_dat") == pl.col("t_dat").min().over("customer_id"))
    truth = (
        visits.select("customer_id")
        .unique()
        .join(
            visits.join(past, on=["customer_id", "article_id"], how="semi"),
            on="customer_id",
            how="left",
        )
    )
    truth.select(
        key="customer_id", item=pl.col("article_id").fill_null("None")
    ).unique().write_parquet(Path(work) / "truth.parquet")


def pairs(work, submission):
    table = pl.read_csv(submission, infer_schema=False)
    if "item_id" in table.columns:
        table = table.group_by("user_id").agg(pl.col("item_id").fill_null("None").str.join(" "))
    predicted = {key: (items or "").split() for key, items in table.iter_rows()}
    truth = pl.read_parquet(Path(work) / "truth.parquet").group_by("key").agg("item")
    return [(predicted.get(key, []), set(items)) for key, items in truth.iter_rows()]


def f1(work, submission):
    scores = [
        2 * len(set(said) & true) / (len(set(said)) + len(true))
        for said, true in pairs(work, submission)
    ]
    return sum(scores) / len(scores)


def map12(work, submission):
    scores = []
    for said, true in pairs(work, submission):
        ranks = [
            rank
            for rank, item in enumerate(said[:12], 1)
            if item in true and item not in said[: rank - 1]
        ]
        scores.append(sum(hit / rank for hit, rank in enumerate(ranks, 1)) / min(len(true), 12))
    return sum(scores) / len(scores)


if __name__ == "__main__":
    result = {
        "cut-orders": cut_orders,
        "cut-week": cut_week,
        "cut-visit": cut_visit,
        "f1": f1,
        "map": map12,
    }[sys.argv[1]](*sys.argv[2:])
    if isinstance(result, float):
        print(f"{result:.5f}")
