"""The commands that guard a game's balance as it changes."""

from pathlib import Path
from typing import Any

import click

import sim
from sim.cli.options import COMPUTING, FILE, SAVING, example, shared
from sim.cli.output import carry_out, progress_bar, show
from sim.cli.status import DONE, NOT_MET, explain
from sim.cli.streams import write_data
from sim.cli.watch import watchable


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
@watchable
def check(files: tuple[Path, ...], format: str, **options: Any) -> int:
    """Validate files, and hold them to their `expect` ranges."""
    import polars as pl

    from sim.report.render import text
    from sim.study.check import check as check_file

    status, summaries = DONE, []
    for file in files:
        try:
            with progress_bar():
                result = check_file(file, **options)
        except sim.ScenarioError as error:
            status = explain(error)
            continue
        status = max(status, DONE if result.info["met"] else NOT_MET)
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
