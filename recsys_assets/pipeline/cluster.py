"""Runs shards on Dask workers that share the data folder. Only contexts and paths travel."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from recsys_assets import __version__
from recsys_assets.compute.threads import use_threads
from recsys_assets.errors import RecsysError, require_extra
from recsys_assets.pipeline.context import Context, LocalWorkers, ShardTask, Workers
from recsys_assets.storage import parquet
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.store import FolderStore

PATIENCE_SECONDS = 10


def choose_workers(store: FolderStore) -> Workers:
    address = store.settings.scheduler
    if address is None:
        return LocalWorkers()
    workers = ClusterWorkers(address, store.folder)
    with workers.connected():  # fail before the long stages, not after
        return workers


@dataclass
class ClusterWorkers:
    address: str
    folder: Folder

    def map(self, task: ShardTask, shards: Sequence[Context]) -> list[Any]:
        from distributed import KilledWorker, wait
        from distributed.comm import CommClosedError

        sent = [replace(shard, workers=LocalWorkers()) for shard in shards]
        with self.connected() as (client, checked):
            futures = [
                client.submit(_run, task, shard, pure=False, workers=checked) for shard in sent
            ]
            try:
                waiting = futures
                while waiting:
                    try:
                        done, waiting = wait(waiting, timeout=1, return_when="FIRST_COMPLETED")
                        client.gather(list(done))
                    except TimeoutError:
                        if not client.nthreads().keys() & checked:
                            raise RecsysError(f"All workers of {self.address} are gone.") from None
                return [_collect(path) for path in client.gather(futures)]
            except KilledWorker as error:
                raise RecsysError(
                    "A shard killed every worker that tried it. Give the workers more memory, "
                    "or raise `shards` in recsys.toml."
                ) from error
            except (CancelledError, CommClosedError) as error:
                raise RecsysError(f"Lost the Dask scheduler at {self.address}.") from error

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
        with client, client.as_current():
            try:
                client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
            except TimeoutError as error:
                raise RecsysError(
                    f"The Dask scheduler at {self.address} has no workers. Start one with "
                    f"`dask worker {self.address}`."
                ) from error
            yield client, self._check_workers(client)

    def _check_workers(self, client: Any) -> list[str]:
        # Nested, so that it travels as code and runs even where this package is missing.
        def inspect(marker: str) -> tuple[str | None, bool]:
            import os

            try:
                from recsys_assets import __version__ as version
            except ImportError:
                return None, False
            return version, os.path.exists(marker) and os.access(os.path.dirname(marker), os.W_OK)  # noqa: PTH110, PTH120

        marker = self.folder.scratch_file()
        marker.touch()
        try:
            ask = partial(client.run, inspect, str(marker), on_error="ignore")
            answers = client.sync(_within_patience, ask)
        except TimeoutError as error:
            raise RecsysError(
                f"A worker of the Dask scheduler at {self.address} does not answer. Restart it."
            ) from error
        finally:
            marker.unlink()
        for worker, (version, has_folder) in answers.items():
            if version != __version__:
                raise RecsysError(
                    f"The worker {worker} has recsys-assets {version or 'not at all'}, and this "
                    f"machine has {__version__}. Install the same version on every worker."
                )
            if not has_folder:
                raise RecsysError(
                    f"The worker {worker} cannot write to the data folder {self.folder.path}. "
                    "Mount it at the same path on every worker."
                )
        if not answers:
            raise RecsysError(f"No workers of the Dask scheduler at {self.address} answer.")
        return list(answers)


async def _within_patience(ask: Callable[[], Awaitable[Any]]) -> Any:
    """`Client.run` has no timeout. On the client's own loop, it returns something to await."""
    return await asyncio.wait_for(ask(), 2 * PATIENCE_SECONDS)


def _run(task: ShardTask, shard: Context) -> Path | None:
    from distributed import get_worker

    use_threads(shard.store.settings.threads or get_worker().state.nthreads)
    started = time.perf_counter()
    result = task(shard)
    seconds = time.perf_counter() - started
    logging.getLogger("distributed.worker").info(
        "Built %s, shard %s, in %.2f s", shard.stage.name, shard.shard, seconds
    )
    if result is None:
        return None
    path = shard.folder_store.folder.scratch_file()
    parquet.write(path, result, (), {})
    return path


def _collect(path: Path | None) -> pa.Table | None:
    if path is None:
        return None
    table = parquet.read(path, None, {})
    path.unlink()
    return table
