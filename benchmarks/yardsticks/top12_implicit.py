"""Top 12 from the `implicit` library: recency-weighted purchases, repeats allowed, best sellers for strangers.

usage: top12_implicit.py RAW_DIR OUT.csv [als|bm25]
"""

import sys

import implicit
import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

raw, out, kind = [*sys.argv[1:], "als"][:3]
log = pl.read_csv(
    f"{raw}/transactions_train.csv",
    columns=["t_dat", "customer_id", "article_id"],
    schema_overrides={
        "t_dat": pl.Date,
        "customer_id": pl.Categorical,
        "article_id": pl.Categorical,
    },
).with_columns(age=(pl.col("t_dat").max() - pl.col("t_dat")).dt.total_days())


def numbered(name):
    ids = log[name].unique().cast(str).sort()
    return ids.to_numpy(), log[name].cast(pl.Enum(ids)).to_physical().to_numpy()


(customers, row), (articles, column) = numbered("customer_id"), numbered("article_id")
bought = csr_matrix((0.5 ** (log["age"].to_numpy() / 30), (row, column)), dtype=np.float32)

model = (
    implicit.als.AlternatingLeastSquares(128, alpha=20, random_state=0)
    if kind == "als"
    else implicit.nearest_neighbours.BM25Recommender(100)
)
model.fit(bought, show_progress=False)
top, _ = model.recommend(np.arange(len(customers)), bought, N=12, filter_already_liked_items=False)

best = (
    log.filter(pl.col("age") < 7)["article_id"]
    .value_counts(sort=True)["article_id"]
    .head(12)
    .to_list()
)
own = {customer: articles[ids[ids >= 0]].tolist() for customer, ids in zip(customers, top)}
wanted = pl.read_csv(f"{raw}/sample_submission.csv", infer_schema=False)["customer_id"]
lists = [" ".join(list(dict.fromkeys(own.get(customer, []) + best))[:12]) for customer in wanted]
pl.DataFrame({"customer_id": wanted, "prediction": lists}).write_csv(out)
