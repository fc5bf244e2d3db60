"""Random scenarios that draw on the whole rule book."""

from hypothesis import strategies as st

FLAG = st.booleans()
SYMBOL = st.sampled_from(["hit", "defend", "wild", "miss"])
FACE = st.lists(SYMBOL, min_size=1, max_size=2)
TAG = st.sampled_from(["undead", "beast"])


def one_of(*values):
    return st.sampled_from(values)


def some_of(**keys):
    return st.fixed_dictionaries({}, optional=keys)


def merged(parts):
    return {key: value for part in parts for key, value in part.items()}


WEAPON_CONDITION = st.fixed_dictionaries(
    {"weapon": one_of("normal", "heavy", "ranged", "favorite")}
)
CONDITION = st.one_of(
    WEAPON_CONDITION,
    st.fixed_dictionaries({"against": TAG}),
    st.dictionaries(one_of("attacking", "wounded", "first_turn", "outnumbered"), FLAG, max_size=2),
)
EFFECT = st.one_of(
    st.fixed_dictionaries({"bonus_dice": st.integers(-2, 2)}),
    st.fixed_dictionaries({"armor": st.integers(-2, 2)}),
    st.fixed_dictionaries(
        {"wild": one_of("hit", "defend", "unblockable", "heal")},
        optional={"per_turn": st.integers(1, 2), "uses": st.integers(1, 2)},
    ),
    st.fixed_dictionaries(
        {"faces": st.dictionaries(st.integers(1, 4), FACE, min_size=1, max_size=2)}
    ),
    st.fixed_dictionaries({"reroll": st.lists(st.integers(1, 4), min_size=1, max_size=2)}),
    st.just({"ignore_wounds": True}),
)
GROUP = st.one_of(
    st.tuples(EFFECT, some_of(when=CONDITION)).map(merged),
    st.tuples(EFFECT, EFFECT, some_of(when=CONDITION)).map(merged),
    st.fixed_dictionaries({"toughness": st.integers(1, 2)}, optional={"when": WEAPON_CONDITION}),
)
RULES = some_of(
    defends=one_of("per_turn", "per_attacker"),
    bonus_die=one_of("pool", "hits_only", "hit_point"),
    wounds=one_of("lose_dice", "keep_dice"),
    excess_hits=one_of("lost", "spill"),
    first_strike=one_of("none", "heroes", "foes"),
    engage=one_of("any", 1, 2),
    faces=st.lists(FACE, min_size=4, max_size=8),
)
TACTIC = some_of(
    target=one_of("spread", "weakest", "strongest", "first", "random"), flee_at=st.integers(0, 2)
)
HOW = some_of(tactics=some_of(heroes=TACTIC, foes=TACTIC), volleys=st.integers(0, 2))
REST = st.fixed_dictionaries({"rest": one_of(0, 1, "full"), "revive": FLAG})


@st.composite
def combatants(draw, most_dice):
    dice = draw(st.integers(1, most_dice))
    healing = some_of(
        uses=st.integers(1, 2),
        dice=st.integers(1, 2),
        at=st.integers(1, 2),
        who=one_of("self", "ally"),
    )
    rest = some_of(
        armor=st.integers(0, 2),
        shield=FLAG,
        weapon=some_of(kind=one_of("normal", "heavy", "ranged"), favorite=FLAG),
        healing=healing,
        tags=st.lists(TAG, max_size=1),
    )
    specialties = draw(st.lists(one_of("x", "y", "z"), unique=True))
    # Wounds must stay under a rating that a negative hit_point bonus may lower.
    wounds = 0 if specialties else draw(st.integers(0, dice - 1))
    return {"dice": dice, "wounds": wounds, "specialties": specialties, **draw(rest)}


@st.composite
def fights(draw, most_a_side, most_dice, most_turns=30):
    """Heroes are a and b, and foes c and d. One in three is an adventure."""

    def side(names):
        return draw(st.lists(st.sampled_from(names), min_size=1, max_size=most_a_side))

    scenario = {
        "rules": draw(RULES) | {"max_turns": draw(one_of(most_turns, most_turns, 2))},
        "specialties": {name: draw(st.lists(GROUP, min_size=1, max_size=2)) for name in "xyz"},
        "combatants": {name: draw(combatants(most_dice)) for name in "abcd"},
    }
    question = {"heroes": side("ab"), **draw(HOW)}
    if draw(st.integers(0, 2)):
        return scenario | {"fight": question | {"foes": side("cd")}}
    steps = [{"foes": side("cd")}, draw(REST), {"foes": side("cd"), **draw(HOW)}]
    return scenario | {"adventure": question | {"steps": steps}}


@st.composite
def pools(draw):
    def roll():
        sides = draw(one_of(2, 4, 6, 10, 20))
        extras = some_of(
            reroll=st.lists(st.integers(1, sides), max_size=2),
            explode=FLAG,
            modifier=st.integers(-5, 5),
        )
        numbers = {key: draw(st.integers(0, 6)) for key in ("roll", "keep")}
        return {"sides": sides, **numbers, **draw(extras)}

    pool = roll() | draw(some_of(difficulty=st.integers(0, 40), rolls=st.integers(1, 3)))
    return {"pool": pool | ({"versus": roll()} if draw(FLAG) else {})}
