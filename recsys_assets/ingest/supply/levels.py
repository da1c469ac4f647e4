"""The stock of each item in each store, with the terms on which it is bought."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_assets.compute.kernel import Columns
from recsys_assets.errors import InputError, examples
from recsys_assets.facts import Facts
from recsys_assets.ingest.columns.vocabulary import TERMS
from recsys_assets.ingest.supply.cells import Cells, find
from recsys_assets.settings import LONGEST_LEAD_DAYS

KEY = ["item_id", "store_id"]
WHOLE_SHOP = ""  # in place of a store's id
NEW_STORE = -2


def counted_stock(
    files: Sequence[Cells], facts: Facts, by_store: bool, notes: list[str]
) -> pd.DataFrame:
    """A row for each item and store, by `KEY`. Of two files, the later name has the last word."""
    counts = []
    for cells in files:
        rows = _counts(cells, facts)
        if len(negative := rows[rows["on_hand"] < 0]):
            notes.append(
                f"{cells.sheet.name}: negative stock counts as none, for "
                f"{examples(negative['item_id'])}."
            )
        if len(rows) and not (rows["item"] >= 0).any():
            raise InputError(
                f"No item of {cells.sheet.name} has ever sold. It has {examples(rows['item_id'])}, "
                f"and the log has {examples(cells.items['item_id'][:5].to_pylist())}. "
                "Give it the log's ids."
            )
        if len(twice := rows[rows.duplicated(KEY)]):
            notes.append(
                f"{cells.sheet.name}: several rows of one item are added up, "
                f"for {examples(twice['item_id'])}."
            )
        counts.append(_added_up(rows))
    stock = pd.concat(counts).drop_duplicates(KEY, keep="last")
    named = stock["store_id"] != WHOLE_SHOP
    if by_store and named.any():
        return _in_known_stores(stock, files[-1].sheet.name, facts, notes)
    if named.any() and (facts.stores or stock["store_id"].nunique() > 1):
        notes.append(
            "Many sales name no store, so all of them are set against the stock of "
            f"{examples(stock['store_id'][named])} together."
        )
    return _added_up(stock.assign(store_id=WHOLE_SHOP)).assign(store=-1)


def keys_of(cells: Cells, facts: Facts) -> pd.DataFrame:
    """Each row's item and store, spelled as in the log if it has them."""
    item, items, sheet = cells.item, cells.items, cells.sheet
    rows = pd.DataFrame({"item": item, "item_id": cells.keys.to_pandas(), "store_id": WHOLE_SHOP})
    rows["item_name"] = cells.names.to_pandas() if "name" in sheet else pd.Series(dtype="str")
    for name in ("item_id", "item_name"):
        rows[name] = items[name].to_pandas().reindex(item).reset_index(drop=True).fillna(rows[name])
    if "store" in sheet:
        rows["store_id"] = sheet.per_row("store", _spelled(sheet.values["store"], facts))
    return rows


def terms_of(cells: Cells) -> Columns:
    supplier = cells.sheet.text("supplier").to_pandas() if "supplier" in cells.sheet else None
    pack = cells.numbers("pack_size", 0)
    return {
        "lead_time_days": np.ceil(cells.numbers("lead_time_days", 0, LONGEST_LEAD_DAYS)),
        "pack_size": np.where(pack > 0, pack, np.nan),
        "min_order": cells.numbers("min_order", 0),
        "supplier": pd.Series(supplier, range(cells.sheet.rows), "str").replace("", None),
        "unit_cost": cells.numbers("unit_cost", 0),
    }


def _spelled(stores: pa.Array, facts: Facts) -> np.ndarray:
    store = find(stores, pa.array(facts.stores, pa.string()))
    return np.array(
        [
            facts.stores[at] if at >= 0 else text
            for at, text in zip(store, stores.to_pylist(), strict=True)
        ],
        object,
    )


def _counts(cells: Cells, facts: Facts) -> pd.DataFrame:
    sheet = cells.sheet
    rows = keys_of(cells, facts).assign(**terms_of(cells), on_order=cells.numbers("on_order"))
    if "counted" in sheet:  # a history of counts, of which the latest holds
        rows["day"] = cells.days("counted")[0]
    columns = sheet.slots("on_hand")
    stores = _spelled(pa.array([sheet.columns[each] for each in columns]), facts)
    parts = [rows.assign(on_hand=cells.numbers(each))[cells.real] for each in columns]
    if len(columns) > 1:
        parts = [part.assign(store_id=store) for part, store in zip(parts, stores, strict=True)]
    rows = pd.concat(parts).dropna(subset="on_hand").astype({"store_id": "str"})
    if "day" in rows:
        rows = rows[
            rows.pop("day").pipe(
                lambda day: day == day.groupby([rows[name] for name in KEY]).transform("max")
            )
        ]
    return rows


def _added_up(rows: pd.DataFrame) -> pd.DataFrame:
    """A store that is below zero takes nothing from the others."""
    if not rows.duplicated(KEY).any():
        return rows
    firsts = dict.fromkeys(("item", "item_name", *TERMS), "first")
    rows = rows.assign(on_hand=rows["on_hand"].clip(lower=0))
    return rows.groupby(KEY, as_index=False).agg(firsts | {"on_hand": "sum", "on_order": "sum"})


def _in_known_stores(
    stock: pd.DataFrame, name: str, facts: Facts, notes: list[str]
) -> pd.DataFrame:
    store = pd.Index(facts.stores).get_indexer(stock["store_id"])
    if (store < 0).any():
        problem = (
            f"{name} has stores that have sold nothing: {examples(stock['store_id'][store < 0])}."
        )
        problem += f" The log has {examples(facts.stores)}."
        if (store < 0).all():
            raise InputError(f"{problem} Give it the log's store ids.")
        notes.append(f"{problem} Nothing is ordered for the others.")
    return stock.assign(store=np.where(store < 0, NEW_STORE, store))
