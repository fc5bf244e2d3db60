"""The commands of the table of studies."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sim.catalog import STUDIES, Study
from sim.cli.options import (
    CSV,
    FORMAT,
    LAYOUT,
    PATH,
    ending_in,
    example,
    flags_of,
    given,
    with_flags,
)
from sim.cli.output import answer, print_warnings, progress_bar, show
from sim.cli.status import BAD_INPUT, DONE, NOT_MET, explain
from sim.cli.streams import print_message, write_data
from sim.cli.watch import watchable
from sim.wording import plain

if TYPE_CHECKING:
    from sim.studies.check import Checked

_DIFF, _CHECK = STUDIES["diff"], STUDIES["check"]


def _command(study: Study) -> click.Command:
    """The command of a study that takes one scenario file."""

    @click.command(study.name, help=study.help, epilog=example(*study.examples))
    @click.argument("file", type=PATH)
    @with_flags(*flags_of(study), FORMAT, CSV, *(LAYOUT if study.has_cells else ()))
    @watchable
    def command(file: Path, **options: Any) -> int:
        return answer(study, file, **options)

    return command


@click.command(help=_DIFF.help, epilog=example(*_DIFF.examples))
@click.argument("paths", metavar="OLD NEW | --base REV PATHS...", nargs=-1, type=PATH)
@with_flags(*flags_of(_DIFF), FORMAT, CSV)
def diff(paths: tuple[Path, ...], **options: Any) -> int:
    if options["base"] is not None:  # It saves only with --out, to leave the work tree as it is.
        return answer(_DIFF, list(paths), saves=False, **options)
    if len(paths) != 2:
        raise click.UsageError("give OLD and NEW, or --base with some files or folders")
    return answer(_DIFF, *paths, **options)


@click.command(help=_CHECK.help, epilog=example(*_CHECK.examples))
@click.argument("files", metavar="FILE|DIR...", nargs=-1, required=True, type=PATH)
@click.option(
    "--junit",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=ending_in(".xml"),
    help="Also write the verdicts as JUnit XML.",
)
@with_flags(*flags_of(_CHECK), FORMAT)
@watchable
def check(
    files: tuple[Path, ...], junit: Path | None, format: str, set: Any, sweep: Any, **options: Any
) -> int:
    """Validate scenarios, and hold them to their `expect` ranges."""
    from sim.execution.options import read_options
    from sim.studies.check import check_each, total
    from sim.studies.scenario_files import scenarios_in

    scenarios, passed_over = scenarios_in(files)
    checking = check_each(scenarios, set, sweep, read_options(_CHECK, **given(options)))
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
    from sim.execution.progress import watched

    while True:
        with progress_bar() as progress, watched(progress):
            each = next(checking, None)
        if each is None:
            return
        if each.error:
            explain(each.error)
        if each.result:
            print_warnings(each.result)
        if each.result and format not in ("json", "csv"):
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


_WRITTEN_OUT = {"diff": diff, "check": check}  # These take other arguments than one file.
COMMANDS = [_WRITTEN_OUT.get(name) or _command(study) for name, study in STUDIES.items()]
