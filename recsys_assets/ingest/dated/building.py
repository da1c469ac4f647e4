"""Any dated purchase log, H&M's included, from its sheets to a `Log`."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.kernel import Array
from recsys_assets.errors import InputError
from recsys_assets.facts import Facts, to_day
from recsys_assets.ingest import attributes
from recsys_assets.ingest.dated import cleaning
from recsys_assets.ingest.dated.dates import today
from recsys_assets.ingest.dated.lines import concatenate, natural_rank, read_lines, unmatched_notes
from recsys_assets.ingest.dated.snapshots import Export
from recsys_assets.ingest.files import shopify
from recsys_assets.ingest.files.ids import EXCLUDED
from recsys_assets.ingest.files.sheet import Sheet, unite
from recsys_assets.ingest.log import Log, Rows, occurs
from recsys_assets.settings import Settings

CODED_ROLES = ("user", "item", "order", *attributes.ITEM_COLUMNS)


@dataclass
class Sources:
    exports: Sequence[Export]
    catalogue: Sequence[Sheet] = field(default_factory=list)
    profiles: Sequence[Sheet] = field(default_factory=list)
    wanted: Sequence[Sheet] = field(default_factory=list)  # users to list, buyers or not


def read_dated_log(sources: Sources, facts: Facts, settings: Settings) -> Log:
    texts, places = _unite_ids(sources)
    parts = [read_lines(e, places[e.sheet], settings, facts.left_out) for e in sources.exports]
    rows = Rows(concatenate(parts), facts.left_out)
    facts.notes += unmatched_notes([export.sheet for export in sources.exports], settings)
    facts.warn("dates_plausible", cleaning.drop_misdated(rows, sources.exports, today(settings)))
    facts.latest_raw_day = max(int(export.days.max(initial=0)) for export in sources.exports)
    facts.raw_rows, facts.raw_days = len(rows), int(np.ptp(rows["day"])) if len(rows) else 0
    if settings.as_of:
        rows.drop("after as_of", rows["day"] > to_day(settings.as_of))

    listed = occurs(rows["user"], len(texts["user"]))
    for sheet in sources.wanted:
        listed |= occurs(places[sheet]["user"], len(listed))
    if (excluded := pc.index(texts["user"], EXCLUDED).as_py()) >= 0:
        rows.drop("excluded user", rows["user"] == excluded)
        listed[excluded] = False
    item_ids, has_id = attributes.identify_items(rows, texts)
    cleaning.drop_void_and_returned(rows)
    cleaning.give_orders_one_time(rows)
    require_purchases(rows, facts)

    sold = occurs(rows["item"], len(item_ids))
    rows.renumber("item", sold)
    rows.renumber("user", listed)
    item_ids, has_id = item_ids.filter(sold), has_id[sold]
    items = attributes.item_table(item_ids, rows, texts, sources.catalogue)
    facts.withdrawn = shopify.withdrawn(item_ids, sources.catalogue)
    listable = attributes.enough_buyers(rows, has_id, settings.min_buyers)
    facts.warn(
        "catalogue_matches",
        attributes.catalogue_warnings(item_ids.filter(has_id), sources.catalogue),
    )
    number = np.append(np.where(listed, np.cumsum(listed) - 1, -1), -1)
    profiles = [(s, number[places[s]["user"]][s.codes("user")]) for s in sources.profiles]
    users = attributes.user_table(texts["user"].filter(listed), profiles)
    lines = {name: c for name, c in rows.columns.items() if name not in attributes.ITEM_COLUMNS}
    return Log(lines, users, items.append_column("listable", pa.array(listable)), facts)


def require_purchases(rows: Rows, facts: Facts) -> None:
    if not len(rows):
        reasons = "".join(f" {count:,} left out: {why}." for why, count in facts.left_out.items())
        names = ", ".join(file.name for file in facts.files[:5])
        raise InputError(f"There are no purchases in {names}.{reasons} Export the orders again.")


def _unite_ids(sources: Sources) -> tuple[dict[str, pa.Array], dict[Sheet, dict[str, Array]]]:
    """Each role's texts over all files, and each sheet's map into them."""
    logs = [export.sheet for export in sources.exports]
    sheets = dict.fromkeys((*sources.wanted, *sources.profiles, *logs))
    texts: dict[str, pa.Array] = {}
    places: dict[Sheet, dict[str, Array]] = {sheet: {} for sheet in sheets}
    for role in CODED_ROLES:
        if having := [sheet for sheet in sheets if role in sheet.values]:
            texts[role], found = unite([sheet.values[role] for sheet in having])
            for sheet, place in zip(having, found, strict=True):
                ranked = natural_rank(texts[role])[place] if role == "order" else place
                places[sheet][role] = ranked
    return texts, places
