"""The trending method in DuckDB SQL.  usage: trending_duckdb.py RAW_DIR OUT.csv"""

import sys

import duckdb

raw, out = sys.argv[1:]
db = duckdb.connect()
db.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false")
db.execute(
    """CREATE TABLE log AS SELECT t_dat, hash(customer_id) AS customer, article_id
       FROM read_csv(?, types = {'t_dat': 'DATE', 'customer_id': 'VARCHAR', 'article_id': 'INTEGER'})""",
    [f"{raw}/transactions_train.csv"],
)
db.execute("""
    CREATE VIEW aged AS SELECT customer, article_id, (SELECT max(t_dat) FROM log) - t_dat AS age FROM log;
    CREATE TABLE sales AS SELECT age // 7 AS week, article_id, count(*) AS sold FROM aged GROUP BY ALL;
    CREATE TABLE quotient AS
        SELECT s.week, s.article_id, l.sold AS latest, l.sold / s.sold AS quotient
        FROM sales s JOIN sales l ON l.article_id = s.article_id AND l.week = 0;
    CREATE TABLE personal AS
        SELECT customer, arg_min(article_id, (-score, article_id), 12) AS own FROM (
            SELECT customer, a.article_id, sum(quotient * greatest(0,
                2.5e4 / sqrt(greatest(age, 1)) + 1.5e5 * exp(-0.2 * greatest(age, 1)) - 1e3)) AS score
            FROM aged a JOIN quotient q ON q.article_id = a.article_id AND q.week = a.age // 7
            WHERE age < 625 GROUP BY ALL HAVING score > 100)
        GROUP BY customer;
""")
trending = [
    row[0]
    for row in db.sql(
        "SELECT article_id FROM quotient GROUP BY ALL ORDER BY sum(latest) DESC, article_id LIMIT 12"
    ).fetchall()
]
db.sql(
    """SELECT customer_id, array_to_string([lpad(a::VARCHAR, 10, '0') FOR a IN
           (coalesce(own, []) || [t FOR t IN $trending IF NOT list_contains(coalesce(own, []), t)])[:12]], ' ') AS prediction
       FROM read_csv($customers) LEFT JOIN personal ON customer = hash(customer_id)""",
    params={"trending": trending, "customers": f"{raw}/sample_submission.csv"},
).write_csv(out)
