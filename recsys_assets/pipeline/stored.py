"""The graph as it stands in a data folder: what is stored, and what is out of date."""

from collections.abc import Sequence
from functools import partial

from recsys_assets.compute.device import Device
from recsys_assets.errors import StaleError
from recsys_assets.pipeline.context import Context, LocalWorkers
from recsys_assets.pipeline.graph import STAGES, stamps
from recsys_assets.pipeline.stage import Stage, stage
from recsys_assets.settings import Settings, parse_settings
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.store import FolderStore, Part, parts_of, read_receipt
from recsys_assets.storage.table import Table


def open_store(folder: Folder, settings: Settings) -> FolderStore:
    """Expect everything to follow from the raw files as they were when last ingested."""
    sources = {
        each.name: read_receipt(folder, each.writes[-1], None).get("sources", {}).get(each.name, "")
        for each in STAGES
        if each.source
    }
    return FolderStore(folder, settings, stamps, sources)


def source_changed(store: FolderStore, stage: Stage) -> bool:
    found = stage.source and stage.source(store.folder, store.settings)
    return bool(found) and found != store.sources[stage.name]


def stale_parts(store: FolderStore, stage: Stage, wanted: Sequence[Part] = ()) -> list[Part]:
    """Those of the stage's partitions, all by default, that have to be built."""
    wanted = wanted or parts_of(stage.partitioned_by, store.settings)
    if source_changed(store, stage):
        return list(wanted)
    return [
        part
        for part in wanted
        if not all(
            store.is_current(table, stored)
            for table in stage.writes
            for stored in ([part] if part is not None else parts_of(table.split, store.settings))
        )
    ]


def reader(store: FolderStore, shard: int | None = None) -> Context:
    """A context that may read every table and setting, for looking at results."""
    declare = stage(reads=list(store.stamps), settings=list(Settings.model_fields))
    return Context(store, declare(lambda ctx: None), Device(), LocalWorkers(), shard)


def reader_as_built(folder: Folder, table: Table) -> Context:
    """A reader with the release and settings that built the table, `--set` ones included."""
    folder.check_format()
    receipt = read_receipt(folder, table, 0 if table.split else None)
    if not receipt:
        raise StaleError(f"{table.name} has not been built in {folder.path}. Use `recsys run`.")
    settings = parse_settings(receipt["settings"])
    stamper = partial(stamps, release=receipt.get("release", "0.1.0"))  # which named none
    return reader(FolderStore(folder, settings, stamper, receipt["sources"]))
