"""Stops a run on data that would give bad results, and warns of data that may."""

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.errors import InputError
from recsys_assets.facts import Facts
from recsys_assets.ingest.files import limits
from recsys_assets.ingest.log import Log
from recsys_assets.ingest.sheets.dates import today
from recsys_assets.privacy import mask, mask_user
from recsys_assets.settings import Settings

USUAL_WEEKS = 8
ENOUGH_TO_JUDGE = 20
SAMPLE_LINES = 5_000


def refuse_huge_user(log: Log) -> None:
    purchases = log.users["purchases"].to_numpy()
    if purchases.max(initial=0) > limits.PURCHASES_PER_USER:
        user_id = mask_user(log.users["user_id"][int(purchases.argmax())].as_py())
        raise InputError(
            f"User {user_id} has {purchases.max():,} purchases; the limit is "
            f"{limits.PURCHASES_PER_USER:,}. If that id stands for all guests, leave it blank."
        )


def refuse_shrunken(now: Facts, before: Facts | None) -> None:
    if before and (
        4 * now.raw_rows < before.raw_rows
        or (2 * now.raw_rows < before.raw_rows and 4 * now.raw_days < before.raw_days)
    ):
        raise InputError(
            f"raw/ held {before.raw_rows:,} rows at the last run and now holds {now.raw_rows:,}, "
            "so the results were left as they are. Restore the history or, if this is meant, "
            "confirm with `recsys run --set allow_shrink=true`."
        )


def refusal(facts: Facts, settings: Settings) -> str | None:
    """Judged on every run, since data grows old without changing."""
    if settings.max_age_days is not None and facts.has_dates:
        age = today(settings) - facts.last_day
        if age > settings.max_age_days:
            return (
                f"The last purchase is from {facts.last_date}, {age} days ago, and max_age_days "
                f"is {settings.max_age_days}. Has the export stopped arriving?"
            )
    if settings.fail_on_warnings and facts.warnings:
        return "fail_on_warnings is set, and the data has warnings: " + " ".join(facts.warnings)
    return None


def volume_warnings(log: Log) -> list[str]:
    facts = log.facts
    weeks = min((facts.last_day - facts.first_day + 1) // 7, USUAL_WEEKS + 1)
    if not facts.has_dates or weeks < 3:
        return []
    week = (facts.last_day - log.by_day.index) // 7
    latest, *earlier = np.bincount(week, log.by_day).astype(int)[:weeks]
    usual = float(np.median(earlier))
    if usual < ENOUGH_TO_JUDGE or 2 * latest >= usual:
        return []
    return [
        f"Volume fell sharply in the last week: {latest:,} purchases against a usual "
        f"{usual:,.0f}. Is the export complete?"
    ]


def fee_notes(log: Log) -> list[str]:
    """Judged on the last days of the log, which spares a sort of all of it."""
    keys = [name for name in ("user", "day", "order", "order_number") if name in log.lines]
    if not log.facts.users and "order" not in keys:
        return []  # whole days would pass for orders
    if log.facts.has_dates:
        left = log.by_day[::-1].cumsum()
        first = left.index[left >= min(SAMPLE_LINES, log.facts.purchases)][0]
        sample = log.summary.rows_since(log.lines, first).columns
    else:
        sample = segments.rows_of(log.lines.parts[-1], slice(-SAMPLE_LINES, None))
    recent = {name: sample[name] for name in (*keys, "item")}
    rows = segments.order_by(*recent.values())
    orders = segments.is_first(*(recent[name][rows] for name in keys)).sum()
    distinct = rows[segments.is_first(*(column[rows] for column in recent.values()))]
    if orders < ENOUGH_TO_JUDGE or len(distinct) < 1.5 * orders:
        return []
    share = segments.counts(recent["item"][distinct], len(log.items)) / orders
    return [
        f"Item '{mask(log.items['item_id'][int(item)].as_py())}' is in {share[item]:.0%} of recent "
        "orders. If it is postage or a fee, add it to the setting ignore_items."
        for item in np.flatnonzero(share > 0.5)[:3]
    ]
