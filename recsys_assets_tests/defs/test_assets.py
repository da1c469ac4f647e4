import os
import re
import subprocess

import dagster as dg
import numpy as np
import pandas as pd
import pytest

from recsys_assets.defs.assets import trending
from recsys_assets.defs.instance import open_instance
from recsys_assets.defs.project import definitions_for
from recsys_assets.facts import Facts
from recsys_assets.goals import GRAPH
from recsys_assets.methods.reorder import selection
from recsys_assets.methods.trending import sales
from recsys_assets_tests.shops import BIN, ROOT, instacart_files, log_of

KEYS = """purchases orders users items weekly_sales quotient trending_items purchase_scores
    trending_lists user_features item_features user_item_features datetime_features none_features
    reorder_models none_models reorder_predictions none_predictions baskets candidates ranker
    recommendations demand"""


def materialize(shop, selection, first=None, last=None, **options):
    defs = definitions_for(shop.folder)
    tags = {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}
    return dg.materialize(
        defs.assets, selection=selection, resources=defs.resources, tags=first and tags, **options
    )


def recorded(result):
    events = result.get_asset_materialization_events()
    return {(event.asset_key.to_user_string(), event.partition) for event in events}


def written_by(shop, action):
    def times():
        return {path: path.stat().st_mtime_ns for path in shop.folder.assets.rglob("*.parquet")}

    before, result = times(), action()
    changed = [
        path.relative_to(shop.folder.assets)
        for path, time in times().items()
        if time != before[path]
    ]
    return {path.with_suffix("").as_posix() for path in changed}, result


def test_definitions_load_with_every_promised_asset_described(shop):
    defs = definitions_for(shop.folder)
    dg.Definitions.validate_loadable(defs)
    specs = {spec.key.to_user_string(): spec for spec in defs.resolve_all_asset_specs()}
    assert specs.keys() >= set(KEYS.split())
    assert all(spec.description and spec.group_name != "default" for spec in specs.values())
    assert all(check.description for asset in defs.assets for check in asset.check_specs)
    for spec in map(specs.get, GRAPH.tables):
        assert all(column.description for column in spec.metadata["dagster/column_schema"].columns)
    assert specs["weekly_sales"].partitions_def.get_partition_keys()[::9] == ["000", "009"]
    assert specs["baskets"].partitions_def.get_partition_keys() == ["00", "01"]


def test_only_assets_that_can_use_the_gpu_require_it_and_they_show_how(shop):
    kinds = {}
    for asset in definitions_for(shop.folder).assets:
        for spec in asset.specs:
            kinds[spec.key.path[0]] = spec.kinds & {"cudf", "xgboost"}
            assert bool(kinds[spec.key.path[0]]) == ("recsys_gpu" in asset.required_resource_keys)
    assert [kinds[name] for name in ("quotient", "ranker", "baskets")] == [
        {"cudf"},
        {"xgboost"},
        set(),
    ]


def test_the_gpu_resources_own_config_overrides_the_setting(rerun, monkeypatch):
    monkeypatch.setattr("recsys_assets.compute.device.gpu_problem", lambda: "there is none")
    config = {"resources": {"recsys_gpu": {"config": {"device": "cuda"}}}}
    with pytest.raises(dg.Failure, match="device=cuda, but there is none"):
        materialize(rerun, "quotient", run_config=config)


def test_the_docs_recipe_runs_the_assets_arithmetic(monkeypatch, tmp_path):
    text = (ROOT / "docs" / "dagster.md").read_text().partition("## Testing assets")[2]
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"```python\n(.*?)```", text, re.S)[0], recipe := {})
    recipe["test_quotient"]()
    quotient = sales.quotient
    monkeypatch.setattr(sales, "quotient", lambda frame: quotient(frame).assign(quotient=1.0))
    with pytest.raises(AssertionError):
        recipe["test_quotient"]()
    assert list(tmp_path.iterdir()) == []


def test_a_sharded_asset_takes_small_tables_facts_and_settings():
    purchases = pd.DataFrame({"item": [0, 0, 1], "day": [20, 13, 19]})
    counted = trending.weekly_sales(purchases=purchases, facts=Facts(last_day=20, items=2), weeks=1)
    assert counted[["item", "purchases"]].to_numpy().tolist() == [[0, 1], [1, 1]]
    lists = trending.trending_lists(
        purchase_scores={"user": [1], "item": [2], "score": [5.0]},
        trending_items={"item": [0, 1]},
        users={"user": [0, 1]},
        items={"listable": [True] * 3, "category": [None] * 3},
        unavailable={"item": []},
        top_k=2,
    )
    assert lists["item"].tolist() == [0, 1, 2, 0]
    with pytest.raises(TypeError, match="facts"):
        trending.weekly_sales(purchases=purchases)


def test_a_selected_asset_always_computes_and_writes_only_what_it_records(rerun):
    written, result = written_by(rerun, lambda: materialize(rerun, "weekly_sales", "003", "003"))
    assert (written, recorded(result)) == ({"weekly_sales/003"}, {("weekly_sales", "003")})
    written, result = written_by(rerun, lambda: materialize(rerun, "user_features", "01", "01"))
    assert len(written) == 3 and written == {f"{name}/{part}" for name, part in recorded(result)}


@pytest.mark.parametrize("layout", ["dated", "instacart"])
def test_the_readmes_cron_lines_as_written(shop, finished, log, layout):
    (lines,) = re.findall(
        r"```sh\n([^`]*dagster asset materialize[^`]*)```", (ROOT / "README.md").read_text()
    )
    shop.put({"sales.csv": log} if layout == "dated" else instacart_files(log)).configure("")
    (shop.path / ".venv").symlink_to(BIN.parent)
    environment = os.environ | {"RECSYS_DATA_DIR": str(shop.path)}
    subprocess.run(
        ["sh", "-ec", lines], cwd=shop.path, env=environment, check=True, capture_output=True
    )
    assert shop.built() == set()
    assert ("trending.csv" in shop.exported()) == (layout == "dated")
    assert "baskets.csv" in shop.exported()
    printed = shop.invoke("cron").output.replace(str(BIN), ".venv/bin")
    assert printed.endswith(lines)


def test_some_partitions_after_new_data_never_blend_with_the_old(rerun, log):
    before = rerun.exported()
    rerun.put({"more.csv": log_of(("2024-05-20", "aaron", "i00"))})
    materialize(rerun, "tag:step=weeks", "000", "009")
    materialize(
        rerun, ["quotient", "trending_items", "purchase_scores", "trending_lists"], "00", "00"
    )
    with pytest.raises(dg.Failure, match=r"trending_lists \[01\] is out of date"):
        materialize(rerun, "trending_export")
    assert rerun.exported() == before


@pytest.mark.parametrize("name", ["excluded_users.csv", "unavailable.csv"])
def test_an_asset_fails_rather_than_build_on_raw_files_that_have_changed(rerun, name):
    rerun.put({name: "id\nuser001\n"})
    with pytest.raises(dg.Failure, match="out of date, since raw/ has changed"):
        materialize(rerun, "trending_export")


def test_a_failed_check_blocks_the_export(rerun, monkeypatch):
    before, best_baskets = rerun.exported(), selection.best_baskets

    def broken(*arguments):
        baskets = best_baskets(*arguments)
        return baskets | {"probability": baskets["probability"] * np.nan}

    monkeypatch.setattr(selection, "best_baskets", broken)
    (rerun.folder.assets / "baskets" / "00.parquet").unlink()
    result = materialize(rerun, ["baskets", "baskets_export"], "00", "01", raise_on_error=False)
    assert [(c.check_name, c.passed) for c in result.get_asset_check_evaluations()] == [
        ("probabilities_within_0_and_1", False)
    ]
    assert not result.success and not result.get_asset_materialization_events()
    assert rerun.exported() == before


def test_each_week_is_recorded_with_its_dates_and_stamp(finished):
    with open_instance(finished.folder) as instance:
        assert not instance.telemetry_enabled
        records = instance.fetch_materializations(dg.AssetKey("weekly_sales"), 100).records
    events = {record.partition_key: record.asset_materialization for record in records}
    assert len(events) == 10
    assert events["001"].metadata["dates"].value == "2024-05-06 to 2024-05-12"
    # Dagster records partitions in no fixed order, and the asset's page shows the last.
    assert all("data:image/svg+xml" in each.metadata["plot"].value for each in events.values())
    rows = finished.asset("weekly_sales")
    for key, event in events.items():
        assert {row.data["week"] for row in event.metadata["preview"].records} == {str(int(key))}
        assert event.metadata["dagster/partition_row_count"].value == sum(rows["week"] == int(key))
        assert event.metadata["dagster/row_count"].value == len(rows)
    assert (
        events["000"].tags["dagster/data_version"].encode()
        in (finished.folder.assets / "weekly_sales/000.parquet").read_bytes()
    )
