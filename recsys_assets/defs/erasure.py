"""Forgets newly excluded users wherever ingest itself would not reach them."""

from recsys_assets import __version__
from recsys_assets.defs.old_previews import delete_runs_showing
from recsys_assets.defs.resources import workers_for
from recsys_assets.deliver import sink
from recsys_assets.deliver.exports.erasure import erase_users
from recsys_assets.deliver.lookups import snapshot
from recsys_assets.goals import GOALS
from recsys_assets.ingest.reading import find_excluded
from recsys_assets.storage.folder_store import FolderStore, read_receipt, stored_facts
from recsys_assets.storage.tables import FACTS


def forget_excluded_users(store: FolderStore) -> None:
    """Comes before ingest, whose facts then record that it is done."""
    folder, facts = store.folder, stored_facts(store.folder)
    excluded, digest = find_excluded(folder, store.settings, workers_for(store))
    is_new = not facts or facts.exclusions != digest
    is_upgrade = read_receipt(folder, FACTS, None).get("release") != __version__
    if (is_new or is_upgrade) and excluded:
        if is_new:
            files = [name for goal in GOALS.values() for name in goal.export.files]
            erase_users(store, files, excluded.covers)
            snapshot.erase_from(folder, excluded.covers)
            if store.settings.sink:
                sink.erase_from(store.settings.sink, excluded.covers)
        if folder.dagster_home.exists():
            cells = (column for listing in excluded.listings for column in listing.columns)
            ids = {each for column in cells for each in column.to_pylist()} - {""}
            delete_runs_showing(folder, ids)
