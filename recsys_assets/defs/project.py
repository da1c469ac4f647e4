"""Everything that Dagster loads for one data folder."""

import dagster as dg

from recsys_assets.defs.assets import all_assets
from recsys_assets.defs.automation import raw_files_sensor, refresh, weekly_schedule
from recsys_assets.defs.resources import resources_for
from recsys_assets.settings import load_settings
from recsys_assets.storage.folder import Folder


def definitions_for(folder: Folder) -> dg.Definitions:
    settings = load_settings(folder.path)
    return dg.Definitions(
        assets=all_assets(settings.weeks, settings.shards),
        resources=resources_for(folder, []),
        jobs=[refresh],
        schedules=[weekly_schedule(settings)],
        sensors=[raw_files_sensor(folder)],
        executor=dg.in_process_executor,  # a process per step costs more than most steps
    )
