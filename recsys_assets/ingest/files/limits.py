"""Limits, set above real use, beyond which a file is refused at once."""

from pathlib import Path

from recsys_assets.errors import InputError

ROW_BYTES = 4 << 20  # also the block in which CSV is parsed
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
