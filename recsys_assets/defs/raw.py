"""raw/ as observable source assets, so that Dagster shows what a new file makes unsynced."""

import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

import dagster as dg

from recsys_assets.defs.mount import Mount
from recsys_assets.ingest.files.raw_file import RawFile
from recsys_assets.ingest.files.raw_files import RawFiles, megabytes
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.folder_store import FolderStore

DATA_VERSION_TAG = "dagster/data_version"


class Source(NamedTuple):
    name: str
    description: str
    files: Callable[[RawFiles], list[RawFile]]

    def version(self, folder: Folder) -> str:
        return (raw := RawFiles(folder)).fingerprint(self.files(raw))

    def observe(self, mount: Mount, store: FolderStore, pull: bool = True) -> dg.AssetObservation:
        files = self.files(raw := RawFiles(store.folder))
        if pull:
            raw.pull(files, store.settings.timezone)
        return dg.AssetObservation(
            mount.key(self.name),
            metadata={
                "path": dg.MetadataValue.path(store.folder.raw),
                "files": len(files),
                "megabytes": megabytes(files),
            },
            tags={DATA_VERSION_TAG: raw.fingerprint(files)},
        )


RAW = Source(
    "raw",
    "The purchases, items, users and exclusions, in raw/ or from `sources`.",
    lambda raw: raw.of_log,
)
# Apart from the rest, since a change to these leaves the log and most models as they are.
RAW_UNAVAILABLE = Source(
    "raw_unavailable", "The list of unavailable items in raw/.", lambda raw: raw.unavailable
)
RAW_SUPPLY = Source(
    "raw_supply",
    "The stock, deliveries, stockouts and promotions in raw/.",
    lambda raw: raw.of_supply,
)
SOURCES = (RAW, RAW_UNAVAILABLE, RAW_SUPPLY)


def source_assets(mount: Mount) -> dg.AssetsDefinition:
    def observe(context: dg.AssetExecutionContext) -> Iterator[dg.ObserveResult]:
        with getattr(context.resources, mount.resource("data")).open() as store:
            for source in SOURCES:
                if mount.key(source.name) in context.selected_asset_keys:
                    seen = source.observe(mount, store)
                    version = dg.DataVersion(seen.tags[DATA_VERSION_TAG])
                    yield dg.ObserveResult(
                        asset_key=seen.asset_key, metadata=seen.metadata, data_version=version
                    )

    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):  # or every run warns
        return dg.multi_observable_source_asset(
            name=mount.name("observe_raw"),
            specs=[
                dg.AssetSpec(mount.key(each.name), description=each.description) for each in SOURCES
            ],
            group_name=mount.name("ingest"),
            required_resource_keys={mount.resource("data")},
            can_subset=True,
        )(observe)
