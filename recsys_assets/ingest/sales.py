"""Sales per item and day."""

import numpy as np
import pyarrow as pa

from recsys_assets.compute import segments
from recsys_assets.compute.kernel import Columns
from recsys_assets.purchases.pairs import rows_of


def sales_by_day(purchases: Columns) -> pa.Table:
    """One shard's part."""
    lines = rows_of(purchases, segments.order_by(purchases["item"], purchases["day"]))
    starts = segments.run_starts(lines["item"], lines["day"])
    priced = lines["price"] > 0
    values = {"units": lines["units"], "price_sum": np.where(priced, lines["price"], 0)}
    # Summed in double precision and stored in single, so that the order of addition hardly shows.
    sums = {name: np.add.reduceat(v, starts[:-1], dtype=float) for name, v in values.items()}
    return pa.table(
        {
            "item": lines["item"][starts[:-1]],
            "day": lines["day"][starts[:-1]],
            "purchases": np.diff(starts).astype(np.int32),
            "priced": segments.total(priced, starts).astype(np.int32),
            **sums,
        }
    )
