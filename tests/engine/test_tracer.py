"""The tracer and the assembler on their own: a program gives what plain ints give."""

import itertools
import math
import operator
import random
from collections import Counter

import numpy as np
import pytest

from sim.engine.backends.dice_ops import Address
from sim.engine.backends.exact import enumerate_outcomes
from sim.engine.backends.table import Part, Table
from sim.engine.ir import ops, signed, tracer
from sim.engine.ir.assembler import assemble
from sim.engine.ir.formula import WHOLE_NUMBERS, Name, Operation, evaluate
from sim.engine.ir.tracer import Tape
from sim.engine.ir.wide import evaluate_widely
from sim.engine.oracle.compile.dice import ExactDice, SampledDice
from sim.engine.oracle.replay import KnownDice
from sim.engine.oracle.rules.dice import PICKING, Stream
from sim.engine.runtime.halt import Budget, new_halt
from sim.scenario.syntax.formulas import parse_formula
from tests.dungeons.phrases import Phrases
from tests.referee.formulas import work_out
from tests.support import assert_share

pytestmark = pytest.mark.slow  # The first to run may have to compile.
SEED, OWN, AIM = 7, Stream((0, 0)), Stream((0, 0), PICKING)
RUNS = (range(1, 2), range(2, 4), range(4, 7))

# For each operation: how many operands it has, how it is traced, and what it means.
OPERATIONS = [
    *((2, sign, sign) for sign in (operator.add, operator.mul, operator.eq, operator.ne)),
    *((2, sign, sign) for sign in (operator.lt, operator.le, operator.ge, operator.gt)),
    (1, lambda a: a // 3, lambda a: a // 3),
    (1, tracer.no, lambda a: not a),
    (2, tracer.minus, lambda a, b: max(a - b, 0)),
    (2, tracer.least, min),
    (2, tracer.most, max),
    (2, lambda a, b: (a > 0) & (b > 0), lambda a, b: a > 0 and b > 0),
    (2, lambda a, b: (a > 0) | (b > 0), lambda a, b: a > 0 or b > 0),
    (3, lambda a, b, c: tracer.where(a > 0, b, c), lambda a, b, c: b if a else c),
    (
        7,
        lambda key, *rest: tracer.sum_of_matches(key, itertools.pairwise(rest)),
        lambda key, *rest: sum(b for a, b in itertools.pairwise(rest) if a == key),
    ),
]


def fields_of(tape, spans):
    return [tape.record((ops.FIELD, row), span[0], span[-1]) for row, span in enumerate(spans)]


def columns_for(spans, results):
    """A column for each combination of the fields' values, with room for the results."""
    inputs = np.array(list(itertools.product(*spans))).T
    return np.vstack([inputs, np.zeros((max(results - len(spans), 0), inputs.shape[1]), int)])


def sampled(program, columns):
    (rows, trials), dtype = columns.shape, np.uint8 if program.highest <= 255 else np.uint16
    table = Table(Part(slice(0, 1), range(trials), 1), rows, dtype, SEED, new_halt(), False)
    table.fields[:, :trials] = columns
    totals = table.run(program, np.zeros((1, 1), int))
    return table.fields[:, :trials].copy(), totals[0]


def solved(program, columns):
    states, budget = columns.astype(np.uint16), Budget(new_halt())
    return enumerate_outcomes(program, states, np.zeros(1, int), 1, budget)


def assert_computes(tape, spans, results, meaning):
    """The results overwrite the fields that they are made from, as those of a turn do."""
    program = assemble(tape, dict(enumerate(results)), totals=results)
    columns = columns_for(spans, len(results))
    expected = np.array([meaning(*values) for values in itertools.product(*spans)], int).T
    for result, row in zip(results, expected, strict=True):
        low, high = tracer.bounds(result)
        assert low <= row.min() and row.max() <= high
    fields, totals = sampled(program, columns)
    assert fields[: len(results)].tolist() == expected.tolist()
    assert totals.tolist() == expected.sum(axis=1).tolist()
    moves = solved(program, columns)
    assert moves.states[: len(results)].tolist() == expected[:, moves.source].tolist()
    assert moves.chance.tolist() == [1] * columns.shape[1]


def random_expressions(rng, inputs):
    """Their traced values, and a function that works them out from ints."""
    constants = [0, 1, 2, rng.choice((3, 100, 255))]
    values, steps = [*constants, *inputs], []
    while len(steps) < 30:
        count, trace, meaning = rng.choice(OPERATIONS)
        operands = [rng.randrange(len(values)) for _ in range(count)]
        value = trace(*(values[k] for k in operands))
        if tracer.highest(value) <= signed.WIDEST:
            values.append(value)
            steps.append((meaning, operands))
    wanted = rng.sample(range(len(values)), 8)

    def with_ints(*numbers):
        found = [*constants, *numbers]
        for meaning, operands in steps:
            found.append(int(meaning(*(found[k] for k in operands))))
        return [found[k] for k in wanted]

    return [values[k] for k in wanted], with_ints


@pytest.mark.parametrize("seed", range(40))
def test_random_expressions(seed):
    rng, tape = random.Random(seed), Tape()
    spans = [range(2), range(4), range(1, 4), rng.choice((range(6), range(120, 130)))]
    assert_computes(tape, spans, *random_expressions(rng, fields_of(tape, spans)))


@pytest.mark.parametrize("seed", range(40))
def test_random_formulas_of_either_sign(seed):
    tape, spans = Tape(), [range(2), range(7), range(1, 5)]
    text = (phrases := Phrases(seed)).formula(lambda: phrases.choice("abc"), depth=4)
    names = dict(zip("abc", fields_of(tape, spans), strict=True))
    number = evaluate(parse_formula(text), lambda name: names[name.word], signed.ARITHMETIC)
    negative = signed.ARITHMETIC["-"](0, number)

    def meaning(*values):
        value = work_out(text, lambda _, name, __: values["abc".index(name)])
        return max(value, 0), max(-value, 0), value != 0

    results = [signed.at_least_zero(number), signed.at_least_zero(negative), signed.is_true(number)]
    assert_computes(tape, spans, results, meaning)


LARGE_SPANS = [
    [0, 1, 2, 255, 256, 30_000, 59_999, 60_000],
    [0, 1, 7, 257, 5_535, 5_536, 65_535],
    [1, 2, 3, 300, 60_000],
]


def assert_cut_as_ints_are(formula):
    tape = Tape()
    names = dict(zip("abc", fields_of(tape, LARGE_SPANS), strict=True))
    number = evaluate(formula, lambda name: names[name.word], signed.CUT)
    results = [number, signed.CUT["-"](0, number), signed.only_if(names["a"] > 1, number)]
    results = [*map(signed.at_least_zero, results), signed.is_true(number)]

    def meaning(*values):
        value = evaluate(formula, lambda name: values["abc".index(name.word)], signed.CUT)
        assert signed.bounds(number)[0] <= value <= signed.bounds(number)[1]
        return max(value, 0), max(-value, 0), max(value, 0) * (values[0] > 1), value != 0

    assert assemble(tape, dict(enumerate(results))).highest <= signed.WIDEST
    assert_computes(tape, LARGE_SPANS, results, meaning)


def random_formula(rng, depth, fixed_divisors=False):
    if not depth:
        return rng.choice([*map(Name, "aabbc"), rng.choice((1, -1, 3, -300, 40_000, -65_535))])
    symbol = rng.choice([*WHOLE_NUMBERS, *"+--**/%"])
    operands = [random_formula(rng, n, fixed_divisors) for n in (rng.randrange(depth), depth - 1)]
    if symbol in ("/", "%") and fixed_divisors:
        operands = [operands[1], rng.choice((1, 2, 7, 100, 256, 60_000, 1_000_003))]
    elif symbol in ("/", "%"):
        operands[1] = Operation("max", (operands[1], rng.choice((1, 7))))
    return Operation(symbol, tuple(operands[symbol == "not" :]))


def test_large_numbers_are_cut_as_plain_ints_are():
    assert [signed.CUT["*"](sign * 300, 300) for sign in (1, -1)] == [65_535, -65_535]
    for seed in range(300):
        assert_cut_as_ints_are(random_formula(random.Random(seed), depth=1 + seed % 4))
    for text in ("a - b - 70000", "100000 - b", "(a - b) * 70000", "(a - b) / 70000", "b < 70000"):
        assert_cut_as_ints_are(parse_formula(text))


def assert_cut_only_at_the_end(formula):
    tape = Tape()
    names = dict(zip("abc", fields_of(tape, LARGE_SPANS), strict=True))
    number = evaluate_widely(formula, lambda name: names[name.word])
    results = [signed.at_least_zero(each) for each in (number, signed.CUT["-"](0, number))]

    def meaning(*values):
        value = evaluate(formula, lambda name: values["abc".index(name.word)])
        return [min(max(each, 0), signed.WIDEST) for each in (value, -value)]

    assert assemble(tape, dict(enumerate(results))).highest <= signed.WIDEST
    assert_computes(tape, LARGE_SPANS, results, meaning)


def test_wide_numbers_are_exact_on_the_way():
    for seed in range(300):
        formula = random_formula(random.Random(seed), 2 + seed % 3, fixed_divisors=True)
        assert_cut_only_at_the_end(formula)
    for text in ("(a * b - c * c) / 70000", "(c - a * b) % 1000", "min(a * 3, b * 2) - a * 2"):
        assert_cut_only_at_the_end(parse_formula(text))


@pytest.mark.parametrize(
    ("text", "bounds", "steps"),
    [
        ("a - b", (-60_000, 60_000), 2),
        ("a * 2 > 100", (0, 1), 5),
        ("a / 3", (0, 20_000), 1),
        ("0 - a", (-60_000, 0), 1),
        ("min(a, 5) * 2 - 1", (-1, 9), 2),
        ("(min(a, 5) - 2) * (min(b, 5) - 4)", (-12, 8), 12),
    ],
)
def test_cutting_keeps_bounds_tight_and_programs_short(text, bounds, steps):
    tape = Tape()
    names = dict(zip("ab", fields_of(tape, [range(60_001)] * 2), strict=True))
    number = evaluate(parse_formula(text), lambda name: names[name.word], signed.CUT)
    parts = [getattr(number, part) for part in ("value", "plus", "minus") if hasattr(number, part)]
    program = assemble(tape, dict(enumerate(parts or [number])))
    assert signed.bounds(number) == bounds
    assert len(program.code) - program.constants <= steps


def test_without_cutting_a_number_too_large_for_a_lane_is_an_error():
    (gold,) = fields_of(Tape(), [range(60_001)])
    with pytest.raises(OverflowError):
        signed.ARITHMETIC["*"](gold, 2)
    with pytest.raises(OverflowError):
        signed.aligned([gold, -10_000])
    assert signed.aligned([signed.add(tracer.most(gold, 50_000), -50_000), 60_000])[1] == 0


def test_division_is_exact_over_a_whole_lane():
    tape, spans, divisors = Tape(), [range(signed.WIDEST + 1)], (3, 7, 255, 1000, 21_845, 65_535)
    (row,) = fields_of(tape, spans)
    assert_computes(tape, spans, [row // d for d in divisors], lambda n: [n // d for d in divisors])


@pytest.mark.parametrize(
    "trap",
    [
        lambda row, flag: 1 if row == 0 else 0,
        lambda row, flag: row in (1, 2),
        lambda row, flag: flag and row,
        lambda row, flag: max(row, 1),
        lambda row, flag: 0 < row < 3,
        lambda row, flag: row & flag,
        lambda row, flag: 2 & flag,
        lambda row, flag: flag | row,
        lambda row, flag: ~flag,
        lambda row, flag: row - 1,
        lambda row, flag: row + -1,
        lambda row, flag: row % 2,
        lambda row, flag: tracer.where(row, 1, 2),
    ],
)
def test_what_would_not_mean_the_same_as_for_ints_is_an_error(trap):
    with pytest.raises(TypeError):
        trap(*fields_of(Tape(), [range(4), range(2)]))


def throw(dice, pool):
    """Wilds, defends and hits, and one of the hits picked at random."""
    counts = dice.roll(OWN, 0, pool, RUNS)
    return [*counts, dice.pick(AIM, counts[-1])]


def chance_of(wilds, defends, hits, _):
    ways = math.comb(wilds + defends + hits, hits) * math.comb(wilds + defends, wilds)
    return ways * (1 / 6) ** wilds * (1 / 3) ** defends * (1 / 2) ** hits / max(hits, 1)


def program_of_a_throw(kind):
    tape = Tape()
    return assemble(tape, dict(enumerate(throw(kind(tape), *fields_of(tape, [range(5)])))))


def known_dice(trial=0):
    return KnownDice(Address(np.uint64(SEED), np.uint64(trial), 0, 1), 6, None)


def test_a_solved_throw_is_multinomial():
    moves = solved(program_of_a_throw(ExactDice), columns_for([range(5)], 4))
    assert moves.states[:3].sum(axis=0).tolist() == moves.source.tolist()
    assert moves.chance == pytest.approx([chance_of(*state) for state in moves.states.T.tolist()])
    assert np.bincount(moves.source, moves.chance) == pytest.approx(1)


def test_a_sampled_throw_is_multinomial_and_is_that_of_a_replay():
    trials = 20_000
    fields, _ = sampled(program_of_a_throw(SampledDice), columns_for([[3] * trials], 4))
    throws = list(map(tuple, fields.T.tolist()))
    for thrown, count in Counter(throws).items():
        assert_share(count / trials, chance_of(*thrown), trials)
    assert throws[:50] == [tuple(throw(known_dice(trial), 3)) for trial in range(50)]


@pytest.mark.parametrize("kind", [SampledDice, ExactDice, KnownDice])
def test_a_second_look_at_a_throw_is_the_same_or_an_error(kind):
    dice = known_dice() if kind is KnownDice else kind(Tape())
    assert all(map(tracer.same, throw(dice, 3), throw(dice, 3)))
    for look in (
        lambda: dice.roll(OWN, 0, 2, RUNS),
        lambda: dice.roll(OWN, 2, 4, RUNS),
        lambda: dice.roll(OWN, 0, 3, (range(1, 6), range(6, 7))),
        lambda: dice.pick(AIM, 9),
    ):
        with pytest.raises(ValueError, match="second look"):
            look()
