"""What the rankers learn from: a sample of the users, and the whole shop's sales."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

from recsys_assets.compute.kernel import Columns
from recsys_assets.compute.segments import rows_of
from recsys_assets.facts import Facts
from recsys_assets.methods.purchases.sales_history import SalesHistory
from recsys_assets.methods.purchases.user_sample import rows_of_users, sample_users
from recsys_assets.methods.ranking.catalogue import Catalogue, CatalogueItems
from recsys_assets.methods.ranking.histories import PURCHASE_COLUMNS, USER_COLUMNS, Histories
from recsys_assets.steps.parameters import MadeBy, Only
from recsys_assets.storage.lazy import LazyTable

SAMPLE_PURCHASES = 3_000_000


@dataclass
class Past:
    sample: Histories
    sales: SalesHistory
    catalogue: Catalogue
    users: int  # in the whole shop

    @classmethod
    def of(
        cls,
        purchases: LazyTable,
        users: LazyTable,
        daily_sales: Annotated[Columns, Only("item", "day", "purchases", "priced", "price_sum")],
        items: CatalogueItems,
        facts: Facts,
        *,
        seed: int,
    ) -> Self:
        marked = sample_users(users, SAMPLE_PURCHASES, seed)
        chosen = rows_of(users.arrays(*USER_COLUMNS), marked)
        lines = rows_of_users(purchases, marked, *PURCHASE_COLUMNS)
        sample = Histories.of(chosen, lines, facts.last_day)
        return cls(sample, SalesHistory(daily_sales, facts.items), Catalogue.of(items), facts.users)

    def until(self, day: int) -> Past:
        return replace(self, sample=self.sample.until(day))


StoredPast = Annotated[Past, MadeBy(Past.of)]
