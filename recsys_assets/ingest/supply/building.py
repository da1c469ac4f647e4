"""Makes the tables of supply from their sheets."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_assets.compute.segments import rows_of
from recsys_assets.errors import examples
from recsys_assets.facts import Facts, to_date
from recsys_assets.ingest.columns.vocabulary import TERMS
from recsys_assets.ingest.sheets.dates import NO_DAY
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.ingest.supply import levels
from recsys_assets.ingest.supply.cells import Cells
from recsys_assets.ingest.supply.levels import KEY, WHOLE_SHOP
from recsys_assets.ingest.supply.spans import read_spans
from recsys_assets.settings import Settings
from recsys_assets.storage import tables as t
from recsys_assets.storage.lazy import LazyTable

TABLES = (t.STOCK_LEVELS, t.INCOMING, t.STOCKOUTS, t.PROMOTIONS, t.SUPPLY_NOTES)
SELLING_DAYS = 91  # what has sold within these is expected in the stock file
MOST_UNPLACED = 0.1  # of those sales may name no store, for an order by store
GIVEN_UP_DAYS = 28  # overdue


def supply_tables(
    sheets: Mapping[str, Sequence[Sheet]],
    purchases: LazyTable,
    items: pa.Table,
    facts: Facts,
    settings: Settings,
) -> tuple[pa.Table, ...]:
    """`sheets` are by purpose, the oldest first, with the catalogue as "items"."""
    files = {
        purpose: [Cells(sheet, items, settings) for sheet in own] for purpose, own in sheets.items()
    }
    counts = files["stock"] or [cells for cells in files["items"] if "on_hand" in cells.sheet]
    notes: list[str] = []
    stock_levels, incoming, new_stores = t.STOCK_LEVELS.empty(), t.INCOMING.empty(), []
    if counts:
        selling = _selling(purchases, facts)
        unplaced = selling["units"][selling["store"] < 0].sum()
        by_store = bool(facts.stores) and unplaced <= MOST_UNPLACED * selling["units"].sum()
        stock = levels.counted_stock(counts, facts, by_store, notes)
        if unplaced and (stock["store"] >= 0).any():
            notes.append(
                f"{unplaced:,.0f} unit(s) sold lately name no store, and are not ordered for."
            )
        if len(stock):
            new_stores = list(stock["store_id"][stock["store"] == levels.NEW_STORE].unique())
            stock = _with_uncounted(stock, selling, items, facts, notes)
            stock = _with_terms(stock, files["items"], facts, settings)
            incoming = _deliveries(
                stock, files["incoming"], _counted_on(counts[-1], facts, notes), facts, notes
            )
            stock["store_id"] = stock["store_id"].replace(WHOLE_SHOP, None)
            stock_levels = pa.Table.from_pandas(
                stock[list(t.STOCK_LEVELS.columns)], preserve_index=False
            )
    spans = [
        read_spans(table, files[table.name], facts, new_stores, notes)
        for table in (t.STOCKOUTS, t.PROMOTIONS)
    ]
    return stock_levels, incoming, *spans, pa.table({"note": pa.array(notes, pa.string())})


def _selling(purchases: LazyTable, facts: Facts) -> pd.DataFrame:
    """The items and stores with a recent sale, and their units."""
    parts = []
    for shard in purchases.shards():
        lines = shard.arrays("item", "store", "day", "units")
        parts.append(pd.DataFrame(rows_of(lines, lines["day"] > facts.last_day - SELLING_DAYS)))
    return pd.concat(parts).groupby(["item", "store"], as_index=False)["units"].sum()


def _with_uncounted(
    stock: pd.DataFrame, selling: pd.DataFrame, items: pa.Table, facts: Facts, notes: list[str]
) -> pd.DataFrame:
    """An item that sells and has no stock row gets one without a count. That is not zero."""
    selling = selling[["item", "store"]]
    by_store = (stock["store"] >= 0).any()
    selling = (
        selling[selling["store"] >= 0] if by_store else selling.assign(store=-1).drop_duplicates()
    )
    both = selling.merge(stock[["item", "store"]], how="left", indicator=True)
    missing = both[both.pop("_merge") == "left_only"].reset_index(drop=True)
    if len(missing):
        missing = missing.join(
            items.select(["item_id", "item_name"]).take(missing["item"].to_numpy()).to_pandas()
        )
        missing["store_id"] = np.array([*facts.stores, WHOLE_SHOP])[missing["store"]]
        names = (missing["item_id"] + " at " + missing["store_id"]).str.removesuffix(" at ")
        notes.append(
            f"{len(missing):,} item(s) sell and have no stock row, so their "
            f"order is left empty: {examples(names)}."
        )
        stock = pd.concat([stock, missing])
    stock = stock.sort_values(KEY, ignore_index=True)
    return stock.assign(stock_row=stock.index)


def _with_terms(
    stock: pd.DataFrame,
    catalogue: Sequence[Cells],
    facts: Facts,
    settings: Settings,
) -> pd.DataFrame:
    """The stock file's own come first, then the latest catalogue's, then the defaults."""
    for cells in reversed(catalogue):
        terms = levels.keys_of(cells, facts).assign(**levels.terms_of(cells))[cells.real]
        terms = terms.groupby("item_id")[list(TERMS)].first().reindex(stock["item_id"])
        stock = stock.fillna(terms.set_axis(stock.index))
    usual = {"lead_time_days": settings.lead_time_days, "pack_size": 1, "min_order": 0}
    return stock.fillna(usual).astype(
        {"lead_time_days": int, "supplier": "str", "item_name": "str"}
    )


def _counted_on(cells: Cells, facts: Facts, notes: list[str]) -> int:
    day = int(cells.days("counted")[0].max(initial=NO_DAY)) if "counted" in cells.sheet else NO_DAY
    if day != NO_DAY and abs(day - facts.last_day) > 7:
        notes.append(
            f"{cells.sheet.name} is from {to_date(day)}, but the log ends on {facts.last_date}. "
            "The order takes both to be of that last day."
        )
    return day


def _deliveries(
    stock: pd.DataFrame, files: Sequence[Cells], counted_on: int, facts: Facts, notes: list[str]
) -> pa.Table:
    """One without a date, or overdue, is taken to come when an order placed now would."""
    ordered = stock[stock["on_order"] > 0]
    parts = [] if files else [ordered.assign(units=ordered["on_order"], day=NO_DAY)]
    for cells in files:
        rows = levels.keys_of(cells, facts)
        rows = rows.assign(units=cells.numbers("on_order", 0), day=cells.days("arrival_date")[0])
        cells.refuse("on_order", rows["units"].isna().to_numpy(), "is no quantity. Fill it in.")
        rows["store_id"] = _destinations(
            cells, rows["store_id"], stock["store_id"][stock["on_hand"].notna()].unique()
        )
        rows = rows[cells.real].merge(stock[[*KEY, "stock_row", "lead_time_days"]], "left", KEY)
        overdue = (facts.last_day - rows["day"].astype(int)).where(rows["day"] != NO_DAY, -1)
        remarks = {
            "have no stock row, and are left out": rows["stock_row"].isna(),
            "came before the count, and are taken to be in it": (
                is_in := (rows["day"] > facts.last_day) & (rows["day"] < counted_on)
            ),
            "are overdue, and count as coming with this order": overdue.between(0, GIVEN_UP_DAYS),
            f"are overdue by more than {GIVEN_UP_DAYS} days, and are left out": overdue
            > GIVEN_UP_DAYS,
        }
        notes += [
            f"{cells.sheet.name}: deliveries of {examples(rows['item_id'][marked])} {remark}."
            for remark, marked in remarks.items()
            if marked.any()
        ]
        parts.append(rows[rows["stock_row"].notna() & ~is_in & (overdue <= GIVEN_UP_DAYS)])
    rows = pd.concat(parts)
    rows["day"] = rows["day"].where(
        rows["day"] > facts.last_day, facts.last_day + 1 + rows["lead_time_days"]
    )
    rows = rows[list(t.INCOMING.columns)].astype({"stock_row": int, "day": int})
    return pa.Table.from_pandas(rows.sort_values(list(rows)), preserve_index=False)


def _destinations(cells: Cells, named: pd.Series, stores: Sequence[str]) -> pd.Series | str:
    if list(stores) == [WHOLE_SHOP] or (len(stores) == 1 and (named == WHOLE_SHOP).all()):
        return stores[0]
    unknown = ~named.isin(stores).to_numpy()
    slot, problem = (
        ("store", "is no store") if "store" in cells.sheet else ("on_order", "has no store_id")
    )
    cells.refuse(slot, unknown, f"{problem}. The stock is counted in {examples(stores)}.")
    return named
