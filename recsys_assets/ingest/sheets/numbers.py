"""Reads quantities and prices with either decimal mark."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import to_mask
from recsys_assets.compute.kernel import Array
from recsys_assets.ingest.files import limits
from recsys_assets.ingest.sheets.sheet import Sheet, role_of

COUNTS, AMOUNTS = ("quantity", "returned"), ("price", "total")
# These may carry a unit too, but are read only when they are needed.
MEASURES = ("on_hand", "on_order", "pack_size", "min_order", "lead_time_days")
DECORATION = "[\\s'\u2019$€£¥₹₽₩₺%]|^[A-Z]{3}|[A-Z]{3}$"  # currencies and digit spacing
SPELLED_WITH = {
    ".": r"[+-]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?([eE][+-]?\d+)?",
    ",": r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?",
}
UNIT = r"(?i)^[x\xd7] ?| ?(\p{L}+\.?|\xd7)$"
# So that 350 g and 0.35 kg add up: the small units, in kilograms, litres and pounds.
SMALL_UNITS = {r"g|gr|grams?|ml": 1e-3, "cl": 1e-2, "oz": 1 / 16}
MULTIPLES = {"doz|dozen": 12, "k": 1000, "weeks?|wks?": 7, "months?": 30}  # in units, or days


def read_numbers(sheet: Sheet, slot: str, decimal: str | None) -> Array:
    """The number in each distinct text of the column, or NaN."""
    readings = _readings(sheet, slot)
    mark = _mark_shown(readings) or (decimal if sheet.delimiter else ".")
    unclear = np.abs(readings["."] - readings[","]) > 0
    for other in ("quantity", "price"):
        if not mark and unclear.any() and other != slot and other in sheet:
            mark = _mark_shown(_readings(sheet, other))
    if not mark:
        if sheet.delimiter == ",":  # such programs write 1.250 for one and a quarter
            unclear &= readings["."] > readings[","]
        sheet.refuse(slot, unclear, 'fits both decimal marks. Set decimal = "." or decimal = ",".')
    return readings[mark or "."].astype(np.float32)


def _readings(sheet: Sheet, slot: str) -> dict[str, Array]:
    text, scale = pc.utf8_normalize(sheet.values[slot], "NFKC"), np.ones(len(sheet.values[slot]))
    if role_of(slot) in (*COUNTS, *MEASURES):
        for units, size in (SMALL_UNITS | MULTIPLES).items():
            scale[to_mask(pc.match_substring_regex(text, rf"(?i)\d ?({units})\.?$"))] = size
        text = pc.replace_substring_regex(text, UNIT, "")
    text = pc.replace_substring(pc.replace_substring_regex(text, DECORATION, ""), "\u2212", "-")
    text = pc.replace_substring_regex(text, r"^\((.*)\)$|^(.*)-$", r"-\1\2")
    has_digit, readings = pc.match_substring_regex(text, r"^[+-]?[.,]?\d"), {}
    for mark, pattern in SPELLED_WITH.items():
        digits = pc.replace_substring(text, "," if mark == "." else ".", "")
        fits = pc.and_(has_digit, pc.match_substring_regex(text, f"^({pattern})$"))
        spelled = pc.if_else(fits, pc.replace_substring(digits, mark, "."), None)
        numbers = spelled.cast(pa.float64()).to_numpy(zero_copy_only=False) * scale
        readings[mark] = np.where(np.abs(numbers) < limits.LARGEST_NUMBER, numbers, np.nan)
    return readings


def _mark_shown(readings: dict[str, Array]) -> str | None:
    """The mark under which more of the column can be read."""
    point, comma = (np.isfinite(readings[mark]).sum() for mark in ".,")
    return None if point == comma else "." if point > comma else ","
