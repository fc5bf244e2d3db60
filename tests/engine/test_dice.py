import ctypes
import re
from itertools import combinations

import llvmlite.binding as llvm
import numba
import numpy as np
import pytest
from llvmlite import ir

import sim
from sim.engine import dispatch
from sim.engine.backends import native
from sim.engine.measures import Measure
from sim.engine.runtime import ars, generator, jit
from sim.engine.runtime.halt import new_halt
from sim.engine.runtime.tally import merged
from sim.scenario.cells import Cells
from tests.support import EXAMPLES, assert_same_tables, assert_share, fight, row

# The generator's known-answer vectors, published with Random123: counter, key, block.
# They are for ten rounds, and the number of rounds is all that differs from our seven.
VECTORS = [
    ("0 0 0 0", "0 0 0 0", "8d73ee19 506401ef 13c2dbe4 0cbe9c0d"),
    ("ffffffff " * 4, "ffffffff ffffffff 0 0", "bb3743b1 9f635551 ecbc87fc a19478a9"),
    (
        "243f6a88 85a308d3 13198a2e 03707344",
        "a4093822 299f31d0 082efa98 ec4e6c89",
        "a516e7d6 8357ad74 5b59b3ec 8763fff3",
    ),
]
SCENARIOS = [
    EXAMPLES / f"{name}.yaml"
    for name in ("barrow-adventure", "party-fight", "force-a-door", "kannagara-larger-action")
]


def halves_of(text):
    return np.array([int(word, 16) for word in text.split()], "<u4").view("<u8")


def generator_for(processor, rounds):
    """A module with `draw(data)`. That is four counters, which become blocks, and then a key."""
    long, module = ir.IntType(64), ir.Module()
    kind = ir.FunctionType(ir.VoidType(), [long.as_pointer()])
    builder = ir.IRBuilder(ir.Function(module, kind, "draw").append_basic_block())
    (data,) = builder.function.args
    key = [builder.load(builder.gep(data, [long(k)])) for k in (8, 9)]
    counters = builder.bitcast(data, ir.VectorType(long, 8).as_pointer())
    blocks = ars.emit_blocks(builder, key, builder.load(counters, align=1), processor, rounds)
    builder.store(builder.bitcast(blocks, ir.VectorType(long, 8)), counters, align=1)
    builder.ret_void()
    return llvm.parse_assembly(str(module))


@pytest.mark.parametrize("vector", VECTORS)
def test_the_generator_gives_the_published_answers(vector):
    counter, key, block = map(halves_of, vector)
    assert ars.block(tuple(key), tuple(counter), 10) == int.from_bytes(block.tobytes(), "little")


@pytest.mark.parametrize("without", ["nothing", "avx512", "vaes", "aes|crypto|avx"])
def test_its_machine_code_gives_them_too_with_fewer_instructions(without):
    triple, _, features = jit.target()
    kept = [name for name in features.split(",") if "+" in name and not re.search(without, name)]
    processor = jit.Target(triple, "", ",".join(kept))
    engine = llvm.create_mcjit_compiler(generator_for(processor, 10), native.machine_for(processor))
    engine.finalize_object()
    draw = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.get_function_address("draw"))
    for counter, key, block in (map(halves_of, vector) for vector in VECTORS):
        data = np.concatenate([counter] * 4 + [key])
        draw(data.ctypes.data)
        assert data[:8].tolist() == block.tolist() * 4


@pytest.mark.parametrize("features", ["+neon,+aes", "+neon"])
def test_the_generator_compiles_for_arm(features):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    arm = jit.Target("aarch64-unknown-linux-gnu", "", features)
    assembly = native.machine_for(arm).emit_assembly(generator_for(arm, ars.ROUNDS))
    assert assembly.count("aese") == (4 * ars.ROUNDS if arm.has("aes") else 0)


@numba.njit
def faces_in_lanes(halves, sides, die):
    fractions, faces = np.empty(halves.shape[1], np.uint16), np.empty(halves.shape[1], np.uint16)
    generator.grab_handfuls(halves, sides, fractions)
    generator.read_die(fractions, sides, die, faces)
    return faces


@pytest.mark.slow
@pytest.mark.parametrize("sides", [2, 3, 6, 7, 10, 20, 21, 100, 101, 1000])
def test_faces_read_in_lanes_are_those_of_plain_arithmetic(sides):
    """At both edges of every way that a handful can fall, where rounding would show."""
    size = generator.handful_size(sides)
    ways = sides**size
    edges = -(-np.arange(1, ways + 1, dtype=np.int64) * 2**32 // ways)
    words = np.concatenate([edges[:-1], edges - 1]).astype(np.uint32)
    words = np.resize(words, -(-len(words) // generator.FRACTIONS) * generator.FRACTIONS)
    way = words.astype(np.int64) * ways >> 32
    for die in (0, size - 1):
        faces = faces_in_lanes(words.view(np.uint16).reshape(-1, 2).T.copy(), sides, die)
        assert (faces == way // sides ** (size - 1 - die) % sides + 1).all()


def worst_bias(count):
    """Of any faces on `count` dice of one word, found by counting the words behind them."""
    worst = 0
    for sides in range(2, 1001):
        size = generator.handful_size(sides)
        edges = -(-np.arange(sides**size + 1, dtype=np.int64) * 2**32 // sides**size)
        words = np.diff(edges).reshape([sides] * size)
        for ignored in combinations(range(size), max(size - count, 0)):
            chances = words.sum(axis=ignored) / 2**32
            worst = max(worst, abs(chances * chances.size - 1).max())
    return worst


def test_any_four_dice_are_fair_to_one_part_in_100_000():
    factor = {count: 1 + worst_bias(count) for count in (1, 2, 3, 4)}
    for dice_in_each_word in [(4,), (3, 1), (2, 2), (2, 1, 1), (1, 1, 1, 1)]:
        assert np.prod([factor[count] for count in dice_in_each_word]) - 1 < 1e-5


@pytest.mark.parametrize("sides", [6, 20, 1000])
def test_every_face_comes_up_equally_often(sides):
    shares = sim.run({"pool": f"1d{sides}"}, trials=1_000_000).distributions["share"]
    assert len(shares) == sides
    for share in (shares.min(), shares.max()):
        assert_share(share, 1 / sides, 1_000_000)


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda path: path.stem)
def test_threads_change_no_count(scenario):
    one, many = (sim.run(scenario, trials=300_001, threads=count) for count in (1, 5))
    assert_same_tables(one, many)


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda path: path.stem)
@pytest.mark.parametrize("first", [0, 2**32 - 20_000])
def test_batch_sizes_change_no_count(scenario, first):
    plan, cuts = Cells(scenario).first.plan, [first + k for k in (0, 1, 34, 2049, 19_999, 40_000)]
    parts = [
        dispatch.sample(plan, 7, trials, new_halt()).tally for trials in map(range, cuts, cuts[1:])
    ]
    whole = dispatch.sample(plan, 7, range(cuts[0], cuts[-1]), new_halt()).tally
    assert np.array_equal(merged(parts), merged([whole]))


@pytest.mark.parametrize(
    ("scenario", "measure"), [(fight(), Measure.TURNS), ({"pool": "7k4"}, Measure.TOTAL)]
)
def test_high_bits_of_seeds_and_trials_give_other_dice(scenario, measure):
    plan = Cells(scenario).first.plan
    played = [
        dispatch.sample(plan, seed, range(first, first + 500), new_halt(), [measure]).rows[measure]
        for seed, first in [(0, 0), (1, 0), (2**32, 0), (0, 2**32)]
    ]
    assert len({trials.tobytes() for trials in played}) == 4


POWER = {"trigger": "after_roll", "to": "target", "roll": 2, "wound": "roll_hits + d4 / 4"}
CLIMB = {"task": {"tries": 2}, "failure": {"wound": 1}}
PINNED = {
    "a pool": ({"pool": "7k4"}, "mean", 184134),
    "a fight": (fight(heroes=2, foes=4), "turns_mean", 33709),
    "a power's roll": (
        fight({"dice": 2, "specialties": "x"}, {"dice": 5}, specialties={"x": POWER}),
        "win",
        358,
    ),
    "a shuffle": (fight(how={"heroes": ["hero", "foe"], "foes": ["foe", "hero"]}), "win", 4575),
    "a task step": (
        {"combatants": {"a": {"dice": 2}}, "adventure": {"heroes": "a", "steps": [CLIMB]}},
        "win",
        8804,
    ),
}


@pytest.mark.parametrize("name", PINNED)
def test_a_seed_gives_the_dice_that_it_always_has(name):
    """If this fails, raise ENGINE_VERSION and write the new counts here."""
    scenario, figure, count = PINNED[name]
    found = round(10_000 * row(scenario, trials=10_000)[figure])
    assert (sim.engine.ENGINE_VERSION, found) == (2, count)
