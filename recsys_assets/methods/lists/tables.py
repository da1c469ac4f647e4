"""The shape of every table of lists."""

from recsys_assets.storage.table import Table


def lists_table(name: str) -> Table:
    row = "One place in a user's list."
    return Table(name, row, ("user", "rank"), ("item", "score", "reason"), "shard")
