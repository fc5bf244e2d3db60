"""The commands that are not studies: serve, replay, show, report, init and schema."""

import json
from pathlib import Path
from typing import Any

import click

import sim
from sim.catalog import STUDIES
from sim.cli import output
from sim.cli.flags import CSV, FORCE, FORMAT, LAYOUT, PATH, example, flags_of, with_flags
from sim.cli.process import print_message, write_data
from sim.report.blocks import PAGE
from sim.wording import counted, plain, shell_word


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
@click.option("--typical", is_flag=True, help="With --find: one of the usual length.")
@click.option(
    "--dice",
    metavar="FACES",
    help="Play these faces. ; separates turns, / separates combatants, and 1>5 is a reroll.",
)
@with_flags(*flags_of(STUDIES["run"], "set", "play", "sweep", "seed"), FORMAT)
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
        output.write_rows(pl.DataFrame([row]), format)


@click.command(epilog=example("show results/varl-vs-goblin-3fa2c1 --format markdown"))
@click.argument("folder", metavar="DIR", type=PATH)
@with_flags(FORMAT, CSV, FORCE, *LAYOUT)
def show(folder: Path, format: str, csv: Path | None, force: bool, **options: Any) -> None:
    """Print a saved result again."""
    from sim.api import files_of
    from sim.store.outputs import check_free

    result = sim.open_result(folder)
    if csv:
        check_free(csv, force, files_of(result))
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
@with_flags(FORCE, *LAYOUT)
def report(
    folder: Path, html: Path | None, images: Path | None, force: bool, **chosen: Any
) -> None:
    """Write a page with charts, which works offline."""
    from sim import api
    from sim.report.page import pictures
    from sim.store import outputs

    result, layout = sim.open_result(folder), PAGE._replace(**chosen)
    page, inputs = html or folder / "report.html", api.files_of(result)
    outputs.check_free(page, force, inputs)
    with output.progress_bar():
        illustrated = api.with_death_spiral(result)
        files = {page: api.report_html(illustrated, layout).encode()}
        if images:
            files |= {images / name: data for name, data in pictures(illustrated, layout)}
    for path in files:
        outputs.check_free(path, force, inputs)
    for path, data in files.items():
        outputs.write(path, data)
        print(plain(f"Wrote {path}"))


@click.command(epilog=example("init my-game"))
@click.argument("folder", metavar="DIR", type=PATH)
def init(folder: Path) -> None:
    """Copy the example scenarios and the library to DIR. No file is overwritten."""
    from sim.studies.several import copy_examples

    copied = 0
    for target, is_new in copy_examples(folder):
        copied += is_new
        if not is_new:
            print(plain(f"Kept your {target}"))
    first = shell_word(str(folder / "varl-vs-goblin.yaml"))
    print(plain(f"Copied {counted(copied, 'file')} to {folder}. Try: sim run {first}"))


@click.command(epilog=example("schema > scenario.schema.json"))
def schema() -> None:
    """Print the JSON Schema of scenario files, for editors."""
    from sim.scenario.schema.file import json_schema

    print(json.dumps(json_schema(), indent=1))


@click.command(epilog=example("serve my-game", "serve scenarios/goblin-warrens.yaml"))
@click.argument("path", metavar="[FILE|DIR]", type=PATH, default=".")
@click.option(
    "--port",
    metavar="N",
    type=click.IntRange(0, 65535),
    help="The port to listen on.  [default: one for this folder]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def serve(path: Path, port: int | None, no_browser: bool) -> None:
    """Open a workbench in the browser: turn a knob, and see the odds move."""
    import threading
    import webbrowser

    from sim.web.server import Workbench

    workbench = Workbench(path, port)
    print(f"The workbench is at {workbench.address}", flush=True)
    print_message("Ctrl-C stops it.")
    if not no_browser:  # Opening some browsers takes until they are closed.
        threading.Thread(target=webbrowser.open, args=[workbench.address], daemon=True).start()
    workbench.server.serve_forever()


COMMANDS = [serve, replay, show, report, init, schema]
