"""Reads files as `recsys check` does, without running any goal."""

import tempfile

import pytest

from recsys_assets.errors import InputError
from recsys_assets.facts import to_date
from recsys_assets.ingest.reading import open_cache, read_log
from recsys_assets.settings import Settings
from recsys_assets_tests.shops import Shop


class Reading:
    def __init__(self, shop, **settings):
        self.log = log = read_log(open_cache(shop.folder, Settings(**settings)))
        self.facts, self.users = log.facts, log.users["user_id"].to_pylist()
        self.items = log.items.to_pandas().set_index("item_id")
        self.lines = lines = log.lines.whole()
        units = lines["units"].round(3).tolist() if "units" in lines else [1] * len(lines["day"])
        self.rows = sorted(
            (
                str(to_date(day)),
                [*self.users, "guest"][user],
                self.items.index[item],
                round(each, 3),
            )
            for day, user, item, each in zip(
                lines["day"], lines["user"], lines["item"], units, strict=True
            )
        )
        self.pairs = sorted(row[1:3] for row in self.rows)
        self.units = [row[3] for row in self.rows]
        self.withdrawn = self.items.index[log.facts.withdrawn].tolist()


def read(files, /, **settings):
    with tempfile.TemporaryDirectory() as path:
        return Reading(Shop(path).put(files), **settings)


def refusal(files, /, **settings):
    with pytest.raises(InputError) as caught:
        read(files, **settings)
    return str(caught.value)


def table(header, *rows):
    return "\n".join([header, *rows, ""])
