"""The changes that a search tries to a way of playing, and how long a way is to write down."""

from collections.abc import Iterator, Sequence
from itertools import product
from random import Random
from typing import TypeAlias

from sim.engine.oracle.plan import MOST_WEIGHT, Weights
from sim.engine.oracle.vocabulary import TARGETS
from sim.execution.play.choices import AimChoice, Aiming, Choices, KeyChoice, Way
from sim.execution.play.conditions import ALWAYS, AS_WRITTEN, NEVER, Condition

Move: TypeAlias = dict[int, Aiming | Condition]  # new options, by the number of each one's choice

SMART = "smart"
_USUAL = Weights(fell=40, again=1)
# How far each weight is usually moved. They are all kept to multiples of _GRAIN.
_STRIDES = {"fell": 35, "dice": 12, "armor": 20, "punch": 20, "powers": 35, "attackers": 20}
_GRAIN = 5
_PRESETS = [
    *(Weights(fell=fell, again=again) for fell, again in product((0, 40, 100), (0, 1))),
    *(
        _USUAL._replace(**{name: round(times * stride / _GRAIN) * _GRAIN})
        for name, stride in _STRIDES.items()
        for times in (-1, 1, 2.5)
        if name != "fell"
    ),
    *(_USUAL._replace(dice=a, armor=b) for a, b in product((-15, 15, 40), (-80, -30, 20))),
]


def moved(way: Way, move: Move) -> Way:
    return tuple([move.get(number, option) for number, option in enumerate(way)])


def length(way: Way) -> float:
    """Roughly how many things a player would have to remember."""
    aims = {option for option in way if isinstance(option, Aiming) and option.tactic}
    rules = [option for option in way if isinstance(option, Condition) and option != AS_WRITTEN]
    weights = sum(weight != 0 for aim in aims for weight in aim.weights)
    return len(aims) + weights / 2 + sum(max(rule.parts, 1) - rule.written / 2 for rule in rules)


def _aims(choices: Choices) -> list[int]:
    return [number for number, choice in enumerate(choices) if isinstance(choice, AimChoice)]


def built_in_tactics(choices: Choices, with_smart: bool = True) -> list[Move]:
    aims = _aims(choices)
    tactics = (tactic for tactic in TARGETS if with_smart or tactic != SMART)
    return [dict.fromkeys(aims, Aiming(tactic)) for tactic in tactics] if aims else []


def first_aims(choices: Choices) -> list[Move]:
    """Ways of aiming for the whole side, to start from."""
    aims = _aims(choices)
    presets = (Aiming(SMART, _allowed(each, choices)) for each in _PRESETS if aims)
    smart: list[Move] = [dict.fromkeys(aims, aiming) for aiming in presets]
    return built_in_tactics(choices) + smart


def other_aims(choices: Choices, way: Way, count: int, reach: float, rng: Random) -> list[Move]:
    """Weights near those of this way: for the whole side, or for one name."""
    aims, moves = _aims(choices), list[Move]()
    for _ in range(count if aims else 0):
        names = rng.sample(list(_STRIDES), rng.choice((1, 1, 2, 3)))
        steps = {name: rng.gauss(0, reach * _STRIDES[name]) for name in names}
        flips, is_shared = rng.random() < 0.1, len(aims) == 1 or rng.random() < 0.6
        if not is_shared:  # One attacker's weights matter less, so they need longer steps.
            steps = {name: 2 * step for name, step in steps.items()}
        chosen = aims if is_shared else [rng.choice(aims)]
        stepped = {number: _stepped(way[number], steps, flips) for number in chosen}
        moves.append({k: Aiming(SMART, _allowed(each, choices)) for k, each in stepped.items()})
    return moves


def _stepped(aiming: Aiming | Condition, steps: dict[str, float], flips: bool) -> Weights:
    assert isinstance(aiming, Aiming)
    weights = (aiming.weights if aiming.tactic == SMART else _USUAL)._asdict()
    for name, step in steps.items():
        weight, least = round((weights[name] + step) / _GRAIN) * _GRAIN, -MOST_WEIGHT
        weights[name] = min(max(weight, 0 if name == "fell" else least), MOST_WEIGHT)
    weights["again"] ^= flips
    return Weights(**weights)


def _allowed(weights: Weights, choices: Choices) -> Weights:
    return weights if choices.may_aim_again else weights._replace(again=0)


def other_conditions(choices: Choices, way: Way, with_tests: bool) -> tuple[list[Move], list[Move]]:
    """The moves that are always worth trying, and the many that join one test to another."""
    plain, joining = list(_together(choices)), list[Move]()
    for number, (choice, now) in enumerate(zip(choices, way, strict=True)):
        if isinstance(choice, KeyChoice) and isinstance(now, Condition):
            tests = [(k, n) for k, test in enumerate(choice.tests) for n in test.numbers]
            tests *= with_tests
            options = [NEVER, *[ALWAYS] * (choice.is_fork or not choice.is_number)]
            options = list(map(choice.plainest, options))
            options += [*(Condition(tests=(test,)) for test in tests), *_nudged(choice, now)]
            others: Move = {k: choices.keys[k].plainest(NEVER) for k in _rivals(choices, choice)}
            plain += [others | {number: option} for option in options]
            joining += [{number: option} for option in _joined(choice, now, tests)]
            if len(others) > 1:  # A third way at a fork, beside one that is already preferred.
                joining += [{number: option} for option in options]
    return plain, joining


def _together(choices: Choices) -> Iterator[Move]:
    """Changes to several choices at once, where each alone may gain nothing."""
    keys = choices.keys
    # One power may only prepare for another.
    if uses := [k for k, choice in keys.items() if not choice.is_number]:
        yield {k: keys[k].plainest(ALWAYS) for k in uses}
    # An action that is left unused only makes room for its owner's next one.
    for owner in dict.fromkeys(name for choice in keys.values() for name in choice.owners):
        actions = [k for k, choice in keys.items() if choice.is_action and owner in choice.owners]
        for count in range(2, len(actions) + 1):
            yield {k: keys[k].plainest(NEVER) for k in actions[:count]}
    # At a fork: a step that may be shut, or else another.
    for first in (k for k, choice in keys.items() if choice.top > 1):
        steps = _rivals(choices, keys[first])
        for second in steps:
            yield {k: keys[k].plainest(ALWAYS if k in (first, second) else NEVER) for k in steps}


def _rivals(choices: Choices, choice: KeyChoice) -> list[int]:
    """The choices of the same fork."""
    return [k for k, other in choices.keys.items() if choice.is_fork and other.fork == choice.fork]


def _nudged(choice: KeyChoice, now: Condition) -> Iterator[Condition]:
    for k, (test, number) in enumerate(now.tests):
        numbers = choice.tests[test].numbers
        for near in (number - 2, number - 1, number + 1, number + 2):
            if numbers[0] <= near <= numbers[-1]:
                yield now._replace(tests=(*now.tests[:k], (test, near), *now.tests[k + 1 :]))


def _joined(
    choice: KeyChoice, now: Condition, tests: Sequence[tuple[int, int]]
) -> Iterator[Condition]:
    """Conditions of two parts, one of which is a part of the present one."""
    kept = [Condition(tests=(test,)) for test in now.tests]
    kept += [AS_WRITTEN] * (now.written and not choice.is_number and choice.written != 1)
    for part, test, either in product(kept, tests, (False, True)):
        if test[0] not in dict(part.tests):
            yield part._replace(tests=tuple(sorted((*part.tests, test))), either=either)


def simplifications(choices: Choices, way: Way) -> Iterator[Move]:
    """Moves that leave less to remember."""
    aims = {k: option for k, option in enumerate(way) if isinstance(option, Aiming)}
    for aiming in dict.fromkeys(aims.values()):
        alike = [k for k in aims if aims[k] == aiming]
        for other in dict.fromkeys([Aiming(), *aims.values()]):
            yield dict.fromkeys(alike, other)
    for name in Weights._fields:
        for group in [list(aims), *([k] for k in aims)]:
            zero = {name: 0}
            yield {k: aims[k]._replace(weights=aims[k].weights._replace(**zero)) for k in group}
    for number, option in enumerate(way):
        if isinstance(option, Condition):
            yield {number: AS_WRITTEN}
            if option.parts > 1:
                for test in option.tests:
                    yield {number: Condition(tests=(test,))}


def also_simplified(way: Way, original: Way, move: Move) -> Way:
    """A way that has lost some parts of the original, without what this move would take too."""
    changed = dict(move)
    for number, new in move.items():
        now, old = way[number], original[number]
        if now == old:
            continue
        changed[number] = now
        if isinstance(now, Aiming) and isinstance(new, Aiming) and now.tactic == new.tactic:
            kept = (a if b != 0 else 0 for a, b in zip(now.weights, new.weights, strict=True))
            changed[number] = now._replace(weights=Weights(*kept))
        elif new in (AS_WRITTEN, Aiming()):
            changed[number] = new
    return moved(way, changed)
