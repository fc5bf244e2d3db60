import sys
import time

import pytest

import sim
from sim.cli import output
from sim.execution.progress import Meter, watched
from tests.support import DUEL


@pytest.fixture
def terminal(monkeypatch, capsys):
    """Call it from the test: until then, pytest hasn't put its own standard error in place."""

    def pretend(is_terminal=True):
        monkeypatch.setattr(output, "QUIET_SECONDS", 0)
        monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
        monkeypatch.setenv("TERM", "xterm")

    return pretend


def appears(text, capsys):
    seen, deadline = "", time.monotonic() + 20
    while text not in seen and time.monotonic() < deadline:
        time.sleep(0.01)
        seen += capsys.readouterr().err
    return text in seen


@pytest.mark.parametrize(
    ("command", "function"), [("run", "sim.api.ask"), ("replay", "sim.replay")]
)
def test_work_that_reports_nothing_still_gets_a_bar(
    cli, capsys, monkeypatch, terminal, command, function
):
    seen = []

    def silent(*_, **__):
        seen.append(appears("Working", capsys))
        raise sim.ScenarioError("enough")

    terminal()
    monkeypatch.setattr(function, silent)
    cli(command, DUEL)
    assert seen == [True]


def test_the_bar_names_the_stage(capsys, terminal):
    terminal()
    with output.progress_bar() as progress, watched(progress):
        Meter("Solving", 10).report()
        assert appears("Solving", capsys)


def test_the_bar_is_only_for_terminals(cli, terminal):
    terminal(False)
    assert cli("run", DUEL, "--trials", 1000).err == ""
