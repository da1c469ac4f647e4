"""The file of the goal `trending`."""

import pyarrow as pa

from recsys_assets.deliver.exports.export import Csv, csv_export
from recsys_assets.deliver.exports.lists import Long
from recsys_assets.storage.lazy import LazyTable


def lists(trending_lists: LazyTable, shape: Long) -> pa.Table:
    """`user_id,rank,item_id,item_name,score,reason`"""
    return shape.of(trending_lists)


EXPORT = csv_export("trending_export", Csv("trending.csv", lists, "trending"), needs_dates=True)
