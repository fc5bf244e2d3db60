"""Dice as a user types them, and as a replay shows them.

`;` separates turns and `/` combatants. `1>5` is a reroll, and `6+2` an explosion.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from sim.errors import Place, ScenarioError, quoted
from sim.scenario.syntax.scalars import simplified
from sim.wording import counted

_DIE = re.compile(r"(-?[0-9]{1,4})(?:>([0-9]{1,4}))?((?:\+[0-9]{1,4})*)")


class Die(NamedTuple):
    first: int
    again: int | None = None  # its face after a reroll
    extra: tuple[int, ...] = ()  # the faces that it added by exploding

    @property
    def face(self) -> int:
        return self.first if self.again is None else self.again

    def __str__(self) -> str:
        rerolled = "" if self.again is None else f">{self.again}"
        return "+".join([f"{self.first}{rerolled}", *map(str, self.extra)])


Typed: TypeAlias = list[list[list[Die]]]  # by turn or roll, and then by combatant or pool
RAN_OUT = "The dice ran out here."


class OutOfDiceError(Exception):
    """A roll is due, and all the typed faces have been used."""


def faces_text(dice: Iterable[Die | int]) -> str:
    return " ".join(map(str, dice)) or "none"


def refusal(cause: str) -> ScenarioError:
    return ScenarioError.at(Place("--dice"), cause)


def parse_dice(text: str) -> Typed:
    turns = re.sub(" ?([>+]) ?", r"\1", simplified(text)).strip("; ").split(";")
    return [
        [[_die(word) for word in re.findall("[^ ,]+", hand)] for hand in turn.split("/")]
        for turn in turns
    ]


def _die(word: str) -> Die:
    if not (found := _DIE.fullmatch(word)):
        raise refusal(f'{quoted(word)} is not a face; write faces like "2 2 4 / 3 5; 3 5 5 / 1 3"')
    extra = tuple(map(int, found[3].split("+")[1:]))
    return Die(int(found[1]), int(found[2]) if found[2] else None, extra)


def check_faces(dice: list[Die], sides: int, where: str) -> None:
    for die in dice:
        if not all(1 <= face <= sides for face in (die.first, die.face, *die.extra)):
            raise refusal(f"{where}: {die} is not a face of a die with {sides} sides")


def check_count(given: int, needed: int, where: str, who: str) -> None:
    if given != needed:
        raise refusal(f"{where}: {who} rolls {counted(needed, 'die', 'dice')}, {but_given(given)}")


def but_given(count: int) -> str:
    return "but 1 was given" if count == 1 else f"but {count} were given"


def check_reroll(die: Die, rerolled: bool, where: str) -> None:
    if rerolled and die.again is None:
        raise refusal(f"{where}: a {die.first} is rerolled; write both faces, as in {die.first}>2")
    if die.again is not None and not rerolled:
        raise refusal(f"{where}: {die} was given, but a {die.first} is not rerolled")
