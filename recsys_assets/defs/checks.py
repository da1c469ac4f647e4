"""Reports the checks to Dagster. They run before a table is stored, so a stored one has passed."""

from collections.abc import Iterator
from inspect import getdoc

import dagster as dg

from recsys_assets.defs.mount import Mount
from recsys_assets.errors import CheckError, InputError
from recsys_assets.facts import Concern
from recsys_assets.ingest.guards import refusal
from recsys_assets.steps.build import facts_in
from recsys_assets.steps.results import SCHEMA_CHECK
from recsys_assets.steps.step import Step
from recsys_assets.storage.folder_store import FolderStore
from recsys_assets.storage.table import Table
from recsys_assets.storage.tables import FACTS

ACCEPTABLE = "recent_and_clean_enough"
WARNINGS: dict[Concern, str] = {
    "last_week_volume": "The last week has at least half the purchases of a usual one.",
    "catalogue_matches": "The items file has at least four fifths of the items sold.",
    "dates_plausible": "No row is dated after today, or long after all the others.",
    "files_usable": "Every file in raw/ could be used.",
}


def specs(mount: Mount, step: Step) -> list[dg.AssetCheckSpec]:
    return [
        dg.AssetCheckSpec(
            name, asset=mount.key(table.name), description=words, blocking=name not in WARNINGS
        )
        for table in step.writes
        for name, words in _descriptions(step, table).items()
    ]


def results(
    context: dg.AssetExecutionContext, mount: Mount, step: Step, store: FolderStore
) -> Iterator[dg.AssetCheckResult]:
    problems: dict[str, str | None] = {}
    if FACTS in step.writes:
        facts = facts_in(store)
        problems = {name: " ".join(found) for name, found in facts.concerns.items()}
        problems[ACCEPTABLE] = refusal(facts, store.settings)
    for table in step.writes:
        for name in _descriptions(step, table):
            yield from _result(context, mount.key(table.name), name, problems.get(name))


def failed(
    context: dg.AssetExecutionContext, mount: Mount, error: CheckError
) -> Iterator[dg.AssetCheckResult]:
    return _result(context, mount.key(error.table), error.check, error.problem)


def require_acceptable(store: FolderStore) -> None:
    """A failed check blocks only its own run, and the later assets may be in another."""
    if problem := refusal(facts_in(store), store.settings):
        raise InputError(problem)


def _descriptions(step: Step, table: Table) -> dict[str, str]:
    order = "unique and sorted" if table.unique else "sorted"
    schema = "The columns have their declared names and types"
    schema += f", and ({', '.join(table.key)}) is {order}." if table.key else "."
    found = {SCHEMA_CHECK: schema, **{check.__name__: getdoc(check) or "" for check in step.checks}}
    if table is FACTS:
        found[ACCEPTABLE] = "The data meets the settings `max_age_days` and `fail_on_warnings`."
        found |= {str(name): words for name, words in WARNINGS.items()}
    return found


def _result(
    context: dg.AssetExecutionContext, key: dg.AssetKey, check: str, problem: str | None
) -> Iterator[dg.AssetCheckResult]:
    if dg.AssetCheckKey(key, check) in context.selected_asset_check_keys:
        yield dg.AssetCheckResult(
            passed=not problem,
            asset_key=key,
            check_name=check,
            severity=dg.AssetCheckSeverity.WARN
            if check in WARNINGS
            else dg.AssetCheckSeverity.ERROR,
            metadata={"problem": dg.MetadataValue.text(problem)} if problem else {},
        )
