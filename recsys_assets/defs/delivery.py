"""The last step of every run: hands the current results to `recsys serve` and to the sink."""

import dagster as dg

from recsys_assets.defs.mount import Mount
from recsys_assets.defs.table_asset import STEP_TAG
from recsys_assets.deliver import sink
from recsys_assets.deliver.exports.manifest import entries_of
from recsys_assets.deliver.lookups.building import refresh_snapshot
from recsys_assets.goals import DEFAULT_GOALS, GOALS, GRAPH
from recsys_assets.steps.build import facts_in
from recsys_assets.steps.stamps import is_current
from recsys_assets.storage.folder_store import FolderStore
from recsys_assets.storage.lazy import LazyTable
from recsys_assets.storage.store import scan


def deliver(store: FolderStore) -> list[str]:
    """Returns the tables that were published."""

    def table(name: str) -> LazyTable:
        return scan(store, GRAPH.tables[name])

    current = {
        name: goal.export for name, goal in GOALS.items() if is_current(goal.export.step, store)
    }
    stamps = {name: store.stamps[export.step.name] for name, export in current.items()}
    refresh_snapshot(store.folder, stamps, table, store.settings)
    if not store.settings.sink:
        return []
    results: dict[str, sink.Result] = {}
    for name, export in current.items():
        entries = entries_of(store.folder, export.step.writes[0])
        results |= {
            file: sink.Result(stamps[name], entries[file]["rows"], parts)
            for file, parts in export.parts(table, store.settings).items()
            if file in entries
        }
    return sink.publish(store.settings.sink, results, facts_in(store).last_date)


def delivery_asset(mount: Mount) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=mount.name("delivery"),
        specs=[
            dg.AssetSpec(
                mount.key("delivery"),
                deps=[mount.key(GOALS[goal].export.step.name) for goal in DEFAULT_GOALS],
                description="Hands the exports that are current to `recsys serve`, and publishes "
                "them in the database of the setting `sink`.",
                group_name=mount.name("deliver"),
                tags={STEP_TAG: "shards"},
            )
        ],
        backfill_policy=dg.BackfillPolicy.single_run(),
        required_resource_keys={mount.resource("data")},
    )
    def delivery(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        with getattr(context.resources, mount.resource("data")).open() as store:
            return dg.MaterializeResult(metadata=delivery_metadata(deliver(store)))

    return delivery


def delivery_metadata(published: list[str]) -> dict[str, str]:
    return {"published": ", ".join(published) or "nothing"}
