"""One data folder's place in a Dagster project: the keys and names that keep it apart."""

import re
from dataclasses import dataclass
from functools import cache

import dagster as dg

from recsys_assets.settings import Settings
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.store import part_key, parts_of
from recsys_assets.storage.table import Split


@dataclass(frozen=True)
class Mount:
    folder: Folder
    settings: Settings  # as they were when the definitions were loaded
    prefix: tuple[str, ...] = ()
    deps: tuple[dg.AssetDep, ...] = ()  # the host's assets that write raw/

    def key(self, table: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, table])

    def name(self, name: str) -> str:
        """For an op, a group, a job, a schedule or a sensor."""
        return re.sub(r"\W", "_", "_".join([*self.prefix, name]), flags=re.ASCII)

    def resource(self, name: str) -> str:
        return f"recsys_{self.name(name)}"

    def partition_keys(self, split: Split) -> tuple[str, ...]:
        return tuple(part_key(split, part) for part in parts_of(split, self.settings))

    def partitions(self, split: Split | None) -> dg.PartitionsDefinition | None:
        return split and _static(self.partition_keys(split))


@cache
def _static(keys: tuple[str, ...]) -> dg.StaticPartitionsDefinition:
    return dg.StaticPartitionsDefinition(list(keys))
