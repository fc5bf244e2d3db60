"""A try at a task: the roll of steps 3 and 4, by one who attacks and is nobody's target."""

from collections.abc import Sequence

from sim.engine.ir.tracer import Value
from sim.engine.oracle.rules.dice import Stream
from sim.engine.oracle.rules.groups import activity, boosts, borne, groups_of, is_held
from sim.engine.oracle.rules.rolling import Reading, Roller, read, throw
from sim.engine.oracle.rules.scope import Scope
from sim.engine.oracle.rules.state import Fighter


def task_roller(scope: Scope, who: Fighter, tags: Sequence[str], tries: Value = 1) -> Roller:
    """Only groups with a `task` condition act, and they do so even for one who has no dice."""
    groups = groups_of(who, borne(who, scope.scene.game))
    own = [activity(g, scope, is_held(g, scope)) for g in groups if g.effect.task in ("any", *tags)]
    return Roller(who, own, boosts(own, scope).get(who.key, ()), 1, lambda: 0, tries)


def roll_for_task(
    scope: Scope, who: Fighter, tags: Sequence[str], stream: Stream, tries: Value = 1
) -> Reading:
    return read(throw(task_roller(scope, who, tags, tries), stream, scope))
