"""The commands that weigh a game's options against each other."""

from pathlib import Path
from typing import Any

import click

import sim
from sim.cli.options import COMPUTING, FILE, SAVING, example, shared
from sim.cli.output import carry_out
from sim.cli.watch import watchable


@click.command(
    epilog=example(
        "compare scenarios/fighter-builds.yaml",
        "compare scenarios/fighter-builds.yaml --round-robin",
    )
)
@click.argument("file", type=FILE)
@click.option(
    "--margin",
    metavar="SHARE",
    default="1%",
    show_default=True,
    help="Differences smaller than this count as none.",
)
@click.option("--round-robin", is_flag=True, help="Also set the builds against each other.")
@shared("set", "trials", "precision", *COMPUTING, *SAVING)
@watchable
def compare(file: Path, **options: Any) -> None:
    """Rank builds, and say what each specialty is worth."""
    carry_out(sim.compare, file, **options)


COMMANDS = [compare]
