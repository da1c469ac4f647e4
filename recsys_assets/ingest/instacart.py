"""Instacart's six files: numbered orders with weekdays, hours and gaps, but no dates."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute import segments
from recsys_assets.compute.arrow import take_or_null
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.errors import InputError
from recsys_assets.facts import Facts
from recsys_assets.ingest.catalogue import Catalogue
from recsys_assets.ingest.columns import doubts
from recsys_assets.ingest.columns.kinds import Kind
from recsys_assets.ingest.files import names
from recsys_assets.ingest.files.grid import Workspace
from recsys_assets.ingest.files.raw_file import RawFile
from recsys_assets.ingest.files.raw_files import RawFiles, use_chosen
from recsys_assets.ingest.log import Log, require_purchases
from recsys_assets.ingest.parsing.cache import SheetCache
from recsys_assets.ingest.parsing.parse import headings, read_columns, require_readable
from recsys_assets.ingest.profiles import user_table
from recsys_assets.ingest.rows import Pieces, Rows, numbers_among, occurs
from recsys_assets.ingest.sheets.ids import EXCLUDED
from recsys_assets.ingest.sheets.numbers import read_numbers
from recsys_assets.ingest.sheets.sheet import Sheet, unite
from recsys_assets.settings import Settings


def _kind(label: str, **columns: str) -> Kind:
    return Kind(label, columns)


LINES = _kind("purchases", order="order_id", item="product_id", position="add_to_cart_order")
FILES = {
    "orders": _kind(
        "orders",
        order="order_id",
        user="user_id",
        part="eval_set",
        number="order_number",
        dow="order_dow",
        hour="order_hour_of_day",
        gap="days_since_prior_order",
    ),
    "order_products_prior": LINES,
    "order_products_train": LINES,
    "products": _kind(
        "item attributes",
        item="product_id",
        name="product_name",
        category="aisle_id",
        department="department_id",
    ),
    "aisles": _kind("aisle names", key="aisle_id", name="aisle"),
    "departments": _kind("department names", key="department_id", name="department"),
}
RANGES = {"number": (1, 10**6), "dow": (0, 6), "hour": (0, 23), "gap": (0, 10**5)}


def is_in(raw: RawFiles) -> bool:
    titles = {names.title(file.name) for file in raw.tables}
    has_lines = not titles.isdisjoint(name for name, kind in FILES.items() if kind is LINES)
    return has_lines or {"orders", "aisles", "departments"} <= titles


def read_instacart(cache: SheetCache) -> Log:
    sheets, facts = _load(cache)
    baskets = [sheets["order_products_prior"], sheets["order_products_train"]]
    user_ids, orders = _read_orders(sheets["orders"])
    row = orders.pop("row")
    item_ids, places = unite([sheet.values["item"] for sheet in baskets])
    parts = [
        piece
        for sheet, place in zip(baskets, places, strict=True)
        for piece in Pieces.of(_read_lines(sheet, place, sheets["orders"], row)).parts
    ]
    lines = Pieces(parts, cache.workspace.spill, Counter())
    facts.raw_rows = len(lines)
    lines.drop("no item", lambda rows: rows["item"] < 0)
    lines.drop("excluded user", lambda rows: rows["order"] < 0)
    lines.drop("in a test order", lambda rows: orders["is_target"][rows["order"]])
    facts.left_out = dict(lines.left_out)
    require_purchases(lines, facts)
    sold = lines.counts(lambda rows: rows["item"], len(item_ids)) > 0
    lines.translate("item", numbers_among(sold))

    def look_up_orders(rows: Rows) -> None:
        order = rows.columns.pop("order")
        for name in ("user", "order_number", "day"):
            rows.columns[name] = segments.look_up(orders[name], order)

    lines.each(look_up_orders)
    code = np.where(orders["is_target"], sheets["orders"].codes["order"][row], -1)
    target_ids = take_or_null(sheets["orders"].values["order"], code)
    catalogue = Catalogue([sheets["products"]], item_ids.filter(sold), np.ones(sold.sum(), bool))
    items = _item_table(catalogue, sheets)
    facts.warn("catalogue_matches", catalogue.warnings())
    if not orders["is_target"].any():
        facts.warn(
            "files_usable", ["orders.csv has no order with eval_set 'test', so none is predicted."]
        )
    users = user_table(user_ids, [])
    all_orders = pa.table(orders | {"order_id": target_ids})
    return Log(lines, users, items, facts, cache.settings.shards, all_orders)


def _load(cache: SheetCache) -> tuple[dict[str, Sheet], Facts]:
    raw, settings = cache.raw, cache.settings
    tables = [file for file in raw.tables if use_chosen(file.name, settings.files) != "ignore"]
    files = {names.title(file.name): file for file in tables}
    if missing := [
        name.replace("products_", "products__") + ".csv" for name in FILES if name not in files
    ]:
        raise InputError(f"{raw.folder.raw} has Instacart's layout but lacks {', '.join(missing)}.")
    if settings.as_of:
        raise InputError("The setting as_of needs dates, and Instacart's layout has none.")
    loaded = cache.load(used := [files[name] for name in FILES])
    sheets = {name: found[0] for name, found in zip(FILES, loaded, strict=True)}
    facts = Facts(layout="Instacart", has_dates=False, has_hours=True, basket_shape="kaggle")
    facts.files = [sheet.facts() for sheet in sheets.values()]
    others = [
        file
        for file in tables
        if file not in used and names.title(file.name) != "sample_submission"
    ]
    for file in others:
        require_readable(file)
    facts.warn("files_usable", [f"{file.name} is not one of Instacart's files." for file in others])
    return sheets, facts


def parse_own_file(file: RawFile, settings: Settings, workspace: Workspace) -> list[Sheet]:
    kind = FILES[names.title(file.name)]
    with headings(file, settings, workspace) as (heading, *_):
        found = {role: heading.named(name) for role, name in kind.names.items()}
        if missing := [kind.names[role] for role in found if not found[role]]:
            raise InputError(
                f"{file.name} has no column {' or '.join(missing)}. "
                f"{doubts.list_columns(heading.grid)}"
            )
        return [read_columns(heading.grid, kind, heading.slots(found), settings)]


def _whole_numbers(sheet: Sheet, role: str, among: Array) -> Array:
    low, high = RANGES.get(role, (0, 10**6))
    numbers = read_numbers(sheet, role, ".")
    if role == "gap":
        numbers[sheet.flags(role, ["", "na", "nan", "null"])] = 0
    bad = ~((numbers >= low) & (numbers <= high))
    sheet.refuse(role, bad, f"is not a number from {low} to {high}.", among)
    return sheet.per_row(role, np.nan_to_num(numbers).astype(np.int32))


def _read_orders(sheet: Sheet) -> tuple[pa.Array, Columns]:
    """The orders by user and number, each with its `row` in the file."""
    ids = sheet.values["user"]
    user_ids, (place,) = unite([pc.if_else(pc.equal(ids, EXCLUDED), "", ids)])
    filled = ~sheet.flags("order", [""])[sheet.codes["order"]]
    sheet.refuse("user", sheet.flags("user", [""]), "is blank. Every order needs a user.", filled)
    repeated = np.bincount(sheet.codes["order"], minlength=len(sheet.values["order"])) > 1
    sheet.refuse("order", repeated, "is listed more than once.", filled)
    known = ("prior", "train", "test")
    sheet.refuse("part", ~sheet.flags("part", known), "is not prior, train or test.", filled)
    columns = {role: _whole_numbers(sheet, role, filled) for role in RANGES}
    user = place[sheet.codes["user"]]
    row = np.flatnonzero(user >= 0)
    row = row[segments.order_by(user[row], columns["number"][row])]
    starts = segments.run_starts(user[row])
    number = segments.positions(starts) + 1
    elapsed = np.cumsum(columns["gap"][row])
    is_target = sheet.flags("part", ["test"])[sheet.codes["part"]][row]
    early = np.zeros(sheet.rows, bool)
    early[row[:-1]] = is_target[:-1] & (number[1:] > 1)
    sheet.refuse(
        "part", sheet.flags("part", ["test"]), "marks an order that is not the last.", early
    )
    return user_ids, {
        "user": user[row],
        "order_number": number,
        "day": (elapsed - elapsed[starts[:-1]][segments.owners(starts)]).astype(np.int32),
        "dow": columns["dow"][row],
        "hour": columns["hour"][row],
        "is_target": is_target,
        "row": row,
    }


def _read_lines(sheet: Sheet, items: Array, orders: Sheet, rows: Array) -> Columns:
    """`rows` are those of the orders that are kept, in their order."""
    item = sheet.per_row("item", items)
    ids, (listed, own) = unite([orders.values["order"], sheet.values["order"]])
    unknown = ~np.append(occurs(listed, len(ids)), False)[own]
    sheet.refuse("order", unknown, f"is not in {orders.name}.", item >= 0)
    number = np.full(len(ids) + 1, -1, np.int32)  # -1 stays for an excluded user's
    number[orders.per_row("order", listed)[rows]] = np.arange(len(rows))
    order = number[own]
    position = _whole_numbers(sheet, "position", item >= 0)
    return {"item": item, "order": sheet.per_row("order", order), "position": position}


def _item_table(catalogue: Catalogue, sheets: dict[str, Sheet]) -> pa.Table:
    items = catalogue.table()
    columns = dict(zip(items.column_names, items.columns, strict=True))
    columns["item_name"] = pc.replace_substring(items["item_name"], '\\"', '"')
    for role, file in (("category", "aisles"), ("department", "departments")):
        spelled = sheets[file].text("name").take(pc.index_in(items[role], sheets[file].text("key")))
        columns[role] = pc.coalesce(spelled, items[role])
    return pa.table(columns | {"listable": catalogue.has_id})
