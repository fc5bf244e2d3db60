"""Actions, against a referee that uses Python's own expressions and icepool's dice."""

import random
from collections import Counter
from functools import cache

import numpy as np
import pytest
from icepool import d

import sim
from sim.engine import dispatch
from sim.engine.measures import Measure, counter
from sim.engine.runtime.halt import new_halt
from sim.scenario.cells import Cells
from tests.support import assert_mean, assert_share, exact, refusal, row

TRIALS = 40_000
PERSONAE = {"Aiko": {"lore": 3, "craft": 2}, "Ren": {"lore": 1, "craft": 2}}


def action(*steps, counters=None, success="x >= 10", persona="Aiko"):
    counters = {"x": 0} if counters is None else counters
    question = {"persona": persona, "counters": counters, "steps": list(steps), "success": success}
    return {"personae": PERSONAE, "action": question}


@cache
def totals(roll, keep, sides, reroll):
    die = d(sides).reroll(reroll, depth=1)
    if not keep:
        return [(0, 1)]
    kept = die.highest(roll, keep) if roll >= keep else die.lowest(2 * keep - roll, keep)
    return list(zip(kept.outcomes(), map(float, kept.probabilities()), strict=True))


def value(formula, persona, state, **more):
    return int(eval(str(formula).replace("/", "//"), PERSONAE[persona] | dict(state) | more))


def referee(steps, persona, states):
    """A state is the items of the counters and of `rolls`."""
    for step in steps:
        who, done = step.get("persona", persona), Counter()
        for _ in range(step.get("repeat", 1)):
            going = Counter()
            for state, chance in states.items():
                (going if value(step.get("when", 1), who, state) else done)[state] += chance
            states = (
                referee(step["steps"], who, going) if "steps" in step else rolled(step, who, going)
            )
        states = states + done
    return states


def rolled(step, who, states):
    after = Counter()
    for state, chance in states.items():
        roll, keep = (max(value(step[key], who, state), 0) for key in ("roll", "keep"))
        for kept, share in totals(roll, keep, step["sides"], tuple(step["reroll"])):
            total = kept + value(step["modifier"], who, state)
            new = {name: value(f, who, state, total=total) for name, f in step["set"].items()}
            new["rolls"] = dict(state)["rolls"] + 1
            after[tuple((dict(state) | new).items())] += chance * share
    return after


SETS = ["total", "x + total", "y", "max(x, total - y)", "(x - total) / 2", "x % 3 - total"]
SETS += ["(total > 4) + (y == 0)", "min(total * 40, 300)", "-total", "lore", "total * 9000 - y"]
TESTS = ["x < 9", "x > y", "not y", "2 <= x < 14 and y != 3", "x % 2", "x == 4", "(y > 3 or x < 0)"]
NUMBERS = ["lore", "craft", 0, 1, 2, "lore - 2", "x % 4 - 1", "min(y, 3)", "craft + (x > 5)"]


def random_steps(rng, depth=0):
    steps = []
    for _ in range(rng.randint(1, 2 if depth else 3)):
        step = {"repeat": rng.choice([1, 1, 2, 0, 2] if depth else [1, 2])}
        if rng.random() < 0.5 and (steps or depth):
            step["when"] = rng.choice(TESTS)
        if rng.random() < 0.3:
            step["persona"] = "Ren"
        if not depth and rng.random() < 0.3:
            step["steps"] = random_steps(rng, depth + 1)
        else:
            step |= {
                "roll": rng.choice(NUMBERS),
                "keep": rng.choice(NUMBERS),
                "sides": rng.choice([2, 3, 4]),
                "reroll": rng.choice([[], [1]]),
                "modifier": rng.choice([0, 0, -2, "craft"]),
                "set": {name: rng.choice(SETS) for name in rng.sample("xy", rng.randint(1, 2))},
            }
        steps.append(step)
    return steps


def random_action(seed):
    rng = random.Random(seed)
    counters = {"x": rng.randint(-2, 3), "y": rng.randint(0, 2)}
    return action(*random_steps(rng), counters=counters, success=rng.choice(TESTS))


@pytest.mark.parametrize("seed", range(50))
def test_random_actions_agree_with_the_referee(seed):
    scenario = random_action(seed)
    question = scenario["action"]
    start = Counter({(*question["counters"].items(), ("rolls", 0)): 1})
    ends = referee(question["steps"], "Aiko", start)
    chances = np.array(list(ends.values()))
    solved, sampled = exact(scenario), row(scenario, trials=TRIALS, seed=seed)
    for name in ("x", "y", "rolls"):
        values = np.array([dict(state)[name] for state in ends])
        mean = values @ chances
        assert solved[f"{name}_mean"] == pytest.approx(mean, abs=1e-9)
        assert_mean(sampled[f"{name}_mean"], mean, np.sqrt((values - mean) ** 2 @ chances), TRIALS)
    success = sum(p for state, p in ends.items() if value(question["success"], "Aiko", state))
    assert solved["success"] == pytest.approx(success)
    assert_share(sampled["success"], success, TRIALS)


# Fewer and fewer trials go on, so that they change places; and the pool varies.
DWINDLING = action(
    {"roll": 1, "keep": 1, "sides": 20, "set": {"x": "total"}},
    {
        "repeat": 6,
        "when": "x >= 18",
        "steps": [
            {"roll": "x % 7", "keep": "x % 3", "explode": True, "set": {"y": "y + total"}},
            {
                "when": "y % 2",
                "roll": 8,
                "keep": 2,
                "sides": 10,
                "reroll": 1,
                "set": {"x": "total"},
            },
            {"roll": 1, "keep": 1, "set": {"x": "x - total / 2"}},
        ],
    },
    counters={"x": 0, "y": 0},
)


@pytest.mark.parametrize("scenario", [DWINDLING, *map(random_action, range(8))])
def test_a_replay_is_the_trial_that_was_sampled(scenario):
    trials, names = range(2**32 - 700, 2**32 + 1500), {"x": counter(0), "y": counter(1)}
    names |= {"rolls": Measure.ROLLS, "success": Measure.SUCCESS}
    plan = Cells(scenario).first.plan
    rows = dispatch.sample(plan, 5, trials, new_halt(), list(names.values())).rows
    longest = np.argsort(rows[Measure.ROLLS], kind="stable")[-10:]
    for lane in [0, 1000, *longest]:
        replay = sim.replay(scenario, trial=trials[lane], seed=5)
        assert replay.measures == {name: rows[code][lane] for name, code in names.items()}


def test_every_formula_of_a_set_sees_the_counters_as_they_were():
    scenario = action(
        {"roll": 1, "keep": 1, "set": {"x": "y", "y": "x"}}, counters={"x": 1, "y": 2}
    )
    for found in (exact(scenario), row(scenario, trials=10)):
        assert (found["x_mean"], found["y_mean"]) == pytest.approx((2, 1))


@pytest.mark.parametrize("size", [3, 100, 100_000, 10**12])  # one for each width of register
@pytest.mark.parametrize("formula", ["(total - 4) * {0} / 7 % 11", "(3 - total) * {0} % 7 / 2"])
def test_division_rounds_down_at_every_width(formula, size):
    formula = formula.format(size if size < 10**6 else "1000000 * 1000000")
    scenario = action({"roll": 1, "keep": 1, "set": {"x": formula}})
    seen = sim.run(scenario, trials=1000).distributions.filter(measure="x")["value"]
    assert set(seen) == {value(formula, "Aiko", {}, total=face) for face in range(1, 7)}


@pytest.mark.parametrize(
    "dice",
    ["1d20", "5d6kl1-4dF+2", "3*max(1d8!,1d6!)", "4d10!cs>=8-9d6ro1kl4cs<=2", "2k3", "2d200"],
)
def test_a_step_rolls_any_notation_as_a_pool_does(dice):
    step = {"dice": dice, "modifier": "lore", "set": {"x": "total - 3"}}
    scenario, truth = (
        action(step, success="x >= 4"),
        exact({"pool": {"dice": dice, "difficulty": 4}}),
    )
    solved, sampled = exact(scenario), row(scenario, trials=TRIALS)
    assert (solved["x_mean"], solved["success"]) == pytest.approx((truth["mean"], truth["success"]))
    assert_mean(sampled["x_mean"], truth["mean"], truth["sd"], TRIALS)
    plan = Cells(scenario).first.plan
    rows = dispatch.sample(plan, 0, range(4), new_halt(), [counter(0)]).rows[counter(0)]
    assert rows.tolist() == [sim.replay(scenario, trial=k).measures["x"] for k in range(4)]


def test_a_step_may_only_set_counters():
    roll = {"dice": "1d6", "set": {"x": "total"}}
    scenario = action(roll, {"when": "x > 3", "repeat": 2, "set": {"x": "x + lore"}})
    assert exact(scenario)["x_mean"] == pytest.approx(6.5)
    sampled = row(scenario, trials=TRIALS)
    assert_share(sampled["success"], 1 / 2, TRIALS)
    assert sampled["rolls_mean"] == 1
    assert sim.replay(scenario, dice="4").measures == {"success": True, "rolls": 1, "x": 10}
    assert row(action({"set": {"x": 12}}), trials=10)["success"] == 1


def test_a_seed_gives_an_action_the_dice_that_it_always_has():
    """If this fails, raise ENGINE_VERSION and write the new counts here."""
    found = row(DWINDLING, trials=10_000)
    counts = [round(10_000 * found[name]) for name in ("success", "rolls_mean", "x_mean", "y_mean")]
    assert counts == [5543, 15755, 100933, 14917]


def test_the_rolls_of_an_action_are_independent():
    twice = action(*[{"repeat": 2, "roll": 1, "keep": 1, "set": {"x": "x * 6 + total - 1"}}] * 2)
    counts = sim.run(twice, trials=1296 * 100).distributions.filter(measure="x")["count"]
    assert len(counts) == 1296
    assert abs(((counts - 100) ** 2).sum() / 100 - 1295) < 4 * np.sqrt(2 * 1295)  # chi-squared


def test_a_condition_keeps_a_growing_counter_within_its_limit():
    doubling = {"repeat": 50, "roll": 1, "keep": 1, "set": {"x": "x * total"}}
    assert "x could reach" in refusal(action(doubling, counters={"x": 1}))
    assert exact(action(doubling | {"when": "x < 10"}, counters={"x": 1}))["success"] > 0.999


def test_typed_dice_play_the_steps_in_order():
    again = {"name": "try", "repeat": 3, "when": "x < 10", "roll": "lore", "keep": "craft"}
    scenario = action(again | {"set": {"x": "x + total"}})
    replay = sim.replay(scenario, dice="1 2 3; 6 1 1")
    assert replay.measures == {"success": True, "rolls": 2, "x": 12}
    assert "Roll 2, try by Aiko (3d6, highest 2): 6 1 1" in replay.lines
    assert sim.replay(scenario, dice="1 2 3").lines[-1] == "The dice ran out here."
    assert "ends with roll 1" in refusal(scenario, sim.replay, dice="6 6 3; 1 1 1")


def test_an_action_that_cannot_succeed_is_warned_of():
    roll = {"roll": 4, "keep": 2, "set": {"x": "total"}}
    assert sim.run(action(roll, success="x >= 12"), trials=10).warnings == []
    assert "never succeeds" in sim.run(action(roll, success="x >= 13"), trials=10).warnings[0]


ROLL = {"roll": 2, "keep": 1}


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        (action(ROLL | {"roll": "lroe"}), "steps.1.roll: unknown name 'lroe'; did you mean 'lore'"),
        (action(ROLL | {"roll": "lore"}, persona=None), "no `persona` is named"),
        (action(ROLL | {"when": "total > 3"}), "known only in a roll's `set`"),
        (action(ROLL | {"set": {"z": 1}}), "'z' is not in the action's `counters`"),
        (action(ROLL, counters={"x": 0, "rolls": 0}), "can't be called 'rolls'"),
        (action(ROLL | {"keep": "lore"}, counters={"x": 0, "lore": 1}), "both a counter and"),
        (action(ROLL, counters={"x": 0, "y": "x"}), "but not counters"),
        (action({"roll": 2}), "both roll and keep"),
        (action(ROLL | {"dice": "1d6"}), "takes the place of keep and roll"),
        (action({"set": {"x": "total"}}), "known only in a roll's `set`"),
        (action({"set": {"x": 1}, "modifier": 2}), "rolls no dice has no modifier"),
        (action({"steps": [ROLL], "set": {"x": 1}}), "a list of steps has no set"),
        (action(ROLL | {"roll": 0, "keep": 501}), "could roll 1,002 dice"),
        (action(ROLL | {"reroll": 7}), "cannot reroll a 7"),
        (action({"repeat": 101, "steps": [ROLL | {"repeat": 100}]}), "could make 10,100 rolls"),
        (action(ROLL | {"when": "x * x * x > 0"}, counters={"x": 10**9}), "a part of a formula"),
        (action(), "at least one step"),
    ],
)
def test_refusals(scenario, cause):
    assert cause in refusal(scenario)


@pytest.mark.slow
def test_too_many_states_are_refused():
    rolls = ({"roll": 1, "keep": 1, "sides": 1000, "set": {name: "total"}} for name in "xyz")
    assert "too large" in refusal(action(*rolls, counters=dict.fromkeys("xyz", 0)), method="exact")
