"""The commands that weigh a game's options against each other."""

from pathlib import Path
from typing import Any

import click

import sim
from sim.cli.options import COMPUTING, FILE, SAVING, example, shared
from sim.cli.output import carry_out
from sim.cli.status import DONE, NOT_MET
from sim.cli.watch import watchable

_margin = click.option(
    "--margin",
    metavar="SHARE",
    default="1%",
    show_default=True,
    help="Differences smaller than this count as none.",
)
_precision = click.option(
    "--precision",
    metavar="SHARE",
    help="How closely to know each chance. Close calls get more trials.  [default: 0.5%]",
)
_trials = click.option(
    "--trials", metavar="N", help="In place of --precision: the trials of a fight, and the most."
)


@click.command(
    epilog=example(
        "compare scenarios/fighter-builds.yaml",
        "compare scenarios/fighter-builds.yaml --round-robin",
    )
)
@click.argument("file", type=FILE)
@_margin
@click.option("--round-robin", is_flag=True, help="Also set the builds against each other.")
@shared("set", "trials", "precision", *COMPUTING, *SAVING)
@watchable
def compare(file: Path, **options: Any) -> None:
    """Rank builds, and say what each specialty is worth."""
    carry_out(sim.compare, file, **options)


@click.command(epilog=example("parties scenarios/warrens-parties.yaml"))
@click.argument("file", type=FILE)
@_margin
@_precision
@_trials
@shared("set", *COMPUTING, *SAVING)
def parties(file: Path, **options: Any) -> None:
    """Rank parties, and say what each hero is worth."""
    carry_out(sim.parties, file, **options)


@click.command(
    epilog=example(
        "ratings scenarios/warrens-ratings.yaml",
        "ratings scenarios/warrens-ratings.yaml --format markdown",
    )
)
@click.argument("file", type=FILE)
@_precision
@_trials
@shared("set", *COMPUTING, *SAVING)
def ratings(file: Path, **options: Any) -> None:
    """Find what makes a fair fight, and give each monster a cost."""
    carry_out(sim.ratings, file, **options)


@click.command(
    epilog=example(
        "balance scenarios/fighter-builds.yaml --goal builds.spread=..30% \\\n"
        "    --sweep specialties.parry.bonus_dice=0..2 \\\n"
        "    --sweep specialties.last_stand.bonus_dice=1..3"
    )
)
@click.argument("file", type=FILE)
@click.option(
    "--goal",
    metavar="FIGURE=RANGE",
    multiple=True,
    help="Such as builds.spread=..15%. May be repeated.  [default: the file's expect]",
)
@shared("set", "sweep")
@_precision
@_trials
@shared(*COMPUTING, *SAVING)
def balance(file: Path, **options: Any) -> int:
    """Find the fewest changes that would balance a game."""
    return DONE if carry_out(sim.balance, file, **options).info["met"] else NOT_MET


COMMANDS = [compare, parties, ratings, balance]
