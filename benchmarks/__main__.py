"""python -m benchmarks [headlines | gate | revisions OLD NEW | scenarios FILE...]"""

import logging
import subprocess
import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import click
import polars as pl

import sim
from benchmarks import (
    actions,
    balancing,
    campaigns,
    gate,
    own_scenarios,
    processes,
    revisions,
    rolling,
    studies,
    sweeps,
    tables,
    watching,
)
from benchmarks.race import Race, medians, run_race

_SUITE = (rolling, actions, sweeps, studies, balancing, campaigns, processes, watching, revisions)


def _run(races: Iterable[Race], only: str = "") -> list[pl.DataFrame]:
    logging.getLogger("sim").setLevel(logging.ERROR)  # Its warnings are for designers.
    rounds = []
    for race in (race for race in races if only in race.workload):
        click.echo(f"Timing {race.workload}", err=True)
        rounds.append(run_race(race))
    if not rounds:
        raise click.UsageError(f"no workload has {only!r} in its name")
    return rounds


@click.group(invoke_without_command=True)
@click.option("--only", metavar="TEXT", default="", help="Only workloads with this in their name.")
@click.option("--out", type=Path, default="results/benchmarks", show_default=True)
@click.pass_context
def suite(context: click.Context, only: str, out: Path) -> None:
    """Run every benchmark, and write rounds.parquet and table.md."""
    if context.invoked_subcommand:
        return
    _save(_run((race for part in _SUITE for race in part.races()), only), out)


@suite.command("headlines")
@click.option("--only", metavar="TEXT", default="", help="Only workloads with this in their name.")
@click.option("--out", type=Path, default="results/headlines", show_default=True)
def run_headlines(only: str, out: Path) -> None:
    """Time the figures of docs/performance.md: against C, and against the last release."""
    _save(_run(chain(gate.leads(), revisions.races(), [processes.first_run(1)]), only), out)


def _save(rounds: list[pl.DataFrame], out: Path) -> None:
    text = f"{tables.machine()}\n\n{tables.by_contender(medians(rounds))}\n"
    out.mkdir(parents=True, exist_ok=True)
    pl.concat(rounds).write_parquet(out / "rounds.parquet", metadata={"machine": tables.machine()})
    (out / "table.md").write_text(text, encoding="utf-8")
    click.echo(f"{text}\nSaved in {out}")


@suite.command("gate")
@click.option("--fast-paths/--no-fast-paths", default=True, help="Without them, it must fail.")
def run_gate(fast_paths: bool) -> None:
    """Fail if Wildkeep has fallen below its floors."""
    table = medians(_run(gate.races(fast_paths)))
    click.echo(f"{tables.machine()}\n\n{tables.by_contender(table)}")
    sys.exit(0 if table["met"].all() else 1)


@suite.command("revisions")
@click.argument("old")
@click.argument("new", default="HEAD")
def compare_revisions(old: str, new: str) -> None:
    """Compare two git revisions, in a table for a pull request."""
    try:
        table = medians(_run(revisions.races(old, new)))
    except (subprocess.CalledProcessError, ChildProcessError) as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"{tables.machine()}\n\n{tables.old_and_new(table)}")


@suite.command("scenarios")
@click.argument("files", nargs=-1, required=True, type=Path)
def time_scenarios(files: tuple[Path, ...]) -> None:
    """Time your own scenario files."""
    try:
        table = medians(_run(own_scenarios.races(files)))
    except sim.ScenarioError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"{tables.machine()}\n\n{tables.by_contender(table)}")


suite(prog_name="python -m benchmarks")
