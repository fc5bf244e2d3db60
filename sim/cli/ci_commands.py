"""The commands that guard a game's balance as it changes."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import sim
from sim.cli.options import COMPUTING, FILE, SAVING, ending_in, example, shared
from sim.cli.output import carry_out, progress_bar, show
from sim.cli.status import BAD_INPUT, DONE, NOT_MET, explain
from sim.cli.streams import print_message, write_data
from sim.cli.watch import watchable
from sim.wording import plain

if TYPE_CHECKING:
    from sim.studies.check import Checked


@click.command(
    epilog=example(
        "diff old.yaml new.yaml",
        "diff --base main balance/ --fail-over 5% --format markdown",
        "diff results/before results/after",
    )
)
@click.argument("paths", metavar="OLD NEW | --base REV PATHS...", nargs=-1, type=FILE)
@click.option(
    "--base", metavar="REV", help="Compare these files and folders with this git revision."
)
@click.option(
    "--fail-over", metavar="SHARE", help="Exit 1 if a share really moved by more, such as 5%."
)
@shared("set", "sweep", "trials", "precision", *COMPUTING, *SAVING)
def diff(paths: tuple[Path, ...], **options: Any) -> int:
    """See what a change to a game did.

    OLD and NEW are two scenarios, or two result folders.
    """
    if options["base"] is None and len(paths) != 2:
        raise click.UsageError("give OLD and NEW, or --base with some files or folders")
    if options["base"] is None:
        result = carry_out(sim.diff, *paths, **options)
    else:  # It saves only if told where, so as to leave the work tree as it is.
        result = carry_out(sim.diff, list(paths), saves=False, **options)
    return DONE if result.info.get("met", True) else NOT_MET


@click.command(epilog=example("check scenarios/", "check balance/ --junit balance.xml"))
@click.argument("files", metavar="FILE|DIR...", nargs=-1, required=True, type=FILE)
@click.option(
    "--junit",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=ending_in(".xml"),
    help="Also write the verdicts as JUnit XML.",
)
@shared("set", "sweep", "cap", *COMPUTING, "format")
@watchable
def check(
    files: tuple[Path, ...], junit: Path | None, format: str, set: Any, sweep: Any, **options: Any
) -> int:
    """Validate scenarios, and hold them to their `expect` ranges."""
    from sim.studies.check import check_each, check_options, total
    from sim.studies.scenario_files import scenarios_in

    scenarios, passed_over = scenarios_in(files)
    checking = check_each(scenarios, set, sweep, check_options(**options))
    checked = list(_shown_in_turn(checking, format))
    last_line = total(checked, len(passed_over))
    if format in ("json", "csv"):
        _write_rows(checked, format)
        print_message(last_line)
    else:
        _write_last_line(last_line, format)
    if junit:
        _write_junit(checked, junit)
    if any(each.error for each in checked):
        return BAD_INPUT
    return DONE if all(each.verdict == "pass" for each in checked) else NOT_MET


def _shown_in_turn(checking: Iterator["Checked"], format: str) -> Iterator["Checked"]:
    while True:
        with progress_bar():
            each = next(checking, None)
        if each is None:
            return
        if each.error:
            explain(each.error)
        elif each.result and format not in ("json", "csv"):
            each.result.info["title"] = str(each.file)
            show(each.result, format)
            write_data("\n")
        yield each


def _write_rows(checked: list["Checked"], format: str) -> None:
    import polars as pl

    from sim.report.render import text
    from sim.studies.several import by_file

    found = {str(each.file): {"summary": each.result.summary} for each in checked if each.result}
    rows = by_file(found).get("summary", pl.DataFrame())
    write_data((text.to_json if format == "json" else text.to_csv)(rows))


def _write_last_line(line: str, format: str) -> None:
    from sim.report.blocks import Words
    from sim.report.render.text import to_markdown

    write_data(to_markdown([Words(line)]) if format == "markdown" else f"{plain(line)}\n")


def _write_junit(checked: list["Checked"], path: Path) -> None:
    from sim.report.junit import to_junit
    from sim.store.files import write_whole

    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, to_junit(checked))
    print_message(f"Wrote {path}")


COMMANDS = [diff, check]
