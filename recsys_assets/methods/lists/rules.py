"""The business rules, applied wherever a list is made. They come after all models."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.arrow import codes_of
from recsys_assets.compute.kernel import Array, Columns, kernel
from recsys_assets.methods.lists.reasons import Reason
from recsys_assets.settings import Settings
from recsys_assets.steps.parameters import Only

RuleItems = Annotated[pa.Table, Only("listable", "category")]
RuleSettings = Annotated[Settings, Only("top_k", "max_per_category")]
NOTHING = np.empty(0, np.int32)


@dataclass(frozen=True)
class Rules:
    top_k: int
    available: Array  # by item
    listable: Array
    category: Array  # 0 for items without one, which no cap limits
    cap: int

    @classmethod
    def of(cls, items: RuleItems, unavailable: Columns, settings: RuleSettings) -> Self:
        cap, available = settings.max_per_category, np.ones(len(items), bool)
        available[unavailable["item"]] = False
        category = codes_of(items["category"]) if cap else np.zeros(len(items), np.int32)
        return cls(settings.top_k, available, items["listable"].to_numpy(), category, cap or 0)

    @classmethod
    def without_limits(cls, top_k: int, listable: Array) -> Self:
        return cls(
            top_k, np.ones(len(listable), bool), listable, np.zeros(len(listable), np.int32), 0
        )

    @property
    def capacity(self) -> int:
        """The length that every list can reach."""
        sizes = np.bincount(self.category[self.available & self.listable], minlength=1)
        return min(self.top_k, int(sizes[0] + np.minimum(sizes[1:], self.cap).sum()))

    def default_list(self, ranking: Array) -> Array:
        """The best of a ranking of items that anyone may be shown. It suffices to fill any list,
        since each of a user's own items displaces at most one of it."""
        nothing = {"user": NOTHING, "item": NOTHING, "score": NOTHING}
        return self.lists(np.zeros(1, np.int32), nothing, ranking)["item"]

    def lists(
        self,
        users: Array,
        scored: Columns,
        fill: Array = NOTHING,
        fill_reason: Reason = Reason.BEST_SELLER,
        barred: Columns | None = None,
    ) -> Columns:
        """Each user's best scored items, then `fill` in its order. Ties go to the earlier row.

        `users`, `scored` and `barred` (pairs that may not be listed) are all sorted by user.
        """
        barred = barred or {"user": NOTHING, "item": NOTHING}
        sizes, item, row = _choose(
            segments.starts_of(scored["user"], users),
            np.array(scored["item"], np.int32),
            np.array(scored["score"], np.float32),
            segments.starts_of(barred["user"], users),
            np.array(barred["item"], np.int32),
            np.array(fill[self.listable[fill]], np.int32),
            self.available,
            self.category,
            self.cap,
            self.top_k,
        )
        reason = scored.get("reason", np.full(len(scored["item"]), Reason.BOUGHT, np.int8))
        return {
            "user": np.repeat(users, sizes),
            "rank": segments.positions(segments.starts_from_sizes(sizes)) + 1,
            "item": item,
            "score": segments.take(scored["score"], row, 0),
            "reason": np.append(reason.astype(np.int8), np.int8(fill_reason))[row],
        }


@kernel
def _choose(
    starts: Array,
    items: Array,
    scores: Array,
    barred_starts: Array,
    barred: Array,
    fill: Array,
    available: Array,
    category: Array,
    cap: int,
    top_k: int,
) -> tuple[Array, Array, Array]:
    users = len(starts) - 1
    sizes = np.zeros(users, np.int32)
    room = users * min(top_k, len(available))
    chosen, source = np.empty(room, np.int32), np.empty(room, np.int32)
    closed_to = np.zeros(len(available), np.int32)  # 1 + the last user who may not have the item
    used = np.zeros(len(available) + 1, np.int32)  # places taken, by category

    def is_open(item: int, user: int) -> bool:
        fits = category[item] == 0 or used[category[item]] < cap
        return available[item] and closed_to[item] != user + 1 and fits

    end = 0
    for user in range(users):
        for row in range(barred_starts[user], barred_starts[user + 1]):
            closed_to[barred[row]] = user + 1
        begin, next_fill, has_own = end, 0, True
        while end - begin < top_k:
            best = -1
            if has_own:
                for row in range(starts[user], starts[user + 1]):
                    if (best < 0 or scores[row] > scores[best]) and is_open(items[row], user):
                        best = row
                has_own = best >= 0
            while not has_own and next_fill < len(fill) and not is_open(fill[next_fill], user):
                next_fill += 1
            if not has_own and next_fill == len(fill):
                break
            item = items[best] if has_own else fill[next_fill]
            chosen[end], source[end], closed_to[item] = item, best, user + 1
            used[category[item]] += 1
            end += 1
        for place in range(begin, end):
            used[category[chosen[place]]] = 0
        sizes[user] = end - begin
    return sizes, chosen[:end], source[:end]
