"""What is particular to Shopify's exports of orders and of products."""

import numpy as np
import pyarrow.compute as pc

from recsys_assets.compute import segments
from recsys_assets.compute.arrow import to_mask
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.ingest.files.sheet import Sheet

FEE_NAME = r"^tip$|(shipping|package|order|delivery) (protection|insurance)"
WITHDRAWN = ("archived", "draft")


def fee_names(orders: Sheet) -> Array:
    """Marks the distinct names that are tips or insurance, which apps add as line items."""
    return to_mask(pc.match_substring_regex(orders.values["name"], FEE_NAME, ignore_case=True))


def complete_variants(products: Sheet, codes: Columns) -> None:
    """What holds for a whole product stands only on the row of its first variant."""
    starts = segments.run_starts(codes["family"])
    first_row = np.repeat(starts[:-1], np.diff(starts))
    for role in codes.keys() - {"item"}:
        blank = products.per_row(role, products.flags(role, [""]))
        codes[role] = np.where(blank, codes[role][first_row], codes[role])
    # A shop may have filled in either of Type and Product Category.
    if {"category", "department"} <= codes.keys() and products.flags("category", [""]).all():
        for by_role in (codes, products.values, products.columns):
            by_role["category"] = by_role.pop("department")  # type: ignore[assignment]


def withdrawn(products: Sheet) -> Array:
    """Marks the rows of products that are not on sale."""
    if "status" not in products.values:
        return np.zeros(products.rows, bool)
    return products.per_row("status", products.flags("status", WITHDRAWN))
