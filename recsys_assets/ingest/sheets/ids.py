"""Ids stay the text they were, but for what spreadsheets and databases do to them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import replace_matches, to_mask
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.texts import are_alphanumeric
from recsys_assets.ingest.sheets.sheet import Sheet, role_of

ID_ROLES = ("user", "item", "listing", "order", "store")
# How databases, R, pandas and tills write a missing user. An item may really be called this.
NOBODY = (
    r"null|none|\\N|#?n/?a|nan|<na>|guest|anonymous|unknown|walk[ -]?in( customer)?|-|\+?0{7,}"
    r"|(no[-_.]?e?mail|no[-_.]?reply|none|guest|unknown)@.*"
)
EXCLUDED = "\0excluded"  # stands in for the id of an excluded user, in the cache too
DAMAGED = "damaged "  # before a slot, names the reading that marks a column with such ids
DAMAGE = {
    "is a long number that a spreadsheet has rounded, so different ids look alike. "
    "Export the file again with that column as text.": r"^\d([.,]\d+)?[eE]\+\d+$",
    "runs over several lines. Look for a quotation mark that is never closed.": "\n",
}


def tidy_ids(sheet: Sheet, slot: str) -> pa.Array:
    ids = sheet.values[slot]
    if _all_long_and_plain(ids):
        return ids
    ids = replace_matches(ids, r'^="(.*)"$', r"\1")  # how exports keep Excel off their digits
    if role_of(slot) != "user":
        ids = replace_matches(ids, r"^\\N$", "")
        return _without_float_tails(ids) if _all_whole(ids, sheet.columns[slot]) else ids
    ids = replace_matches(_without_float_tails(ids), f"(?i)^({NOBODY})$", "")
    if pc.any(email := pc.match_substring_regex(ids, "@")).as_py():
        return pc.if_else(email, pc.utf8_lower(ids), ids)
    return ids


def damage(sheet: Sheet, slot: str) -> dict[str, Array]:
    """Marks the ids that cannot be used, by what is wrong with them. Empty if all are sound."""
    ids = sheet.values[slot]
    found = (
        {}
        if _all_long_and_plain(ids)
        else {
            problem: to_mask(pc.match_substring_regex(ids, pattern))
            for problem, pattern in DAMAGE.items()
        }
    )
    return {problem: marked for problem, marked in found.items() if marked.any()}


def refuse_damaged(sheet: Sheet, slot: str) -> None:
    for problem, marked in damage(sheet, slot).items():
        sheet.refuse(slot, marked, problem)


def blank_damaged(sheet: Sheet, slot: str) -> None:
    sheet.values[slot] = pc.if_else(
        np.any(list(damage(sheet, slot).values()), axis=0), "", sheet.values[slot]
    )


def _all_long_and_plain(ids: pa.Array) -> bool:
    """No rule touches a long run of letters and digits, and hashed ids come by the million."""
    long = pc.all(pc.greater(pc.binary_length(ids), len("anonymous"))).as_py()
    long = long and not pc.any(pc.starts_with(ids, "0000000")).as_py()
    return bool(long) and are_alphanumeric(ids)


def _all_whole(ids: pa.Array, header: str) -> bool:
    """Beside an item 1.5, the item 1.0 is a version and no float."""
    whole = pc.match_substring_regex(ids, r"^(\d+([.,]0+)?)?$")
    return bool(pc.all(pc.or_(whole, pc.equal(ids, header))).as_py())


def _without_float_tails(ids: pa.Array) -> pa.Array:
    """As of a float or a database's decimal. Three zeros may be those of 17.000, so they stay."""
    return replace_matches(ids, r"^(\d+)[.,](00?|0{4,})$", r"\1")
