"""The usual starter solution: Polars aggregates, one XGBoost model, a 0.2 threshold.

usage: reorder_starter.py RAW_DIR OUT.csv
It learns from each user's last known order and predicts the orders whose eval_set is test.
"""

import sys

import polars as pl
import xgboost as xgb

raw, out = sys.argv[1:]
orders = pl.read_csv(f"{raw}/orders.csv").sort("user_id", "order_number")
orders = orders.with_columns(
    day=pl.col("days_since_prior_order").fill_null(0).cum_sum().over("user_id")
)
lines = pl.concat(
    pl.read_csv(f"{raw}/order_products__{part}.csv", schema_overrides=[pl.Int32] * 4)
    for part in ("prior", "train")
)
lines = lines.join(
    orders.select("order_id", "user_id", "order_number", "day").cast(pl.Int32), on="order_id"
)
products = (
    pl.read_csv(f"{raw}/products.csv")
    .select("product_id", "aisle_id", "department_id")
    .cast(pl.Int32)
)


def features(targets: pl.DataFrame) -> pl.DataFrame:
    targets = targets.select(
        "user_id",
        "order_id",
        "order_dow",
        "order_hour_of_day",
        "days_since_prior_order",
        n="order_number",
        today="day",
    ).cast(pl.Int32)
    past = (
        lines.drop("order_id")
        .join(targets.select("user_id", "n"), on="user_id")
        .filter(pl.col("order_number") < pl.col("n"))
    )
    user = past.group_by("user_id").agg(
        user_lines=pl.len(),
        user_items=pl.col("product_id").n_unique(),
        user_reorders=pl.col("reordered").mean(),
    )
    item = past.group_by("product_id").agg(
        item_lines=pl.len(),
        item_reorders=pl.col("reordered").mean(),
        item_position=pl.col("add_to_cart_order").mean(),
    )
    pair = past.group_by("user_id", "product_id").agg(
        buys=pl.len(),
        buys_n5=(pl.col("n") - pl.col("order_number") <= 5).sum(),
        first=pl.col("order_number").min(),
        last=pl.col("order_number").max(),
        last_day=pl.col("day").max(),
        position=pl.col("add_to_cart_order").mean(),
    )
    n = pl.col("n")
    return (
        pair.join(targets, on="user_id")
        .join(user, on="user_id")
        .join(item, on="product_id")
        .join(products, on="product_id")
        .with_columns(
            rate=pl.col("buys") / (n - 1),
            rate_since_first=pl.col("buys") / (n - pl.col("first")),
            orders_since=n - pl.col("last"),
            days_since=pl.col("today") - pl.col("last_day"),
            basket=pl.col("user_lines") / (n - 1),
            pace=pl.col("today") / (n - 1),
        )
        .sort("user_id", "product_id")
    )


def matrix(table: pl.DataFrame):
    return (
        table.drop("user_id", "product_id", "order_id", "label", strict=False)
        .cast(pl.Float32)
        .to_numpy()
    )


known = orders.filter(pl.col("eval_set") != "test").group_by("user_id").last()
train = features(known).join(
    lines.select("order_id", "product_id", label=1),
    on=["order_id", "product_id"],
    how="left",
    maintain_order="left",
)
settings = {
    "objective": "binary:logistic",
    "eta": 0.1,
    "max_depth": 6,
    "min_child_weight": 10,
    "subsample": 0.8,
    "colsample_bytree": 0.8,
}
model = xgb.train(
    settings, xgb.QuantileDMatrix(matrix(train), train["label"].fill_null(0).to_numpy()), 100
)
del train

wanted = orders.filter(eval_set="test")
test = features(wanted)
baskets = (
    test.filter(pl.Series(model.inplace_predict(matrix(test)) > 0.2))
    .group_by("order_id")
    .agg(products=pl.col("product_id").cast(str).str.join(" "))
)
wanted.select(pl.col("order_id").cast(pl.Int32)).join(baskets, on="order_id", how="left").fill_null(
    "None"
).write_csv(out)
