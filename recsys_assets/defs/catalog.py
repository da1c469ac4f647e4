"""All assets and resources of one data folder."""

from collections.abc import Sequence
from importlib import import_module

import dagster as dg

from recsys_assets.defs import assets
from recsys_assets.defs.delivery import delivery_asset
from recsys_assets.defs.io_manager import TableIOManager
from recsys_assets.defs.mount import Mount
from recsys_assets.defs.raw import source_assets
from recsys_assets.defs.resources import DataFolder, GpuResource
from recsys_assets.defs.table_asset import TableAsset
from recsys_assets.goals import GOALS, GRAPH
from recsys_assets.steps.step import Step

ASSETS = {
    asset.step: (group, asset)
    for group in ("ingest", *GOALS)
    for asset in vars(import_module(f"{assets.__name__}.{group}")).values()
    if isinstance(asset, TableAsset)
}
if unshown := [step.name for step in GRAPH.steps if step not in ASSETS]:
    raise ValueError(f"The steps {unshown} have no TableAsset in {assets.__name__}.")


def cron_line(step: Step) -> str:
    """One run cannot hold both week and shard partitions, so a build takes several."""
    group, _ = ASSETS[step]
    if step.fingerprint or step.partitioned_by == "week":
        return "weeks"
    return group if group in GOALS and not GOALS[group].by_default else "shards"


def assets_for(mount: Mount, gpu: GpuResource, overrides: Sequence[str] = ()) -> dg.Definitions:
    tables = [
        asset.definition(mount, group, cron_line(step)) for step, (group, asset) in ASSETS.items()
    ]
    path = str(mount.folder.path)
    resources = {
        "data": DataFolder(path=path, overrides=list(overrides)),
        "gpu": gpu,
        "tables": TableIOManager(path=path),
    }
    return dg.Definitions(
        [source_assets(mount), *tables, delivery_asset(mount)],
        resources={mount.resource(name): each for name, each in resources.items()},
    )
