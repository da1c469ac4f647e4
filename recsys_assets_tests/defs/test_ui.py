"""The Dagster UI in real headless Chromium. Each test leaves the folder up to date."""

import re
import signal

import dagster as dg
import pandas as pd
import pytest
from playwright.sync_api import expect

from recsys_assets.defs.instance import open_instance
from recsys_assets.goals import GOALS, GRAPH
from recsys_assets_tests.servers import free_port, is_listening, running, wait_until
from recsys_assets_tests.shops import BIN, log_of

LOCATION = "/locations/recsys_assets.definitions"
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def served(chromium, new_shop, log, tmp_path_factory):
    shop, port = new_shop({"sales.csv": log}), free_port()
    shop.configure(
        'shards = 2\nweeks = 12\npreset = "fast"\nbacktests = 1\nschedule = "mondays"\n'
        "lists.mail.new = 1"
    )
    shop.run(*GOALS)
    command = [BIN / "recsys", "ui", "--data", shop.path, "--port", str(port)]
    with running(command, tmp_path_factory.mktemp("ui") / "ui.log"):
        wait_until(lambda: is_listening(port))
        yield shop, f"http://127.0.0.1:{port}"


class Ui:
    def __init__(self, page, shop, address):
        self.page, self.shop, self.address = page, shop, address
        page.set_default_timeout(90_000)
        page.add_init_script("localStorage.setItem('communityNux', '1')")

    def open(self, path):
        self.page.goto(self.address + path)

    def shows(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def value(self, key):
        """In a table of metadata."""
        label = self.page.get_by_text(key, exact=True)
        return self.page.get_by_role("row").filter(has=label).first

    def runs(self):
        with open_instance(self.shop.folder) as instance:
            return [record.dagster_run for record in instance.get_run_records()]

    def press(self, asset, button):
        """Opens the run that the button on the asset's page starts, once it has ended."""
        known = len(self.runs())
        self.open(f"/assets/{asset}")
        self.page.get_by_role("button", name=button).first.click()
        wait_until(lambda: len(runs := self.runs()) > known and runs[0].is_finished)
        self.open(f"/runs/{(run := self.runs()[0]).run_id}")
        return run

    def state(self, asset):
        """The asset's row in the list of its group."""
        self.open(f"{LOCATION}/asset-groups/ingest/list")
        link = self.page.locator(f"a[href='/assets/{asset}']").first
        return link.locator("xpath=ancestor::div[.//button][1]")

    def all_green(self):
        expect(self.state("purchases")).to_contain_text("Materialized")
        expect(self.page.get_by_text("Loading...")).to_have_count(0)
        assert not re.findall(
            "Failed|Upstream|[Dd]ependenc|[Cc]ode version", self.page.inner_text("body")
        )


@pytest.fixture
def ui(page, served):
    return Ui(page, *served)


def test_each_partition_shows_its_own_rows_and_the_asset_the_whole(ui):
    sales = ui.shop.asset("weekly_sales")
    week = sales[sales["week"] == 10]
    ui.open("/assets/weekly_sales?view=partitions&partition=010")
    expect(ui.value("dates")).to_contain_text(f"to {week['week_ending'].iloc[0]}")
    expect(ui.value("dagster/partition_row_count")).to_contain_text(str(len(week)))
    expect(ui.value("preview")).to_contain_text(f"10{week['item_id'].iloc[0]}")
    for shard in ("00", "01"):
        stored = pd.read_parquet(ui.shop.folder.assets / "baskets" / f"{shard}.parquet")
        ui.open(f"/assets/baskets?view=partitions&partition={shard}")
        expect(ui.value("dagster/partition_row_count")).to_contain_text(str(len(stored)))
        first = ui.value("preview").locator("table tbody tr").first.locator("td").first
        expect(first).to_have_text(str(stored["user"][0]))

    ui.open("/assets/weekly_sales")
    ui.shows(re.compile(f"^{len(sales):,}$"))
    expect(ui.value("weeks")).to_contain_text(re.compile(f"010.* to {week['week_ending'].iloc[0]}"))
    ui.value("plot").get_by_text("Show Markdown").click()
    expect(plot := ui.page.locator("img[src^='data:image/svg']").first).to_be_visible()
    assert plot.evaluate("image => image.naturalWidth") > 0


def test_a_new_file_shows_and_neither_a_single_asset_nor_the_refresh_job_hides_it(ui):
    ui.all_green()
    ui.shop.put({"aaron.csv": log_of(("2024-05-19", "aaron", "i00"))})
    assert ui.press("raw", "Observe").is_success
    expect(ui.state("purchases")).to_contain_text("Upstream data")  # why it is unsynced

    assert ui.press("items", "Materialize").is_success
    assert "aaron" in set(ui.shop.asset("users")["user_id"])
    ui.open("/assets/users?view=events")
    ui.shows(ui.runs()[0].run_id[:8])
    assert not ui.press("baskets_export", "Materialize").is_success
    ui.shows(re.compile(r"The asset baskets \[0\d\] is out of date"))

    ui.open(f"{LOCATION}/jobs/refresh/playground")
    ui.page.get_by_role("button", name="Launch Run").click()
    ui.page.wait_for_url(re.compile("/runs/"))
    ui.shows("RUN_SUCCESS")
    shards, weeks, job = ui.runs()[:3]
    assert [run.job_name for run in (job, weeks, shards)] == [
        "refresh",
        "refresh_weeks",
        "refresh_shards",
    ]
    expect(ui.page.locator(f"a[href='/runs/{shards.run_id}']").first).to_be_visible()
    assert "aaron" in ui.shop.lists()
    ui.all_green()
    with open_instance(ui.shop.folder) as instance:
        for name, step in GRAPH.step_of.items():
            filled = instance.get_materialized_partitions(dg.AssetKey(name))
            assert len(filled) == {"week": 12, "shard": 2, None: 0}[step.partitioned_by]


def test_a_terminals_run_is_named_and_its_page_follows_it(ui, tmp_path):
    known = len(ui.runs())
    ui.shop.put({"zoe.csv": log_of(("2024-05-19", "zoe", "i00"))})
    with running([BIN / "recsys", "run", *GOALS, "--data", ui.shop.path], tmp_path / "log") as run:

        def pause_after(step):
            wait_until(lambda: f"built {step}" in (tmp_path / "log").read_text())
            run.send_signal(signal.SIGSTOP)

        def succeeded():
            return int(re.findall(r"\d+", ui.page.get_by_text("Succeeded (").inner_text())[0])

        pause_after("daily_sales")
        shards, weeks = ui.runs()[:-known]
        ui.open(f"/runs/{shards.run_id}")
        ui.shows(re.compile(r"Succeeded \(\d+\)"))
        ui.page.wait_for_timeout(2000)
        before = succeeded()
        run.send_signal(signal.SIGCONT)
        pause_after("per_user_features")  # its databases are still open
        wait_until(lambda: succeeded() > before + 5)
        run.send_signal(signal.SIGCONT)
        assert run.wait() == 0
    ui.open(f"/runs?q[]=tag:recsys/refresh={weeks.tags['recsys/refresh']}")
    ui.shows("refresh_weeks")
    ui.shows("refresh_shards")
    assert ui.shop.built(*GOALS) == set()
    ui.open("/assets/raw?view=events")
    ui.shows("megabytes")


def test_assets_turn_green_once_a_bad_file_is_gone(ui):
    ui.shop.put({"bad.csv": "nonsense"}).refusal()
    expect(ui.state("purchases")).to_contain_text("Failed")
    (ui.shop.folder.raw / "bad.csv").unlink()
    ui.shop.run()
    ui.all_green()


def test_scores_are_plotted_and_checks_are_described(ui):
    for asset, score in (
        ("reorder_models", "held-out log loss"),
        ("backtests", "baskets: f1, reorder"),
    ):
        ui.open(f"/assets/{asset}")
        expect(ui.value(score)).to_contain_text("0.")
        ui.page.get_by_role("button", name="Plots").click()
        ui.shows(score)
        expect(ui.page.locator("canvas").first).to_be_visible()
    ui.open("/assets/baskets?view=checks")
    ui.shows("Every probability is a number from 0 to 1.")


def test_a_mistyped_schedule_is_named_while_the_assets_load(ui):
    ui.open(f"{LOCATION}/schedules/weekly_refresh")
    ui.shows("The setting schedule = 'mondays' in recsys.toml is no cron expression")
    ui.open("/assets/quotient")
    ui.shows("How an item's latest week compares")
