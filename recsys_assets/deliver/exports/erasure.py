"""Takes excluded users out of the exports at once, also those of goals that this run skips."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.csv as arrow_csv

from recsys_assets.compute.kernel import Array
from recsys_assets.deliver.exports.files import csv_bytes, write_csv
from recsys_assets.deliver.exports.manifest import correct_rows, stored_entries, write_manifest
from recsys_assets.storage.folder_store import FolderStore

Covers = Callable[[pa.Array], Array]  # marks the ids of excluded users
USER_COLUMNS = ("user_id", "customer_id")


def erase_users(store: FolderStore, files: Iterable[str], covers: Covers) -> None:
    folder = store.folder
    (folder.exports / "report.html").unlink(missing_ok=True)  # an old release's may name users
    for draft in folder.exports.rglob(".*.draft"):
        draft.unlink()
    for name in set(files).union(*stored_entries(folder).values()):
        if (path := folder.exports / name).suffix == ".csv" and path.exists():
            with path.open(encoding="utf-8") as file:
                header = file.readline().strip().split(",")
            if header[0] in USER_COLUMNS:
                counts: list[int] = []
                write_csv(folder, path, _without(path, header[0], covers, counts))
                correct_rows(folder, name, sum(counts))
    write_manifest(store)


def _without(
    path: Path, user_column: str, covers: Covers, counts: list[int]
) -> Iterator[pa.Buffer]:
    parse = arrow_csv.ParseOptions(newlines_in_values=True)
    names = arrow_csv.open_csv(path, parse_options=parse).schema.names
    as_text = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    with arrow_csv.open_csv(path, parse_options=parse, convert_options=as_text) as reader:
        yield csv_bytes(reader.schema.empty_table(), header=True)
        for batch in reader:
            kept = pa.table(batch.filter(~covers(batch[user_column])))
            counts.append(len(kept))
            yield csv_bytes(kept, header=False)
