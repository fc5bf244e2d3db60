"""The rows of numbers that some plans of one shape give their programs, a row for each plan."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sim.engine.oracle.compile import numbers
from sim.engine.oracle.compile.numbers import amounts_of, side_numbers
from sim.engine.oracle.compile.programs import Programs
from sim.engine.oracle.plan import Adventure, Fight, Path, Status, Step, Task, statuses_in, walk
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.columns import Columns, by_identity, firsts, joint


class Inputs(NamedTuple):
    once: Array  # for the program that runs once: before a fight, or at the close
    turn: Array


def inputs_of(plans: Columns[Adventure] | Columns[Task], programs: Programs) -> Iterator[Inputs]:
    """Those of each fight in turn, and then those of the closing program."""
    fields, clock = plans.fields, np.zeros((len(plans), numbers.FIRST_DIAL), np.int64)
    clock[:, numbers.LAST_TURN] = fields["rulings"].numbers(lambda rulings: rulings.max_turns)
    if plans.kind is Task:
        yield Inputs(
            np.hstack([clock, fields["who"].numbers(lambda who: side_numbers([who]))]), clock
        )
        return
    steps, clock = fields["steps"], np.hstack([clock, fields["dials"].numbers(list)])
    outside = [fields["powers"].numbers(amounts_of), steps.numbers(_amounts_of_steps)]
    party = [_statuses(plans), fields["heroes"].numbers(side_numbers)]  # type: ignore[arg-type]

    def of_fight(path: Path, function: Callable[[Fight], object]) -> Array:
        of_one = by_identity(function)
        return steps.numbers(lambda each: of_one(_fight_at(each, path)))

    for fight in programs.fights:
        clock[:, numbers.VOLLEYS] = of_fight(fight.path, lambda step: step.volleys)
        flee_at = of_fight(fight.path, lambda step: [tactic.flee_at for tactic in step.tactics])
        clock[:, numbers.FLEE_AT : numbers.LAST_FLEE_AT] = flee_at
        sides = [*party, of_fight(fight.path, partial(_members, programs, fight.path))]
        yield Inputs(np.hstack([clock, *outside, *sides]), np.hstack([clock, *sides]))
        clock[:, numbers.LAST_FLEE_AT : numbers.FIRST_DIAL] = flee_at
    yield Inputs(np.hstack([clock, *outside, *party]), clock)


@by_identity
def _amounts_of_steps(steps: tuple[Step, ...]) -> list[int]:
    return [amount for _, step in walk(steps) for amount in amounts_of(step)]


def _statuses(plans: Columns[Adventure]) -> Array:
    """A plan keeps its statuses with those who can give them, so they are gathered first."""

    @by_identity
    def of_step(step: Step) -> frozenset[Status]:
        everyone = Adventure(first.rulings, (), (step,)).combatants
        return frozenset(status for who in everyone for status in who.statuses)

    def of_steps(steps: tuple[Step, ...]) -> frozenset[Status]:
        return frozenset().union(*map(of_step, steps))

    first = plans[0]
    if not statuses_in(first):
        return np.empty((len(plans), 0), np.int64)
    fields = plans.fields
    heroes = fields["heroes"].mapped(lambda side: tuple(who.statuses for who in side))
    rows, which = firsts(
        joint(fields["statuses"].codes, heroes.codes, fields["steps"].mapped(of_steps).codes)
    )
    found = [amounts_of(tuple(statuses_in(plan).values())) for plan in plans[rows]]
    return np.array(found, np.int64)[which]


def _fight_at(steps: tuple[Step, ...], path: Path) -> Fight:
    step: Any = steps[path[0] - 1]
    fight: Fight = _fight_at(step.steps, path[1:]) if path[1:] else step
    return fight


def _members(programs: Programs, path: Path, fight: Fight) -> list[int]:
    return side_numbers([*programs.cast.guests(fight, path), *programs.cast.foes(fight, path)])
