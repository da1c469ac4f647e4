"""Limits, set above real use, beyond which a file is refused at once."""

ROW_BYTES = 4 << 20  # also the block in which CSV is parsed
FIELD_BYTES = 10_000  # in the columns that are used
PURCHASES_PER_USER = 2_000_000  # and so orders and items per user
LARGEST_NUMBER = 1e12


def unpacked_bytes(packed_bytes: int) -> int:
    """Purchase logs compress about tenfold."""
    return max(64 << 20, 200 * packed_bytes)
