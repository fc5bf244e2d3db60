import csv
import io
import json
import os
import subprocess
import sys
from contextlib import suppress

import pytest

import sim
from sim.cli.main import cli as group
from tests.support import DUEL, EXAMPLES, SIM, fight, write

QUICK = ["--trials", "2000"]


def on_a_terminal(*arguments, **environment):
    ours, theirs = pytest.importorskip("pty", exc_type=ImportError).openpty()
    environment = os.environ | {"TERM": "xterm-256color", "NO_COLOR": ""} | environment
    with subprocess.Popen([*SIM, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal with an error.
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    return shown.decode()


def test_run_prints_the_answer_and_what_it_rests_on(cli):
    ran = cli("run", DUEL, *QUICK)
    for part in (
        "Varl beats goblin",
        "95% interval",
        "What it costs",
        "How long it lasts",
        "█",
        "defends per_turn",
        "target spread",
        f"Saved in results{os.sep}varl-vs-goblin-",
    ):
        assert part in ran.out
    assert (ran.status, ran.err, "\x1b" in ran.out) == (0, "", False)


def test_show_prints_the_same_again(cli):
    assert (
        cli("run", DUEL, *QUICK, "--out", "saved").out
        == cli("show", "saved").out + "Saved in saved\n"
    )


def test_json_and_csv_are_the_summary_and_nothing_else(cli):
    command = ["run", DUEL, *QUICK, "--sweep", "combatants.Varl.armor=none,plate", "--format"]
    rows = sim.run(
        DUEL, trials=2000, sweep={"combatants.Varl.armor": ["none", "plate"]}
    ).summary.to_dicts()
    assert json.loads(cli(*command, "json").out) == rows
    table = csv.DictReader(io.StringIO(cli(*command, "csv").out))
    assert [float(row["win"]) for row in table] == [row["win"] for row in rows]


def test_pool_says_what_is_really_rolled(cli):
    assert "7d6, lowest 4" in cli("pool", "--roll", 1, "--keep", 4, *QUICK).out


def test_the_kannagara_table_in_markdown(cli):
    ran = cli(
        "pool", "--roll", "1..10", "--keep", "1..10", "--method", "exact", "--format", "markdown"
    )
    rows = [line.split(" | ") for line in ran.out.splitlines() if line.startswith("|")]
    assert (len(rows), rows[2 + 6][4], rows[2][4]) == (12, "18.40", "9.60")


def test_a_big_sweep_prints_a_digest(cli):
    ran = cli("pool", "3d6", "--difficulty", "1..2000", "--trials", 10)
    assert "2,000 cells" in ran.out
    assert len(ran.out.splitlines()) < 40


@pytest.mark.parametrize(
    "command",
    [
        ["run", "gone.yaml"],
        ["run"],
        ["pool", "7x4"],
        ["show", "."],
        ["run", DUEL, "--trials", "many"],
        ["report", "."],
    ],
)
def test_bad_input_exits_2(cli, command):
    ran = cli(*command)
    assert (ran.status, ran.out, bool(ran.err)) == (2, "", True)


def test_init_overwrites_nothing(cli):
    mine = write("my game/library/bestiary.yaml", "# mine")
    assert "Kept your" in cli("init", "my game").out
    assert mine.read_text() == "# mine"
    assert cli("run", "my game/force-a-door.yaml", *QUICK).status == 0


@pytest.mark.parametrize("name", group.commands)
def test_help_has_an_example(cli, name):
    assert f"\n    sim {name} " in cli(name, "--help").out


@pytest.mark.slow
def test_help_imports_nothing_heavy():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", *SIM[1:], "--help"], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numba", "polars", "pyarrow"}


@pytest.mark.slow
def test_shell_completion():
    asking = {"_SIM_COMPLETE": "bash_complete", "COMP_WORDS": "sim rul", "COMP_CWORD": "1"}
    assert (
        subprocess.run(SIM, env=os.environ | asking, capture_output=True).stdout.strip()
        == b"plain,rulings"
    )


@pytest.mark.slow
def test_colour_and_no_color():
    grid = ["pool", "--roll", "1..2", "--keep", "1..2", *QUICK]
    assert ";48;" in on_a_terminal(*grid)
    assert ";48;" not in on_a_terminal(*grid, NO_COLOR="1")


@pytest.mark.slow
def test_a_narrow_terminal_loses_no_number(cli):
    command = ["run", EXAMPLES / "how-many-goblins.yaml", *QUICK]
    wide, narrow = cli(*command).out, on_a_terminal(*command, COLUMNS="40", TERM="dumb", LINES="25")
    assert all(word in narrow for word in wide.split() if word.endswith("%"))
    assert max(len(line) for line in narrow.splitlines() if "%" in line) <= 40


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
@pytest.mark.slow
def test_a_console_that_is_not_utf_8(encoding):
    command = [*SIM, "run", DUEL, *QUICK, "--set", "name=小鬼"]
    ran = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": encoding}, capture_output=True
    )
    assert (ran.returncode, ran.stderr) == (0, b"")
    assert ran.stdout.startswith(b"\\u5c0f\\u9b3c") and b"####" in ran.stdout


def test_the_footer_names_the_tactics_that_each_step_played(cli):
    steps = [{"foes": "foe"}, {"rest": 1}, {"foes": "foe", "tactics": {"foes": "random"}}]
    adventure = {"heroes": "hero", "tactics": {"heroes": "weakest"}, "steps": steps}
    scenario = {"combatants": fight()["combatants"], "adventure": adventure}
    out = cli("run", write("a.json", json.dumps(scenario)), "--trials", 100).out
    assert "in step 1: heroes target weakest, foes target spread." in out
    assert "in step 3: heroes target spread, foes target random." in out


def test_the_public_names_include_every_released_one():
    assert all(getattr(sim, name) for name in sim.__all__)
    released = (
        "Replay Result ScenarioError __version__ compare diff open_result replay rulings run tune"
    )
    assert set(released.split()) <= set(sim.__all__)


def test_a_difficulty_that_reads_as_thousands_is_refused(cli):
    ran = cli("pool", "400d6", "--difficulty", "1,500", *QUICK)
    assert (ran.status, "1500" in ran.err) == (2, True)
    ran = cli("pool", "3d6", "--difficulty", "6,10,14", *QUICK, "--format", "json")
    assert [row["pool.difficulty"] for row in json.loads(ran.out)] == [6, 10, 14]
