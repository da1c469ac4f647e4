"""The sizes in which files are read, and those, above real use, at which they are refused."""

from pathlib import Path

from recsys_assets.errors import InputError

ROW_BYTES = 4 << 20  # also the block in which CSV is parsed
PIECE_BYTES = 256 << 20  # of a file, for one task
SMALL_BYTES = 16 << 20  # a file below this is not worth a task
FIELD_BYTES = 10_000  # in the columns that are used
PURCHASES_PER_USER = 2_000_000  # and so orders and items per user
LARGEST_NUMBER = 1e12


def refuse_unpacked(path: Path, name: str, size: int) -> None:
    """Purchase logs compress about tenfold."""
    if size > (limit := max(64 << 20, 200 * path.stat().st_size)):
        raise InputError(
            f"{name} unpacks to more than {limit >> 20} MB, the limit for a file of its size. "
            "If it is a real export, save it as plain CSV."
        )
