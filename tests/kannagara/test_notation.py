"""Dice notation: what it comes to, against icepool, and what is refused."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from icepool import Die, d, highest, lowest

import sim
from sim.scenario.syntax.notation import parse_notation
from tests.support import assert_mean, assert_share, exact, refusal, row

TRIALS = 50_000


def random_pool(rng):
    """Its notation, and icepool's die for it."""
    if rng.random() < 0.2:
        roll, keep = rng.randint(0, 5), rng.randint(1, 3)
        truth = d(6).highest(roll, keep) if roll >= keep else d(6).lowest(2 * keep - roll, keep)
        return f"{roll}k{keep}", truth
    dice, sides = rng.randint(1, 5), rng.choice([2, 4, 6, 10, "F"])
    text, die = f"{dice}d{sides}", Die([-1, 0, 1]) if sides == "F" else d(sides)
    if sides != "F" and rng.random() < 0.4:
        face = rng.randint(1, sides)
        tests = {"": [face], "<=": range(1, face + 1), ">=": range(face, sides + 1)}
        test = rng.choice(list(tests))
        text, die = f"{text}ro{test}{face}", die.map(dict.fromkeys(tests[test], die))
    if sides in (4, 6) and rng.random() < 0.3:  # Each explosion adds a die, which is counted too.
        bound, test = rng.randint(0, sides + 1), rng.choice(["<=", ">="])
        extra = Die([0])
        for face in [d(sides)] * 24 + [die]:
            passes = {v: int(v <= bound if test == "<=" else v >= bound) for v in face.outcomes()}
            extra = face.map(passes | {sides: passes[sides] + extra})
        return f"{text}!cs{test}{bound}", dice @ extra
    if sides == 10 and rng.random() < 0.4:
        text, die = f"{text}!!", die.map({10: 10 + d(10).explode(depth=11)})
    pool, count = die.pool(dice), rng.randint(1, dice)
    choices = {
        "": pool,
        f"kh{count}": pool.highest(count),
        f"kl{count}": pool.lowest(count),
        f"d{count - 1}": pool.highest(dice - count + 1),
        f"dh{count - 1}": pool.lowest(dice - count + 1),
    }
    kept = rng.choice(list(choices))
    if sides == "F" or rng.random() < 0.6:
        return text + kept, choices[kept].sum()
    bound, test = rng.randint(0, sides + 1), rng.choice(["<=", ">="])
    counted = [v for v in die.outcomes() if (v <= bound if test == "<=" else v >= bound)]
    return f"{text}{kept}cs{test}{bound}", choices[kept].keep_outcomes(counted).size()


def random_sum(rng, depth=0):
    text, truth = random_pool(rng)
    for _ in range(rng.randint(0, 2 - depth)):
        number = rng.randint(-3, 12)
        other, theirs = random_sum(rng, depth + 1)
        text, truth = rng.choice(
            [
                (f"{text} + {number}", truth + number),
                (f"({text})*{number}", truth * number),
                (f"{number} * ({text})", truth * number),
                (f"{text}+{other}", truth + theirs),
                (f"{text} - ({other})", truth - theirs),
                (f"max({text}, {other})", highest(truth, theirs)),
                (f"-2*min({other},{number},{text})", -2 * lowest(theirs, number, truth)),
            ]
        )
    return text, truth


@pytest.mark.parametrize("seed", range(60))
def test_random_notation_agrees_with_icepool(seed):
    text, truth = random_sum(random.Random(seed))
    difficulty = int(truth.median_high())
    scenario = {"pool": {"dice": text, "difficulty": difficulty}}
    solved = dict(sim.run(scenario, method="exact").distributions.select("value", "share").rows())
    for total, chance in zip(truth.outcomes(), truth.probabilities(), strict=True):
        assert solved.get(total, 0) == pytest.approx(float(chance), abs=1e-10), text
    sampled = row(scenario, trials=TRIALS, seed=seed)
    assert_mean(sampled["mean"], float(truth.mean()), float(truth.sd()), TRIALS)
    assert_share(sampled["success"], float(truth.probability(">=", difficulty)), TRIALS)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("3D8 + -2", "3d8-2"),
        ("4 d 6 KH 3", "4d6kh3"),
        ("4d6d1", "4d6kh3"),
        ("4d6k3", "4d6kh3"),
        ("7d10kh5!!", "7d10!!kh5"),
        ("d%", "1d100"),
        ("(1d6+2)×10", "10*1d6+20"),
        ("2d6−1", "2d6-1"),
        ("4d6ro≤2", "4d6ro1ro=2"),
        ("1k2", "3d6kl2"),
    ],
)
def test_spellings(typed, plain):
    assert parse_notation(typed).roll == parse_notation(plain).roll


@pytest.mark.parametrize(
    ("text", "offers"),
    [
        ("4d6r1", ["'r1' (character 4)", "4d6ro1"]),
        ("4d6ro<3", ["'4d6ro<=2' or '4d6ro<=3'"]),
        ("4d6r<3", ["once or until", "'4d6ro<=2' or '4d6ro<=3'"]),
        ("4d6rr1", ["only once"]),
        ("5d10>=8", ["'5d10cs>=8'", "5d10 with difficulty 8"]),
        ("5d10>7", ["'5d10cs>=8' or '5d10cs>=7'", "difficulty 8"]),
        ("5d10cs>7", ["'5d10cs>=8' or '5d10cs>=7'"]),
        ("4d6!kh3", ["'!kh3' (character 4)", "'4d6!!kh3'"]),
        ("d66", ["'d(66)'", "'(10*1d6+1d6)'"]),
        ("2d666+1", ["'2d(666)+1'", "'(100*2d6+10*2d6+2d6)+1'"]),
        ("1d4+2d6>=8", ["'1d4+2d6cs>=8'", "1d4+2d6 with difficulty 8"]),
        ("4d6r1kh3+2", ["4d6ro1kh3+2"]),
        ("3d10k5", ["cannot keep 5 of 3", "3k5 with sides 10"]),
        ("max(1d6)", ["at least two"]),
        ("3d6!>5", ["only on its top face"]),
        ("4d6kh3ro1", ["in the order"]),
        ("2d6+3>=8", ["difficulty"]),
        ("2d6 1d4", ["is a + missing?"]),
        ("4d6 d4", ["is a + missing?"]),
        ("1d6*1d6", ["only by a whole number"]),
        ("1d6x10", ["write * to multiply"]),
        ("5d10xcs>=8", ["'5d10!cs>=8'"]),
        ("7d10x10cs>=8+1", ["'7d10!cs>=8+1'"]),
        ("7d10!10cs>=8", ["'7d10!cs>=8'"]),
        ("7d10cs>=8!+1", ["'7d10!cs>=8+1'"]),
        ("7d10cs>=8x", ["'7d10!cs>=8'"]),
        ("10d6>=5-=1", ["takes a success away", "character 8"]),
        ("10d6cs>=5f1", ["takes a success away"]),
        ("10d6cs>=5f<=2+1", ["takes a success away"]),
        ("10d6cs>=5df=1", ["takes a success away"]),
        ("2d6/2", ["can't be divided"]),
        ("3d8-L+2", ["3d8dl1+2"]),
        ("d20 adv", ["kh1"]),
        ("(1d6+2", ["a ) is missing"]),
        ("2d6+", ["at its end"]),
        ("7k4!!", ["--explode"]),
        ("4dF!", ["only be kept or dropped"]),
        ("3d", ["3d6"]),
        ("3", ["rolls no dice", "3d6"]),
        ("600d6+401d4", ["1,001 dice is over the limit of 1,000"]),
        ("1000000*1d11", ["over the limit of 10,000,000"]),
        ("1d6" + "+1" * 99, ["over the limit of 200 characters"]),
    ],
)
def test_a_refusal_points_and_offers(text, offers):
    message = refusal({"pool": {"dice": text}})
    assert [offer for offer in offers if offer not in message] == [], message


@pytest.mark.parametrize(
    ("text", "difficulty", "success"),
    [("5d10!cs>=8", 3, 0.2253), ("max(1d8!,1d6!)", 4, 0.8125), ("d(66)", 34, 0.5)],
)
def test_rolls_of_other_games(text, difficulty, success):
    found = exact({"pool": {"dice": text, "difficulty": difficulty}})
    assert found["success"] == pytest.approx(success, abs=5e-5)


def spellings_offered(text):
    """Every roll that the refusal of this text tells the user to write."""
    with pytest.raises(ValueError) as refused:
        parse_notation(text)
    advice = str(refused.value).split(": ", 1)[1].split("write it like")[0]
    return [
        word.strip("',;") for word in advice.split() if re.search(r"[0-9]?d[0-9(]|[0-9]k", word)
    ]


# A part that is refused, and everything that it may fairly be taken to mean.
DOUBTFUL = {
    "4d6r1": ["4d6ro1"],
    "4d8ro<3kh2": ["4d8ro<=2kh2", "4d8ro<=3kh2"],
    "7d6r>4!cs>=5": ["7d6ro>=5!cs>=5", "7d6ro>=4!cs>=5"],
    "5d10!>=8": [],
    "6d10kh4>=8": ["6d10kh4cs>=8"],
    "5d10ro1cs<4": ["5d10ro1cs<=3", "5d10ro1cs<=4"],
    "5d12!dl1": ["5d12!!dl1"],
    "3d8-l": ["3d8dl1"],
    "5d8b3": ["5d8kh3"],
    "5w8": ["5d8"],
    "d66": ["d(66)", "(10*1d6+1d6)"],
    "4d6rr1": [],
    "5d10cs=8": [],
    "3d8!>5": [],
    "1d12adv": [],
}


@pytest.mark.parametrize("part", DOUBTFUL)
def test_advice_keeps_all_that_was_typed(part):
    for around in ("{}", "1d4+{}", "{}+3", "2*({}-1)+3k2", "max(1d4,{})"):
        text, fair = around.format(part), {around.format(each) for each in DOUBTFUL[part]}
        offered = set(spellings_offered(text))
        # A test at the very end may also be a test of the total.
        assert fair <= offered <= fair | {text.removesuffix(">=8")}, text
        for spelling in fair:
            parse_notation(spelling)
    for unknown in ("-=1", "f1", "[fire]", "/2"):
        assert spellings_offered(part + unknown) == []


PIECES = [*"0123456789dkF%!+-*() <>=r", "kh", "dl", "ro", "cs", "!!", ">=", "d6", "max(", ","]
PIECES += ["99999999999"]


@pytest.mark.slow
@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=8))
def test_any_text_is_read_or_refused(text):
    try:
        least, most = parse_notation(text).roll.span
    except ValueError as error:
        assert type(error) is ValueError and "invalid literal" not in str(error)
    else:
        assert -10_000_000 <= least <= most <= 10_000_000


def test_the_deepest_brackets_that_fit_are_read():
    assert parse_notation("(" * 98 + "1d6" + ")" * 98).roll.span == (1, 6)


def test_totals_that_lie_far_apart():
    scenario = {"pool": {"dice": "1000000*1d10-1000*1d6", "rolls": 2, "difficulty": 15_000_000}}
    truth = 2 @ (1_000_000 * d(10) - 1000 * d(6))
    solved = exact(scenario)
    assert solved["success"] == pytest.approx(float(truth.probability(">=", 15_000_000)))
    assert_share(row(scenario, trials=TRIALS)["success"], solved["success"], TRIALS)


def test_sides_and_explode_stand_beside_kannagaras_notation_only():
    keys = {"sides": 10, "explode": True, "difficulty": 25}
    assert exact({"pool": {"dice": "6k3", **keys}})["success"] == pytest.approx(0.5158, abs=5e-5)
    assert "takes the place of explode and sides" in refusal({"pool": {"dice": "6k3+1d4", **keys}})
