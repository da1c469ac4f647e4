"""The settings page, generated from the settings' declarations."""

import json

from recsys_assets.settings import Settings

INTRODUCTION = """# Settings

Put settings in `recsys.toml` in the data folder, where `recsys`, plain `dagster` commands and the
UI all read them. `--set KEY=VALUE` overrides the file for one run: write a list as `a,b,c`, a
column as `columns.user=Buyer`, and nothing after `=` to get the default back.

```toml
preset = "fast"
timezone = "Europe/Berlin"
ignore_items = ["SHIPPING"]
columns.user = "Buyer"
```

`recsys settings` prints this page.

| Setting | Default | Meaning |
|---|---|---|
"""


def settings_page() -> str:
    rows = []
    for name, field in Settings.model_fields.items():
        unset = field.default is None or field.default in ((), {})
        default = "" if unset else f"`{json.dumps(field.default)}`"
        rows.append(f"| `{name}` | {default} | {field.description} |\n")
    return INTRODUCTION + "".join(rows)
