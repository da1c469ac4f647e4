"""What assets are handed: the data folder, and the GPU for those that can use one."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import count
from typing import Literal, Self

import dagster as dg
from pydantic import Field, PrivateAttr

from recsys_assets.compute.cluster import Cluster
from recsys_assets.compute.device import Device, choose_device
from recsys_assets.compute.threads import use_threads
from recsys_assets.compute.workers import Workers
from recsys_assets.errors import RecsysError
from recsys_assets.goals import GRAPH
from recsys_assets.settings import Settings, load_settings
from recsys_assets.steps.stamps import open_store
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.folder_store import FolderStore

DeviceChoice = Literal["setting", "auto", "cpu", "cuda"]


class DataFolder(dg.ConfigurableResource):
    """The data folder, locked for the length of a run."""

    path: str = Field(description="The folder that holds raw/ and recsys.toml.")
    overrides: list[str] = Field(
        default=[], description="Settings for this run, each as KEY=VALUE."
    )

    _steps: Iterator[int] = PrivateAttr(default_factory=count)

    def is_first_step(self) -> bool:
        """Of those that ask, in this process of this run."""
        return next(self._steps) == 0

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        folder = Folder(self.path)
        # An upstream asset may have yet to make raw/. Then each step takes the lock by itself.
        with _locked(folder) if folder.has_input else nullcontext():
            yield self

    @contextmanager
    def open(self) -> Iterator[FolderStore]:
        with as_failure(), _locked(folder := Folder(self.path)):
            settings = load_settings(folder.path, self.overrides)
            use_threads(settings.threads)
            yield open_store(GRAPH, folder, settings)


class GpuResource(dg.ConfigurableResource):
    """Hands out cudf and CUDA, or pandas and the CPU."""

    device: DeviceChoice = Field(
        default="setting",
        description="`auto` takes a GPU only if it passes a test, and `cuda` fails if none does. "
        "`setting` leaves it to the setting `device`.",
    )

    def choose(self, settings: Settings) -> Device:
        return choose_device(settings.device if self.device == "setting" else self.device)


def workers_for(store: FolderStore) -> Workers:
    if store.settings.scheduler is None:
        return Workers()
    cluster = Cluster(store.settings.scheduler, store.folder.scratch, store.settings.threads)
    cluster.check()
    return cluster


@contextmanager
def as_failure() -> Iterator[None]:
    """An error that the user can act on becomes a message in the UI. A retry would not help."""
    try:
        yield
    except RecsysError as error:
        raise dg.Failure(str(error), allow_retries=False) from error


def _locked(folder: Folder) -> AbstractContextManager[None]:
    return folder.locked(dg.get_dagster_logger().info)
