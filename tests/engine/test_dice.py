from itertools import combinations

import numba
import numpy as np
import pytest

import sim
from sim.engine import dispatch
from sim.engine.measures import Measure
from sim.engine.runtime import generator
from sim.engine.runtime.halt import new_halt
from sim.engine.runtime.tally import merged
from sim.scenario.cells import Cells
from tests.support import EXAMPLES, assert_same_tables, assert_share, fight, row

# The generator's known-answer vectors, published with Random123: counter, key, block.
VECTORS = [
    ("0 0 0 0", "0 0", "6627e8d5 e169c58d bc57ac4c 9b00dbd8"),
    ("ffffffff " * 4, "ffffffff " * 2, "408f276d 41c83b0e a20bc7c6 6d5451fd"),
    (
        "243f6a88 85a308d3 13198a2e 03707344",
        "a4093822 299f31d0",
        "d16cfe09 94fdcceb 5001e420 24126ea1",
    ),
]
NARROW_VECTORS = [
    ("0 0", "0", "ff1dae59 6cd10df2"),
    ("ffffffff ffffffff", "ffffffff", "2c3f628b ab4fd7ad"),
    ("243f6a88 85a308d3", "13198a2e", "dd7ce038 f62a4c12"),
]
SCENARIOS = [
    EXAMPLES / f"{name}.yaml"
    for name in ("barrow-adventure", "party-fight", "force-a-door", "kannagara-larger-action")
]


@pytest.mark.parametrize("vector", VECTORS)
def test_philox_gives_the_published_answers(vector):
    counter, (low, high), block = ([int(word, 16) for word in text.split()] for text in vector)
    found = generator.philox(tuple(map(np.uint64, counter)), np.uint64(high << 32 | low))
    assert [int(word) & 0xFFFFFFFF for word in found] == block


@pytest.mark.parametrize("vector", NARROW_VECTORS)
def test_narrow_philox_gives_the_published_answers(vector):
    counter, key, block = ([int(word, 16) for word in text.split()] for text in vector)
    found = generator.narrow_philox(*map(np.uint64, counter + key))
    assert [int(word) & 0xFFFFFFFF for word in found] == block


@numba.njit
def faces_in_lanes(words, sides, die):
    fractions, faces = np.empty(len(words), np.uint16), np.empty(len(words), np.uint16)
    generator.grab_handfuls(words, sides, fractions)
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
        faces = faces_in_lanes(words, sides, die)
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


def test_a_seed_gives_the_dice_that_it_always_has():
    """If this fails, raise ENGINE_VERSION and write the new counts here."""
    listed = {f"fight.tactics.{side}.order": "listed" for side in ("heroes", "foes")}
    pool, party = row({"pool": "7k4"}, trials=10_000), row(SCENARIOS[1], trials=10_000, set=listed)
    counts = [
        round(10_000 * figure) for figure in (pool["mean"], party["win"], party["turns_mean"])
    ]
    assert (sim.engine.ENGINE_VERSION, counts) == (1, [183997, 7267, 44888])
