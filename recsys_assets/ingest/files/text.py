"""Turns cells of any type, bytes included, into text."""

import math
import re
import uuid

import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from recsys_assets.compute.arrow import replace_matches
from recsys_assets.compute.texts import LONG_TEXT

UTF_8, WINDOWS, WIDE = "utf_8", "cp1252", ("utf_16", "utf_16_le", "utf_16_be")
MOST_CHAOS = 0.3  # charset-normalizer's measure of how garbled a text looks
WORD = rb'[^,;"\s]+'
ACCENTS_IN_A_ROW = rb"[\x80-\xff]{2}|\x83.\x83"  # as any word of another script has
LEAST_BYTES = 100  # it judges no shorter text
AMOUNT = rb"[\d\s.'()+\xa0-]*[\x80-\xff][\d\s.'()+\xa0-]*"  # one symbol, perhaps beside a number
UUID_BYTES = 16


def as_text(values: pa.Array) -> pa.Array:
    """Typed cells as a person writes them: 17850 for 17850.0, and nothing for a missing one."""
    if values.type == pa.binary(UUID_BYTES):
        ids = [str(uuid.UUID(bytes=each)) if each else "" for each in values.to_pylist()]
        return pa.array(ids, pa.string())
    if pa.types.is_decimal(values.type):
        plain = [each if each is None else f"{each:f}" for each in values.to_pylist()]
        values = replace_matches(pa.array(plain, pa.string()), r"\.0*$|(\.\d*[1-9])0+$", r"\1")
    if pa.types.is_floating(values.type):
        whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), 2.0**53))
        integers = pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string())
        others = pc.if_else(pc.is_nan(values), None, values).cast(pa.string())
        values = pc.coalesce(integers, others)
    return values.cast(pa.string()).fill_null("")


def detect_encoding(sample: bytes, chosen: str | None) -> str:
    """UTF-8 and UTF-16 show themselves. Any other text is in the chosen encoding, or else in
    Windows-1252 if it makes sense that way."""
    if 4 * sample.count(0) > len(sample):
        words, candidates = b"", [*WIDE]
    else:
        # Among ids and dates a few garbled names would not stand out, and prices are no prose.
        cells = dict.fromkeys(cell for cell in re.findall(WORD, sample) if not cell.isascii())
        words = b"\n".join(cell for cell in cells if not re.fullmatch(AMOUNT, cell))
        words = b"\n".join([words] * (1 + LEAST_BYTES // len(words))) if words else b""
        candidates = [UTF_8, WINDOWS]
    matches = from_bytes(words or sample, cp_isolation=candidates, threshold=math.inf)
    # Any UTF-8 is valid Windows-1252 too, and a few symbols may even look likelier that way.
    if any(UTF_8 in match.could_be_from_charset for match in matches):
        return UTF_8
    if matches and matches[0].encoding in WIDE:
        return matches[0].encoding
    if chosen:
        return chosen
    if not matches or (re.search(ACCENTS_IN_A_ROW, words) and matches[0].chaos > MOST_CHAOS):
        raise UnicodeError
    return matches[0].encoding


def decode(values: pa.LargeBinaryArray, chosen: str | None) -> pa.Array:
    """The first accent may come gigabytes into a file, so the encoding is told from its values."""
    accented = values.filter(pc.invert(pc.string_is_ascii(values.view(LONG_TEXT)))).to_pylist()
    if not accented:
        return values.view(LONG_TEXT)
    encoding = detect_encoding(b"\n".join(accented), chosen)
    return pa.array([value.decode(encoding) for value in values.to_pylist()], LONG_TEXT)
