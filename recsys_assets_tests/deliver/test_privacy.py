"""Nothing derived is more open than its source, and an export that breaks a rule says so."""

import pytest


def permissions(shop):
    derived = (
        path for path in shop.path.rglob("*") if not {"raw", "recsys.toml"} & set(path.parts)
    )
    return {path.stat().st_mode & 0o077 for path in derived}


@pytest.mark.parametrize(("name", "mode"), [("sales.csv", 0o600), (".", 0o700)])
def test_private_files_give_private_results(shop, log, name, mode):
    (shop.put({"sales.csv": log}).folder.raw / name).chmod(mode)
    shop.run("trending")
    assert permissions(shop) == {0}


def test_earlier_results_close_when_their_source_does(rerun):
    (rerun.folder.raw / "sales.csv").chmod(0o640)
    assert not rerun.built("trending")
    assert not any(mode & 0o007 for mode in permissions(rerun))
    assert (rerun.folder.exports / "baskets.csv").stat().st_mode & 0o777 == 0o640


def test_exports_that_a_new_rule_has_not_reached_are_marked_stale(rerun):
    def fresh():
        return {name for name, entry in rerun.manifest().items() if not entry["stale"]}

    assert fresh() == set(rerun.manifest())
    rerun.put({"unavailable.csv": "item_id\ni01\n"}).run("trending")
    assert fresh() == {"trending.csv", "customers.csv"}  # which holds no item
    rerun.run("demand")
    assert fresh() == {"trending.csv", "customers.csv", "demand.csv"}
