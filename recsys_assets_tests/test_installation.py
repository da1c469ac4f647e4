"""Installs the package outside the checkout, with no extra and then with them."""

import shutil
import subprocess
import sys

import pytest

from recsys_assets_tests.servers import free_port, is_listening, running, wait_until
from recsys_assets_tests.shops import BIN, ROOT, log_of


def call(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_elsewhere(tmp_path, source):
    project, venv, work = (tmp_path / name for name in ("project", "venv", "work"))
    shutil.copytree(
        ROOT / "recsys_assets",
        project / "recsys_assets",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, project)
    if source == "wheel":
        call(BIN / "uv", "build", "--wheel", cwd=project, check=True)
        address = next((project / "dist").glob("*.whl")).as_uri()
    else:
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
            call(
                "git",
                "-c",
                "user.name=test",
                "-c",
                "user.email=test@example.com",
                *arguments,
                cwd=project,
                check=True,
            )
        address = f"git+{project.as_uri()}"

    def install(extras):
        pip = [
            BIN / "uv",
            "pip",
            "install",
            "--python",
            venv,
            "--constraints",
            ROOT / "requirements.lock",
        ]
        call(*pip, f"recsys-assets{extras} @ {address}", check=True)

    call(BIN / "uv", "venv", "--python", sys.executable, venv, check=True)
    install("")
    recsys = venv / "bin" / "recsys"
    (work / "data" / "raw").mkdir(parents=True)
    log_of(("2024-03-09", "u", "a")).to_csv(work / "data" / "raw" / "log.csv", index=False)
    result = call(recsys, "run", "trending", cwd=work)
    assert result.returncode == 0, result.stderr
    assert (work / "data" / "exports" / "trending.csv").exists()
    for extra in ("demo", "ui", "serve"):
        assert f"recsys-assets[{extra}]" in call(recsys, extra, cwd=work).stderr

    install("[demo,ui]")
    if source == "wheel":
        result = call(recsys, "demo", "--set=as_of=2017-01-03", "--set=backtests=1", cwd=work)
        assert (work / "data" / "demo" / "exports" / "report.html").exists(), result.stderr
    else:
        port = free_port()
        with running([recsys, "ui", "--port", str(port)], tmp_path / "ui.log", cwd=work) as ui:
            wait_until(lambda: is_listening(port) or ui.poll() is not None)
            assert ui.poll() is None
