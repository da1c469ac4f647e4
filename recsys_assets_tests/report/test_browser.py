"""The report and the Dagster UI in real headless Chromium."""

import os
import re
import shutil

import dagster as dg
import pytest
from playwright.sync_api import expect, sync_playwright

from recsys_assets.commands.demo import LOG_NAME, demo_log
from recsys_assets.defs.instance import open_instance
from recsys_assets.pipeline.graph import STAGE_OF
from recsys_assets_tests.servers import free_port, is_listening, running, wait_until
from recsys_assets_tests.shops import BIN

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        quiet = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)
        yield browser.new_page(viewport={"width": 1500, "height": 950})
        browser.close()


def test_the_report_opens_offline_without_errors(finished, page):
    problems, requests = [], []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: requests.append(request.url))
    page.context.set_offline(True)
    page.goto(address := (finished.folder.exports / "report.html").as_uri())
    expect(page.locator("h2").first).to_have_text("How good are the results?")
    assert page.locator("svg").count() >= 10
    assert (problems, requests) == ([], [address])
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_refresh_job_from_the_ui_fills_every_partition(shop, page, tmp_path):
    demo = demo_log()
    demo[demo["user_id"] <= 60].to_parquet(shop.folder.raw / LOG_NAME)  # keeps the test short
    shop.configure('preset = "fast"\nbacktests = 1')
    port = free_port()
    with running(
        [BIN / "recsys", "ui", "--data", shop.path, "--port", str(port)], tmp_path / "ui.log"
    ):
        wait_until(lambda: is_listening(port))
        page.set_default_timeout(60_000)
        page.add_init_script("localStorage.setItem('communityNux', '1')")
        page.goto(
            f"http://127.0.0.1:{port}/locations/recsys_assets.definitions/jobs/refresh/playground"
        )
        page.get_by_role("button", name="Launch Run").click()
        page.wait_for_url(re.compile("/runs/"))
        outcome = page.get_by_text(re.compile("^(Success|Failure)$")).first
        expect(outcome).to_have_text("Success", timeout=240_000)

        page.goto(f"http://127.0.0.1:{port}/assets/weekly_sales")
        page.get_by_text("Show Markdown").last.click()
        plot = page.locator("img[src^='data:image/svg']").first
        expect(plot).to_be_visible(timeout=60_000)
        assert plot.evaluate("image => image.naturalWidth") > 0
    with open_instance(shop.folder) as instance:
        for table, stage in STAGE_OF.items():
            filled = instance.get_materialized_partitions(dg.AssetKey(table.name))
            assert len(filled) == {"week": 105, "shard": 8, None: 0}[stage.partitioned_by]
            assert instance.get_latest_materialization_event(dg.AssetKey(table.name))
