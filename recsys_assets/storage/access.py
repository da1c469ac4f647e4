"""Nothing derived is more open than its source: whoever may not read raw/ reads no results."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def closed_bits(raw: Path, own_group: int) -> int:
    """The permissions that derived files must not have, if their group is `own_group`."""
    closed = 0
    for status in _statuses(raw):
        is_folder = stat.S_ISDIR(status.st_mode)
        group = status.st_mode & (stat.S_IXGRP if is_folder else stat.S_IRGRP)
        others = status.st_mode & (stat.S_IXOTH if is_folder else stat.S_IROTH)
        closed |= 0 if others else stat.S_IRWXO
        closed |= 0 if (group if status.st_gid == own_group else others) else stat.S_IRWXG
    return closed


def _statuses(raw: Path) -> Iterator[os.stat_result]:
    seen = set()
    for parent, folders, files in os.walk(raw, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        if (own := Path(parent).stat()).st_ino in seen:  # a link to its own parent
            folders.clear()
            continue
        seen.add(own.st_ino)
        yield own
        yield from _way_to(Path(parent), raw) if Path(parent).is_symlink() else ()
        for name in (name for name in files if not name.startswith(".")):
            with suppress(OSError):  # ingest reports what cannot be opened
                path = f"{parent}/{name}"  # no Path, since a shop may have 100,000 pictures
                yield os.stat(path)  # noqa: PTH116
                if os.path.islink(path):  # noqa: PTH114
                    yield from _way_to(Path(path), raw)


def _way_to(link: Path, raw: Path) -> Iterator[os.stat_result]:
    """The folders above a link's target, but for those that the results lie in as well."""
    return (
        each.stat()
        for each in set(link.resolve().parents)
        - set(raw.parent.resolve().joinpath(raw.name).parents)
    )


def close(path: Path, closed: int) -> None:
    """Take these permissions from the path and all below it."""
    for each in (path, *path.rglob("*")) if closed else ():
        # A mounted folder may be someone else's, and another process may remove a file.
        with suppress(PermissionError, FileNotFoundError):
            mode = stat.S_IMODE(each.stat().st_mode)
            if mode & closed and (each == path or not each.is_symlink()):
                each.chmod(mode & ~closed)
