"""What a scenario defines, and a library can hold: rulings and combatants."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from sim.engine.oracle.plan import MOST_WEIGHT
from sim.engine.oracle.vocabulary import TARGETS
from sim.errors import quoted
from sim.scenario.schema import fields, hints
from sim.scenario.schema.fields import (
    DefinedNames,
    Flag,
    Many,
    Name,
    Named,
    Notes,
    Reads,
    Section,
    Tags,
    one_of,
    whole,
)
from sim.scenario.schema.formulas import (
    ORACLE_CONDITION,
    OracleCondition,
    Sited,
    fixed,
    glossary_of,
    misused_names,
    or_fixed,
)
from sim.scenario.schema.groups import Face, Immunities, check_faces
from sim.scenario.schema.powers import Uses
from sim.scenario.schema.rosters import CombatantName, each_once
from sim.scenario.schema.sites import DEFINITION, Site
from sim.scenario.schema.validation import refuse
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold, match

DEFAULT_ARMOR = {"none": 0, "leather": 1, "chain": 2, "plate": 3, "shield": 1}
DEFAULT_FACES = [["wild"], ["defend"], ["defend"], ["hit"], ["hit"], ["hit"]]
BUILT_IN = {
    "favorite_weapon": {"bonus_dice": 1, "when": {"weapon": "favorite", "attacking": True}},
    "heavy_weapon": {"wild": "hit", "when": {"weapon": "heavy"}},
}
# The rulings that choose between readings of the source. The first of each is the default.
READINGS = {
    "defends": ("per_turn", "per_attacker"),
    "bonus_die": ("pool", "hits_only", "hit_point"),
    "wounds": ("lose_dice", "keep_dice"),
    "excess_hits": ("lost", "spill"),
    "first_strike": ("none", "heroes", "foes"),
}

SpecialtyName = Annotated[str, fields.defined("specialty")]
ArmorName = or_fixed(fields.whole_or_name(0, 1000, fields.defined("armor")), 0, 1000)
AT_ARRIVAL = Site(
    why="this is judged before that", has_owner=False, no_chance="`arrives` can throw none"
)


def with_usual_armor(armor: dict[str, Any]) -> dict[str, Any]:
    """The usual kinds of armor that these don't replace, followed by these."""
    given = set(map(fold, armor))
    return {name: value for name, value in DEFAULT_ARMOR.items() if name not in given} | armor


def check_usable_in_formulas(name: str) -> None:
    """A counter or a definition may hide a built-in name, but not a word of the grammar."""
    if match(name, ("target", "it", "and", "or", "not", "min", "max")):
        raise ValueError(f"{quoted(name)} already means something in formulas; rename it")
    if not fold(name).isidentifier():
        raise ValueError(f"a formula couldn't name {quoted(name)}; use letters and digits")


def _usable_in_formulas(counters: dict[str, int | str]) -> dict[str, int | str]:
    if len(counters) > limits.GROUPS:
        raise ValueError(f"over the limit of {limits.GROUPS} counters")
    for name in counters:
        check_usable_in_formulas(name)
    return counters


def _definition(value: Any, known: DefinedNames) -> Any:
    meaning = ORACLE_CONDITION.read(value, known)
    glossary_of(known).look_up(meaning, DEFINITION)
    return meaning


Specialties = Annotated[Many[SpecialtyName], AfterValidator(each_once)]
Counters = Annotated[
    Named[Annotated[int | str, fixed(whole, 0, limits.COUNTER)]],
    AfterValidator(_usable_in_formulas),
]
Definition = Annotated[int | str, Reads(_definition, ORACLE_CONDITION.schema)]
Dice = Annotated[int | str, fixed(fields.dice, 0, limits.DICE)]


class Rules(Section):
    """Rulings on what the Oracle System's post leaves open."""

    defends: Annotated[str, one_of(*READINGS["defends"])] = Field(
        "per_turn",
        description="Whether defends count once a turn, or afresh against each attacker.",
    )
    bonus_die: Annotated[str, one_of(*READINGS["bonus_die"])] = Field(
        "pool", description="A bonus die is like any other, never defends, or is also a hit point."
    )
    wounds: Annotated[str, one_of(*READINGS["wounds"])] = Field(
        "lose_dice", description="Whether the wounded roll fewer dice."
    )
    excess_hits: Annotated[str, one_of(*READINGS["excess_hits"])] = Field(
        "lost", description="Whether wounds beyond what fells a target go on to its allies."
    )
    first_strike: Annotated[str, one_of(*READINGS["first_strike"])] = Field(
        "none", description="The side whose blows land first."
    )
    engage: Annotated[int | str, fields.whole_or("any", 1, 10_000)] = Field(
        "any", description="The most attackers on one target."
    )
    max_turns: Annotated[int, whole(1, limits.TURNS)] = Field(
        100, description="A fight still going after this many turns is unfinished."
    )
    faces: list[Face] = Field(DEFAULT_FACES, description="What each face shows, from 1 up.")
    armor: Named[Annotated[int, whole(0, 1000)]] = Field(
        DEFAULT_ARMOR, description="Armor values that replace or add to the usual ones."
    )
    max_specialties: Annotated[int, whole(0, 1000)] = Field(
        2, description="The most specialties of a combatant that has a class."
    )

    @field_validator("faces")
    @classmethod
    def _is_a_die(cls, faces: list[list[str]]) -> list[list[str]]:
        if not 2 <= len(faces) <= 20:
            raise ValueError(f"a die has 2 to 20 faces, not {len(faces)}")
        check_faces(faces)
        return faces

    @field_validator("armor")
    @classmethod
    def _with_the_usual(cls, armor: dict[str, int]) -> dict[str, int]:
        return with_usual_armor(armor)


class Weapon(Section):
    """A weapon, or just its kind."""

    shorthand = "kind"
    name: Name | None = Field(None, description="What it is called.")
    kind: Annotated[str, one_of("normal", "heavy", "ranged", hints=hints.REACH)] = Field(
        "normal", description="Specialties and volleys ask about this."
    )
    favorite: Flag = Field(False, description="Whether it is the combatant's favorite.")
    reach: Flag = Field(False, description="Whether it can attack from the back rank.")


class Healing(Section):
    """Spells, potions or salves, used in place of an attack."""

    uses: Uses = Field(1, description="How often it can heal, over a whole adventure.")
    dice: Dice = Field(1, description="Dice regained.")
    at: Dice = Field(1, description="It heals a patient with this many dice or fewer.")
    who: Annotated[str, one_of("self", "ally")] = Field("self", description="Whom it can heal.")
    use_when: OracleCondition | None = Field(None, description="When its player chooses to heal.")
    use_on: OracleCondition | None = Field(None, description="Whom, `it`, its player heals.")

    def formulas(self) -> Iterator[Sited]:
        site = Site(why="healing is chosen before that", within=("uses",))
        yield ("use_when",), self.use_when, site
        yield ("use_on",), self.use_on, site._replace(has_it=True)

    @model_validator(mode="after")
    def _makes_sense(self, info: Any) -> Self:
        refuse(misused_names(self.formulas(), info.context))
        return self


Weight = Annotated[int, whole(-MOST_WEIGHT, MOST_WEIGHT)]


class Weights(Section):
    """What a smart attacker adds to the wounds that it expects, in hundredths of a wound."""

    fell: Annotated[int, whole(0, MOST_WEIGHT)] = Field(0, description="For felling the enemy.")
    dice: Weight = Field(0, description="For each of the enemy's dice.")
    armor: Weight = Field(0, description="For each point of the enemy's armor.")
    punch: Weight = Field(0, description="For each hit that the enemy rolls with six of its dice.")
    powers: Weight = Field(0, description="For an enemy that has a power.")
    attackers: Weight = Field(0, description="For each who already aims at the enemy.")
    again: Flag = Field(False, description="Whether it chooses again, once all have aimed.")


class Combatant(Section):
    """A hero or a monster."""

    key_hints = hints.COMBATANT_KEYS
    like: CombatantName | None = Field(None, description="Start from this other combatant.")
    character_class: Annotated[str, fields.defined("character_class")] | None = Field(
        None, alias="class", description="Limits which specialties it may take."
    )
    dice: Annotated[int | str, fixed(fields.dice, 1, limits.DICE)] = Field(
        description="Its rating."
    )
    wounds: Annotated[int | str, fixed(fields.dice, 0, 1000)] = Field(
        0, description="Dice lost before the start."
    )
    armor: Annotated[int | str, ArmorName] = Field("none", description="A name or a number.")
    shield: Flag = Field(False, description="Adds to armor.")
    weapon: Weapon = Field(default_factory=Weapon, description="What it fights with.")
    specialties: Specialties = Field([], description="In the order that they take wilds.")
    healing: Healing | None = Field(None, description="Used in place of an attack.")
    tags: Tags = Field([], description="What `against` conditions look for.")
    deals: Tags = Field([], description="The kinds of its attacks, such as fire.")
    immune: Immunities = Field([], description="Kinds of blow and statuses that it ignores.")
    resists: Tags = Field([], description="Kinds of blow that count half, rounded down.")
    vulnerable: Tags = Field([], description="Kinds of blow that count twice.")
    traits: Specialties = Field(
        [], description="Specialties from its race or gear, in every build."
    )
    max_specialties: Annotated[int | str, fixed(whole, 0, 1000)] | None = Field(
        None, description="Its own limit, in place of the ruling."
    )
    counters: Counters = Field({}, description="What its counters start at, such as mana: 3.")
    rank: Annotated[str, one_of("front", "back")] = Field(
        "front", description="The back rank is safe, and waits, while its front rank stands."
    )
    target: Annotated[str, one_of(*TARGETS)] | None = Field(
        None, description="Its own tactic, in place of its side's."
    )
    weights: Weights | None = Field(None, description="For `smart`, in place of its side's.")
    arrives: OracleCondition | None = Field(
        None, description="For a foe: it is absent until this holds at the start of a turn."
    )
    notes: Notes = None

    @model_validator(mode="after")
    def _makes_sense(self, info: Any) -> Self:
        each_once([*self.specialties, *self.traits])
        if isinstance(self.arrives, int) and self.arrives > 1:
            cause = f"a number always holds; for that turn, write `arrives: turn == {self.arrives}`"
            refuse([(("arrives",), cause)])
        refuse(misused_names([(("arrives",), self.arrives, AT_ARRIVAL)], info.context))
        return self
