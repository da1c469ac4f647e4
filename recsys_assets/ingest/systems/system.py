"""What a shop system's module declares.

Names of columns are regular expressions, parted by spaces, the likeliest first. They match a whole
name, whatever its letter case, spaces and punctuation.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

from recsys_assets.ingest.sheets.sheet import Sheet


class Status(IntEnum):
    """Where a row has several, the highest holds."""

    UNSTATED = 0
    SALE = 1
    RETURN = 2  # a row of its own, which takes back earlier units
    NO_SALE = 3  # a view, or an order that may yet be paid
    VOID = 4  # final, so it holds whatever another export says


@dataclass(frozen=True)
class Layout:
    """One of the files that a system writes."""

    holds: Literal["purchases", "orders", "items", "stock", "ignore"]
    signature: str  # columns that it has, all of them
    columns: Mapping[str, str] = field(default_factory=dict)  # in place of a role's usual names
    prepare: Callable[[Sheet], None] | None = None  # mends the parsed sheet
    stores_after: str = ""  # without a column of stores, each column after this one is a store's
    refusal: str = ""  # why such a file cannot be used


@dataclass(frozen=True)
class System:
    name: str
    layouts: tuple[Layout, ...]
    statuses: Mapping[Status, str] = field(default_factory=dict)  # parted by commas
    date_order: str | None = None
    kaggle_file: str = ""  # with a log of this name, lists take the competition's shape
    # These hold in any file, since a query or a spreadsheet may have renamed some columns.
    names: Mapping[str, str] = field(default_factory=dict)  # by role, before the usual ones
    fee_names: str = ""  # a regular expression, in any letter case
    fee_codes: Mapping[str, str] = field(default_factory=dict)  # each with its description
    item_ids: str = ""  # a regular expression, by which to know the system when the names are gone
