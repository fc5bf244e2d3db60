"""The commands that guard a game's balance as it changes."""

from pathlib import Path
from typing import Any

import click

import sim
from sim.cli.options import COMPUTING, FILE, SAVING, example, shared
from sim.cli.output import carry_out, print_message, progress_bar, show, write_data


@click.command(epilog=example("diff old.yaml new.yaml"))
@click.argument("old", type=FILE)
@click.argument("new", type=FILE)
@shared("set", "sweep", "trials", "precision", *COMPUTING, *SAVING)
def diff(old: Path, new: Path, **options: Any) -> None:
    """See what a change to a scenario did."""
    carry_out(sim.diff, old, new, **options)


@click.command(epilog=example("check scenarios/*.yaml"))
@click.argument("files", nargs=-1, required=True, type=FILE)
@shared("set", "sweep", "cap", *COMPUTING, "format")
def check(files: tuple[Path, ...], format: str, **options: Any) -> int:
    """Validate files, and hold them to their `expect` ranges."""
    import polars as pl

    from sim.report.render import text
    from sim.study.check import check as check_file

    status, summaries = 0, []
    for file in files:
        try:
            with progress_bar():
                result = check_file(file, **options)
        except sim.ScenarioError as error:
            for problem in error.problems:
                print_message(str(problem))
            status = 2
            continue
        status = max(status, 0 if result.info["met"] else 1)
        if format in ("json", "csv"):
            summaries.append(pl.DataFrame({"file": [str(file)]}).join(result.summary, how="cross"))
        else:
            if file != files[0]:
                write_data("\n")
            result.info["title"] = str(file)
            show(result, format)
    if format in ("json", "csv"):
        rows = pl.concat(summaries or [pl.DataFrame()], how="diagonal_relaxed")
        write_data((text.to_json if format == "json" else text.to_csv)(rows))
    return status


COMMANDS = [diff, check]
