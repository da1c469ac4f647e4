"""What a status or an event type says of its row. Only what is known to be a sale counts."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cache

import numpy as np

from recsys_assets.compute.kernel import Array
from recsys_assets.errors import InputError
from recsys_assets.ingest.columns import vocabulary
from recsys_assets.ingest.columns.vocabulary import is_among
from recsys_assets.ingest.sheets.dates import NO_DATE, may_be_date
from recsys_assets.ingest.sheets.sheet import Sheet, plain, role_of
from recsys_assets.ingest.systems import SYSTEMS
from recsys_assets.ingest.systems.system import Status
from recsys_assets.privacy import quoted
from recsys_assets.settings import Settings

ROLES = ("status", "cancelled", "paid")
SHIPPING = "shipped, delivered, fulfilled, dispatched, in transit"
# Words that no other kind of column is full of.
TELLING = f"paid, complete, completed, purchase, purchased, {SHIPPING}"
WORDS = {
    Status.SALE: f"""{TELLING}, sale, sales, sold, buy, bought, order, ordered, placed,
        transaction, payment, invoice, invoiced, billed, receipt, charge, charged, captured,
        settled, authorized, authorised, approved, accepted, confirmed, received, success,
        successful, succeeded, ok, done, finished, posted, valid, active, new, open, processing,
        processed, in process, in progress, on hold, resolved, partial, partially paid, partially
        refunded, partial refund, partially returned, partially shipped, partially fulfilled,
        unfulfilled, not shipped,
        unshipped, shipping, sent, packed, picked, picked up, collected, out for
        delivery, backordered, on time, late, delayed, awaiting shipment, awaiting fulfillment,
        awaiting pickup, ready to ship, kept, not returned, not refunded, not cancelled, not
        canceled, no return, no refund, online, web, in store, pos, retail, wholesale, cash, card,
        credit card, debit card, delivery, pickup""",
    Status.RETURN: "return, refund, credit note, credit memo",
    Status.NO_SALE: """unpaid, not paid, pending payment, payment pending, awaiting payment,
        failed, failure, declined, rejected, draft, checkout draft, quote, quotation, incomplete,
        abandoned, view, viewed, page view, pv, product view, product viewed, view item, view item
        list, detail, detail page view, click, impression, search, cart, add to cart, added to
        cart, product added, remove from cart, view cart, start checkout, begin checkout, checkout
        started, fav, favorite, like, wishlist, add to wishlist, rating, review, share, login""",
    Status.VOID: """expired, trash, deleted, fraud, suspected fraud, chargeback, reversed,
        unavailable""",
}
UNDONE, FAILED = r"cancell?ed|refunded|void|returned", r"failed|declined"
NOT_QUITE = (
    r"part(ial|ly)|^no|^un|not(ret|ref|can)|request|reject|denied|pending"
    r"|(refund|return|deliver\w)(fail|cancel|decl)"
)
UNDONE_ABROAD = r"cancel|refund|^return(ed)?$|ann?ul|storn|retoure|reembols|rembours|devol|pagad"
OF_EVENTS = r"purchas|order|^buy|view|cart|basket|click|checkout"
# What becomes of a return or a refund. It undoes the sale only once it has gone through.
GONE_THROUGH = (
    "approved, accepted, complete, completed, success, succeeded, received, processed, full"
)
TURNED_DOWN = (
    "rejected, denied, declined, failed, cancelled, canceled, requested, pending, partial, no"
)
WAITING = r"pend|wait|attente|attesa|offen|ausstehend|unpaid"
YES, NO = r"true|t|yes|y|x|1(\.0+)?", r"false|f|no|n|0(\.0+)?"
MOST_SHOWN, MOST_STATUSES = 8, 30


@cache
def _listed(words: str) -> frozenset[str]:
    return frozenset(map(plain, words.split(",")))


def _meaning(text: str, words: Mapping[Status, str]) -> Status | None:
    word = plain(text.removeprefix("wc-"))
    return next((status for status, listed in words.items() if word in _listed(listed)), None)


@cache
def usual_meaning(text: str) -> Status | None:
    if re.fullmatch(NO_DATE, text) and text != "0":
        return Status.UNSTATED
    if (status := _meaning(text, WORDS)) or re.search(NOT_QUITE, plain(text)):
        return status
    patterns = {Status.VOID: UNDONE, Status.NO_SALE: FAILED}  # as in "Cancelled by customer"
    return next((status for status, each in patterns.items() if re.search(each, plain(text))), None)


def mostly_known(counts: Mapping[str, int]) -> bool:
    meanings = {text: usual_meaning(text) for text in counts}
    known = sum(counts[text] for text, meaning in meanings.items() if meaning)
    return known > sum(counts[text] for text, meaning in meanings.items() if meaning is None)


def holds_statuses(name: str, counts: Mapping[str, int]) -> bool:
    """For a column that is not called a status."""
    words, meanings = list(map(plain, counts)), set(map(usual_meaning, counts))
    has_others = not meanings.isdisjoint({Status.RETURN, Status.NO_SALE, Status.VOID})
    if mostly_known(counts) and (has_others or not _listed(TELLING).isdisjoint(words)):
        return True
    signs = (
        f"{UNDONE_ABROAD}|{OF_EVENTS}"
        if is_among(name, vocabulary.PERHAPS_EVENT)
        else UNDONE_ABROAD
    )
    is_named = is_among(name, vocabulary.PERHAPS_STATUS) and len(counts) <= MOST_STATUSES
    return is_named and any(re.search(signs, word) for word in words)


def is_yes_or_no(text: str) -> bool:
    return bool(re.fullmatch(f"{YES}|{NO}", text.lower()))


class StatusReader:
    """Gathers the unknown values of all files, so that one message can name them all."""

    def __init__(self, sheets: Sequence[Sheet], settings: Settings) -> None:
        self.sales, self.voids = (
            {plain(word.removeprefix("wc-")) or word for word in words}
            for words in (settings.sale_statuses, settings.void_statuses)
        )
        self.beside: dict[str, set[str]] = defaultdict(set)  # all words of each column
        for sheet in sheets:
            for slot in sheet.slots("status"):
                self.beside[sheet.columns[slot]] |= set(map(plain, sheet.values[slot].to_pylist()))
        self.unknown: dict[tuple[str, str, int], Counter[str]] = {}  # by sheet, column and piece

    def statuses(self, sheet: Sheet, real: Array) -> Array | None:
        """Each row's status. A value matters only in the `real` rows that nothing else voids."""
        slots = [slot for slot in sheet.values if role_of(slot) in ROLES]
        if not slots:
            return None
        columns = {slot: sheet.per_row(slot, self._meanings(sheet, slot)) for slot in slots}
        status = np.maximum.reduce([*columns.values(), np.zeros(sheet.rows, np.int8)])
        for slot, column in columns.items():
            if (unknown := (column < 0) & real & (status < Status.NO_SALE)).any():
                texts = sheet.values[slot].take(sheet.codes[slot][unknown]).value_counts()
                found = {each["values"]: each["counts"] for each in texts.to_pylist()}
                self.unknown[sheet.name, sheet.columns[slot], sheet.first_row] = Counter(found)
        return status

    def all_meanings(self, sheet: Sheet) -> list[list[int]]:
        return [self._meanings(sheet, s).tolist() for s in sheet.values if role_of(s) in ROLES]

    def refuse_unknown(self, superseded: Container[str]) -> None:
        unknown = {key: each for key, each in self.unknown.items() if key[0] not in superseded}
        if not unknown:
            return
        counts = sum(unknown.values(), Counter[str]()).most_common()
        file, columns = next(iter(unknown))[0], dict.fromkeys(column for _, column, _ in unknown)
        shown = ", ".join(
            f"{text[:60]!r} in {count:,} row(s)" for text, count in counts[:MOST_SHOWN]
        )
        more = f", and {len(counts) - MOST_SHOWN} more" * (len(counts) > MOST_SHOWN)
        listed = ", ".join(quoted(text[:60]) for text, _ in counts[:MOST_SHOWN])
        raise InputError(
            f"{file}, column {' and '.join(map(repr, columns))}: it is not known whether these "
            f"are sales: {shown}{more}. Put each in one of these lines of recsys.toml:\n"
            f"  sale_statuses = [{listed}]\n  void_statuses = []\n"
            "If the column says nothing about that, name the one that "
            'does, or none: columns.status = ""'
        )

    def _meanings(self, sheet: Sheet, slot: str) -> Array:
        """-1 for a text that is not known."""
        found = (self._meaning(text, sheet, slot) for text in sheet.values[slot].to_pylist())
        return np.array([-1 if each is None else each for each in found], np.int8)

    def _meaning(self, text: str, sheet: Sheet, slot: str) -> Status | None:
        column, word = plain(sheet.columns[slot]), plain(text.removeprefix("wc-")) or text
        if word in self.sales:
            return Status.SALE
        if word in self.voids:
            return Status.NO_SALE if re.search(WAITING, word) else Status.VOID
        if role_of(slot) == "paid":
            return Status.NO_SALE if re.fullmatch(NO, text.lower()) else Status.UNSTATED
        if re.match("(return|refund)stat", column) and (
            fate := _meaning(text, {Status.VOID: f"{GONE_THROUGH}, yes", Status.SALE: TURNED_DOWN})
        ):
            return Status.NO_SALE if sheet.use == "returns" and fate == Status.SALE else fate
        if role_of(slot) == "cancelled" and not re.fullmatch(NO_DATE, text):
            if re.fullmatch(NO, text.lower()):
                return Status.SALE
            if re.fullmatch(YES, text.lower()) or may_be_date(text):
                return Status.VOID
        own = SYSTEMS[sheet.system].statuses if sheet.system else {}
        status = _meaning(text, own) or usual_meaning(
            "" if text == "0" and role_of(slot) != "status" else text
        )
        if status == Status.UNSTATED and re.search("return|refund", column):
            return Status.SALE  # such a column is about its own line, not the whole order
        if status == Status.RETURN and "stat" in column:
            return Status.VOID  # the order's own fate, not a row that takes it back
        return _by_company(word, self.beside[sheet.columns[slot]]) if status is None else status


def _by_company(word: str, beside: Iterable[str]) -> Status | None:
    """Two words mean a sale in some systems and none in others. The column's other words tell."""
    if word == "pending" and not _listed(SHIPPING).isdisjoint(beside):
        return Status.SALE  # it waits to be sent, not to be paid
    if word == "closed" and {"complete", "completed"}.isdisjoint(beside):
        return Status.SALE  # it is this system's word for complete
    return None
