"""However a run breaks off, the same command ends with the tables of an unbroken one."""

import errno
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import sim
from sim.execution.progress import watched
from sim.store import files
from tests.support import DUEL, EXAMPLES, SIM, assert_same_tables, heed_ctrl_c, refusal

needs_posix = pytest.mark.skipif(os.name != "posix", reason="it uses signals or limits")

SWEEP = "fight.foes.goblin=1..3"
LONG = ["run", DUEL, "--sweep", SWEEP, "--trials", "25M", "--out", "long", "--threads", "1"]


@pytest.fixture(scope="module")
def unbroken():
    return sim.run(DUEL, sweep=SWEEP, trials="25M")


@contextmanager
def interrupted_after(jobs):
    seen = set()

    def watch(done, total, stage):
        if done and stage.startswith(("Rolling", "Solving")):
            seen.add((done, stage))
        if len(seen) > jobs:
            raise KeyboardInterrupt

    with watched(watch), pytest.raises(KeyboardInterrupt):
        yield


@pytest.mark.parametrize(("blow", "status"), [(signal.SIGINT, 130), (9, -9)])
@pytest.mark.slow
@needs_posix
def test_a_signal(cli, unbroken, blow, status):
    with subprocess.Popen([*SIM, *LONG], stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c) as run:
        while run.poll() is None and not list(Path("long").glob("unfinished/counts-*")):
            time.sleep(0.01)
        run.send_signal(blow)
        assert b"Traceback" not in run.stderr.read()
    assert run.returncode == status
    assert "incomplete" in refusal("long", sim.open_result)
    assert "Resuming" in cli(*LONG).err
    assert_same_tables(sim.open_result("long"), unbroken)
    assert not Path("long/unfinished").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        ["compare", EXAMPLES / "fighter-builds.yaml", "--round-robin", "--trials", "400k"],
        ["rulings", DUEL, "--set", "fight.foes.goblin=3", "--trials", "1M"],
        ["diff", DUEL, EXAMPLES / "party-fight.yaml", "--sweep", SWEEP, "--trials", "3M"],
    ],
    ids=lambda command: command[0],
)
def test_every_study_goes_on_after_a_kill(cli, command):
    broken = [*command, "--out", "broken", "--threads", "1"]
    with subprocess.Popen([*SIM, *broken], stdout=subprocess.DEVNULL) as run:
        while run.poll() is None and not list(Path("broken").glob("unfinished/counts-*")):
            time.sleep(0.01)
        run.kill()
    assert "incomplete" in refusal("broken", sim.open_result)
    assert "Resuming" in cli(*broken).err
    cli(*command, "--out", "whole")
    assert_same_tables(sim.open_result("broken"), sim.open_result("whole"))


@pytest.mark.parametrize(
    ("study", "options"),
    [
        (sim.run, {"trials": 400_000, "save_trials": True}),
        (sim.run, {"precision": "0.2%"}),
        (sim.run, {"method": "exact", "sweep": [SWEEP, "combatants.Varl.dice=1..20"]}),
        (sim.run, {"trials": 400_000, "force": True}),
        (sim.tune, {"goal": "win=53%..", "trials": 640_000}),
    ],
)
@pytest.mark.slow
def test_two_interruptions(study, options):
    options = {"sweep": SWEEP, "threads": 1} | options
    for jobs in (0, 1):
        with interrupted_after(jobs):
            study(DUEL, out="broken", **options)
    resumed, whole = (study(DUEL, out=out, **options) for out in ("broken", "whole"))
    assert_same_tables(resumed, whole)
    if "save_trials" in options:
        assert resumed.trials.collect().equals(whole.trials.collect())


@pytest.mark.parametrize("part", ["unfinished/counts-000000-*", "trials/part-000000*"])
def test_a_damaged_part_is_played_again(part):
    options = {"trials": 600_000, "save_trials": True, "threads": 1}
    for _ in range(2):
        with interrupted_after(0):
            sim.run(DUEL, out="broken", **options)
    next(Path("broken").glob(part)).write_bytes(b"PAR1")
    resumed, whole = (sim.run(DUEL, out=out, **options) for out in ("broken", "whole"))
    assert_same_tables(resumed, whole)
    assert resumed.trials.collect().equals(whole.trials.collect())


@pytest.mark.parametrize("writes", range(1, 5))
def test_a_disk_that_fills_at_any_write(cli, monkeypatch, writes):
    room, publish = iter(range(writes)), files.publish

    def fill_up(path):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        publish(path)

    command = ["run", DUEL, "--trials", 5000, "--out", "full"]
    with monkeypatch.context() as patch:
        patch.setattr(files, "publish", fill_up)
        ran = cli(*command)
    assert (ran.status, "No space left" in ran.err) == (3, True)
    assert "incomplete" in refusal("full", sim.open_result)
    assert cli(*command).status == 0
    assert_same_tables(sim.open_result("full"), sim.run(DUEL, trials=5000))


@pytest.mark.slow
@needs_posix
def test_a_file_of_trials_that_cannot_grow(cli):
    import resource

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    whole = sim.run(DUEL, save_trials=True, out="whole")
    command = ["run", DUEL, "--save-trials", "--out", "full"]
    ran = subprocess.run([*SIM, *command], capture_output=True, preexec_fn=small_files)
    assert (ran.returncode, b"Traceback" in ran.stderr) == (3, False)
    assert cli(*command).status == 0
    assert sim.open_result("full").trials.collect().equals(whole.trials.collect())
