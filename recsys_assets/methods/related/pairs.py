"""The pairs of items that may be related as of a day, and what speaks for each."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array

from recsys_assets.compute import segments, sparse
from recsys_assets.compute.arrow import codes_of
from recsys_assets.compute.kernel import Array, Columns
from recsys_assets.compute.segments import ratio, rows_of
from recsys_assets.methods.metrics import LIST_LENGTH
from recsys_assets.methods.models.glossary import described
from recsys_assets.methods.models.inputs import Inputs
from recsys_assets.methods.purchases.pairs import decay_weight
from recsys_assets.methods.purchases.sales_history import SalesHistory
from recsys_assets.methods.ranking.catalogue import Catalogue
from recsys_assets.methods.related.orders import by_order

Factors = tuple[csr_array, csr_array]  # their product is items by items
# The most candidates from each source.
MOST_BY_SOURCE = {"weight": 32, "buyers": 8, "neighbours": 8}
BY_GROUP, BY_SALES = 8, 12
ON_SALE_DAYS = 90
LEAST_SHARED_ORDERS, THIN = 2, 0.5
SIZE_POWER = 0.7  # a large order says less about any two of its items
MOST_PER_USER = 40


class Evidence:
    def __init__(self, lines: Columns, sales: SalesHistory, catalogue: Catalogue, day: int) -> None:
        self.lines, self.items = rows_of(lines, lines["day"] <= day), len(catalogue)
        self.age, self.sales, self.day = day - self.lines["day"], sales, day
        self.weight = decay_weight(self.age, 120) / self.lines["size"] ** SIZE_POWER
        self.listable = catalogue.listable
        groups = {name: catalogue.groups[name] for name in ("category", "family")}
        groups["name"] = codes_of(catalogue.names)
        # A group of one says nothing that its item does not.
        self.groups = {n: g for n, g in groups.items() if np.bincount(g)[1:].max(initial=0) > 1}

    def candidates(self, wanted: Array) -> tuple[Columns, Inputs]:
        """For these items. Each pair has its `shared_orders`, and the simple method's `score`."""
        factors = {name: (left[wanted], right) for name, (left, right) in self._factors.items()}
        found = self._proposed(wanted, factors)
        row, other = sparse.row_numbers(found), found.indices
        shared = sparse.product_at(*factors.pop("count"), row, other)
        kept = self._is_backed(wanted, row, shared) & (wanted[row] != other)
        row, other, shared = row[kept], other[kept], shared[kept]
        own = {"shared_count": shared} | {
            f"shared_{name}": sparse.product_at(*each, row, other) for name, each in factors.items()
        }
        inputs = self._features(own, item := wanted[row], other)
        score = inputs.own["share_of_orders"] * self.momentum[other]
        return {"item": item, "other_item": other, "shared_orders": shared, "score": score}, inputs

    def _proposed(self, wanted: Array, factors: dict[str, Factors]) -> csr_array:
        shown = self.listable & (self.signals["days_unsold"] <= ON_SALE_DAYS)
        weights, itself = shown * self.momentum, eye_array(self.items, format="csr")[wanted]
        selling = sparse.prune(
            csr_array((self.signals["sales_share"] * shown)[None]), most=BY_SALES
        )
        found = selling[np.zeros(len(wanted), int)]
        for name, most in MOST_BY_SOURCE.items():
            found += sparse.best_of_product(*factors[name], most, weights, itself)
        for name, group in self.groups.items():
            of_group, place = np.unique(group[wanted], return_inverse=True)
            orders = self._of_group[name][of_group]
            found += sparse.best_of_product(orders, self._held, BY_GROUP, weights)[place]
        found.sort_indices()
        return found

    def _is_backed(self, wanted: Array, row: Array, shared: Array) -> Array:
        """One shared order may be a coincidence. It counts only for an item of which little else
        is known: most of its pairings happened once, and the others do not fill a list."""
        repeated = shared >= LEAST_SHARED_ORDERS
        pairs, repeats = (np.bincount(row, v, len(wanted)) for v in (repeated, repeated * shared))
        pairings = np.bincount(self.lines["item"], self.lines["size"] - 1, self.items)[wanted]
        is_thin = (pairs < LIST_LENGTH) & (repeats <= pairings * THIN)
        return repeated | is_thin[row]

    @described({
        "shared_{count,weight,lately}": "orders that hold both (by {0})",
        "shared_buyers": "customers who bought both",
        "shared_neighbours": "items that go with both",
        "share_of_orders": "share of the item's orders that hold the other",
        "share_of_others_orders": "share of the other's orders that hold the item",
        "share_of_buyers": "share of the item's buyers who bought the other",
        "launches_apart": "days between their first sales",
        "same_{category,family,name}": "they have the same {0}",
        "share_in_{category,family,name}": "share of its {0}'s orders that hold the other",
    })  # fmt: skip
    def _features(self, own: Columns, item: Array, other: Array) -> Inputs:
        signals = self.signals
        own |= {
            "share_of_orders": own["shared_weight"] / (signals["weight"][item] + 0.3),
            "share_of_others_orders": own["shared_weight"] / (signals["weight"][other] + 0.3),
            "share_of_buyers": own["shared_buyers"] / (signals["buyers"][item] + 1),
            "launches_apart": np.abs(
                signals["days_on_sale"][item] - signals["days_on_sale"][other]
            ),
        }
        for name, group in self.groups.items():
            own[f"same_{name}"] = (group[item] == group[other]) & (group[item] > 0)
            order = segments.order_by(group[item])
            share = own[f"share_in_{name}"] = np.empty(len(item), np.float32)
            share[order] = sparse.product_at(
                self._of_group[name], self._held, group[item][order], other[order]
            )
        first = {f"first_{name}": signals[name] for name in ("weight", "order_size", "trend")}
        return Inputs(own, [(first, item), ({f"other_{n}": v for n, v in signals.items()}, other)])

    @cached_property
    @described({
        "{first,other}_{orders,weight,buyers}": "the {0} item's orders (by {1})",
        "{first,other}_order_size": "size of the {0} item's orders",
        "{first,other}_trend": "the {0} item's sales against the usual",
        "other_sales_share": "the other item's share of the latest sales",
        "other_days_on_sale": "days since the other item first sold",
        "other_days_unsold": "days since the other item last sold",
    })  # fmt: skip
    def signals(self) -> Columns:
        item = self.lines["item"]
        orders = np.bincount(item, minlength=self.items)
        sold = {days: self.sales.last_days("purchases", self.day, days) for days in (7, 28, 182)}
        lately = (sold[7] / 7 + sold[28] / 28) / 2
        first, last = self.sales.ages(self.day)
        usual = sold[182] / np.minimum(np.nan_to_num(first) + 28, 182)
        return {
            "orders": orders,
            "buyers": self._buyers.sum(axis=0),
            "weight": np.bincount(item, self.weight, self.items),
            "order_size": ratio(np.bincount(item, np.log(self.lines["size"]), self.items), orders),
            "trend": (lately + 0.02) / (usual + 0.02),
            "sales_share": ratio(lately, lately.sum()),
            "days_on_sale": first,
            "days_unsold": last,
        }

    @cached_property
    def momentum(self) -> Array:
        return self.signals["trend"] ** 0.4

    @cached_property
    def _held(self) -> csr_array:
        """Orders by items."""
        return by_order(self.lines, self.items)

    def _by_orders(self, key: Array, values: Array | float, size: int) -> csr_array:
        return sparse.matrix(key, self.lines["order"], values, (size, self._held.shape[0]))

    @cached_property
    def _factors(self) -> dict[str, Factors]:
        """What two items can share: orders, weighted in three ways, buyers, and neighbours."""
        lately = decay_weight(self.age, 21) / self.lines["size"] ** SIZE_POWER
        weights: dict[str, Array | float] = {"count": 1, "weight": self.weight, "lately": lately}
        factors = {
            name: (self._by_orders(self.lines["item"], weight, self.items), self._held)
            for name, weight in weights.items()
        }
        itself, alike = eye_array(self.items, format="csr"), np.ones(self.items)
        near = sparse.best_of_product(*factors["weight"], LIST_LENGTH, alike, itself)
        near.data /= self.signals["weight"][sparse.row_numbers(near)].astype(np.float32) + 0.3
        return factors | {
            "buyers": (self._buyers.T.tocsr(), self._buyers),
            "neighbours": (near, near),
        }

    @cached_property
    def _of_group(self) -> dict[str, csr_array]:
        """Groups by their share of each order. An item with few orders leans on its group's."""
        result = {}
        for name, group in self.groups.items():
            key = group[self.lines["item"]]
            share = self.weight * (key > 0) / (np.bincount(key, self.weight)[key] + 1)
            result[name] = sparse.prune(self._by_orders(key, share, group.max() + 1))
        return result

    @cached_property
    def _buyers(self) -> csr_array:
        """Users by items."""
        user, weight = self.lines["user"] + 1, decay_weight(self.age, 90)
        shape = (user.max(initial=0) + 1, self.items)
        cells = sparse.matrix(user, self.lines["item"], weight * (user > 0), shape)
        cells = sparse.prune(cells, most=MOST_PER_USER)
        cells.data = np.minimum(cells.data, 1)
        return cells
