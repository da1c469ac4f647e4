"""Reads quantities and prices with either decimal mark."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.kernel import Array
from recsys_assets.ingest.files import limits
from recsys_assets.ingest.files.sheet import Sheet

DECORATION = "[\\s'\u2019$€£¥₹]|^[A-Z]{3}|[A-Z]{3}$"  # currencies and digit spacing
SPELLED_WITH = {
    ".": r"[+-]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?([eE][+-]?\d+)?",
    ",": r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?",
}


def read_numbers(sheet: Sheet, role: str, decimal: str | None) -> Array:
    """The number in each distinct text of the column, or NaN."""
    readings = _readings(sheet, role)
    mark = _mark_shown(readings) or (decimal if sheet.delimiter else ".")
    for other in ("quantity", "price"):
        if not mark and other != role and other in sheet.values:
            mark = _mark_shown(_readings(sheet, other))
    if not mark:
        unclear = np.abs(readings["."] - readings[","]) > 0
        if sheet.delimiter == ",":  # such programs write 1.250 for one and a quarter
            unclear &= readings["."] > readings[","]
        sheet.refuse(role, unclear, 'fits both decimal marks. Set decimal = "." or decimal = ",".')
    return readings[mark or "."].astype(np.float32)


def _readings(sheet: Sheet, role: str) -> dict[str, Array]:
    text = pc.utf8_normalize(sheet.values[role], "NFKC").to_pandas()
    text = text.str.replace(DECORATION, "", regex=True)
    text = text.str.replace("\u2212", "-").str.replace(r"^\((.*)\)$|^(.*)-$", r"-\1\2", regex=True)
    readings = {}
    for mark, pattern in SPELLED_WITH.items():
        digits = text.str.replace("," if mark == "." else ".", "").str.replace(mark, ".")
        fits = text.str.fullmatch(pattern) & text.str.match(r"[+-]?[.,]?\d")
        numbers = pa.array(digits.where(fits)).cast(pa.float64()).to_numpy(zero_copy_only=False)
        readings[mark] = np.where(np.abs(numbers) < limits.LARGEST_NUMBER, numbers, np.nan)
    return readings


def _mark_shown(readings: dict[str, Array]) -> str | None:
    """The mark under which more of the column can be read."""
    point, comma = (np.isfinite(readings[mark]).sum() for mark in ".,")
    return None if point == comma else "." if point > comma else ","
