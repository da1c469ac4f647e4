"""Hands this project's tables to other people's assets."""

from typing import Any

import dagster as dg
import pandas as pd

from recsys_assets.defs.resources import as_failure
from recsys_assets.deliver.stored import StoredTables
from recsys_assets.goals import GRAPH
from recsys_assets.storage.folder import Folder


class TableIOManager(dg.ConfigurableIOManager):
    """Loads a table as a DataFrame with real ids: the partitions that are asked for, together."""

    path: str

    def load_input(self, context: dg.InputContext) -> pd.DataFrame:
        table, folder = GRAPH.tables[context.asset_key.path[-1]], Folder(self.path)
        parts = (
            sorted(map(int, context.asset_partition_keys)) if context.has_asset_partitions else []
        )
        with as_failure():  # no lock: two runs might each hold the folder that the other wants
            return StoredTables(folder, table, min(parts, default=0)).load(parts).to_pandas()

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        raise dg.Failure(
            "This IO manager only loads. A step stores each shard as soon as it is made, perhaps "
            "on a Dask worker, since all shards together may not fit in memory."
        )
