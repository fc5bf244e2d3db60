"""--watch, in this process: each time that it starts to wait, the test makes its next edit."""

import re
import shutil
import threading
from pathlib import Path

import pytest

import sim
from sim import api
from sim.cli import watch
from tests.support import write

GAME = """include: [lib/foes.yaml]
combatants: {hero: {dice: 3}}
fight: {heroes: hero, foes: rat}
expect: {win: 50%..}
builds: {for: hero, named: {light: {armor: none}, heavy: {armor: plate}}}
"""
EXACT = ["--method", "exact"]


def rat(dice):
    return f"combatants: {{rat: {{dice: {dice}}}}}\n"


def win_against(dice):
    sets = {"combatants.rat.dice": dice}
    return sim.run("game.yaml", set=sets, method="exact").summary["win"][0]


def save_by_renaming(name, text):
    write(f"{name}.tmp", text).replace(name)


@pytest.fixture
def watching(cli, monkeypatch):
    write("game.yaml", GAME)
    write("lib/foes.yaml", rat(1))
    really_wait = watch._wait_for_change

    def run(command, *edits):
        left = list(edits)

        def wait(*arguments):
            if not left:
                raise KeyboardInterrupt
            threading.Timer(0.02, left.pop(0)).start()
            return really_wait(*arguments)

        monkeypatch.setattr(watch, "_wait_for_change", wait)
        ran = cli(*command, *EXACT, "--watch")
        assert ran.status == 130
        return ran

    return run


def wins(ran):
    return [float(win) for win in re.findall(r'"win": ([\d.e-]+)', ran.out)]


@pytest.mark.slow
def test_it_survives_a_broken_file_and_editors_that_rename(watching):
    ran = watching(
        ["run", "game.yaml", "--format", "json", "--out", "saved"],
        lambda: save_by_renaming("lib/foes.yaml", rat(2)),
        lambda: save_by_renaming("lib/foes.yaml", "combatants: {rat: [\n"),
        Path("lib/foes.yaml").unlink,
        lambda: save_by_renaming("lib/foes.yaml", rat(4)),
    )
    assert wins(ran) == [win_against(dice) for dice in (1, 2, 4)]
    assert "foes.yaml:" in ran.err
    assert sim.open_result("saved").summary["win"][0] == win_against(4)


def test_it_follows_a_new_include(watching):
    write("other/foes.yaml", rat(2))
    ran = watching(
        ["run", "game.yaml", "--format", "json"],
        lambda: save_by_renaming("game.yaml", GAME.replace("lib/", "other/")),
        lambda: save_by_renaming("other/foes.yaml", rat(3)),
    )
    assert wins(ran) == [win_against(dice) for dice in (1, 2, 3)]


def test_it_replaces_no_run_but_its_own(watching):
    sim.run({"pool": "3d6"}, method="exact", out="saved")
    edit = lambda: save_by_renaming("lib/foes.yaml", rat(2))  # noqa: E731
    watching(["run", "game.yaml", "--out", "saved"], edit)
    assert sim.open_result("saved").info["question"] == "pool"


@pytest.mark.parametrize(("command", "answer"), [("check", "Of 1 range"), ("compare", "The best")])
def test_other_commands_watch_too(watching, command, answer):
    ran = watching([command, "game.yaml"], lambda: save_by_renaming("lib/foes.yaml", rat(5)))
    first, second = ran.out.split(answer)[1:]
    assert set(re.findall(r"[\d.]+%", first)) != set(re.findall(r"[\d.]+%", second))


def test_a_save_during_an_answer_is_not_lost(watching, monkeypatch):
    def run_then_save(*arguments, **options):
        monkeypatch.setattr(api, "ask", run)
        result = run(*arguments, **options)
        save_by_renaming("lib/foes.yaml", rat(2))
        return result

    run = api.ask
    monkeypatch.setattr(api, "ask", run_then_save)
    ran = watching(["run", "game.yaml", "--format", "json"], lambda: None)
    assert wins(ran) == [win_against(1), win_against(2)]


def test_it_survives_a_folder_that_goes_during_an_answer(watching, monkeypatch):
    def run_then_remove(*arguments, **options):
        monkeypatch.setattr(api, "ask", run)
        result = run(*arguments, **options)
        shutil.rmtree("lib")
        return result

    run = api.ask
    monkeypatch.setattr(api, "ask", run_then_remove)
    edits = (lambda: None, lambda: save_by_renaming("lib/foes.yaml", rat(2)))
    ran = watching(["run", "game.yaml", "--format", "json"], *edits)
    assert wins(ran) == [win_against(1), win_against(2)]
