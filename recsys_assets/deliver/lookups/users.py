"""Finds a user in the snapshot, and writes their results as JSON.

A shop front asks for this on every page view. So each item's text is made once, and the answer is
joined from such pieces.
"""

import json
from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pyarrow as pa

from recsys_assets.deliver.lookups.snapshot import Snapshot, key_of
from recsys_assets.deliver.readable import stored_id
from recsys_assets.methods.lists.reasons import WORDS, Reason

LISTS = ("recommendations", "discoveries", "basket")
REASONS = [f',"reason":{json.dumps(WORDS[reason])}}}' for reason in Reason]
CACHED_ITEMS = 200_000


class Users:
    def __init__(self, snapshot: Snapshot) -> None:
        self.items, self.shards = (
            snapshot.items,
            [_Shard(each) for each in snapshot.users if len(each)],
        )
        keys = np.concatenate([np.empty(0, np.int64), *(each.keys for each in self.shards)])
        order = np.argsort(keys)
        self._keys, self._rows = keys[order].data, order.data
        self._ends = np.cumsum([len(each.keys) for each in self.shards]).tolist()
        self._item = lru_cache(CACHED_ITEMS)(self._item_text)
        self._last_day = f'"last_day":{json.dumps(snapshot.about["last_day"])}}}'
        why = REASONS[snapshot.about.get("default_reason", Reason.BEST_SELLER)]
        default = (f"{self._item(item)}0{why}" for item in snapshot.about["default_list"])
        self._default = f"[{','.join(default)}]"

    def find(self, user_id: str) -> tuple[_Shard, int] | None:
        wanted = stored_id(user_id)
        place = bisect_left(self._keys, key := key_of(wanted))
        while place < len(self._keys) and self._keys[place] == key:
            number = bisect_left(self._ends, self._rows[place] + 1)
            shard = self.shards[number]
            row = self._rows[place] - self._ends[number] + len(shard.keys)
            if shard.ids[row].as_py() == wanted:
                return shard, row
            place += 1
        return None

    def answer(self, user_id: str) -> str:
        if found := self.find(user_id):
            shard, row = found
            lists = [shard.text(name, row, self._item) for name in LISTS]
        else:
            lists = [self._default, "[]", "[]"]
        return (
            f'{{"known":{"true" if found else "false"},"recommendations":{lists[0]},'
            f'"discoveries":{lists[1]},"basket":{lists[2]},{self._last_day}'
        )

    def _item_text(self, item: int) -> str:
        """Up to its score."""
        named = (json.dumps(self.items[name][item].as_py()) for name in ("item_id", "item_name"))
        return '{{"item_id":{},"item_name":{},"score":'.format(*named)


class _Shard:
    def __init__(self, users: pa.Table) -> None:
        self.users, self.keys, self.ids = users, users["key"].to_numpy(), users["user_id"].chunk(0)
        self.lists = {}
        for name in set(LISTS).intersection(users.column_names):
            cells = users[name].chunk(0)
            self.lists[name] = [
                each.to_numpy().data for each in (cells.offsets, *cells.values.flatten())
            ]

    def text(self, name: str, row: int, item_text: Callable[[int], str]) -> str:
        if name not in self.lists:
            return "[]"
        starts, *columns = self.lists[name]
        own = slice(starts[row], starts[row + 1])
        if name == "basket":  # whose None is nothing to show
            pairs = zip(columns[0][own], columns[1][own], strict=True)
            texts = [f"{item_text(item)}{chance:.4g}}}" for item, chance in pairs if item >= 0]
        else:
            rows = zip(columns[0][own], columns[1][own], columns[2][own], strict=True)
            texts = [f"{item_text(item)}{score:.4g}{REASONS[why]}" for item, score, why in rows]
        return f"[{','.join(texts)}]"
