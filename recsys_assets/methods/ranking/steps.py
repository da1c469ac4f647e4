"""The step that both rankers start from."""

import numpy as np

from recsys_assets.compute.device import Device
from recsys_assets.compute.kernel import Columns
from recsys_assets.methods.ranking import signals
from recsys_assets.methods.ranking import tables as t
from recsys_assets.methods.ranking.neighbours import Neighbours
from recsys_assets.methods.ranking.past import StoredPast
from recsys_assets.steps.step import step


@step(t.ITEM_SIGNALS, t.CO_PURCHASES, t.SEGMENT_SALES, needs_dates=True)
def shop_signals(past: StoredPast, *, device: Device) -> tuple[Columns, Columns, Columns]:
    """What sells now, what is bought again, what goes with what, and what each segment buys."""
    by_item = signals.item_signals(past.sales, past.sample, past.catalogue)
    return (
        {"item": np.arange(len(past.catalogue)), **by_item},
        Neighbours.of(past).to_columns(),
        signals.segment_sales(past.sample, device),
    )
