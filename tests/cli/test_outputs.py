"""One rule for every file that a command writes, and what `check` leaves for a CI server."""

import random
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

import sim
from tests.support import refusal, write

GAME = """include: foes.csv
fight: {heroes: rat, foes: rat}
expect: {win: 1%..}
builds: {for: rat, named: {bare: {armor: none}, clad: {armor: plate}}}
parties: {size: 1, from: [rat, bat]}
ratings: {monsters: [bat], sizes: [1]}
"""
FOES = "name,dice\nrat,1\nbat,1\n"
TUNING = "--sweep combatants.bat.dice=1,2 --trials 100"
# Each command, with a file that it writes.
WRITERS = [
    ("run game.yaml --trials 100 --csv", "a.csv"),
    ("pool 2d6 --trials 100 --csv", "a.csv"),
    ("rulings game.yaml --trials 100 --csv", "a.csv"),
    ("compare game.yaml --trials 100 --csv", "a.csv"),
    ("parties game.yaml --trials 100 --csv", "a.csv"),
    (f"tune game.yaml {TUNING} --csv", "a.csv"),
    (f"balance game.yaml {TUNING} --csv", "a.csv"),
    ("diff game.yaml game.yaml --trials 100 --csv", "a.csv"),
    ("show saved --csv", "a.csv"),
    ("check game.yaml --method exact --junit", "a.xml"),
    pytest.param("ratings game.yaml --trials 100 --csv", "a.csv", marks=pytest.mark.slow),
    pytest.param("report saved --html", "a.html", marks=pytest.mark.slow),
]
STRANGERS = [
    FOES.encode("utf-8-sig"),
    b"method,trials\nby hand,12\n",
    "method,trials,notes\r\nsample,100,edited in a spreadsheet\r\n".encode("utf-8-sig"),
    b'<?xml version="1.0"?>\n<testsuites name="pytest"/>',
    b"<html><p>Made with Wildkeep</p></html>",
]


@pytest.fixture(autouse=True)
def game(here):
    write("foes.csv", FOES)
    write("game.yaml", GAME)
    sim.run("game.yaml", sweep="combatants.rat.dice=1,2", trials=100, out="saved")


@pytest.mark.parametrize(("command", "name"), WRITERS)
def test_no_command_replaces_a_file_that_it_did_not_write_unless_forced(cli, command, name):
    chance, arguments = random.Random(command), [*command.split(), name]
    for content in (*STRANGERS, *(chance.randbytes(chance.randint(1, 200)) for _ in range(3))):
        write(name, content)
        ran = cli(*arguments)
        assert (ran.status, Path(name).read_bytes()) == (2, content)
        assert "--force" in ran.err
    assert cli(*arguments, "--force").status in (0, 1)
    assert Path(name).read_bytes() != content
    assert cli(*arguments).status in (0, 1)  # Now the file is its own.


@pytest.mark.parametrize(
    "command", ["run game.yaml", "diff game.yaml game.yaml", "show saved", "diff saved saved"]
)
@pytest.mark.parametrize("name", ["foes.csv", "saved/../foes.csv", "link.csv"])
def test_an_input_is_never_replaced(cli, command, name):
    Path("link.csv").hardlink_to("foes.csv")
    ran = cli(*command.split(), "--csv", name, "--force")
    assert (ran.status, Path(name).read_text()) == (2, FOES)
    assert "is an input" in ran.err


@pytest.mark.parametrize("name", ["saved/run.json", "saved/summary.parquet", "game.yaml"])
def test_a_report_replaces_no_input(cli, name):
    before = Path(name).read_bytes()
    assert cli("report", "saved", "--html", name, "--force").status == 2
    assert "is an input" in refusal(name, sim.open_result("saved").report, force=True)
    assert Path(name).read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["win-by-axis-1.png", "win-by-axis-1.svg"])
def test_pictures_follow_the_rule_too(cli, name):
    command, mine = ["report", "saved", "--images", "art"], write(f"art/{name}", "my drawing")
    assert (cli(*command).status, mine.read_text()) == (2, "my drawing")
    assert not Path("saved/report.html").exists()
    assert [cli(*command, "--force").status, cli(*command).status] == [0, 0]


def test_playing_again_keeps_a_table_that_was_put_in_the_folder(cli):
    mine = Path("saved/steps.parquet")
    pl.DataFrame({"mine": [1]}).write_parquet(mine)
    cli("run", "game.yaml", "--trials", 10, "--out", "saved", "--force")
    assert pl.read_parquet(mine).columns == ["mine"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("empty", "no file"), ("game.yaml --trials none", "--trials"), ("", "FILE")],
)
def test_the_junit_file_tells_of_a_check_that_could_not_start(cli, arguments, cause):
    Path("empty").mkdir()
    assert cli("check", "game.yaml", "--method", "exact", "--junit", "a.xml").status == 0
    assert cli("check", *arguments.split(), "--junit", "a.xml").status == 2
    root = ElementTree.parse("a.xml").getroot()
    assert (root.get("tests"), root.get("errors")) == ("1", "1")
    assert cause in root.find(".//error").get("message")


def test_the_junit_file_does_not_pass_while_the_check_runs(cli, monkeypatch):
    """So a check that is killed leaves no passing file behind."""
    cli("check", "game.yaml", "--method", "exact", "--junit", "a.xml")
    seen = []

    def look(*_):
        seen.append(ElementTree.parse("a.xml").getroot().get("errors"))
        raise KeyboardInterrupt

    monkeypatch.setattr("sim.studies.check.check_each", look)
    assert (cli("check", "game.yaml", "--junit", "a.xml").status, seen) == (130, ["1"])


def test_each_file_is_a_junit_class_of_its_own(cli):
    write("v1.2/big.fight.yaml", "pool: 2d6")
    cli("check", "game.yaml", "v1.2", "--method", "exact", "--junit", "a.xml")
    classes = {case.get("classname") for case in ElementTree.parse("a.xml").iter("testcase")}
    assert classes == {"game", "v1_2.big_fight"}


@pytest.mark.parametrize("command", ["check typo.yaml", "diff game.yaml typo.yaml"])
def test_a_markdown_summary_has_the_cause_of_an_invalid_file(cli, command):
    write("typo.yaml", "fihgt: {}")
    ran = cli(*command.split(), "--format", "markdown")
    assert ran.status == 2
    assert "did you mean 'fight'" in ran.out


def test_a_markdown_summary_is_capped_and_keeps_its_total(cli, monkeypatch):
    monkeypatch.setattr("sim.cli.output.MARKDOWN_BYTES", 300, raising=False)
    for number in range(20):
        write(f"many/{number}.yaml", "pool: 2d6")
    ran = cli("check", "many", "--format", "markdown")
    assert len(ran.out) < 600
    assert ran.out.count("The rest is left out") == 1
    assert ran.out.splitlines()[-1].startswith("Total of 20 scenarios")
