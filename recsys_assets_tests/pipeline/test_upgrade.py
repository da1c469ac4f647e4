"""Data folders as earlier releases left them, without their run history."""

import shutil
from pathlib import Path

import pytest

RELEASES = sorted((Path(__file__).parent / "releases").glob("*.zip"))


@pytest.mark.parametrize("archive", RELEASES, ids=lambda path: path.stem)
def test_an_earlier_releases_folder_opens_and_is_rebuilt_alike(shop, archive):
    shutil.unpack_archive(archive, shop.path)
    names = ("purchases", "weekly_sales", "trending_lists", "recommendations", "baskets")
    before, lists = {name: shop.asset(name) for name in names}, shop.lists()
    old_cache = set(shop.folder.cache.glob("*/"))
    assert f"[{lists['user001'][0]}]" in shop.invoke("explain", "user001").output

    assert "ingest" in shop.built()
    assert [name for name in names if not shop.asset(name).equals(before[name])] == []
    assert shop.lists() == lists
    assert old_cache and not old_cache & set(shop.folder.cache.glob("*/"))
