"""Charts as SVG, by pygal. They need no script, and are narrow enough to be read on a phone."""

from collections.abc import Callable, Sequence
from typing import Any
from xml.etree import ElementTree

from markupsafe import Markup

from recsys_assets.compute.kernel import Array
from recsys_assets.deliver.report.words import short
from recsys_assets.privacy import mask

Numbers = Sequence[float] | Array
Format = Callable[[float], str]
WIDTH, HEIGHT, FONT = 330, 220, 12
# The report sets these colours for light and dark. In the Dagster UI the second values hold.
STYLE = f"""
svg.chart text {{ font: {FONT}px system-ui, sans-serif; fill: var(--quiet, #78838e); }}
svg.chart .background {{ fill: none; }}
svg.chart .title, svg.chart .x text {{ text-anchor: middle; }}
svg.chart .y text {{ text-anchor: end; }}
svg.chart .axis .line {{ stroke: var(--line, #8884); fill: none; }}
svg.chart .x .guide {{ stroke: none; }}
svg.chart .series {{ fill: var(--accent, #3585bd); }}
svg.chart .series .line {{ stroke: var(--accent, #3585bd); stroke-width: 2; fill: none; }}
svg.chart .serie-1 .line {{ stroke: var(--quiet, #78838e); stroke-width: 1; stroke-dasharray: 4; }}
svg.chart .series .value {{ text-anchor: start; }}
"""


def bars(
    labels: Sequence[str],
    values: Numbers,
    form: Format = short,
    own: int | None = None,
    width: int = WIDTH,
) -> Markup:
    """Horizontal bars. If one is our `own`, the others are grey."""
    chart = _chart(
        "HorizontalBar",
        form,
        width=width,
        height=26 * len(labels) + 10,
        range=(0, 1.35 * max(values) or 1),  # with room for the number
        show_x_labels=False,
        print_values=True,
        print_values_position="top",
    )
    chart.x_labels = list(map(mask, labels))[::-1]
    grey = {"style": "fill: var(--muted, #a9b2bb)"}
    cells = [
        {"value": float(v), **({} if own in (None, n) else grey)} for n, v in enumerate(values)
    ]
    return _svg(
        chart.add("", cells[::-1]),
        ", ".join(f"{mask(a)}: {form(b)}" for a, b in zip(labels, values, strict=True)),
    )


def columns(
    labels: Sequence[str], values: Numbers, x_title: str, y_title: str, form: Format = short
) -> Markup:
    chart = _chart("Bar", form, x_title=x_title, y_title=y_title, margin_right=22)
    every = 1 + len(labels) * (max(map(len, labels)) + 1) * 7 // (WIDTH - 60)
    chart.x_labels = [
        label if (len(labels) - 1 - n) % every == 0 else "" for n, label in enumerate(labels)
    ]
    return _svg(chart.add("", list(map(float, values))), f"{y_title}, by {x_title.lower()}")


def curve(
    x: Numbers, y: Numbers, x_title: str, y_title: str, form: Format = short, ideal: bool = False
) -> Markup:
    """With `ideal`, both axes are shares and the diagonal is drawn."""
    limits = {"range": (0, 1), "xrange": (0, 1)} if ideal else {}
    chart = _chart(
        "XY",
        form,
        x_title=x_title,
        y_title=y_title,
        x_value_formatter=form,
        show_dots=ideal,
        margin_right=18,
        **limits,
    )
    chart.add("", list(zip(map(float, x), map(float, y), strict=True)))
    if ideal:
        chart.add("", [(0, 0), (1, 1)], show_dots=False)
    return _svg(chart, f"{y_title}, by {x_title.lower()}")


def _chart(kind: str, form: Format, **options: Any) -> Any:
    import pygal  # a run with nothing to do draws nothing

    fonts = dict.fromkeys(
        ("label_font_size", "major_label_font_size", "title_font_size", "value_font_size"), FONT
    )
    usual = {
        "width": WIDTH,
        "height": HEIGHT,
        "margin": 4,
        "spacing": 6,
        "min_scale": 3,
        "max_scale": 6,
    }
    return getattr(pygal, kind)(
        style=pygal.style.Style(**fonts),
        value_formatter=form,
        show_legend=False,
        truncate_label=-1,
        include_x_axis=True,
        js=[],
        css=[],
        no_prefix=True,
        **usual | options,
    )


def _svg(chart: Any, words: str) -> Markup:
    """Without pygal's script and tooltips, and its date, which would change the bytes."""
    root = ElementTree.fromstring(chart.render())
    for parent in list(root.iter()):
        parent.tag = parent.tag.rpartition("}")[2]
        parent[:] = [child for child in parent if not child.tag.endswith(("defs", "desc", "title"))]
    ElementTree.SubElement(root, "style").text = STYLE
    view = root.attrib["viewBox"]
    root.attrib = {
        "xmlns": "http://www.w3.org/2000/svg",
        "class": "chart",
        "viewBox": view,
        "width": view.split()[2],
        "role": "img",
        "aria-label": words,
    }
    return Markup(ElementTree.tostring(root, "unicode"))
