"""Everything that Dagster loads for one data folder."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from recsys_assets.defs.automation import raw_files_sensor, refresh_job, weekly_schedule
from recsys_assets.defs.catalog import assets_for
from recsys_assets.defs.mount import Mount
from recsys_assets.defs.resources import GpuResource
from recsys_assets.settings import valid_settings
from recsys_assets.storage.folder import Folder


def definitions_for(
    folder: Folder,
    key_prefix: str | Sequence[str] = (),
    deps: Any = (),
    gpu: GpuResource | None = None,
) -> dg.Definitions:
    """To merge into any project, several times over if each has its own `key_prefix`.

    `deps` are the assets, or their keys, that write raw/. A wrong setting does not keep the
    definitions from loading: it fails the runs, which name it.
    """
    prefix = tuple(
        filter(None, key_prefix.split("/") if isinstance(key_prefix, str) else key_prefix or ())
    )
    lone = isinstance(deps, str | dg.AssetKey | dg.AssetsDefinition | dg.AssetSpec | dg.AssetDep)
    upstream = tuple(dg.AssetSpec("raw", deps=[deps] if lone else deps).deps)  # in any spelling
    mount = Mount(folder, valid_settings(folder.path), prefix, upstream)
    job = refresh_job(mount)
    automation = dg.Definitions(
        jobs=[job], schedules=[weekly_schedule(mount, job)], sensors=[raw_files_sensor(mount, job)]
    )
    return dg.Definitions.merge(assets_for(mount, gpu or GpuResource()), automation)
