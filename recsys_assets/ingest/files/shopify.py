"""What is particular to Shopify's exports of orders and of products."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute import segments
from recsys_assets.compute.arrow import to_mask
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.ingest.files.roles import plain
from recsys_assets.ingest.files.sheet import Sheet

FEE_NAME = r"^tip$|\b(shipping|package|order|delivery) (protection|insurance)\b"
OF_THE_VARIANT = ("variant", "option", "costperitem")  # how those columns' names start
WITHDRAWN = ("archived", "draft")


def fee_names(orders: Sheet) -> Array:
    """Marks the distinct names that are tips or insurance, which apps add as line items."""
    return to_mask(pc.match_substring_regex(orders.values["name"], FEE_NAME, ignore_case=True))


def complete_variants(products: Sheet, codes: Columns) -> None:
    """What holds for a whole product stands only on the row of its first variant."""
    starts = segments.run_starts(codes["family"])
    first_row = np.repeat(starts[:-1], np.diff(starts))
    for role, column in products.columns.items():
        if role != "item" and not plain(column).startswith(OF_THE_VARIANT):
            blank = products.per_row(role, products.flags(role, [""]))
            codes[role] = np.where(blank, codes[role][first_row], codes[role])
    # A shop may have filled in either of Type and Product Category.
    if {"category", "department"} <= codes.keys() and products.flags("category", [""]).all():
        for by_role in (codes, products.values, products.columns):
            by_role["category"] = by_role.pop("department")  # type: ignore[assignment]


def titles(names: pa.Array) -> pa.Array:
    """The orders export names a variant "Title - 1kg"."""
    return pc.replace_substring_regex(names, r"^(.*) - .*$", r"\1")


def withdrawn(item_ids: pa.Array, catalogue: Sequence[Sheet]) -> list[int]:
    """The items that are listed only as archived or draft: a draft copy may share a live SKU."""
    off, on_sale = np.zeros((2, len(item_ids)), bool)
    for sheet in (each for each in catalogue if "status" in each.values):
        keys = sheet.text("item")
        if "name" in sheet.values:  # without a SKU, an item's id is its name
            keys = pc.if_else(pc.equal(keys, ""), sheet.text("name"), keys)
        is_off = sheet.per_row("status", sheet.flags("status", WITHDRAWN))
        for found, rows in ((off, is_off), (on_sale, ~is_off)):
            for spelling in (item_ids, titles(item_ids)):
                found |= to_mask(pc.is_in(spelling, keys.filter(rows)))
    return np.flatnonzero(off & ~on_sale).tolist()
