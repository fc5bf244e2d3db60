"""The exit status tells how the work ended, whatever happens to the output."""

import errno
import io
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
import pytest

from sim.cli import process
from tests.support import DUEL, SIM, fight, heed_ctrl_c, write

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or a shell")
QUICK = ["--trials", "2000"]
CTRL_C_AT_AN_IMPORT = """
import signal, sys
class Finder:
    def find_spec(self, name, *_):
        if name == "{module}":
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                {then}
sys.meta_path.insert(0, Finder())
from sim.__main__ import main
main()
"""


@pytest.fixture(autouse=True)
def files(here, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(here))
    write("passes.json", json.dumps(fight(expect={"win": "10%.."})))
    write("fails.json", json.dumps(fight(expect={"win": "..10%"})))


def failing_with(monkeypatch, error):
    def study(*_, **__):
        raise error

    monkeypatch.setattr("sim.api.ask", study)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("check passes.json fails.json", 1),
        ("check passes.json gone.json --format csv", 2),
        ("tune fails.json --sweep combatants.hero.dice=3,4", 1),
        ("pool 7k4 --format csv", 0),
    ],
)
def test_a_closed_pipe_changes_no_status(command, expected):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*SIM, *command.split(), *QUICK], **pipes) as run:
        run.stdout.close()
        assert run.wait() == expected


@pytest.mark.parametrize("code", [errno.EPIPE, errno.EINVAL, errno.ENOSPC])
def test_only_a_closed_pipe_is_forgiven_and_windows_calls_it_einval(monkeypatch, code):
    class Failing(io.BytesIO):
        def write(self, data):
            raise OSError(code, os.strerror(code))

    stream = io.TextIOWrapper(Failing())
    monkeypatch.setattr(sys, "stdout", process.guarded(stream))
    ended = process.exit_status(lambda: print("fail") or process.NOT_MET)
    assert ended == (process.FAULT if code == errno.ENOSPC else process.NOT_MET)
    Failing.write = lambda self, data: len(data)  # so that the stream can be closed


@posix_only
@pytest.mark.slow
def test_a_closed_standard_output():
    shell = ["sh", "-c", '"$@" >&-', "sh"]
    ran = subprocess.run([*shell, *SIM, "check", "fails.json", *QUICK], capture_output=True)
    assert (ran.returncode, b"Traceback" in ran.stderr) == (1, False)


@pytest.mark.parametrize(
    "error", [KeyError("lost"), EOFError("lost"), pl.exceptions.PanicException("lost")]
)
def test_an_unexpected_exception_exits_3_and_names_its_details(cli, monkeypatch, error):
    failing_with(monkeypatch, error)
    ran = cli("run", DUEL)
    details = Path(re.search("are in (.*)", ran.err)[1]).read_text(encoding="utf-8")
    assert (ran.status, "Traceback" in ran.err, "Traceback" in details) == (3, False, True)
    assert type(error).__name__ in details


def test_a_broken_pipe_that_is_not_the_outputs_is_a_fault(cli, monkeypatch):
    failing_with(monkeypatch, BrokenPipeError(errno.EPIPE, "the cluster has gone"))
    assert cli("run", DUEL).status == 3


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        (["run", DUEL], " Give the same command again to go on."),
        (["pool", "3d6", "--out", "saved"], " Give the same command again to go on."),
        (["pool", "3d6"], ""),
    ],
)
def test_ctrl_c_promises_to_go_on_only_where_it_can(cli, monkeypatch, command, advice):
    failing_with(monkeypatch, KeyboardInterrupt())
    assert cli(*command) == (130, "", f"Interrupted.{advice}\n")


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "then"),
    [("sim.errors", "raise"), ("click", "raise"), ("numpy", "raise ImportError from None")],
)
def test_a_very_early_ctrl_c(module, then):
    code = CTRL_C_AT_AN_IMPORT.format(module=module, then=then)
    command = [sys.executable, "-c", code, "pool", "3d6"]
    ran = subprocess.run(command, capture_output=True, preexec_fn=heed_ctrl_c)
    assert (ran.returncode, ran.stderr.replace(b"Interrupted.\n", b"")) == (
        128 + signal.SIGINT,
        b"",
    )
