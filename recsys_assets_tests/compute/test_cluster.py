"""A real Dask scheduler and real worker processes."""

import signal
from contextlib import ExitStack

import pytest

from recsys_assets.compute import cluster as cluster_module
from recsys_assets_tests.servers import free_port, is_listening, running, wait_until
from recsys_assets_tests.shops import BIN

LOCAL = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


class Cluster:
    def __init__(self, stack, folder):
        self.stack, self.folder, self.logs, port = stack, folder, [], free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        stack.enter_context(
            running(
                [BIN / "dask", "scheduler", "--port", str(port), *LOCAL], folder / "scheduler.log"
            )
        )
        wait_until(lambda: is_listening(port))

    def add_worker(self, preload="import recsys_assets.goals", options=()):
        self.logs.append(log := self.folder / f"worker{len(self.logs)}.log")
        (script := log.with_suffix(".py")).write_text(preload)
        command = [
            BIN / "dask",
            "worker",
            self.address,
            "--nthreads=1",
            "--no-nanny",
            f"--preload={script}",
            *LOCAL,
            *options,
        ]
        worker = self.stack.enter_context(running(command, log, cwd=self.folder))
        wait_until(lambda: "Registered to" in log.read_text())
        return worker

    def shards_built(self):
        return [log.read_text().count("Finished a task") for log in self.logs]


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        yield Cluster(stack, tmp_path)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(cluster_module, "PATIENCE_SECONDS", 1)


def results(shop):
    return {name: text for name, text in shop.exported().items() if name.endswith(".csv")}


def test_two_workers_give_the_exports_of_a_local_run(cluster, shop, finished, log):
    cluster.add_worker()
    cluster.add_worker()
    shop.put({"sales.csv": log}).run(scheduler=cluster.address)
    assert results(shop) == results(finished)
    assert min(cluster.shards_built()) > 0


def test_the_run_survives_a_worker_that_dies_in_the_middle_of_a_shard(cluster, shop, finished, log):
    doomed = cluster.add_worker(
        "import os, recsys_assets.methods.trending.scores as s\n"
        "s.purchase_scores = lambda *_: os.kill(os.getpid(), 9)"
    )
    cluster.add_worker()
    shop.put({"sales.csv": log}).run("trending", scheduler=cluster.address)
    assert doomed.poll() == -9
    assert shop.exported()["trending.csv"] == finished.exported()["trending.csv"]


def test_losing_the_last_worker_is_an_error_and_no_hang(cluster, shop, log):
    cluster.add_worker(
        "import os, recsys_assets.methods.trending.sales as s\n"
        "s.count_by_week = lambda *_, **__: os._exit(1)"
    )
    assert "are gone" in shop.put({"sales.csv": log}).refusal("trending", scheduler=cluster.address)


def test_an_unreachable_scheduler(shop, log, impatient):
    address = f"tcp://127.0.0.1:{free_port()}"
    assert f"No Dask scheduler answers at {address}" in shop.put({"log.csv": log}).refusal(
        scheduler=address
    )


def test_unfit_clusters_are_refused_before_any_work(cluster, shop, log, impatient):
    shop.put({"log.csv": log})
    assert "has no workers" in shop.refusal(scheduler=cluster.address)
    for preload, words in (
        ("import recsys_assets; recsys_assets.__version__ = '0.0.1'", "has recsys-assets 0.0.1"),
        ("import recsys_assets.compute.code as c; c.code_version = lambda: 'x'", "has other code"),
        (
            "import os; e = os.path.lexists\n"
            f"os.path.exists = lambda p: {str(shop.path)!r} not in str(p) and e(p)",
            "cannot write to the data folder",
        ),
    ):
        worker = cluster.add_worker(preload)
        assert words in shop.refusal(scheduler=cluster.address)
        worker.kill()
    assert not shop.folder.assets.exists()


def test_a_frozen_worker_is_an_error_and_no_hang(cluster, shop, log, impatient):
    cluster.add_worker().send_signal(signal.SIGSTOP)
    assert "does not answer" in shop.put({"log.csv": log}).refusal(scheduler=cluster.address)


def test_a_worker_that_pauses_for_memory_is_an_error_and_no_hang(cluster, shop, log, impatient):
    cluster.add_worker(
        "import time, recsys_assets.methods.trending.sales as s\n"
        "s.count_by_week = lambda *_, **__: setattr(s, 'x', b'x' * 600_000_000) or time.sleep(1)",
        ["--memory-limit=700MB"],
    )
    message = shop.put({"log.csv": log}).refusal("trending", scheduler=cluster.address)
    assert "paused for lack of memory" in message
