"""Working in pieces, and adding to stored rows, give what one build of the whole log gives."""

import random

import pandas as pd
import pyarrow as pa
import pytest

from recsys_assets import api
from recsys_assets.compute import spill
from recsys_assets.compute.texts import LONG_TEXT
from recsys_assets.compute.workers import Workers
from recsys_assets.errors import InputError, StaleError
from recsys_assets.goals import GRAPH
from recsys_assets.ingest import guards, rows
from recsys_assets.ingest import log as log_module
from recsys_assets.ingest.files import delimited, formats, limits
from recsys_assets.ingest.sheets import coding
from recsys_assets.ingest.steps import ingest
from recsys_assets.settings import Settings
from recsys_assets.steps.stamps import build_from_raw, open_store
from recsys_assets.storage.folder_store import FolderStore, stored_facts
from recsys_assets.storage.store import scan
from recsys_assets_tests.ingest.reading import read, refusal, table
from recsys_assets_tests.shops import Shop, instacart_files

OPTIONAL = ("order_id", "quantity", "price", "status", "item_name", "store_id", "email")


def in_small_pieces(patch):
    patch.setattr(rows, "PIECE_ROWS", 40)
    patch.setattr(log_module, "MOST_PER_PIECE", 100)
    patch.setattr(limits, "PIECE_BYTES", 2000)
    patch.setattr(limits, "SMALL_BYTES", 0)
    patch.setattr(formats, "PIECE_ROWS", 50)
    patch.setattr(coding, "STREAMED_BYTES", 1000)
    patch.setattr(spill, "BUDGET_BYTES", 1000)


@pytest.fixture(autouse=True)
def few_rows_are_enough_to_add(monkeypatch):
    monkeypatch.setattr(guards, "SAMPLE_LINES", 3)


class Till:
    """Writes a shop's days. Each seed has its own columns and its own kinds of mess."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.columns = ["date", "user_id", "item_id", *(c for c in OPTIONAL if rng.random() < 0.5)]
        self.columns = [c for c in self.columns if c != "email" or rng.random() < 0.3]
        self.mess, self.is_timed = rng.choice([0, 0, 0.01, 0.1]), rng.random() < 0.5
        self.day = self.orders = 0

    def days(self, count):
        lines = []
        for self.day in range(self.day + 1, self.day + count + 1):  # noqa: B020
            for _ in range(self.rng.randint(2, 4)):
                lines += self.order()
        return pd.DataFrame(lines)[self.columns]

    def order(self):
        rng, self.orders = self.rng, self.orders + 1
        user = rng.randrange(20 + self.day) * 37 % 101
        shared = {
            "order_id": self.orders,
            "user_id": "" if rng.random() < 0.1 else str(user),
            "email": f"{user}@example.com",
            "status": "refunded" if rng.random() < 0.1 else "paid",
            "store_id": rng.choice("AB"),
        }
        for line in range(rng.randint(1, 4)):
            item = rng.randrange(5 + self.day // 2) * 7 % 61
            moment = pd.Timestamp("2024-01-01") + pd.Timedelta(days=self.day)
            own = {
                "date": str(moment + pd.Timedelta(minutes=self.is_timed * rng.randrange(1400))),
                "item_id": "" if rng.random() < self.mess / 4 else f"i{item}",
                "item_name": rng.choice([f"Thing {item}", f"New thing {item}", ""]),
                "quantity": -1 if rng.random() < self.mess else rng.randint(1, 3),
                "price": item / 4,
            }
            if line and "order_id" in self.columns and rng.random() < 3 * self.mess:
                own |= dict.fromkeys(("date", "user_id", "status"), "")
            yield shared | own


def ingested(shop):
    """All that later steps can see."""
    settings = Settings(shards=2)
    with shop.folder.locked():
        store = build_from_raw(ingest, GRAPH, open_store(GRAPH, shop.folder, settings), Workers())
    tables = {
        each.name: [
            piece.read(*(c for c in each.columns if not c.endswith("_key"))).to_pandas()
            for piece in scan(store, each).shards()
        ]
        for each in ingest.writes[:-1]
    }
    return tables, stored_facts(shop.folder).model_copy(update={"summary": ""})


def assert_alike(found, expected, by_piece=True):
    assert found[1] == expected[1]
    for name, pieces in found[0].items():
        sides = [
            own if by_piece else [pd.concat(own, ignore_index=True)]
            for own in (pieces, expected[0][name])
        ]
        for one, other in zip(*sides, strict=True):
            pd.testing.assert_frame_equal(one, other, obj=name, check_dtype=by_piece)


def has_kept_rows(shop):
    return any(shop.folder.assets.glob("purchases/*.kept.parquet"))


def copy_of_raw(shop, path):
    return Shop(path).put({file.name: file.read_bytes() for file in shop.folder.raw.iterdir()})


@pytest.mark.parametrize("seed", range(20))
def test_small_pieces_give_the_tables_of_one(seed, tmp_path, monkeypatch):
    till = Till(seed)
    first, second = till.days(40), till.days(20)
    if "order_id" in till.columns and not till.mess:
        first = first.sort_values("item_id")  # an order's lines lie in several pieces
    overlap = first[first["date"] >= "2024-02-05"][: 1000 * (seed % 2) * (not till.mess)]
    shop = Shop(tmp_path / "one").put({"sales a.csv": first})
    pd.concat([overlap, second]).to_parquet(shop.folder.raw / "sales b.parquet", row_group_size=20)
    whole = ingested(shop)
    in_small_pieces(monkeypatch)
    found = ingested(copy_of_raw(shop, tmp_path / "many"))
    assert len(found[0]["purchases"]) > len(whole[0]["purchases"]) == 2
    assert_alike(found, whole, by_piece=False)


@pytest.mark.parametrize("seed", range(16))
def test_a_refresh_gives_the_tables_of_a_build_from_scratch(seed, tmp_path, monkeypatch):
    till, rng, shop = Till(seed), random.Random(-seed), Shop(tmp_path / "shop")
    if seed % 4 == 0:
        in_small_pieces(monkeypatch)
    ingested(shop.put({"sales.csv": till.days(90)}))
    added = 0
    for turn in range(7):
        files, name = sorted(shop.folder.raw.glob("sales 1*")), f"sales 1{turn}.csv"
        change = rng.choice(["day"] * 5 + ["correction", "removal", "erasure", "users", "kill"])
        if change == "correction" and files:
            shop.put({files[0].name: pd.read_csv(files[0], dtype=str)[:-1]})
        elif change == "removal" and files:
            files[0].unlink()
        elif change == "erasure":
            shop.put({"excluded_users.csv": f"user_id\n{rng.randrange(101)}\n"})
        elif change == "users":
            shop.put({"customers.csv": f"user_id,age\n{turn}x,30\n37,{20 + turn}\n"})
        shop.put({name: till.days(1)})
        if change == "kill":
            fail_at_a_write(shop, rng.randrange(7))
        assert_alike(ingested(shop), ingested(copy_of_raw(shop, tmp_path / str(turn))))
        added += has_kept_rows(shop)
    assert added or till.mess or "email" in till.columns  # which always need every row


def fail_at_a_write(shop, moment):
    original, writes = FolderStore._write, iter(range(moment))

    def write(*arguments):
        if next(writes, None) is None:
            raise KeyboardInterrupt
        original(*arguments)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(FolderStore, "_write", write)
        ingested(shop)


def test_later_days_leave_the_stored_rows_alone_and_every_export_as_from_scratch(
    new_shop, log, monkeypatch
):
    monkeypatch.setattr(log_module, "MOST_PER_PIECE", 2000)
    monkeypatch.setattr(log_module, "GROWTH", 2)
    newcomers = pd.DataFrame({"date": "2024-05-20", "user_id": ["aaron", "user050a", "", "zoe"]})
    newcomers = newcomers.assign(item_id="a new one", item_name="New", category="Aisle 1")
    is_late = log["date"] > "2024-05-17"
    shop = new_shop({"sales.csv": log[~is_late]})
    shop.run("trending")
    stored = (shop.folder.assets / "purchases" / "01_001.parquet").stat()
    shop.put({"sales 2.csv": log[is_late]}).run("trending")
    shop.put({"sales 3.csv": newcomers}).run(preset="fast")
    kept = (shop.folder.assets / "purchases" / "01_001.kept.parquet").stat()
    assert (kept.st_ino, kept.st_mtime_ns) == (stored.st_ino, stored.st_mtime_ns)

    scratch = new_shop({file.name: file.read_bytes() for file in shop.folder.raw.iterdir()})
    scratch.run(preset="fast")
    assert shop.exported() == scratch.exported() and not has_kept_rows(scratch)
    for name in ("purchases", "orders"):
        pd.testing.assert_frame_equal(shop.asset(name), scratch.asset(name))
    assert shop.invoke("explain", "user051").output == scratch.invoke("explain", "user051").output
    assert len(pd.read_parquet(shop.folder.assets / "orders")) == len(scratch.asset("orders"))
    # As the manual joins them.
    purchases, users = (pd.read_parquet(shop.folder.assets / n) for n in ("purchases", "users"))
    assert (
        purchases.merge(users, on="user_key")["user_id"].value_counts()["user051"]
        == (log["user_id"] == "user051").sum()
    )

    (shop.folder.assets / "orders" / "00.kept.parquet").unlink()
    with pytest.raises(StaleError, match="missing"):
        shop.asset("orders")

    shop.put({"excluded_users.csv": "user_id\nuser007\n"}).run("trending")
    assert not has_kept_rows(shop) and shop.holders("user007") == set()


def test_instacarts_layout_in_pieces(log, tmp_path, monkeypatch):
    whole = ingested(shop := Shop(tmp_path / "one").put(instacart_files(log[:900])))
    in_small_pieces(monkeypatch)
    assert_alike(ingested(copy_of_raw(shop, tmp_path / "many")), whole, by_piece=False)


@pytest.mark.parametrize("place", [2, 3])
def test_a_file_is_never_cut_inside_a_quoted_cell(place, monkeypatch):
    def row(n):
        cells = ["2024-03-09", f"u{n}", f"i{n}"]
        cells.insert(place, '"Dear shop,\n' + "one, two, three, four\n" * (n % 40) + 'thanks"')
        return ",".join(cells)

    names = ["date", "user_id", "item_id"]
    files = {
        "log.csv": table(",".join([*names[:place], "note", *names[place:]]), *map(row, range(60)))
    }
    in_small_pieces(monkeypatch)
    assert read(files).pairs == sorted((f"u{n}", f"i{n}") for n in range(60))


def test_a_sound_file_is_read_in_pieces_and_a_broken_row_keeps_its_number(monkeypatch):
    lines, spans = [f"2024-03-09,u{n},i{n}" for n in range(400)], []
    in_small_pieces(monkeypatch)
    original = delimited._Reader.batches

    def batches(reader, wanted, span=None):
        spans.append(span)
        return original(reader, wanted, span)

    monkeypatch.setattr(delimited._Reader, "batches", batches)
    assert len(read({"log.csv": table("date,user,item", *lines, "Total,400")}).rows) == 400
    assert len(spans) > 3 and None not in spans
    for broken, words in (("a,b", "2 fields"), ("soon,u,i", "is not a date")):
        message = refusal({"log.csv": table("date,user,item", *lines[:300], broken, *lines[300:])})
        assert "line 302" in message and words in message


def test_the_api_takes_any_arrow_table(log):
    expected, rows = api.trending(log), pa.table(log)
    assert rows["user_id"].type == LONG_TEXT
    views = rows.cast(pa.schema(dict.fromkeys(rows.column_names, pa.string_view())))
    coded = pa.table({name: rows[name].dictionary_encode() for name in rows.column_names})
    for given in (rows, views, coded, rows.to_reader()):
        pd.testing.assert_frame_equal(api.trending(given), expected)
    with pytest.raises(InputError, match="purchases is a list"):
        api.trending([1, 2])


def test_the_api_takes_one_unavailable_id_and_warns_of_one_that_misses(log):
    best = api.trending(log)["item_id"].mode()[0]
    assert best not in set(api.trending(log, unavailable=best)["item_id"])
    assert best not in set(api.trending(log, unavailable=pa.table({"item_id": [best]}))["item_id"])
    with pytest.warns(UserWarning, match="'nope'"):
        api.trending(log, unavailable=["nope"])


def test_a_catalogues_own_item_key_reaches_the_wide_export(shop):
    products = "item_id,item_name,item_key\na,Tea,K7\n"
    shop.put({"sales.csv": "date,user_id,item_id\n2024-03-09,u,a\n", "products.csv": products})
    shop.run("recommend", wide_columns="item_key")
    assert shop.export("recommendations_wide.csv")["item_key_1"].tolist() == ["K7"]
