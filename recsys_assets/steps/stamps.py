"""A table's stamp hashes all that it is made from. A file with any other stamp is out of date."""

from collections.abc import Mapping

from recsys_assets import __version__
from recsys_assets.compute.workers import Workers
from recsys_assets.errors import InputError, StaleError
from recsys_assets.facts import Facts
from recsys_assets.settings import UNSTAMPED, Settings
from recsys_assets.steps.graph import Graph
from recsys_assets.steps.results import save
from recsys_assets.steps.step import Step
from recsys_assets.storage.folder import Folder, digest_of
from recsys_assets.storage.folder_store import FolderStore, read_receipt, stored_facts
from recsys_assets.storage.store import scan
from recsys_assets.storage.tables import FACTS


def stamps(
    graph: Graph, settings: Settings, sources: Mapping[str, str], dated: bool
) -> dict[str, str]:
    values, result = settings.model_dump(mode="json", exclude=set(UNSTAMPED)), dict[str, str]()
    for step in graph.steps:
        own = {name: values.get(name) for name in step.parameters.all_settings}
        parents = [result[name] for name in step.reads(dated)]
        stamp = digest_of(
            __version__,
            step.name,
            step.variant,
            step.code_version,
            own,
            parents,
            sources.get(step.name),
        )
        result |= {table.name: stamp for table in step.writes}
    return result


def open_store(graph: Graph, folder: Folder, settings: Settings, **sources: str) -> FolderStore:
    """Expects everything to follow from raw/ as it was last read, unless `sources` differ."""
    for step in graph.steps:
        if step.fingerprint:  # its last table is stored last, so only a finished step counts
            recorded = read_receipt(folder, step.writes[-1], None).get("sources", {})
            sources.setdefault(step.name, recorded.get(step.name, ""))
    facts = stored_facts(folder)
    dated = facts is None or facts.has_dates
    pieces = read_receipt(folder, FACTS, None).get("pieces", 1)
    return FolderStore(folder, settings, stamps(graph, settings, sources, dated), sources, pieces)


def raw_has_changed(step: Step, store: FolderStore) -> bool:
    if not step.fingerprint:
        return False
    now = step.fingerprint(store.folder, store.settings, stored_facts(store.folder))
    return now != store.sources[step.name]


def require_ingested(step: Step, graph: Graph, store: FolderStore) -> None:
    """Stamps follow raw/ as it was last read, so they cannot tell that it has changed since."""
    for earlier in graph.upstream(graph.parents(step), dated=True):
        if raw_has_changed(earlier, store) and store.sources[earlier.name]:
            raise StaleError(
                f"The asset {earlier.writes[0].name} is out of date, since raw/ has changed. "
                "Materialize it first, or use `recsys run`."
            )


def is_current(step: Step, store: FolderStore) -> bool:
    return not raw_has_changed(step, store) and all(map(store.is_current, step.writes))


def build_from_raw(step: Step, graph: Graph, store: FolderStore, workers: Workers) -> FolderStore:
    """Build a step that reads raw/. Returns the store with the stamps that follow from that."""
    assert step.fingerprint
    folder, settings, facts = store.folder, store.settings, stored_facts(store.folder)
    before = step.fingerprint(folder, settings, facts)
    arguments = step.parameters.arguments(
        lambda name: scan(store, graph.tables[name]), settings, folder=folder, workers=workers
    )
    result = step(**arguments)
    if step.fingerprint(folder, settings, facts) != before:
        raise InputError("A file in raw/ changed while it was read. Run again once it is complete.")
    if step.writes[-1] is FACTS:
        facts = Facts.from_table(result[-1])
    restamped = open_store(
        graph, folder, settings, **{step.name: step.fingerprint(folder, settings, facts)}
    )
    save(step, result, arguments, restamped)
    return restamped
