"""Rows replace each other only on proof."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recsys_assets.errors import InputError
from recsys_assets_tests.ingest.reading import Reading, read, refusal, table
from recsys_assets_tests.shops import Shop

ORDERS, PLAIN = "date,user,order,item,qty,status", "date,user,item"


def order(day, user, number, item, units=1, status="paid", time=""):
    return f"2024-03-{day:02d}{time},{user},{number},{item},{units},{status}"


def exports(**files):
    return {f"{name}.csv": table(ORDERS, *rows) for name, rows in files.items()}


def test_a_void_beats_a_sale_from_either_file_and_in_every_run(tmp_path):
    whole, again = (
        [order(1, "a", 1, "A"), order(2, "b", 2, "B")],
        [order(1, "a", 1, "A", 1, "refunded")],
    )
    shop = Shop(tmp_path).put(exports(orders=whole, again=again))
    assert Reading(shop).pairs == Reading(shop).pairs == [("b", "B")]


@pytest.mark.parametrize(
    "again", [order(1, "", 1, "A", 1, "refunded"), order(1, "a", "#0001", "A", 1, "void")]
)
def test_a_void_finds_its_order_under_another_spelling(again):
    assert read(
        exports(orders=[order(1, "a", 1, "A"), order(2, "b", 2, "B")], again=[again])
    ).pairs == [("b", "B")]


def test_dumps_with_padded_numbers_are_no_pieces():
    rows = [order(day, "a", day, "A") for day in (1, 2, 3)]
    assert len(read(exports(dump_00001=rows[:2], dump_00002=rows)).rows) == 3


def test_one_day_alike_does_not_make_two_tills_one():
    north, south = (table(PLAIN, "2024-03-01,a,tea", f"2024-03-02,b,{item}") for item in "AB")
    assert "two readings" in refusal({"north.csv": north, "south.csv": south})


def test_an_order_that_was_paid_later_counts():
    files = exports(
        a=[order(1, "a", 1, "A", 1, "pending payment")],
        b=[order(1, "a", 1, "A"), order(2, "b", 2, "B")],
    )
    assert read(files).pairs == [("a", "A"), ("b", "B")]


def test_an_edit_among_unchanged_orders_wins():
    unchanged = [order(1, "a", 1, "A")]
    files = exports(
        a=[*unchanged, order(2, "b", 2, "B"), order(2, "b", 2, "C")],
        b=[*unchanged, order(2, "b", 2, "D"), order(3, "c", 3, "A")],
    )
    assert [item for _, item in read(files).pairs] == ["A", "D", "A"]


def test_one_shared_order_with_other_lines_fits_both_readings():
    first, second = (
        [order(1, "a", 1, "A"), order(2, "b", 2, "B")],
        [order(2, "b", 2, "C"), order(3, "c", 3, "A")],
    )
    assert "a.csv and b.csv fit two readings" in refusal(files := exports(a=first, b=second))
    assert [len(read(files, overlap=choice).rows) for choice in ("add", "replace")] == [4, 3]
    assert len(read(exports(orders_1=first, orders_2=second)).rows) == 4


def test_an_order_in_two_time_zones_counts_once():
    files = exports(
        local=[order(1, "a", 1, "A", time=" 23:30 -0500")],
        utc=[order(2, "a", 1, "A", time=" 04:30Z")],
    )
    assert len(read(files).rows) == 1
    plain = {
        name: table(PLAIN, *(f"2024-03-{day + late:02d} {time},u{day},A" for day in range(1, 6)))
        for name, late, time in (("local.csv", 0, "23:30"), ("utc.csv", 1, "04:30"))
    }
    assert "alike but for their clocks" in refusal(plain)


def test_returns_replace_nothing_but_their_own_copies():
    back = [order(1, "a", 1, "A", -1)]
    files = exports(
        orders=[order(1, "a", 1, "A", 5), order(1, "a", 1, "B", 2)],
        x=back,
        y=back,
        z=[order(1, "a", 1, "B", -1)],
    )
    assert read(files).units == [4, 1]


@pytest.mark.parametrize("users", [("a", "b"), ("", "")])
def test_two_tills_with_the_same_receipt_numbers(users):
    files = exports(
        north=[order(1, users[0], n, item) for n, item in enumerate("ABCDE")],
        south=[order(1, users[1], n, item) for n, item in enumerate("AEBCD")],
    )
    assert len(read(files).rows) == 10


def test_receipt_numbers_that_start_anew_each_day():
    files = {
        f"{day}.csv": table(ORDERS, order(day, "", 1, "A"), order(day, "", 2, "A"))
        for day in range(1, 21)
    }
    assert len(read(files).rows) == 40


def test_guests_rows_are_no_proof():
    rows = ["2024-03-01,,coffee", "2024-03-01,,cake"]
    north, south = (table(PLAIN, *rows, f"2024-03-01,{user},tea") for user in "ab")
    assert len(read({"north.csv": north, "south.csv": south}).rows) == 6
    assert "two readings" in refusal(
        {"north.csv": table(PLAIN, *rows), "south.csv": table(PLAIN, *rows)}
    )
    assert (
        len(read({"till.csv": table(PLAIN, *rows), "till (1).csv": table(PLAIN, *rows)}).rows) == 2
    )
    stores = {f"store={n}/day.csv": table(PLAIN, *rows) for n in range(2)}
    assert len(read(stores).rows) == 4


def test_a_corrected_row_in_dumps_without_order_ids():
    rows = [f"2024-03-0{day},u{day},A" for day in range(1, 6)]
    files = {"a.csv": table(PLAIN, *rows[:4]), "b.csv": table(PLAIN, *rows).replace("u2,A", "u2,B")}
    assert [item for _, item in read(files).pairs] == list("ABAAA")


def random_log(seed, ids, timed, repeats, guests=0.2):
    rng, rows = np.random.default_rng(seed), []
    for number, minute in enumerate(np.sort(rng.choice(16 * 1440, 90, replace=False))):
        when = pd.Timestamp("2024-03-01") + pd.Timedelta(minutes=minute)
        user = "" if rng.random() < guests else f"u{rng.integers(25)}"
        status = rng.choice(["paid", "refunded"], p=[0.9, 0.1])
        for item in rng.choice(12, rng.integers(1, 4), replace=repeats):
            rows.append((when if timed else when.normalize(), user, number, f"i{item}", status))
    log = pd.DataFrame(rows, columns=["date", "user", "order", "item", "status"])
    log = log if repeats or ids else log.drop_duplicates(["date", "user", "item"])
    return log.reset_index(drop=True).drop(columns=[] if ids else ["order"]), rng


seeds, flags = st.integers(0, 2**16), st.booleans()


@given(seeds, flags, flags, flags, st.integers(2, 20), flags)
def test_parts_give_the_clean_result(seed, ids, timed, repeats, parts, scattered):
    log, rng = random_log(seed, ids, timed, repeats)
    part = rng.integers(parts, size=len(log))
    files = {
        f"part-{n:05d}.csv": rows for n, rows in log.groupby(part if scattered else np.sort(part))
    }
    assert read(files).rows == read({"log.csv": log}).rows


@given(
    seeds,
    flags,
    flags,
    flags,
    st.sampled_from([1, 2, 5]),
    st.sampled_from([3, 8, 99]),
    st.sampled_from([0.2, 1]),
)
def test_dumps_give_the_clean_result(seed, ids, timed, repeats, step, window, guests):
    log, _ = random_log(seed, ids, timed, repeats, guests)
    day, window = log["date"].dt.day, max(window, step + 1)
    ends = [*range(step, 16, step), 16]
    files = {
        f"dump 2024-03-{end:02d}.csv": log[(day <= end) & (day > end - window)] for end in ends
    }
    assert read(files).rows == read({"log.csv": log}).rows


@given(seeds, flags, flags, st.sampled_from(["scattered", "cut", "windows", "by item"]), flags)
def test_any_other_split_gives_the_clean_result_or_a_refusal(seed, ids, timed, how, numbered):
    log, rng = random_log(seed, ids, timed, repeats=False, guests=0.2 * ids)
    start, end = np.sort(rng.choice(np.arange(1, len(log)), 2, replace=False))
    first = rng.random(len(log)) < 0.5 if how == "scattered" else log["item"] < "i5"
    halves = {"cut": (log[:start], log[start:]), "windows": (log[: end + 1], log[start:])}
    names = ("orders_1.csv", "orders_2.csv") if numbered else ("north.csv", "south.csv")
    try:
        found = read(dict(zip(names, halves.get(how, (log[first], log[~first])), strict=True)))
    except InputError as error:
        assert "two readings" in str(error)
    else:
        assert found.rows == read({"log.csv": log}).rows


@given(seeds, flags, flags)
def test_rows_read_are_rows_kept_plus_rows_left_out(seed, ids, timed):
    log, rng = random_log(seed, ids, timed, repeats=False)
    log = log.assign(qty=rng.choice([1, 2, 0, -1], len(log), p=[0.6, 0.3, 0.05, 0.05])).astype(str)
    for column, text in (
        ("item", ""),
        ("item", "Tip"),
        ("date", "0000-00-00"),
        ("date", "2099-01-01"),
        ("status", "view"),
    ):
        log.loc[rng.choice(len(log), 3), column] = text
    files = {"a.csv": log, "a copy.csv": log, "excluded_users.csv": "user_id\nu1\n"}
    facts = read(files, as_of="2024-03-14").facts
    assert facts.purchases + sum(facts.left_out.values()) == 2 * len(log)
    assert sum(file.rows for file in facts.files) == 2 * len(log)
    assert len(facts.left_out) > 6
