"""Trained models with their shares, or the name of the simple method that stands in for them."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa

from recsys_assets.compute.kernel import Array
from recsys_assets.compute.threads import thread_count
from recsys_assets.models.inputs import Inputs
from recsys_assets.pipeline.context import Context
from recsys_assets.storage.table import Table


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

    def write(self, ctx: Context, table: Table) -> None:
        blank: dict[str, Any] = {"file": None, "share": 1, "rounds": 0, "validation_score": np.nan}
        rows = []
        for number, member in enumerate(self.members):
            file = f"assets/{table.name}/{number:02d}.ubj"
            ctx.store.write_file(file, bytes(member.booster.save_raw("ubj")))
            values = (
                file,
                member.share,
                member.booster.num_boosted_rounds(),
                member.validation_score,
            )
            rows.append(dict(zip(blank, values, strict=True)))
        described = {"method": self.method, "note": self.note}
        ctx.write(table, pa.Table.from_pylist([described | row for row in rows or [blank]]))

    @classmethod
    def read(cls, ctx: Context, table: Table) -> Self:
        """A model file holds no device, so one trained on either scores on the other."""
        rows = ctx.read(table).to_pylist()
        members = [
            Member(_load(ctx, row["file"]), row["share"], row["validation_score"])
            for row in rows
            if row["file"]
        ]
        return cls(rows[0]["method"], members, rows[0]["note"])


def _load(ctx: Context, file: str) -> Any:
    import xgboost  # only goals with a model pay for the import

    booster = xgboost.Booster(
        {"nthread": thread_count()}, model_file=bytearray(ctx.store.read_file(file))
    )
    booster.set_param({"device": ctx.device.name, "nthread": thread_count()})
    return booster
