"""One file under raw/, one member of a zip file there, or the rows of one query."""

import io
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import pyarrow as pa

from recsys_assets.ingest.files import limits

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class RawFile:
    name: str  # from raw/, as in orders.zip/march.csv
    path: Path
    member: str = ""
    problem: str = ""  # why it cannot be opened
    fetch: Callable[[], object] | None = field(default=None, compare=False)  # writes a query's rows

    @property
    def outer_name(self) -> str:
        """That of the zip file, for a member."""
        return self.name.removesuffix(f"/{self.member}")

    @property
    def compression(self) -> str | None:
        return COMPRESSIONS.get(PurePosixPath(self.name.lower()).suffix)

    @property
    def suffix(self) -> str:
        """That of its format: .csv for orders.CSV.gz."""
        path = PurePosixPath(self.name.lower())
        return PurePosixPath(path.stem).suffix if self.compression else path.suffix

    @property
    def folder_cells(self) -> dict[str, str]:
        """A warehouse puts a column such as date=2024-03-09 in the folder's name, not the file."""
        pairs = (part.split("=", 1) for part in self.name.split("/")[:-1] if "=" in part)
        return {key: "" if value == HIVE_NULL else unquote(value) for key, value in pairs}

    @property
    def is_large_and_plain(self) -> bool:
        """Whether it is worth reading in pieces, and can be."""
        is_plain = not (self.member or self.compression or self.fetch)
        return is_plain and self.path.stat().st_size > limits.SMALL_BYTES

    def state(self) -> list[int]:
        """It changes with every write: unlike mtime, ctime cannot be set back."""
        status = self.path.stat()
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]

    @contextmanager
    def stream(self) -> Iterator[pa.NativeFile]:
        """Its bytes from the start, unpacked."""
        if not self.member:
            # As bytes, since a name need not be valid text.
            with pa.input_stream(pa.OSFile(os.fsencode(self.path)), self.compression) as stream:
                yield stream
            return
        with zipfile.ZipFile(self.path) as archive, archive.open(self.member) as packed:
            yield pa.input_stream(packed, self.compression)

    def seekable(self) -> Path | io.BytesIO:
        """For formats that are not read from start to end. A packed file is held in memory."""
        if not self.member and not self.compression:
            return self.path
        whole = io.BytesIO()
        with self.stream() as stream:
            while block := stream.read(limits.ROW_BYTES):
                whole.write(block)
                limits.refuse_unpacked(self.path, self.name, whole.tell())
        whole.seek(0)
        return whole
