"""Reads dates as the shop's own days. pandas parses; this module settles what it would guess."""

import re
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from recsys_assets.compute.arrow import joined
from recsys_assets.compute.kernel import Array
from recsys_assets.facts import to_day
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.settings import Settings

NO_DAY = np.iinfo(np.int32).min
DAY_SECONDS = 86_400
NUMERIC = r"^(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b"
SHORT_YEAR = r"^(\d\d)[ ./-]([A-Za-z]{3})[ ./-](\d\d)\b"
# pandas would guess the order of day and month in these, so they are first made plain.
RESPELLINGS = {
    r"^[A-Za-z]+\.?,? (\d\d?[ ./-]+\d\d?[ ./-]+\d\d)": r"\1",  # a weekday first
    r"^(\d\d?:[\d:]+(?: ?[AaPp][Mm])?),? (\d.*)$": r"\2 \1",  # the time first
    r"^(\d\d?) (\d\d?) (\d\d)": r"\1/\2/\3",
    r"^(\d\d?[./-]\d\d?[./-]\d+)T": r"\1 ",
    r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]": r"\1-\2-\3",
}
AS_ISO = {"dmy": r"\3-\2-\1", "mdy": r"\3-\1-\2", "ymd": r"\1-\2-\3"}
# pandas would complete "March" or "10:30" to a date.
COMPLETE = r"\d{8}|\w+[^\w:]+\w+[^\w:]+\w+($|[^:\d])|\d+[A-Za-z]{3}\d+"
ZONE = r"(:\d\d(\.\d+)?( ?[AaPp][Mm])?) ?(Z|[A-Z]{1,3}[TC])? ?([+-]\d\d(:?\d\d)?)?$"
UTC = r":\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|[+-]00(?::?00)?)$"
COUNTS = {
    r"\d{5}(\.\d+)?": ("D", "1899-12-30"),
    r"\d{10}(\.\d+)?": ("s", "unix"),
    r"\d{13}": ("ms", "unix"),
    r"\d{16}": ("us", "unix"),
}
WRITTEN_OUT = (
    r"\d[-/.年년] ?\d+[-/.月월] ?\d|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\D{0,8}\d"
)
AS_NUMBER = r"(19|20)\d\d[01]\d[0-3]\d|1\d{9}(\d{3}){0,2}(\.\d+)?|4\d{4}(\.\d+)?"
# How databases and programs write that there is no date.
NO_DATE = r"(?i)|null|none|nat|nan|#?n/?a|\\N|-|0|0+[-/.]0+[-/.]0+\b.*|0001-01-01.*"
ANY_ORDER = "any"


class Moments(NamedTuple):
    """For each distinct text of a date column."""

    day: Array  # NO_DAY if blank or unreadable
    second: Array  # since midnight


def today(settings: Settings) -> int:
    return to_day(datetime.now(ZoneInfo(settings.timezone) if settings.timezone else None).date())


def is_written_date(cell: str) -> bool:
    return len(cell) < 50 and bool(re.search(WRITTEN_OUT, cell))


def may_be_date(cell: str) -> bool:
    return is_written_date(cell) or bool(re.fullmatch(AS_NUMBER, cell))


def read_dates(sheet: Sheet, timezone: str | None) -> None:
    """Add the date column's readings to the sheet: one for each order of day and month that
    fits."""
    if "date" not in sheet:
        parts = [sheet.text(role) for role in ("year", "month", "day")]
        sheet.put("date", pc.utf8_trim(joined(parts, "-"), "-"))
        sheet.columns["date"] = sheet.columns["day"]
    text = sheet.values["date"].to_pandas()
    absent = text.str.fullmatch(NO_DATE)
    for order, moments in _readings(text.mask(absent, ""), timezone).items():
        sheet.readings |= {f"day {order}": moments.day, f"second {order}": moments.second}
    sheet.readings["no date"] = absent.to_numpy()
    if "time" in sheet:
        clock = (
            sheet.values["time"].to_pandas().str.replace(r"^.*\d{4}-\d\d-\d\d[ T]", "", regex=True)
        )
        sheet.readings["time"] = _moments(_parse("2000-01-01 " + clock, None)).second


def fitting(sheet: Sheet) -> dict[str, Moments]:
    """What `read_dates` found, by the order of day and month."""
    return {
        order: Moments(sheet.readings[f"day {order}"], sheet.readings[f"second {order}"])
        for order in (ANY_ORDER, *AS_ISO)
        if f"day {order}" in sheet.readings
    }


def _readings(text: pd.Series, timezone: str | None) -> dict[str, Moments]:
    """The column in each order of day, month and year under which the most of it can be read."""
    if not text.str.match(r"\d{4}-|$").all():
        for pattern, plainly in RESPELLINGS.items():
            text = text.str.replace(pattern, plainly, regex=True)
    if not text.str.contains(NUMERIC.replace("(", "(?:")).any():
        return _with_month_names(text, timezone)
    readings = {}
    for order, template in AS_ISO.items():
        iso = text.str.replace(NUMERIC, template, regex=True)
        iso = iso.str.replace(r"^(\d\d-\d\d?-\d)", r"20\1", regex=True)
        possible = iso.str.match(r"\d{4}-(0?[1-9]|1[0-2])-\d\d?\b") | (iso == text)
        readings[order] = _moments(_parse(iso.where(possible, ""), timezone))
    days = {order: each.day[each.day != NO_DAY] for order, each in readings.items()}
    most = max(map(len, days.values()))
    spans = {order: np.ptp(day) if most else 0 for order, day in days.items() if len(day) == most}
    # 13/02/24 could be in 2013, but read that way a few weeks of sales spread over decades.
    if spans.get("ymd", 0) > min(spans.values()):
        del spans["ymd"]
    return {order: readings[order] for order in spans}


def _with_month_names(text: pd.Series, timezone: str | None) -> dict[str, Moments]:
    """24-Mar-02 is in 2002, unless the file's days lie closer together with the year first."""
    usual = _moments(_parse(text, timezone))
    if text.str.match(SHORT_YEAR).any():
        turned = _moments(_parse(text.str.replace(SHORT_YEAR, r"\3-\2-20\1", regex=True), timezone))
        days = [each.day[each.day != NO_DAY] for each in (usual, turned)]
        if len(days[1]) >= len(days[0]) > 0 and np.ptp(days[1]) < np.ptp(days[0]):
            return {"dmy": usual, "ymd": turned}
    return {ANY_ORDER: usual}


def _parse(text: pd.Series, timezone: str | None) -> pd.Series:
    """Wall-clock times. An offset is the shop's own, but UTC moves into the shop's zone."""
    local = text.where(text.str.match(COMPLETE)).str.replace(ZONE, r"\1", regex=True)
    times = pd.to_datetime(local, format="mixed", errors="coerce", utc=True).dt.as_unit("s")
    in_utc = text.str.contains(UTC)
    for pattern, (unit, origin) in COUNTS.items():  # Excel's day numbers, and Unix time
        if (counted := text.str.fullmatch(pattern)).any():
            numbers = text[counted].astype(float)
            moments = pd.to_datetime(numbers, unit=unit, origin=origin, utc=True, errors="coerce")
            times[counted] = moments.dt.round("s").dt.as_unit("s")
            in_utc |= counted & (origin == "unix")
    shifted = times.dt.tz_convert(timezone or "UTC").dt.tz_localize(None)
    return shifted.where(in_utc, times.dt.tz_localize(None))


def _moments(times: pd.Series) -> Moments:
    known = times.notna().to_numpy()
    day, second = np.divmod(np.where(known, times.to_numpy().astype(np.int64), 0), DAY_SECONDS)
    return Moments(np.where(known, day, NO_DAY).astype(np.int32), second.astype(np.int32))
