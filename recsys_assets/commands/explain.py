"""`recsys explain`."""

from pathlib import Path
from typing import Any

from recsys_assets.commands.terminal import say
from recsys_assets.compute.threads import use_threads
from recsys_assets.deliver import explain
from recsys_assets.deliver.stored import StoredTables
from recsys_assets.errors import StaleError
from recsys_assets.methods.recommend.tables import RECOMMENDATIONS
from recsys_assets.methods.reorder.tables import BASKETS
from recsys_assets.methods.trending.tables import TRENDING_LISTS
from recsys_assets.storage.folder import Folder

# For each heading, the results that can supply it, the best first.
SECTIONS = {
    "List": ((RECOMMENDATIONS, explain.explain_list), (TRENDING_LISTS, explain.explain_trending)),
    "Next basket": ((BASKETS, explain.explain_basket),),
}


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
        if heading not in found or not found[heading].rows:
            say(f"\n{heading}: there is no current one for this user.")
            continue
        say(f"\n{heading} ({found[heading].method})", "bold")
        for row in found[heading].rows:
            say(f"{row['rank']:3d}. {_describe(row)}")
            for driver in row["drivers"]:
                say(f"       + {driver}", "dim")


def _describe(row: dict[str, Any]) -> str:
    name = row["item_id"] or "None (nothing that was bought before)"
    if row["item_name"] and row["item_name"] != name:
        name = f"{row['item_name']} [{name}]"
    if "probability" in row:
        return f"{name}, probability {row['probability']:.0%}"
    return f"{name}, score {row['score']:.3g}: {row['reason']}"
