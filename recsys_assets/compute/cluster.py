"""Runs tasks on Dask workers that share the data folder. Tables travel through that folder."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from recsys_assets import __version__
from recsys_assets.compute.code import code_version
from recsys_assets.compute.device import Device
from recsys_assets.compute.parcel import Parcel
from recsys_assets.compute.threads import use_threads
from recsys_assets.compute.workers import Workers
from recsys_assets.errors import RecsysError, require_extra

PATIENCE_SECONDS = 10
TASKS_PER_THREAD = 4  # sent ahead, so that one slow task leaves no worker idle


@dataclass
class Cluster(Workers):
    address: str
    scratch: Path  # within the data folder
    threads: int | None

    def check(self) -> None:
        """Fail before the long steps, not after."""
        with self.connected():
            pass

    def map(
        self, task: Callable[[Any], Any], arguments: Iterable[Any], device: Device | None = None
    ) -> list[Any]:
        return list(self.stream(task, arguments))

    def stream(self, task: Callable[[Any], Any], arguments: Iterable[Any]) -> Iterator[Any]:
        with self.connected() as (client, checked):
            room, ahead = TASKS_PER_THREAD * sum(client.nthreads().values()), deque[Any]()
            for argument in arguments:
                parcel = Parcel(argument, self.scratch)
                run = partial(_run, task, parcel, self.threads)
                future = client.submit(run, key=parcel.path.name, workers=checked)
                ahead.append((future, parcel))
                if len(ahead) >= room:
                    yield self._result(client, checked, *ahead.popleft())
            while ahead:
                yield self._result(client, checked, *ahead.popleft())

    def _result(self, client: Any, checked: list[str], future: Any, sent: Parcel) -> Any:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        try:
            working_at = time.monotonic()
            while True:
                try:
                    answer = future.result(timeout=1)
                    break
                except TimeoutError:
                    working_at = self._watch(client, checked, working_at)
        except KilledWorker as error:
            raise RecsysError(
                "A task killed every worker that tried it. Give the workers more memory or "
                "fewer threads."
            ) from error
        except (CancelledError, CommClosedError) as error:
            raise RecsysError(f"Lost the Dask scheduler at {self.address}.") from error
        result = answer.open()
        for parcel in (sent, answer):
            parcel.discard()
        return result

    def _watch(self, client: Any, checked: list[str], working_at: float) -> float:
        """Returns when a shard could last make progress. A worker that is short of memory pauses,
        and if the memory is not Dask's to spill, it never goes on."""
        workers = client.scheduler_info(n_workers=-1)["workers"]
        states = [workers[worker]["status"] for worker in checked if worker in workers]
        if not states:
            raise RecsysError(f"All workers of {self.address} are gone.")
        is_busy = any(
            workers[worker]["metrics"]["task_counts"].get("executing") for worker in workers
        )
        if "running" in states or is_busy:
            return time.monotonic()
        if time.monotonic() - working_at > 2 * PATIENCE_SECONDS:
            raise RecsysError(
                f"The workers of {self.address} have paused for lack of memory. Restart them with "
                "a higher --memory-limit or fewer threads."
            )
        return working_at

    @contextmanager
    def connected(self) -> Iterator[tuple[Any, list[str]]]:
        """A client, and the workers that were found fit."""
        require_extra("dask", "distributed", "The setting `scheduler`")
        from distributed import Client

        try:
            client = Client(self.address, timeout=PATIENCE_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise RecsysError(
                f"No Dask scheduler answers at {self.address} ({error}). Start one, or remove "
                "the setting `scheduler` to run on this machine."
            ) from error
        with client:
            try:
                client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
            except TimeoutError as error:
                raise RecsysError(
                    f"The Dask scheduler at {self.address} has no workers, or all have paused for "
                    f"lack of memory. Start one with `dask worker {self.address}`."
                ) from error
            yield client, self._check_workers(client)

    def _check_workers(self, client: Any) -> list[str]:
        # Nested, so that it travels as code and runs even where this package is missing.
        def inspect(marker: str) -> tuple[str | None, str | None, bool]:
            import os

            try:
                from recsys_assets import __version__ as version
            except ImportError:
                return None, None, False
            if version != wanted:
                return version, None, False
            from recsys_assets.compute.code import code_version

            writable = os.path.exists(marker) and os.access(os.path.dirname(marker), os.W_OK)  # noqa: PTH110, PTH120
            return version, code_version(), writable

        wanted = __version__
        self.scratch.mkdir(exist_ok=True)
        try:
            with NamedTemporaryFile(dir=self.scratch) as marker:
                ask = partial(client.run, inspect, marker.name, on_error="ignore")
                answers = client.sync(_within_patience, ask)
        except TimeoutError as error:
            raise RecsysError(
                f"A worker of the Dask scheduler at {self.address} does not answer. Restart it."
            ) from error
        for worker, (version, code, has_folder) in answers.items():
            if version != __version__:
                raise RecsysError(
                    f"The worker {worker} has recsys-assets {version or 'not at all'}, and this "
                    f"machine has {__version__}. Install the same version on every worker."
                )
            if code != code_version():
                raise RecsysError(
                    f"The worker {worker} has other code than this machine, though both call it "
                    f"{version}. Install this machine's on every worker, and restart them."
                )
            if not has_folder:
                raise RecsysError(
                    f"The worker {worker} cannot write to the data folder {self.scratch.parent}. "
                    "Mount it at the same path on every worker."
                )
        if not answers:
            raise RecsysError(f"No workers of the Dask scheduler at {self.address} answer.")
        return list(answers)


async def _within_patience(ask: Callable[[], Awaitable[Any]]) -> Any:
    """`Client.run` has no timeout. On the client's own loop, it returns something to await."""
    return await asyncio.wait_for(ask(), 2 * PATIENCE_SECONDS)


def _run(task: Callable[[Any], Any], argument: Parcel, threads: int | None) -> Parcel:
    from distributed import get_worker

    use_threads(threads or get_worker().state.nthreads)
    started = time.perf_counter()
    result = task(argument.open())
    seconds = time.perf_counter() - started
    logging.getLogger("distributed.worker").info("Finished a task in %.2f s", seconds)
    return Parcel(result, argument.path.parent)
