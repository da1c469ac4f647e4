import itertools
import os
import shutil

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from recsys_assets.defs.instance import instance_home
from recsys_assets.goals import GOALS
from recsys_assets_tests.shops import Shop, grocery_log

os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def new_shop(tmp_path_factory):
    """Makes data folders. Few partitions and a ready Dagster instance keep each run short."""
    instance = instance_home(Shop(tmp_path_factory.mktemp("template")).folder)
    numbers = itertools.count()

    def make(files=None):
        shop = Shop(tmp_path_factory.mktemp(f"shop{next(numbers)}-"))
        shutil.copytree(instance, shop.folder.dagster_home)
        shop.configure("shards = 2\nweeks = 10\n")
        return shop.put(files or {})

    return make


@pytest.fixture
def shop(new_shop):
    return new_shop()


@pytest.fixture(scope="session")
def log():
    return grocery_log()


@pytest.fixture(scope="session")
def finished(new_shop, log):
    """A folder with every goal built. Tests that change it take `rerun` instead."""
    shop = new_shop({"sales.csv": log})
    shop.run(*GOALS)
    return shop


@pytest.fixture(scope="session")
def chromium():
    if not (path := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        pytest.skip("Chromium is not on PATH")
    return path


@pytest.fixture
def page(chromium):
    with sync_playwright() as playwright:
        quiet = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        yield browser.new_page(viewport={"width": 1500, "height": 950})
        browser.close()


@pytest.fixture
def rerun(finished, tmp_path):
    return Shop(shutil.copytree(finished.path, tmp_path / "copy"))
