import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from recsys_assets import api
from recsys_assets.errors import CheckError
from recsys_assets.goals import GOALS
from recsys_assets.ingest.steps import unavailable
from recsys_assets_tests.shops import ROOT, in_memory


def test_nothing_new_builds_nothing_even_after_a_copy(rerun):
    assert rerun.built(*GOALS, threads=1) == set()


@pytest.mark.parametrize(
    ("setting", "rebuilt"),
    [
        ({"horizon_days": 3}, "demand demand_export"),
        ({"wide_columns": "item_name"}, "item_details recommendations_export discoveries_export"),
        (
            {"top_k": 3},
            "trending_items trending_lists trending_export recommendations related_items "
            "recommendations_export discoveries discoveries_export",
        ),
    ],
)
def test_a_setting_rebuilds_exactly_what_depends_on_it(rerun, setting, rebuilt):
    assert rerun.built(**setting) == set(rebuilt.split())


def test_the_preset_touches_only_reorder(rerun):
    assert rerun.built("trending", "recommend", "demand", preset="fast") == set()


def test_damaged_and_deleted_files_are_rebuilt(rerun, finished):
    for name in ("purchases/01.parquet", "quotient.parquet", "reorder_models/00.ubj"):
        path = rerun.folder.assets / name
        content = bytearray(path.read_bytes())
        content[len(content) // 3] ^= 1
        path.write_bytes(content)
    for path in rerun.folder.cache.glob("*/0.item.codes.arrow"):
        path.write_text("damaged")
    (rerun.folder.assets / "weekly_sales" / "003.parquet").unlink()
    (rerun.folder.exports / "manifest.json").unlink()
    (rerun.folder.exports / "demand.csv").write_text("edited")
    assert rerun.built() == {
        "ingest",
        "weekly_sales",
        "quotient",
        "reorder_models",
        "demand_export",
    }
    assert rerun.exported() == finished.exported()


def test_same_input_settings_and_seed_give_the_same_bytes(new_shop, finished, log):
    again = new_shop({"sales.csv": log})
    again.run(*GOALS)
    assert again.exported() == finished.exported()
    again.run("reorder", seed=1)
    assert again.exported()["baskets.csv"] != finished.exported()["baskets.csv"]


@pytest.mark.parametrize(
    ("goal", "file"),
    [
        ("trending", "trending.csv"),
        ("recommend", "recommendations.csv"),
        ("reorder", "baskets.csv"),
        ("demand", "demand.csv"),
    ],
)
def test_the_python_api_equals_the_export(finished, log, goal, file):
    found, exported = (
        getattr(api, goal)(log, shards=2, weeks=10),
        pd.read_csv(finished.folder.exports / file),
    )
    columns = [name for name in exported if "date" not in name]
    pd.testing.assert_frame_equal(found[columns], exported[columns], check_dtype=False)


def test_fewer_shards_leave_no_files_behind(rerun):
    rerun.configure("shards = 1\nweeks = 10")
    rerun.run("trending")
    assert [path.name for path in (rerun.folder.assets / "purchases").glob("*.parquet")] == [
        "00.parquet"
    ]


def test_a_folder_from_a_later_release_is_left_alone(rerun):
    marker = rerun.path / "format.json"
    assert json.loads(marker.read_text()) == {"format_version": 2}
    marker.write_text('{"format_version": 3}')
    assert "format version 3" in rerun.refusal()


@pytest.mark.parametrize(
    "rows", [{"item": [1, 1]}, {"item": [2, 1]}, {"item": [1, None]}, {"user": [1]}]
)
def test_a_table_that_breaks_its_schema_or_key_is_not_stored(log, rows):
    run = in_memory(log[:5])
    with pytest.raises(CheckError):
        run.put(unavailable, (rows, {"note": []}))
    assert len(run.table("unavailable").read()) == 0


def test_an_edited_function_rebuilds_what_depends_on_it_and_no_other_goal(rerun, tmp_path):
    package = shutil.copytree(ROOT / "recsys_assets", tmp_path / "code" / "recsys_assets")

    def built():
        command = [sys.executable, "-c", "from recsys_assets.cli import main; main()", "run"]
        output = subprocess.check_output(
            [*command, "--data", rerun.path], cwd=package.parent, text=True
        )
        return {line.split()[1] for line in output.splitlines() if line.startswith("  built")}

    assert built() == set()
    before, source = rerun.exported(), package / "methods" / "trending" / "scores.py"
    source.write_text(source.read_text().replace("/ np.sqrt(x)", "/ x"))
    rebuilt = built()
    assert {"purchase_scores", "trending_lists", "trending_export", "ranker"} <= rebuilt
    others = [*GOALS["reorder"].steps, GOALS["reorder"].export.step, *GOALS["demand"].steps]
    assert not rebuilt & {"ingest", *(step.name for step in others)}
    assert rerun.exported()["trending.csv"] != before["trending.csv"]
