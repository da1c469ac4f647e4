import os
import re
import subprocess

import dagster as dg
import pandas as pd
import yaml
from dagster.components.testing import create_defs_folder_sandbox

from recsys_assets.defs.component import RecsysComponent
from recsys_assets.defs.project import definitions_for
from recsys_assets.goals import GOALS, GRAPH
from recsys_assets_tests.shops import BIN, ROOT


def test_two_shops_between_a_hosts_own_assets_under_the_multiprocess_executor(tmp_path):
    for shop in ("north", "south"):
        (tmp_path / shop).mkdir()
        (tmp_path / shop / "recsys.toml").write_text("shards = 2\nweeks = 2")
    (tmp_path / "north" / "raw").mkdir()  # an old dump here, and none yet in the south
    (tmp_path / "north" / "raw" / "orders.csv").write_text("date,user_id,item_id\n2024-01-01,old,x")
    (tmp_path / "dagster.yaml").write_text("telemetry:\n  enabled: false\n")

    def materialize(selection, partitions):
        command = [BIN / "dagster", "asset", "materialize", "-m", "recsys_assets_tests.defs.host"]
        homes = {"HOST_DIR": str(tmp_path), "DAGSTER_HOME": str(tmp_path)}
        done = subprocess.run(
            [*command, "--select", selection, "--partition-range", partitions],
            cwd=ROOT,
            env=os.environ | homes,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stderr

    assert "multiprocess executor" in materialize("key:orders_dump or tag:step=weeks", "000...001")
    materialize(
        "north/quotient,north/trending_items,north/purchase_scores,north/trending_lists,newsletter",
        "00...01",
    )
    sent = pd.read_csv(tmp_path / "newsletter.csv", dtype=str)[["user_id", "item_id", "elsewhere"]]
    assert sent.to_numpy().tolist() == [[f"north{n}", "007", "tea"] for n in range(4)]


def test_a_downstream_asset_receives_any_table_or_just_its_own_partition(rerun):
    rerun.put({"stock.csv": "item_id,on_hand\ni00,3\n"}).run(*GOALS, **{"lists.mail.new": 1})
    shop, received = definitions_for(rerun.folder, key_prefix="1st/shop.de"), {}

    @dg.asset(ins={name: dg.AssetIn(["1st", "shop.de", name]) for name in GRAPH.tables})
    def everything(**tables):
        received.update(tables)

    shards = dg.StaticPartitionsDefinition(["00", "01"])

    @dg.asset(ins={"rows": dg.AssetIn(["1st", "shop.de", "baskets"])}, partitions_def=shards)
    def one_shard(rows: pd.DataFrame):
        received["one shard"] = rows

    assets = [*shop.assets, everything, one_shard]
    dg.materialize(
        assets, selection=[everything, one_shard], resources=shop.resources, partition_key="01"
    )
    assert [name for name in GRAPH.tables if not received[name].equals(rerun.asset(name))] == []
    users = set(pd.read_parquet(rerun.folder.assets / "users" / "01.parquet")["user_id"])
    assert set(received["one shard"]["user_id"]) == users < set(received["baskets"]["user_id"])


def test_the_docs_component():
    (text,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / "dagster.md").read_text(), re.S)
    described = yaml.safe_load(text)
    assert described["type"] == f"{RecsysComponent.__module__}.{RecsysComponent.__name__}"
    with create_defs_folder_sandbox() as sandbox:
        path = sandbox.scaffold_component(RecsysComponent, defs_yaml_contents=described)
        with sandbox.load_component_and_build_defs(path) as (_, defs):
            dg.Definitions.validate_loadable(defs)
            parents = (
                defs.resolve_asset_graph().get(dg.AssetKey(["north", "purchases"])).parent_keys
            )
    assert parents == {dg.AssetKey("orders_dump"), dg.AssetKey(["north", "raw"])}
