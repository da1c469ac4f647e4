import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recsys_assets.ingest.sheets import coding
from recsys_assets.ingest.sheets.sheet import unite


@pytest.mark.parametrize("kind", [pa.string(), pa.string_view()])
@pytest.mark.parametrize("distinct", [1, 128, 129, 3000])
def test_coded_batches_spell_the_column(distinct, kind, monkeypatch):
    monkeypatch.setattr(coding, "LEAST_WAITING_BYTES", 1000)
    monkeypatch.setattr(coding, "WAITING_PER_KNOWN", 0)
    rng = np.random.default_rng(distinct)
    batches = [
        [f"id{n}" for n in np.repeat(rng.permutation(distinct), run)] + [None] * missing
        for run, missing in ((1, 0), (5, 0), (300, 0), (5, 2), (0, 0))
    ]
    ((texts, codes),) = coding.encode(([pa.array(b, kind)] for b in batches), [True])
    assert texts.take(codes).to_pylist() == [text or "" for batch in batches for text in batch]
    assert len(texts) == distinct + 1


@given(st.lists(st.lists(st.sampled_from(["", "a", "b", "ab", "é"]), max_size=6), min_size=1))
def test_united_dictionaries_spell_each_one(dictionaries):
    texts, places = unite([pa.array(each, pa.string()) for each in dictionaries])
    assert texts.to_pylist() == sorted({text for each in dictionaries for text in each} - {""})
    assert [[[*texts.to_pylist(), ""][at] for at in place] for place in places] == dictionaries
