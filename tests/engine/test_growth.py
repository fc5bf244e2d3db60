"""What is proved of a field's growth holds for every value, and keeps a guarded counter narrow."""

import itertools
import random

import pytest

import sim
from sim.engine.ir import ops, tracer
from sim.engine.ir.growth import growth
from sim.engine.ir.tracer import Tape
from sim.engine.oracle.compile.programs import programs_for
from sim.engine.oracle.compile.shape import shape_of
from sim.scenario.cells import Cells
from tests.engine.test_tracer import OPERATIONS
from tests.support import fight

HIGHS = (9, 3, 1)  # of the field, and of two other values


def test_growth_holds_for_random_programs():
    operations, guarded = [each for each in OPERATIONS if each[0] <= 3], 0
    for seed in range(1500):
        rng, tape = random.Random(seed), Tape()
        values = [tape.record((ops.FIELD, k), 0, high) for k, high in enumerate(HIGHS)] + [0, 1, 2]
        steps = []
        for is_last in [False] * rng.randrange(1, 5) + [True]:
            count, trace, meaning = operations[0] if is_last else rng.choice(operations)
            places = [rng.choice((0, len(values) - 1, rng.randrange(len(values)))) for _ in "abc"]
            places = [rng.choice((0, places[0])), len(values) - 1] if is_last else places[:count]
            values.append(trace(*(values[k] for k in places)))
            steps.append((meaning, places))
        rise, ceiling = growth(tape, values[0], values[-1])
        guarded += rise == 0 and ceiling < HIGHS[0] < tracer.highest(values[-1])
        for inputs in itertools.product(*(range(high + 1) for high in HIGHS)):
            found = [*inputs, 0, 1, 2]
            for meaning, places in steps:
                found.append(int(meaning(*(found[k] for k in places))))
            assert found[-1] <= max(inputs[0] + rise, ceiling), seed
    assert guarded > 20


@pytest.mark.parametrize("when", ["sips == 0", "sips < 1 and wounded", "not sips", "sips <= 0"])
def test_a_counter_that_guards_its_own_growth_keeps_lanes_narrow(when):
    flask = {"trigger": "turn_end", "when": when, "heal": 1, "add": {"sips": 1}}
    hero = {"dice": 3, "specialties": ["flask"], "counters": {"sips": 0}}
    scenario = fight(hero, specialties={"flask": flask})
    del scenario["fight"]
    scenario["adventure"] = {"heroes": "hero", "steps": [{"foes": "foe"}] * 12}
    programs = programs_for(shape_of(Cells(scenario).first.plan), exact=False)
    assert max(each.turn.program.highest for each in programs.fights) <= 255
    flask.update(when="wounded" if "wounded" in when else True, uses=1, per="adventure")
    by_uses = sim.run(scenario, trials=2000).summary["turns_mean"]
    del flask["uses"], flask["per"]
    flask["when"] = when
    assert sim.run(scenario, trials=2000).summary["turns_mean"].equals(by_uses)
