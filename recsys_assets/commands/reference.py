"""The manual's pages of settings and goals, generated from their declarations."""

import json

from tabulate import tabulate

from recsys_assets.goals import GOALS
from recsys_assets.settings import Settings

SETTINGS_INTRODUCTION = """# Settings

Put settings in `recsys.toml` in the data folder, where `recsys`, plain `dagster` commands and the
UI all read them. `--set KEY=VALUE` overrides the file for one run: write a list as `a,b,c`, a
column as `columns.user=Buyer`, and nothing after `=` to get the default of a key without a dot.

```toml
preset = "fast"
timezone = "Europe/Berlin"
ignore_items = ["SHIPPING"]
columns.user = "Buyer"
```

`recsys settings` prints this page.

"""
GOALS_INTRODUCTION = """# Goals

`recsys run [GOAL ...]` writes these files to `exports/`, and `api` has a function for each goal.
[Results](results.md) explains them. `recsys goals` prints this page.

"""


def settings_page() -> str:
    rows = []
    for name, field in Settings.model_fields.items():
        unset = field.default is None or field.default in ((), {})
        rows.append(
            (f"`{name}`", "" if unset else f"`{json.dumps(field.default)}`", field.description)
        )
    return SETTINGS_INTRODUCTION + _table(["Setting", "Default", "Meaning"], rows)


def goals_page() -> str:
    rows = [
        (f"`{name}`" + " (only when named)" * (not goal.by_default), f"`{file}`", holds)
        for name, goal in GOALS.items()
        for file, holds in goal.export.files.items()
    ]
    return GOALS_INTRODUCTION + _table(["Goal", "File", "Holds"], rows)


def _table(header: list[str], rows: list) -> str:
    return tabulate(rows, header, "github", stralign=None, disable_numparse=True) + "\n"
