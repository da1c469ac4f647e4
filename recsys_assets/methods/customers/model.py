"""The customer model: formulas give a base for each target, and XGBoost corrects it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
import pyarrow as pa
from pydantic import BaseModel
from scipy.special import expit, logit

from recsys_assets.compute.kernel import Array
from recsys_assets.methods.customers.bg_nbd import BgNbd
from recsys_assets.methods.customers.rhythm import Rhythm, UsualGap
from recsys_assets.methods.customers.visits import Visits
from recsys_assets.methods.models.ensemble import MODEL_COLUMNS, Ensemble
from recsys_assets.methods.models.glossary import described
from recsys_assets.methods.models.inputs import Inputs
from recsys_assets.storage.table import Table

CUSTOMER_MODEL = Table(
    "customer_model", "The trees for one target, and the formulas.", (), (*MODEL_COLUMNS, "json")
)
SIMPLE_METHOD = "BG/NBD"
WEEK, QUARTER = 7, 90  # the horizons by which statuses and segments go
LEAST = 1e-3
COMEBACK = 0.1  # BG/NBD is too sure that a frequent buyer who pauses has left


class Target(NamedTuple):
    kind: Literal["chance", "orders", "spend"]  # spend is counted in the shop's mean orders
    days: int

    def outcome(self, visits: Visits, day: int, users: Array) -> Array:
        """What these users did after the day. Here spend is in money."""
        orders, spend = visits.between(day, self.days, users)
        return {"chance": np.minimum(orders, 1), "orders": orders, "spend": spend}[self.kind]

    def link(self, values: Array) -> Array:
        return (
            logit(np.clip(values, LEAST, 1 - LEAST))
            if self.kind == "chance"
            else np.log(values + LEAST)
        )

    def inverse(self, margin: Array) -> Array:
        return expit(margin) if self.kind == "chance" else np.exp(margin)

    def variance(self, expected: Array) -> Array:
        return expected * (1 - expected) if self.kind == "chance" else expected


class Formulas(BaseModel):
    """What is fitted to the whole shop, apart from the trees."""

    bg_nbd: BgNbd
    gap: UsualGap
    order_value: float  # 0 without prices
    corrected: list[tuple[Target, float]] = []  # those with trees, each with its level
    # What counts as much in this shop:
    high_value: float = 0  # spend so far or, without prices, orders
    high_week_chance: float = 0.5

    @classmethod
    def of(cls, visits: Visits, start: BgNbd) -> Self:
        spend = visits.rows["spend"][~np.isnan(visits.rows["spend"])]
        value = spend.sum(dtype=float) / max(len(spend), 1)
        return cls(bg_nbd=start.fitted(visits), gap=UsualGap.of(visits), order_value=value)


class Snapshot:
    """Some users as of a day, as the formulas and the trees see them."""

    def __init__(self, visits: Visits, formulas: Formulas) -> None:
        self.visits, self.formulas = visits, formulas
        self.rhythm = Rhythm.of(visits, formulas.gap)
        self.alive = COMEBACK + (1 - COMEBACK) * formulas.bg_nbd.alive(visits)
        value = visits.recent_mean(visits.rows["spend"], formulas.order_value)
        self.relative_value = value / (formulas.order_value or 1)

    def base(self, target: Target) -> Array:
        """Within a week, a chance goes by the rhythm. All else does as far as they keep to it."""
        bg_nbd, (kind, days), share = self.formulas.bg_nbd, target, self.rhythm.regularity
        if kind == "chance":
            by_rhythm, by_rate = self.rhythm.chance(days), bg_nbd.chance(self.visits, days)
            share = np.maximum(share, days <= WEEK)
        else:
            by_rhythm, by_rate = self.rhythm.orders(days), bg_nbd.orders(self.visits, days)
        worth = self.relative_value if kind == "spend" else 1
        return self.alive * (share * by_rhythm + (1 - share) * by_rate) * worth

    @described({
        "still_active": "chance that they have not left",
        "base_orders": "orders a quarter at their pace so far",
        "relative_value": "their order value against the shop's",
        "rhythm_{7,30}": "chance by their rhythm (within {0} days)",
        "longer_gaps": "share of their gaps that were longer than this one",
    })  # fmt: skip
    def inputs(self) -> Inputs:
        own = {
            "still_active": self.alive,
            "base_orders": self.base(Target("orders", QUARTER)),
            "relative_value": self.relative_value,
            "longer_gaps": self.rhythm.longer_gaps,
            **{f"rhythm_{days}": self.rhythm.chance(days) for days in (7, 30)},
        }
        return Inputs(self.visits.features() | own)


@dataclass
class CustomerModel:
    formulas: Formulas
    trees: Ensemble  # a member for each corrected target

    def predict(self, snapshot: Snapshot, targets: list[Target]) -> dict[Target, Array]:
        result = {target: snapshot.base(target) for target in targets}
        matrix = snapshot.inputs().matrix(self.trees.names) if self.trees.members else None
        for (target, level), member in zip(
            self.formulas.corrected, self.trees.members, strict=True
        ):
            if target in result and len(result[target]):
                margin = target.link(result[target]) + level
                result[target] = member.booster.inplace_predict(matrix, base_margin=margin)
        return result

    def trees_for(self, target: Target) -> Ensemble | None:
        members = dict(zip(dict(self.formulas.corrected), self.trees.members, strict=True))
        return Ensemble("", [members[target]]) if target in members else None

    def to_table(self) -> pa.Table:
        rows = self.trees.to_table(CUSTOMER_MODEL)
        return rows.append_column("json", pa.array([self.formulas.model_dump_json()] * len(rows)))

    @classmethod
    def from_table(cls, rows: pa.Table) -> Self:
        return cls(Formulas.model_validate_json(rows["json"][0].as_py()), Ensemble.from_table(rows))


def targets_for(chance_days: int, value_days: int, has_prices: bool) -> list[Target]:
    chances = [Target("chance", days) for days in sorted({WEEK, chance_days, QUARTER})]
    return [*chances, Target("orders", value_days), *[Target("spend", value_days)] * has_prices]
