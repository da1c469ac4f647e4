"""What is known of the items apart from their sales, as numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from recsys_assets.compute import sparse
from recsys_assets.compute.arrow import codes_of
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.steps.parameters import Only

GROUPINGS = ("category", "department", "family")
CatalogueItems = Annotated[pa.Table, Only(*GROUPINGS, "item_name", "listable")]


@dataclass
class Catalogue:
    listable: Array
    groups: Columns  # for each grouping, each item's number in it; 0 if it has none
    names: pa.ChunkedArray

    @classmethod
    def of(cls, items: CatalogueItems) -> Self:
        groups = {name: codes_of(items[name]) for name in GROUPINGS}
        return cls(items["listable"].to_numpy(), groups, items["item_name"])

    def __len__(self) -> int:
        return len(self.listable)

    def members(self, grouping: str) -> csr_array:
        """Items by groups."""
        group = self.groups[grouping]
        item = np.flatnonzero(group)
        return sparse.matrix(item, group[item], 1, (len(self), group.max(initial=0) + 1))

    @cached_property
    def words(self) -> csr_array:
        """Items by the words of their names. A rare word weighs most, and each row has length 1."""
        split = pc.split_pattern_regex(pc.utf8_lower(self.names.fill_null("")), r"[^\pL\pM]+")
        item, texts = pc.list_parent_indices(split).to_numpy(), pc.list_flatten(split)
        word = codes_of(texts) * (pc.utf8_length(texts).to_numpy() > 1)
        cells = sparse.matrix(item, word, word > 0, (len(self), word.max(initial=0) + 1))
        cells = sparse.prune(cells)
        uses = np.bincount(cells.indices, minlength=cells.shape[1])[cells.indices]
        cells.data = (np.log(len(self) / uses) * (uses > 1)).astype(np.float32)
        return sparse.unit_rows(sparse.prune(cells))
