"""A record and arrays of any lengths in one file of cache/, mapped with nothing to decode.

The file is in Arrow's format. Its name is a key, a dot, and the digest by which damage shows.
"""

import json
from collections.abc import Mapping
from io import BufferedWriter, FileIO
from pathlib import Path
from typing import Any

import pyarrow as pa

from recsys_assets.compute.mapped import drop_pages, map_file
from recsys_assets.storage.folder import Folder, file_digest

BYTES_AT_ONCE = 64 << 20


def write(folder: Folder, key: str, record: Any, arrays: Mapping[str, Any]) -> Path:
    cells = {name: pa.LargeListArray.from_arrays([0, len(a)], a) for name, a in arrays.items()}
    batch, draft = pa.record_batch({"": [json.dumps(record)], **cells}), folder.scratch_file()
    with _InSlices(FileIO(draft, "w")) as file, pa.ipc.new_file(file, batch.schema) as writer:
        writer.write(batch)
    path = folder.cache / f"{key}.{file_digest(draft)}.arrow"
    with folder.replacing(path) as target:
        draft.replace(target)
    return path


def is_whole(path: Path) -> bool:
    return path.is_file() and path.name.split(".")[1] == file_digest(path)


def read(path: Path) -> tuple[Any, dict[str, pa.Array]]:
    batch = pa.ipc.open_file(pa.py_buffer(map_file(path))).get_batch(0)
    arrays = {name: batch[name].values for name in batch.column_names[1:]}
    return json.loads(batch[0][0].as_py()), arrays


class _InSlices(BufferedWriter):
    """An array may be mapped from a file that is larger than memory."""

    def write(self, data: Any) -> int:
        view = memoryview(data)
        for start in range(0, len(view), BYTES_AT_ONCE):
            super().write(view[start : start + BYTES_AT_ONCE])
            drop_pages()
        return len(view)
