"""One person is one user, and one product is one item, whichever of its ids a row has."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.sampling import hash_rows
from recsys_assets.facts import GUEST
from recsys_assets.ingest.columns.confirm import GUEST_NUMBERS
from recsys_assets.ingest.rows import Pieces, Rows, occurs
from recsys_assets.ingest.sheets.sheet import place_of, unite
from recsys_assets.ingest.summary import Summary

FAR_BUSIER = 4


def _only_partner(log: Pieces, key: str, partner: Callable[[Rows], Array], size: int) -> Array:
    """For each key: the one partner that it is seen with, or -1. The last entry keeps -1 at -1."""
    low, high = np.full(size + 1, np.iinfo(np.int32).max, np.int32), np.full(size + 1, -1, np.int32)
    for rows in log:
        both = (rows[key] >= 0) & ((partners := partner(rows)) >= 0)
        np.minimum.at(low, rows[key][both], partners[both])
        np.maximum.at(high, rows[key][both], partners[both])
    return np.where(low == high, low, np.int32(-1))


def identify_users(log: Pieces, users: int, excluded: int, summary: Summary) -> None:
    """A row without a user takes the one seen with its address or phone, or else that itself."""
    if "user" not in log:
        log.put("user", lambda rows: np.full(len(rows), GUEST, np.int32))
    if "contact" in log:
        summary.needs_every_row()
        owner = _only_partner(log, "contact", lambda rows: rows["user"], users)
        owner[excluded] = -1
        log.put("user", lambda rows: np.where(rows["user"] < 0, rows["contact"], rows["user"]))
        log.translate("user", np.where(owner[:-1] >= 0, owner[:-1], np.arange(users)))
        log.remove("contact")


def free_guests(log: Pieces, ids: pa.Array, summary: Summary) -> list[str]:
    """Customer 0 is every guest, unless the ids count up from it and it buys like the others."""
    numbers = {text: number for text in GUEST_NUMBERS if (number := place_of(text, ids)) >= 0}
    notes, guests = [], []
    if numbers:
        new = log.counts(lambda rows: rows["user"], len(ids))
        purchases = summary.counts("user rows", "user", new)
    for text, number in numbers.items():
        others = np.delete(purchases, number).max(initial=0)
        counts_up = text == "0" and place_of("1", ids) >= 0
        if purchases[number] > others * (FAR_BUSIER if counts_up else 1) and others:
            log.translate(
                "user", np.where(np.arange(len(ids)) == number, GUEST, np.arange(len(ids)))
            )
            notes.append(f"User {text} has {purchases[number]:,} rows, and stands for all guests.")
            guests.append(text)
            purchases[number] = 0
    summary.decide("guests", guests)
    return notes


def has_one_order_each(log: Pieces, users: int) -> bool:
    def order(rows: Rows) -> Array:
        return (hash_rows(rows.get("order"), rows["day"]) >> np.uint64(34)).astype(np.int32)

    has_rows = log.counts(lambda rows: rows["user"], users) > 0
    return bool((_only_partner(log, "user", order, users)[:-1][has_rows] >= 0).all())


def identify_items(
    log: Pieces, texts: Mapping[str, pa.Array], summary: Summary
) -> tuple[pa.Array, Array]:
    """Give a row without an id the one that its listing or name has elsewhere, or else that itself.

    Returns all ids, and which of them are real ids rather than names.
    """
    if "item" not in log:
        log.put("item", lambda rows: np.full(len(rows), -1, np.int32))
    ids, has_id = texts["item"], np.ones(len(texts["item"]), bool)
    for role in ("listing", "name"):
        if role in log and log.any(lambda rows: rows["item"] < 0):
            summary.needs_every_row()
            known = _only_partner(log, role, lambda rows: rows["item"], len(texts[role]))
            ids, (of_id, of_text) = unite([ids, texts[role]])
            of_id, of_text = (np.append(places, np.int32(-1)) for places in (of_id, of_text))
            real = np.append(of_id[:-1][has_id], of_text if role == "listing" else of_text[:0])
            has_id = occurs(real, len(ids))
            log.put(
                "item", partial(_items, role, of_id, np.where(known >= 0, of_id[known], of_text))
            )
    log.remove("listing")
    return ids, has_id


def _items(role: str, of_id: Array, of_text: Array, rows: Rows) -> Array:
    return np.where(rows["item"] >= 0, of_id[rows["item"]], of_text[rows[role]])


def enough_buyers(log: Pieces, has_id: Array, min_buyers: int) -> Array:
    """A name such as "Engraving for A. Person" must not reach other users' lists."""
    if has_id.all():
        return has_id

    def some_pairs(rows: Rows) -> Array:
        named = ~has_id[rows["item"]] & (rows["user"] >= 0)
        pairs = np.unique(rows["item"][named].astype(np.int64) << 32 | rows["user"][named])
        return pairs[segments.positions(segments.run_starts(pairs >> 32)) < min_buyers]

    pairs = np.unique(np.concatenate(log.each(some_pairs)))
    return has_id | (np.bincount(pairs >> 32, minlength=len(has_id)) >= min_buyers)
