"""Lines that are no products: the shop systems' known fees, and the setting `ignore_items`."""

from collections.abc import Container, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import to_mask
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.segments import look_up
from recsys_assets.ingest.rows import Pieces, Rows
from recsys_assets.ingest.summary import Summary
from recsys_assets.ingest.systems import SYSTEMS
from recsys_assets.ingest.systems.system import System

FEE_NAMES = "|".join(system.fee_names for system in SYSTEMS.values() if system.fee_names)
TELLING_LENGTH = 3  # shorter codes, such as M, are products elsewhere


def drop_fees(
    log: Pieces,
    texts: Mapping[str, pa.Array],
    systems: Container[str],
    ignored: Sequence[str],
    summary: Summary,
) -> list[str]:
    """`systems` are those whose files were recognised. Returns notes."""
    lower = {role: pc.utf8_lower(texts[role]) for role in ("item", "listing", "name")}
    codes = [
        code
        for system in SYSTEMS.values()
        for code in (system.fee_codes if system.name in systems else _shown(system, lower))
    ]
    summary.decide("fees", codes)
    for role, words in lower.items():
        flags = _among(words, [*ignored, *codes] if role == "item" else ignored)
        if role == "name" or "name" not in log:
            flags |= to_mask(pc.match_substring_regex(words, FEE_NAMES))
        if flags.any() and role in log:
            log.drop("fee or ignored item", partial(_flagged, role, np.append(flags, False)))
    return [
        f"ignore_items has '{entry}', which is no item's id or whole name."
        for entry in ignored
        if not any(_among(words, [entry]).any() for words in lower.values())
    ]


def _flagged(role: str, flags: Array, rows: Rows) -> Array:
    return look_up(flags, rows[role])


def _among(words: pa.Array, wanted: Sequence[str]) -> Array:
    return to_mask(pc.is_in(words, pa.array([each.lower() for each in wanted], pa.string())))


def _shown(system: System, lower: Mapping[str, pa.Array]) -> list[str]:
    """The system's codes, if a log with other column names shows that it is from there."""
    codes = system.fee_codes
    present = lower["item"].filter(_among(lower["item"], list(codes))).to_pylist()
    found = [code for code in codes if code.lower() in present]
    described = [code for code in found if _among(lower["name"], [codes[code]]).any()]
    telling = [code for code in found if len(code) >= TELLING_LENGTH]
    alike = to_mask(pc.match_substring_regex(lower["item"], system.item_ids or "$.")).sum()
    stands_out = not len(lower["name"]) and 2 * alike > len(lower["item"]) - len(found)
    return list(codes) if stands_out or len(telling) > 1 or (telling and described) else described
