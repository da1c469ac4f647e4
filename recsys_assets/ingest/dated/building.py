"""Any dated purchase log, from its sheets to a `Log`."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.kernel import Array
from recsys_assets.facts import Facts, to_day
from recsys_assets.ingest.catalogue import ITEM_COLUMNS, Catalogue
from recsys_assets.ingest.columns import vocabulary
from recsys_assets.ingest.dated import cleaning, identity
from recsys_assets.ingest.dated.fees import drop_fees
from recsys_assets.ingest.dated.sources import Sources
from recsys_assets.ingest.dated.strays import drop_misdated
from recsys_assets.ingest.dated.uniting import LogReader, Superseded
from recsys_assets.ingest.log import Log, Rows, occurs, require_purchases
from recsys_assets.ingest.overlaps.resolve import SUPERSEDED
from recsys_assets.ingest.profiles import user_table
from recsys_assets.ingest.sheets.dates import today
from recsys_assets.ingest.sheets.ids import EXCLUDED
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.settings import Settings


def read_dated_log(
    sheets: Sequence[Sheet], facts: Facts, settings: Settings
) -> tuple[Log, Superseded]:
    sources = Sources(sheets, settings)
    reader, texts = LogReader(sources, settings), sources.texts
    rows, superseded = reader.read(facts)
    facts.files[:0] = [
        sheet.facts(SUPERSEDED if sheet.name in superseded else None) for sheet in sources.sheets
    ]
    facts.warn(
        "files_usable", [f"Not used: {sheet.lack}" for sheet in sources.unused if sheet.lack]
    )
    _drop_line_ids(rows, sources)
    systems = {sheet.system for sheet in sources.logs}
    facts.notes += drop_fees(rows, texts, systems, settings.ignore_items)
    facts.warn("dates_plausible", drop_misdated(rows, reader.moments, today(settings)))
    facts.raw_rows, facts.raw_days = len(rows), int(np.ptp(rows["day"])) if len(rows) else 0
    if settings.as_of:
        rows.drop("after as_of", rows["day"] > to_day(settings.as_of))

    excluded = pc.index(texts["user"], EXCLUDED).as_py()
    profiles = _identify_users(rows, sources, excluded, facts)
    item_ids, has_id = identity.identify_items(rows, texts)
    cleaning.drop_void_and_returned(rows)
    cleaning.give_orders_one_time(rows)
    require_purchases(rows, facts)

    listed = occurs(rows["user"], len(texts["user"]))
    wanted = [sources.places[sheet]["user"] for sheet in sources.wanted]
    # A competition's list of customers only describes. A shop's also says whom to write to.
    for users in wanted + [user for _, user in profiles] * (facts.list_shape == "long"):
        listed |= occurs(users, len(listed))
    listed[excluded : excluded + 1] = False
    number = np.append(np.where(listed, np.cumsum(listed) - 1, -1), -1)
    users = user_table(
        texts["user"].filter(listed), [(sheet, number[user]) for sheet, user in profiles]
    )
    rows.renumber("user", listed)

    sold = occurs(rows["item"], len(item_ids))
    rows.renumber("item", sold)
    catalogue = Catalogue.of_log(
        sources.catalogue, item_ids.filter(sold), has_id[sold], rows, texts
    )
    facts.withdrawn = catalogue.withdrawn()
    facts.warn("catalogue_matches", catalogue.warnings())
    listable = identity.enough_buyers(rows, has_id[sold], settings.min_buyers)
    items = catalogue.table().append_column("listable", pa.array(listable))
    if "store" in rows:
        rows.renumber("store", has_sales := occurs(rows["store"], len(texts["store"])))
        facts.stores = texts["store"].filter(has_sales).to_pylist()
    lines = {name: c for name, c in rows.columns.items() if name not in ITEM_COLUMNS}
    return Log(lines, users, items, facts), superseded


def _drop_line_ids(rows: Rows, sources: Sources) -> None:
    """A "transaction" on one row each proves overlaps, but must not cut a visit into orders."""
    having = [sheet for sheet in sources.logs if "order" in sheet]
    if having and all(
        vocabulary.is_among(sheet.columns["order"], vocabulary.TRANSACTION)
        and sheet.distinct("order") == sheet.rows
        for sheet in having
    ):
        del rows.columns["order"]


def _identify_users(
    rows: Rows, sources: Sources, excluded: int, facts: Facts
) -> list[tuple[Sheet, Array]]:
    """Returns each list of customers with the user of each of its rows."""
    ids, profiles = sources.texts["user"], []
    if "user" not in rows:
        facts.notes.append(
            "No column names the customer, so there are no personal results, only demand."
        )
    identity.identify_users(rows, len(ids), excluded)
    facts.notes += identity.free_guests(rows, ids)
    by_person = any(
        "person" in sheet for sheet in sources.profiles
    ) and identity.has_one_order_each(rows)
    for sheet in sources.profiles:
        user = sheet.per_row("user", sources.places[sheet]["user"])
        if by_person and "person" in sheet:
            person_of = np.append(np.arange(len(ids), dtype=np.int32), np.int32(-1))
            person = sheet.per_row("person", sources.places[sheet]["person"])
            person_of[user[user >= 0]] = person[user >= 0]
            rows.columns["user"], user = person_of[rows["user"]], person
        profiles.append((sheet, user))
    if excluded >= 0:
        rows.drop("excluded user", rows["user"] == excluded)
    return profiles
