"""The assets that every goal starts from: raw/, as one set of tables whatever its layout."""

from recsys_assets.defs.erasure import forget_excluded_users
from recsys_assets.defs.raw import RAW, RAW_SUPPLY, RAW_UNAVAILABLE
from recsys_assets.defs.table_asset import TableAsset
from recsys_assets.ingest import steps
from recsys_assets.methods.purchases import daily_sales as sales

# purchases, orders, users, items and facts
ingest = TableAsset(steps.ingest, raw=RAW, before=forget_excluded_users)
# unavailable and rule_notes
unavailable = TableAsset(steps.unavailable, raw=RAW_UNAVAILABLE)
# stock_levels, incoming, stockouts, promotions and supply_notes
supply = TableAsset(steps.supply, raw=RAW_SUPPLY)
item_details = TableAsset(steps.item_details, raw=RAW)
daily_sales = TableAsset(sales.daily_sales, gpu="cudf")
