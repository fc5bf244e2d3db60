"""Typed faces for an Oracle replay, handed out roll by roll.

A turn takes one part of the text, between semicolons, and each roll in it takes the next *hand*,
between slashes. Outside turns, each roll takes the next hand, from a new part if need be.
"""

from collections import deque
from collections.abc import Mapping, Sequence

from sim.engine.oracle.plan import MOST_EXPLOSIONS
from sim.engine.oracle.rules.dice import EXPLODING, REROLLING, Stream
from sim.engine.oracle.rules.groups import Activity
from sim.engine.oracle.rules.rolling import explodes, rerolls
from sim.narration import typed_dice
from sim.narration.typed_dice import Die, OutOfDiceError, Typed, faces_text
from sim.wording import counted, listing


class Hands:
    """Gives each roll its typed faces, and afterwards checks that they fitted it."""

    def __init__(self, parts: Typed) -> None:
        self._parts, self.given = deque(parts), len(parts)
        self._left: deque[list[Die]] = deque()  # of the part in use
        self._dealt: dict[Stream, tuple[list[Die], int]] = {}  # with their sides; until checked
        self._size = 0  # of the part in use

    @property
    def unused(self) -> bool:
        return bool(self._parts or self._left)

    def face(self, stream: Stream, die: int, sides: int, in_turn: bool) -> int:
        """A die's typed face. If it is missing or wrong, this gives 1 and `check` raises."""
        if stream.first not in self._dealt:
            self._dealt[stream.first] = self._next_hand(in_turn), sides
        hand, _ = self._dealt[stream.first]
        if stream.purpose == REROLLING:
            faces = [each.again for each in hand if each.again is not None]
        elif stream.purpose == EXPLODING:
            faces = [each.extra[stream.round] for each in hand if len(each.extra) > stream.round]
        else:
            faces = [each.first for each in hand]
        return faces[die] if die < len(faces) and 1 <= faces[die] <= sides else 1

    def check_turn(self, where: str, names: Mapping[Stream, str]) -> None:
        """Refuses a turn's part unless it has a hand for each roll."""
        if len(self._dealt) != self._size:
            rollers = listing((names[stream] for stream in self._dealt), 12)
            expected = f"expected the dice of {rollers}, parted by /"
            raise typed_dice.refusal(f"{where}: {expected}, but got {counted(self._size, 'set')}")

    def check(
        self, where: str, who: str, stream: Stream, rolled: int, own: Sequence[Activity]
    ) -> None:
        """Refuses a hand unless it is just what was rolled. `own` are the roller's groups."""
        if stream.first not in self._dealt:
            return
        hand, sides = self._dealt.pop(stream.first)
        typed_dice.check_faces(hand, sides, where)
        typed_dice.check_count(len(hand), rolled, where, who)
        for die in hand:
            typed_dice.check_reroll(die, bool(rerolls(die.first, own)), f"{where}, {who}")
            chain = (die.face, *die.extra)
            for number, face in enumerate(chain):
                adds = number < MOST_EXPLOSIONS and explodes(face, own)
                if adds and number == len(die.extra):
                    cause = f"a {face} adds a die; write its face too, as in {die}+2"
                    raise typed_dice.refusal(f"{where}, {who}: {cause}")
                if not adds and number < len(die.extra):
                    cause = f"{die} was given, but that {face} doesn't explode"
                    raise typed_dice.refusal(f"{where}, {who}: {cause}")

    def _next_hand(self, in_a_turn: bool) -> list[Die]:
        begins_a_turn = in_a_turn and not self._dealt
        if begins_a_turn and self._left:
            faces = faces_text(self._left[0])
            cause = f"{faces} is left over before a turn; a ; must start each turn"
            raise typed_dice.refusal(cause)
        if begins_a_turn or not (in_a_turn or self._left):
            if not self._parts:
                raise OutOfDiceError
            self._left = deque(self._parts.popleft())
            self._size = len(self._left)
        return self._left.popleft() if self._left else []
