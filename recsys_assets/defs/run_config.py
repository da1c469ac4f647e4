"""The refresh job's config, typed and described, from the goals and the settings."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import dagster as dg

from recsys_assets.goals import GOALS
from recsys_assets.settings import FILE_NAME, FILE_ONLY, Settings

TYPES = {
    "integer": int,
    "number": float,
    "boolean": bool,
    "string": str,
    "array": [str],
    "object": dict,
}


def _field(name: str, schema: Mapping[str, Any]) -> dg.Field:
    kind = schema.get("anyOf", [schema])[0]  # the other choice is None
    config_type: Any = TYPES[kind["type"]]
    if "enum" in kind:
        config_type = dg.Enum(f"recsys_{name}", list(map(dg.EnumValue, kind["enum"])))
    return dg.Field(config_type, is_required=False, description=schema["description"])


_SETTINGS = Settings.model_json_schema()["properties"]
REFRESH_CONFIG = {
    "goals": dg.Field(
        [dg.Enum("recsys_goal", list(map(dg.EnumValue, GOALS)))],
        default_value=list(GOALS),
        description="The goals to bring up to date, as far as the data supports them.",
    ),
    "settings": dg.Field(
        {
            name: _field(name, each)
            for name, each in _SETTINGS.items()
            if name not in (*FILE_ONLY, "schedule", "sink")
        },
        description=f"Settings that override {FILE_NAME} for this refresh.",
    ),
}


def as_overrides(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """As `--set` would give them."""
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from as_overrides(value, f"{prefix}{name}.")
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield f"{prefix}{name}={text}"
