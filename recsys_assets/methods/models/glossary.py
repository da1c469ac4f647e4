"""Model inputs in words, for `recsys explain`, the report and the UI."""

import re
from collections.abc import Callable, Mapping
from itertools import product

STATISTICS = {
    "min": "lowest",
    "max": "highest",
    "mean": "average",
    "median": "median",
    "std": "spread",
    "sum": "total",
    "skew": "skew",
    "len": "count",
}
_WORDS: dict[str, str] = {}


def described[F](words: Mapping[str, str]) -> Callable[[F], F]:
    """Put this above a function that makes features, with words for each of their names.

    Braces list choices, as in `t{1,2}_is_none`, and `{0}` in the words is the first one made.
    A `*` stands for any text, such as a name from the settings. Statistics and `_n5` need no words.
    """
    for names, text in words.items():
        parts = re.split(r"{(.*?)}", names)
        for chosen in product(*(part.split(",") for part in parts)):
            _WORDS["".join(chosen)] = (
                text.format(*map(_spelled, chosen[1::2])) if parts[1:] else text
            )
    return lambda function: function


def in_words(feature: str) -> str:
    if (words := _look_up(feature)) is None:
        return feature
    parts = feature.split("_")
    words += ", last 5 orders" * ("n5" in parts and parts[0] != "item")
    statistics = " of ".join(STATISTICS[part] for part in reversed(parts) if part in STATISTICS)
    return f"{words} ({statistics})" if statistics else words


def kind_in_words(feature: str) -> str:
    """To a reader, the same count at three half-lives is one thing."""
    return in_words(feature).partition(" (")[0]


def _spelled(choice: str) -> str:
    return "weekday" if choice == "dow" else choice


def _look_up(feature: str) -> str | None:
    if feature in _WORDS:
        return _WORDS[feature]
    summed_up, _, last = feature.rpartition("_")
    if last in STATISTICS:  # over a user's candidates
        return _look_up(summed_up)
    for names, words in _WORDS.items():
        if "*" in names and (found := re.fullmatch(names.replace("*", "(.+)"), feature)):
            return words.format(found[1])
    return None
