"""The questions that the snapshot answers."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.arrow import codes_of, to_mask
from recsys_assets.deliver.lookups import snapshot
from recsys_assets.deliver.lookups.users import Users
from recsys_assets.errors import StaleError
from recsys_assets.methods.lists.rules import Rules
from recsys_assets.methods.related.variety import Variety
from recsys_assets.storage.folder import Folder

Record = dict[str, Any]
MOST_MATCHES = 10


class Lookup:
    def __init__(self, folder: Folder) -> None:
        if not (stored := snapshot.read(folder.served)):
            raise StaleError(
                f"There are no results to look up in {folder.path}. Use `recsys run` first."
            )
        self.about, self.items, self.users = stored.about, stored.items, Users(stored)
        self.number = {
            item_id: item for item, item_id in enumerate(self.items["item_id"].to_pylist())
        }

    def item(self, item_id: str) -> Record | None:
        if (item := self.number.get(item_id.strip())) is None:
            return None
        shown = (
            "item_id",
            "item_name",
            "category",
            "available",
            "related",
            "sales",
            "demand",
            "order",
        )
        row = {
            name: self.items[name][item].as_py()
            for name in shown
            if name in self.items.column_names
        }
        related = [
            self._named(each["other_item"], each["score"]) for each in row.get("related", [])
        ]
        return (
            {"sales": [], "order": []}
            | row
            | {
                "related": related,
                "demand": next(iter(row.get("demand", [])), None),
                "last_day": self.about["last_day"],
            }
        )

    def cart(self, item_ids: Sequence[str]) -> list[Record]:
        """An item that has never sold says nothing, and is passed over."""
        known = self.number.keys() & map(str.strip, item_ids)
        cart = np.array(sorted(self.number[each] for each in known), int)
        if "pairs" not in self.items.column_names or not len(cart):
            return []
        other, score = self.items["pairs"].chunk(0).take(cart).flatten().flatten()
        best = self._variety.for_cart(cart, other.to_numpy(), score.to_numpy())
        return list(map(self._named, best["item"].tolist(), best["score"].tolist(), strict=True))

    def outlook(self, user_id: str) -> Record | None:
        if not (found := self.users.find(user_id)) or "outlook" not in found[0].users.column_names:
            return None
        shard, row = found
        days = {name: self.about[name] for name in ("chance_days", "value_days")}
        return next((each | days for each in shard.users["outlook"][row].as_py()), None)

    def customers(self, segment: str | None) -> Iterator[pa.Table]:
        """A shard at a time, as in customers.csv."""
        for users in (
            each.users for each in self.users.shards if "outlook" in each.users.column_names
        ):
            cells = users["outlook"].chunk(0)
            ids = users["user_id"].take(pc.list_parent_indices(cells))
            rows = pa.Table.from_struct_array(cells.flatten()).add_column(0, "user_id", ids)
            yield rows.filter(pc.equal(rows["segment"], segment)) if segment else rows

    def search(self, text: str) -> Record:
        """The users and items with this in their id or name; an exact id comes first."""

        def matching(column: pa.ChunkedArray) -> np.ndarray:
            return to_mask(pc.match_substring(column, text, ignore_case=True).combine_chunks())

        is_known = self.users.find(text)
        users = [is_known[0].ids[is_known[1]].as_py()] if is_known else []
        for shard in self.users.shards:
            if len(users) < MOST_MATCHES:
                users += shard.ids.filter(matching(shard.users["user_id"]))[
                    :MOST_MATCHES
                ].to_pylist()
        found = np.flatnonzero(matching(self.items["item_id"]) | matching(self.items["item_name"]))
        found = found[np.argsort(-self.items["purchases"].to_numpy()[found], kind="stable")]
        items = ([self.number[text]] if text in self.number else []) + found[:MOST_MATCHES].tolist()
        return {
            "users": list(dict.fromkeys(users))[:MOST_MATCHES],
            "items": [self._named(item) for item in dict.fromkeys(items)][:MOST_MATCHES],
        }

    def _named(self, item: int, score: float = 0) -> Record:
        named = {name: self.items[name][item].as_py() for name in ("item_id", "item_name")}
        return named | {"score": float(f"{score:.6g}")}

    @cached_property
    def _variety(self) -> Variety:
        columns = {
            n: self.items[n].to_numpy() for n in ("available", "product", "name", "is_best_seller")
        }
        available, cap = columns.pop("available").copy(), self.about["max_per_category"] or 0
        category = codes_of(self.items["category"]) * bool(cap)
        return Variety(Rules(self.about["top_k"], available, available, category, cap), **columns)
