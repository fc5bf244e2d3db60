"""What a replay returns."""

from dataclasses import dataclass, field
from typing import NamedTuple


class TurnTaken(NamedTuple):
    step: int  # of an adventure, from 1
    number: int  # within its fight, from 1
    faces: dict[str, list[int]]  # after any rerolls
    dice_left: dict[str, int]


@dataclass(repr=False)
class Replay:
    """One trial. `outcome` is None if the typed dice ran out, or if a pool has nothing to beat."""

    trial: int | None = None  # None for typed dice
    outcome: str | None = None
    measures: dict[str, int] = field(default_factory=dict)  # as in a saved trial's row
    turns: list[TurnTaken] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def __repr__(self) -> str:
        return self.text
