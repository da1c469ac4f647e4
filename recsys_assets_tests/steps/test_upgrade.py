"""Data folders as earlier releases left them. That of 0.2.0 has its run history too."""

import json
import shutil
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest

from recsys_assets.defs.instance import open_instance
from recsys_assets.errors import StaleError
from recsys_assets_tests.shops import Shop

RELEASES = Path(__file__).parent / "releases"


def unpacked(archive, path):
    shutil.unpack_archive(archive, path)
    return Shop(path)


@pytest.mark.parametrize("archive", sorted(RELEASES.glob("*.zip")), ids=lambda path: path.stem)
def test_an_earlier_releases_folder_opens_whole_and_is_rebuilt_alike(tmp_path, archive):
    shop = unpacked(archive, tmp_path)
    stored = {path.stem for path in shop.folder.assets.glob("[!.]*")}
    before, lists = {name: shop.asset(name) for name in stored}, shop.lists()
    assert len(before) > 30 and len(before["purchases"]) == len(
        pd.read_csv(*shop.folder.raw.iterdir())
    )
    old_cache = {path for path in shop.folder.cache.iterdir() if path.suffix != ".json"}
    explained = shop.invoke("explain", "user001").output
    assert f"[{lists['user001'][0]}]" in explained and "no current one" not in explained

    assert "ingest" in shop.built()
    names = ["purchases", "weekly_sales", "trending_lists"]
    # Another kind of CPU rounds otherwise, and a trained model can make much of that.
    names += ["recommendations"] if before["ranker"]["file"].isna().all() else []
    for name in names:
        pd.testing.assert_frame_equal(shop.asset(name), before[name], rtol=1e-5, obj=name)
    assert shop.lists() == lists
    assert old_cache and not old_cache & set(shop.folder.cache.iterdir())
    assert json.loads((tmp_path / "format.json").read_text()) == {"format_version": 2}


def test_an_old_table_is_not_read_with_the_ids_of_a_newer_log(tmp_path):
    shop = unpacked(RELEASES / "0.2.0.zip", tmp_path)
    shop.put({"more.csv": "date,user_id,item_id\n2024-01-20,aaron,i00\n"}).run("trending")
    with pytest.raises(StaleError):
        shop.asset("baskets")


def test_the_run_history_of_0_2_0_stays_until_a_user_in_its_previews_is_erased(tmp_path):
    shop = unpacked(RELEASES / "0.2.0.zip", tmp_path)
    with open_instance(shop.folder) as instance:
        old_runs = {record.dagster_run.run_id for record in instance.get_run_records()}
        assert instance.get_latest_materialization_event(dg.AssetKey("baskets"))
    shop.run("trending")
    with open_instance(shop.folder) as instance:
        assert old_runs < {record.dagster_run.run_id for record in instance.get_run_records()}
    assert "dagster" in shop.holders("user000")
    shop.put({"excluded_users.csv": "user_id\nuser000\n"}).run("trending")
    assert shop.holders("user000") == set()
