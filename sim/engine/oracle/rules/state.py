"""What the rules are given: the fighters as they stand, and something that rolls their dice."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeAlias

from sim.engine.oracle.plan import CombatantPlan
from sim.engine.vm.tracer import Value, total


class Fighter(NamedTuple):
    """Rules read `rating` and `armor` here, not from the seat: one program serves many values."""

    seat: CombatantPlan
    side: int
    position: int
    rating: Value
    armor: Value
    dice: Value
    healing: Value  # uses left
    toughness: Value
    uses: tuple[Value, ...]  # wilds left this fight, for each effect that has `uses`
    fell: Value = 0  # in an earlier fight

    @property
    def stands(self) -> Value:
        return self.dice > 0

    @property
    def wounded(self) -> Value:
        return self.dice < self.rating


Side: TypeAlias = Sequence[Fighter]


def standing(side: Side) -> Value:
    return total(fighter.stands for fighter in side)


def dice_left(side: Side) -> Value:
    return total(fighter.dice for fighter in side)


class Throw(NamedTuple):
    """Some dice of one fighter: those numbered from `first` up to, but without, `last`."""

    first: Value
    last: Value
    again: bool = False  # rerolls are numbered apart


class Dice(Protocol):
    """A rule never rolls: it asks this. Sampling, solving and replaying differ in nothing else."""

    def roll(self, who: Fighter, throw: Throw, runs: Sequence[range]) -> list[Value]:
        """How many dice fall in each run of faces. The runs ascend and cover the whole die."""

    def pick(self, who: Fighter, among: Value) -> Value:
        """One of 0 to among - 1, or 0 if there is nothing to pick from."""

    @property
    def merges(self) -> bool:
        """Whether it pays to zero what won't matter, so that more trials look alike."""
