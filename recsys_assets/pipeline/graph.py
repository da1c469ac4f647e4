"""All stages, the goals that they serve, and the stamps that follow from their dependencies."""

from collections.abc import Iterable, Mapping
from graphlib import TopologicalSorter

from recsys_assets import __version__
from recsys_assets.demand import stages as demand
from recsys_assets.evaluate import stages as evaluate
from recsys_assets.exports import stages as exports
from recsys_assets.ingest import stages as ingest
from recsys_assets.pipeline.stage import UNDATED, Stage, stages_in
from recsys_assets.recommend import stages as recommend
from recsys_assets.reorder import stages as reorder
from recsys_assets.report import stages as report
from recsys_assets.settings import Settings
from recsys_assets.storage.folder import digest_of
from recsys_assets.storage.table import Table
from recsys_assets.trending import stages as trending

GOALS = {
    "trending": exports.trending_export,
    "recommend": exports.recommendations_export,
    "reorder": exports.baskets_export,
    "demand": exports.demand_export,
    "evaluate": report.report_export,
}
DEFAULT_GOALS = ("trending", "recommend", "reorder", "demand")

_GROUPS = {
    ingest: "ingest",
    trending: "trending",
    recommend: "recommend",
    reorder: "reorder",
    demand: "demand",
    exports: "exports",
    evaluate: "evaluate",
    report: "evaluate",
}
GROUP_OF = {stage: group for module, group in _GROUPS.items() for stage in stages_in(module)}
STAGE_OF = {table: stage for stage in GROUP_OF for table in stage.writes}
TABLES = {table.name: table for table in STAGE_OF}
_PARENTS = {stage: [STAGE_OF[table] for table in stage.reads] for stage in GROUP_OF}
STAGES = tuple(TopologicalSorter(_PARENTS).static_order())


def upstream(stages: Iterable[Stage], dated: bool) -> list[Stage]:
    """These stages and all that they depend on, in an order in which they can run."""
    needed = set(stages)
    for stage in reversed(STAGES):
        if stage in needed:
            needed.update(STAGE_OF[table] for table in stage.inputs(dated))
    return [stage for stage in STAGES if stage in needed]


def stamps(
    settings: Settings, sources: Mapping[str, str], release: str = __version__
) -> dict[Table, str]:
    """A stamp changes exactly when the release, the raw files or a setting behind a table does."""
    values = settings.model_dump(mode="json")
    dated = not sources[ingest.ingest.name].startswith(UNDATED)
    result: dict[Table, str] = {}
    for stage in STAGES:
        own = {name: values[name] for name in stage.settings}
        parents = [result[table] for table in stage.inputs(dated)]
        stamp = digest_of(release, stage.name, own, parents, sources.get(stage.name))
        result.update(dict.fromkeys(stage.writes, stamp))
    return result
