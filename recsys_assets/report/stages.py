"""The stage that writes metrics.json and report.html."""

import json

from recsys_assets.exports.files import write_text
from recsys_assets.exports.manifest import record_export
from recsys_assets.pipeline.context import Context
from recsys_assets.pipeline.stage import stage
from recsys_assets.reorder.pooled import HISTORY_TABLES
from recsys_assets.report.page import render
from recsys_assets.storage import tables as t

RESULTS = (t.BACKTESTS, t.WEEKLY_SALES, t.TRENDING_ITEMS, t.RECOMMENDATIONS, t.BASKETS, t.DEMAND)
BEHIND_THEM = (t.RANKER, t.REORDER_MODELS, t.NONE_MODELS, t.USER_ITEM_FEATURES, *HISTORY_TABLES)


@stage(
    t.REPORT_EXPORT,
    reads=[*RESULTS, *BEHIND_THEM, t.ITEMS, t.UNAVAILABLE],
    settings=["seed", "weeks", "horizon_days"],
)
def report_export(ctx: Context) -> None:
    """exports/metrics.json, and exports/report.html: one page that opens offline."""
    folder, metrics = ctx.folder_store.folder, ctx.read(t.BACKTESTS)["json"][0].as_py()
    write_text(folder, folder.exports / "metrics.json", metrics + "\n")
    write_text(folder, folder.exports / "report.html", render(ctx))
    cutoffs = len(json.loads(metrics)["cutoffs"])
    note = "" if cutoffs else "The history is too short for a backtest."
    files = dict.fromkeys(("metrics.json", "report.html"), cutoffs)
    record_export(ctx, t.REPORT_EXPORT, files, "rolling backtests", note)
