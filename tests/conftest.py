import logging
import shutil
import threading
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from sim.cli.main import run_command

pytest.register_assert_rewrite("tests.support", "tests.referee", "tests.play.days")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """Every test works in an empty folder of its own."""
    monkeypatch.chdir(tmp_path)
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs `sim` in this process, without the notice that only the first test to compile gets."""
    monkeypatch.setattr(logging.getLogger("sim.engine.runtime.jit"), "disabled", True)

    def run(*arguments):
        capsys.readouterr()
        return Ran(run_command(list(map(str, arguments))), *capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def serve(here):
    """Starts a workbench in this process, on a free port of 127.0.0.1."""
    from sim.web.server import Workbench

    started = []

    def start(path="game", port=0):
        started.append(workbench := Workbench(here / path, port))
        threading.Thread(target=workbench.server.serve_forever, args=[0.01], daemon=True).start()
        return workbench

    yield start
    for workbench in started:
        workbench.server.shutdown()
