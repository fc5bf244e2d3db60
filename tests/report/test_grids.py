"""Tables for a rulebook, and what long results leave out."""

import json
import re

import polars as pl
import pytest

import sim
from sim.report import thinning, views
from sim.report.blocks import PAGE, Layout
from sim.wording import percent
from tests.report.extremes import ARMORS, EASIEST, HARDEST, MONSTERS, bestiary, each_of
from tests.support import DUEL, EXAMPLES, exact, fight, write

MARKDOWN = ["--method", "exact", "--format", "markdown"]
POOLS = ["pool", "--roll", "1..4", "--keep", "2..4", "--difficulty", "8,12", *MARKDOWN]


def tables_in(ran):
    """By caption, each as rows of cells with the headings first."""
    assert ran.status in (0, 1), ran.err
    found = re.findall(r"(?:^\*\*(.*)\*\*\n\n)?((?:^\|.*\n)+)", ran.out.replace("\\", ""), re.M)
    rows = {name: [line[2:-2].split(" | ") for line in text.splitlines()] for name, text in found}
    return {name: [lines[0], *lines[2:]] for name, lines in rows.items()}


def pool(**numbers):
    return exact({"pool": numbers})


def test_three_axes_make_a_grid_for_each_value_of_the_shortest(cli):
    grids = tables_in(cli(*POOLS))
    assert len(grids) == 2
    for difficulty in (8, 12):
        grid = grids[f"success, by roll (down) and keep (across), at difficulty {difficulty}"]
        assert grid[0] == ["roll", "2", "3", "4"]
        truths = [pool(roll=3, keep=k, difficulty=difficulty)["success"] for k in (2, 3, 4)]
        assert grid[3] == ["3", *map(percent, truths)]


def test_the_reader_chooses_rows_columns_and_figure(cli):
    grids = tables_in(
        cli(*POOLS, "--rows", "Keep", "--columns", "pool.difficulty", "--figure", "sd")
    )
    grid = grids["sd, by keep (down) and difficulty (across), at roll 4"]
    sd = f"{pool(roll=4, keep=3)['sd']:.2f}"
    assert (len(grids), grid[0], grid[2]) == (4, ["keep", "8", "12"], ["3", sd, sd])


def test_one_axis_across(cli):
    ran = cli("pool", "1d4", "--difficulty", "2..4", "--columns", "difficulty", *MARKDOWN)
    assert tables_in(ran)[""] == [
        ["difficulty", "2", "3", "4"],
        ["success", "75.0%", "50.0%", "25.0%"],
    ]


def test_show_lays_a_saved_result_out_again(cli):
    layout = ["--rows", "difficulty", "--figure", "mean"]
    first = cli(*POOLS, *layout, "--out", "saved")
    assert cli("show", "saved", "--format", "markdown", *layout).out == first.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rows", "combatants.hero.dyce"], "did you mean 'combatants.hero.dice'"),
        (["--rows", "dice"], "could be combatants.hero.dice or combatants.foe.dice"),
        (["--rows", "hero.dice", "--columns", "combatants.hero.dice"], "both name"),
        (["--figure", "success"], "--figure: this result has no figure 'success'"),
    ],
)
def test_a_layout_that_does_not_fit_is_refused(cli, options, message):
    sweep = {"combatants.hero.dice": [1, 2], "combatants.foe.dice": [1, 2]}
    sim.run(fight(), sweep=sweep, method="exact", out="saved")
    for command in ("show", "report"):
        ran = cli(command, "saved", *options)
        assert (ran.status, message in ran.err) == (2, True)


def test_a_layout_needs_a_sweep(cli):
    assert "need a sweep" in cli("pool", "3d6", "--rows", "roll", *MARKDOWN).err


def test_labels_name_axes_in_tables_findings_and_charts(cli):
    labels = {"combatants.hero.dice": "Level", "fight.foes.foe": "Foes"}
    sweep = {"combatants.hero.dice": "2..3", "fight.foes.foe": "1..2"}
    file = write("a.json", json.dumps(fight(labels=labels, sweep=sweep)))
    ran = cli("run", file, "--rows", "foes", *MARKDOWN, "--out", "saved")
    assert list(tables_in(ran)) == ["win, by Foes (down) and Level (across)"]
    assert "More Foes is worse" in ran.out
    assert views.charts(sim.open_result("saved"), PAGE)[-1].title == "win, by Level and Foes"


def test_a_long_sweep_shows_its_best_and_worst_cells_or_else_all():
    result = sim.run({"pool": "1d20"}, sweep={"pool.difficulty": "1..20"}, method="exact")
    best, worst, note = views.tables(result, Layout(most_rows=15))
    assert (best.rows[0][:2], worst.rows[-1][:2]) == (["1", "100%"], ["20", "5.0%"])
    assert note.text.startswith("10 of 20 cells are shown")
    (whole,) = views.tables(result, Layout(most_rows=15, rows="difficulty"))
    assert len(whole.rows) == 20


def test_tune_shows_the_interval_that_it_judged_by(cli):
    command = ["tune", DUEL, "--sweep", "fight.foes.goblin=1..3", "--trials", 10_000]
    win = sim.run(DUEL, set={"fight.foes.goblin": 2}, trials=10_000).summary.row(0, named=True)
    bound = win["win_lo"] - 0.0003  # Its 95% interval lies within the goal.
    ran = cli(*command, "--goal", f"win={bound:.6f}..0.99", "--format", "markdown")
    headings, _, row, _ = tables_in(ran)[""]
    low = float(row[headings.index("interval")].split("%")[0]) / 100
    assert (row[-1], low < bound) == ("undecided", True)


def test_tune_shows_the_nearest_miss_wherever_nothing_passes(cli):
    axes = ["--sweep", "pool.dice=1d4,1d10,1d6", "--sweep", "pool.difficulty=1..6"]
    file = write("a.yaml", "pool: 1d6")
    ran = cli("tune", file, *axes, "--goal", "success=55%..62%", *MARKDOWN, "--rows", "dice")
    grid, misses = tables_in(ran).values()
    assert [cell for row in grid for cell in row if "*" in cell] == ["* 60.0%"]
    assert [row[:3] for row in misses[1:]] == [["1d4", "3", "50.0%"], ["1d6", "3", "66.7%"]]


def test_a_larger_action_shows_the_actions_total(cli):
    ran = cli("run", EXAMPLES / "kannagara-larger-action.yaml", *MARKDOWN, "--out", "saved")
    result, tables = sim.open_result("saved"), tables_in(ran)
    at_least = {row[0].split()[0]: row[2] for row in tables["The action's total"]}
    assert (at_least["42"], "Totals" in tables) == (percent(result.summary["success"][0]), False)
    assert views.charts(result, PAGE)[0].title == "The action's total"


def test_a_sweep_of_larger_actions_leads_with_the_actions_total():
    result = sim.run({"pool": "1d6"}, sweep={"pool.rolls": "1..3"}, method="exact")
    assert "from 3.50 (pool.rolls=1) to 10.50 (pool.rolls=3)" in result.findings[0]


@pytest.mark.slow
def test_a_hundred_opponents_are_all_drawn():
    result = sim.run(bestiary(), sweep=[each_of(MONSTERS), ARMORS], method="exact")
    (chart,) = views.charts(result, PAGE)
    assert (len(chart.drawing.points), chart.note) == (300, "")


@pytest.mark.slow
def test_too_many_opponents_keep_the_extremes_and_say_so(cli):
    monsters = [*MONSTERS, *(f"rat {number}" for number in range(150))]
    file = bestiary(monsters)
    swept = sim.run(file, sweep=[each_of(monsters), ARMORS], method="exact")
    ran = cli("compare", file, *MARKDOWN[:2], "--out", "saved")
    matchups = {chart.name: chart for chart in views.charts(sim.open_result("saved"), PAGE)}
    for chart in (*views.charts(swept, PAGE), matchups["matchups"]):
        assert {HARDEST, EASIEST} <= {point["group"] for point in chart.drawing.points}
        assert chart.note.startswith("Of 250 ")
    assert HARDEST in ran.out


@pytest.mark.slow
def test_each_panel_holds_its_own_cells_and_no_average():
    sweep = {"pool.roll": "1..3", "pool.keep": "1..3", "pool.difficulty": [4, 8]}
    result = sim.run({"pool": {"roll": 1, "keep": 1}}, sweep=sweep, method="exact")
    for difficulty, chart in zip((4, 8), views.charts(result, PAGE), strict=True):
        cells = result.summary.filter(pl.col("pool.difficulty") == difficulty)
        assert chart.title.endswith(f"at difficulty {difficulty}")
        assert [point["value"] for point in chart.drawing.points] == cells["success"].to_list()


def test_thinning_a_scale_keeps_a_narrow_peak_and_trough():
    values = [0.5] * 1000
    values[333], values[777] = 1, 0
    kept = thinning.evenly(values, values, 20)
    assert ({0, 333, 777, 999} <= set(kept), len(kept) <= 20) == (True, True)
