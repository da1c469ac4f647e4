"""Finds the columns of a file of supply, and reads it as a sheet."""

from recsys_assets.errors import InputError
from recsys_assets.ingest.columns import doubts, vocabulary
from recsys_assets.ingest.columns.heading import Heading
from recsys_assets.ingest.columns.kinds import Kind
from recsys_assets.ingest.parsing.parse import read_columns
from recsys_assets.ingest.sheets.ids import refuse_damaged
from recsys_assets.ingest.sheets.sheet import Sheet, slot
from recsys_assets.settings import Settings

KEYS = {
    "item": vocabulary.ITEM,
    "name": vocabulary.ITEMS["name"],
    "store": f"{vocabulary.LOG['store']} location warehouse",
}
SPAN = {
    "start_date": "start(_date|s)? from(_date)? (date|valid)_from",
    "end_date": "end(_date|s)? (to|until)(_date)? (date|valid)_(to|until)",
}
KINDS = {
    "stock": Kind(
        "stock", KEYS | {"on_hand": vocabulary.ON_HAND, "counted": "date as_of"} | vocabulary.TERMS
    ),
    "incoming": Kind(
        "incoming",
        KEYS
        | {
            "on_order": vocabulary.LOG["quantity"],
            "arrival_date": "arrival(_date)? (expected|delivery|due)(_date|_on|_at)? eta date",
        },
    ),
    "stockouts": Kind("stockouts", KEYS | SPAN),
    "promotions": Kind(
        "promotions",
        KEYS
        | SPAN
        | {"kind": "kind (promo(tion)?_)?type", "discount": "discount(_pct|_percent|_rate)?"},
    ),
}
NEEDED = {
    "stock": ["on_hand"],
    "incoming": ["on_order", "arrival_date"],
    "stockouts": [*SPAN],
    "promotions": [*SPAN],
}


def read_sheet(heading: Heading, purpose: str, settings: Settings) -> Sheet:
    grid, kind, (system, layout) = heading.grid, KINDS[purpose], heading.recognised
    layout = (
        layout if layout and purpose == "stock" and layout.holds in ("stock", "items") else None
    )
    found = heading.find(kind.names, layout)
    slots = heading.slots({role: columns[:1] for role, columns in found.items()})
    if layout and "store" not in found and (before := heading.named(layout.stores_after)):
        slots |= {
            slot("on_hand", n): at for n, at in enumerate(range(before[0] + 1, len(grid.header)))
        }
    missing = [role for role in NEEDED[purpose] if role not in slots]
    if missing := ["item_id"] * (not found.keys() & {"item", "name"}) + missing:
        names = " or ".join(missing).replace("on_order", "quantity")
        raise InputError(
            f"{grid.name} has no column {names}. {doubts.list_columns(grid)} Rename the right one."
        )
    if purpose == "stock" and not layout and heading.named("(user|customer|order)_id"):
        raise InputError(
            f"{grid.name} has customers or orders, so it is no count of stock. Rename the file."
        )
    sheet = read_columns(grid, kind, slots, settings)
    if "item" in sheet:
        refuse_damaged(sheet, "item")
    if layout and layout.prepare:
        layout.prepare(sheet)
    sheet.system = system if layout else ""
    return sheet
