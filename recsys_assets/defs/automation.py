"""The job that refreshes everything, and the schedule and sensor that can start it."""

import json
from collections.abc import Iterator

import dagster as dg

from recsys_assets.defs.launch import build_goals
from recsys_assets.defs.resources import DataFolder
from recsys_assets.errors import RecsysError
from recsys_assets.ingest.files.raw_files import visible_files
from recsys_assets.pipeline.graph import GOALS
from recsys_assets.settings import Settings
from recsys_assets.storage.folder import Folder, digest_of


@dg.op
def build_all_goals(context: dg.OpExecutionContext, data: DataFolder) -> None:
    """Launches one run for the week partitions and one for the shards, on what is out of date."""
    try:
        outcome = build_goals(context.instance, Folder(data.path), data.overrides, list(GOALS))
    except RecsysError as error:
        raise dg.Failure(str(error), allow_retries=False) from error
    context.log.info(f"Built: {', '.join(s.name for s in outcome.built) or 'nothing was due'}.")


@dg.job(executor_def=dg.in_process_executor)
def refresh() -> None:
    """Brings every result up to date, the backtests and the report included."""
    build_all_goals()


def weekly_schedule(settings: Settings) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        name="weekly_refresh",
        job=refresh,
        cron_schedule=settings.schedule,
        execution_timezone=settings.timezone or "UTC",
        description="Refreshes everything at the time of the settings `schedule` and `timezone`.",
    )


def raw_files_sensor(folder: Folder) -> dg.SensorDefinition:
    @dg.sensor(job=refresh, minimum_interval_seconds=60)
    def new_raw_files(
        context: dg.SensorEvaluationContext,
    ) -> Iterator[dg.RunRequest | dg.SkipReason]:
        """Refreshes everything once raw/ has changed and then stayed as it is for one tick."""
        files = [(path, path.stat()) for path in visible_files(folder)]
        now = digest_of([(path, status.st_size, status.st_mtime_ns) for path, status in files])
        seen, launched = json.loads(context.cursor or "[null, null]")
        if not files or now == launched:
            yield dg.SkipReason("There is nothing new in raw/.")
        elif now != seen:
            yield dg.SkipReason("raw/ has changed. Waiting until its files stop growing.")
        else:
            launched = now
            yield dg.RunRequest()
        context.update_cursor(json.dumps([now, launched]))

    return new_raw_files
