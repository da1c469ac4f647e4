"""What to say of a table whose columns leave a doubt, and the settings that settle it."""

import re
from itertools import chain
from statistics import median

from recsys_assets.errors import InputError
from recsys_assets.ingest.columns import vocabulary
from recsys_assets.ingest.columns.heading import Found, Heading
from recsys_assets.ingest.files.grid import Grid
from recsys_assets.ingest.files.text import WINDOWS
from recsys_assets.ingest.sheets.dates import is_written_date, may_be_date
from recsys_assets.ingest.sheets.sheet import plain
from recsys_assets.privacy import quoted

MOST_COLUMNS_SHOWN = 80
USUAL_NAME = {"date": "date", "item": "item_id", "user": "user_id"}
# Columns of numbers that are nobody's id.
NO_PERSON = """store|shop|branch|till|regist|termin|cashier|employ|staff|seller|vendor|supplier
    |amount|price|cost|sales|revenue|profit|tax|discount|weight|stock|hand|line|row|index|unnamed|age
    |hour|day|week|month|year|date|time|zip|post|rating|score|categ|class|group|type|size|promo|qty
    |quant|unit|^count|block|table|locat|region|batch|lot|total"""
LEAST_PEOPLE, MOST_USUAL_UNITS = 3, 9


def missing_columns(heading: Heading, found: Found) -> str:
    grid = heading.grid
    if not any(cell.strip() for cell in grid.header):
        return f"{grid.name} is empty. Export it again or remove it."
    mostly_values = not found and 2 * sum(map(_is_value, grid.header)) >= len(grid.header)
    if mostly_values or any(map(is_written_date, grid.header)):
        return (
            f"{grid.name} has no header row, or has dates in it. It needs a first line that names "
            "its columns, such as date,user_id,item_id, and then one row per item bought."
        )
    has = {*found, *["item"] * ("name" in found), *["date"] * ("day" in found)}
    missing = [role for role in ("date", "item", "user") if role not in has]
    if (
        "order" in found
        and "item" in missing
        and not any(map(may_be_date, chain(*grid.sample[:5])))
    ):
        missing = ["item"]  # these are lines, and a file of orders may have the rest
    taken = {at for columns in found.values() for at in columns}
    lines = "".join(
        f"\n  columns.{role} = {quoted(_likeliest(grid, role, taken))}" for role in missing
    )
    lacks = " or ".join(f"{role} column (such as {USUAL_NAME[role]})" for role in missing)
    return (
        f"{grid.name} has no {lacks}. {list_columns(grid)} Name the "
        f"right ones in recsys.toml:{lines}\n"
        f'If the file holds no purchases:\n  files.{quoted(grid.name)} = "ignore"'
    )


def list_columns(grid: Grid) -> str:
    shown = [name[:60] for name in grid.header[:MOST_COLUMNS_SHOWN] if name.strip()]
    more = ", ..." * (len(grid.header) > MOST_COLUMNS_SHOWN)
    in_doubt = grid.encoding == WINDOWS and not "".join(shown).isascii()
    garbled = " If they look garbled, set `encoding`." * in_doubt
    return f"Its columns are: {', '.join(shown)}{more}.{garbled}"


def _is_value(cell: str) -> bool:
    return bool(re.fullmatch(r"[\d.,-]+|\S+@\S+|\w{0,4}\d+", cell.strip()))


def _likeliest(grid: Grid, role: str, taken: set[int]) -> str:
    def fits(at: int) -> bool:
        if role == "date":
            return any(map(may_be_date, grid.cells(at)[:5]))
        return bool(re.search(vocabulary.HINTS[role], plain(grid.header[at])))

    free = (at for at in range(len(grid.header)) if at not in taken)
    return next((grid.header[at].strip() for at in free if fits(at)), "...")


def may_be_purchases(heading: Heading, found: Found) -> bool:
    """Of a worksheet that fits no kind: whether it would be wrong to pass over it in silence."""
    grid = heading.grid
    rows = [grid.header, *grid.sample[:5]]
    has_dates = any(may_be_date(cell.strip()) for row in rows for cell in row)
    has_roles = found.keys() & {"user", "item", "date", "order", "quantity"}
    return has_dates or bool(has_roles)


def unnamed_user(heading: Heading, found: Found) -> str:
    """For a log without a user column: a message if another column may be that, or else nothing."""
    grid, taken = heading.grid, {at for columns in found.values() for at in columns}
    explained = [found[role][0] for role in ("item", "name", "date") if role in found]
    for at, name in enumerate(grid.header):
        cells = grid.cells(at)
        if at in taken or not cells or re.search(NO_PERSON, plain(name), re.VERBOSE):
            continue
        are_ids = all(re.fullmatch(r"\S+@\S+|[\w-]*\d[\w-]*", cell) for cell in cells)
        repeats = LEAST_PEOPLE <= len(set(cells)) < len(cells)
        by_content = are_ids and repeats and not any(_follows(grid, at, key) for key in explained)
        if by_content or re.search(vocabulary.HINTS["user"], plain(name)):
            return (
                f"{grid.name} has no user column (such as user_id), but '{name}' may be one. "
                f'{list_columns(grid)} Say which in recsys.toml, or "" for none:\n'
                f"  columns.user = {quoted(name.strip())}"
            )
    return ""


def _varies(grid: Grid, column: int, key: int) -> bool:
    """Whether one key has several values in that column."""
    pairs = {(row[key], row[column]) for row in grid.sample if len(row) > max(key, column)}
    return len(pairs) > len(dict(pairs))


def _follows(grid: Grid, column: int, key: int) -> bool:
    """Whether it only describes the key, as a brand's number describes the item."""
    return not _varies(grid, column, key) and len(set(grid.cells(key))) < len(grid.cells(key))


def refuse_unnamed_quantity(heading: Heading, found: Found) -> None:
    """A column such as Amount may be money or units. Small whole numbers fit both."""
    grid, item = heading.grid, (found.get("item") or found.get("name") or [0])[0]
    for at in heading.named(f"{vocabulary.PERHAPS_QUANTITY} {vocabulary.WEIGHT}"):
        name, cells = grid.header[at], grid.cells(at)
        whole = [abs(float(cell)) for cell in cells if re.fullmatch(r"-?\d+(\.0)?", cell)]
        if vocabulary.is_among(name, vocabulary.WEIGHT):  # a product's own is always the same
            fits = _varies(grid, at, item)
        else:
            is_small = whole and (
                median(whole) <= MOST_USUAL_UNITS or not found.keys() & {"user", "order"}
            )
            fits = bool(is_small) and len(whole) == len(cells) and set(whole) != {1}
        if fits:
            raise InputError(
                f"{heading.grid.name} has no quantity column, but '{name}' may be the units sold. "
                f'Say which in recsys.toml, or "" if each row is one unit:\n'
                f"  columns.quantity = {quoted(name.strip())}"
            )
