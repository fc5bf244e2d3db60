"""The commands of the table of studies."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sim.catalog import STUDIES, Study
from sim.cli.flags import (
    CSV,
    FORCE,
    FORMAT,
    LAYOUT,
    PATH,
    example,
    file_flag,
    flags_of,
    given,
    with_flags,
)
from sim.cli.output import (
    Markdown,
    answer,
    inputs_of,
    print_warnings,
    problem_blocks,
    problems_shown,
    progress_bar,
    show,
    write_rows,
)
from sim.cli.process import BAD_INPUT, DONE, NOT_MET, explain, print_message, write_data
from sim.cli.watch import watchable
from sim.report.blocks import Title, Words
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
@click.argument("files", metavar="FILE|DIR...", nargs=-1, type=PATH)
@file_flag("--junit", ".xml", "Also write the verdicts as JUnit XML.")
@with_flags(*flags_of(_CHECK), FORMAT, FORCE)
@watchable
def check(files: tuple[Path, ...], junit: Path | None, force: bool, **options: Any) -> int:
    if junit is None:
        return _status_of(_check(files, **options))
    from sim.report.junit import to_junit, unfinished_junit
    from sim.store import outputs

    outputs.check_free(junit, force, inputs_of(files))
    # However this run ends, the last one's verdicts must not stay behind.
    outputs.write(junit, unfinished_junit("The check did not finish."))
    try:
        checked = _check(files, **options)
    except Exception as error:
        outputs.write(junit, unfinished_junit(str(error) or type(error).__name__))
        raise
    outputs.write(junit, to_junit(checked))
    print_message(f"Wrote {junit}")
    return _status_of(checked)


def _status_of(checked: list["Checked"]) -> int:
    if any(each.error for each in checked):
        return BAD_INPUT
    return DONE if all(each.verdict == "pass" for each in checked) else NOT_MET


def _check(
    files: tuple[Path, ...], format: str, set: Any, play: str | None, sweep: Any, **options: Any
) -> list["Checked"]:
    """Print each file's verdicts as they come, and then the total."""
    from sim.execution.options import read_options, with_level
    from sim.report.render.text import to_markdown
    from sim.studies.check import check_each, total
    from sim.studies.several import by_file, scenarios_in

    if not files:
        raise click.UsageError("give a FILE or a DIR to check")
    markdown, checked = Markdown(), []
    with problems_shown(format):
        scenarios, passed_over = scenarios_in(files)
        changes = with_level(set, play)
        checking = check_each(scenarios, changes, sweep, read_options(_CHECK, **given(options)))
    for each in _with_progress(checking):
        checked.append(each)
        _show_file(each, format, markdown)
    last_line = total(checked, len(passed_over))
    if format in ("json", "csv"):
        found = {
            str(each.file): {"summary": each.result.summary} for each in checked if each.result
        }
        write_rows(by_file(found).get("summary"), format)
        print_message(last_line)
    elif format == "markdown":
        write_data("\n" + to_markdown([Words(last_line)]))
    else:
        write_data(plain(last_line) + "\n")
    return checked


def _with_progress(checking: Iterator["Checked"]) -> Iterator["Checked"]:
    """Each file has a bar of its own, which is gone before its verdicts are printed."""
    from sim.execution.progress import watched

    while True:
        with progress_bar() as progress, watched(progress):
            each = next(checking, None)
        if each is None:
            return
        yield each


def _show_file(checked: "Checked", format: str, markdown: Markdown) -> None:
    if checked.error:
        explain(checked.error)
        if format == "markdown":
            markdown.write([Title(str(checked.file)), *problem_blocks(checked.error)])
    if result := checked.result:
        print_warnings(result)
        result.info["title"] = str(checked.file)
        if format in ("table", "markdown"):
            show(result, format, markdown=markdown)
        if format == "table":
            write_data("\n")


_WRITTEN_OUT = {"diff": diff, "check": check}  # These take other arguments than one file.
COMMANDS = [_WRITTEN_OUT.get(name) or _command(study) for name, study in STUDIES.items()]
