"""However a program is sampled, it gives the same numbers: those of plain arithmetic."""

import random
from collections import Counter

import llvmlite.binding as llvm
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sim.analysis.figures import measures_of
from sim.engine import dispatch
from sim.engine.backends import native, sampled, strips, table
from sim.engine.backends.dice_ops import CELLS, Address, face_at, pick_at
from sim.engine.backends.table import Part, Table
from sim.engine.ir import ops, tracer
from sim.engine.ir.assembler import GOING, assemble
from sim.engine.ir.tracer import Tape, operand
from sim.engine.runtime.halt import new_halt
from sim.engine.runtime.jit import Target
from sim.engine.runtime.tally import merged
from sim.scenario.cells import Cells
from tests.dungeons import dungeon
from tests.engine.test_tracer import random_expressions

SEED, FIRST = 2**63 + 5, 2**32 - 40
NEVER = 10**30


@pytest.fixture
def tier(monkeypatch):
    """Call it to have programs compiled from now on, or interpreted."""

    def choose(name):
        monkeypatch.setattr(sampled, "_PREPARED", {})
        monkeypatch.setattr(native, "tier_of", lambda program: native.Tier())
        monkeypatch.setattr(native, "WORTH_COMPILING", {"native": 0, "interpreter": NEVER}[name])

    return choose


def new_table(cells, trials, spread, rows, dtype=np.uint16):
    part = Part(slice(0, cells), range(FIRST, FIRST + trials), spread)
    return Table(part, rows, dtype, SEED, new_halt(), keeps_turns=True)


def at(trial, loop=0, turn=1):
    return Address(np.uint64(SEED), np.uint64(FIRST + trial), loop, turn)


def counts(tape, pool, stream, sides, faces):
    return [tape.record((ops.COUNT, pool.index, stream, sides, f), 0, pool.high) for f in faces]


def pick(tape, among, stream):
    return tape.record((ops.PICK, operand(among), stream), 0, among.high - 1)


def program_of_expressions(seed):
    rng, tape = random.Random(seed), Tape()
    highs = [1, 3, 3, rng.choice((5, 130, 300))]
    inputs = [tape.record((ops.NUMBER, k), 0, high) for k, high in enumerate(highs)]
    results, meaning = random_expressions(rng, inputs)
    return assemble(tape, dict(enumerate(results)), results), highs, meaning


@pytest.mark.parametrize("seed", range(20))
def test_native_arithmetic_is_that_of_ints(seed, tier):
    tier("native")
    program, highs, meaning = program_of_expressions(seed)
    numbers = np.random.default_rng(seed).integers(0, highs, (100, 4), endpoint=True)
    cells, expected = new_table(100, 3, CELLS, 8), np.array([meaning(*n) for n in numbers.tolist()])
    assert_array_equal(cells.run(program, numbers), 3 * expected)
    assert_array_equal(np.column_stack([cells.by_trial(row)[:, 2] for row in range(8)]), expected)


def test_native_code_compiles_for_arm():
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = native.machine_for(Target("aarch64-unknown-linux-gnu", "", "+neon"))
    for seed in range(4):
        program = program_of_expressions(seed)[0]
        text = native.source(program, strips.room_for(program, np.uint16)[0])
        assert ".8h" in machine.emit_assembly(llvm.parse_assembly(text))


@pytest.mark.parametrize("spread", [1, CELLS])
@pytest.mark.parametrize(("sides", "most"), [(2, 9), (3, 9), (6, 7), (10, 5), (20, 70), (100, 2)])
def test_counts_are_those_of_a_replay(sides, most, spread):
    tape, faces, streams = Tape(), (2, sides // 2 + 1, sides), (0, 7, 2**63 - 3)
    pool = tape.record((ops.NUMBER, 0), 0, most)
    found = [n for stream in streams for n in counts(tape, pool, stream, sides, faces)]
    pools, cells = np.array([[0], [1], [most - 1], [most]]), new_table(4, 70, spread, 9)
    cells.run(assemble(tape, dict(enumerate(found))), pools)
    for trial in (0, 17, 69):
        rolls = [[face_at(at(trial), s, die, sides) for die in range(most)] for s in streams]
        for row, (roll, face) in enumerate((roll, face) for roll in rolls for face in faces):
            expected = [sum(shown >= face for shown in roll[:pool]) for (pool,) in pools]
            assert cells.by_trial(row)[:, trial].tolist() == expected


@pytest.mark.parametrize("spread", [1, CELLS])
def test_picks_are_those_of_a_replay_even_where_the_low_half_decides(spread):
    """It does so in about half of the picks among 60,000."""
    tape, sizes = Tape(), [0, 1, 6, 100, 60_000]
    picked, cells = (
        pick(tape, tape.record((ops.NUMBER, 0), 0, 60_000), 13),
        new_table(5, 130, spread, 1),
    )
    cells.run(assemble(tape, {0: picked}), np.array(sizes)[:, None])
    expected = [[pick_at(at(trial), 13, among) for trial in range(130)] for among in sizes]
    assert cells.by_trial(0).tolist() == expected


@pytest.mark.parametrize("spread", [1, CELLS])
@pytest.mark.parametrize("name", ["interpreter", "native"])
@pytest.mark.parametrize("goal", [20, 300])
def test_a_loop_plays_only_those_that_go_and_keeps_other_fields(name, spread, goal, tier):
    """Half of the trials add up picks until they reach a goal. One field is too wide for bytes."""
    tier(name)
    tape, trials = Tape(), 150
    enters = pick(tape, tape.record((ops.NUMBER, 1), 2, 3), 1) == 0
    before = assemble(tape, {GOING: enters, 1: 0, 2: 60_000, 3: 1000, 4: goal // 2})
    tape = Tape()
    so_far, size = tape.record((ops.FIELD, 1), 0, goal), tape.record((ops.FIELD, 4), 2, goal)
    gain = pick(tape, size, 2)
    after = tracer.least(so_far + gain, goal)
    turn = assemble(tape, {GOING: after < goal, 1: after, 3: 7}, [gain])
    numbers, cells = np.array([[3, 2], [50, 3]]), new_table(2, trials, spread, 5)
    cells.run(before, numbers)
    totals = cells.run(turn, numbers, loop=4)
    for cell, (last_turn, odds) in enumerate(numbers.tolist()):
        gains = [[] for _ in range(trials)]
        for trial, own in enumerate(gains):
            while not pick_at(at(trial), 1, odds) and sum(own) < goal and len(own) < last_turn:
                own.append(pick_at(at(trial, 4, len(own) + 1), 2, goal // 2))
        assert cells.by_trial(1)[cell].tolist() == [min(sum(own), goal) for own in gains]
        assert cells.by_trial(2)[cell].tolist() == [60_000] * trials
        assert cells.by_trial(3)[cell].tolist() == [7 if own else 1000 for own in gains]
        assert cells.by_trial(None)[cell].tolist() == list(map(len, gains))
        assert totals[cell].tolist() == [sum(map(sum, gains))]
        for lines in cells.count_lengths(9), cells.count_turns(9):
            assert dict(lines[lines[:, 0] == cell, 2:].tolist()) == Counter(map(len, gains))


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 14))]
)
def test_every_way_to_sample_a_random_scenario_gives_the_same(seed, tier, monkeypatch):
    sweep = {"rules.max_turns": [2, 5, 9], "rules.armor.leather": [0, 1, 2]}
    cells = Cells(dungeon(seed), sweep=sweep)
    plans, found = [cell.plan for cell in cells], []
    record = measures_of(plans, cells.first.scenario.kind)
    monkeypatch.setattr(table, "TABLE_BYTES", 1 << 19)  # so that spread cells need several tables
    for name in ("interpreter", "native"):
        tier(name)
        for cells_to_spread in (NEVER, 1):
            monkeypatch.setattr(table, "WORTH_SPREADING", cells_to_spread)
            trials = range(FIRST, FIRST + 1100)
            found.append(list(dispatch.sample_each(plans, seed, trials, new_halt(), record)))
    for expected, *others in zip(*found, strict=True):
        for other in others:
            assert_array_equal(merged([other.tally]), merged([expected.tally]))
            for measure in record:
                assert_array_equal(other.rows[measure], expected.rows[measure])


def test_a_program_is_compiled_only_once_it_has_run_for_long(monkeypatch):
    compiled, compile_ = [], native._compiled
    monkeypatch.setattr(native, "_compiled", lambda text: compiled.append(text) or compile_(text))
    monkeypatch.setattr(native, "WORTH_COMPILING", 1000)
    program, numbers, seen = program_of_expressions(99)[0], np.ones((1, 4), np.int64), []
    for _ in range(5):
        new_table(1, 400, 1, 8).run(program, numbers)
        seen.append(len(compiled))
    assert seen == [0, 0, 0, 1, 1]
    with dispatch.part_of_a_run(1000):
        other = program_of_expressions(98)[0]
        for _ in range(2):
            new_table(1, 10, 1, 8).run(other, numbers)
    assert len(compiled) == 2
