import os
import re
import subprocess

import dagster as dg
import numpy as np
import pytest

from recsys_assets.defs.instance import open_instance
from recsys_assets.defs.project import definitions_for
from recsys_assets.defs.resources import resources_for
from recsys_assets.reorder import selection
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


def test_definitions_load_with_every_promised_asset_described(shop):
    defs = definitions_for(shop.folder)
    dg.Definitions.validate_loadable(defs)
    specs = {spec.key.to_user_string(): spec for spec in defs.resolve_all_asset_specs()}
    assert specs.keys() >= set(KEYS.split())
    for spec in specs.values():
        assert spec.description and spec.group_name != "default"
        assert all(column.description for column in spec.metadata["dagster/column_schema"].columns)
    assert specs["weekly_sales"].partitions_def.get_partition_keys()[::9] == ["000", "009"]
    assert specs["baskets"].partitions_def.get_partition_keys() == ["00", "01"]


def test_an_asset_function_can_be_called_directly(rerun):
    (rerun.folder.assets / "quotient.parquet").unlink()
    quotient = definitions_for(rerun.folder).resolve_assets_def("quotient")
    result, check = quotient(dg.build_asset_context(), **resources_for(rerun.folder, []))
    assert result.metadata["dagster/row_count"] == len(rerun.asset("quotient")) > 0
    assert check.passed
    assert "Product 0" in result.metadata["preview"].value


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
    assert (
        events["000"].tags["dagster/data_version"].encode()
        in (finished.folder.assets / "weekly_sales/000.parquet").read_bytes()
    )
