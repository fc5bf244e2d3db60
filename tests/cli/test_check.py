"""`sim check` of folders, and its JUnit file."""

import json
from xml.etree import ElementTree

import pytest

import sim
from tests.support import fight, refusal, write

COIN = "pool: {dice: 1d2, difficulty: 2}\nexpect: {success: %s}\n"
EXACT = ("--method", "exact")


@pytest.fixture(autouse=True)
def game(here):
    write("game/fair.yaml", COIN % "40%..60%")
    write("game/deep/loaded.yml", COIN % "60%..")
    write("game/monsters.yaml", "combatants: {orc: {dice: 3}}")
    write("game/mkdocs.yml", "site_name: Our game")
    write("game/.hidden/broken.yaml", "pool: 7x4")


def test_a_folder_ends_with_a_total(cli):
    ran = cli("check", "game", *EXACT)
    assert ran.status == 1
    assert ran.out.splitlines()[-1] == (
        "Total of 2 scenarios with 2 ranges: 1 pass, 1 fail. Look at game/deep/loaded.yml. "
        "Passed over 2 files with no question."
    )
    rows = json.loads(cli("check", "game", *EXACT, "--format", "json").out)
    assert [row["verdict"] for row in rows] == ["fail", "pass"]


@pytest.mark.parametrize("text", ["fihgt: {heroes: a, foes: b}", "pool: [", "expect: {win: 5%..}"])
def test_a_file_that_may_have_meant_to_ask_is_not_passed_over(cli, text):
    write("game/typo.yaml", text)
    ran = cli("check", "game", *EXACT)
    assert (ran.status, "1 pass, 1 fail, 1 invalid" in ran.out) == (2, True)
    assert "typo.yaml" in refusal("game", sim.check, method="exact")


@pytest.mark.parametrize("file", ["loaded.yaml", "beasts.csv", "beasts.xlsx"])
def test_a_file_that_git_lfs_has_not_fetched_is_no_pass(cli, file):
    write(f"fetched/{file}", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\n")
    include = "" if file.endswith(".yaml") else f"include: {file}\n"
    write("fetched/fair.yaml", include + COIN % "40%..60%")
    ran = cli("check", "fetched", *EXACT)
    assert (ran.status, "git lfs pull" in ran.out + ran.err) == (2, True)


def test_no_question_at_all_is_no_pass(cli):
    assert cli("check", "game/monsters.yaml").status == 2
    assert cli("check", "game/monsters.yaml", "game/fair.yaml", *EXACT).status == 0


def test_from_python():
    result = sim.check("game", method="exact")
    assert not result.info["met"]
    assert result.tables["goals"].select("file", "value", "verdict").rows() == [
        ("game/deep/loaded.yml", 0.5, "fail"),
        ("game/fair.yaml", 0.5, "pass"),
    ]
    write("game/table.yaml", "pool: 3k2\nsweep: {pool.difficulty: 1..2}")
    assert "game/table.yaml" in sim.check("game", method="exact")._repr_html_()
    assert sim.check(["game/fair.yaml"], method="exact").info["met"]


def test_sections_without_ranges_are_named():
    scenario = fight(parties={"size": 1, "from": ["hero"]}, ratings={"monsters": ["foe"]})
    said = " ".join(sim.check(scenario).findings)
    assert "parties were not played" in said
    assert "ratings were not played" in said


def test_junit_keeps_names_as_text(cli):
    name = '<b a="1">&amp;]]> =Été'
    write("game/foes.csv", 'name,dice\nhero,1\n"{}",9\n'.format(name.replace('"', '""')))
    question = "fight: {heroes: hero, foes: hero}\nsweep: {fight.foes: {file: foes.csv}}\n"
    write("game/duel.yaml", "include: foes.csv\nexpect: {win: 10%..}\n" + question)
    write("game/typo.yaml", "pool: 7x4")
    assert cli("check", "game", *EXACT, "--junit", "out/checks.xml").status == 2
    root = ElementTree.parse("out/checks.xml").getroot()
    assert [root.get(count) for count in ("tests", "failures", "errors")] == ["8", "2", "1"]
    (failed,) = root.findall("testsuite[@name='game/duel.yaml']/testcase[failure]")
    assert name in failed.get("name")
    assert failed.find("failure").get("message").endswith("expected 10%..")


def test_a_bare_junit_does_not_cost_a_scenario(cli):
    ran = cli("check", "--junit", "game/fair.yaml", "game/deep")
    assert (ran.status, "must end in .xml" in ran.err) == (2, True)
