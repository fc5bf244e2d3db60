"""Reports, in a real browser."""

import html
import re
import shlex
from pathlib import Path

import pytest

import sim
from tests.report.extremes import ARMORS, LONG, MONSTERS, bestiary, each_of
from tests.support import DUEL, EXAMPLES, assert_same_tables, duel_of, write

pytestmark = pytest.mark.slow

GOBLINS = "fight.foes.goblin=1..3"
PARRY = ["--sweep", "specialties.parry.bonus_dice=0..2"]
PAIRS = ["--set", "ratings.sizes=[2]"]
FORK = (
    "adventure.steps.3={name: The long way round, table: d2, rows: {1: {rest: 1}, 2: {foes: rat}}}"
)
KINDS = {
    "pool": (["pool", "7k4"], "total at-least"),
    "one total": (["pool", "3k0"], "total at-least"),
    "wide pool": (["pool", "100d100", "--set", "pool.versus=100d100"], "outcomes total at-least"),
    "larger action": (["run", EXAMPLES / "kannagara-larger-action.yaml"], "total at-least rolls"),
    "task": (["run", EXAMPLES / "force-a-door.yaml"], "successes at-least"),
    "fight": (["run", DUEL, "--method", "exact"], "outcomes turns falls death-spiral"),
    "adventure": (
        ["run", EXAMPLES / "barrow-adventure.yaml"],
        "outcomes survival lost along-dice_left turns falls death-spiral",
    ),
    "branches": (
        ["run", EXAMPLES / "barrow-adventure.yaml", "--set", FORK],
        "outcomes survival lost branches along-dice_left turns falls death-spiral",
    ),
    "names": (["run", DUEL, "--sweep", "fight.foes=goblin,{goblin: 2}"], "win-by-axis-1"),
    "grid": (["run", EXAMPLES / "how-many-goblins.yaml"], "win-by-axis-2 win-map"),
    "big sweep": (
        ["pool", "--roll", "1..9", "--keep", "1..8", "--difficulty", "1..80"],
        " ".join(f"success-map-{keep}" for keep in range(1, 9)),
    ),
    "compare": (
        ["compare", EXAMPLES / "fighter-builds.yaml", "--round-robin"],
        "builds matchups specialties synergy round-robin",
    ),
    "rulings": (["rulings", DUEL, "--set", "fight.foes={goblin: 3}"], "tornado"),
    "play": (["play", DUEL, "--set", "fight.foes={goblin: 2}"], "levels advice"),
    "tune": (
        ["tune", DUEL, "--sweep", GOBLINS, "--goal", "win=40%..", "--goal", "turns_mean=2..3"],
        "win-by-axis-1 turns_mean-by-axis-1",
    ),
    "balance": (
        ["balance", EXAMPLES / "fighter-builds.yaml", "--goal", "builds.spread=..70%", *PARRY],
        "builds",
    ),
    "ratings": (["ratings", EXAMPLES / "warrens-ratings.yaml", *PAIRS], "costs mixed counts"),
    "diff": (["diff", DUEL, EXAMPLES / "party-fight.yaml"], "changes"),
    "swept diff": (["diff", DUEL, EXAMPLES / "party-fight.yaml", "--sweep", GOBLINS], "changes"),
}
HARD_TO_FIT = {
    "one fight": ["run"],
    "a hundred opponents": ["run", "--sweep", each_of(MONSTERS)],
    "three axes": [
        *("run", "--sweep", each_of(MONSTERS[:3]), "--sweep", ARMORS),
        *("--sweep", "combatants.hero.dice=1..4"),
    ],
    "lines": ["run", "--sweep", each_of(MONSTERS[:3]), "--sweep", "combatants.hero.dice=1..4"],
    "compare": ["compare", "--round-robin"],
}
# The text in any chart that is cut short, or that lies outside its picture.
CLIPPED = """[...document.querySelectorAll("figure svg text")].filter((text) => {
    const [inner, outer] = [text, text.closest("svg")].map((e) => e.getBoundingClientRect());
    const out = Math.max(outer.left - inner.left, inner.right - outer.right, outer.top - inner.top);
    return text.textContent.includes("…") || (inner.width && out > 2);
}).map((text) => text.textContent)"""


@pytest.fixture
def opened(browser, cli):
    """Reports on a command and opens that on a phone. Any complaint or request fails the test."""
    page, trouble = browser.new_page(viewport={"width": 375, "height": 700}, offline=True), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on(
        "request", lambda request: request.is_navigation_request() or trouble.append(request.url)
    )

    def open_report(*command):
        assert cli(*command, "--trials", 1000, "--out", "saved").status == 0
        assert cli("report", "saved").status == 0
        page.goto(Path("saved/report.html").resolve().as_uri())
        page.wait_for_selector("body.drawn")
        return page

    yield open_report
    page.close()
    assert trouble == []


@pytest.mark.parametrize("kind", KINDS)
def test_charts_draw(opened, kind):
    command, charts = KINDS[kind]
    page = opened(*command)
    figures = page.locator("figure").all()
    assert [figure.get_attribute("id") for figure in figures] == charts.split()
    for figure in figures:
        assert figure.locator("svg .role-mark path").count()
        assert "NaN" not in figure.locator("svg").inner_html()
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.evaluate(CLIPPED) == []
    assert page.locator("p").first.text_content() == sim.open_result("saved").findings[0]
    assert [h.split()[0] for h in page.locator("h2").all_text_contents()] == ["Tables", "A", "To"]


@pytest.mark.parametrize("kind", HARD_TO_FIT)
def test_long_names_are_drawn_whole(opened, kind):
    page = opened(*HARD_TO_FIT[kind], bestiary())
    drawn = "".join(page.locator("figure svg").all_text_contents())
    assert LONG.replace(" ", "") in drawn.replace(" ", "")
    assert page.evaluate(CLIPPED) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_names_stay_text_even_in_tooltips(opened):
    name = '</script><img src=x> "a.b" [0] \\ $title'
    page = opened("run", duel_of(name))
    page.locator("#falls .mark-rect path").first.hover(position={"x": 3, "y": 3})
    assert page.title() == page.locator("h1").text_content() == name
    assert name in page.locator("#vg-tooltip-element").text_content()
    assert page.locator("img").count() == 0


@pytest.mark.parametrize(
    "kind", ["pool", "names", "grid", "compare", "rulings", "tune", "swept diff"]
)
def test_the_recipe_reproduces_the_result(cli, kind):
    cli(*KINDS[kind][0], "--trials", 500, "--seed", 3, "--out", "saved")
    cli("report", "saved")
    page = Path("saved/report.html").read_text(encoding="utf-8").split("</main>")[0]
    _, command, *files = map(html.unescape, re.findall("<pre>(.*?)</pre>", page, re.DOTALL))
    for text in files:
        write(text.split()[1], text)
    cli(*shlex.split(command)[1:], "--out", "again")
    assert_same_tables(sim.open_result("again"), sim.open_result("saved"))


def test_images(cli):
    sim.run({"pool": "7k4"}, trials=100, out="saved")
    assert cli("report", "saved", "--html", "pages/pool.html", "--images", "pictures").status == 0
    assert Path("pictures/total.png").read_bytes().startswith(b"\x89PNG")
    assert ">Totals</text>" in Path("pictures/total.svg").read_text(encoding="utf-8")
    assert Path("pages/pool.html").is_file()


def test_a_page_that_is_not_ours_is_kept(cli):
    sim.run({"pool": "7k4"}, trials=100, out="saved")
    mine = write("saved/report.html", "mine")
    assert (cli("report", "saved").status, mine.read_text()) == (2, "mine")
