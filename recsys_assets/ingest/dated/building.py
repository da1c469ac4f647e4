"""Any dated purchase log, from its sheets to a `Log`."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from recsys_assets.compute.kernel import Array
from recsys_assets.compute.spill import Spill
from recsys_assets.facts import Facts, to_day
from recsys_assets.ingest.catalogue import ITEM_COLUMNS, Catalogue
from recsys_assets.ingest.columns import vocabulary
from recsys_assets.ingest.dated import cleaning, identity
from recsys_assets.ingest.dated.extending import stored_sheets
from recsys_assets.ingest.dated.fees import drop_fees
from recsys_assets.ingest.dated.sources import Sources
from recsys_assets.ingest.dated.strays import drop_misdated
from recsys_assets.ingest.dated.uniting import LogReader, Superseded
from recsys_assets.ingest.log import Log, require_purchases
from recsys_assets.ingest.overlaps.resolve import SUPERSEDED
from recsys_assets.ingest.profiles import user_table
from recsys_assets.ingest.rows import Pieces, numbers_among, occurs
from recsys_assets.ingest.sheets.dates import today
from recsys_assets.ingest.sheets.ids import EXCLUDED
from recsys_assets.ingest.sheets.sheet import Sheet, place_of
from recsys_assets.ingest.summary import Summary
from recsys_assets.settings import Settings

Profiles = list[tuple[Sheet, Array]]  # each list of customers, with the user of each of its rows


def read_dated_log(
    sheets: Sequence[Sheet], facts: Facts, settings: Settings, summary: Summary, spill: Spill
) -> tuple[Log, Superseded]:
    sources = Sources(sheets, settings)
    reader, texts = LogReader(sources, settings, spill), sources.texts
    log, superseded = reader.read(stored_sheets(reader, summary), facts, summary)
    facts.files[:0] = [
        sheet.facts(SUPERSEDED if sheet.name in superseded else None) for sheet in sources.sheets
    ]
    facts.warn(
        "files_usable", [f"Not used: {sheet.lack}" for sheet in sources.unused if sheet.lack]
    )
    _drop_line_ids(log, sources, summary)
    systems = {sheet.system for sheet in sources.logs}
    facts.notes += drop_fees(log, texts, systems, settings.ignore_items, summary)
    facts.warn("dates_plausible", drop_misdated(log, reader.moments, today(settings), summary))
    if len(days := summary.by_day("all", log, lambda rows: rows["day"])):
        facts.raw_rows, facts.raw_days = int(days.sum()), int(np.ptp(days.index))
    if as_of := settings.as_of:
        log.drop("after as_of", lambda rows: rows["day"] > to_day(as_of))

    profiles = _identify_users(log, sources, facts, summary)
    item_ids, has_id = identity.identify_items(log, texts, summary)
    cleaning.drop_void_and_returned(log, len(texts["user"]), len(item_ids), summary)
    left_out = Counter(facts.left_out) + Counter(summary.sums(log.left_out))
    facts.left_out = dict(sorted(left_out.items(), key=lambda pair: (-pair[1], pair[0])))
    require_purchases(log, facts)

    users = _user_table(log, sources, profiles, facts, summary)
    _renumber(log, "item", sold := _is_used(log, "item", len(item_ids), summary), summary)
    catalogue = Catalogue.of_log(
        sources.catalogue, item_ids.filter(sold), has_id[sold], log, texts, summary
    )
    facts.withdrawn = catalogue.withdrawn()
    facts.warn("catalogue_matches", catalogue.warnings())
    listable = identity.enough_buyers(log, has_id[sold], settings.min_buyers)
    items = catalogue.table().append_column("listable", pa.array(listable))
    if "store" in log:
        _renumber(
            log, "store", has_sales := _is_used(log, "store", len(texts["store"]), summary), summary
        )
        facts.stores = texts["store"].filter(has_sales).to_pylist()
        summary.decide("stores", facts.stores)  # which are stored by their numbers
    log.remove(*ITEM_COLUMNS)
    return Log(log, users, items, facts, settings.shards, summary=summary), superseded


def _drop_line_ids(log: Pieces, sources: Sources, summary: Summary) -> None:
    """A "transaction" on one row each proves overlaps, but must not cut a visit into orders."""
    having = [sheet for sheet in sources.logs if "order" in sheet]
    if having and all(
        vocabulary.is_among(sheet.columns["order"], vocabulary.TRANSACTION)
        and sheet.distinct("order") == sheet.rows
        for sheet in having
    ):
        log.remove("order")
    summary.decide("orders", "order" in log)


def _identify_users(log: Pieces, sources: Sources, facts: Facts, summary: Summary) -> Profiles:
    ids, profiles = sources.texts["user"], []
    if "user" not in log:
        facts.notes.append(
            "No column names the customer, so there are no personal results, only demand."
        )
    identity.identify_users(log, len(ids), excluded := place_of(EXCLUDED, ids), summary)
    facts.notes += identity.free_guests(log, ids, summary)
    if by_person := any("person" in sheet for sheet in sources.profiles):
        summary.needs_every_row()
        by_person = identity.has_one_order_each(log, len(ids))
    for sheet in sources.profiles:
        user = sheet.per_row("user", sources.places[sheet]["user"])
        if by_person and "person" in sheet:
            person_of, person = (
                np.arange(len(ids)),
                sheet.per_row("person", sources.places[sheet]["person"]),
            )
            person_of[user[user >= 0]] = person[user >= 0]
            log.translate("user", person_of)
            user = person
        profiles.append((sheet, user))
    if excluded >= 0:
        log.drop("excluded user", lambda rows: rows["user"] == excluded)
    return profiles


def _user_table(
    log: Pieces, sources: Sources, profiles: Profiles, facts: Facts, summary: Summary
) -> pa.Table:
    ids = sources.texts["user"]
    listed = _is_used(log, "user", len(ids), summary) | sources.marks("user", sources.wanted)
    # A competition's list of customers only describes. A shop's also says whom to write to.
    for _, user in profiles if facts.list_shape == "long" else ():
        listed |= occurs(user, len(listed))
    if (excluded := place_of(EXCLUDED, ids)) >= 0:
        listed[excluded] = False
    _renumber(log, "user", listed, summary)
    number = np.append(numbers_among(listed), -1)
    described = [(sheet, number[user]) for sheet, user in profiles]
    return user_table(ids if listed.all() else ids.filter(listed), described)


def _is_used(log: Pieces, role: str, size: int, summary: Summary) -> Array:
    return summary.counts(f"{role}s used", role, log.counts(lambda rows: rows[role], size)) > 0


def _renumber(log: Pieces, role: str, kept: Array, summary: Summary) -> None:
    if not kept.all():
        log.translate(role, numbers := numbers_among(kept))
        summary.renumber(role, numbers)
