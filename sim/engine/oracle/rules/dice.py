"""What the rules ask of dice. Sampling, solving and replaying differ only in how they answer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from sim.engine.ir.tracer import Value, same, total
from sim.engine.oracle.plan import FOES
from sim.engine.oracle.rules.state import Fighter, Key, State

ROLLING, REROLLING, EXPLODING, PICKING = "roll", "reroll", "explode", "pick"
PARTY: Key = (FOES, 0)  # Who throws the dice that have no owner. Their occasions keep them apart.


class Stream(NamedTuple):
    """The dice of one combatant for one purpose on one occasion, numbered from 0.

    An occasion is any tuple of words and numbers that says what the dice are for, and is empty for
    a combatant's own roll in a turn. A new rule needs only to name its dice differently.
    """

    who: Key
    purpose: str = ROLLING
    occasion: tuple[object, ...] = ()
    round: int = 0  # of explosions, or of picks

    @property
    def first(self) -> "Stream":
        """The stream of the roll that these dice reroll or add to."""
        return Stream(self.who, ROLLING, self.occasion)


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
            self._picks[stream] = among, self.pick_once(stream, among)
        if not same(self._picks[stream][0], among):
            raise ValueError(f"a second look at the dice of {stream}")
        return self._picks[stream][1]

    def plain(self, stream: Stream, dice: int, sides: int) -> Value:
        """The sum of some ordinary dice."""
        return total(self.pick(stream._replace(round=die), sides) + 1 for die in range(dice))

    def rolling_order(self, state: State) -> list[Fighter]:
        """The order in which to ask for everyone's roll. It changes no die."""
        return state.everyone

    @abstractmethod
    def pick_once(self, stream: Stream, among: Value) -> Value:
        """As `pick`, for a caller that may ask again, but uses only one answer in each trial."""

    @abstractmethod
    def _roll(
        self, stream: Stream, first: Value, last: Value, runs: Sequence[range]
    ) -> list[Value]: ...
