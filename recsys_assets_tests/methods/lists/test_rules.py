from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recsys_assets.methods.lists.checks import lists_full_distinct_real
from recsys_assets.methods.lists.rules import Rules
from recsys_assets.settings import Settings

ITEMS = 9
per_item = lambda values: st.lists(values, min_size=ITEMS, max_size=ITEMS).map(np.array)  # noqa: E731


def obvious_list(rules, own, ranking):
    chosen = []
    for item in sorted(own, key=lambda item: -own[item]) + [
        i for i in ranking if rules.listable[i]
    ]:
        category = rules.category[item]
        full = category and Counter(rules.category[chosen])[category] >= rules.cap
        if rules.available[item] and item not in chosen and not full:
            chosen.append(item)
    return chosen[: rules.top_k]


@given(
    st.builds(
        Rules,
        st.integers(1, 6),
        per_item(st.booleans()),
        per_item(st.booleans()),
        per_item(st.integers(0, 2).map(np.int32)),
        st.integers(1, 3),
    ),
    st.lists(st.dictionaries(st.integers(0, ITEMS - 1), st.integers(0, 3)), min_size=1, max_size=4),
    st.permutations(range(ITEMS)),
)
def test_lists_equal_the_obvious_greedy_choice(rules, users, ranking):
    rows = [(user, *pair) for user, own in enumerate(users) for pair in own.items()]
    scored = dict(zip(("user", "item", "score"), np.array(rows, int).reshape(-1, 3).T, strict=True))
    fill = rules.default_list(np.array(ranking))
    lists = rules.lists(np.arange(len(users)), scored, fill)
    assert len(fill) == rules.capacity
    for user, own in enumerate(users):
        assert lists["item"][lists["user"] == user].tolist() == obvious_list(rules, own, ranking)


@pytest.mark.parametrize(
    ("items", "problem"), [([0], "fewer"), ([1, 1], "twice"), ([0, 2], "exist")]
)
def test_the_check_refuses_bad_lists(items, problem):
    catalogue, lists = (
        pa.table({"listable": [True, True]}),
        pa.table({"user": [0] * len(items), "rank": range(1, len(items) + 1), "item": items}),
    )
    users, unavailable = {"user": np.array([0])}, {"item": np.array([], int)}
    assert problem in lists_full_distinct_real(lists, users, catalogue, unavailable, Settings())


def test_business_rules_hold_everywhere_and_retrain_nothing(rerun, log):
    best = rerun.export("default_list.csv")["item_id"][0]
    rerun.put({"unavailable.csv": f"item_id\n{best}\n"})
    built = rerun.built("trending", "recommend", "reorder", "evaluate", top_k=5, max_per_category=1)
    assert "recommendations" in built
    assert not built & {
        "ingest",
        "ranker",
        "candidates",
        "reorder_models",
        "none_models",
    }
    category = log.groupby("item_id")["category"].first()
    for name in ("trending.csv", "recommendations.csv"):
        assert all(
            len(set(category[items])) == len(items) == 5 for items in rerun.lists(name).values()
        )
    for name in ("trending.csv", "recommendations.csv", "baskets.csv", "default_list.csv"):
        assert best not in set(rerun.export(name)["item_id"])
    assert best not in set(rerun.export("related_items.csv")["related_item_id"])
