"""Carries an object to or from a Dask worker, with its large buffers in the shared folder."""

import pickle
import uuid
from pathlib import Path
from typing import Any

from recsys_assets.compute.mapped import map_file

LARGE_BYTES, ALIGNMENT = 1 << 16, 64


class Parcel:
    """The pickle itself travels through Dask, so nothing in the folder is ever run as code."""

    def __init__(self, content: Any, scratch: Path) -> None:
        self.path, self.spans = scratch / uuid.uuid4().hex, list[slice]()
        with self.path.open("wb") as file:

            def stays_inside(buffer: pickle.PickleBuffer) -> bool:
                if (size := buffer.raw().nbytes) >= LARGE_BYTES:
                    self.spans.append(slice(file.tell(), file.tell() + size))
                    file.writelines([buffer.raw(), bytes(-size % ALIGNMENT)])
                return size < LARGE_BYTES

            self.pickled = pickle.dumps(content, protocol=5, buffer_callback=stays_inside)

    def open(self) -> Any:
        data = map_file(self.path) if self.spans else b""
        return pickle.loads(self.pickled, buffers=[data[span] for span in self.spans])

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
