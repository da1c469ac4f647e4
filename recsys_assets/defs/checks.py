"""Reports the checks to Dagster. They run before a table is stored, so a stored one has passed."""

from typing import get_args

import dagster as dg

from recsys_assets.errors import CheckError, InputError
from recsys_assets.facts import Concern
from recsys_assets.ingest.guards import refusal
from recsys_assets.pipeline.context import SCHEMA_CHECK, Context
from recsys_assets.pipeline.stage import Stage
from recsys_assets.storage.table import Table
from recsys_assets.storage.tables import FACTS

ACCEPTABLE = "recent_and_clean_enough"


def specs(stage: Stage) -> list[dg.AssetCheckSpec]:
    result = [
        dg.AssetCheckSpec(name, asset=table.name, blocking=True)
        for table in stage.writes
        for name in _names(stage)
    ]
    if FACTS in stage.writes:
        result.append(dg.AssetCheckSpec(ACCEPTABLE, asset=FACTS.name, blocking=True))
        result += [dg.AssetCheckSpec(name, asset=FACTS.name) for name in get_args(Concern)]
    return result


def results(ctx: Context, table: Table) -> list[dg.AssetCheckResult]:
    found = [_result(table.name, name, None) for name in _names(ctx.stage)]
    if table is FACTS:
        found.append(_result(table.name, ACCEPTABLE, refusal(ctx.facts, ctx.store.settings)))
        for name in get_args(Concern):
            warnings = " ".join(ctx.facts.concerns.get(name, ()))
            found.append(_result(table.name, name, warnings, dg.AssetCheckSeverity.WARN))
    return found


def failed(error: CheckError) -> dg.AssetCheckResult:
    return _result(error.table, error.check, error.problem)


def require_acceptable(ctx: Context) -> None:
    """A failed check blocks only its own run, and the later assets may be in another."""
    if problem := refusal(ctx.facts, ctx.store.settings):
        raise InputError(problem)


def _names(stage: Stage) -> list[str]:
    return [SCHEMA_CHECK, *(check.__name__ for check in stage.checks)]


def _result(
    table: str,
    check: str,
    problem: str | None,
    severity: dg.AssetCheckSeverity = dg.AssetCheckSeverity.ERROR,
) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        passed=not problem,
        asset_key=table,
        check_name=check,
        severity=severity,
        metadata={"problem": dg.MetadataValue.text(problem)} if problem else {},
    )
