"""`sim pool`: a roll of dice, asked about without a file."""

import re
from collections.abc import Sequence
from typing import Any

import click

from sim.catalog import STUDIES
from sim.cli.flags import CSV, FORMAT, LAYOUT, example, flags_of, with_flags
from sim.cli.output import answer

_RUN = STUDIES["run"]
_RUN_OPTIONS = [option.name for option in _RUN.options if option.name != "detail"]
_NUMBERS = ("roll", "keep", "sides", "difficulty", "chance", "rolls", "kegare", "helpers")
_VERSUS = re.compile(r"(?<!\S)(?:vs\.?|v|versus)(?!\S)", re.IGNORECASE)
_STARTS_A_ROLL = re.compile(r"(min|max|)\(|[0-9]*d[0-9%f(]|[0-9]+k[0-9]|[0-9]+\*", re.IGNORECASE)
_ENDS_A_ROLL = re.compile(r".*[dk].*[^-+*×(,]", re.IGNORECASE)


@click.command(
    epilog=example(
        "pool 7k4 --difficulty 18",
        "pool 2d6+1d4+3",
        "pool '7d10!!kh5'",
        "pool 6k3 --sides 10 --explode --difficulty 25",
        "pool 5k4 4k5",
        "pool 7k4 vs 5k5",
        "pool --roll 1..10 --keep 1..10 --chance 70%",
    )
)
@click.argument("dice", nargs=-1)
@click.option(
    "--roll", metavar="N", help="Kannagara's first number. Ranges such as 1..10 make a table."
)
@click.option("--keep", metavar="N", help="Kannagara's second number.")
@click.option("--sides", metavar="N", help="Of each die, beside 7k4 or --roll.  [default: 6]")
@click.option("--explode", is_flag=True, help="Add another roll to each die on its top face.")
@click.option("--reroll", metavar="FACES", help="Faces that are rolled once more, such as 1,2.")
@click.option("--difficulty", metavar="N", help="The total to meet or beat.")
@click.option("--chance", metavar="SHARE", help="Find the highest difficulty met this often.")
@click.option("--rolls", metavar="N", help="Add up this many rolls, or until they succeed.")
@click.option("--kegare", metavar="N", help="Points to spend on a total that falls short.")
@click.option("--helpers", metavar="N", help="Helpers who step in after that.")
@click.option("--degrees", metavar="NAME=N,...", help="Degrees of success, as in fair=12,fine=18.")
@with_flags(*flags_of(_RUN, *_RUN_OPTIONS), FORMAT, CSV, *LAYOUT)
def pool(dice: tuple[str, ...], explode: bool, reroll: str | None, **options: Any) -> None:
    """Roll a pool, compare several, or oppose two, without a file.

    It is saved only with --out or --save-trials. Quote notation that has any of ! < > * ( ).
    """
    given = {key: options.pop(key) for key in _NUMBERS}
    numbers = {key: value for key, value in given.items() if value is not None}
    if not dice and not {"roll", "keep"} <= numbers.keys():
        raise click.UsageError("give dice such as 4d6kh3 or 7k4, or both --roll and --keep")
    ours, theirs = _sides(dice)
    swept = {key: value for key, value in numbers.items() if re.search(r"\.\.|,|…", value)}
    question: dict[str, Any] = {key: value for key, value in numbers.items() if key not in swept}
    if explode:
        question["explode"] = True
    if reroll is not None:
        question["reroll"] = _faces(reroll)
    if (degrees := options.pop("degrees")) is not None:
        question["degrees"] = _degrees(degrees)
    axes: list[Any] = [{"pool.dice": ours}] if len(ours) > 1 else []
    if ours:
        question["dice"] = ours[0]
    if theirs:
        alike = {key: question[key] for key in ("sides", "explode", "reroll") if key in question}
        question["versus"] = {"dice": theirs[0], **alike}
        axes += [{"pool.versus.dice": theirs}] if len(theirs) > 1 else []
        if "sides" in swept:
            sides = swept.pop("sides").split(",")
            axes.append({"pool.sides": sides, "pool.versus.sides": sides})
    axes += [f"pool.{key}={value}" for key, value in swept.items()]
    options["sweep"] = [*axes, *options["sweep"]]
    title = " ".join(dice) or f"Roll {numbers['roll']}, keep {numbers['keep']}"
    scenario = {"name": title[:100], "pool": question}
    answer(_RUN, scenario, saves=options["save_trials"], **options)


def _sides(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The rolls before `vs`, and those after it."""
    ours, *others = (_rolls(side.splitlines()) for side in _VERSUS.split("\n".join(words)))
    if len(others) > 1 or (others and not others[0]):
        raise click.UsageError("write vs once, between two pools, as in 7k4 vs 5k5")
    return ours, others[0] if others else []


def _rolls(words: Sequence[str]) -> list[str]:
    """The rolls in these words. `2d6 + 3` is one roll, and `5k4 4k5` is two."""
    rolls: list[str] = []
    for word in filter(None, map(str.strip, words)):
        if not rolls or (_ENDS_A_ROLL.fullmatch(rolls[-1]) and _STARTS_A_ROLL.match(word)):
            rolls.append(word)
        else:
            rolls[-1] += f" {word}"
    return rolls


def _degrees(text: str) -> dict[str, str]:
    pairs = [[side.strip() for side in re.split("[=:]", part)] for part in text.split(",")]
    if any(len(pair) != 2 for pair in pairs) or len(dict(pairs)) < len(pairs):
        raise click.UsageError("give each degree once, with its total, as in fair=12,fine=18")
    return dict(pairs)


def _faces(text: str) -> list[Any]:
    """Such as 1,2 or 1..3. The scenario checks each face."""
    if found := re.fullmatch(r"\s*([0-9]{1,4})\s*\.\.\s*([0-9]{1,4})\s*", text):
        return list(range(int(found[1]), int(found[2]) + 1)) or [text]
    return text.replace(",", " ").split()
