"""The backtests in plain words."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from markupsafe import Markup

from recsys_assets.deliver.report import charts
from recsys_assets.deliver.report.charts import percent

LABELS = {
    "recommend": "Our lists",
    "discover": "Our lists",
    "related": "Our lists",
    "lists": "Our list",
    "customers": "Our model",
    "item to item": "Similar items",
    "shared orders": "Plain counts",
    "latest and best sellers": "Latest and best",
    "BG/NBD": "Formula alone",
    "as before": "As before",
    "reorder": "Our baskets",
    "demand": "Our forecast",
    "decayed count": "Own favourites",
    "trending": "Trending list",
    "best sellers": "Best sellers",
    "last order": "As last order",
    "last week": "As before",
}
RIVALS = {
    "decayed count": "listing each customer's own favourites",
    "trending": "the trending list",
    "best sellers": "listing the best sellers",
    "item to item": "listing the items most like their own",
    "shared orders": "counting shared orders",
    "latest and best sellers": "listing their latest purchases and the best sellers",
    "BG/NBD": "the standard formula, BG/NBD",
    "as before": "expecting those back who ordered lately",
    "last order": "repeating the last order",
    "last week": "repeating the latest sales",
}
CARD_WIDTH = 290
MAP_SCALE = "MAP@12: hits near the top count most. Higher is better."


class Verdict(NamedTuple):
    title: str
    headline: str
    certain: str
    meaning: str
    chart: Markup
    scale: str


def verdicts(metrics: dict[str, Any]) -> list[Verdict]:
    def mean(section: str, method: str, metric: str) -> float:
        return metrics[section][method][metric]["mean"]

    found, settings = [], metrics["settings"]
    if metrics.get("lists", {}).get("recommend", {}).get("map@12"):
        rival = _best_simple(metrics["lists"], "map@12")
        meaning = (
            f"Of what a customer bought {'for the first time ' * settings['new_items_only']}"
            "in the following week, "
            f"{mean('lists', 'recommend', 'recall'):.1%} was on their list of "
            f"{settings['top_k']}, against {mean('lists', rival, 'recall'):.1%} with that method."
        )
        found.append(_verdict("Recommendations", metrics["lists"], "map@12", meaning, MAP_SCALE))
    found += _marketing(metrics)
    if metrics.get("baskets", {}).get("reorder", {}).get("f1"):
        meaning = (
            f"{percent(mean('baskets', 'reorder', 'precision'))} of a predicted basket was right, "
            f"and it held {percent(mean('baskets', 'reorder', 'recall'))} of what the customer "
            "bought again."
        )
        scale = "F1: 1 would be the exact basket. Higher is better."
        found.append(_verdict("Next baskets", metrics["baskets"], "f1", meaning, scale))
    if metrics.get("demand", {}).get("demand", {}).get("rmse"):
        within = metrics["demand"]["demand"]["within_range"]
        meaning = (
            f"For items expected to sell at least one unit, sales fell within the likely range "
            f"{percent(within['mean'])} of the time."
            if within
            else "No item was expected to sell a whole unit."
        )
        if bias := metrics["demand"]["demand"]["bias"]:
            meaning += f" In all, the forecast was {_too(bias['mean'])}"
            best = metrics["demand"]["demand"]["bias_best_sellers"]
            meaning += f", and {_too(best['mean'])} for the best sellers." if best else "."
        span = f" over {settings['horizon_days']} days" * ("last week" in metrics["demand"])
        scale = f"Typical error per item{span}, in units (RMSE). Lower is better."
        found.append(_verdict("Demand", metrics["demand"], "rmse", meaning, scale))
    if metrics.get("stock", {}).get("stock", {}).get("fill_rate"):
        found.append(_ordering(metrics["stock"], metrics["replay"]))
    return found


def _marketing(metrics: dict[str, Any]) -> Iterator[Verdict]:
    def ours(section: str, metric: str) -> float | None:
        methods = list(metrics.get(section, {}).values())
        score = methods[0].get(metric) if methods else None
        return score and score["mean"]

    if (share := ours("discoveries", "recall")) is not None:
        meaning = f"Of what a customer tried for the first time, {share:.1%} was on their list."
        yield _verdict("Something new", metrics["discoveries"], "map@12", meaning, MAP_SCALE)
    if (share := ours("related", "recall")) is not None:
        meaning = f"An item's list held {share:.1%} of what was ordered with it in the next week."
        scale = "The share of an order's other items. Higher is better."
        yield _verdict("Related items", metrics["related"], "recall", meaning, scale)
    for section in (each for each in metrics if each.startswith("named/")):
        if (share := ours(section, "precision")) is not None:
            meaning = f"A customer who ordered in the next week bought {share:.1%} of their list."
            title = f"List '{section.removeprefix('named/')}'"
            scale = "The share of the list that was bought. Higher is better."
            yield _verdict(title, metrics[section], "precision", meaning, scale)
    if (share := ours("customers", "auc")) is not None:
        meaning = (
            f"Of two customers, of whom one ordered within {metrics['settings']['chance_days']} "
            f"days, that one had the higher chance {percent(share)} of the time."
        )
        scale = "The mean squared miss of the chance (Brier score). Lower is better."
        yield _verdict("Who will order", metrics["customers"], "brier", meaning, scale)


def _too(bias: float) -> str:
    return (
        f"{percent(abs(bias))} too {'high' if bias > 0 else 'low'}"
        if abs(bias) >= 0.001
        else "right"
    )


def _ordering(section: dict[str, Any], replay: dict[str, Any]) -> Verdict:
    ours, rule = (
        {name: each["mean"] for name, each in found.items()} for found in section.values()
    )
    saved = 1 - ours["cost"] / rule["cost"] if rule["cost"] else 0
    headline = (
        f"{percent(abs(saved))} {'cheaper' if saved > 0 else 'dearer'}" if saved else "No cheaper"
    )
    meaning = (
        f"Replayed over {replay['weeks']} weeks, the orders met "
        f"{ours['fill_rate']:.1%} of the sales "
        f"with {ours['weeks_of_stock']:.1f} weeks of stock, against {rule['fill_rate']:.1%} with "
        f"{rule['weeks_of_stock']:.1f}."
    )
    chart = charts.bars(
        ["Our orders", "Weeks of cover"],
        [ours["cost"], rule["cost"]],
        "{:,.0f}".format,
        own=0,
        width=CARD_WIDTH,
    )
    rival = f"than keeping {replay['weeks_of_cover']} weeks of cover, the best such rule."
    return Verdict(
        "Ordering",
        headline,
        rival,
        meaning,
        chart,
        "Lost sales plus the cost of holding, in units. Lower is better.",
    )


def _verdict(title: str, section: dict[str, Any], metric: str, meaning: str, scale: str) -> Verdict:
    """The section's first method is ours."""
    scores = {name: found[metric]["mean"] for name, found in section.items() if name in LABELS}
    own, rival = next(iter(scores)), _best_simple(section, metric)
    lead = round(_sign(metric) * (scores[own] - scores[rival]), 6)
    difference = section[rival][f"{metric}_difference"]
    size = f"{percent(abs(lead) / scores[rival])} " if scores[rival] else ""
    headline = f"{size}{'better' if lead > 0 else 'worse'}".capitalize() if lead else "No different"
    by_chance = difference["low"] <= 0 <= difference["high"]
    certain = f"than {RIVALS[rival]}" + (
        ", though that may be chance." if by_chance and lead else "."
    )
    chart = charts.bars(
        [LABELS[name] for name in scores], list(scores.values()), own=0, width=CARD_WIDTH
    )
    return Verdict(title, headline, certain, meaning, chart, scale)


def _best_simple(section: dict[str, Any], metric: str) -> str:
    simple = [name for name in section if name in RIVALS]
    return max(simple, key=lambda name: _sign(metric) * section[name][metric]["mean"])


def _sign(metric: str) -> int:
    return -1 if metric in ("rmse", "brier") else 1


def basket_gains(metrics: dict[str, Any]) -> dict[str, Any] | None:
    """What choosing by expected F1 adds to a threshold, and what the None model adds to that."""
    steps = {
        "threshold 0.2": "Every item above 20%",
        "None as product of misses": "Best basket for each order",
        "reorder": "With the None model too",
    }
    scores = [metrics.get("baskets", {}).get(method, {}).get("f1") for method in steps]
    if not all(scores):
        return None
    threshold, selected, both = means = [score["mean"] for score in scores]
    chart = charts.bars(list(steps.values()), means, "{:.3f}".format, own=2)
    return {"chart": chart, "selection": selected - threshold, "none": both - selected}
