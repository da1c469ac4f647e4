"""The backtests in plain words. A verdict's headline, sentence and chart all use one measure."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from markupsafe import Markup

from recsys_assets.deliver.report import charts
from recsys_assets.deliver.report.words import percent, short
from recsys_assets.methods.metrics import ENOUGH_CASES

Section = dict[str, dict[str, Any]]  # by method and metric; the first method is ours
# Each baseline's label in a chart, and its words in a sentence.
RIVALS = {
    "best sellers": ("Best sellers", "showing the best sellers"),
    "decayed count": ("Own favourites", "listing each customer's own favourites"),
    "trending": ("Trending list", "the trending list"),
    "item to item": ("Similar items", "listing the items most like their own"),
    "shared orders": ("Plain counts", "counting shared orders"),
    "latest and best sellers": ("Latest and best", "their latest purchases and the best sellers"),
    "as before": ("As before", "expecting back those who ordered lately"),
    "same for all": ("Same for all", "giving every customer the same chance"),
    "last order": ("As last order", "repeating the last order"),
    "last week": ("As before", "repeating the latest sales"),
}
ERRORS = ("rmse", "brier")
FEW_ITEMS = 5


class Verdict(NamedTuple):
    title: str
    headline: str
    certain: str
    meaning: str = ""
    chart: Callable[[], Markup] | None = None
    scale: str = ""


def verdicts(metrics: dict[str, Any]) -> list[Verdict]:
    return [*_of_lists(metrics), *_of_customers(metrics), *_of_stock(metrics)]


def _of_lists(metrics: dict[str, Any]) -> Iterator[Verdict]:
    settings, tried = metrics["settings"], "tried for the first time"
    bought = tried if settings["new_items_only"] else "bought"
    sentences = {
        "lists": ("Recommendations", f"Of what a customer {bought} in the next week"),
        "discoveries": ("Something new", f"Of what a customer {tried} in the next week"),
        "related": ("Related items", "Of what was ordered together with an item"),
    }
    for name, (title, start) in sentences.items():
        if section := _scored(metrics, name, "recall"):
            ours, theirs = (
                _means(section, "recall")["Ours"],
                section["best sellers"]["recall"]["mean"],
            )
            meaning = (
                f"{start}, {ours:.1%} was on the list of {settings['top_k']}. "
                f"The best sellers held {theirs:.1%}."
            )
            yield _verdict(
                title, section, "recall", meaning, "Share that the list held", "best sellers"
            )
    for name in (each for each in metrics if each.startswith("named/")):
        if section := _scored(metrics, name, "precision"):
            share = _means(section, "precision")["Ours"]
            meaning = f"A customer who ordered in the next week bought {share:.1%} of their list."
            title = f"List '{name.removeprefix('named/')}'"
            yield _verdict(
                title, section, "precision", meaning, "Share of the list that was bought"
            )


def _of_customers(metrics: dict[str, Any]) -> Iterator[Verdict]:
    if section := _scored(metrics, "customers", "brier"):
        days = metrics["settings"]["chance_days"]
        meaning = f"Each customer got a chance of ordering within {days} days."
        scale = "How far the chances missed, from 0 for never to 1 for always"
        yield _verdict("Who will order", section, "brier", meaning, scale)
    if section := _scored(metrics, "baskets", "f1"):
        right, held = (_means(section, name)["Ours"] for name in ("precision", "recall"))
        meaning = (
            f"{percent(right)} of a predicted basket was right, and it held {percent(held)} of "
            "what the customer bought again."
        )
        yield _verdict("Next baskets", section, "f1", meaning, "Match with the real basket")


def _of_stock(metrics: dict[str, Any]) -> Iterator[Verdict]:
    if section := _scored(metrics, "demand", "rmse"):
        ours, meaning = section["demand"], "No item was expected to sell a whole unit."
        if within := ours["within_range"]:
            meaning = (
                "For items expected to sell at least one unit, sales fell within the likely range "
                f"{percent(within['mean'])} of the time."
            )
        if bias := ours["bias"]:
            meaning += f" In all, the forecast was {_too(bias['mean'])}"
            best = ours["bias_best_sellers"]
            meaning += f", and {_too(best['mean'])} for the best sellers." if best else "."
        span = f" over {metrics['settings']['horizon_days']} days" * ("last week" in section)
        verdict = _verdict(
            "Demand",
            section,
            "rmse",
            meaning,
            f"Typical miss per item{span}, in units",
            least=FEW_ITEMS,
        )
        yield verdict if within else _too_little("Demand", meaning)
    if section := _scored(metrics, "stock", "fill_rate"):
        yield _ordering(section, metrics["replay"])


def _scored(metrics: dict[str, Any], name: str, metric: str) -> Section | None:
    methods = list(metrics.get(name, {}).values())
    return metrics[name] if methods and methods[0].get(metric) else None


def _means(section: Section, metric: str) -> dict[str, float]:
    """By label, ours first."""
    own = next(iter(section))
    labels = {own: "Ours"} | {name: RIVALS[name][0] for name in section if name in RIVALS}
    return {label: section[name][metric]["mean"] for name, label in labels.items()}


def _verdict(
    title: str,
    section: Section,
    metric: str,
    meaning: str,
    scale: str,
    rival: str = "",
    least: int = ENOUGH_CASES,
) -> Verdict:
    """Against the `rival`, or else the best simple method that the section has."""
    simple = {name: section[name][metric]["mean"] for name in section if name in RIVALS}
    rival = rival or (min if metric in ERRORS else max)(simple, key=simple.__getitem__)
    means, difference = _means(section, metric), section[rival][f"{metric}_difference"]
    if (cases := difference["cases"]) < least:
        return _too_little(title, f"It could be tested on only {cases} case(s).")
    ours, theirs, is_error = means["Ours"], section[rival][metric]["mean"], metric in ERRORS
    if difference["low"] <= 0 <= difference["high"]:
        headline, certain = "No clear difference", f"from {RIVALS[rival][1]}."
    elif theirs and ours >= 2 * theirs and not is_error:
        headline, certain = f"{ours / theirs:.1f} times as good", f"as {RIVALS[rival][1]}."
    else:
        size = f"{percent(abs(ours / theirs - 1))} " if theirs else ""
        headline = f"{size}{'better' if (ours < theirs) == is_error else 'worse'}".capitalize()
        certain = f"than {RIVALS[rival][1]}."
    chart = partial(
        charts.bars,
        list(means),
        list(means.values()),
        short if is_error else "{:.1%}".format,
        own=0,
    )
    return Verdict(
        title,
        headline,
        certain,
        meaning,
        chart,
        f"{scale}. {'Lower' if is_error else 'Higher'} is better.",
    )


def _too_little(title: str, why: str) -> Verdict:
    return Verdict(title, "Too little to tell", "", why)


def _too(bias: float) -> str:
    return (
        f"{percent(abs(bias))} too {'high' if bias > 0 else 'low'}"
        if abs(bias) >= 0.001
        else "right"
    )


def _ordering(section: Section, replay: dict[str, Any]) -> Verdict:
    ours, rule = (
        {name: each["mean"] for name, each in found.items()} for found in section.values()
    )
    saved = 1 - ours["cost"] / rule["cost"] if rule["cost"] else 0
    headline = (
        f"{percent(abs(saved))} {'cheaper' if saved > 0 else 'dearer'}" if saved else "No cheaper"
    )
    meaning = (
        f"Replayed over {replay['weeks']} weeks, the orders met {ours['fill_rate']:.1%} of the "
        f"sales with {ours['weeks_of_stock']:.1f} weeks of stock on the shelf, against "
        f"{rule['fill_rate']:.1%} with {rule['weeks_of_stock']:.1f}."
    )
    chart = partial(charts.bars, ["Ours", "Weeks of cover"], [ours["cost"], rule["cost"]], own=0)
    rival = f"than ordering up to {replay['weeks_of_cover']} weeks of sales, the best such rule."
    scale = "Lost sales plus the cost of holding, in units. Lower is better."
    return Verdict("Ordering", headline, rival, meaning, chart, scale)


def basket_gains(metrics: dict[str, Any]) -> dict[str, Any] | None:
    """What choosing by expected F1 adds to a threshold, and what the None model adds to that."""
    steps = {
        "threshold 0.2": "All above 20%",
        "None as product of misses": "Best basket",
        "reorder": "And None model",
    }
    scores = [metrics.get("baskets", {}).get(method, {}).get("f1") for method in steps]
    if not all(score and score["cases"] >= ENOUGH_CASES for score in scores):
        return None
    threshold, selected, both = means = [score["mean"] for score in scores]
    chart = charts.bars(list(steps.values()), means, "{:.3f}".format, own=2)
    return {"chart": chart, "selection": selected - threshold, "none": both - selected}
