"""Digests of this package's own source, by which an edit to the code makes results out of date."""

from functools import cache
from pathlib import Path

import grimp
import xxhash

import recsys_assets

PACKAGE = Path(recsys_assets.__file__).parent


@cache
def code_version(*modules: str) -> str:
    """Covers these modules and all that they import, directly or not. By default, every module."""
    imports = _imports()
    reached = set(modules or imports.modules) & imports.modules
    for module in list(reached) if modules else ():
        reached |= imports.find_upstream_modules(module)
    return xxhash.xxh3_64_hexdigest(b"".join(map(_digest, sorted(reached))))


@cache
def _imports() -> grimp.ImportGraph:
    return grimp.build_graph(recsys_assets.__name__, cache_dir=None)


@cache
def _digest(module: str) -> bytes:
    """A package's templates count as part of each of its modules."""
    path = PACKAGE.joinpath(*module.split(".")[1:])
    source = path / "__init__.py" if (path / "__init__.py").exists() else path.with_suffix(".py")
    files = [source, *sorted(source.parent.glob("templates/*"))]
    return xxhash.xxh3_64_digest(b"".join(file.read_bytes() for file in files))
