"""The data folder's own Dagster instance, which holds its run history."""

import shutil
from pathlib import Path

import dagster as dg

from recsys_assets.errors import InputError
from recsys_assets.storage.folder import Folder

CONFIG = "telemetry:\n  enabled: false\n"
# Steps print nothing, so Dagster need not start its processes that capture the output.
NO_CAPTURE = {
    "module": "dagster._core.storage.noop_compute_log_manager",
    "class": "NoOpComputeLogManager",
}


def instance_home(folder: Folder) -> Path:
    """Made aside and moved into place, since Dagster cannot open a half-made database."""
    if not (folder.dagster_home / "dagster.yaml").exists():
        with folder.locked():
            if not folder.dagster_home.exists():
                draft = folder.dagster_home.with_name(f".{folder.dagster_home.name}.draft")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir(0o777 & ~folder.closed_bits(), parents=True)
                (draft / "dagster.yaml").write_text(CONFIG)
                with dg.DagsterInstance.from_config(str(draft)) as instance:
                    instance.has_asset_key(dg.AssetKey("purchases"))  # each store is made on use
                    instance.get_runs_count()
                    instance.all_instigator_state()
                draft.rename(folder.dagster_home)
            elif not (folder.dagster_home / "dagster.yaml").exists():
                if folder.dagster_home != folder.path / "dagster" and any(
                    folder.dagster_home.iterdir()
                ):
                    raise InputError(
                        f"The setting history names {folder.dagster_home}, which holds other "
                        "files. Give it a folder of its own."
                    )
                (folder.dagster_home / "dagster.yaml").write_text(CONFIG)
    return folder.dagster_home


def open_instance(folder: Folder) -> dg.DagsterInstance:
    """With quicker storage classes for this process, unless dagster.yaml names a storage."""
    home, overrides = instance_home(folder), dict[str, object](compute_logs=NO_CAPTURE)
    if "storage" not in (home / "dagster.yaml").read_text():
        overrides["event_log_storage"] = {
            "module": "recsys_assets.defs.event_log",
            "class": "KeptOpenEventLog",
            "config": {"base_dir": str(home / "history" / "runs")},
        }
    return dg.DagsterInstance.local_temp(str(home), overrides)  # with a folder, not temporary
