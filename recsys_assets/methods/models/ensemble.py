"""Trained models with their shares, or the name of the simple method that stands in for them."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.threads import thread_count
from recsys_assets.methods.models.inputs import Inputs
from recsys_assets.storage.table import Table

MODEL_COLUMNS = ("method", "note", "file", "share", "rounds", "validation_score", "model")


@dataclass
class Member:
    booster: Any
    share: float = 1.0
    validation_score: float = np.nan


@dataclass
class Ensemble:
    method: str
    members: list[Member] = field(default_factory=list)
    note: str = ""
    scale: float = 1.0  # of the simple method that stands in where there are no members

    @property
    def names(self) -> list[str]:
        return self.members[0].booster.feature_names

    def predict(self, inputs: Inputs) -> Array:
        parts = [self.predict_matrix(matrix) for matrix in inputs.chunks(self.names)]
        return np.concatenate([np.empty(0, np.float32), *parts])

    def predict_matrix(self, matrix: Array) -> Array:
        return np.sum([m.share * m.booster.inplace_predict(matrix) for m in self.members], axis=0)

    def contributions(self, matrix: Array) -> Array:
        """How far each feature moved each row's log odds."""
        import xgboost

        data = xgboost.DMatrix(matrix, feature_names=self.names, nthread=thread_count())
        parts = [m.share * m.booster.predict(data, pred_contribs=True) for m in self.members]
        return np.sum(parts, axis=0)[:, :-1]

    def importance(self) -> dict[str, float]:
        """Each feature's share of the gain, largest first."""
        gains: dict[str, float] = {}
        for member in self.members:
            own = member.booster.get_score(importance_type="total_gain")
            for name, gain in own.items():
                gains[name] = gains.get(name, 0) + member.share * gain / sum(own.values())
        return dict(sorted(gains.items(), key=lambda pair: -pair[1]))

    def on(self, device: Device) -> Self:
        """A stored model holds no device, so one trained on either scores on the other."""
        for member in self.members:
            member.booster.set_param({"device": device.name})
        return self

    def to_table(self, table: Table) -> pa.Table:
        rows = [
            {
                "file": f"assets/{table.name}/{number:02d}.ubj",
                "model": bytes(member.booster.save_raw("ubj")),
                "share": member.share,
                "rounds": member.booster.num_boosted_rounds(),
                "validation_score": member.validation_score,
            }
            for number, member in enumerate(self.members)
        ]
        blank = {
            "file": None,
            "model": None,
            "share": self.scale,
            "rounds": 0,
            "validation_score": np.nan,
        }
        described = {"method": self.method, "note": self.note}
        return pa.Table.from_pylist([described | row for row in rows or [blank]])

    @classmethod
    def from_table(cls, table: pa.Table) -> Self:
        rows = table.to_pylist()
        members = [
            Member(_load(row["model"]), row["share"], row["validation_score"])
            for row in rows
            if row["model"]
        ]
        return cls(rows[0]["method"], members, rows[0]["note"], 1 if members else rows[0]["share"])


def _load(model: bytes) -> Any:
    import xgboost  # only goals with a model pay for the import

    booster = xgboost.Booster({"nthread": thread_count()}, model_file=bytearray(model))
    booster.set_param({"nthread": thread_count()})  # loading resets it
    return booster
