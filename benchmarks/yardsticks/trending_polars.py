"""The trending method as one Polars query.  usage: trending_polars.py RAW_DIR OUT.csv"""

import sys

import polars as pl

raw, out = sys.argv[1:]
log = pl.read_csv(
    f"{raw}/transactions_train.csv",
    columns=["t_dat", "customer_id", "article_id"],
    schema_overrides={"t_dat": pl.Date, "customer_id": pl.Categorical, "article_id": pl.Int32},
)
age = (pl.lit(log["t_dat"].max()) - pl.col("t_dat")).dt.total_days().cast(pl.Int16)
log = log.lazy().select("customer_id", "article_id", age=age, week=age // 7)

sales = log.group_by("week", "article_id").len("sold")
latest = sales.filter(week=0).select("article_id", latest="sold")
quotient = (
    sales.join(latest, on="article_id")
    .with_columns(quotient=pl.col("latest") / pl.col("sold"))
    .collect()
)
trending = (
    quotient.group_by("article_id")
    .agg(pl.col("latest").sum())
    .sort("latest", "article_id", descending=[True, False])["article_id"]
    .head(12)
    .to_list()
)

x = pl.col("age").clip(1).cast(pl.Float64)
decay = (2.5e4 / x.sqrt() + 1.5e5 * (-0.2 * x).exp() - 1e3).clip(0)
personal = (
    log.filter(pl.col("age") < 625)
    .join(quotient.lazy().select("week", "article_id", "quotient"), on=["week", "article_id"])
    .group_by("customer_id", "article_id")
    .agg(score=(pl.col("quotient") * decay).sum())
    .filter(pl.col("score") > 100)
    .sort("score", "article_id", descending=[True, False])
    .group_by("customer_id")
    .agg(own=pl.col("article_id").head(12))
)
own = pl.col("own").fill_null([])
(
    pl.scan_csv(f"{raw}/sample_submission.csv", schema_overrides={"customer_id": pl.Categorical})
    .select("customer_id")
    .join(personal, on="customer_id", how="left", maintain_order="left")
    .select(
        "customer_id",
        prediction=own.list.concat(pl.lit(trending, pl.List(pl.Int32)))
        .list.unique(maintain_order=True)
        .list.head(12)
        .list.eval(pl.element().cast(pl.String).str.zfill(10))
        .list.join(" "),
    )
    .sink_csv(out)
)
