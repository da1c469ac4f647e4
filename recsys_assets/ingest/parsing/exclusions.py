"""The users to erase, however they are spelled and whichever id of theirs is listed."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import replace_matches, to_mask
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sampling import hash_text
from recsys_assets.compute.texts import LONG_TEXT
from recsys_assets.ingest.columns.vocabulary import is_contact
from recsys_assets.ingest.parsing.listings import Listing
from recsys_assets.ingest.sheets.ids import EXCLUDED
from recsys_assets.ingest.sheets.sheet import Sheet

# Among a sheet's readings: hashes of all ids on its erased rows, and of those that it lost only
# because another file has them beside an excluded one.
SEEN, BORROWED = "ids seen", "ids borrowed"
NO_HASHES = np.empty(0, np.uint64)
MOST_SHOWN = 5
SPELLINGS = {r"\p{Cf}": "", r"^.*<(.+@.+)>$|^mailto:": r"\1", r"^'?(\d+)\.0$": r"\1"}
NUMBER_OR_UUID = r"^'?[\d+(][\d ().-]{7,}$|^\d{1,3}(,\d{3})+$|^\{?\w{8}(-\w{4}){3}-\w{12}\}?$"


def loosely(ids: pa.Array) -> pa.Array:
    """Without what spreadsheets and typing change: letter case, leading zeros, a phone's
    spacing."""
    if not pc.all(pc.ascii_is_alnum(ids), min_count=0).as_py():
        for pattern, plainly in SPELLINGS.items():
            ids = replace_matches(pc.utf8_normalize(ids, "NFKC"), pattern, plainly)
        is_number = pc.match_substring_regex(ids, NUMBER_OR_UUID)
        ids = pc.if_else(is_number, pc.replace_substring_regex(ids, r"\W", ""), ids)
    # A phone number is the same with and without its country's code.
    ids = replace_matches(pc.utf8_lower(ids), r"^\d{1,3}(\d{10})$", r"\1")
    trimmed = pc.utf8_ltrim(ids, "'#+0")
    return pc.if_else(pc.equal(trimmed, ""), ids, trimmed)


class Exclusions:
    def __init__(self, listings: Sequence[Listing]) -> None:
        self.listings = listings
        cells = [loosely(column) for listing in listings for column in listing.columns]
        entries = pa.chunked_array([each.cast(LONG_TEXT) for each in cells], LONG_TEXT).unique()
        self.entries = entries.filter(pc.not_equal(entries, ""))
        self.seen = NO_HASHES

    def __bool__(self) -> bool:
        return len(self.entries) > 0

    def erase_listed(self, sheet: Sheet) -> None:
        """Erase the listed ids, and every other id on their rows."""
        if not self or not (slots := sheet.slots("user")):
            return
        keys = {slot: loosely(sheet.values[slot]) for slot in slots}
        listed = {slot: to_mask(pc.is_in(keys[slot], self.entries)) for slot in slots}
        rows, seen = np.any([sheet.per_row(slot, listed[slot]) for slot in slots], axis=0), []
        for slot in slots:
            beside = np.zeros(len(keys[slot]), bool)
            beside[sheet.codes[slot][rows]] = True
            erased = listed[slot] | (beside & ~sheet.flags(slot, ["", "0", "-1"]))  # not all guests
            seen.append(
                hash_text(keys[slot].filter(erased if _is_personal(sheet, slot) else listed[slot]))
            )
            sheet.values[slot] = pc.if_else(erased, EXCLUDED, sheet.values[slot])
        sheet.readings[SEEN] = np.concatenate(seen)

    def learn(self, sheets: Iterable[Sheet]) -> None:
        """A file of customers may give the number of someone who is listed by their address."""
        seen = [sheet.readings.get(SEEN, NO_HASHES) for sheet in sheets]
        self.seen = np.unique(np.concatenate([NO_HASHES, *seen]))

    def erase_linked(self, sheet: Sheet) -> bool:
        """Erase the ids that were learnt. Returns whether the sheet had any."""
        found = [NO_HASHES]
        for slot in sheet.slots("user") if len(self.links) else ():
            hashes = hash_text(loosely(sheet.values[slot]))
            if _is_personal(sheet, slot) and (erased := np.isin(hashes, self.seen)).any():
                sheet.values[slot] = pc.if_else(erased, EXCLUDED, sheet.values[slot])
                found.append(hashes[erased])
        if found[1:]:
            sheet.readings[BORROWED] = np.concatenate(
                [sheet.readings.get(BORROWED, NO_HASHES), *found]
            )
        return bool(found[1:])

    def erased_too_much(self, sheet: Sheet) -> bool:
        """As when the file that linked two ids has been corrected."""
        return BORROWED in sheet.readings and not np.isin(sheet.readings[BORROWED], self.seen).all()

    def covers(self, ids: pa.Array) -> Array:
        coded = ids.dictionary_encode()
        keys = loosely(coded.dictionary)
        covered = to_mask(pc.is_in(keys, self.entries)) | np.isin(hash_text(keys), self.seen)
        return covered[coded.indices.to_numpy()]

    def notes(self) -> list[str]:
        """By line, since the manifest repeats the notes and must not hold these ids."""
        notes = []
        for listing in self.listings:
            filled = np.any([to_mask(pc.not_equal(cells, "")) for cells in listing.columns], axis=0)
            found = [np.isin(hash_text(loosely(cells)), self.seen) for cells in listing.columns]
            if len(lines := np.flatnonzero(filled & ~np.any(found, axis=0)) + listing.first_row):
                shown = ", ".join(map(str, lines[:MOST_SHOWN])) + ", ..." * (
                    len(lines) > MOST_SHOWN
                )
                notes.append(
                    f"{listing.name}: {len(lines):,} of its entries match "
                    f"nobody (line {shown}). If "
                    "that is a surprise, check that they are of the kind in the log's user column."
                )
        return notes

    @property
    def links(self) -> Array:
        """Hashes of the ids that are excluded without being listed."""
        return np.setdiff1d(self.seen, hash_text(self.entries)) if len(self.seen) else NO_HASHES


def _is_personal(sheet: Sheet, slot: str) -> bool:
    """Account 5 in a second column is not user 5 of another file."""
    name = sheet.columns[slot]
    return slot == "user" or is_contact(name) or bool(re.search("(?i)unique|^id$", name))
