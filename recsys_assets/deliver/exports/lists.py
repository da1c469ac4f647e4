"""The shapes that all files of lists share."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import take_or_null
from recsys_assets.deliver.exports import kaggle
from recsys_assets.facts import Facts
from recsys_assets.steps.parameters import MadeBy
from recsys_assets.storage.lazy import LazyTable


@dataclass
class LongShape:
    users: LazyTable
    items: LazyTable
    facts: Facts

    def of(self, lists: LazyTable) -> pa.Table:
        """A row for each place or, for data in H&M's layout, Kaggle's submission."""
        if self.facts.list_shape == "kaggle":
            return kaggle.lists(lists, self.users, self.items)
        return lists.read()


@dataclass
class WideShape:
    users: LazyTable
    items: LazyTable
    item_details: LazyTable
    _: KW_ONLY
    wide_columns: tuple[str, ...]

    def of(self, lists: LazyTable, length: int) -> dict[str, Any] | None:
        """A row for each user, if the settings ask for it."""
        if not self.wide_columns:
            return None
        rows, user, details = (
            lists.arrays(),
            self.users.arrays("user")["user"],
            self.item_details.read(),
        )
        by_item = {"item_id": self.items.read("item_id")["item_id"]}
        for name in self.wide_columns:
            by_item[name] = details.filter(pc.field("column") == name)["value"]
        slots = np.full((length, len(user)), -1)
        slots[rows["rank"] - 1, np.searchsorted(user, rows["user"])] = rows["item"]
        return {"user": user} | {
            f"{name}_{rank}": take_or_null(values, item)
            for rank, item in enumerate(slots, 1)
            for name, values in by_item.items()
        }


Long = Annotated[LongShape, MadeBy(LongShape)]
Wide = Annotated[WideShape, MadeBy(WideShape)]
