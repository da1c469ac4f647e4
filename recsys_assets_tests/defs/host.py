"""A team's own project, with two shops mounted in it. Its folder is the variable HOST_DIR."""

import os
from pathlib import Path

import dagster as dg
import pandas as pd

from recsys_assets.defs.project import definitions_for
from recsys_assets.storage.folder import Folder

HOME = Path(os.environ["HOST_DIR"])
ONE_RUN = dg.BackfillPolicy.single_run()  # the command line asks it of all assets in a range


class Warehouse(dg.ConfigurableResource):
    item: str


@dg.asset(backfill_policy=ONE_RUN)
def orders_dump(data: Warehouse, gpu: Warehouse):
    for shop, item in (("north", data.item), ("south", gpu.item)):
        (HOME / shop / "raw").mkdir(exist_ok=True)
        rows = "".join(f"2024-03-09,{shop}{n},{item}\n" for n in range(4))
        (HOME / shop / "raw" / "orders.csv").write_text("date,user_id,item_id\n" + rows)


@dg.asset(
    ins={"lists": dg.AssetIn(["north", "trending_lists"]), "items": dg.AssetIn(["south", "items"])},
    backfill_policy=ONE_RUN,
)
def newsletter(lists: pd.DataFrame, items: pd.DataFrame):
    lists.assign(elsewhere=items["item_id"][0]).to_csv(HOME / "newsletter.csv")


defs = dg.Definitions.merge(
    dg.Definitions(
        [orders_dump, newsletter],
        resources={
            "data": Warehouse(item="007"),
            "gpu": Warehouse(item="tea"),
            "io_manager": dg.FilesystemIOManager(base_dir=str(HOME / "io")),
        },
        jobs=[dg.define_asset_job("refresh", [orders_dump])],
        executor=dg.multiprocess_executor,
    ),
    definitions_for(Folder(HOME / "north"), key_prefix="north", deps=["orders_dump"]),
    definitions_for(Folder(HOME / "south"), key_prefix="south", deps="orders_dump"),
)
