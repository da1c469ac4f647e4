"""What a file's name tells: which of two is later, and whether they belong to one series."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

ENDINGS = r"(\.(snappy|zstd|lz4|gzip|gz|c\d{3}))*(\.[a-z][a-z0-9]{0,6})?(\.(gz|bz2|zst))?$"
COPY_MARKS = r"( ?\(\d+\)|[ _-]+(copy|kopie|copie|copia)( \d+)?)+$"
DATE = r"(19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d([t_ -]?[\d:_-]{4,8})?"
# As Spark, Hive, Dask, Beam, BigQuery and Snowflake number the pieces of one table.
MACHINE_NUMBER = (
    r"(?<=part[-_.])\d+|(?<=part)\d+|\d+(?=-of-\d)"
    r"|(?<!\d)0{7}\d{5}|^0\d{5}(?=_\d)|(?<=^data)(?:_\d+){3}"
)


def stem(name: str) -> str:
    """In lower case, without its folders and endings."""
    return re.sub(ENDINGS, "", PurePosixPath(name).name.lower())


def title(name: str) -> str:
    """The stem's words, without what a browser adds to a second download."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(COPY_MARKS, "", stem(name))))


def titles(name: str) -> list[str]:
    """The file's title, then its folders'. A table in pieces goes by its folder."""
    return [title(part) for part in reversed(PurePosixPath(name).parts)]


def in_order(name: str) -> list[str | int]:
    """A sort key by which 9 comes before 10, and "orders" before "orders (1)"."""
    whole = f"{PurePosixPath(name).parent}/{stem(name)}"
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", whole))]


def whole_tables(names: Iterable[str]) -> list[list[str]]:
    """Groups the pieces that a program cut one table into, such as part-0 and part-1."""
    tables, pieces = [], defaultdict(list)
    for name in sorted(names, key=in_order):
        if found := re.fullmatch(f"(.*?)({MACHINE_NUMBER})(.*)", stem(name)):
            pieces[PurePosixPath(name).parent, found[1]].append((name, found[2], found[3]))
        else:
            tables.append([name])
    for series in pieces.values():
        numbers = [number for _, number, _ in series]
        is_one = len(set(numbers)) == len(numbers)  # or the rest of the name tells runs apart
        by_machine = any(number.lstrip("_").startswith("0") for number in numbers)
        runs = defaultdict(list)
        for name, _, rest in series:
            runs[
                ("" if is_one else rest + PurePosixPath(name).suffix) if by_machine else name
            ].append(name)
        tables += runs.values()
    return tables


def are_numbered(one: str, other: str) -> bool:
    """Like orders_1 and orders_2, which may be parts of one export, or two exports."""

    def without_numbers(name: str) -> str:
        own = re.sub(r"(part[-_. ]?)\d.*", r"\1", stem(name))  # each part may have its own stamp
        return re.sub(r"[-_ ]*\d+", "", f"{PurePosixPath(name).parent}/{own}")

    is_copy = any(re.search(COPY_MARKS, stem(name)) for name in (one, other))
    return without_numbers(one) == without_numbers(other) and not (
        is_copy or are_versions(one, other)
    )


def are_versions(one: str, other: str) -> bool:
    """Whether they differ only by a date or a copy's mark."""

    def bare(name: str) -> str:
        return re.sub(DATE, "", f"{PurePosixPath(name).parent}/{title(name)}")

    return bare(one) == bare(other)
