"""What the rules ask of dice. Sampling, solving and replaying differ only in how they answer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from sim.engine.ir.tracer import Value, same
from sim.engine.oracle.rules.state import Fighter, Key, State

ROLLING, REROLLING, AIMING = range(3)
MOMENTS = ("turn", "shuffle", "try", "before_fight", "after_fight", "success", "failure")


class Occasion(NamedTuple):
    """Tells one roll of a combatant from its others. The default is its own roll in a turn."""

    moment: str = "turn"  # one of MOMENTS
    step: int = 0  # of the adventure, outside turns
    attempt: int = 0  # at a task step
    power: int = 0  # the number of the group whose roll this is
    repeat: int = 0


class Stream(NamedTuple):
    """The dice of one combatant for one purpose on one occasion, numbered from 0."""

    who: Key
    purpose: int = ROLLING
    occasion: Occasion = Occasion()


class Dice(ABC):
    """The dice of one turn, or of all that happens between two fights.

    Asking the same of a stream again gives the same answer. Any other second look at its dice is
    an error, because the solver would take them for fresh ones.
    """

    # Whether it pays to zero what won't matter, so that more trials look alike.
    merges = False

    def __init__(self) -> None:
        self._rolls: dict[Stream, list[tuple[Value, Value, Sequence[range], list[Value]]]] = {}
        self._picks: dict[Stream, tuple[Value, Value]] = {}

    def roll(self, stream: Stream, first: Value, last: Value, runs: Sequence[range]) -> list[Value]:
        """How many of the dice from `first` up to, but without, `last` fall in each run of faces.

        The runs ascend and cover the whole die. A later roll must start where the last one ended.
        """
        if same(first, last):
            return [0] * len(runs)
        earlier = self._rolls.setdefault(stream, [])
        for start, stop, their_runs, counts in earlier:
            if same(start, first) and same(stop, last) and their_runs == runs:
                return counts
        if not same(first, earlier[-1][1] if earlier else 0) or (earlier and earlier[0][2] != runs):
            raise ValueError(f"a second look at the dice of {stream}")
        earlier.append((first, last, runs, self._roll(stream, first, last, runs)))
        return earlier[-1][3]

    def pick(self, stream: Stream, among: Value) -> Value:
        """One of 0 to among - 1, or 0 if there is nothing to pick from."""
        if stream not in self._picks:
            self._picks[stream] = among, self._pick(stream, among)
        if not same(self._picks[stream][0], among):
            raise ValueError(f"a second look at the dice of {stream}")
        return self._picks[stream][1]

    def rolling_order(self, state: State) -> list[Fighter]:
        """The order in which to ask for everyone's roll. It changes no die."""
        return state.everyone

    @abstractmethod
    def _roll(
        self, stream: Stream, first: Value, last: Value, runs: Sequence[range]
    ) -> list[Value]: ...

    @abstractmethod
    def _pick(self, stream: Stream, among: Value) -> Value: ...
