"""Turns cells of any type, bytes included, into text."""

import math
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

NARROW, WIDE = ("utf_8", "cp1252"), ("utf_16", "utf_16_le", "utf_16_be")


def as_text(values: pa.Array) -> pa.Array:
    """Cells as a person would type them: 17850 for 17850.0, and nothing for a missing one."""
    if pa.types.is_binary(values.type):
        return _decode(values)
    if pa.types.is_floating(values.type):
        whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), 2.0**53))
        integers = pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string())
        others = pc.if_else(pc.is_nan(values), None, values).cast(pa.string())
        values = pc.coalesce(integers, others)
    return values.cast(pa.string()).fill_null("")


def detect_encoding(sample: bytes, candidates: Sequence[str]) -> str:
    matches = from_bytes(sample, cp_isolation=list(candidates), threshold=math.inf)
    if not matches:
        raise UnicodeError("it is not in UTF-8, UTF-16 or Windows-1252; see the setting `encoding`")
    # Any UTF-8 is valid Windows-1252 too, and a few symbols may even look likelier that way.
    return (
        "utf_8" if any("utf_8" in m.could_be_from_charset for m in matches) else matches[0].encoding
    )


def _decode(values: pa.Array) -> pa.Array:
    """The first accent may come gigabytes into a file, so the encoding is told from its values."""
    accented = values.filter(pc.invert(pc.string_is_ascii(values.view(pa.string())))).to_pylist()
    if not accented:
        return values.view(pa.string())
    encoding = detect_encoding(b"\n".join(accented), NARROW)
    return pa.array([value.decode(encoding) for value in values.to_pylist()], pa.string())
