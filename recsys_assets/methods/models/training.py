"""Trains XGBoost on batches, so that the rows never have to be in memory as floats all at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xgboost

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Array
from recsys_assets.compute.threads import thread_count

DEFAULT_BINS, QUICK_BINS, ROWS_FOR_QUICK_BINS = 256, 128, 50_000
BATCHES_PER_PAGE = 16  # small pages on disk make every round slow


class Batch(NamedTuple):
    matrix: Array
    label: Array
    group: Array  # what a validation split goes by: the hash of the row's user, or its week
    downsampling: Array  # of the rows like this one with label 0, one in so many was kept


class TrainingSet:
    """All rows, binned once. A model leaves rows out by giving them no weight."""

    def __init__(
        self,
        batches: Iterable[Batch],
        names: Sequence[str],
        device: Device,
        spill: Path | None = None,
        quick_bins: bool = True,
    ) -> None:
        """`batches` is gone through several times. With `spill`, bins are kept in files there."""
        self.batches, self.names, self.device = batches, list(names), device
        self.bins = QUICK_BINS if quick_bins else DEFAULT_BINS
        parts = [b._replace(matrix=b.matrix[:: 1 + len(b.label) // 1000].copy()) for b in batches]
        sample, self.label, self.group, downsampling = map(np.concatenate, zip(*parts, strict=True))
        # Finding the bins' edges on all rows would take as long as many rounds of boosting.
        edges = (
            self._binned(sample[:: 1 + len(sample) // ROWS_FOR_QUICK_BINS]) if quick_bins else None
        )
        kind = xgboost.ExtMemQuantileDMatrix if spill else xgboost.QuantileDMatrix
        self.data = kind(
            _Feed(batches, spill), ref=edges, max_bin=self.bins, nthread=thread_count()
        )
        # Downsampling multiplies a row's odds. Starting from there leaves the trees to learn
        # the true odds, so a stored model gives true probabilities with no correction.
        self.odds = (self.label.sum(dtype=float) + 1) / (np.dot(1 - self.label, downsampling) + 1)
        self.margin = np.log(self.odds * downsampling)
        self.data.set_base_margin(self.margin)

    def fit(
        self,
        parameters: Mapping[str, Any],
        rounds: int,
        weight: Array | None = None,
        held_out: Array | None = None,
        patience: int | None = None,
    ) -> tuple[xgboost.Booster, float]:
        """Returns the trees up to the best round on the held-out rows, and the loss there."""
        settings = {
            "objective": "binary:logistic",
            "base_score": self.odds / (1 + self.odds),
            "max_bin": self.bins,
            "device": self.device.name,
            "nthread": thread_count(),
            **parameters,
        }
        weight = np.ones(len(self.label), np.float32) if weight is None else weight
        self.data.set_weight(weight if held_out is None else weight * ~held_out)
        if held_out is None:
            return self._named(xgboost.train(settings, self.data, rounds)), np.nan
        check = self._binned(self._rows(held_out), ref=self.data, label=self.label[held_out])
        check.set_info(weight=weight[held_out], base_margin=self.margin[held_out])
        booster = xgboost.train(
            settings,
            self.data,
            rounds,
            evals=[(check, "held_out")],
            early_stopping_rounds=patience,
            verbose_eval=False,
        )
        return self._named(booster[: booster.best_iteration + 1]), booster.best_score

    def _rows(self, marked: Array) -> Array:
        parts, start = [], 0
        for batch in self.batches:
            parts.append(batch.matrix[marked[start : (start := start + len(batch.label))]])
        return np.concatenate(parts)

    def _binned(self, data: Any, **options: Any) -> xgboost.QuantileDMatrix:
        return xgboost.QuantileDMatrix(data, max_bin=self.bins, nthread=thread_count(), **options)

    def _named(self, booster: xgboost.Booster) -> xgboost.Booster:
        booster.feature_names = self.names
        return booster


class _Feed(xgboost.DataIter):
    def __init__(self, batches: Iterable[Batch], spill: Path | None) -> None:
        super().__init__(cache_prefix=str(spill) if spill else None)
        self.batches, self.at_once = batches, BATCHES_PER_PAGE if spill else 1
        self.reset()

    def reset(self) -> None:
        self.remaining: Iterator[Batch] = iter(self.batches)

    def next(self, input_data: Any) -> bool:
        if page := list(islice(self.remaining, self.at_once)):
            matrix, label, *_ = map(np.concatenate, zip(*page, strict=True))
            input_data(data=matrix, label=label)
        return bool(page)


def batches_of(chunks: Iterable[Array], *columns: Array) -> Iterator[Batch]:
    """Cuts the label, group and downsampling to match the chunks of the matrix."""
    start = 0
    for matrix in chunks:
        rows = slice(start, start := start + len(matrix))
        label, group, downsampling = (column[rows].copy() for column in columns)
        yield Batch(matrix, label.astype(np.float32), group, downsampling)
