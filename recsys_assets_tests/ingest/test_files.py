"""Every file under raw/ is accounted for, and every entry of a rule file."""

import decimal
import io
import os
import uuid
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from recsys_assets.errors import InputError
from recsys_assets.ingest.parsing import parse
from recsys_assets_tests.ingest.reading import Reading, read, refusal, table
from recsys_assets_tests.shops import Shop

DAY = "2024-03-09"
LOG = table("date,user,item", f"{DAY},00042,A", f"{DAY},b@x.org,B")


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["excluded_users.csv", "unavailable.csv", "more.csv", "2024"])
def test_a_dangling_link_stops_the_run(shop, name):
    shop.put({"log.csv": LOG}).run("trending")
    (shop.folder.raw / name).symlink_to("/nowhere/at/all")
    assert f"{name} cannot be read" in shop.refusal("trending")


def test_a_folder_that_cannot_be_opened_stops_the_run(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):  # root may open anything
        if str(path).endswith("2023"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    shop = Shop(tmp_path).put({"log.csv": LOG, "2023/log.csv": LOG})
    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(InputError, match=r"2023/ cannot be read.*Permission denied"):
        Reading(shop)


@pytest.mark.parametrize("name", ["more.json", "more.zip", "excluded_users.pdf"])
def test_a_file_that_may_be_a_table_is_not_skipped(name):
    assert f"{name} cannot be read" in refusal({"log.csv": LOG, name: "{}"})


@pytest.mark.parametrize(
    "name", ["notes.csv", "README.txt", "items.csv", "customers.csv", "_old.csv", "sales"]
)
def test_purchases_are_read_whatever_their_name(name):
    assert len(read({"log.csv": LOG, name: table("date,user,item", "2024-03-10,c,C")}).rows) == 3


def test_pictures_prose_and_a_loop_of_links_raise_no_warning(tmp_path):
    files = {f"images/010/{n}.jpg": b"\xff\xd8" for n in range(30)}
    shop = Shop(tmp_path).put(
        files | {"log.csv": LOG, "README.txt": "From the till, in 2024.\n", "LICENSE": ""}
    )
    (shop.folder.raw / "images" / "up").symlink_to(shop.folder.raw)
    found = Reading(shop)
    assert (len(found.rows), found.facts.warnings) == (2, [])


def test_a_zip_file_holds_files_of_every_kind():
    members = {
        "./export/orders.csv": LOG,
        "export/items.snappy.parquet": parquet(item_id=["A"], name=["Apple"]),
        "Excluded Users (1).csv": "email\nb@x.org\n",
        "__MACOSX/export/._orders.csv": b"\0\5",
    }
    found = read({"mail.zip": zipped(members)})
    assert (found.pairs, found.items["item_name"].tolist()) == ([("00042", "A")], ["Apple"])


def test_a_warehouses_folders_and_types():
    person = uuid.UUID(int=7)
    columns = {
        "user_id": pa.array([person.bytes], pa.uuid()),
        "item_id": pa.array([decimal.Decimal(100)], pa.decimal128(38, 9)),
        "quantity": pa.array([decimal.Decimal("0.5")], pa.decimal128(38, 9)),
    }
    files = {
        f"orders/date=2024-03-0{day}/part-0.snappy.parquet": parquet(**columns) for day in (1, 2)
    }
    found = read(
        files | {"orders/_SUCCESS": "", "items/part-0.parquet": parquet(id=[100], name=["Tea"])}
    )
    assert found.rows == [(f"2024-03-0{day}", str(person), "100", 0.5) for day in (1, 2)]
    assert found.items["item_name"].tolist() == ["Tea"]


def test_merged_cells_hold_for_all_their_rows():
    book = openpyxl.Workbook()
    for row in ([], ["date", "user", "item"], [DAY, "a", "A"], [None, None, "B"], [DAY, None, "C"]):
        book.active.append([None, *row])
    book.active.merge_cells("B3:B4")
    book.active.merge_cells("C3:C4")
    book.save(buffer := io.BytesIO())
    assert read({"log.xlsx": buffer.getvalue()}).pairs == [("a", "A"), ("a", "B"), ("guest", "C")]


def test_a_file_replaced_while_it_is_read_leaves_nothing_in_the_cache(tmp_path, monkeypatch):
    shop, open_grids = Shop(tmp_path).put({"log.csv": LOG}), parse.open_grids
    with monkeypatch.context() as patch:
        patch.setattr(
            parse,
            "open_grids",
            lambda *each: shop.put({"log.csv": LOG + f"{DAY},c,C\n"}) and open_grids(*each),
        )
        with pytest.raises(InputError, match="changed while it was read"):
            Reading(shop)
    assert len(Reading(shop.put({"log.csv": LOG})).rows) == 2


@pytest.mark.parametrize(
    "text",
    [
        "user_id\n42\n",
        "42\n",
        "Opted out\n\nCustomer ID;Why\n\n'00042;moved\n",
        "id,email\n42.0,\n,\n",
        "User\n 0042 \n",
    ],
)
def test_an_exclusion_however_it_is_written(text):
    found = read({"log.csv": LOG, "excluded_users.csv": text})
    assert (found.users, found.facts.notes) == (["b@x.org"], [])


def test_entries_that_match_nobody_are_named_by_their_line():
    (note,) = read(
        {"log.csv": LOG, "excluded_users.csv": "email\nB@x.org\nzoe@x.org\n"}
    ).facts.notes
    assert "1 of its entries match nobody (line 3)" in note and "zoe" not in note


def test_a_link_between_ids_in_a_superseded_file_still_holds(tmp_path):
    def dump(address, days):
        return table(
            "date,order,customer_id,email,item",
            *(f"2024-03-0{d},{d},{d % 2 + 6},{address * (d % 2)},A" for d in days),
        )

    files = {"a.csv": dump("old@x.org", (1, 2)), "b.csv": dump("new@x.org", (1, 2, 3))}
    shop = Shop(tmp_path).put(files | {"users to exclude.csv": "email\nold@x.org\n"})
    assert Reading(shop).users == Reading(shop).users == ["6"]


def test_a_person_is_erased_under_all_their_ids(shop):
    log = table("date,customer_id,item", f"{DAY},cust7001,A", f"{DAY},cust7002,B")
    shop.put({"log.csv": log, "customers.csv": "customer_id,email\ncust7001,anna@x.org\n"}).run(
        "trending", "recommend"
    )
    shop.put({"excluded_users.csv": "email\nanna@x.org\n"}).run("trending")
    assert shop.holders("cust7001") == shop.holders("anna@x.org") == set()
    assert list(shop.lists("recommendations.csv")) == ["cust7002"]
    shop.put({"customers.csv": "customer_id,email\ncust7002,anna@x.org\n"}).run("trending")
    assert shop.holders("cust7002") == set()
    assert list(shop.lists()) == ["cust7001"]


NAMES = {
    "cp1251": ["Чай", "Кофе"],
    "shift_jis": ["緑茶", "りんご", "コーヒー豆"],
    "gbk": ["绿茶", "苹果", "咖啡豆"],
}


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize("plain_rows", [0, 10_000])
def test_other_encodings_need_the_setting_and_leave_utf8_alone(encoding, plain_rows):
    names = NAMES[encoding]
    text = table(
        "date,user,item", *[f"{DAY},u,A"] * plain_rows, *(f"{DAY},v,{name}" for name in names)
    )
    files = {
        "old.csv": text.encode(encoding),
        "new.csv": table("date,user,item", "2024-03-10,v,Crème"),
    }
    assert "encoding = " in refusal(files)
    assert {item for user, item in read(files, encoding=encoding).pairs if user == "v"} == {
        *names,
        "Crème",
    }


def test_windows_text_with_prices_needs_no_setting():
    rows = [f"{DAY};u;Müsli;{n},50 €" for n in range(9)] + [f"{DAY};u;Men\u2019s café £5;£5"]
    found = read({"log.csv": table("date;user;item_name;price", *rows).encode("cp1252")})
    assert found.items.index.tolist() == ["Men\u2019s café £5", "Müsli"]


@pytest.mark.parametrize(
    "spelling", ["Tue {}/04/2024", "{} 04 2024", "10:00 {}.04.2024", "2024年4月{}日"]
)
def test_day_and_month_in_other_spellings(spelling):
    rows = (f"{spelling.format(day)},u,A" for day in ("02", "13"))
    assert [row[0] for row in read({"log.csv": table("date,user,item", *rows)}).rows] == [
        "2024-04-02",
        "2024-04-13",
    ]


def test_one_systems_date_order_is_not_assumed_for_another():
    files = {
        "uk.csv": table("date,user,item", "31/01/2024,u,A"),
        "us.csv": table("date,user,item,note", "02/01/2024,u,B,"),
    }
    assert "us.csv, line 2" in refusal(files)
    assert [row[0] for row in read(files, date_order="mdy").rows] == ["2024-01-31", "2024-02-01"]


@pytest.mark.parametrize(
    ("late", "last"), [([80], 28), ([4], 28), ([9, 40], 28), ([1], 29), ([9] * 6, 37)]
)
def test_a_stray_row_never_moves_the_last_day(late, last):
    days = [*range(1, 29), *range(1, 29), *(28 + each for each in late)]
    rows = (
        f"{45291 + day},u{n},A" for n, day in enumerate(days)
    )  # as Excel counts from 2024-01-01
    facts = read({"log.csv": table("date,user,item", *rows)}).facts
    assert facts.last_day - facts.first_day + 1 == last
    assert bool(facts.concerns["dates_plausible"]) == (last == 28)
