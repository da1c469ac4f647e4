"""Runs the queries of the setting `sources`, so that their rows can be read like a file's.

The rows lie in scratch/ for the length of one run, since nothing could erase a user from them.
Their digest stays, and by it the next run tells whether there is anything new.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from recsys_assets.compute.sampling import hash_batch
from recsys_assets.errors import InputError
from recsys_assets.ingest.files.raw_file import RawFile
from recsys_assets.sql.connect import with_database
from recsys_assets.sql.database import Database
from recsys_assets.storage.folder import Folder, digest_of, read_record

Batches = Iterator[pa.RecordBatch]


class Queries:
    def __init__(self, folder: Folder) -> None:
        self.folder, self.record = folder, folder.cache / "sources.json"
        settings = folder.settings  # which reads the file
        self.sources, self.timezone = settings.sources, settings.timezone

    def files(self) -> list[RawFile]:
        return [
            RawFile(name, self._path(name), fetch=partial(self._save, name))
            for name in self.sources
        ]

    def digest(self, name: str) -> str:
        """Of the rows as they were last pulled."""
        return read_record(self.record).get(name, "")

    def pull(self, names: Iterable[str], must_have_rows: set[str], timezone: str | None) -> None:
        """Once in a run, whose own `timezone` may differ from the file's."""
        digests, self.timezone = {}, timezone
        for name in (name for name in names if not self._path(name).exists()):
            digests[name], rows = self._save(name)
            if not rows and name in must_have_rows:
                self._path(name).unlink()
                raise InputError(f"sources.{name}: the query gave no rows. Nothing was changed.")
        if digests:
            self.folder.write_record(self.record, read_record(self.record) | digests)

    def current_digests(self) -> list[str]:
        """Asks the databases, and stores nothing."""
        return [self._run(name, _digest)[0] for name in self.sources]

    def _path(self, name: str) -> Path:
        return self.folder.scratch / f"{name}.arrow"

    def _save(self, name: str) -> tuple[str, int]:
        with self.folder.replacing(self._path(name)) as draft:
            return self._run(name, lambda batches: _digest(_written(batches, draft)))

    def _run(self, name: str, consume: Callable[[Batches], tuple[str, int]]) -> tuple[str, int]:
        source = self.sources[name]

        def run(database: Database) -> tuple[str, int]:
            with closing(database.stream(source.query, self.timezone)) as batches:
                return consume(batches)

        return with_database(f"sources.{name}", source.url_env, run)


def _written(batches: Batches, path: Path) -> Batches:
    first = next(batches)
    with pa.ipc.new_stream(str(path), first.schema) as writer:
        for batch in chain([first], batches):
            writer.write(batch)
            yield batch


def _digest(batches: Batches) -> tuple[str, int]:
    """Also returns the rows. It is a sum, since a database may give the same rows in any order."""
    total, rows, columns = 0, 0, ""
    for batch in batches:
        total += int(np.sum(hash_batch(batch), dtype=np.uint64))
        rows, columns = rows + len(batch), str(batch.schema)
    return digest_of(columns, rows, total % 2**64), rows
