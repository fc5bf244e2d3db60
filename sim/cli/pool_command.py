"""`sim pool`: a roll of dice, asked about without a file."""

import re
from typing import Any

import click

import sim
from sim.cli.options import RUNNING, example, shared
from sim.cli.output import carry_out


@click.command(
    epilog=example("pool 4d6kh3", "pool 7k4 --difficulty 18", "pool --roll 1..10 --keep 1..10")
)
@click.argument("dice", nargs=-1)
@click.option(
    "--roll", metavar="N", help="Kannagara's first number. Ranges such as 1..10 make a table."
)
@click.option("--keep", metavar="N", help="Kannagara's second number.")
@click.option("--difficulty", metavar="N", help="The total to meet or beat.")
@shared(*RUNNING)
def pool(dice: tuple[str, ...], **options: Any) -> None:
    """Roll a pool, without a file. It is saved only with --out or --save-trials."""
    given = {key: options.pop(key) for key in ("roll", "keep", "difficulty")}
    numbers = {key: value for key, value in given.items() if value is not None}
    if not dice and not {"roll", "keep"} <= numbers.keys():
        raise click.UsageError("give dice such as 4d6kh3 or 7k4, or both --roll and --keep")
    swept = {key: value for key, value in numbers.items() if re.search(r"\.\.|,|…", value)}
    fixed = {key: value for key, value in numbers.items() if key not in swept}
    title = " ".join(dice) or f"Roll {numbers['roll']}, keep {numbers['keep']}"
    scenario = {"name": title[:100], "pool": fixed | ({"dice": " ".join(dice)} if dice else {})}
    options["sweep"] = [*(f"pool.{key}={value}" for key, value in swept.items()), *options["sweep"]]
    carry_out(sim.run, scenario, saves=options["save_trials"], **options)


COMMANDS = [pool]
