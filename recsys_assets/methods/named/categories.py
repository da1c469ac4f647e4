"""A named list's category rules."""

import difflib
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import to_mask
from recsys_assets.compute.kernel import Array
from recsys_assets.errors import InputError
from recsys_assets.privacy import quoted
from recsys_assets.settings import NamedList

COLUMNS = ("category", "department")


def allowed_items(name: str, recipe: NamedList, items: pa.Table) -> Array:
    """Marks the items that the list may hold. A department's name serves as well, in any case."""
    columns = [items[column].combine_chunks().dictionary_encode() for column in COLUMNS]
    known = {_plain(text): text for each in columns for text in each.dictionary.to_pylist()}

    def within(wanted: tuple[str, ...]) -> Array:
        for text in wanted:
            if _plain(text) not in known:
                raise InputError(
                    f"lists.{name}: no item has the category '{text}'. {_hint(text, known)}"
                )
        keys, marked = {_plain(text) for text in wanted}, np.zeros(len(items), bool)
        for each in columns:
            matches = [_plain(text) in keys for text in each.dictionary.to_pylist()]
            marked |= to_mask(pc.take(pa.array(matches, pa.bool_()), each.indices))
        return marked

    barred = within(recipe.exclude_categories)
    return ~barred if recipe.categories is None else within(recipe.categories) & ~barred


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().casefold())


def _hint(text: str, known: dict[str, str]) -> str:
    if not known:
        return "The data has no categories: add a column `category` to the log or to an items file."
    wanted = _plain(text)
    close = difflib.get_close_matches(wanted, known, n=1, cutoff=0.75)
    close = close or sorted((key for key in known if wanted in key), key=len)
    close = close or difflib.get_close_matches(wanted, known, n=1, cutoff=0)
    nearest = known[close[0]]
    return f"Did you mean '{nearest}'?" + f" Write it as [{quoted(nearest)}]." * ("," in nearest)
