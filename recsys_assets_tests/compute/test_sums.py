import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from recsys_assets.compute import sums
from recsys_assets.compute.device import Device


@pytest.mark.parametrize("sizes", [(0,), (0, 3), (900, 0, 40, 500), (30,) * 40])
def test_adding_up_in_pieces_equals_one_group_by(sizes, monkeypatch):
    monkeypatch.setattr(sums, "ROWS_PER_PIECE", 64)
    monkeypatch.setattr(sums, "SAMPLE_STEP", 8)
    rng = np.random.default_rng(0)
    frames = [
        pd.DataFrame(rng.integers(30, size=(size, 3)), columns=list("abn")).sort_values("a")
        for size in sizes
    ]
    parts = [pa.Table.from_pandas(frame, preserve_index=False) for frame in frames]
    expected = pd.concat(frames).groupby(["a", "b"]).sum().reset_index()
    assert sums.add_up(parts, ["a", "b"], Device()).to_pydict() == expected.to_dict("list")
