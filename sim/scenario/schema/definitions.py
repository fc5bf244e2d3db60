"""What a scenario defines, and a library can hold: rulings, specialties and combatants."""

from collections import Counter
from typing import Annotated, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from sim.errors import quoted
from sim.scenario.schema import fields
from sim.scenario.schema.fields import DISTINCT, Flag, Many, Name, Named, Section, one_of, whole
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold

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

Face = Many[Annotated[str, one_of("hit", "defend", "wild", "miss")]]
FaceNumber = Annotated[int, whole(1, 20)]
Uses = Annotated[int, whole(0, limits.USES)]
SpecialtyName = Annotated[str, fields.defined("specialty")]
CombatantName = Annotated[str, fields.defined("combatant")]
ArmorName = fields.whole_or_name(0, 1000, fields.defined("armor"))


def _each_once(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise ValueError(f"{quoted(Counter(names).most_common(1)[0][0])} is listed twice")
    return names


Specialties = Annotated[Many[SpecialtyName], AfterValidator(_each_once)]


def _short_faces(faces: list[list[str]]) -> None:
    if any(len(face) > limits.SYMBOLS for face in faces):
        raise ValueError(f"a face is over the limit of {limits.SYMBOLS} symbols")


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
        _short_faces(faces)
        return faces

    @field_validator("armor")
    @classmethod
    def _with_the_usual(cls, armor: dict[str, int]) -> dict[str, int]:
        given = set(map(fold, armor))
        return {name: value for name, value in DEFAULT_ARMOR.items() if name not in given} | armor


class When(Section):
    """The conditions that must all hold."""

    weapon: Annotated[str, one_of("normal", "heavy", "ranged", "favorite")] | None = Field(
        None, description="Its weapon is of this kind, or is its favorite."
    )
    attacking: Flag | None = Field(None, description="It has a target this turn.")
    wounded: Flag | None = Field(None, description="It is below its rating.")
    first_turn: Flag | None = Field(None, description="This is the first turn after any volleys.")
    outnumbered: Flag | None = Field(
        None, description="More enemies stand than allies, itself included."
    )
    against: Name | None = Field(None, description="It attacks a target with this tag.")
    task: Name | None = Field(None, description="It tries a task with this tag, or `any` task.")

    @model_validator(mode="after")
    def _fits_a_task(self) -> Self:
        if self.task and (others := sorted(self.model_fields_set - {"task", "weapon", "wounded"})):
            raise ValueError(f"only weapon and wounded may stand beside task, not {others[0]}")
        return self


class Group(Section):
    """Effects that are active while their conditions hold."""

    bonus_dice: Annotated[int, fields.dice(-100, 100)] = Field(
        0, description="More dice, or fewer."
    )
    armor: Annotated[int, whole(-100, 100)] = Field(0, description="Added to armor.")
    wild: Annotated[str, one_of("hit", "defend", "unblockable", "heal")] | None = Field(
        None, description="What wilds count as."
    )
    per_turn: Uses | None = Field(None, description="The most wilds taken in a turn.")
    uses: Uses | None = Field(None, description="The most wilds taken in a fight.")
    faces: Annotated[dict[FaceNumber, Face], DISTINCT] = Field(
        {}, description="What some faces show for this combatant, by face number."
    )
    reroll: Many[FaceNumber] = Field([], description="Faces that are rolled once more.")
    ignore_wounds: Flag = Field(False, description="Rolls its full rating while it stands.")
    toughness: Annotated[int, whole(0, 1000)] = Field(
        0, description="Wounds in each fight that cost no dice."
    )
    when: When = Field(default_factory=When, description="When the effects are active.")

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        _short_faces(list(self.faces.values()))
        if self.wild is None and (self.per_turn is not None or self.uses is not None):
            raise ValueError("per_turn and uses limit the wilds taken, so they need `wild`")
        if not self.model_fields_set - {"when"}:
            raise ValueError("a specialty needs an effect, such as bonus_dice or wild")
        if self.toughness and self.when.model_fields_set - {"weapon"}:
            raise ValueError("toughness can have no condition but weapon")
        return self


class Weapon(Section):
    """A weapon, or just its kind."""

    shorthand = "kind"
    name: Name | None = Field(None, description="What it is called.")
    kind: Annotated[str, one_of("normal", "heavy", "ranged")] = Field(
        "normal", description="Specialties and volleys ask about this."
    )
    favorite: Flag = Field(False, description="Whether it is the combatant's favorite.")


class Healing(Section):
    """Spells, potions or salves, used in place of an attack."""

    uses: Uses = Field(1, description="How often it can heal, over a whole adventure.")
    dice: Annotated[int, fields.dice(0, limits.DICE)] = Field(1, description="Dice regained.")
    at: Annotated[int, fields.dice(0, limits.DICE)] = Field(
        1, description="It heals a patient with this many dice or fewer."
    )
    who: Annotated[str, one_of("self", "ally")] = Field("self", description="Whom it can heal.")


class Combatant(Section):
    """A hero or a monster."""

    like: CombatantName | None = Field(None, description="Start from this other combatant.")
    character_class: Annotated[str, fields.defined("character_class")] | None = Field(
        None, alias="class", description="Limits which specialties it may take."
    )
    dice: Annotated[int, fields.dice(1, limits.DICE)] = Field(description="Its rating.")
    wounds: Annotated[int, fields.dice(0, 1000)] = Field(
        0, description="Dice lost before the start."
    )
    armor: Annotated[int | str, ArmorName] = Field("none", description="A name or a number.")
    shield: Flag = Field(False, description="Adds to armor.")
    weapon: Weapon = Field(default_factory=Weapon, description="What it fights with.")
    specialties: Specialties = Field([], description="In the order that they take wilds.")
    healing: Healing | None = Field(None, description="Used in place of an attack.")
    tags: Many[Name] = Field([], description="What `against` conditions look for.")
