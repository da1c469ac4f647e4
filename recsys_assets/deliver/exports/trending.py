"""The file of the goal `trending`."""

import pyarrow as pa

from recsys_assets.deliver.exports import kaggle
from recsys_assets.deliver.exports.export import Csv, csv_export
from recsys_assets.facts import Facts
from recsys_assets.storage.lazy import LazyTable


def lists(trending_lists: LazyTable, users: LazyTable, items: LazyTable, facts: Facts) -> pa.Table:
    """`user_id,rank,item_id,item_name,score,reason`"""
    if facts.list_shape == "kaggle":
        return kaggle.lists(trending_lists, users, items)
    return trending_lists.read()


EXPORT = csv_export("trending_export", Csv("trending.csv", lists, "trending"), needs_dates=True)
