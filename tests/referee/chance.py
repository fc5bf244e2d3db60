"""What the referee asks of chance, and the plainest answer."""

import random
from typing import NamedTuple


class Why(NamedTuple):
    """What a throw is for. A source of chance needs this only to match another's dice."""

    purpose: str
    roller: object = None  # the body whose own dice these are
    owner: object = None  # of the group that asks for them
    group: tuple | None = None  # its source, and its place there
    key: str | None = None  # under which the formula stands
    it: object = None  # the body for whom that is worked out


class FreshDice:
    """Independent dice from a seed."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def faces(self, why, count, sides):
        """The faces of some Oracle dice, whose order means nothing."""
        return [self.random.randint(1, sides) for _ in range(count)]

    def total(self, why, count, sides):
        """The sum of some plain dice."""
        return sum(self.faces(why, count, sides))

    def pick(self, why, bodies):
        return self.random.choice(bodies)

    def shuffled(self, why, bodies):
        return self.random.sample(bodies, len(bodies))

    def look_at(self, table):
        """Called after each turn, and after each step that is played."""
