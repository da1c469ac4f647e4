"""What assets are handed: the data folder, the device and the workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import dagster as dg

from recsys_assets.compute.device import Device, choose_device
from recsys_assets.compute.threads import use_threads
from recsys_assets.defs.sqlite_speed import quick_history
from recsys_assets.pipeline.cluster import choose_workers
from recsys_assets.pipeline.context import Workers
from recsys_assets.pipeline.stored import open_store
from recsys_assets.settings import load_settings
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.store import FolderStore


class DataFolder(dg.ConfigurableResource):
    """The data folder, locked for the length of a run."""

    path: str
    overrides: list[str] = []  # noqa: RUF012 (pydantic copies defaults)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        with Folder(self.path).locked(dg.get_dagster_logger().info), quick_history():
            yield self

    def open(self) -> FolderStore:
        folder = Folder(self.path)
        settings = load_settings(folder.path, self.overrides)
        use_threads(settings.threads)
        return open_store(folder, settings)


class GpuResource(dg.ConfigurableResource):
    """Hands out cudf and CUDA, or pandas and the CPU, as the setting `device` asks."""

    def device(self, store: FolderStore) -> Device:
        return choose_device(store.settings.device)


class WorkersResource(dg.ConfigurableResource):
    """Runs shards on this machine's threads, or on the Dask cluster of the setting `scheduler`."""

    def connect(self, store: FolderStore) -> Workers:
        return choose_workers(store)


def resources_for(folder: Folder, overrides: list[str]) -> dict[str, dg.ConfigurableResource]:
    return {
        "data": DataFolder(path=str(folder.path), overrides=overrides),
        "gpu": GpuResource(),
        "workers": WorkersResource(),
    }
