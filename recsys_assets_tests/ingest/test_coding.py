import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recsys_assets.compute.texts import Dictionary, in_order, search
from recsys_assets.ingest.files.grid import Grid
from recsys_assets.ingest.sheets import coding
from recsys_assets.ingest.sheets.sheet import unite

# Around the eight bytes that are read at once, and alike for long.
texts = st.lists(
    st.text("ab\0é", max_size=3).map("abababa".__add__) | st.text("ab\0é", max_size=18)
)


@pytest.mark.parametrize("how", coding.Coding)
@pytest.mark.parametrize("kind", [pa.string(), pa.string_view(), pa.binary(), pa.int64()])
@pytest.mark.parametrize("distinct", [1, 128, 129, 3000])
def test_coded_batches_spell_the_column(distinct, kind, how, monkeypatch):
    monkeypatch.setattr(coding, "STREAMED_BYTES", 1000)
    rng = np.random.default_rng(distinct)
    batches = [
        [f"{n}" for n in np.repeat(rng.permutation(distinct), run)] + [None] * missing
        for run, missing in ((1, 0), (5, 0), (30, 0), (5, 2), (0, 0))
    ]
    grid = Grid("", [], [], lambda _: ([pa.array(b, pa.string()).cast(kind)] for b in batches))
    ((found, codes),) = coding.encode(grid, [0], [how])
    assert found.take(codes).to_pylist() == [text or "" for batch in batches for text in batch]
    assert len(found) == (len(codes) if how is coding.Coding.KEPT else distinct + 1)


@given(st.lists(texts))
def test_a_dictionary_numbers_texts_as_they_first_come(batches):
    dictionary, known = Dictionary(), {}
    for batch in batches:
        codes = dictionary.encode(pa.array(["sliced off", *batch])[1:])
        assert codes.tolist() == [known.setdefault(text, len(known)) for text in batch]
    assert dictionary.values().to_pylist() == [text.encode() for text in known]


@given(texts, texts)
def test_texts_are_sorted_and_found_as_python_does(known, asked):
    ordered, order = in_order(pa.array(asked, pa.string()))
    assert ordered.to_pylist() == [asked[at] for at in order] == sorted(asked)
    places, is_known = search(pa.array(known := sorted(set(known)), pa.string()), ordered)
    assert places.tolist() == [sum(each < text for each in known) for text in sorted(asked)]
    assert is_known.tolist() == [text in known for text in sorted(asked)]


@given(st.lists(st.lists(st.sampled_from(["", "a", "b", "ab", "é"]), max_size=6), min_size=1))
def test_united_dictionaries_spell_each_one(dictionaries):
    found, places = unite([pa.array(each, pa.string()) for each in dictionaries])
    assert found.to_pylist() == sorted({text for each in dictionaries for text in each} - {""})
    assert [[[*found.to_pylist(), ""][at] for at in place] for place in places] == dictionaries
