"""Play the rules once on a tape, to get the programs of a task or an adventure."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sim.engine import measures
from sim.engine.arrays import Array
from sim.engine.measures import Measure
from sim.engine.oracle.plan import FOES, HEROES, Adventure, Fight, Rest, Rulings, Task
from sim.engine.oracle.rules import adventure as rules
from sim.engine.oracle.rules.adventure import AdventureState
from sim.engine.oracle.rules.turn import Phase, Sides, goes_on, play_turn, succeeds, try_task
from sim.engine.oracle.tracing.dice import ExactDice, SampledDice
from sim.engine.oracle.tracing.layout import StateLayout
from sim.engine.vm.assembler import Program
from sim.engine.vm.tracer import Value, never

_LATER = Phase(volley=False, first=False)


class FightPrograms(NamedTuple):
    """One fight."""

    before: Program  # closes the last fight, takes any rests and brings on these foes
    turn: Program
    phases: tuple[Phase, ...]  # those of `turn`
    counted: Array  # a line (field, measure) for each foe
    fields: int  # how many of the table's are in use by now


class Programs(NamedTuple):
    scenes: tuple[FightPrograms, ...]
    closing: Program
    counted: Array
    fields: int
    dtype: Any  # the narrowest type in which nothing wraps


@lru_cache(maxsize=4096)
def programs_for(shape: Adventure | Task, exact: bool) -> Programs:
    layout, dice = StateLayout(), ExactDice if exact else SampledDice
    if isinstance(shape, Task):
        scenes, results = list[FightPrograms](), _task(shape, layout, dice)
    else:
        scenes, results = _adventure(shape, layout, dice)
    counted = np.array([(layout.row(measure), measure) for measure in results], np.int64)
    last = layout.program(results)
    highest = max(p.highest for p in (last, *(p for s in scenes for p in (s.before, s.turn))))
    if highest > np.iinfo(np.uint16).max:
        raise OverflowError("the scenario's limits should have refused this fight")
    dtype = np.uint8 if highest <= np.iinfo(np.uint8).max else np.uint16
    return Programs(tuple(scenes), last, counted, len(layout.rows), dtype)


@lru_cache(maxsize=64)
def schedule(phases: tuple[Phase, ...], volleys: int, max_turns: int) -> Array:
    """Which of a program's phases plays each turn."""
    wanted = (Phase.of(turn, volleys) for turn in range(1, max_turns + 1))
    return np.array([phases.index(p if p in phases else _LATER) for p in wanted], np.uint8)


def _task(task: Task, layout: StateLayout, dice: type[SampledDice]) -> dict[int, Value]:
    (who,) = layout.enter([task.who], HEROES)
    successes, _ = try_task(who, task.rulings, dice(layout.tape))
    return {Measure.SUCCESSES: successes, Measure.SUCCESS: succeeds(successes, task.successes)}


def _adventure(
    adventure: Adventure, layout: StateLayout, dice: type[SampledDice]
) -> tuple[list[FightPrograms], dict[int, Value]]:
    journey = AdventureState(layout.enter(adventure.heroes, HEROES))
    scenes = []
    for step in adventure.steps:
        if isinstance(step, Rest):
            journey = rules.after_rest(journey, step)
            continue
        sides = ([rules.refreshed(hero) for hero in journey.heroes], layout.enter(step.foes, FOES))
        before = layout.program(
            layout.fighting(sides, journey.hurt, journey.goes_on) | layout.travelling(journey)
        )
        phases = _phases(sides, step)
        turns = [_turn(sides, phase, (step, adventure.rulings), layout, dice) for phase in phases]
        turn = layout.program(*turns)
        scenes.append(
            FightPrograms(before, turn, phases, layout.counted(sides[FOES]), len(layout.rows))
        )
        journey, stopped = layout.resume(journey, sides)
        journey = rules.after_fight(journey, stopped, step)
    return scenes, _results(journey)


def _phases(sides: Sides, fight: Fight) -> tuple[Phase, ...]:
    """Only the kinds of turn that this fight tells apart."""
    effects = (effect for side in sides for fighter in side for effect in fighter.seat.effects)
    first = any(effect.when.first_turn is not None for effect in effects)
    return (_LATER, *[Phase(False, True)] * first, *[Phase(True, False)] * bool(fight.volleys))


def _turn(
    sides: Sides,
    phase: Phase,
    setting: tuple[Fight, Rulings],
    layout: StateLayout,
    dice: type[SampledDice],
) -> dict[Any, Value]:
    now, hurt = layout.in_fight(sides, going=True)
    turn = play_turn(now, phase, *setting, dice(layout.tape))
    return layout.fighting(turn.after, hurt | turn.hurt, goes_on(turn.after, setting[0]))


def _results(journey: AdventureState) -> dict[int, Value]:
    results = {int(measure): value for measure, value in rules.measures(journey).items()}
    for hero in journey.heroes:
        results[measures.dice_left(hero.position)] = hero.dice
        if not never(hero.fell):
            results[measures.revived(hero.position)] = rules.was_revived(hero)
    return results
