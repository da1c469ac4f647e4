"""Builds `users` from the optional files of customers."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from recsys_assets.compute.kernel import Array
from recsys_assets.ingest.sheets.numbers import read_numbers
from recsys_assets.ingest.sheets.sheet import Sheet, unite

AGE_BANDS = (0, 22, 26, 31, 40, 50, 60)
MOST_SEGMENTS = 64


def user_table(ids: pa.Array, profiles: Sequence[tuple[Sheet, Array]]) -> pa.Table:
    """Each profile sheet comes with the user number of each of its rows, or -1."""
    age, segment = np.full(len(ids) + 1, np.nan, np.float32), np.zeros(len(ids) + 1, np.int32)
    for sheet, user in profiles:
        if "age" in sheet:
            age[user] = read_numbers(sheet, "age", ".")[sheet.codes["age"]]
            segment[user] = np.digitize(np.nan_to_num(age[user], nan=-1), AGE_BANDS)
        elif "segment" in sheet:
            names, (place,) = unite([sheet.values["segment"]])
            code = place[sheet.codes["segment"]]
            common = np.argsort(-np.bincount(code[code >= 0], minlength=len(names)), kind="stable")
            number = np.zeros(len(names) + 1, np.int32)
            number[common[:MOST_SEGMENTS]] = np.arange(len(common[:MOST_SEGMENTS])) + 1
            segment[user] = number[code]
    return pa.table({"user_id": ids, "age": age[:-1], "segment": segment[:-1]})
