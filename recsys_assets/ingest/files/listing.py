"""Finds everything under raw/. What cannot be opened is listed too, with its problem."""

import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from recsys_assets.ingest.files.raw_file import RawFile

# Plainly no tables: pictures, prose and programs, and then what systems leave beside files.
NO_TABLES = tuple(
    """.jpg .jpeg .png .gif .webp .avif .heic .svg .bmp .tif .tiff .ico .mp4 .mov .md .rst .pdf .doc
    .docx .ppt .pptx .py .ipynb .r .sh .toml .yml .yaml .ini""".split()  # noqa: SIM905
)
SIDECARS = (".crc", ".md5", ".sha256", "thumbs.db", ":zone.identifier")
# Also Excel's lock files and Spark's markers, but not what iCloud leaves of a file it has moved
# away.
HIDDEN = (
    r"\.(?!.*\.icloud$).+|~\$.*|__MACOSX|Icon\r"
    r"|_([A-Z]+|(common_)?metadata|(started|committed)_\d+)"
)
ENCRYPTED = 1  # among a zip member's flags


def visible_files(raw: Path) -> list[RawFile]:
    """Zip files stand for their members."""
    found = _walk(raw, "", {raw.resolve()}) if raw.is_dir() else ()
    return sorted(found, key=lambda file: file.name)


def _is_hidden(name: str) -> bool:
    return bool(re.fullmatch(HIDDEN, name, re.DOTALL))


def _walk(folder: Path, prefix: str, above: set[Path]) -> Iterator[RawFile]:
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        yield RawFile(
            prefix or ".", folder, problem=f"the folder cannot be opened ({error.strerror})"
        )
        return
    for entry in entries:
        # A name that is no valid text still has to stand in messages.
        name = prefix + os.fsencode(entry.name).decode(errors="replace")
        if _is_hidden(entry.name) or (_is_no_table(name) and not os.path.isdir(entry)):  # noqa: PTH112
            continue
        path = Path(entry.path)
        if os.path.isdir(path):  # noqa: PTH112 (Path's method raises where it may not look)
            if path.resolve() not in above:  # or a link to its own parent would never end
                yield from _walk(path, f"{name}/", above | {path.resolve()})
        elif problem := _problem(path):
            yield RawFile(name, path, problem=problem)
        elif name.lower().endswith(".zip"):
            yield from _members(name, path)
        else:
            yield RawFile(name, path)


def _is_no_table(name: str) -> bool:
    """A list of exclusions in a document must stop the run, so that one is kept."""
    lower = name.lower()
    may_be_rule = re.search("exclu[ds](?!iv)|unavailable", lower) and not lower.endswith(SIDECARS)
    return lower.endswith((*NO_TABLES, *SIDECARS)) and not may_be_rule


def _problem(path: Path) -> str:
    if os.path.isfile(path):  # noqa: PTH113
        return "" if os.access(path, os.R_OK) else "this user may not read it"
    return "it is a link to nothing" if os.path.islink(path) else "it is no file that opens"  # noqa: PTH114


def _members(name: str, path: Path) -> Iterator[RawFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except OSError, zipfile.BadZipFile:
        yield RawFile(name, path, problem="it is cut off, or no zip file")
        return
    names = [member.filename for member in members]
    if not names or len(set(names)) < len(names):
        yield RawFile(name, path, problem="it is empty, or holds two files of one name")
    for member in members:
        skipped = any(map(_is_hidden, member.filename.split("/"))) or _is_no_table(member.filename)
        if not member.is_dir() and not skipped:
            problem = "it has a password" if member.flag_bits & ENCRYPTED else ""
            yield RawFile(f"{name}/{member.filename}", path, member.filename, problem)
