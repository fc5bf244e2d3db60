"""Play the rules once on a tape, to get the programs of a task or an adventure."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sim.engine import measures
from sim.engine.dice import Lanes
from sim.engine.lanes.program import Program
from sim.engine.lanes.values import Lane, never
from sim.engine.measures import Measure
from sim.engine.oracle import journey as rules
from sim.engine.oracle.journey import Journey
from sim.engine.oracle.ledger import Ledger
from sim.engine.oracle.plan import FOES, HEROES, Adventure, Fight, Rest, Rulings, Task
from sim.engine.oracle.taped_dice import SampledDice, WeighedDice
from sim.engine.oracle.turn import Phase, Sides, goes_on, play_turn, succeeds, try_task

_LATER = Phase(volley=False, first=False)


class Scene(NamedTuple):
    """One fight."""

    before: Program  # closes the last fight, takes any rests and brings on these foes
    turn: Program
    phases: tuple[Phase, ...]  # those of `turn`
    counted: Lanes  # a line (field, measure) for each foe
    fields: int  # how many of the table's are in use by now


class Script(NamedTuple):
    scenes: tuple[Scene, ...]
    closing: Program
    counted: Lanes
    fields: int
    lane: Any  # the narrowest type in which nothing wraps


@lru_cache(maxsize=4096)
def script_for(shape: Adventure | Task, exact: bool) -> Script:
    ledger, dice = Ledger(), WeighedDice if exact else SampledDice
    if isinstance(shape, Task):
        scenes, results = list[Scene](), _task(shape, ledger, dice)
    else:
        scenes, results = _adventure(shape, ledger, dice)
    counted = np.array([(ledger.row(measure), measure) for measure in results], np.int64)
    last = ledger.program(results)
    highest = max(p.highest for p in (last, *(p for s in scenes for p in (s.before, s.turn))))
    if highest > np.iinfo(np.uint16).max:
        raise OverflowError("the scenario's limits should have refused this fight")
    lane = np.uint8 if highest <= np.iinfo(np.uint8).max else np.uint16
    return Script(tuple(scenes), last, counted, len(ledger.rows), lane)


@lru_cache(maxsize=64)
def schedule(phases: tuple[Phase, ...], volleys: int, max_turns: int) -> Lanes:
    """Which of a program's phases plays each turn."""
    wanted = (Phase.of(turn, volleys) for turn in range(1, max_turns + 1))
    return np.array([phases.index(p if p in phases else _LATER) for p in wanted], np.uint8)


def _task(task: Task, ledger: Ledger, dice: type[SampledDice]) -> dict[int, Lane]:
    (who,) = ledger.enter([task.who], HEROES)
    successes, _ = try_task(who, task.rulings, dice(ledger.tape))
    return {Measure.SUCCESSES: successes, Measure.SUCCESS: succeeds(successes, task.successes)}


def _adventure(
    adventure: Adventure, ledger: Ledger, dice: type[SampledDice]
) -> tuple[list[Scene], dict[int, Lane]]:
    journey = Journey(ledger.enter(adventure.heroes, HEROES))
    scenes = []
    for step in adventure.steps:
        if isinstance(step, Rest):
            journey = rules.after_rest(journey, step)
            continue
        sides = ([rules.refreshed(hero) for hero in journey.heroes], ledger.enter(step.foes, FOES))
        before = ledger.program(
            ledger.fighting(sides, journey.hurt, journey.goes_on) | ledger.travelling(journey)
        )
        phases = _phases(sides, step)
        turns = [_turn(sides, phase, (step, adventure.rulings), ledger, dice) for phase in phases]
        turn = ledger.program(*turns)
        scenes.append(Scene(before, turn, phases, ledger.counted(sides[FOES]), len(ledger.rows)))
        journey, stopped = ledger.resume(journey, sides)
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
    ledger: Ledger,
    dice: type[SampledDice],
) -> dict[Any, Lane]:
    now, hurt = ledger.in_fight(sides, going=True)
    turn = play_turn(now, phase, *setting, dice(ledger.tape))
    return ledger.fighting(turn.after, hurt | turn.hurt, goes_on(turn.after, setting[0]))


def _results(journey: Journey) -> dict[int, Lane]:
    results = {int(measure): value for measure, value in rules.measures(journey).items()}
    for hero in journey.heroes:
        results[measures.dice_left(hero.position)] = hero.dice
        if not never(hero.fell):
            results[measures.revived(hero.position)] = rules.was_revived(hero)
    return results
