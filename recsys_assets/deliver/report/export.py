"""The files of the goal `evaluate`: metrics.json and report.html."""

from typing import Annotated, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.backtests.steps import Metrics
from recsys_assets.compute.kernel import Columns
from recsys_assets.deliver.exports.demand import forecast
from recsys_assets.deliver.exports.export import Export, Tables
from recsys_assets.deliver.exports.files import write_text
from recsys_assets.deliver.exports.manifest import Entry, export_table, record_export
from recsys_assets.deliver.readable import readable
from recsys_assets.deliver.report import analysis, examples, plots, verdicts
from recsys_assets.deliver.report.charts import templates
from recsys_assets.facts import Facts, to_date
from recsys_assets.methods.models.ensemble import Ensemble
from recsys_assets.methods.reorder.pooled import history_shards
from recsys_assets.settings import Settings
from recsys_assets.steps.parameters import Only
from recsys_assets.steps.step import step
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.lazy import LazyTable

FILES = {
    "metrics.json": "The [backtests](results.md#backtests)",
    "report.html": "One offline page for a shop manager",
}


@step(export_table("report_export"))
def report_export(
    backtests: Metrics,
    weekly_sales: Annotated[Columns, Only("week", "item", "purchases")],
    trending_items: pa.Table,
    recommendations: LazyTable,
    baskets: LazyTable,
    demand: pa.Table,
    coming_days: Columns,
    ranker: Annotated[pa.Table, Only("note", "file")],
    reorder_models: Ensemble,
    none_models: Ensemble,
    user_item_features: LazyTable,
    history_lines: LazyTable,
    history_orders: LazyTable,
    purchases: LazyTable,
    users: LazyTable,
    items: pa.Table,
    unavailable: pa.Table,
    facts: Facts,
    *,
    seed: int,
    weeks: int,
    horizon_days: int,
    folder: Folder,
) -> pa.Table:
    """Writes metrics.json, and report.html: one page that opens offline."""

    def with_names(rows: pa.Table) -> list[dict[str, Any]]:
        return readable(rows, users, LazyTable.of(items), facts).to_pylist()

    stock = forecast(demand, coming_days, unavailable, horizon_days=horizon_days)
    stopped = stock.filter(pc.field("stopped_selling"))
    stand_ins = [row["note"] for row in ranker.to_pylist() if not row["file"]]
    stand_ins += [models.note for models in (reorder_models, none_models) if not models.members]
    histories = history_shards(users, history_lines, history_orders)
    shown = {
        "facts": facts,
        "first_date": to_date(facts.first_day),
        "metrics": backtests,
        "verdicts": verdicts.verdicts(backtests),
        "stand_ins": stand_ins,
        "trending": with_names(examples.trending(trending_items, weekly_sales, facts.items)),
        "weekly_sales": facts.has_dates and plots.sales_by_week(weekly_sales, facts, weeks=weeks),
        "stock": with_names(stock[: examples.ROWS]),
        "stopped": with_names(stopped[:5]),
        "stopped_count": len(stopped),
        "users": [
            user | examples.one_user(user["user"], purchases, recommendations, baskets, with_names)
            for user in examples.sample_users(users, baskets, seed)
        ],
        "analysis": analysis.analyse(histories, user_item_features, items, facts.has_dates),
        "gains": verdicts.basket_gains(backtests),
        "calibration": plots.calibration(backtests),
        "reorder_importance": plots.importance(reorder_models),
        "none_importance": plots.importance(none_models),
    }
    write_text(folder, folder.exports / "metrics.json", backtests.to_json() + "\n")
    page = templates().get_template("report.html").render(shown)
    write_text(folder, folder.exports / "report.html", page)
    cutoffs = len(backtests["cutoffs"])
    entry = Entry(
        cutoffs,
        "rolling backtests",
        "" if shown["verdicts"] else "The history is too short for a backtest.",
    )
    return record_export(folder, "report_export", dict.fromkeys(FILES, entry), facts)


def _scores(table: Tables, settings: Settings) -> pd.DataFrame:
    rows = Metrics.from_table(table("backtests").read()).scores()
    return pd.DataFrame(rows, columns=["section", "method", "metric", "mean", "low", "high"])


EXPORT = Export(report_export, FILES, _scores)
