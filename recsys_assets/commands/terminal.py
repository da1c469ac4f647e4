"""Printing. Users' text is masked, and is never read as markup."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from recsys_assets.facts import Facts, to_date
from recsys_assets.privacy import mask, printable
from recsys_assets.settings import Settings

console = Console(markup=False, emoji=False, highlight=False)


def say(text: str = "", style: str | None = None) -> None:
    console.print(printable(mask(text)), style=style, soft_wrap=True)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*(printable(mask(str(cell))) for cell in row))
    # A log file has no width to fit, and whole lines are easier to search.
    (console if console.is_terminal else Console(markup=False, emoji=False, width=240)).print(table)


def show_facts(facts: Facts, rule_notes: Sequence[str], settings: Settings) -> None:
    span = f"{to_date(facts.first_day)} to {facts.last_date}" if facts.has_dates else "no dates"
    guests = f" ({facts.guest_purchases:,} by guests)" if facts.guest_purchases else ""
    say(f"Layout: {facts.layout}, {span}")
    say(
        f"Read: {facts.purchases:,} purchases{guests}, {facts.users:,} users, {facts.items:,} items"
    )
    for reason, count in facts.left_out.items():
        say(f"Left out: {count:,} row(s), {reason}")
    for note in (*facts.notes, *rule_notes):
        say(f"Note: {note}")
    if settings.max_per_category and not facts.has_categories:
        say("Note: max_per_category has no effect, since no item has a category.")
    for warning in facts.warnings:
        say(f"Warning: {warning}", "yellow")
