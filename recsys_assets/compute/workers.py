"""Who works through the shards: this machine's threads, unless a cluster is named."""

from collections.abc import Callable, Iterable
from typing import Any

from recsys_assets.compute.device import Device


class Workers:
    def map(
        self, task: Callable[[Any], Any], shards: Iterable[Any], device: Device | None = None
    ) -> list[Any]:
        """Call the task, which uses that device if any, on each shard. It returns an Arrow table
        or nothing. To run on a cluster, it must be a module's function or a `partial` of one."""
        return (device or Device()).map(task, shards)
