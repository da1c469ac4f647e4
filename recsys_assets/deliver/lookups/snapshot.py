"""The snapshot's file. It is replaced in one step, and mapped into memory with nothing to decode.

Each of its batches holds one table, as a stream of its own, since their columns differ.
"""

import json
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import xxhash

from recsys_assets.compute.kernel import Array
from recsys_assets.deliver.exports.erasure import Covers
from recsys_assets.storage.folder import Folder

LAYOUT = 1
CONTAINER = pa.schema({"table": pa.large_binary()})


class Snapshot(NamedTuple):
    about: dict[str, Any]
    items: pa.Table  # a row for each item, by its number
    users: list[pa.Table]  # by shard: a row for each user, with their lists in it


def key_of(user_id: str) -> int:
    """What a user is looked up by."""
    return xxhash.xxh3_64_intdigest(user_id.encode(errors="replace")) >> 1


def keys_of(user_ids: pa.ChunkedArray) -> Array:
    """`key_of` each, without a call in Python for each."""
    hashes = map(xxhash.xxh3_64_intdigest, user_ids.cast(pa.binary()).to_numpy())
    return (np.fromiter(hashes, np.uint64, len(user_ids)) >> 1).view(np.int64)


def write(
    folder: Folder, about: dict[str, Any], items: pa.Table, users: Iterable[pa.Table]
) -> None:
    schema = CONTAINER.with_metadata({"about": json.dumps(about | {"layout": LAYOUT})})
    with folder.replacing(folder.served) as draft, pa.ipc.new_file(str(draft), schema) as file:
        for table in chain([items], users):
            stream = pa.BufferOutputStream()
            with pa.ipc.new_stream(stream, table.schema) as writer:
                writer.write(table.combine_chunks())
            data = stream.getvalue()
            offsets = pa.array([0, data.size], pa.int64()).buffers()[1]
            cell = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, data])
            file.write(pa.record_batch([cell], schema))


def read(path: Path) -> Snapshot | None:
    """None if it is missing, damaged or of another layout. The next run writes it again."""
    try:
        with pa.memory_map(str(path)) as mapped:
            file = pa.ipc.open_file(mapped)
            about = json.loads(file.schema.metadata[b"about"])
            cells = (file.get_batch(number)[0] for number in range(file.num_record_batches))
            items, *users = (pa.ipc.open_stream(cell.buffers()[2]).read_all() for cell in cells)
    except OSError, ValueError:
        return None
    return Snapshot(about, items, users) if about["layout"] == LAYOUT else None


def erase_from(folder: Folder, covers: Covers) -> None:
    if not (old := read(folder.served)):
        folder.served.unlink(missing_ok=True)
        return
    kept = (users.filter(~covers(users["user_id"].combine_chunks())) for users in old.users)
    write(folder, old.about | {"stamps": {}}, old.items, kept)
