"""A PostgreSQL of the tests' own, on 127.0.0.1, from the system's package."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from recsys_assets_tests.servers import free_port

PASSWORD = "s3cr@t/pa%zz"


def programs():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return found[-1] and Path(found[-1]).parent


@contextmanager
def running_postgres(*settings):
    """Yields its URL, less the database's name."""
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "password").write_text(PASSWORD)
        if owner:
            shutil.chown(folder, "postgres")

        def call(program, *arguments):
            command = [programs() / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, **owner)

        call(
            "initdb",
            "-U",
            "shop",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--no-sync",
        )
        options = " ".join(f"-c {each}" for each in ("listen_addresses=127.0.0.1", *settings))
        call(
            "pg_ctl",
            "-l",
            "log",
            "-o",
            f"-p {(port := free_port())} -k {folder} {options}",
            "start",
        )
        try:
            yield f"postgresql://shop:{quote(PASSWORD, '')}@127.0.0.1:{port}/"
        finally:
            call("pg_ctl", "-m", "immediate", "stop")
