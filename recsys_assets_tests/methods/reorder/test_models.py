import shutil
from dataclasses import replace

import numpy as np
import pytest
import xgboost

from recsys_assets.methods.models.inputs import LARGEST, MISSING, Inputs
from recsys_assets.methods.reorder import fitting
from recsys_assets.methods.reorder.presets import COMPETITION, PRESETS
from recsys_assets_tests.shops import in_memory, models_of, reorder_features


def test_competition_trains_the_published_ensembles(log, monkeypatch):
    def brief(recipe):
        return replace(recipe, runs=tuple(replace(run, rounds=3) for run in recipe.runs))

    short = replace(COMPETITION, reorder=brief(COMPETITION.reorder), none=brief(COMPETITION.none))
    monkeypatch.setitem(PRESETS, "competition", short)
    monkeypatch.setattr(fitting, "LEAST_OF_EACH_LABEL", 10)
    monkeypatch.setattr(fitting, "FIRST_FIT_ROUNDS", 3)
    run = in_memory(log, preset="competition")
    assert len(run.table("baskets").read()) >= 120
    reorder, none = (models_of(run, name) for name in ("reorder_models", "none_models"))
    assert [m.share for m in reorder.members] == pytest.approx([1 / 6] * 6)
    assert [m.share for m in none.members] == pytest.approx(
        [0.02] * 5 + [0.1 / 6] * 6 + [0.4 / 3] * 6
    )
    assert (len(reorder.names), len(none.names)) == (200, 300)
    assert len({m.validation_score for m in none.members}) == 17
    ours = ("buy_rate", "wait_over", "item_rate", "aisle", "candidates_", "user_none_rate")
    assert [
        name for name in reorder_features(run).rows(0).inputs.names if name.startswith(ours)
    ] == []


def test_rows_paged_from_disk_train_the_same_model(rerun, finished, monkeypatch):
    monkeypatch.setattr(fitting, "BYTES_IN_MEMORY", 0)
    for name in ("reorder_models", "reorder_predictions"):
        shutil.rmtree(rerun.folder.assets / name)
    assert rerun.built("reorder") == {"reorder_models", "reorder_predictions"}
    paged, held = (shop.asset("reorder_predictions")["probability"] for shop in (rerun, finished))
    np.testing.assert_allclose(paged, held, atol=1e-4)


def test_models_are_plain_xgboost_files(finished):
    booster = xgboost.Booster(model_file=finished.folder.assets / "reorder_models" / "00.ubj")
    assert "total_buy_n5" in booster.feature_names


def test_neither_nan_nor_infinity_reaches_xgboost():
    inputs = Inputs(
        {"a": np.array([np.nan, np.inf])}, [({"b": np.array([-np.inf, 7])}, np.array([1, 0]))]
    )
    np.testing.assert_allclose(inputs.matrix(["b", "a"]), [[7, MISSING], [MISSING, LARGEST]])
