"""Ids stay the text they were, but for what spreadsheets and databases do to them."""

import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import replace_matches, to_mask
from recsys_assets.ingest.files.roles import plain
from recsys_assets.ingest.files.sheet import Sheet

ID_ROLES = ("user", "item", "order")
# How databases, R and pandas write a missing user. An item may really be called this.
NOBODY = r"null|none|\\N|#?n/?a|nan|<na>|guest|anonymous|-"
EXCLUDED = "\0excluded"  # stands in for the id of an excluded user, in the cache too


def tidy_ids(sheet: Sheet, role: str) -> pa.Array:
    ids = sheet.values[role]
    if _all_long_and_plain(ids):
        return ids
    sheet.refuse(
        role,
        to_mask(pc.match_substring_regex(ids, r"^\d([.,]\d+)?[eE]\+\d+$")),
        "is a long number that a spreadsheet has rounded, so different ids look alike. "
        "Export the file again with that column as text.",
    )
    sheet.refuse(
        role,
        to_mask(pc.match_substring_regex(ids, "\n")),
        "runs over several lines. Look for a quotation mark that is never closed.",
    )
    if role != "user":
        ids = replace_matches(ids, r"^\\N$", "")
        return _without_float_tails(ids) if _all_whole(ids, sheet.columns[role]) else ids
    woocommerce_guest = "|0" if plain(sheet.columns[role]) == "customeruserid" else ""
    ids = replace_matches(_without_float_tails(ids), f"(?i)^({NOBODY}{woocommerce_guest})$", "")
    if pc.any(email := pc.match_substring_regex(ids, "@")).as_py():
        return pc.if_else(email, pc.utf8_lower(ids), ids)
    return ids


def _all_long_and_plain(ids: pa.Array) -> bool:
    """No rule touches a long run of letters and digits, and hashed ids come by the million."""
    long = pc.all(pc.greater(pc.binary_length(ids), len("anonymous"))).as_py()
    return bool(long) and ids.buffers()[2].to_pybytes().isalnum()


def _all_whole(ids: pa.Array, header: str) -> bool:
    """Beside an item 1.5, the item 1.0 is a version and no float."""
    whole = pc.match_substring_regex(ids, r"^(\d+([.,]0)?)?$")
    return bool(pc.all(pc.or_(whole, pc.equal(ids, header))).as_py())


def _without_float_tails(ids: pa.Array) -> pa.Array:
    return replace_matches(ids, r"^(\d+)[.,]0$", r"\1")
