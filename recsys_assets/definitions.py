"""Dagster's entry point. The data folder is RECSYS_DATA_DIR, or else ./data."""

import dagster as dg

from recsys_assets.defs.project import definitions_for
from recsys_assets.storage.folder import Folder

# A process per step would cost more than most steps.
defs = dg.Definitions.merge(
    definitions_for(Folder()), dg.Definitions(executor=dg.in_process_executor)
)
