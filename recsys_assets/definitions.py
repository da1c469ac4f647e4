"""Dagster's entry point. The data folder is RECSYS_DATA_DIR, or else ./data."""

from recsys_assets.defs.project import definitions_for
from recsys_assets.storage.folder import Folder

defs = definitions_for(Folder())
