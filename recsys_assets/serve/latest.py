"""Takes up each new snapshot, between two requests."""

import time
from contextlib import suppress

from recsys_assets.deliver.lookups.lookup import Lookup
from recsys_assets.errors import StaleError
from recsys_assets.storage.folder import Folder

CHECK_SECONDS = 0.25


class Latest:
    """A request reads `lookup` once, so that all of its answer is from one run."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.state = self._state()
        self.lookup = Lookup(folder)

    def follow(self) -> None:
        while True:
            time.sleep(CHECK_SECONDS)
            if (state := self._state()) != self.state:
                self.state = state
                with suppress(StaleError):  # assets/ may be deleted; the next run restores it
                    self.lookup = Lookup(self.folder)

    def _state(self) -> tuple[int, int] | None:
        try:
            status = self.folder.served.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns
