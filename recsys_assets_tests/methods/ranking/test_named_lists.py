import pandas as pd
import pytest

from recsys_assets import api
from recsys_assets.errors import InputError
from recsys_assets_tests.shops import log_of

LISTS = """shards = 2
weeks = 10
wide_columns = ["item_name"]
[lists.newsletter]
new = 4
again = 2
exclude_categories = ["aisle 1"]
[lists.aisle-2]
new = 2
categories = ["Aisle 2"]
"""


def test_lists_fill_their_slots_under_their_own_rules_and_train_nothing(rerun, log):
    rerun.configure(LISTS)
    assert rerun.built("lists") == {"item_details", "named_lists", "named_lists_export"}
    bought, category = set(rerun.purchases()), log.groupby("item_id")["category"].first()
    for user, items in rerun.lists("lists/newsletter.csv").items():
        assert [(user, item) in bought for item in items] == [True] * 2 + [False] * 4
        assert "Aisle 1" not in set(category[items])
    narrow = rerun.export("lists/aisle-2.csv")
    assert list(narrow) == list(rerun.export("recommendations.csv")) and all(narrow["reason"])
    assert set(category[narrow["item_id"]]) == {"Aisle 2"}
    assert narrow.merge(log, on=["user_id", "item_id"]).empty
    assert narrow.groupby("user_id").size().median() == 2
    wide = rerun.export("lists/newsletter_wide.csv")
    assert (len(wide), list(wide)[-1]) == (120, "item_name_6")
    assert "Named list newsletter" in rerun.invoke("explain", "user007").output

    rerun.put({"excluded_users.csv": "user_id\nuser007\n"}).run("trending")
    assert rerun.holders("user007") == set()
    assert rerun.manifest()["lists/newsletter.csv"]["rows"] == 6 * 119

    rerun.configure(LISTS.partition("[lists.aisle")[0])
    rerun.run("lists", **{"lists.newsletter.again": 0})
    assert {path.name for path in (rerun.folder.exports / "lists").iterdir()} == {
        "newsletter.csv",
        "newsletter_wide.csv",
    }
    assert {len(items) for items in rerun.lists("lists/newsletter.csv").values()} == {4}
    rerun.configure(LISTS.partition("[lists")[0])
    rerun.run("lists")
    assert not any(name.startswith("lists/") for name in rerun.manifest())


def test_again_prefers_what_is_due():
    days = {"due": range(0, 90, 14), "just bought": range(1, 100, 7), "given up": (0, 5, 10, 15)}
    start = pd.Timestamp("2024-01-01")
    rows = [(start + pd.Timedelta(days=day), "ann", item) for item in days for day in days[item]]
    lists = api.lists(log_of(*rows), lists={"one": {"again": 1}})
    assert lists[["list", "item_id", "reason"]].to_numpy().tolist() == [
        ["one", "due", "Time to buy this again"]
    ]


def test_new_items_take_the_slots_that_own_ones_leave(log):
    newcomer = log_of(("2024-05-01", "new", "i07"))
    lists = api.lists(pd.concat([log, newcomer]), lists={"mail": {"new": 1, "again": 3}})
    own = lists.query("user_id == 'new'")
    assert (own["item_id"] == "i07").tolist() == [True, False, False, False]
    assert lists.groupby("user_id")["score"].is_monotonic_decreasing.all()


def test_an_unknown_category_suggests_the_nearest(rerun):
    wrong = {"lists.mail.new": 1, "lists.mail.categories": "Asile 3"}
    assert "Did you mean 'Aisle 3'?" in rerun.refusal("lists", **wrong)
    assert "Did you mean 'Aisle 3'?" in rerun.invoke("check", **wrong).output
    assert not (rerun.folder.exports / "lists").exists()
    assert "[lists.NAME]" in rerun.refusal("lists")


@pytest.mark.parametrize(
    ("lists", "problem"),
    [
        *(
            ({name: {"new": 1}}, "must start")
            for name in ("../up", "a/b", "/a", "a\\b", "..", "", "a\n")
        ),
        ({"mail": {"new": 1}, "Mail": {"new": 1}}, "share its file"),
        ({"mail": {"new": 1}, "mail_wide": {"new": 1}}, "share its file"),
        ({"mail": {}}, "give it slots"),
        ({"mail": {"nwe": 1}}, "Did you mean 'new'"),
    ],
)
def test_bad_lists_are_refused(log, lists, problem):
    with pytest.raises(InputError, match=problem):
        api.lists(log, lists=lists)


def test_what_nobody_buys_twice_is_never_due(log):
    machines = log.drop_duplicates("user_id").assign(item_id="machine")
    assert "machine" not in set(
        api.lists(pd.concat([log, machines]), lists={"a": {"again": 80}})["item_id"]
    )


def test_a_category_matches_however_its_accents_are_stored(log):
    cheese = log.replace({"Aisle 1": "Käse", "Aisle 2": "Ka\u0308se"})
    lists = api.lists(cheese, lists={"a": {"again": 9, "exclude_categories": ["KÄSE"]}})
    assert set(lists["item_id"].str[1]) == set("034567")
