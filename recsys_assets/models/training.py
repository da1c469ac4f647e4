"""Trains XGBoost on batches, so that the rows never have to be in memory as floats all at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import xgboost

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.threads import thread_count

BINS = 128
ROWS_FOR_BINS = 50_000


class Batch(NamedTuple):
    matrix: Array
    label: Array
    group: Array  # the hash of the row's user, or whatever else a validation split goes by


class TrainingSet:
    """All rows, binned once. A model leaves rows out by giving them no weight."""

    def __init__(self, batches: Iterable[Batch], names: Sequence[str], device: Device) -> None:
        """`batches` is gone through several times."""
        self.batches, self.names, self.device = batches, list(names), device
        labels, groups, samples = zip(
            *((b.label, b.group, b.matrix[:: 1 + len(b.label) // 1000].copy()) for b in batches),
            strict=True,
        )
        self.label, self.group = np.concatenate(labels), np.concatenate(groups)
        sample = np.concatenate(samples)
        # Finding the bins' edges on all rows would take as long as many rounds of boosting.
        edges = self._binned(sample[:: 1 + len(sample) // ROWS_FOR_BINS])
        self.data = self._binned(_Feed(batches), ref=edges)

    def rows(self, marked: Array) -> Array:
        parts, start = [], 0
        for batch in self.batches:
            parts.append(batch.matrix[marked[start : (start := start + len(batch.label))]])
        return np.concatenate(parts)

    def fit(
        self,
        parameters: Mapping[str, Any],
        rounds: int,
        weight: Array | None = None,
        held_out: Array | None = None,
        patience: int | None = None,
    ) -> tuple[xgboost.Booster, float]:
        """Returns the trees up to the best round on the held-out rows, and the loss there."""
        settings = {"device": self.device.name, "nthread": thread_count(), "max_bin": BINS}
        settings |= {"objective": "binary:logistic", **parameters}
        weight = np.ones(len(self.label), np.float32) if weight is None else weight
        self.data.set_weight(weight if held_out is None else weight * ~held_out)
        if held_out is None:
            return _named(xgboost.train(settings, self.data, rounds), self.names), np.nan
        check = self._binned(self.rows(held_out), ref=self.data, label=self.label[held_out])
        check.set_weight(weight[held_out])
        booster = xgboost.train(
            settings,
            self.data,
            rounds,
            evals=[(check, "held_out")],
            early_stopping_rounds=patience,
            verbose_eval=False,
        )
        return _named(booster[: booster.best_iteration + 1], self.names), booster.best_score

    def _binned(self, data: Any, **options: Any) -> xgboost.QuantileDMatrix:
        return xgboost.QuantileDMatrix(data, max_bin=BINS, nthread=thread_count(), **options)


def _named(booster: xgboost.Booster, names: list[str]) -> xgboost.Booster:
    booster.feature_names = names
    return booster


class _Feed(xgboost.DataIter):
    def __init__(self, batches: Iterable[Batch]) -> None:
        super().__init__()
        self.batches = batches
        self.reset()

    def reset(self) -> None:
        self.remaining: Iterator[Batch] = iter(self.batches)

    def next(self, input_data: Any) -> bool:
        batch = next(self.remaining, None)
        if batch is not None:
            input_data(data=batch.matrix, label=batch.label)
        return batch is not None


def batches_of(chunks: Iterable[Array], label: Array, group: Array) -> Iterator[Batch]:
    start = 0
    for matrix in chunks:
        rows = slice(start, start := start + len(matrix))
        yield Batch(matrix, label[rows].astype(np.float32), group[rows].copy())
