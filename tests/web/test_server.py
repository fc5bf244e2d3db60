"""The workbench's guards and limits. Every request goes to a server that the test started."""

import json
import threading
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from sim import api
from tests.support import write

GAME = "combatants: {rat: {dice: 1}}\nfight: {heroes: rat, foes: rat}\n"
PRIVATE = "combatants: {private_name: {dice: 1}}\n"


@pytest.fixture
def workbench(serve):
    write("game/game.yaml", GAME)
    write("private.yaml", PRIVATE)
    return serve()


def send(workbench, route, body=None, prefix=None, **headers):
    connection = HTTPConnection("127.0.0.1", workbench.port, timeout=60)
    path = (prefix or urlsplit(workbench.address).path) + route
    data = None if body is None else json.dumps({"scenario": "game.yaml", **body})
    headers["Content-Type"] = "application/json"
    connection.request("POST" if data else "GET", path, data, headers)
    return connection.getresponse()


def draft(text, name="game.yaml", base=GAME):
    return {"drafts": {name: {"base": base, "text": text}}}


def test_it_listens_on_the_loopback_address_alone(workbench):
    assert workbench.server.socket.getsockname()[0] == "127.0.0.1"
    assert send(workbench, "").status == 200


@pytest.mark.parametrize(
    "how",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "other.example"},
        {"Host": "127.0.0.1"},
        {"prefix": "/"},
        {"prefix": "/another-token/"},
    ],
)
def test_only_its_own_page_is_answered(workbench, how):
    assert send(workbench, "", **how).status == 403
    assert send(workbench, "save", draft("# new\n"), **how).status == 403
    assert Path("game/game.yaml").read_text() == GAME
    assert send(workbench, "save", draft("# new\n")).status == 200
    assert Path("game/game.yaml").read_text() == "# new\n"


@pytest.mark.parametrize(
    "name", ["../private.yaml", "absolute", "link.yaml", "notes.txt", ".hidden/a.yaml"]
)
def test_a_path_that_is_not_the_games_is_refused(workbench, here, name):
    name = str(here / "private.yaml") if name == "absolute" else name
    if name == "link.yaml":
        Path("game/link.yaml").symlink_to(here / "private.yaml")
    for route in ("live", "sync", "knobs", "replay"):
        assert send(workbench, route, {"scenario": name}).status == 403
    assert send(workbench, "save", draft("# new\n", name, PRIVATE)).status == 403
    assert send(workbench, "../private.yaml").status == 404
    assert Path("private.yaml").read_text() == PRIVATE


def test_a_file_outside_is_read_only_if_the_saved_game_includes_it(workbench):
    text = "include: ../private.yaml\n" + GAME
    refusal = send(workbench, "knobs", draft(text)).read().decode()
    assert "outside the game's folder" in refusal
    assert "private_name" not in refusal
    write("game/game.yaml", text)
    assert "private_name" in send(workbench, "knobs", {}).read().decode()


def test_too_many_cells_are_refused(workbench):
    axes = ["combatants.rat.dice=1..200", "combatants.rat.armor=0..200"]
    answer = send(workbench, "study", {"study": "run", "options": {}, "axes": axes})
    assert "40,200 cells are too many" in answer.read().decode()


@pytest.mark.parametrize("how", ["hanging up", "asking again"])
def test_a_long_study_leaves_the_page_working_and_is_cancelled_by(workbench, monkeypatch, how):
    ended, ask = threading.Event(), api.ask

    def asking(*arguments, **options):
        try:
            return ask(*arguments, **options)
        finally:
            if options["trials"] == "100B":
                ended.set()

    monkeypatch.setattr(api, "ask", asking)
    endless = send(workbench, "study", {"study": "run", "options": {"trials": "100B"}})
    assert "progress" in json.loads(endless.readline())
    assert send(workbench, "knobs", {}).status == 200
    assert not ended.is_set()
    if how == "hanging up":
        endless.close()
    else:
        send(workbench, "study", {"study": "run", "options": {"trials": 10}}).read()
    assert ended.wait(60)


def test_a_port_that_is_taken_is_a_clear_error(workbench, cli):
    ran = cli("serve", "game", "--no-browser", "--port", workbench.port)
    assert (ran.status, f"cannot listen on port {workbench.port}" in ran.err) == (3, True)
