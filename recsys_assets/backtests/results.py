"""What metrics.json holds."""

import json
from typing import Any

import pyarrow as pa

# Each section's own method, and the metric on which it is held against the others.
SECTIONS = {
    "lists": ("recommend", "map@12"),
    "discoveries": ("discover", "map@12"),
    "related": ("related", "recall"),
    "named": ("lists", "precision"),  # one for each list, as in named/newsletter
    "customers": ("customers", "brier"),
    "baskets": ("reorder", "f1"),
    "demand": ("demand", "rmse"),
    "stock": ("stock", "cost"),
}


def kind_of(section: str) -> str:
    return section.partition("/")[0]


class Metrics(dict[str, Any]):
    @classmethod
    def from_table(cls, rows: pa.Table) -> Metrics:
        return cls(json.loads(rows["json"][0].as_py()))

    def to_json(self) -> str:
        return json.dumps(self, indent=2, allow_nan=False)

    def scores(self) -> list[dict[str, Any]]:
        return [
            {"section": section, "method": method, "metric": metric, **(score or {})}
            for section in self
            if kind_of(section) in SECTIONS
            for method, scores in self[section].items()
            for metric, score in scores.items()
        ]
