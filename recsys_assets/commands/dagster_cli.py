"""`recsys ui` and `recsys cron`: Dagster's own commands, pointed at a data folder."""

import os
import shlex
import signal
import sys
import sysconfig
from pathlib import Path

from recsys_assets.commands.terminal import say
from recsys_assets.defs.instance import instance_home
from recsys_assets.settings import Settings, load_settings
from recsys_assets.storage.folder import ENVIRONMENT_VARIABLE, Folder
from recsys_assets.storage.store import part_key

MODULE = "recsys_assets.definitions"


def start_ui(data: Path | None, port: int) -> None:
    folder = Folder(data)
    load_settings(folder.path)
    # Dagster warns about its own command's name and its own use of a parameter.
    quiet = {"PYTHONWARNINGS": "ignore:Function `dev_command`,ignore:Parameter `owners`"}
    environment = quiet | os.environ | _environment(folder)
    say(f"Starting the Dagster UI at http://127.0.0.1:{port}/asset-groups (Ctrl-C ends it).")
    # Dagster ends by interrupting itself, and a shell's background job ignores interrupts.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    command = ["-m", "dagster", "dev", "-m", MODULE, "--host", "127.0.0.1", "--port", str(port)]
    os.chdir(folder.dagster_home)  # or Dagster warns about a dagster.yaml in the current folder
    os.execve(sys.executable, [sys.executable, *command, "--log-level", "warning"], environment)


def cron_script(data: Path | None) -> str:
    folder = Folder(data)
    settings = load_settings(folder.path)
    values = " ".join(
        f"{name}={shlex.quote(value)}" for name, value in _environment(folder).items()
    )
    dagster = shlex.quote(str(Path(sysconfig.get_path("scripts"), "dagster")))
    return f"export {values}\n" + cron_lines(settings, dagster)


def cron_lines(settings: Settings, dagster: str) -> str:
    week, shard = part_key("week", settings.weeks - 1), part_key("shard", settings.shards - 1)
    start = f"{dagster} asset materialize -m {MODULE} --select"
    return (
        f"{start} tag:step=weeks --partition-range 000...{week} &&\n"
        f"{start} tag:step=shards --partition-range 00...{shard}"
    )


def _environment(folder: Folder) -> dict[str, str]:
    return {ENVIRONMENT_VARIABLE: str(folder.path), "DAGSTER_HOME": str(instance_home(folder))}
