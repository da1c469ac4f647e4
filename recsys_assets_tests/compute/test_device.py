import json
import os
import subprocess
import sys

import pandas as pd
import pytest
from pandas.api.typing import DataFrameGroupBy, SeriesGroupBy

from recsys_assets.compute import device
from recsys_assets.compute.device import Device, choose_device, gpu_problem
from recsys_assets.deliver.stored import StoredTables
from recsys_assets.gpu_probe import differences, frame_tables
from recsys_assets.methods.models.ensemble import Ensemble
from recsys_assets.methods.reorder.tables import REORDER_MODELS
from recsys_assets_tests.shops import BIN, in_memory, models_of, reorder_features

needs_gpu = pytest.mark.skipif(bool(gpu_problem()), reason=f"no GPU: {gpu_problem()}")


@pytest.fixture
def shuffled(monkeypatch):
    """cudf promises no row order from a merge, or from a group-by that does not ask for it."""

    def shuffle(kind, name):
        original = getattr(kind, name)

        def method(self, *arguments, **options):
            result = original(self, *arguments, **options)
            return result.sample(frac=1, random_state=0)

        monkeypatch.setattr(kind, name, method)

    def start():
        shuffle(pd.DataFrame, "merge")
        for kind in (DataFrameGroupBy, SeriesGroupBy):
            shuffle(kind, "sum")
            shuffle(kind, "size")

    return start


@pytest.mark.parametrize("library", ["shuffled pandas", pytest.param("cudf", marks=needs_gpu)])
def test_frame_tables_match_pandas(library, shuffled):
    expected = frame_tables(Device())
    if library != "cudf":
        shuffled()
    assert differences(frame_tables(Device("cuda" if library == "cudf" else "cpu")), expected) == []


def test_the_comparison_notices_a_difference():
    assert differences(frame_tables(Device(), 2000), frame_tables(Device(), 2020))


def test_exports_do_not_depend_on_the_row_order_of_frames(new_shop, finished, log, shuffled):
    shuffled()
    shop = new_shop({"sales.csv": log})
    shop.run()
    assert all(
        finished.exported()[name] == text
        for name, text in shop.exported().items()
        if ".csv" in name
    )


@needs_gpu
@pytest.mark.parametrize(("trained", "scored"), [("cpu", "cuda"), ("cuda", "cpu")])
def test_a_model_from_one_device_scores_on_the_other(log, trained, scored):
    run, predictions = in_memory(log, preset="fast"), []
    run.device = Device(trained)
    for name in (trained, scored):
        models = models_of(run, "reorder_models").on(Device(name))
        predictions.append(models.predict(reorder_features(run).rows(0).inputs))
    assert predictions[0] == pytest.approx(predictions[1], abs=1e-5)


def test_cuda_without_a_gpu_fails_at_once_and_auto_says_why(shop, log, monkeypatch):
    monkeypatch.setattr(device, "gpu_problem", lambda: "cudf is not installed")
    assert "`gpu` extra" in shop.put({"log.csv": log}).refusal(device="cuda")
    assert not shop.folder.assets.exists()
    assert choose_device("auto") == Device("cpu", "cudf is not installed")


@pytest.mark.parametrize("setting", ["cpu", "auto"])
def test_a_cudf_that_crashes_on_import_does_no_harm(shop, log, tmp_path, setting):
    (tmp_path / "cudf.py").write_text("import os; os.abort()")
    command = [
        BIN / "recsys",
        "run",
        "trending",
        "--data",
        shop.put({"log.csv": log}).path,
        f"--set=device={setting}",
    ]
    result = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert result.returncode == 0
    assert ("GPU test failed" if setting == "auto" else "device=cpu") in result.stdout


def test_a_cpu_quota_limits_arrow_xgboost_and_the_kernels(rerun, monkeypatch):

    from recsys_assets.compute.threads import thread_count

    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # enters joblib's count as a cgroup quota does
    rerun.run("trending")
    models = StoredTables(rerun.folder, REORDER_MODELS).open(REORDER_MODELS).read()
    booster = Ensemble.from_table(models).members[0].booster
    assert thread_count() == 1
    assert json.loads(booster.save_config())["learner"]["generic_param"]["nthread"] == "1"


def test_kernels_run_where_nothing_can_be_cached():
    code = (
        "import numba.core.caching as c, numpy as np\n"
        "c.CacheImpl._locator_classes = []\n"  # what numba is left with when no folder is writable
        "from recsys_assets.compute.segments import total\n"
        "print(total(np.ones(3), np.array([0, 3])))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[3.]\n"
