"""The source, the sink and the server at H&M's size. It needs PostgreSQL, psql and wrk.

usage: python -m benchmarks.delivery [source] [sink] [serve]
"""

import os
import re
import shutil
import sys
import time

import pandas as pd
import psutil

from benchmarks.measure import BIN, WORK, data_set, measure, recsys, report
from recsys_assets_tests.postgres import running_postgres
from recsys_assets_tests.servers import free_port, is_listening, running, wait_until

QUERY = "select t_dat as date, customer_id as user_id, article_id as item_id, price from lines"
SOURCE = f'[sources.orders]\nurl_env = "SHOP_DB"\nquery = "{QUERY}"\n'
LINES = "t_dat date, customer_id text, article_id text, price float8, channel int"
LISTS = "user_id text, rank int, item_id text, item_name text, score real, reason text"
RANDOM_USERS = """ids = {{}}
init = function()
  for id in io.lines("{}") do ids[#ids + 1] = wrk.format("GET", "/users/" .. id) end
end
request = function() return ids[math.random(#ids)] end"""


def psql(*commands):
    return measure(
        "psql", os.environ["SHOP_DB"], "-vON_ERROR_STOP=1", *(f"-c{each}" for each in commands)
    )


def plain_folder():
    shutil.rmtree(folder := WORK / "database", ignore_errors=True)
    (folder / "raw").mkdir(parents=True)
    return folder


def source():
    log, folder = data_set("hm") / "raw/transactions_train.csv", plain_folder()
    psql(
        f"create unlogged table lines ({LINES})",
        rf"\copy lines from '{log}' csv header",
        "vacuum lines",
    )
    dump = psql(rf"\copy ({QUERY}) to '{folder}/raw/orders.csv' csv header")
    load = recsys(folder, "run", "trending")
    (plain_folder() / "recsys.toml").write_text(SOURCE)
    both = load._replace(seconds=dump.seconds + load.seconds)
    report("Source: 32M rows, to `trending.csv`", recsys(folder, "run", "trending"), both)
    report("Source: the same rows again", recsys(folder, "run", "trending"))


def time_of_step(log):
    minutes, seconds = re.search(r"step .delivery. in (?:(\d+)m)?([\d.]+)s", log).groups("0")
    return 60 * int(minutes) + float(seconds)


def sink():
    """After `source`, whose results it publishes. They are in the long shape, with 16M rows."""
    folder = WORK / "database"
    psql(f"create table plain ({LISTS})", "checkpoint")
    peer = psql(rf"\copy plain from '{folder}/exports/trending.csv' csv header")
    psql("drop table plain", "drop table lines")
    (folder / "recsys.toml").write_text(SOURCE + '[sink]\nurl_env = "SHOP_DB"\n')
    deliver = (BIN / "dagster", "asset", "materialize", "-m", "recsys_assets.definitions")
    for work in ("into a new table", "over the last run's"):
        psql("checkpoint")
        cost = measure(*deliver, "--select", "delivery", RECSYS_DATA_DIR=str(folder))
        report(f"Sink: 16M list rows, {work}", cost, peer)
        seconds = time_of_step(cost.output)
        report("The same, without Dagster's start-up", cost._replace(seconds=seconds), peer)
        psql("update recsys._published set stamp = 'earlier'")


def serve():
    folder, port = data_set("hm"), free_port()
    recsys(folder, "run", "recommend", "discover", "customers")
    users = pd.read_csv(folder / "raw/customers.csv", usecols=[0]).sample(200_000, random_state=0)
    users.to_csv(ids := WORK / "ids.txt", header=False, index=False)
    (script := WORK / "users.lua").write_text(RANDOM_USERS.format(ids))

    def per_second(*arguments):
        output = measure("wrk", "-t1", "-c16", "-d4s", *arguments).output
        assert "Non-2xx" not in output, output
        return float(re.search(r"Requests/sec: +([\d.]+)", output)[1])

    started, address = time.perf_counter(), f"http://127.0.0.1:{port}"
    with running(
        [BIN / "recsys", "serve", "--data", folder, "--port", str(port)], WORK / "serve.log"
    ) as server:
        wait_until(lambda: is_listening(port))
        ready = time.perf_counter() - started
        pairs = [
            (per_second("-s", script, address), per_second(f"{address}/health")) for _ in range(3)
        ]
        memory = psutil.Process(server.pid).memory_info()
    ours, empty = sorted(pairs, key=lambda pair: pair[0] / pair[1])[1]
    print(f"/users/ID: {ours:,.0f} a second, /health: {empty:,.0f}, ratio {ours / empty:.2f}")
    print(f"Ready in {ready:.1f} s, with {(memory.rss - memory.shared) / 1e6:.0f} MB of its own")


if __name__ == "__main__":
    with running_postgres("max_wal_size=8GB") as url:
        os.environ["SHOP_DB"] = url + "postgres"
        for part in (source, sink, serve):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part()
