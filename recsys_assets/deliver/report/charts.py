"""Small SVG charts. They need no script and no plotting library, whose import takes a second."""

import math
from collections.abc import Callable, Sequence
from functools import cache

import jinja2
import numpy as np
from markupsafe import Markup

from recsys_assets.compute.kernel import Array
from recsys_assets.privacy import mask, mask_user

Numbers = Sequence[float] | Array
Format = Callable[[float], str]
WIDTH, HEIGHT = 520, 230
LEFT, RIGHT, TOP, BOTTOM = 52, 506, 14, 186


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "mask": mask,
        "mask_user": mask_user,
        "percent": percent,
        "count": "{:,.0f}".format,
    }
    return environment


def percent(value: float) -> str:
    return f"{value:.1%}" if 0 < abs(value) < 0.1 else f"{value:.0%}"


def short(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"


def bars(
    labels: Sequence[str],
    values: Numbers,
    form: Format = short,
    own: int | None = None,
    width: int = WIDTH,
) -> Markup:
    """Horizontal bars. If one is our `own`, the others are grey."""
    label_width = min(max(map(len, labels), default=0), 48) * 6.3 + 12
    scale = (width - label_width - 52) / (max(values, default=0) or 1)
    rows = [
        {
            "label": label if len(label) <= 48 else label[:47] + "…",
            "length": round(max(value * scale, 1), 1),
            "value": form(value),
            "muted": own not in (None, row),
        }
        for row, (label, value) in enumerate(zip(map(mask, labels), values, strict=True))
    ]
    return _draw("bars.svg", rows=rows, left=round(label_width), width=width)


def columns(labels: Sequence[str], values: Numbers, x_title: str, form: Format = short) -> Markup:
    step, top = (RIGHT - LEFT) / max(len(labels), 1), _round_up(max(values, default=0))
    every = math.ceil(len(labels) * (max(map(len, labels), default=0) + 2) * 7 / (RIGHT - LEFT))
    boxes = [
        (LEFT + step * (n + 0.1), _y(value, top), step * 0.8) for n, value in enumerate(values)
    ]
    ticks = [(LEFT + step * (n + 0.5), label) for n, label in enumerate(labels) if n % every == 0]
    return _plot(top, form, x_title, ticks, boxes=boxes)


def curve(
    x: Numbers, y: Numbers, x_title: str, form: Format = short, ideal: bool = False
) -> Markup:
    """With `ideal`, both axes are shares and the diagonal is drawn."""
    right, top = (1, 1) if ideal else (_round_up(max(x)), _round_up(max(y)))

    def across(value: float) -> float:
        return LEFT + (RIGHT - LEFT) * value / right

    points = [(across(a), _y(b, top)) for a, b in zip(x, y, strict=True)]
    ticks = [(across(at), (form if ideal else short)(at)) for at in np.linspace(0, right, 5)]
    return _plot(top, form, x_title, ticks, points=points, ideal=ideal)


def _plot(
    top: float, form: Format, x_title: str, ticks: list[tuple[float, str]], **marks: object
) -> Markup:
    grid = [(_y(at, top), form(at)) for at in np.linspace(0, top, 5)]
    frame = {
        "left": LEFT,
        "right": RIGHT,
        "top": TOP,
        "bottom": BOTTOM,
        "width": WIDTH,
        "height": HEIGHT,
    }
    marks = {"boxes": [], "points": [], "ideal": False} | marks
    return _draw("plot.svg", grid=grid, ticks=ticks, x_title=x_title, **frame, **marks)


def _y(value: float, top: float) -> float:
    return BOTTOM - (BOTTOM - TOP) * float(value) / top


def _round_up(value: float) -> float:
    """A number whose quarters are round."""
    unit = 10.0 ** math.floor(math.log10(value)) if value > 0 else 1
    return next(
        step * unit for step in (1, 1.2, 1.6, 2, 2.4, 3.2, 4, 6, 8, 10.001) if step * unit >= value
    )


def _draw(template: str, **values: object) -> Markup:
    return Markup(templates().get_template(template).render(values))
