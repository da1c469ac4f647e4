"""Finds a table's header, and the columns whose names propose each role."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from recsys_assets.errors import InputError
from recsys_assets.ingest.columns import statuses, vocabulary
from recsys_assets.ingest.columns.vocabulary import is_among, rank
from recsys_assets.ingest.files.grid import TITLE_ROWS, Grid, Row
from recsys_assets.ingest.sheets.dates import is_written_date, may_be_date
from recsys_assets.ingest.sheets.sheet import plain, slot
from recsys_assets.ingest.systems import SYSTEMS
from recsys_assets.ingest.systems.system import Layout
from recsys_assets.privacy import quoted

Names = Mapping[str, str]  # by role
Found = dict[str, list[int]]  # each role's columns, the likeliest first
# These roles keep all their columns: ids until all files are seen, and statuses for good.
SEVERAL = ("user", "item", "order", "status", "cancelled", "returned")
MONEY = r"\W*\d+[.,]\d\d\W*"
NUMBER = r"\W*x? ?\d"


def find_header(rows: Sequence[Row], chosen: Names) -> tuple[tuple[int, ...], int]:
    """The row that names the most roles, or else the widest, so titles above it do no harm."""
    named = set(map(plain, chosen.values())) - {""}

    def score(row: Row) -> tuple[int, ...]:
        filled = [cell for cell in row if cell.strip()]
        roles = {plain(cell) for cell in filled if _names_a_role(cell) or plain(cell) in named}
        is_data = any(map(is_written_date, filled))
        return (len(roles) * (not is_data or len(roles) > 2), min(len(filled), 3))

    scores = list(map(score, rows[:TITLE_ROWS]))
    at = scores.index(max(scores))
    return (*scores[at], len(rows[at])), at


@lru_cache(1 << 12)
def _names_a_role(cell: str) -> bool:
    return len(cell) < 50 and sum(map(str.isdigit, cell)) <= 1 and is_among(cell, _all_names())


@cache
def _all_names() -> str:
    roles = (*vocabulary.LOG.items(), *vocabulary.ITEMS.items(), *vocabulary.USERS.items())
    names = (vocabulary.with_systems_names(role, names) for role, names in roles)
    return " ".join([*names, vocabulary.ON_HAND, "(start|end|arrival)_date"])


@dataclass
class Heading:
    grid: Grid
    chosen: Names  # the setting `columns`

    @cached_property
    def recognised(self) -> tuple[str, Layout | None]:
        """The shop system that wrote it, and which of its files it is."""
        for system in SYSTEMS.values():
            for layout in system.layouts:
                if all(self.named(mark) for mark in layout.signature.split()):
                    return system.name, layout
        return "", None

    def named(self, names: str) -> list[int]:
        """The file's own columns come before those from its folders' names."""
        own = self.grid.own_columns or len(self.grid.header)
        ranks = {at: rank(name, names) for at, name in enumerate(self.grid.header)}
        ranked = [(at >= own, place, at) for at, place in ranks.items() if place is not None]
        return [at for *_, at in sorted(ranked)]

    def find(self, usual: Names, layout: Layout | None = None) -> Found:
        """A column plays one role. Those that the user chose go first, then earlier roles."""
        own = layout.columns if layout else {}
        names = {role: vocabulary.with_systems_names(role, each) for role, each in usual.items()}
        proposed = {role: self.named(each) for role, each in (names | dict(own)).items()}
        chosen = {role: name for role, name in self.chosen.items() if role in proposed}
        picked = {role: self.named(re.escape(plain(name))) for role, name in chosen.items()}
        if "date" in proposed:
            self._confirm(proposed, own)
        found = {role: columns[:1] for role, columns in picked.items() if columns}
        open_roles = [role for role in proposed if chosen.get(role) != ""]
        for wants_more in (False, True):
            for role in open_roles:
                # A chosen user still has their e-mail address beside them.
                may_add = role in SEVERAL and (not picked.get(role) or role == "user")
                if may_add if wants_more else role not in found:
                    taken = {at for columns in found.values() for at in columns}
                    free = [at for at in proposed[role] if at not in taken]
                    found[role] = found.get(role, []) + (free if wants_more else free[:1])
        return {role: columns for role, columns in found.items() if columns}

    def slots(self, found: Found) -> dict[str, int]:
        header = self.grid.header
        for role, (first, *_) in found.items():
            if (
                role not in statuses.ROLES
                and list(map(plain, header)).count(plain(header[first])) > 1
            ):
                raise InputError(
                    f"{self.grid.name} has two columns called '{header[first]}'. Rename one."
                )
        return {slot(role, n): at for role in found for n, at in enumerate(found[role])}

    def _confirm(self, proposed: Found, own: Names) -> None:
        """What the first rows can settle. Ids need whole files, and are confirmed later."""
        cells, dates = self.grid.cells, proposed["date"]
        proposed["date"] = sorted(dates, key=lambda at: not any(map(may_be_date, cells(at))))
        days = [at for at in dates if all(re.fullmatch(r"\d\d?", cell) for cell in cells(at))]
        if days and days == dates and proposed["year"] and proposed["month"]:
            proposed["date"], proposed["day"] = [], days
        else:
            proposed["year"] = proposed["month"] = []
        proposed["paid"] = [
            at
            for at in proposed["paid"]
            if 2 * sum(map(statuses.is_yes_or_no, cells(at))) > len(cells(at))
        ]
        if "cancelled" not in own:
            proposed["cancelled"] = [
                at for at in proposed["cancelled"] if self._voids(at, proposed)
            ]
        if "quantity" not in own:
            proposed["quantity"] = self._quantities(proposed["quantity"])
        if "status" not in own:
            spoken_for = {at for columns in proposed.values() for at in columns}
            others = (at for at in range(len(self.grid.header)) if at not in spoken_for)
            proposed["status"] += list(filter(self._may_hold_statuses, others))

    def _voids(self, column: int, proposed: Found) -> bool:
        """An amount refunded may be a part, and so may a dated refund that no status confirms."""
        if is_among(self.grid.header[column], vocabulary.RETURN_DATE):
            return not proposed["status"]
        return not any(re.fullmatch(MONEY, cell) for cell in self.grid.cells(column))

    def _may_hold_statuses(self, column: int) -> bool:
        name = self.grid.header[column]
        return not is_among(name, vocabulary.OF_SOMETHING_ELSE) and (
            is_among(name, vocabulary.PERHAPS_STATUS)
            or statuses.mostly_known(Counter(self.grid.cells(column)))
        )

    def _quantities(self, usual: list[int]) -> list[int]:
        def is_numeric(at: int) -> bool:
            return any(re.match(NUMBER, cell) for cell in self.grid.cells(at))

        if numeric := list(filter(is_numeric, usual)):
            return numeric
        others = list(filter(is_numeric, self.named(vocabulary.ANY_QUANTITY)))
        if len(others) > 1 and "quantity" not in self.chosen:
            names = [self.grid.header[at] for at in others]
            raise InputError(
                f"{self.grid.name}: each of {', '.join(map(repr, names))} may be the units sold. "
                f"Name one in recsys.toml:\n  columns.quantity = {quoted(names[0])}"
            )
        # "Units" may say kg, but what is called the quantity must be one.
        return others or [
            at
            for at in usual
            if is_among(self.grid.header[at], vocabulary.QUANTITY) or not self.grid.cells(at)
        ]
