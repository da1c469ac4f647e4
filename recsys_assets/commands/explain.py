"""`recsys explain`."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from textwrap import indent
from typing import Any

from recsys_assets.commands.terminal import say
from recsys_assets.compute.threads import use_threads
from recsys_assets.deliver import explain
from recsys_assets.deliver.stored import StoredTables
from recsys_assets.errors import StaleError
from recsys_assets.methods.customers.steps import CUSTOMERS
from recsys_assets.methods.discover import DISCOVERIES
from recsys_assets.methods.named.steps import NAMED_LISTS
from recsys_assets.methods.recommend import RECOMMENDATIONS
from recsys_assets.methods.related.steps import RELATED_ITEMS
from recsys_assets.methods.reorder.tables import BASKETS
from recsys_assets.methods.trending.tables import TRENDING_LISTS
from recsys_assets.storage.folder import Folder

# For each heading, the results that can supply it, the best first.
SECTIONS = {
    "Outlook": ((CUSTOMERS, explain.explain_customer),),
    "List": ((RECOMMENDATIONS, explain.explain_list), (TRENDING_LISTS, explain.explain_trending)),
    "Next basket": ((BASKETS, explain.explain_basket),),
    "New to them": ((DISCOVERIES, explain.explain_discoveries),),
    "Named list": ((NAMED_LISTS, explain.explain_named),),
}
ALWAYS_SHOWN = ("List", "Next basket")


def explain_user(data: Path | None, user_id: str) -> None:
    folder, found = Folder(data), {}
    use_threads(None)
    for heading, options in SECTIONS.items():
        for table, explain_it in options:
            try:
                stored = StoredTables(folder, table)
                if (facts := stored.facts).has_dates or table is BASKETS:
                    found[heading] = explain_it(explain.UserResults(stored, user_id))
                break
            except StaleError:
                continue
    if not found:
        raise StaleError(f"There are no current results in {folder.path}. Use `recsys run` first.")
    say(f"User {user_id}", "bold")
    if facts.has_dates:
        say(f"From the purchases up to {facts.last_date}, as of the last run.")
    for heading in SECTIONS:
        if heading in found and found[heading].rows:
            _show(heading, found[heading])
        elif heading in ALWAYS_SHOWN:
            say(f"\n{heading}: there is no current one for this user.")


def explain_item(data: Path | None, item_id: str) -> None:
    found = explain.explain_item(StoredTables(Folder(data), RELATED_ITEMS), item_id)
    say(f"Item {item_id}", "bold")
    if not found.rows:
        say("\nNothing that is on sale goes with it.")
    _show("Related items", found)


def _show(heading: str, found: explain.Explanation) -> None:
    for name, rows in groupby(found.rows, lambda row: row.get("list")):
        say(f"\n{heading}{f' {name}' if name else ''} ({found.method})", "bold")
        for row in rows:
            say(
                f"{row['rank']:3d}. {_describe(row)}"
                if "rank" in row
                else indent("\n".join(_outlook(row)), " " * 5)
            )
            for driver in row["drivers"]:
                say(f"       + {driver}", "dim")


def _describe(row: dict[str, Any]) -> str:
    name = row["item_id"] or "None (nothing that was bought before)"
    if row["item_name"] and row["item_name"] != name:
        name = f"{row['item_name']} [{name}]"
    if "probability" in row:
        return f"{name}, probability {row['probability']:.0%}"
    return f"{name}, score {row['score']:.3g}: {row['reason']}"


def _outlook(row: dict[str, Any]) -> Iterator[str]:
    def orders(count: str, spend: float | None) -> str:
        return f"{count} order(s)" + ("" if spend is None else f" worth {spend:,.2f}")

    so_far = orders(f"{row['orders_so_far']:,}", row["spend_so_far"])
    yield f"{row['segment'].capitalize()}: {so_far} so far, the last on {row['last_order_date']}."
    expected = orders(f"{row['expected_orders']:.1f}", row["expected_spend"])
    yield f"Expected within {row['value_days']} days: {expected}."
    if row["next_order_date"]:
        yield f"The next order is likely around {row['next_order_date']}."
    yield f"Chance of an order within {row['chance_days']} days: {row['order_probability']:.0%}."
