"""Kills, full disks and rival runs. Children are forked from a server that has done the imports."""

import itertools
import multiprocessing
import os
import random
import resource
import shutil
import signal
import sys
import time

import pytest

from recsys_assets_tests.shops import Shop, log_of

GOALS = ("trending", "demand")
NEW_DAY = {"new.csv": log_of(("2024-05-20", "aaron", "i00"), ("2024-05-20", "user003", "i50"))}
children = multiprocessing.get_context("forkserver")
children.set_forkserver_preload(
    ["recsys_assets.commands.run", "recsys_assets.methods.demand.forecast", __name__]
)


def run_until(path, moment, steps=None):
    """Die as by `kill -9` at the given one of the run's operations on the folder's files."""
    counter = itertools.count()

    def hook(event, arguments):
        watched = event in ("open", "os.rename", "os.remove", "os.mkdir", "sqlite3.connect")
        if watched and str(path) in str(arguments[0]) and next(counter) == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)
    Shop(path).run(*GOALS)
    if steps is not None:
        steps.value = next(counter)


def run_on_a_full_disk(path, room, message):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    message.put(Shop(path).refusal(*GOALS, top_k=80))


def in_child(function, *arguments):
    child = children.Process(target=function, args=arguments)
    child.start()
    return child


@pytest.fixture(scope="module")
def states(new_shop, log, tmp_path_factory):
    """A folder with new data waiting, its exports, those of an undisturbed run, and its steps."""
    waiting = new_shop({"sales.csv": log})
    waiting.run(*GOALS)
    waiting.put(NEW_DAY)
    undisturbed = Shop(shutil.copytree(waiting.path, tmp_path_factory.mktemp("calm") / "data"))
    in_child(run_until, undisturbed.path, -1, steps := children.Value("i")).join()
    return waiting, undisturbed.exported(), steps.value


@pytest.mark.parametrize("twentieth", range(20))
def test_after_a_kill_the_exports_are_whole_and_the_next_run_finishes(states, tmp_path, twentieth):
    waiting, new, steps = states
    shop, old = Shop(shutil.copytree(waiting.path, tmp_path / "data")), waiting.exported()
    child = in_child(
        run_until, shop.path, int((twentieth + random.Random(twentieth).random()) * steps / 20.2)
    )
    child.join()
    assert child.exitcode == -signal.SIGKILL
    found = shop.exported()
    assert found.keys() == new.keys() and shop.manifest().keys() == {"trending.csv", "demand.csv"}
    assert all(found[name] in (old[name], new[name]) for name in shop.manifest())
    shop.run(*GOALS)
    assert shop.exported() == new != old


def test_a_kill_while_the_run_history_is_first_made(tmp_path, log):
    shop = Shop(tmp_path).put({"sales.csv": log})
    child = in_child(run_until, shop.path, 25)
    child.join()
    assert child.exitcode == -signal.SIGKILL and not shop.folder.dagster_home.exists()
    assert "trending.csv" in shop.run(*GOALS)


@pytest.mark.parametrize("room", [0, 450_000])
def test_a_full_disk_gives_a_message_and_loses_nothing(states, tmp_path, room):
    waiting, new, _ = states
    shop = Shop(shutil.copytree(waiting.path, tmp_path / "data"))
    in_child(run_on_a_full_disk, shop.path, room, message := children.SimpleQueue()).join()
    assert not message.empty() and "free space" in message.get()
    assert shop.exported()["trending.csv"] == waiting.exported()["trending.csv"]
    shop.run(*GOALS)
    assert shop.exported() == new


def test_a_second_run_waits_for_the_first(states, tmp_path):
    waiting, new, _ = states
    shop = Shop(shutil.copytree(waiting.path, tmp_path / "data"))
    with shop.folder.locked():
        child = in_child(run_until, shop.path, -1)
        time.sleep(5)
        assert child.is_alive() and shop.exported() == waiting.exported()
    child.join()
    assert shop.exported() == new
