"""The job that refreshes everything, and the schedule and sensor that can start it."""

import json
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import dagster as dg

from recsys_assets.defs.history import FOLDER_TAG, REFRESH_TAG
from recsys_assets.defs.instance import open_instance
from recsys_assets.defs.launch import RUN_KINDS, Refresh
from recsys_assets.defs.mount import Mount
from recsys_assets.defs.resources import as_failure
from recsys_assets.defs.run_config import REFRESH_CONFIG, as_overrides
from recsys_assets.ingest.files.listing import visible_files
from recsys_assets.ingest.files.queries import Queries
from recsys_assets.settings import FILE_NAME, Settings
from recsys_assets.storage.folder import Folder, digest_of

UNFINISHED = [
    dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")
]


def refresh_job(mount: Mount) -> dg.JobDefinition:
    @dg.op(
        name=mount.name("launch_what_is_due"),
        config_schema=REFRESH_CONFIG,
        required_resource_keys={mount.resource("data"), mount.resource("gpu")},
        out={f"{kind}_run": dg.Out(dg.Nothing, is_required=False) for kind in RUN_KINDS},
    )
    def launch(context: dg.OpExecutionContext) -> Iterator[dg.Output]:
        """Observes raw/, then starts one run for the week partitions and one for the shards."""
        data, gpu = (getattr(context.resources, mount.resource(name)) for name in ("data", "gpu"))
        overrides = [*data.overrides, *as_overrides(context.op_config["settings"])]
        folder = Folder(data.path)
        tags = {FOLDER_TAG: str(folder.path), REFRESH_TAG: context.run_id}
        context.instance.add_run_tags(context.run_id, tags)
        is_own = Path(context.instance.root_directory) == folder.dagster_home
        history = open_instance(folder) if is_own else nullcontext(context.instance)
        with history as instance, as_failure(), folder.locked():
            refresh = Refresh(
                replace(mount, folder=folder), gpu, overrides, context.op_config["goals"]
            )
            for kind, run_id in refresh.runs(instance, context.run_id):
                link = {f"refresh_{kind}": dg.MetadataValue.dagster_run(run_id)}
                yield dg.Output(None, f"{kind}_run", link)
        built = ", ".join(step.name for step in refresh.built)
        context.log.info(f"Built: {built or 'nothing was due'}.")

    @dg.job(name=mount.name("refresh"), executor_def=dg.in_process_executor)
    def refresh() -> None:
        """Brings every result up to date, the backtests and the report included."""
        launch()

    return refresh


def weekly_schedule(mount: Mount, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    cron = mount.settings.schedule
    shared: dict[str, Any] = {
        "name": mount.name("weekly_refresh"),
        "job": job,
        "execution_timezone": mount.settings.timezone or "UTC",
    }
    try:
        words = "Refreshes everything at the time of the settings `schedule` and `timezone`."
        return dg.ScheduleDefinition(cron_schedule=cron, description=words, **shared)
    except dg.DagsterInvalidDefinitionError:
        usual = Settings().schedule
        problem = (
            f"The setting schedule = {cron!r} in {FILE_NAME} is no cron expression, so this "
            f"schedule starts nothing. Write it like {usual!r}, and reload the definitions."
        )

    def fail(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        raise dg.Failure(problem)

    dg.get_dagster_logger().warning(problem)
    return dg.ScheduleDefinition(
        cron_schedule=usual, description=problem, execution_fn=fail, **shared
    )


def raw_files_sensor(mount: Mount, job: dg.JobDefinition) -> dg.SensorDefinition:
    @dg.sensor(name=mount.name("new_raw_files"), job=job, minimum_interval_seconds=60)
    def new_raw_files(
        context: dg.SensorEvaluationContext,
    ) -> Iterator[dg.RunRequest | dg.SkipReason]:
        """Refreshes everything once raw/ has changed and then stayed as it is for one tick, or
        once a query of `sources` gives other rows."""
        unfinished = dg.RunsFilter(job_name=job.name, statuses=UNFINISHED)
        if (queries := Queries(mount.folder)).sources and context.instance.get_runs_count(
            unfinished
        ):
            yield dg.SkipReason("A refresh is under way.")  # a busy shop has new rows at every tick
            return
        files = visible_files(mount.folder.raw)
        on_disk = digest_of([(file.name, file.problem or file.state()) for file in files])
        with as_failure():
            now = on_disk + "".join(queries.current_digests())
        seen, launched = json.loads(context.cursor or "[null, null]")
        if not (files or queries.sources) or now == launched:
            yield dg.SkipReason("There is nothing new.")
        elif files and on_disk != seen:
            yield dg.SkipReason("raw/ has changed. Waiting until its files stop growing.")
        else:
            launched = now
            yield dg.RunRequest()
        context.update_cursor(json.dumps([on_disk, launched]))

    return new_raw_files
