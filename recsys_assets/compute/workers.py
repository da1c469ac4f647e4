"""Who works through the shards and pieces: this machine's threads, unless a cluster is named."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from recsys_assets.compute.device import Device
from recsys_assets.compute.threads import thread_stream


class Workers:
    """To run on a cluster, a task must be a module's function or a `partial` of one. Large arrays
    belong in its argument or its result."""

    def map(
        self, task: Callable[[Any], Any], arguments: Iterable[Any], device: Device | None = None
    ) -> list[Any]:
        """`device` is the one that the task uses, if any."""
        return (device or Device()).map(task, arguments)

    def stream(self, task: Callable[[Any], Any], arguments: Iterable[Any]) -> Iterator[Any]:
        """The results in order, with only a few made ahead."""
        return thread_stream(task, arguments)
