"""On random scenarios, a way plays alike as dials, written into the plan, and as YAML."""

from random import Random

import numpy as np
import pytest

from sim.engine import dispatch
from sim.engine.measures import Measure
from sim.engine.oracle.plan import FOES, HEROES, Adventure, Block, Fight
from sim.engine.runtime.halt import new_halt
from sim.execution.play import moves
from sim.execution.play.choices import Choices
from sim.scenario.cells import Cells
from sim.studies.play.advice import Advice
from sim.studies.play.changes import Changes
from tests.dungeons import dungeon

MEASURES = [Measure.OUTCOME, Measure.TURNS, Measure.HERO_DICE_LEFT, Measure.FOE_DICE_LEFT]


def unshuffled(steps):
    """A plan that may aim at the `first` shuffles with other dice, though to the same odds."""

    def one(step):
        if isinstance(step, Fight):
            return step._replace(tactics=tuple(t._replace(shuffled=False) for t in step.tactics))
        return step._replace(steps=unshuffled(step.steps)) if isinstance(step, Block) else step

    return tuple(map(one, steps))


def trials_of(plan: Adventure):
    plan = plan._replace(steps=unshuffled(plan.steps))
    rows = dispatch.sample(plan, 0, range(300), new_halt(), MEASURES).rows
    return np.array([rows[measure] for measure in MEASURES])


def any_way(choices, rng):
    way = choices.as_written
    for _ in range(2 * len(choices)):
        plain, joining = moves.other_conditions(choices, way, with_tests=True)
        aims = moves.built_in_tactics(choices) + moves.other_aims(choices, way, 6, 1, rng)
        way = moves.moved(way, rng.choice(rng.choice([k for k in (plain, joining, aims) if k])))
    return way


def check(seed):
    scenario = dungeon(seed, most_a_side=3, most_dice=4, most_groups=2)
    cells = Cells(scenario)
    side = FOES if seed % 3 == 2 else HEROES
    choices = Choices(cells.first.plan, side)
    way = any_way(choices, Random(seed))
    as_written, played = trials_of(cells.first.plan), trials_of(choices.written_in(way))
    assert (trials_of(choices.dialed_to([choices.as_written])[0]) == as_written).all()
    assert (trials_of(choices.dialed_to([way])[0]) == played).all()
    if side == HEROES:
        changes = Changes(cells, choices, way)
        assert (trials_of(Cells(scenario, changes.by_path()).first.plan) == played).all()
        assert Advice(choices, way).ways[0] == way
    return (played != as_written).any()


@pytest.mark.slow
def test_a_way_plays_alike_however_it_is_written():
    assert sum(map(check, (1, 5, 8, 12, 13, 14, 18, 19))) >= 3
