"""The files of the goal `evaluate`: metrics.json and report.html."""

from collections.abc import Iterator
from typing import Annotated

import jinja2
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.backtests.results import Metrics
from recsys_assets.compute.kernel import Columns
from recsys_assets.deliver.exports import demand, stock
from recsys_assets.deliver.exports.export import Export, Tables
from recsys_assets.deliver.exports.files import write_text
from recsys_assets.deliver.exports.manifest import Entry, export_table, record_export
from recsys_assets.deliver.report import analysis, plots, shop, verdicts
from recsys_assets.deliver.report.words import percent, short
from recsys_assets.facts import Facts, to_date
from recsys_assets.methods.models.ensemble import Ensemble
from recsys_assets.methods.reorder.pooled import history_shards
from recsys_assets.privacy import mask
from recsys_assets.settings import Settings
from recsys_assets.steps.parameters import MadeBy, Only
from recsys_assets.steps.step import step
from recsys_assets.storage.folder import Folder
from recsys_assets.storage.lazy import LazyTable

ENOUGH_PURCHASES = 300  # for charts of the shop's habits
FILES = {
    "metrics.json": "The [backtests](results.md#backtests)",
    "report.html": "One offline page for a shop manager",
}
SCORES = pa.schema(
    dict.fromkeys(("section", "method", "metric"), pa.string())
    | dict.fromkeys(("mean", "low", "high"), pa.float64())
)


@step(export_table("report_export"))
def report_export(
    backtests: Metrics,
    weekly_sales: Annotated[Columns, Only("week", "item", "purchases")],
    customers: LazyTable,
    forecast: Annotated[pa.Table, MadeBy(demand.forecast)],
    orders: Annotated[pa.Table | None, MadeBy(stock.purchase_order)],
    ranker: Annotated[pa.Table, Only("note", "file")],
    reorder_models: Ensemble,
    none_models: Ensemble,
    user_item_features: LazyTable,
    history_lines: LazyTable,
    history_orders: LazyTable,
    users: LazyTable,
    items: pa.Table,
    facts: Facts,
    *,
    weeks: int,
    folder: Folder,
) -> pa.Table:
    """Writes metrics.json, and report.html: one page that opens offline, and names no customer."""
    is_listable = items["listable"].to_numpy()[forecast["item"].to_numpy()]
    stopped = forecast.filter(is_listable).filter(pc.field("stopped_selling"))["item"]
    stand_ins = [row["note"] for row in ranker.to_pylist() if not row["file"]]
    stand_ins += [models.note for models in (reorder_models, none_models) if not models.members]
    histories = history_shards(users, history_lines, history_orders)
    whole_weeks = min((facts.last_day - facts.first_day + 1) // 7, weeks) * facts.has_dates
    shown = {
        "facts": facts,
        "first_date": to_date(facts.first_day),
        "metrics": backtests,
        "verdicts": verdicts.verdicts(backtests),
        "stand_ins": stand_ins,
        "has_enough": facts.purchases >= ENOUGH_PURCHASES,
        "segments": shop.segments(customers),
        "movers": shop.movers(weekly_sales, items, whole_weeks),
        "weekly_sales": whole_weeks > 2 and plots.sales_by_week(weekly_sales, facts, weeks=weeks),
        "horizon": forecast.select(["start_date", "end_date"])[:1].to_pylist()[0],
        "stock": shop.stock_rows(forecast, orders, items),
        "has_orders": orders is not None,
        "stopped": items.take(stopped[:5]).to_pylist(),
        "stopped_count": len(stopped),
        "analysis": analysis.analyse(histories, user_item_features, items, facts.has_dates),
        "gains": verdicts.basket_gains(backtests),
        "calibration": plots.calibration(backtests),
        "drivers": {"reorder": plots.drivers(reorder_models), "None": plots.drivers(none_models)},
    }
    write_text(folder, folder.exports / "metrics.json", backtests.to_json() + "\n")
    page = _templates().get_template("report.html").render(shown)
    write_text(folder, folder.exports / "report.html", page)
    cutoffs = len(backtests["cutoffs"])
    entry = Entry(
        cutoffs,
        "rolling backtests",
        "" if shown["verdicts"] else "The history is too short for a backtest.",
    )
    return record_export(folder, "report_export", dict.fromkeys(FILES, entry), facts)


def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "mask": mask,
        "percent": percent,
        "short": short,
        "count": "{:,.0f}".format,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def _scores(table: Tables, settings: Settings) -> pd.DataFrame:
    rows = Metrics.from_table(table("backtests").read()).scores()
    return pd.DataFrame(rows, columns=SCORES.names)


def _parts(table: Tables, settings: Settings) -> dict[str, Iterator[pa.Table]]:
    return {"metrics.json": iter([pa.Table.from_pandas(_scores(table, settings), SCORES)])}


EXPORT = Export(report_export, FILES, _scores, _parts)
