"""Gathers what report.html shows."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_assets.compute.sampling import draw, hash_text
from recsys_assets.exports import shapes
from recsys_assets.exports.readable import readable
from recsys_assets.facts import to_date
from recsys_assets.pipeline.context import Context
from recsys_assets.report import analysis, plots, verdicts
from recsys_assets.report.charts import templates
from recsys_assets.storage import tables as t

ROWS, SAMPLE_USERS = 12, 3


def render(ctx: Context) -> str:
    facts, metrics = ctx.facts, json.loads(ctx.read(t.BACKTESTS)["json"][0].as_py())
    demand = shapes.demand(ctx)
    models = [ctx.read(table).to_pylist() for table in (t.RANKER, t.REORDER_MODELS, t.NONE_MODELS)]
    return (
        templates()
        .get_template("report.html")
        .render(
            facts=facts,
            first_date=to_date(facts.first_day),
            metrics=metrics,
            verdicts=verdicts.verdicts(metrics),
            stand_ins=[rows[0]["note"] for rows in models if rows and not rows[0]["file"]],
            trending=_trending(ctx) if facts.has_dates else [],
            weekly_sales=facts.has_dates and plots.weekly_sales(ctx),
            stock=demand.slice(0, ROWS).to_pylist(),
            stopped=demand.filter(pc.field("stopped_selling")).slice(0, 5).to_pylist(),
            stopped_count=pc.sum(demand["stopped_selling"]).as_py(),
            users=_sample_users(ctx),
            analysis=analysis.analyse(ctx),
            gains=verdicts.basket_gains(metrics),
            calibration=plots.calibration(ctx),
            reorder_importance=plots.importance(ctx, t.REORDER_MODELS),
            none_importance=plots.importance(ctx, t.NONE_MODELS),
        )
    )


def _trending(ctx: Context) -> list[dict[str, Any]]:
    items = ctx.read(t.TRENDING_ITEMS).slice(0, ROWS)
    sales = ctx.arrays(t.WEEKLY_SALES, ["week", "item", "purchases"])
    for name, week in (("last_week", 0), ("week_before", 1)):
        sold = np.bincount(
            sales["item"], sales["purchases"] * (sales["week"] == week), ctx.facts.items
        )
        items = items.append_column(name, pa.array(sold[items["item"].to_numpy()]))
    return readable(ctx, items).to_pylist()


def _sample_users(ctx: Context) -> list[dict[str, Any]]:
    """Drawn at random among the users with a next order and more than the median purchases."""
    found = []
    for shard in ctx.shards():
        users = shard.read(t.USERS)
        users = users.filter(
            pc.is_in(users["user"], pc.unique(shard.read(t.BASKETS, ["user"])["user"]))
        )
        if len(users):
            purchases = users["purchases"].to_numpy()
            draws = draw(hash_text(users["user_id"]), ctx.settings.seed) + (
                purchases < np.median(purchases)
            )
            found += [
                (draws[at], shard.shard, users.slice(at, 1).to_pylist()[0])
                for at in np.argsort(draws)[:SAMPLE_USERS]
            ]
    chosen = sorted(found, key=lambda each: each[0])[:SAMPLE_USERS]
    return [_user(replace(ctx, shard=shard), user) for _, shard, user in chosen]


def _user(ctx: Context, user: dict[str, Any]) -> dict[str, Any]:
    lines = ctx.arrays(t.PURCHASES, ["item", "order_number"], user=user["user"])
    item, times = np.unique(lines["item"], return_counts=True)
    history = pa.table({"item": item, "times": times}).take(
        np.argsort(-times, kind="stable")[:ROWS]
    )
    return user | {
        "orders": lines["order_number"].max(initial=0),
        "history": readable(ctx, history).to_pylist(),
        **{
            name: readable(ctx, ctx.read(table, user=user["user"])).to_pylist()
            for name, table in (("list", t.RECOMMENDATIONS), ("basket", t.BASKETS))
        },
    }
