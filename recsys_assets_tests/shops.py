"""Small made-up shops, and a data folder that tests drive as a user would."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

from recsys_assets import api
from recsys_assets.cli import main
from recsys_assets.compute.device import Device
from recsys_assets.deliver.readable import readable
from recsys_assets.goals import GRAPH
from recsys_assets.ingest import assemble
from recsys_assets.ingest import steps as ingest
from recsys_assets.ingest.reading import open_cache, read_frames, read_log
from recsys_assets.methods.models.ensemble import Ensemble
from recsys_assets.methods.reorder.model_inputs import ReorderFeatures
from recsys_assets.settings import Settings
from recsys_assets.steps.memory import MemoryRun
from recsys_assets.storage.folder import Folder

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def grocery_log(users=120, days=140, items=80, seed=0):
    """Users have staples. Items 2n and 2n + 1 go together, and each week one is on offer."""
    rng = np.random.default_rng(seed)
    rows = []
    for user in range(users):
        staples, odds = rng.choice(items, 8, replace=False), rng.random(8) ** 2
        for day in np.flatnonzero(rng.random(days) < rng.uniform(0.04, 0.25)):
            browsing = rng.random() < 0.2
            basket = {rng.integers(items), *([] if browsing else staples[rng.random(8) < odds])}
            basket |= {item ^ 1 for item in basket if rng.random() < 0.2}
            basket |= {(day + 3) // 7 % items} if rng.random() < 0.4 else set()
            rows += [(day, user, item) for item in sorted(basket)]
    day, user, item = np.array(sorted(rows)).T
    return pd.DataFrame(
        {
            "date": (pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")).astype(str),
            "user_id": [f"user{n:03d}" for n in user],
            "item_id": [f"i{n:02d}" for n in item],
            "item_name": [f"Product {n}" for n in item],
            "category": [f"Aisle {n // 10}" for n in item],
        }
    )


def instacart_files(log):
    """The log in Instacart's layout, with each user's last order as the test order."""
    orders = log[["user_id", "date"]].drop_duplicates().sort_values(["user_id", "date"])
    day, by_user = pd.to_datetime(orders["date"]), orders.groupby("user_id")
    orders = orders.assign(
        order_id=np.arange(len(orders)) + 1,
        eval_set=np.where(by_user.cumcount(ascending=False) == 0, "test", "prior"),
        order_number=by_user.cumcount() + 1,
        order_dow=day.dt.day_of_week,
        order_hour_of_day=[f"{8 + n % 12:02d}" for n in range(len(orders))],
        days_since_prior_order=day.groupby(orders["user_id"]).diff().dt.days,
    )
    lines = log.merge(orders[orders["eval_set"] == "prior"]).rename(
        columns={"item_id": "product_id"}
    )
    lines["add_to_cart_order"] = lines.groupby("order_id").cumcount() + 1
    lines["reordered"] = lines.duplicated(["user_id", "product_id"]).astype(int)
    lines = lines[["order_id", "product_id", "add_to_cart_order", "reordered"]]
    ids = sorted(set(log["item_id"]))
    names = [f'6\\" Organic {item}' for item in ids]
    products = {"product_id": ids, "product_name": names, "aisle_id": 1, "department_id": 1}
    return {
        "orders.csv": orders.drop(columns="date"),
        "order_products__prior.csv": lines,
        "order_products__train.csv": lines[:0],
        "products.csv": pd.DataFrame(products),
        "aisles.csv": "aisle_id,aisle\n1,missing\n",
        "departments.csv": "department_id,department\n1,pantry\n",
    }


def log_of(*rows, columns=("date", "user_id", "item_id")):
    return pd.DataFrame(rows, columns=list(columns))


def in_memory(log, items=None, users=None, **settings):
    return _memory_run(lambda chosen: read_frames(log, items, users, chosen), settings)


def _memory_run(read, values):
    settings = Settings(**{"shards": 2} | values)
    run = MemoryRun(GRAPH, settings, Device())
    run.put(ingest.ingest, assemble.tables(read(settings)))
    run.put(ingest.unavailable, ingest.ALL_AVAILABLE)
    run.put(ingest.supply, ingest.NO_SUPPLY)
    return run


def with_ids(run, name):
    return readable(run.table(name).read(), run.table("users"), run.table("items"), run.facts)


def models_of(run, name):
    return Ensemble.from_table(run.table(name).read())


def reorder_features(run):
    names = ("user", "datetime", "none", "user_item", "item")
    return ReorderFeatures(*(run.table(f"{name}_features") for name in names))


class Shop:
    def __init__(self, path):
        self.path, self.folder = Path(path), Folder(path)
        self.folder.raw.mkdir(parents=True, exist_ok=True)

    def put(self, files):
        for name, content in files.items():
            path = self.folder.raw / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, pd.DataFrame):
                content.to_csv(path, index=False)
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def configure(self, text):
        (self.path / "recsys.toml").write_text(text)

    def invoke(self, *arguments, **settings):
        overrides = [f"--set={key}={value}" for key, value in settings.items()]
        arguments = [*arguments, "--data", str(self.path), *overrides]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    def run(self, *goals, **settings):
        result = self.invoke("run", *goals, **settings)
        assert result.exit_code == 0, result.output
        return result.output

    def built(self, *goals, **settings):
        lines = self.run(*goals, **settings).splitlines()
        return {line.split()[1] for line in lines if line.startswith("  built")}

    def refusal(self, *goals, **settings):
        result = self.invoke("run", *goals, **settings)
        assert result.exit_code != 0, result.output
        return result.output

    def in_memory(self, **settings):
        return _memory_run(lambda s: read_log(open_cache(self.folder, s)), settings)

    def export(self, name):
        return pd.read_csv(self.folder.exports / name, dtype=str, keep_default_na=False)

    def lists(self, name="trending.csv"):
        return self.export(name).groupby("user_id")["item_id"].agg(list).to_dict()

    def exported(self):
        return {p.name: p.read_bytes() for p in self.folder.exports.rglob("[!.]*.*")}

    def holders(self, text):
        """The top-level folders, raw/ aside, in which some file holds the text."""

        def contents(path):
            if path.suffix == ".parquet":
                return pd.read_parquet(path).select_dtypes("str").to_csv()
            return path.read_bytes().decode("latin-1")

        files = (path for path in self.path.rglob("*") if path.is_file())
        return {p.relative_to(self.path).parts[0] for p in files if text in contents(p)} - {"raw"}

    def manifest(self):
        return json.loads((self.folder.exports / "manifest.json").read_text())["exports"]

    def asset(self, name):
        return api.load(name, self.path)

    def purchases(self):
        rows = self.asset("purchases").fillna({"user_id": "guest"})
        return sorted(zip(rows["user_id"], rows["item_id"], strict=True))
