"""What `recsys run` and the refresh job leave in the run history."""

import multiprocessing
import os

import dagster as dg
import pytest

from recsys_assets.defs.history import FAILED, REFRESH_TAG, recorded_stamps
from recsys_assets.defs.instance import open_instance
from recsys_assets.defs.project import definitions_for
from recsys_assets.goals import GRAPH
from recsys_assets.methods.trending import steps as trending_steps
from recsys_assets_tests.shops import log_of

SALES = log_of(("2024-03-09", "u", "a"), ("2024-03-09", "v", "b"))


def runs_of(instance):
    return [record.dagster_run for record in instance.get_run_records(ascending=True)]


def failed_assets(instance, keys):
    return {key for key, stamp in recorded_stamps(instance, keys).items() if stamp == FAILED}


def refresh(shop, instance, **config):
    job = definitions_for(shop.folder).resolve_job_def("refresh")
    return job.execute_in_process({"ops": {"launch_what_is_due": {"config": config}}}, instance)


def test_runs_are_named_and_tagged_as_one_and_raw_is_observed_even_when_nothing_is_due(shop):
    shop.put({"log.csv": SALES}).run("trending")
    with open_instance(shop.folder) as instance:
        seen = len(instance.fetch_observations(dg.AssetKey("raw"), 10).records)
        assert shop.built("trending") == set()
        assert len(instance.fetch_observations(dg.AssetKey("raw"), 10).records) == seen + 1
        runs = runs_of(instance)
    assert [run.job_name for run in runs] == ["refresh_weeks", "refresh_shards"]
    assert runs[0].tags[REFRESH_TAG] == runs[1].tags[REFRESH_TAG]


def test_the_job_takes_goals_and_typed_settings(shop):
    with open_instance(shop.put({"log.csv": SALES}).folder) as instance:
        settings = {
            "top_k": 1,
            "ignore_items": ["x, y"],
            "columns": {"user": "user_id"},
            "new_items_only": False,
        }
        refresh(shop, instance, goals=["trending"], settings=settings)
        with pytest.raises(dg.DagsterInvalidConfigError):
            refresh(shop, instance, settings={"top_k": "many"})
    assert shop.lists() == {"u": ["a"], "v": ["b"]} and "baskets.csv" not in shop.exported()
    assert "ignore_items has 'x, y'" in shop.manifest()["trending.csv"]["notes"][0]


@pytest.mark.parametrize("fault", ["file", "age"])
def test_what_a_failed_run_left_red_is_materialized_again(shop, fault):
    shop.put({"log.csv": SALES}).run("trending")
    if fault == "file":
        shop.put({"bad.csv": "nonsense"}).refusal("trending")
        (shop.folder.raw / "bad.csv").unlink()
    else:
        shop.put({"log.csv": SALES[::-1]}).refusal("trending", max_age_days=1)
    with open_instance(shop.folder) as instance:
        assert dg.AssetKey("weekly_sales") in failed_assets(
            instance, map(dg.AssetKey, GRAPH.tables)
        )
        assert {"ingest", "weekly_sales"} <= shop.built("trending")
        assert failed_assets(instance, map(dg.AssetKey, GRAPH.tables)) == set()


def killed_refresh(shop, home):
    trending_steps.sales.quotient = lambda frame: os._exit(1)
    refresh(shop, dg.DagsterInstance.from_config(home), goals=["trending"])


def test_killed_runs_are_marked_failed_by_their_own_shop_alone(new_shop):
    north, south, host = (new_shop({"log.csv": SALES}) for _ in range(3))
    home = str(host.folder.dagster_home)
    child = multiprocessing.get_context("spawn").Process(target=killed_refresh, args=(north, home))
    child.start()
    child.join()
    with dg.DagsterInstance.from_config(home) as shared:
        refresh(south, shared, goals=["demand"])
        killed = [run for run in runs_of(shared) if not run.is_finished]
        assert [run.job_name for run in killed] == ["refresh", "refresh_shards"]
        refresh(north, shared, goals=["demand"])
        assert all(shared.get_run_by_id(run.run_id).is_failure for run in killed)


def test_tables_built_under_another_history_are_recorded_and_not_rebuilt(shop):
    shop.put({"log.csv": SALES}).run("trending")
    with dg.DagsterInstance.ephemeral() as other:
        refresh(shop, other, goals=["trending"])
        assert [run.job_name for run in runs_of(other)] == ["refresh"]
        assert other.get_materialized_partitions(dg.AssetKey("trending_lists")) == {"00", "01"}


@pytest.mark.parametrize(
    ("text", "name"), [("topk = 3", "topk"), ('timezone = "Mars"', "timezone"), ("= ", "TOML")]
)
def test_a_wrong_setting_fails_the_run_and_not_the_definitions(shop, text, name):
    shop.put({"log.csv": SALES}).configure(text)
    with pytest.raises(dg.Failure, match=name):
        refresh(shop, None)
