"""Typed faces for an Oracle replay, handed out roll by roll.

A turn takes one part of the text, between semicolons, and each roll in it takes the next *hand*,
between slashes. Outside turns, each roll takes the next hand, from a new part if need be.
"""

from collections import deque
from collections.abc import Callable, Sequence

from sim.engine.oracle.rules.dice import REROLLING, ROLLING, Stream
from sim.narration import typed_dice
from sim.narration.typed_dice import Die
from sim.wording import counted, listing


class OutOfDiceError(Exception):
    """A roll is due, and all the typed faces have been used."""


class Hands:
    def __init__(self, parts: list[list[list[Die]]], sides: int) -> None:
        self._parts, self._sides, self.given = deque(parts), sides, len(parts)
        self._left: deque[list[Die]] = deque()  # of the part in use
        self._dealt: dict[Stream, list[Die]] = {}  # since the last check
        self._size = 0  # of the part in use

    @property
    def unused(self) -> bool:
        return bool(self._parts or self._left)

    def face(self, stream: Stream, die: int) -> int:
        """Any face will do for one that is missing: `check` then refuses the roll."""
        own = stream._replace(purpose=ROLLING)
        if own not in self._dealt:
            self._dealt[own] = self._next_hand(own.occasion.moment == "turn")
        hand = self._dealt[own]
        if stream.purpose == REROLLING:
            faces = [each.again for each in hand if each.again is not None]
        else:
            faces = [each.first for each in hand]
        return faces[die] if die < len(faces) and 1 <= faces[die] <= self._sides else 1

    def check(
        self,
        where: str,
        rolled: dict[Stream, list[int]],
        name: Callable[[Stream], str],
        is_rerolled: Callable[[Stream, int], bool],
    ) -> None:
        """Refuses the hands dealt since the last check, unless they are just what was rolled."""
        dealt, self._dealt = self._dealt, {}
        if any(stream.occasion.moment == "turn" for stream in dealt) and len(dealt) != self._size:
            expected = f"expected the dice of {listing(map(name, dealt), 12)}, parted by /"
            raise typed_dice.refusal(f"{where}: {expected}, but got {counted(self._size, 'set')}")
        for hand in dealt.values():
            typed_dice.check_faces(hand, self._sides, where)
        for stream, hand in dealt.items():
            typed_dice.check_count(len(hand), len(rolled[stream]), where, name(stream))
            for die in hand:
                who = f"{where}, {name(stream)}"
                typed_dice.check_reroll(die, is_rerolled(stream, die.first), who)
                if die.extra:
                    cause = f"{die} was given, but Oracle dice don't explode"
                    raise typed_dice.refusal(f"{where}: {cause}")

    def _next_hand(self, in_a_turn: bool) -> list[Die]:
        begins_a_turn = in_a_turn and not self._dealt
        if begins_a_turn and self._left:
            cause = f"{_faces(self._left[0])} is left over before a turn; a ; must start each turn"
            raise typed_dice.refusal(cause)
        if begins_a_turn or not (in_a_turn or self._left):
            if not self._parts:
                raise OutOfDiceError
            self._left = deque(self._parts.popleft())
            self._size = len(self._left)
        return self._left.popleft() if self._left else []


def _faces(hand: Sequence[Die]) -> str:
    return " ".join(map(str, hand))
