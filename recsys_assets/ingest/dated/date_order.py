"""Settles whether 01/02/2024 is in January or February, where a file's own dates fit both."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from recsys_assets.compute.kernel import Array
from recsys_assets.ingest.sheets.dates import NO_DAY, Moments, fitting
from recsys_assets.ingest.sheets.sheet import Sheet, plain
from recsys_assets.ingest.systems import SYSTEMS

FAR_DAYS = 31


def settle_dates(sheets: Sequence[Sheet], chosen: str | None) -> dict[Sheet, Moments]:
    """Such a file follows the setting, or else its siblings, which the same system wrote."""
    readings = {sheet: fitting(sheet) for sheet in sheets if "date" in sheet}
    siblings = defaultdict(list)
    for sheet in readings:
        siblings[_maker(sheet)].append(sheet)
    settled = {}
    for group in siblings.values():
        clear = [next(iter(readings[each].items())) for each in group if len(readings[each]) == 1]
        for sheet in group:
            options = readings[sheet]
            own = SYSTEMS[sheet.system].date_order if sheet.system else None
            wishes = (chosen, _shown(options, clear), own) if len(options) > 1 else options
            order = next((order for order in wishes if order in options), None)
            settled[sheet] = options[order] if order else _only_reading(sheet, options)
    return settled


def _maker(sheet: Sheet) -> tuple:
    """Another system has other columns, other marks in its dates, or a folder of its own."""
    first = next((text for text in sheet.values["date"][:5].to_pylist() if text[:1].isdigit()), "")
    marks, folder = (re.sub(r"\d", "", text) for text in (first, sheet.name.rpartition("/")[0]))
    return folder, sheet.delimiter, marks[:2], *map(plain, sheet.header)


def _shown(options: dict[str, Moments], clear: list[tuple[str, Moments]]) -> str | None:
    """The siblings' order, unless another would put the file's days much nearer to theirs."""
    orders = {order for order, _ in clear} & options.keys()
    if len(orders) != 1:
        return None
    (order,) = orders
    theirs = _known(np.concatenate([moments.day for _, moments in clear]))
    if not len(theirs):
        return None

    def distance(moments: Moments) -> int:
        days = _known(moments.day)
        return int(np.abs(days - np.clip(days, theirs.min(), theirs.max())).max(initial=0))

    is_far = distance(options[order]) > min(map(distance, options.values())) + FAR_DAYS
    return None if is_far else order


def _known(days: Array) -> Array:
    return days[days != NO_DAY]


def _only_reading(sheet: Sheet, options: dict[str, Moments]) -> Moments:
    first = next(iter(options.values()))
    differing = np.any([other.day != first.day for other in options.values()], axis=0)
    lines = " or ".join(f'date_order = "{order}"' for order in options)
    sheet.refuse("date", differing, f"can be read in several ways. Set {lines}.")
    return first
