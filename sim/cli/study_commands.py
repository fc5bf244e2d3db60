"""The commands that put a question to a scenario."""

from pathlib import Path
from typing import Any

import click

import sim
from sim.cli.options import COMPUTING, FILE, LAYOUT, RUNNING, SAVING, example, shared
from sim.cli.output import carry_out
from sim.cli.status import DONE, NOT_MET
from sim.cli.watch import watchable


@click.command(
    epilog=example(
        "run scenarios/varl-vs-goblin.yaml",
        "run scenarios/varl-vs-goblin.yaml --sweep fight.foes.goblin=1..4 --method exact",
    )
)
@click.argument("file", type=FILE)
@click.option(
    "--detail", is_flag=True, help="Also count what each combatant and each specialty did."
)
@shared(*RUNNING)
@watchable
def run(file: Path, **options: Any) -> None:
    """Work out the odds of a scenario."""
    carry_out(sim.run, file, **options)


@click.command(epilog=example("rulings scenarios/varl-vs-goblin.yaml --set fight.foes.goblin=3"))
@click.argument("file", type=FILE)
@shared("set", "trials", "precision", *COMPUTING, *SAVING)
def rulings(file: Path, **options: Any) -> None:
    """Find which open rules and tactics matter."""
    carry_out(sim.rulings, file, **options)


@click.command(
    epilog=example(
        "tune scenarios/party-fight.yaml --sweep fight.foes.goblin=1..8 --goal win=70%..85%"
    )
)
@click.argument("file", type=FILE)
@click.option(
    "--goal", metavar="FIGURE=RANGE", multiple=True, help="Such as win=70%..85%. May be repeated."
)
@shared("set", "sweep", "cap", *COMPUTING, *SAVING, *LAYOUT)
def tune(file: Path, **options: Any) -> int:
    """Find the swept settings that meet some goals."""
    return DONE if carry_out(sim.tune, file, **options).info["met"] else NOT_MET


COMMANDS = [run, rulings, tune]
