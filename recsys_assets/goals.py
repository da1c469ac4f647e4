"""The registry. The command line, the Python API, the manifest and docs/goals.md follow from it."""

from dataclasses import dataclass
from typing import NamedTuple

from recsys_assets.backtests import steps as backtests
from recsys_assets.deliver.exports import customers as customer_files
from recsys_assets.deliver.exports import demand as demand_files
from recsys_assets.deliver.exports import discover as discover_files
from recsys_assets.deliver.exports import named as named_files
from recsys_assets.deliver.exports import recommend as recommend_files
from recsys_assets.deliver.exports import reorder as reorder_files
from recsys_assets.deliver.exports import stock as stock_files
from recsys_assets.deliver.exports import trending as trending_files
from recsys_assets.deliver.exports.export import Export, Tables
from recsys_assets.deliver.report import export as report_files
from recsys_assets.ingest import steps as ingest
from recsys_assets.methods import discover, recommend
from recsys_assets.methods.customers import steps as customers
from recsys_assets.methods.demand import steps as demand
from recsys_assets.methods.named import steps as named
from recsys_assets.methods.purchases import daily_sales
from recsys_assets.methods.ranking import steps as ranking
from recsys_assets.methods.related import steps as related
from recsys_assets.methods.reorder import feature_steps, model_steps
from recsys_assets.methods.stock import steps as stock
from recsys_assets.methods.trending import steps as trending
from recsys_assets.settings import Settings
from recsys_assets.steps.graph import Graph
from recsys_assets.steps.step import Step, steps_in
from recsys_assets.storage.table import Table
from recsys_assets.storage.tables import STOCK_LEVELS


class Need(NamedTuple):
    """The goal is possible only if this table has rows, or this setting has entries."""

    source: Table | str
    words: str

    def is_met(self, table: Tables, settings: Settings) -> bool:
        if isinstance(self.source, str):
            return bool(getattr(settings, self.source))
        return len(table(self.source.name).read(*self.source.key)) > 0


@dataclass(frozen=True)
class Goal:
    summary: str
    steps: list[Step]
    export: Export
    by_default: bool = True  # built when no goal is named, and by the cron lines
    needs: Need | None = None

    def lack(self, has_dates: bool, table: Tables | None, settings: Settings) -> str:
        """What the data lacks for it, in words. Without tables, only the dates are judged."""
        if self.export.step.needs_dates and not has_dates:
            return "dates"
        if table and self.needs and not self.needs.is_met(table, settings):
            return self.needs.words
        return ""


GOALS = {
    "trending": Goal(
        "Each user's list by H&M's decay method.", steps_in(trending), trending_files.EXPORT
    ),
    "recommend": Goal(
        "Each user's list by the ranker.",
        steps_in(ranking, recommend, related),
        recommend_files.EXPORT,
    ),
    "discover": Goal(
        "Each user's list of items that they have never bought.",
        steps_in(discover),
        discover_files.EXPORT,
    ),
    "lists": Goal(
        "The lists that the settings name.",
        steps_in(named),
        named_files.EXPORT,
        needs=Need("lists", "a [lists.NAME] table in the settings"),
    ),
    "customers": Goal(
        "Who will order, when, and for how much.", steps_in(customers), customer_files.EXPORT
    ),
    "reorder": Goal(
        "Each user's next basket.", steps_in(feature_steps, model_steps), reorder_files.EXPORT
    ),
    "demand": Goal("Expected units per item.", steps_in(demand), demand_files.EXPORT),
    "stock": Goal(
        "What to order now.",
        steps_in(stock),
        stock_files.EXPORT,
        needs=Need(STOCK_LEVELS, "a stock file"),
    ),
    "evaluate": Goal(
        "Backtests of the other goals.", steps_in(backtests), report_files.EXPORT, by_default=False
    ),
}
DEFAULT_GOALS = [name for name, goal in GOALS.items() if goal.by_default]
GRAPH = Graph(
    steps_in(ingest, daily_sales)
    + [step for goal in GOALS.values() for step in (*goal.steps, goal.export.step)]
)
