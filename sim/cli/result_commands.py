"""The commands that look at one trial, or at a saved result."""

from pathlib import Path
from typing import Any

import click

import sim
from sim.catalog import STUDIES
from sim.cli import output
from sim.cli.options import CSV, FORMAT, LAYOUT, PATH, example, flags_of, with_flags
from sim.cli.streams import write_data
from sim.report.layout import PAGE
from sim.wording import plain


@click.command(
    epilog=example(
        "replay scenarios/varl-vs-goblin.yaml --find loss",
        'replay scenarios/varl-vs-goblin.yaml --dice "2 2 4 5 / 3 5; 1 3 5 5 / 3"',
    )
)
@click.argument("source", metavar="FILE|DIR", type=PATH)
@click.option("--cell", metavar="N", help="The cell of a sweep.  [default: 0]")
@click.option("--trial", metavar="N", help="The number of the trial, as in a run.  [default: 0]")
@click.option(
    "--find", metavar="OUTCOME", help="Find the first trial with this outcome, such as loss."
)
@click.option(
    "--dice",
    metavar="FACES",
    help="Play these faces. ; separates turns, / separates combatants, and 1>5 is a reroll.",
)
@click.option("--seed", metavar="N", help="Another seed gives other dice.  [default: 0]")
@with_flags(*flags_of(STUDIES["run"], "set", "sweep"), FORMAT)
def replay(source: Path, format: str, **options: Any) -> None:
    """Narrate one trial, turn by turn."""
    with output.progress_bar():
        replayed = sim.replay(source, **options)
    if format == "table":
        print(*map(plain, replayed.lines), sep="\n")
    elif format == "markdown":
        write_data("".join(f"    {plain(line)}\n" for line in replayed.lines))
    else:
        import polars as pl

        row = {"trial": replayed.trial, "outcome": replayed.outcome, **replayed.measures}
        output.show(sim.Result({"summary": pl.DataFrame([row])}), format)


@click.command(epilog=example("show results/varl-vs-goblin-3fa2c1 --format markdown"))
@click.argument("folder", metavar="DIR", type=PATH)
@with_flags(FORMAT, CSV, *LAYOUT)
def show(folder: Path, format: str, csv: Path | None, **options: Any) -> None:
    """Print a saved result again."""
    result = sim.open_result(folder)
    output.print_warnings(result)
    output.show(result, format, output.take_layout(options))
    if csv:
        output.write_spreadsheet(result, csv)


@click.command(epilog=example("report results/varl-vs-goblin-3fa2c1 --images pictures"))
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--html", metavar="FILE", type=PATH, help="Where to write the page.  [default: DIR/report.html]"
)
@click.option(
    "--images", metavar="DIR", type=PATH, help="Also save each chart there, as PNG and SVG."
)
@with_flags(*LAYOUT)
def report(folder: Path, html: Path | None, images: Path | None, **layout: Any) -> None:
    """Write a page with charts, which works offline."""
    from sim.report.page import write_report

    with output.progress_bar():
        result, page = sim.open_result(folder), html or folder / "report.html"
        written = list(write_report(result, page, images, PAGE._replace(**layout)))
    for path in written:
        print(plain(f"Wrote {path}"))


COMMANDS = [replay, show, report]
