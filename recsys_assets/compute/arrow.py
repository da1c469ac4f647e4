"""Small steps between Arrow and NumPy."""

import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.kernel import Array, Columns


def arrays(table: pa.Table) -> Columns:
    return {name: table[name].to_numpy() for name in table.column_names}


def codes_of(texts: pa.ChunkedArray) -> Array:
    """A number from 1 for each distinct text, and 0 where it is missing."""
    return texts.combine_chunks().dictionary_encode().indices.fill_null(-1).to_numpy() + 1


def replace_matches(texts: pa.Array, pattern: str, replacement: str) -> pa.Array:
    """Looks first, since matches are rare and replacing copies every text."""
    if not pc.any(pc.match_substring_regex(texts, pattern)).as_py():
        return texts
    return pc.replace_substring_regex(texts, pattern, replacement)


def joined(columns: list[pa.Array], separator: str) -> pa.Array:
    return pc.binary_join_element_wise(*columns, pa.scalar(separator, columns[0].type))


def to_mask(flags: pa.Array | pa.ChunkedArray) -> Array:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def take_or_null(values: pa.Array | pa.Table, rows: Array) -> pa.Array | pa.Table:
    """Null where the row is -1."""
    return values.take(pa.array(rows, mask=rows < 0))


def titles(names: pa.Array) -> pa.Array:
    """Without the variant, which shops name as in "Title - 1kg"."""
    return pc.replace_substring_regex(names, r"^(.*) - .*$", r"\1")


def nan_as_null(numbers: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.is_nan(numbers), None, numbers)
