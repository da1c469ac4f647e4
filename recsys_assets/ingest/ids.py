"""Ids stay the text they were, but for what spreadsheets and databases do to them."""

import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.ingest.roles import plain
from recsys_assets.ingest.sheet import Sheet, to_mask

ID_ROLES = ("user", "item", "order")
# How databases, R and pandas write a missing user. An item may really be called this.
NOBODY = ["NULL", "null", "\\N", "NA", "N/A", "#N/A", "NaN", "nan", "<NA>"]
EXCLUDED = "\0excluded"  # stands in for the id of an excluded user, in the cache too


def tidy_ids(sheet: Sheet, role: str) -> pa.Array:
    ids = sheet.values[role]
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
    if role == "user":
        guests = ["0"] if plain(sheet.columns[role]) == "customeruserid" else []  # WooCommerce
        if pc.any(nobody := pc.is_in(ids, pa.array(NOBODY + guests))).as_py():
            ids = pc.if_else(nobody, "", ids)
        if pc.any(email := pc.match_substring_regex(ids, "@")).as_py():
            ids = pc.if_else(email, pc.utf8_lower(ids), ids)
    return _without_float_tails(ids, sheet.columns[role])


def _without_float_tails(ids: pa.Array, header: str) -> pa.Array:
    """17850.0 is 17850 in a column of whole numbers, but not beside a version such as 1.5."""
    if not (pc.any(pc.ends_with(ids, ".0")).as_py() or pc.any(pc.ends_with(ids, ",0")).as_py()):
        return ids
    whole = pc.or_(pc.match_substring_regex(ids, r"^(\d+([.,]0)?)?$"), pc.equal(ids, header))
    return pc.replace_substring_regex(ids, r"[.,]0$", "") if pc.all(whole).as_py() else ids
