"""A file as people really save it gives the same tables as the clean one."""

import gzip
import io

import pandas as pd
import pytest

from recsys_assets.errors import InputError
from recsys_assets.ingest.files import limits
from recsys_assets_tests.shops import Shop, log_of, with_ids

PLAIN = pd.DataFrame(
    {
        "date": pd.to_datetime(["2024-02-01 09:30", "2024-02-13 23:05", "2024-03-02 00:00"]),
        "user_id": ["u1", "007", "u1"],
        "item_id": ["0042", "b", "0042"],
        "item_name": ["Crème, brûlée", 'A "big"; pan', "Crème, brûlée"],
        "quantity": [0.35, 2, 1200],
        "price": [1.5, 1234.25, 3],
    }
)
SHOPIFY = PLAIN.set_axis(
    ["Created at", "Email", "Lineitem sku", "Lineitem name", "Lineitem quantity", "Lineitem price"],
    axis=1,
).assign(Name=["#1", "#2", "#3"], Notes="two\nlines")


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def binary(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def workbook(frame, buffer):
    with pd.ExcelWriter(buffer, engine="openpyxl") as writer:
        pd.DataFrame({"About": ["Our sales"]}).to_excel(writer, sheet_name="Notes")
        frame.to_excel(writer, sheet_name="Sales", index=False, startrow=2)


SAVED = {
    "semicolons.csv": lambda f: csv(f, sep=";", decimal=","),
    "tabs.tsv": lambda f: csv(f, sep="\t"),
    "pipes.txt": lambda f: csv(f, sep="|"),
    "bom.csv": lambda f: csv(f).encode("utf-8-sig"),
    "windows.csv": lambda f: csv(f, lineterminator="\r\n").encode("cp1252"),
    "old mac.csv": lambda f: csv(f, lineterminator="\r", quoting=1),
    "unicode.txt": lambda f: csv(f, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "HEADERS.CSV": lambda f: csv(f.rename(columns=lambda name: f" {name.upper()} ")),
    "quoted.csv": lambda f: csv(f, quoting=1),
    "blank rows.csv": lambda f: "\n" + csv(f[:1]) + "\n,,\n  \n" + csv(f[1:], header=False) + "\n",
    "title.csv": lambda f: "Sales, spring\n\n" + csv(f, sep=";"),
    "joined.csv": lambda f: csv(f[:1]) + csv(f[1:]),
    "thousands.csv": lambda f: csv(f, float_format="{:,.2f}".format),
    "packed.csv.gz": lambda f: gzip.compress(csv(f).encode()),
    "typed.parquet": lambda f: binary(f.to_parquet),
    "book.xlsx": lambda f: binary(lambda buffer: workbook(f, buffer)),
    **{
        f"dates {number}.csv": lambda f, form=form: csv(f, date_format=form)
        for number, form in enumerate(
            ["%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d.%m.%Y", "%Y/%m/%d", "%Y%m%d", "%d-%b-%y",
             "%b %d, %Y", "%A %d %B %Y", "%Y-%m-%dT%H:%M:%S+09:00", "%Y-%m-%d %H:%M:%S.%f UTC"]
        )
    },
}  # fmt: skip


def purchases(path, files, **settings):
    run = Shop(path).put(files).in_memory(**settings)
    return with_ids(run, "purchases").to_pydict()


@pytest.mark.parametrize("frame", [PLAIN, SHOPIFY], ids=["plain", "shopify"])
@pytest.mark.parametrize("name", SAVED)
def test_same_result_as_the_clean_file(tmp_path, frame, name):
    found = purchases(tmp_path, {name: SAVED[name](frame)})
    assert found["user_id"] == ["007", "u1", "u1"]
    assert found["item_id"] == ["b", "0042", "0042"]
    assert found["item_name"] == ['A "big"; pan', "Crème, brûlée", "Crème, brûlée"]
    assert list(map(str, found["date"])) == ["2024-02-13", "2024-02-01", "2024-03-02"]
    assert found["units"] == pytest.approx([2, 0.35, 1200])
    assert found["price"] == pytest.approx([1234.25, 1.5, 3])


def test_an_accent_far_into_a_windows_file(tmp_path):
    text = "date,user_id,item_id\n" + "2024-01-01,u,a\n" * 20_000 + "2024-01-01,u,café\n"
    assert purchases(tmp_path, {"log.csv": text.encode("cp1252")})["item_id"][-1] == "café"


@pytest.mark.parametrize("item", ["\u22121", "é", "€", "日本", "😀"])
def test_a_lone_symbol_in_utf8_is_not_taken_for_windows_text(tmp_path, item):
    assert purchases(tmp_path, {"log.csv": log_of(("2024-01-01", "u", item))})["item_id"] == [item]


def test_a_number_that_fits_both_decimal_marks_needs_the_setting(tmp_path):
    files = {"log.csv": "date;user;item;quantity\n2024-01-01;u;a;1.250\n"}
    with pytest.raises(InputError, match=r"line 2.*decimal"):
        purchases(tmp_path, files)
    assert purchases(tmp_path, files, decimal=",")["units"] == [1250]


def test_an_ambiguous_nightly_file_follows_the_history(tmp_path):
    files = {"a.csv": log_of(("31/01/2024", "u", "a")), "b.csv": log_of(("01/02/2024", "u", "a"))}
    assert str(purchases(tmp_path, files)["date"][-1]) == "2024-02-01"


def test_columns_named_in_the_settings(tmp_path):
    files = {"log.csv": "Tag,Kunde,Ware,user_id\n2024-01-01,k,w,staff\n"}
    found = purchases(tmp_path, files, columns={"date": "tag", "user": "Kunde", "item": "Ware"})
    assert (found["user_id"], found["item_id"]) == (["k"], ["w"])


def test_a_return_cancels_the_latest_earlier_units_only(tmp_path):
    rows = [(f"2024-01-0{day}", "u", "a", units) for day, units in enumerate([3, 2, -4, 5], 1)]
    log = log_of(*rows, columns=("date", "user", "item", "quantity"))
    assert purchases(tmp_path, {"log.csv": log})["units"] == [1, 5]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("long id.csv", lambda: f"2024-01-01,u,{'x' * 10_001}\n", "longer than the limit"),
        ("long row.csv", lambda: '2024-01-01,u,"' + "x\n" * limits.ROW_BYTES * 2, "never closed"),
        ("bomb.csv.gz", lambda: f"2024-01-01,u,{'a' * 999}\n" * 80_000, "unpacks to more than"),
        ("one user.csv", lambda: "2024-01-01,u,a\n" * 2_000_001, "the limit is 2,000,000"),
    ],
)
def test_limits(tmp_path, name, content, words):
    text = ("date,user,item\n" + content()).encode()
    with pytest.raises(InputError, match=words):
        purchases(tmp_path, {name: gzip.compress(text) if name.endswith("gz") else text})
