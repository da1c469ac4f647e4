"""Write synthetic data of each competition's shape and size.

usage: python -m benchmarks.synthetic {hm,hm_parquet,instacart,shop,days,chain} RAW_DIR [SCALE]
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
import pyarrow.parquet as pq

UNQUOTED = csv.WriteOptions(quoting_style="none", quoting_header="none")


def write(path, **columns):
    csv.write_csv(pa.table(columns), path, UNQUOTED)


def draw(rng, weights, count):
    """Indices drawn in proportion to the weights."""
    edges = np.cumsum(weights)
    return np.searchsorted(edges, rng.random(count) * edges[-1])


def fashion_days(rng, users, items, rows, days):
    """Yield (day, user, item) for heavy-tailed users and items that sell for a season."""
    activity = rng.lognormal(0, 1.25, users)
    appeal, launch = rng.lognormal(0, 1.5, items), rng.uniform(-120, days, items)
    life = rng.uniform(15, 90, items)
    favourite = rng.integers(0, items, users)
    for day in range(days):
        visitors = np.sort(draw(rng, activity, max(1, round(rows / days / 3.3))))
        user = np.repeat(visitors, rng.geometric(1 / 3.3, len(visitors)))
        age = day - launch
        item = draw(rng, appeal * (age >= 0) * np.exp(-np.abs(age) / life), len(user))
        item = np.where(rng.random(len(user)) < 0.06, favourite[user], item)
        second_unit = (rng.random(len(user)) < 0.12) & (user == np.roll(user, 1))
        item = np.where(second_unit, np.roll(item, 1), item)
        favourite[user] = item
        yield np.datetime64("2018-09-20") + np.timedelta64(day, "D"), user, item


def hm(raw, scale=1.0, as_parquet=False):
    rng = np.random.default_rng(1)
    users, items = round(1_372_000 * scale), round(105_000 * min(scale, 1) ** 0.5)
    customers = pa.array(sorted(rng.bytes(32).hex() for _ in range(users)))
    product = 100_000 + np.arange(items) * 2 // 5
    articles = pc.utf8_lpad(pa.array(product * 1000 + np.arange(items) % 5).cast("string"), 10, "0")
    price = rng.lognormal(-3.8, 0.6, items).round(16)
    writer = None
    for day, user, item in fashion_days(rng, users, items, 31_600_000 * scale, 734):
        rows = pa.table(
            {
                "t_dat": np.full(len(user), day),
                "customer_id": customers.take(user),
                "article_id": articles.take(item),
                "price": price[item],
                "sales_channel_id": 1 + user % 2,
            }
        )
        path = raw / "transactions_train.csv"
        if as_parquet and not writer:
            writer = pq.ParquetWriter(
                path.with_suffix(".parquet"), rows.schema, dictionary_pagesize_limit=64 << 20
            )
        writer = writer or csv.CSVWriter(path, rows.schema, write_options=UNQUOTED)
        writer.write(rows)
    writer.close()
    guess = " ".join(articles[:12].to_pylist())
    write(raw / "sample_submission.csv", customer_id=customers, prediction=pa.repeat(guess, users))
    write(raw / "customers.csv", customer_id=customers, age=rng.integers(16, 80, users))
    write(
        raw / "articles.csv",
        article_id=articles,
        product_code=product,
        prod_name=[f"Garment {code}" for code in product],
        product_type_name=[f"Type {code % 130}" for code in product],
        section_name=[f"Section {code % 50}" for code in product],
    )


def hm_parquet(raw, scale=1.0):
    hm(raw, scale, as_parquet=True)


def shop(raw, scale=1.0):
    """A small shop's plain log: 50,000 purchases over a year."""
    rng = np.random.default_rng(3)
    sold = list(fashion_days(rng, round(4000 * scale), 600, 50_000 * scale, 365))
    write(
        raw / "sales.csv",
        date=np.concatenate([np.full(len(user), day) for day, user, _ in sold]),
        user_id=np.concatenate([user for _, user, _ in sold]),
        item_id=np.concatenate([item for _, _, item in sold]),
    )


def days(raw, scale=1.0):
    """A till's file for each of 400 days, with times, statuses and receipts numbered from 1."""
    for day, user, item in fashion_days(np.random.default_rng(4), 5000, 800, 200_000 * scale, 400):
        receipt = np.unique(user, return_inverse=True)[1] + 1
        write(
            raw / f"sales {day}.csv",
            date=(day + np.timedelta64(8, "h") + receipt * np.timedelta64(247, "s")).astype(str),
            receipt_id=receipt,
            status=np.where(receipt % 20, "paid", "refunded"),
            user_id=user + 1,
            item_id=item,
            quantity=1 + item % 3,
            price=1 + item / 100,
        )


def chain(raw, scale=1.0):
    """Two years of daily totals for 3,000 items in 10 stores, and their stock."""
    rng, stores = np.random.default_rng(5), round(10 * scale)
    item, store = np.divmod(np.arange(3000 * stores), stores)
    rate = rng.lognormal(-0.7, 1.2, 3000)[item] * rng.lognormal(0, 0.4, len(item))
    peak, writer = rng.uniform(0, 365, 30)[item // 100], None
    for day in range(730):
        rate *= rng.lognormal(0, 0.01, len(rate))
        season = 1 + 0.4 * np.cos((day - peak) * 2 * np.pi / 365)
        units = rng.poisson(rate * season * (1.4 if day % 7 > 4 else 0.85))
        sold = np.flatnonzero(units)
        date = np.full(len(sold), np.datetime64("2023-01-02") + np.timedelta64(day, "D"))
        rows = pa.table(
            {"date": date, "store_id": store[sold], "item_id": item[sold], "quantity": units[sold]}
        )
        writer = writer or csv.CSVWriter(raw / "sales.csv", rows.schema, write_options=UNQUOTED)
        writer.write(rows)
    writer.close()
    write(raw / "stock.csv", item_id=item, store_id=store, on_hand=rng.poisson(rate * 20))
    write(raw / "items.csv", item_id=np.arange(3000), category=np.arange(3000) // 100)


def grocery_lines(rng, owner, users, items):
    """Order and item of each line: a user draws from a personal range, favourites first."""
    size = rng.poisson(rng.gamma(2.5, 4.4, users)[owner]) + 1
    order = np.repeat(np.arange(len(owner)), size)
    ranges = np.bincount(owner, size) ** 0.72 * 2.35 + 3
    starts = np.concatenate([[0], np.cumsum(np.ceil(ranges).astype(int))])
    repertoire = draw(rng, rng.lognormal(0, 2.0, items), starts[-1])
    user = owner[order]
    item = repertoire[starts[user] + (rng.random(len(user)) ** 2.6 * ranges[user]).astype(int)]
    distinct = np.sort(np.unique(order * items + item, return_index=True)[1])
    return order[distinct], item[distinct]


def instacart(raw, scale=1.0):
    rng = np.random.default_rng(2)
    users, items = round(206_209 * scale), 49_688
    count = np.minimum(3 + rng.lognormal(2.05, 1.12, users).astype(int) + 1, 100)
    owner = np.repeat(np.arange(users), count)
    number = np.arange(len(owner)) - np.repeat(np.cumsum(count) - count, count) + 1
    last_set = np.where(rng.random(users) < 0.636, "train", "test")[owner]
    eval_set = np.where(number == count[owner], last_set, "prior")
    order_id = rng.permutation(len(owner)) + 1
    gap = np.minimum(rng.exponential(300 / (count[owner] + 8)).round(), 30)
    write(
        raw / "orders.csv",
        order_id=order_id,
        user_id=owner + 1,
        eval_set=eval_set,
        order_number=number,
        order_dow=rng.integers(0, 7, len(owner)),
        order_hour_of_day=rng.normal(13.5, 4, len(owner)).astype(int) % 24,
        days_since_prior_order=pa.array(gap, mask=number == 1),
    )
    order, item = grocery_lines(rng, owner, users, items)
    _, first, pair = np.unique(owner[order] * items + item, return_index=True, return_inverse=True)
    lines = pa.table(
        {
            "order_id": order_id[order],
            "product_id": item + 1,
            "add_to_cart_order": np.arange(len(order)) - np.searchsorted(order, order) + 1,
            "reordered": (first[pair] != np.arange(len(order))).astype(int),
        }
    )
    for part in ("prior", "train"):
        rows = lines.filter((eval_set == part)[order]).sort_by("order_id")
        csv.write_csv(rows, raw / f"order_products__{part}.csv", UNQUOTED)
    aisle = rng.integers(1, 135, items)
    write(
        raw / "products.csv",
        product_id=np.arange(items) + 1,
        product_name=[f"{'Organic ' * (n % 10 == 0)}Product {n}" for n in range(items)],
        aisle_id=aisle,
        department_id=aisle % 21 + 1,
    )
    for name, total in (("aisle", 134), ("department", 21)):
        ids = np.arange(total) + 1
        write(raw / f"{name}s.csv", **{f"{name}_id": ids, name: [f"{name} {n}" for n in ids]})
    print(f"{len(order):,} lines, {len(first):,} user-item pairs")


if __name__ == "__main__":
    kind, folder, *scale = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    makers = {each.__name__: each for each in (hm, hm_parquet, instacart, shop, days, chain)}
    makers[kind](Path(folder), *map(float, scale))
