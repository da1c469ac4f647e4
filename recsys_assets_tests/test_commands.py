import re
import sqlite3
import subprocess
import sys

import pandas as pd
import pytest

from recsys_assets import api
from recsys_assets.commands.reference import goals_page, settings_page
from recsys_assets.errors import InputError
from recsys_assets.goals import GOALS
from recsys_assets.methods.customers.model import CustomerModel, Snapshot
from recsys_assets.methods.customers.visits import Visits
from recsys_assets.methods.models.glossary import in_words
from recsys_assets.methods.reorder.model_inputs import NoneFeatures
from recsys_assets_tests.shops import ROOT, Shop, in_memory, models_of, reorder_features


def test_help_and_the_api_stay_clear_of_heavy_imports():
    code = "import sys, recsys_assets.{}; sys.exit('{}' in sys.modules)"
    for module, heavy in (("cli", "pandas"), ("api", "dagster"), ("commands.explain", "dagster")):
        assert subprocess.call([sys.executable, "-c", code.format(module, heavy)]) == 0


def test_the_help_and_the_api_follow_the_registry(shop):
    listed = shop.invoke("run", "--help").output
    assert all(name in listed and getattr(api, name).__doc__ for name in GOALS)
    assert "The goals are: trending, recommend" in shop.refusal("trend")


def test_explain_shows_the_exported_list_and_basket_with_drivers(finished):
    output = finished.invoke("explain", "user007").output
    listed, basket, new = (
        re.findall(r"\[(i\d+)\]", part) for part in re.split("Next basket|New to them", output)
    )
    assert listed == finished.lists("recommendations.csv")["user007"]
    assert basket == [item for item in finished.lists("baskets.csv")["user007"] if item]
    assert new == finished.lists("discoveries.csv")["user007"]
    assert output.count("+ ") > len(listed)
    assert "no user 'nobody'" in finished.invoke("explain", "nobody").output


def test_explain_follows_the_settings_of_the_run(rerun):
    rerun.run("recommend", top_k=2)
    assert rerun.invoke("explain", "user007").output.count("score") >= 2
    assert len(rerun.asset("recommendations")) == 2 * 120


def test_every_feature_has_words(log):
    dressed = log.assign(department="d", family=log["item_id"].str[:2])
    run = in_memory(dressed, preset="competition")
    features = reorder_features(run)
    names = models_of(run, "ranker").names + features.rows(0).inputs.names
    names += NoneFeatures(features.users, features.times, features.summaries).rows(0).inputs.names
    names += models_of(run, "related_model").names
    formulas = CustomerModel.from_table(run.table("customer_model").read()).formulas
    visits = Visits.of(run.table("purchases").arrays(), run.facts.last_day)
    names += Snapshot(visits, formulas).inputs().names
    names += reorder_features(in_memory(dressed)).rows(0).inputs.names
    assert [name for name in names if "_" in in_words(name) or in_words(name) == name] == []


def test_demo_refuses_a_folder_with_other_files(rerun):
    result = rerun.invoke("demo")
    assert result.exit_code and "sales.csv" in result.output


def test_the_api_evaluates_and_names_its_assets(log, finished):
    scores = api.evaluate(log, backtests=1, preset="fast").set_index(
        ["section", "method", "metric"]
    )
    assert scores.loc[("lists", "recommend", "map@12"), "mean"] > 0.2
    with pytest.raises(InputError, match="weekly_sales"):
        api.load("sales", finished.path)


def test_the_generated_pages_are_current():
    """`make docs` rewrites them."""
    assert (ROOT / "docs" / "goals.md").read_text() == goals_page()
    assert (ROOT / "docs" / "settings.md").read_text() == settings_page()


def test_the_docs_warehouse_recipe(shop, log, monkeypatch):
    (recipe,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "data.md").read_text(), re.S)
    monkeypatch.chdir(shop.path)
    (shop.path / "data").symlink_to(shop.path)
    lines = log.set_axis(["ordered_at", "customer_id", "sku", "title", "category"], axis=1)
    with sqlite3.connect("warehouse.db") as database:
        lines.assign(order_id=1, quantity=2).to_sql("order_lines", database)
    exec(recipe, {})
    assert f"{len(log):,} purchases" in shop.run("trending")


def test_the_api_reads_columns_of_python_objects(log):
    objects = log.astype(object).assign(date=pd.to_datetime(log["date"]).dt.date, family=None)
    objects["category"] = [[name] for name in log["category"]]
    assert api.trending(objects).equals(api.trending(log))


def test_the_run_history_can_live_on_another_disk(tmp_path, log):
    shop, history = Shop(tmp_path / "shared").put({"log.csv": log}), tmp_path / "local" / "history"
    shop.configure(f"shards = 2\nweeks = 10\nhistory = '{history}'\n")
    shop.run("trending")
    assert list(history.rglob("*.db")) and not list(shop.path.rglob("*.db"))
    assert f"DAGSTER_HOME={history}" in shop.invoke("cron").output
    shop.configure(f"history = '{tmp_path}'\n")
    assert "a folder of its own" in shop.refusal("trending")
