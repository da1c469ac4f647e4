"""One person is one user, and one product is one item, whichever of its ids a row has."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sampling import hash_rows
from recsys_assets.facts import GUEST
from recsys_assets.ingest.columns.confirm import GUEST_NUMBERS
from recsys_assets.ingest.log import Rows, occurs
from recsys_assets.ingest.sheets.sheet import unite

FAR_BUSIER = 4


def _only_partner(keys: Array, partners: Array, size: int) -> Array:
    """For each key: the one partner that it is seen with, or -1. The last entry keeps -1 at -1."""
    both = (keys >= 0) & (partners >= 0)
    low, high = np.full(size + 1, np.iinfo(np.int32).max, np.int32), np.full(size + 1, -1, np.int32)
    np.minimum.at(low, keys[both], partners[both])
    np.maximum.at(high, keys[both], partners[both])
    return np.where(low == high, low, np.int32(-1))


def identify_users(rows: Rows, users: int, excluded: int) -> None:
    """A row without a user takes the one seen with its address or phone, or else that itself."""
    if "user" not in rows:
        rows.columns["user"] = np.full(len(rows), GUEST, np.int32)
    if "contact" in rows:
        user, contact = rows["user"], rows.columns.pop("contact")
        owner = _only_partner(contact, user, users)
        owner[excluded] = -1
        user = np.where(user < 0, contact, user)
        rows.columns["user"] = np.where(owner[user] >= 0, owner[user], user)


def free_guests(rows: Rows, ids: pa.Array) -> list[str]:
    """Customer 0 is every guest, unless the ids count up from it and it buys like the others."""
    notes = []
    for text in GUEST_NUMBERS:
        if (number := pc.index(ids, text).as_py()) < 0:
            continue
        purchases = segments.counts(rows["user"], len(ids))
        others = np.delete(purchases, number).max(initial=0)
        counts_up = text == "0" and pc.index(ids, "1").as_py() >= 0
        if purchases[number] > others * (FAR_BUSIER if counts_up else 1) and others:
            rows["user"][rows["user"] == number] = GUEST
            notes.append(f"User {text} has {purchases[number]:,} rows, and stands for all guests.")
    return notes


def has_one_order_each(rows: Rows) -> bool:
    known = rows["user"] >= 0
    orders = hash_rows(rows["user"][known], rows.get("order")[known], rows["day"][known])
    return len(np.unique(orders)) == len(np.unique(rows["user"][known]))


def identify_items(rows: Rows, texts: Mapping[str, pa.Array]) -> tuple[pa.Array, Array]:
    """Give a row without an id the one that its listing or name has elsewhere, or else that itself.

    Returns all ids, and which of them are real ids rather than names.
    """
    ids, item = texts["item"], rows["item"] if "item" in rows else rows.get("item").astype(np.int32)
    has_id = np.ones(len(ids), bool)
    for role in ("listing", "name"):
        if role in rows and (item < 0).any():
            known = _only_partner(rows[role], item, len(texts[role]))
            ids, (of_id, of_text) = unite([ids, texts[role]])
            of_id, of_text = (np.append(places, np.int32(-1)) for places in (of_id, of_text))
            real = np.append(of_id[:-1][has_id], of_text if role == "listing" else of_text[:0])
            has_id = occurs(real, len(ids))
            item = np.where(
                item >= 0, of_id[item], np.where(known >= 0, of_id[known], of_text)[rows[role]]
            )
    rows.columns["item"] = item
    rows.columns.pop("listing", None)
    return ids, has_id


def enough_buyers(rows: Rows, has_id: Array, min_buyers: int) -> Array:
    """A name such as "Engraving for A. Person" must not reach other users' lists."""
    if has_id.all():
        return has_id
    named = ~has_id[rows["item"]] & (rows["user"] >= 0)
    pairs = np.unique(rows["item"][named].astype(np.int64) << 32 | rows["user"][named])
    return has_id | (np.bincount(pairs >> 32, minlength=len(has_id)) >= min_buyers)
