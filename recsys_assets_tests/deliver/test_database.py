"""Queries in and tables out, on a real PostgreSQL and on SQLite."""

import json
import sqlite3
import uuid
from contextlib import closing
from urllib.parse import quote

import dagster as dg
import pandas as pd
import pyarrow as pa
import pytest
from adbc_driver_postgresql import dbapi

from recsys_assets.defs.instance import open_instance
from recsys_assets.defs.project import definitions_for
from recsys_assets.sql.connect import with_database
from recsys_assets_tests.postgres import PASSWORD, programs, running_postgres
from recsys_assets_tests.servers import running, wait_until
from recsys_assets_tests.shops import BIN

SMALL = "shards = 2\nweeks = 10\n"
SOURCE = '[sources.orders]\nurl_env = "SHOP_DB"\nquery = """{}"""\n'
SINK = '[sink]\nurl_env = "SHOP_DB"\n'


class Database:
    def __init__(self, url):
        self.url, self.is_postgres = url, url.startswith("postgres")
        self.trending = "recsys.trending" if self.is_postgres else "trending"

    def connect(self):
        if self.is_postgres:
            return dbapi.connect(self.url, autocommit=True)
        return sqlite3.connect(self.url.removeprefix("sqlite:///"), isolation_level=None)

    def run(self, *statements):
        with closing(self.connect()) as connection, closing(connection.cursor()) as cursor:
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall() if statement.lower().startswith("select") else None

    def load(self, name, frame):
        with closing(self.connect()) as connection:
            if self.is_postgres:
                with connection.cursor() as cursor:
                    cursor.adbc_ingest(name, pa.table(frame))
            else:
                frame.to_sql(name, connection, index=False)


@pytest.fixture(scope="session")
def server():
    if not programs():
        pytest.skip("PostgreSQL is not installed")
    with running_postgres("fsync=off", "timezone=America/New_York") as url:
        yield url


@pytest.fixture
def postgres(server, monkeypatch):
    Database(server + "postgres").run(f"CREATE DATABASE {(name := 'd' + uuid.uuid4().hex)}")
    monkeypatch.setenv("SHOP_DB", server + name)
    return Database(server + name)


@pytest.fixture(params=["postgres", "sqlite"])
def database(request, tmp_path, monkeypatch):
    if request.param == "postgres":
        return request.getfixturevalue("postgres")
    monkeypatch.setenv("SHOP_DB", url := f"sqlite:///{tmp_path}/shop db.sqlite")
    return Database(url)


def test_a_query_reads_like_a_file_and_the_same_rows_rebuild_nothing(database, shop, log, finished):
    database.load("lines", log)
    shop.folder.raw.rmdir()
    shop.configure(SMALL + SOURCE.format("select * from lines;"))
    assert "orders" in shop.invoke("check").output
    shop.run("trending")
    assert shop.lists() == finished.lists() and not shop.folder.raw.exists()
    shop.configure(SMALL + SOURCE.format("select * from lines order by item_id desc -- any order"))
    assert not shop.built("trending")

    defs, cursor = definitions_for(shop.folder), None

    def tick():
        nonlocal cursor
        with open_instance(shop.folder) as instance:
            context = dg.build_sensor_context(instance, cursor, definitions=defs)
            result = defs.resolve_sensor_def("new_raw_files").evaluate_tick(context)
        cursor = result.cursor
        return len(result.run_requests)

    assert [tick(), tick()] == [1, 0]
    database.run("update lines set user_id = 'other' where user_id = 'user003'")
    assert [tick(), tick()] == [1, 0]
    assert "ingest" in shop.built("trending") and "other" in shop.lists()

    shop.put({"excluded_users.csv": "user_id\nuser007\n"}).run("trending")
    assert shop.holders("user007") == set()


def test_ids_stay_text_and_days_stay_the_shops(postgres, shop):
    user = "0f8fad5b-d9cb-469f-a165-70867728950e"
    query = f"""select '2024-03-09 23:30-05'::timestamptz as date, '{user}'::uuid as user_id,
        12345678901234567890::numeric as item_id, 1.50::numeric(6, 2) as price,
        '{{}}'::jsonb as more"""
    shop.configure(SMALL + SOURCE.format(query))
    for settings, day in (({}, "2024-03-09"), ({"timezone": "Europe/Berlin"}, "2024-03-10")):
        shop.run("trending", **settings)
        (row,) = (
            shop.asset("purchases")[["date", "user_id", "item_id", "price"]].astype(str).to_numpy()
        )
        assert row.tolist() == [day, user, "12345678901234567890", "1.5"]


def test_a_failure_is_brief_changes_nothing_and_shows_no_password(postgres, shop, log, monkeypatch):
    postgres.load("lines", log)
    shop.configure(SMALL + SOURCE.format("select * from lines"))
    shop.run("trending")
    before, lost = (
        shop.exported(),
        "case when n = 90000 then pg_terminate_backend(pg_backend_pid()) end",
    )
    raw_url = postgres.url.replace(quote(PASSWORD, ""), PASSWORD)
    for url, query, words in (
        (
            raw_url.replace("s3cr", "wrongs3cr"),
            "select * from lines",
            "password authentication failed",
        ),
        (raw_url, "select * from nowhere", '"nowhere" does not exist'),
        (raw_url, "select * from lines where false", "gave no rows"),
        (raw_url, f"select n, {lost} from generate_series(1, 100000) n", "connection"),
        (raw_url.replace("postgresql", "mysql"), "select 1", "must hold a URL"),
    ):
        monkeypatch.setenv("SHOP_DB", url)
        shop.configure(SMALL + SOURCE.format(query))
        output = shop.refusal("trending")
        assert words in " ".join(output.split()) and len(output) < 400 and "s3cr" not in output
    assert shop.exported() == before and shop.holders("s3cr") == set()
    shop.configure(SOURCE.replace("SHOP_DB", raw_url).format("select 1"))
    assert "environment variable" in (output := shop.refusal()) and "s3cr" not in output


def test_every_export_is_published_and_views_and_erasure_hold(database, rerun):
    rerun.configure(SMALL + SINK + "[lists.News-letter]\nnew = 2\n")
    output = " ".join(rerun.run().split())
    assert "lists_news_letter" in output and "Published" not in rerun.run()
    for file in (name for name in rerun.manifest() if name.endswith(".csv")):
        table = database.trending.replace("trending", file[:-4].replace("/News-", "_news_"))
        ((rows, last_day),) = database.run(f"select count(*), max(last_day) from {table}")
        assert (rows, str(last_day)) == (len(rerun.export(file)), "2024-05-19")
    first = rerun.export("trending.csv").iloc[0]
    (row,) = database.run(f"select * from {database.trending} order by user_id, rank limit 1")
    assert row[:5] == (
        first["user_id"],
        1,
        first["item_id"],
        first["item_name"],
        pytest.approx(float(first["score"])),
    )

    database.run(f"create view top as select * from {database.trending} where rank = 1")
    rerun.put({"excluded_users.csv": "user_id\nuser007\n"}).run("trending")
    assert database.run("select count(*) from top") == [(119,)]
    customers = database.trending.replace("trending", "customers")
    assert database.run(f"select count(*) from {customers}") == [(119,)]


def test_another_owners_table_is_never_touched(database, shop, log):
    database.run(
        *["create schema recsys"] * database.is_postgres,
        f"create table {database.trending} as select 7 as n",
    )
    shop.put({"log.csv": log}).configure(SMALL + SINK)
    assert "did not make it" in " ".join(shop.refusal("trending").split())
    assert database.run(f"select * from {database.trending}") == [(7,)]


def test_a_killed_publish_leaves_the_old_tables_whole(postgres, shop, log, tmp_path):
    shop.put({"log.csv": log.assign(item_name="='); drop table x; --")}).configure(SMALL + SINK)
    shop.run("trending", "customers")
    postgres.run("grant select on recsys.trending to public")
    counts = "select count(*), min(item_name) from recsys.trending"
    assert (before := postgres.run(counts)) == [(1440, "='); drop table x; --")]
    shop.put(
        {"more.csv": pd.DataFrame({"date": ["2024-05-20"], "user_id": "new", "item_id": "i01"})}
    )
    is_waiting = "select count(*) from pg_locks where not granted"
    with closing(postgres.connect()) as other, other.cursor() as cursor:
        # It holds the publish up at its second table.
        for statement in (
            "begin isolation level repeatable read",
            "lock recsys.customers in share mode",
        ):
            cursor.execute(statement)
        command = [BIN / "recsys", "run", "trending", "customers", "--data", shop.path]
        with running(command, tmp_path / "run.log"):
            wait_until(lambda: postgres.run(is_waiting) == [(1,)])
            assert postgres.run(counts) == before
        cursor.execute("rollback")
    assert postgres.run(counts) == before
    shop.run("trending", "customers")
    assert postgres.run(counts)[0][0] == 1452
    assert postgres.run("select has_table_privilege('public', 'recsys.trending', 'select')") == [
        (True,)
    ]


def test_the_backtests_are_a_table_too(database, rerun):
    rerun.configure(SMALL + SINK)
    rerun.run("evaluate")
    metrics = database.trending.replace("trending", "metrics")
    ((mean,),) = database.run(
        f"select mean from {metrics} where method = 'reorder' and metric = 'f1'"
    )
    assert mean == json.loads(rerun.exported()["metrics.json"])["baskets"]["reorder"]["f1"]["mean"]


@pytest.mark.parametrize("password", [PASSWORD, quote(PASSWORD, "")])
def test_a_raw_at_sign_may_be_in_the_password_and_in_an_option(postgres, password, monkeypatch):
    url = postgres.url.replace(quote(PASSWORD, ""), password)
    monkeypatch.setenv("SHOP_DB", url + "?application_name=lists@night")
    name = with_database(
        "sink",
        "SHOP_DB",
        lambda database: database.read("SELECT current_setting('application_name')"),
    )
    assert name[0].to_pylist() == ["lists@night"]


def test_a_sink_that_cannot_be_written_stops_the_run_first(postgres, rerun, monkeypatch):
    before = rerun.exported()
    rerun.put({"excluded_users.csv": "user_id\nuser007\n"}).configure(SMALL + SINK)
    assert "can be written" in rerun.invoke("check").output
    assert postgres.run("select nspname from pg_namespace where nspname = 'recsys'") == []
    monkeypatch.setenv("SHOP_DB", postgres.url.replace("s3cr", "wrong"))
    assert "authentication" in rerun.refusal() and rerun.invoke("check").exit_code == 1
    assert rerun.exported() == before


def test_an_emptied_table_is_filled_again_and_a_renamed_column_is_erased_too(database, rerun):
    rerun.configure(SMALL + SINK)
    rerun.run("trending")
    database.run(f"delete from {database.trending}")
    assert "Published" in rerun.run("trending")
    database.run(f"alter table {database.trending} rename column user_id to customer_id")
    for users in ("user007", "user007\nuser008"):
        rerun.put({"excluded_users.csv": f"user_id\n{users}\n"}).run("trending")
    assert database.run(f"select count(distinct user_id) from {database.trending}") == [(118,)]


def test_a_missing_file_and_a_doubled_column_are_named(postgres, shop, monkeypatch):
    shop.configure(SOURCE.format("select 1 as sku, 2 as sku; -- a last remark"))
    assert "two columns called 'sku'" in " ".join(shop.refusal().split())
    monkeypatch.setenv("SHOP_DB", "sqlite:///absent.db")
    assert "There is no file" in shop.refusal()
