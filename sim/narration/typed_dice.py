"""Faces typed by the user: `;` parts turns, `/` combatants, `1>5` rerolls, `6+2` explodes."""

import re
from typing import NamedTuple

from sim.errors import Place, ScenarioError, quoted
from sim.scenario.syntax.scalars import simplified
from sim.wording import counted

_DIE = re.compile(r"(-?[0-9]{1,4})(?:>([0-9]{1,4}))?((?:\+[0-9]{1,4})*)")


class Die(NamedTuple):
    first: int
    again: int | None = None
    extra: tuple[int, ...] = ()

    @property
    def face(self) -> int:
        return self.first if self.again is None else self.again

    def __str__(self) -> str:
        rerolled = "" if self.again is None else f">{self.again}"
        return "+".join([f"{self.first}{rerolled}", *map(str, self.extra)])


def refusal(cause: str) -> ScenarioError:
    return ScenarioError.at(Place("--dice"), cause)


def parse_dice(text: str) -> list[list[list[Die]]]:
    """By turn, and then by combatant."""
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
        were = "1 was" if given == 1 else f"{given} were"
        raise refusal(f"{where}: {who} rolls {counted(needed, 'die', 'dice')}, but {were} given")


def check_reroll(die: Die, rerolled: bool, where: str) -> None:
    if rerolled and die.again is None:
        raise refusal(f"{where}: a {die.first} is rerolled; write both faces, as in {die.first}>2")
    if die.again is not None and not rerolled:
        raise refusal(f"{where}: {die} was given, but a {die.first} is not rerolled")
