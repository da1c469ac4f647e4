"""Failures that the user can act on. They are shown as a message, never as a traceback."""

from collections.abc import Iterable
from importlib.util import find_spec

MOST_EXAMPLES = 5


class RecsysError(Exception):
    """The message names the cause and the fix."""


class InputError(RecsysError):
    """A raw file or a setting cannot be used as it is."""


class StaleError(RecsysError):
    """A stored asset is missing, or was built from other data or settings."""


class CheckError(RecsysError):
    """A table broke one of its rules, so it was not stored."""

    def __init__(self, table: str, check: str, problem: str) -> None:
        super().__init__(table, check, problem)
        self.table, self.check, self.problem = table, check, problem

    def __str__(self) -> str:
        return f"{self.table} failed its check '{self.check}': {self.problem}"


def require_extra(extra: str, module: str, needed_by: str) -> None:
    if find_spec(module) is None:
        raise RecsysError(
            f"{needed_by} needs the `{extra}` extra. Install recsys-assets[{extra}] from where you "
            f"got this package; in a checkout: pip install '.[{extra}]'"
        )


def examples(texts: Iterable[str]) -> str:
    """The first few, for a message."""
    distinct = list(dict.fromkeys(texts))
    shown = ", ".join(map(repr, distinct[:MOST_EXAMPLES]))
    return f"{shown} and more" if len(distinct) > MOST_EXAMPLES else shown
