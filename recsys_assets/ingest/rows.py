"""A log's rows as columns of numbers, in pieces of which only a few are worked on at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.mapped import drop_pages
from recsys_assets.compute.segments import rows_of
from recsys_assets.compute.spill import Spill
from recsys_assets.compute.threads import thread_stream
from recsys_assets.ingest.systems.system import Status

PIECE_ROWS = 2_000_000
# What a column holds for a file that lacks it; -1 for the coded ones.
DEFAULTS = {"second": 0, "units": 1, "price": np.nan, "status": Status.SALE}


class Rows:
    """Columns from which rows are left out, each counted under the first reason that applies."""

    def __init__(self, columns: Columns, start: int = 0) -> None:
        self.columns, self.left_out = columns, Counter[str]()
        self.start = start  # of a piece: the rows before it

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def get(self, name: str, otherwise: int = -1) -> Array:
        """A column that not every log has. Its stand-in takes no memory."""
        return self[name] if name in self else np.broadcast_to(np.int8(otherwise), len(self))

    def __len__(self) -> int:
        return _length(self.columns)

    def drop(self, reason: str, marked: Array) -> None:
        if count := int(np.count_nonzero(marked)):
            self.left_out[reason] += count
            self.columns = rows_of(self.columns, ~marked)


class Pieces:
    """All have the same columns, which are read-only: a change puts a new one in its place."""

    def __init__(self, parts: Sequence[Columns], spill: Spill, left_out: Counter[str]) -> None:
        self.spill, self.left_out = spill, left_out
        kinds = {name: column.dtype for part in parts for name, column in part.items()}
        self.parts = [
            {name: _or_default(part, name, kind) for name, kind in kinds.items()} for part in parts
        ]
        self.parts = [self._joined(group) for group in _small_together(self.parts)]

    @classmethod
    def of(cls, columns: Columns) -> Self:
        """For rows that are in memory anyway."""
        parts = [rows_of(columns, slice(s.start, s.stop)) for s in spans(_length(columns))]
        return cls(parts, Spill(), Counter())

    @classmethod
    def read[T](cls, read: Callable[[T], Rows], sources: Sequence[T], spill: Spill) -> Self:
        parts, left_out = [], Counter[str]()
        for rows in _stream(read, sources):
            parts.append({name: spill.hold(column) for name, column in rows.columns.items()})
            left_out += rows.left_out
        return cls(parts, spill, left_out)

    def __contains__(self, name: str) -> bool:
        return name in self.parts[0]

    def __len__(self) -> int:
        return sum(map(_length, self.parts))

    def __iter__(self) -> Iterator[Rows]:
        for part in self.parts:
            yield Rows(dict(part))
            drop_pages()

    def each[T](self, work: Callable[[Rows], T]) -> list[T]:
        """Calls it on each piece, on threads, and keeps what it has changed."""
        starts = list(accumulate(map(_length, self.parts), initial=0))

        def on_piece(at: int) -> tuple[T, Counter[str]]:
            result = work(rows := Rows(dict(old := self.parts[at]), starts[at]))
            self.parts[at] = {
                name: column if column is old.get(name) else self.spill.hold(column)
                for name, column in rows.columns.items()
            }
            return result, rows.left_out

        outcomes = list(_stream(on_piece, range(len(self.parts))))
        self.left_out = sum((left_out for _, left_out in outcomes), self.left_out)
        return [result for result, _ in outcomes]

    def any(self, mark: Callable[[Rows], Array]) -> bool:
        return any(mark(rows).any() for rows in self)

    def drop(self, reason: str, mark: Callable[[Rows], Array]) -> None:
        self.each(lambda rows: rows.drop(reason, mark(rows)))

    def put(self, name: str, make: Callable[[Rows], Array]) -> None:
        self.each(lambda rows: rows.columns.update({name: make(rows)}))

    def remove(self, *names: str) -> None:
        self.parts = [{n: c for n, c in part.items() if n not in names} for part in self.parts]

    def translate(self, name: str, numbers: Array) -> None:
        """-1 stays -1."""
        table = np.append(numbers, -1).astype(np.int32)
        self.put(name, lambda rows: segments.look_up(table, rows[name]))

    def counts(self, codes: Callable[[Rows], Array], size: int) -> Array:
        """How often each number below `size` occurs; -1 is ignored."""
        total = np.zeros(size, np.int32)
        for rows in self:
            segments.add_counts(codes(rows), total)
        return total

    def where(self, mark: Callable[[Rows], Array]) -> Rows:
        """The marked rows together, so they should be few."""
        found = [rows_of(rows.columns, mark(rows)) for rows in self]
        return Rows({name: np.concatenate([each[name] for each in found]) for name in found[0]})

    def whole(self) -> Rows:
        return Rows(dict(self._joined(self.parts)))

    def in_groups(
        self, key: Callable[[Rows], Array], change: Callable[[Rows], Any], names: Iterable[str]
    ) -> None:
        """`change` may alter these columns in place, and sees all rows with one key together, in
        their order. Rows whose key is -1 stay as they are."""
        count, names = len(self.parts), [name for name in names if name in self]

        def by_group(rows: Rows) -> tuple[Array, Array, Columns]:
            at = np.flatnonzero((keys := key(rows)) >= 0).astype(np.int32)
            order, starts = segments.grouped(keys[at] % count, count)
            taken = {name: self.spill.hold(rows[name][at[order]]) for name in names}
            return self.spill.hold(at[order]), starts, taken

        places, starts, taken = zip(*self.each(by_group), strict=True)

        def changed(group: int) -> list[Columns]:
            slices = [slice(*each[group : group + 2]) for each in starts]
            own = list(map(rows_of, taken, slices, strict=True))
            rows = Rows({name: np.concatenate([each[name] for each in own]) for name in names})
            if len(rows):
                change(rows)
            held = {name: self.spill.hold(rows[name]) for name in names}
            ends = accumulate(map(_length, own), initial=0)
            return [rows_of(held, slice(*span)) for span in pairwise(ends)]

        groups = list(_stream(changed, range(count)))
        for at, part in enumerate(self.parts):
            for name in names:
                values = np.concatenate([group[at][name] for group in groups])
                if not np.array_equal(values, taken[at][name]):
                    (column := part[name].copy())[places[at]] = values
                    part[name] = self.spill.hold(column)
            drop_pages()

    def _joined(self, parts: Sequence[Columns]) -> Columns:
        if len(parts) == 1:
            return parts[0]
        rows = sum(map(_length, parts))
        return {
            name: self.spill.join((part[name] for part in parts), rows, column.dtype)
            for name, column in parts[0].items()
        }


def spans(rows: int) -> list[range]:
    """Equal pieces of so many rows. There is always one."""
    edges = np.linspace(0, rows, 1 + max(1, -(-rows // PIECE_ROWS)), dtype=int)
    return [range(*span) for span in pairwise(edges.tolist())]


def occurs(codes: Array, size: int) -> Array:
    """Marks the numbers below `size` that are among the codes; -1 is ignored."""
    return segments.counts(codes, size) > 0


def numbers_among(kept: Array) -> Array:
    """Each one's number once the gaps are closed, or -1."""
    return np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, np.int32(-1))


def _length(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def _or_default(part: Columns, name: str, kind: np.dtype) -> Array:
    if name in part:
        return part[name]
    return np.broadcast_to(np.array(DEFAULTS.get(name, -1), kind), _length(part))


def _small_together(parts: Sequence[Columns]) -> Iterator[list[Columns]]:
    group, rows = list[Columns](), 0
    for part in parts:
        if group and rows + _length(part) > PIECE_ROWS // 4:
            yield group
            group, rows = [], 0
        group.append(part)
        rows += _length(part)
    yield group


def _stream[T](work: Callable[[Any], T], arguments: Sequence[Any]) -> Iterator[T]:
    for result in (thread_stream if len(arguments) > 1 else map)(work, arguments):
        drop_pages()
        yield result
