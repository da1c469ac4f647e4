"""Builds `users` and `items` from the log's own columns and the optional attribute files."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import take_or_null
from recsys_assets.compute.kernel import Array
from recsys_assets.ingest.files.roles import SHOPIFY_PRODUCTS
from recsys_assets.ingest.files.sheet import Sheet, unite
from recsys_assets.ingest.log import Rows, occurs
from recsys_assets.ingest.numbers import read_numbers

ITEM_COLUMNS = {
    "name": "item_name",
    "category": "category",
    "department": "department",
    "family": "family",
}
AGE_BANDS = (0, 22, 26, 31, 40, 50, 60)
MOST_SEGMENTS = 64


def identify_items(rows: Rows, texts: dict[str, pa.Array]) -> tuple[pa.Array, Array]:
    """Give rows without an id that of their name's one SKU, or else the name itself.

    Returns all ids, and which of them are real ids rather than names.
    """
    ids = texts.get("item", pa.array([], pa.string()))
    item = rows.columns.setdefault("item", np.full(len(rows), -1, np.int32))
    if not (unnamed := item < 0).any():
        return ids, np.ones(len(ids), bool)
    both = ~unnamed & (rows["name"] >= 0)
    low, high = np.full(len(texts["name"]), len(ids)), np.full(len(texts["name"]), -1)
    np.minimum.at(low, rows["name"][both], item[both])
    np.maximum.at(high, rows["name"][both], item[both])
    united, (of_id, of_name) = unite([ids, texts["name"]])
    of_name[low == high] = of_id[low[low == high]]
    item[~unnamed] = of_id[item[~unnamed]]
    item[unnamed] = of_name[rows["name"][unnamed]]
    return united, occurs(of_id, len(united))


def enough_buyers(rows: Rows, has_id: Array, min_buyers: int) -> Array:
    """A name such as "Engraving for A. Person" must not reach other users' lists."""
    if has_id.all():
        return has_id
    named = ~has_id[rows["item"]] & (rows["user"] >= 0)
    pairs = np.unique(rows["item"][named].astype(np.int64) << 32 | rows["user"][named])
    return has_id | (np.bincount(pairs >> 32, minlength=len(has_id)) >= min_buyers)


def item_table(
    ids: pa.Array, rows: Rows, texts: dict[str, pa.Array], catalogue: Sequence[Sheet]
) -> pa.Table:
    """The catalogue's word stands; failing that, the latest in the log. But Shopify's log has the
    better names, since its catalogue has the same title for all variants."""
    columns = {"item_id": ids}
    for role, name in ITEM_COLUMNS.items():
        options = [
            cells_of(sheet, "item", ids, role) for sheet in catalogue if role in sheet.values
        ]
        if role in rows:
            first = role == "name" and any(s.export == SHOPIFY_PRODUCTS for s in catalogue)
            options.insert(0 if first else len(options), _latest(rows, role, texts[role], len(ids)))
        columns[name] = pc.coalesce(*options, pa.nulls(len(ids), pa.string()))
    return pa.table(columns)


def cells_of(sheet: Sheet, key: str, wanted: pa.Array, role: str) -> pa.Array:
    found = sheet.text(role).take(pc.index_in(wanted, sheet.text(key)))
    return pc.if_else(pc.equal(found, ""), None, found)


def _latest(rows: Rows, role: str, texts: pa.Array, items: int) -> pa.Array:
    stated = rows[role] >= 0
    age = (rows["day"][stated] - rows["day"].min()).astype(np.int64)
    best = np.full(items, -1)
    np.maximum.at(best, rows["item"][stated], age << 32 | rows[role][stated])
    return take_or_null(texts, best.astype(np.int32))


def catalogue_warnings(ids: pa.Array, catalogue: Sequence[Sheet]) -> list[str]:
    if not catalogue:
        return []
    listed = pa.concat_arrays([sheet.values["item"] for sheet in catalogue])
    missing = ids.filter(pc.invert(pc.is_in(ids, listed)))
    if 5 * len(missing) <= len(ids):
        return []
    return [
        f"The catalogue {catalogue[0].name} does not match the log: it lacks {len(missing):,} of "
        f"the {len(ids):,} items sold. Check for lost leading zeros or another kind of id."
    ]


def user_table(ids: pa.Array, profiles: Sequence[tuple[Sheet, Array]]) -> pa.Table:
    """Each profile sheet comes with the user number of each of its rows, or -1."""
    age, segment = np.full(len(ids) + 1, np.nan, np.float32), np.zeros(len(ids) + 1, np.int32)
    for sheet, user in profiles:
        if "age" in sheet.values:
            age[user] = read_numbers(sheet, "age", ".")[sheet.codes("age")]
            segment[user] = np.digitize(np.nan_to_num(age[user], nan=-1), AGE_BANDS)
        elif "segment" in sheet.values:
            names, (place,) = unite([sheet.values["segment"]])
            code = place[sheet.codes("segment")]
            common = np.argsort(-np.bincount(code[code >= 0], minlength=len(names)), kind="stable")
            number = np.zeros(len(names) + 1, np.int32)
            number[common[:MOST_SEGMENTS]] = np.arange(len(common[:MOST_SEGMENTS])) + 1
            segment[user] = number[code]
    return pa.table({"user_id": ids, "age": age[:-1], "segment": segment[:-1]})
