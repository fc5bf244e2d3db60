import os
import shutil
import signal
import subprocess
import sys

import pytest

import sim
from sim.engine import jit
from tests.support import DUEL, EXAMPLES, ROOT, SIM

OVERRUN = """
import numba, numpy
from sim.engine.lanes.machine import copy
numba.njit(lambda short, long: copy(short, long))(numpy.zeros(1), numpy.zeros(2))
"""


def test_the_kernels_stay_in_bounds():
    checking = {"env": os.environ | {"NUMBA_BOUNDSCHECK": "1"}, "cwd": ROOT, "capture_output": True}
    assert b"IndexError" in subprocess.run([sys.executable, "-c", OVERRUN], **checking).stderr
    tests = [f"tests/engine/test_{name}.py" for name in ("agreement", "sizes", "pools")]
    quick = ["-q", "-p", "no:cacheprovider", "-k", "not rule_book"]
    ran = subprocess.run([sys.executable, "-m", "pytest", *quick, *tests], **checking)
    assert ran.returncode == 0, ran.stdout.decode()


@pytest.mark.parametrize("dice", [9, 200], ids=["narrow lanes", "wide lanes"])
def test_a_new_scenario_in_a_new_process_compiles_nothing(dice):
    sim.run(DUEL, trials=10)
    changes = ["--set", f"combatants.skeleton.dice={dice}", "--trials", "10"]
    command = [*SIM, "run", EXAMPLES / "barrow-adventure.yaml", *changes]
    ran = subprocess.run(command, capture_output=True, check=True)
    assert b"Compiling" not in ran.stderr


def test_the_first_compile_says_so(here):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(here)}
    apart = {"env": environment, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([*SIM, "run", DUEL], **apart) as first:
        said = first.stderr.readline()
        os.killpg(first.pid, signal.SIGKILL)
    assert said.startswith(b"Compiling the dice kernels")


def test_an_edit_to_any_engine_file_or_a_flag_changes_the_cache(here, monkeypatch):
    shutil.copytree(ROOT / "sim" / "engine", "engine")
    monkeypatch.setattr(jit, "__file__", str(here / "engine" / "jit.py"))
    monkeypatch.setattr(jit, "source_hash", jit.source_hash.__wrapped__)
    names = [jit.cache_name()]
    with (here / "engine" / "lanes" / "machine.py").open("a") as callee:
        callee.write("# edited\n")
    names.append(jit.cache_name())
    monkeypatch.setenv("NUMBA_LOOP_VECTORIZE", "0")
    assert len({*names, jit.cache_name()}) == 3
