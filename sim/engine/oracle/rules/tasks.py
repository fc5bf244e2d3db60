"""A try at a task: the roll of steps 3 and 4, by one who attacks and is nobody's target."""

from collections.abc import Collection
from typing import NamedTuple

from sim.engine.ir.tracer import Value
from sim.engine.oracle.plan import Rulings, Task
from sim.engine.oracle.rules.dice import Dice, Stream
from sim.engine.oracle.rules.groups import activity, boosts, borne, groups_of
from sim.engine.oracle.rules.rolling import Reading, Roller, roll_and_read
from sim.engine.oracle.rules.scope import Scope
from sim.engine.oracle.rules.state import Fighter, Game, State


class Attempt(NamedTuple):
    tries: Value  # whether it is made at all
    stream: Stream
    reading: Reading
    successes: Value
    needed: int

    @property
    def succeeds(self) -> Value:
        return self.tries & (self.successes >= self.needed)


def task_roller(hero: Fighter, tags: Collection[str], state: State, game: Game) -> Roller:
    scope, groups = Scope(state), groups_of(hero, borne(hero, game.statuses))
    own = [activity(group, scope) for group in groups if group.effect.task in ("any", *tags)]
    return Roller(hero, own, boosts(own, scope).get(hero.key, ()), 1, lambda: 0)


def attempt(
    roller: Roller, tries: Value, needed: int, stream: Stream, rulings: Rulings, dice: Dice
) -> Attempt:
    hero = roller.fighter._replace(dice=roller.fighter.dice * tries)  # Without dice, it rolls none.
    reading = roll_and_read(roller._replace(fighter=hero), stream, rulings, dice)
    return Attempt(tries, stream, reading, reading.hits + reading.unblockable, needed)


def lone_attempt(task: Task, who: Fighter, dice: Dice) -> Attempt:
    """The one roll of a `task` question."""
    roller = task_roller(who, (), State([who]), Game(task.rulings, {}))
    return attempt(roller, 1, task.successes, Stream(who.key), task.rulings, dice)
