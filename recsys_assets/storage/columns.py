"""Every stored column. One quantity has one name, type and meaning in all tables."""

from typing import NamedTuple

import pyarrow as pa


class Column(NamedTuple):
    type: pa.DataType
    description: str


INT, SMALL, FLOAT, TEXT = pa.int32(), pa.int8(), pa.float32(), pa.string()

COLUMNS = {
    "user": Column(INT, "The user's number, in the order of the ids; -1 for a guest."),
    "user_key": Column(INT, "The user's number in the files of `purchases` and `orders`."),
    "user_id": Column(TEXT, "The user's id in the raw files."),
    "age": Column(FLOAT, "The user's age in years, if known."),
    "segment": Column(INT, "The number of the user's segment or age band; 0 if unknown."),
    "item": Column(INT, "The item's number, in the order of the ids."),
    "item_key": Column(INT, "The item's number in the files of `purchases`."),
    "item_id": Column(TEXT, "The item's id in the raw files, or its name if it has none."),
    "item_name": Column(TEXT, "The item's name, if known."),
    "category": Column(TEXT, "The item's category or aisle, if known."),
    "department": Column(TEXT, "The group above the category, if known."),
    "family": Column(TEXT, "The product of which the item is a variant, if known."),
    "listable": Column(pa.bool_(), "Whether users who never bought the item may be shown it."),
    "store": Column(
        INT, "The store's number, in the order of the ids; -1 for none, and -2 if it never sold."
    ),
    "store_id": Column(TEXT, "The store's id in the raw files."),
    "start_day": Column(INT, "The first day on which it holds."),
    "end_day": Column(INT, "The last day on which it holds."),
    "stock_row": Column(INT, "The number of the item and store in `stock_levels`."),
    "on_hand": Column(FLOAT, "Units in stock after the last day's sales; NaN if not counted."),
    "other_item": Column(INT, "The number of the second item of a pair."),
    "order_number": Column(INT, "The order's place among the user's orders, from 1."),
    "order_id": Column(TEXT, "The order's id, kept for the orders to predict on undated data."),
    "day": Column(INT, "Days since 1970-01-01; on undated data, since the user's first order."),
    "dow": Column(SMALL, "The weekday, from 0 for Sunday."),
    "hour": Column(SMALL, "The hour of the day; -1 if unknown."),
    "is_target": Column(pa.bool_(), "Whether this is the next order, whose basket is unknown."),
    "purchases": Column(INT, "Rows of the log."),
    "orders": Column(INT, "Orders that hold the item. Without order ids, a day's guests are one."),
    "units": Column(FLOAT, "Units bought, after returns."),
    "price": Column(FLOAT, "The price of one unit, if known."),
    "priced": Column(INT, "Purchases that have a price."),
    "price_sum": Column(FLOAT, "The sum of their prices."),
    "week": Column(INT, "Weeks back from the last day; 0 is the last seven days."),
    "weeks_ahead": Column(INT, "0 is the seven days after the last day."),
    "week_ending": Column(pa.date32(), "The week's last day."),
    "latest_purchases": Column(INT, "The item's purchases in week 0."),
    "quotient": Column(pa.float64(), "Purchases in week 0 over purchases in this week."),
    "trend": Column(pa.int64(), "Purchases in week 0, times the weeks with a sale."),
    "rank": Column(INT, "The place in the list, from 1."),
    "score": Column(FLOAT, "What the list is ordered by; higher is better."),
    "reason": Column(SMALL, "The number of the reason that the exports spell out."),
    "together": Column(FLOAT, "How strongly the items share orders, from 0 to 1."),
    "similar": Column(FLOAT, "How strongly the items share buyers, from 0 to 1."),
    "taste": Column(FLOAT, "How much buying the first item foretells the second, by EASE."),
    "shared_orders": Column(INT, "The latest orders that hold both items."),
    "layer": Column(SMALL, "0 for the order to predict; 1 and up for earlier, known ones."),
    "orders_back": Column(INT, "How many of each user's latest orders are hidden."),
    "label": Column(SMALL, "1 if it happened in the layer's target order; 0 in layer 0."),
    "weight": Column(FLOAT, "Of unbought candidates like this one, one in so many is stored."),
    "probability": Column(FLOAT, "The predicted chance, from 0 to 1."),
    "expected_f1": Column(FLOAT, "The F1 that the user's basket is expected to reach."),
    "position": Column(INT, "The item's place among its order's distinct items, from 1."),
    "size": Column(INT, "Distinct items in the order."),
    "reorders": Column(INT, "Those of them that the user had bought before."),
    "method": Column(TEXT, "The method in use."),
    "note": Column(TEXT, "A remark for the reader, such as why a method is in use."),
    "file": Column(TEXT, "The file's path within the data folder."),
    "model": Column(pa.binary(), "The model in XGBoost's UBJ format, stored apart as `file`."),
    "share": Column(FLOAT, "The model's share of the ensemble."),
    "rounds": Column(INT, "Trees in the model."),
    "validation_score": Column(FLOAT, "Log loss, or MAP@12 for lists, on held-out data."),
    "expected_units": Column(FLOAT, "Units expected over the horizon."),
    "low_units": Column(FLOAT, "Whole units; about one outcome in ten falls below."),
    "high_units": Column(FLOAT, "Whole units; about one outcome in ten falls above."),
    "recent_units": Column(FLOAT, "Units sold over an equally long time just before."),
    "stopped_selling": Column(pa.bool_(), "A steady seller that suddenly sold nothing."),
    "column": Column(TEXT, "The name of a column of the items file."),
    "value": Column(TEXT, "Its text."),
    "json": Column(TEXT, "The record, as JSON."),
}
