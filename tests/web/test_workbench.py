"""A designer's jobs in a real browser, with the page's figures held to the command line's."""

import json
import re
import shlex
import subprocess
from contextlib import chdir, contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from sim.wording import percent, points
from tests.support import SIM, write
from tests.web.conftest import TRIALS

pytestmark = pytest.mark.slow
expect.set_options(timeout=45_000)

GAME = """# Our first fight
include: lib/foes.yaml

combatants:
  Varl:
    dice: 3           # also his hit points
    armor: leather

fight:
  heroes: Varl
  foes: goblin
"""
FOES = "combatants:\n  goblin: {dice: 2, armor: leather}  # weak\n"
NO_CHARTS = {"body": "vegaEmbed = () => ({finalize() {}})", "content_type": "text/javascript"}


@pytest.fixture(scope="module")
def profile(browser):
    """The tests can share one, since the page stores its drafts by the game's folder."""
    with browser.new_context(viewport={"width": 1100, "height": 600}) as context:
        context.new_page()  # It keeps the window open, as a new window is costly.
        yield context


@pytest.fixture
def charts():
    """A test that asks for this has its charts drawn. That takes most of the browser's time."""


@pytest.fixture
def tab(profile, request):
    """Opens tabs. An error in a page, or a request to elsewhere, fails the test."""
    write("game/game.yaml", GAME)
    write("game/lib/foes.yaml", FOES)
    trouble = []

    def open_tab(address):
        page = profile.new_page()
        page.on("pageerror", trouble.append)
        page.on("request", lambda r: r.url.startswith(address) or trouble.append(r.url))
        if "charts" not in request.fixturenames:
            page.route("**/vega.js", lambda route: route.fulfill(**NO_CHARTS))
        page.goto(address)
        return page

    yield open_tab
    for page in profile.pages[1:]:
        page.close()
    assert trouble == []


@pytest.fixture
def page(tab, serve):
    return tab(serve("game/game.yaml").address)


def settled(page):
    expect(page.locator("body")).to_have_attribute("data-state", "done")
    return page


def knob(page, name):
    return page.get_by_label(name, exact=True)


def turn(page, name, value):
    knob(page, name).fill(str(value))
    knob(page, name).press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def save(page):
    press(page, "Save")
    expect(page.locator("#save")).to_be_disabled()


def has_text(page, text):
    expect(page.locator("#yaml")).to_have_value(re.compile(re.escape(text)))


def shows_win(page, cli, *options):
    ran = cli("run", "game/game.yaml", *options, "--trials", TRIALS, "--format", "json")
    (row,) = json.loads(ran.out)
    expect(page.locator(".figure.main")).to_have_text(
        re.compile(f"^win[^0-9]*{percent(row['win'])}.*{TRIALS:,} trials$")
    )
    return row["win"]


@contextmanager
def held_back(page, route):
    """The page gets no answer to its next request on this route until the block ends."""
    held = []
    page.route(f"**/{route}", lambda request: held.append(request), times=1)
    yield
    held[0].continue_()


def test_turning_knobs_saving_and_undoing(page, cli):
    before = shows_win(page, cli)
    turn(page, "goblin dice", 4)
    knob(page, "Varl armor").select_option("chain")
    changes = ["--set", "combatants.goblin.dice=4", "--set", "combatants.Varl.armor=chain"]
    after = shows_win(page, cli, *changes)
    expect(page.locator(".main .change")).to_contain_text(points(after - before))
    has_text(page, "armor: chain")
    assert Path("game/game.yaml").read_text() == GAME
    save(page)
    assert Path("game/game.yaml").read_text() == GAME.replace("leather", "chain")
    assert Path("game/lib/foes.yaml").read_text() == FOES.replace("2", "4")
    expect(page.locator(".main .change")).to_have_text("")
    press(page, "Undo")
    expect(knob(page, "Varl armor")).to_have_value("leather")
    save(page)
    assert Path("game/game.yaml").read_text() == GAME


def test_a_poll_that_ends_during_a_save_does_not_undo_it(page):
    def slowly(route):
        answer = route.fetch()
        page.wait_for_timeout(100)  # The files are written, and the page polls meanwhile.
        page.evaluate("() => dispatchEvent(new Event('focus'))")
        page.wait_for_timeout(200)
        route.fulfill(response=answer)

    turn(page, "Varl dice", 4)
    has_text(page, "dice: 4")
    page.route("**/save", slowly)
    with page.expect_response("**/save"):
        press(page, "Save")
    page.wait_for_timeout(300)
    expect(page.locator("#save")).to_be_disabled()
    has_text(page, "dice: 4")


def test_of_several_quick_changes_only_the_refused_one_is_put_back(page):
    settled(page)
    with held_back(page, "live"):
        turn(page, "goblin dice", 3)
        turn(page, "Varl dice", 500)
        knob(page, "Varl armor").select_option("chain")
        expect(page.locator("#figures")).to_have_class("old")
        expect(page.locator("#result")).to_have_class("old")
    has_text(page, "armor: chain")
    expect(page.locator("#notices")).to_contain_text("Not changed")
    expect(knob(page, "Varl dice")).to_have_value("3")
    expect(knob(page, "goblin dice")).to_have_value("3")
    expect(page.locator(".old")).to_have_count(0)


def test_two_axes_make_a_heat_map_that_can_be_taken_away(page, cli, charts):
    press(page, "Axis of Varl dice")
    press(page, "Axis of Varl armor")
    expect(page.locator("#win-map svg")).to_be_visible()
    settled(page)
    expect(page.locator(".report")).to_contain_text(f"{TRIALS:,} trials each")
    with page.expect_download() as table:
        page.get_by_role("link", name="summary.csv").click()
    command = shlex.split(page.locator(".take-away pre").inner_text())
    with chdir("game"):
        printed = cli(*command[1:], "--format", "csv").out
    assert Path(table.value.path()).read_text("utf-8-sig") == printed
    with page.expect_download() as report:
        page.get_by_role("link", name="report.html").click()
    assert 'id="win-map"' in Path(report.value.path()).read_text("utf-8")


def test_a_broken_file_is_mended_in_the_text(tab, serve, cli):
    write("game/game.yaml", GAME.replace("leather", "lether"))
    page = tab(serve("game/game.yaml").address)
    expect(page.locator("#notices")).to_contain_text("did you mean 'leather'")
    expect(page.locator("#gutter .wrong")).to_have_text("7")
    press(page, "game.yaml, line 7")
    page.keyboard.press("Shift+End")
    page.keyboard.type("    armor: plate")
    expect(knob(page, "Varl armor")).to_have_value("plate")
    expect(page.locator("#notices")).to_be_empty()
    save(page)
    shows_win(page, cli)


def test_an_edit_from_outside_is_merged_and_a_clash_is_shown(page):
    turn(page, "Varl dice", 4)
    has_text(page, "dice: 4")
    theirs = GAME.replace("leather", "plate")
    write("game/game.yaml", theirs)
    expect(knob(page, "Varl armor")).to_have_value("plate")
    expect(knob(page, "Varl dice")).to_have_value("4")
    write("game/game.yaml", theirs.replace("dice: 3", "dice: 5"))
    press(page, "Save")
    expect(page.locator("#notices")).to_contain_text("Not saved")
    expect(page.locator(".clash pre")).to_contain_text(["dice: 4", "dice: 5"])
    assert "dice: 5" in Path("game/game.yaml").read_text()
    press(page, "Keep my lines")
    expect(page.locator("#notices")).to_be_empty()
    save(page)
    assert Path("game/game.yaml").read_text() == theirs.replace("dice: 3", "dice: 4")


def test_two_tabs_keep_their_own_changes_and_see_each_others_saves(page, tab):
    turn(page, "Varl dice", 4)
    has_text(page, "dice: 4")
    other = tab(page.url.split("#")[0])
    expect(knob(other, "Varl dice")).to_have_value("3")
    turn(other, "Varl dice", 6)
    turn(other, "The fight foes: goblin", 2)
    has_text(other, "{goblin: 2}")
    save(other)
    page.bring_to_front()
    press(page, "Take the lines on disk")
    expect(knob(page, "Varl dice")).to_have_value("6")
    expect(knob(page, "The fight foes: goblin")).to_have_value("2")
    expect(page.locator("#save")).to_be_disabled()


def test_nothing_is_lost_when_the_server_is_killed(tab, serve):
    command = [*SIM, "serve", "game", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = tab(server.stdout.readline().split()[-1])
            page.get_by_role("link", name="game.yaml").click()
            turn(page, "Varl dice", 4)
            has_text(page, "dice: 4")
        finally:
            server.kill()
    expect(page.locator("#notices")).to_contain_text("The server has stopped")
    page.locator("#yaml").press("Control+End")
    page.keyboard.type("# later")
    assert Path("game/game.yaml").read_text() == GAME
    page = tab(serve("game", port=None).address)
    has_text(page, "# later")
    save(page)
    assert Path("game/game.yaml").read_text() == GAME.replace("3", "4") + "# later"


def test_what_balance_finds_is_applied_with_a_click(page, cli):
    press(page, "Axis of The fight foes: goblin")
    press(page, "Balance")
    page.get_by_label("goal").fill("win=5%..20%")
    page.get_by_role("combobox", name="play").select_option("as_written")
    press(page, "Ask")
    apply, warning = page.get_by_text("Apply what it found"), page.locator("#asking .warning")
    expect(apply).to_be_visible()
    turn(page, "Values of fight.foes.goblin", "1..4")
    expect(warning).to_have_text("The axes have changed since this answer.")
    apply.click()
    has_text(page, "{goblin: 2}")
    expect(warning).to_have_text("The game has changed since this answer.")
    assert 0.05 < shows_win(page, cli, "--set", "fight.foes.goblin=2") < 0.2


def test_a_study_shows_progress_and_can_be_cancelled(page, cli):
    press(page, "Run")
    finding = cli("run", "game/game.yaml").out.splitlines()[1]
    expect(page.locator(".report:not(.drawing)")).to_contain_text("1,000,000 trials")
    expect(page.locator(".report:not(.drawing) .finding").first).to_have_text(finding)
    page.get_by_label("trials").fill("10B")
    press(page, "Ask")
    expect(page.locator("progress")).to_be_visible()
    turn(page, "Varl dice", 4)
    has_text(page, "dice: 4")
    press(page, "Cancel")
    expect(page.locator("progress")).to_have_count(0)


def test_a_replay_steps_through_a_typical_loss(page, cli):
    told = cli("replay", "game/game.yaml", "--find", "loss", "--typical").out
    press(page, "Replay")
    press(page, "A typical loss")
    expect(page.locator(".story")).to_contain_text(told.splitlines()[0] + ": 1 of")
    faces = [die.get_attribute("aria-label") for die in page.locator(".die").all()]
    assert faces == " ".join(re.findall(r"rolls ([\d ]+):", told.split("Turn 2")[0])).split()
    press(page, "End")
    expect(page.locator(".story")).to_contain_text("Outcome: loss")


def test_a_new_game_by_keyboard_alone(tab, serve, cli):
    def tab_to(locator):
        expect(locator).to_be_visible()
        for _ in range(80):
            if locator.evaluate("(element) => element === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail("Tab never reaches it")

    Path("empty").mkdir()
    page = tab(serve("empty").address)
    tab_to(page.get_by_role("button", name="Start a new game"))
    page.keyboard.press("Enter")
    tab_to(knob(page, "Add to The fight foes"))
    page.keyboard.type("ogre")
    page.keyboard.press("Enter")
    has_text(page, "mighty:")
    tab_to(knob(page, "hero dice"))
    page.keyboard.press("ArrowUp")
    page.keyboard.press("ArrowUp")
    has_text(page, "hero:\n    dice: 5")
    assert list(Path("empty").iterdir()) == []
    page.keyboard.press("Control+s")
    expect(page.locator("#save")).to_be_disabled()
    assert "hero beats goblin x2 and ogre" in cli("run", "empty/game.yaml", "--trials", 9).out


def test_names_stay_text_and_a_phone_needs_no_sideways_scrolling(tab, serve, charts):
    name = '<img src=x onerror="alert(1)"></script> & co.'.replace('"', "'")
    crowd = {name: {"dice": 2}} | {f"monster {number}": {"dice": 1} for number in range(100)}
    fight = {"heroes": name, "foes": "monster 1"}
    write("game/odd.json", json.dumps({"name": name, "combatants": crowd, "fight": fight}))
    page = tab(serve("game/odd.json").address)
    page.set_viewport_size({"width": 375, "height": 700})
    turn(page, f"{name} dice", 3)
    has_text(page, '"dice": 3')
    expect(page.get_by_role("button", name="monster 77")).to_have_count(0)  # Tab needn't pass it.
    page.get_by_role("searchbox").fill("r 77")
    expect(page.get_by_role("button", name="monster 77")).to_be_visible()
    settled(page)
    for pane in ("Text", "Knobs", "Answer"):
        press(page, pane)
        assert page.evaluate("() => document.documentElement.scrollWidth") == 375
    expect(page.locator(".report:not(.drawing) .finding").first).to_contain_text(name)
    assert page.locator("img").count() == 0
