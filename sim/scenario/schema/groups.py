"""A group of effects, of which specialties and statuses are made."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from sim.engine.oracle.names import Moment
from sim.scenario.schema import fields, hints
from sim.scenario.schema.fields import DISTINCT, Flag, Many, Section, one_of, whole
from sim.scenario.schema.formulas import Condition, Place, misused_names, number_or_formula
from sim.scenario.schema.powers import DEEDS, TRIGGERS, Fault, Power, Timing, Uses, refuse
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import match

Face = Many[Annotated[str, one_of("hit", "defend", "wild", "miss")]]
FaceNumber = Annotated[int, whole(1, 20)]
Change = Annotated[int | str, number_or_formula(-100, 100)]

_REACHING = ("bonus_dice", "armor", "cannot_act")  # the effects that others can receive
_OWN = ("wild", "faces", "reroll", "ignore_wounds", "toughness", "threat", "prefer", "companion")
_OF_POWERS = ("pick", "up_to", "roll", "repeat", *DEEDS)
_EARLY = Timing(
    Moment.START, Moment.START, "a group with cannot_act, threat or prefer is judged first of all"
)
_AFTER_AIMING = Timing(
    Moment.AIMED, Moment.AIMED, "a group without a trigger is judged before anyone rolls"
)


def check_faces(faces: list[list[str]]) -> None:
    if any(len(face) > limits.SYMBOLS for face in faces):
        raise ValueError(f"a face is over the limit of {limits.SYMBOLS} symbols")


class Group(Power):
    """Effects that are active while their conditions hold or, with a `trigger`, a power."""

    trigger: Annotated[str, hints.one_of_with(hints.TRIGGERS, *TRIGGERS)] | None = Field(
        None, description="Makes this a power, which fires at that moment."
    )
    even_if_felled: Flag | None = Field(
        None, description="A turn_end power fires even if this turn's blows felled its owner."
    )
    bonus_dice: Change = Field(0, description="More dice, or fewer.")
    armor: Change = Field(0, description="Added to armor.")
    wild: Annotated[str, one_of("hit", "defend", "unblockable", "heal")] | None = Field(
        None, description="What wilds count as."
    )
    per_turn: Uses | None = Field(None, description="The most wilds taken in a turn.")
    uses: Uses | None = Field(
        None, description="The most wilds that it takes, or else the most times that it acts."
    )
    per: Annotated[str, hints.one_of_with(hints.PERIODS, "fight", "adventure")] | None = Field(
        None, description="When its uses are fresh again; each fight by default."
    )
    faces: Annotated[dict[FaceNumber, Face], DISTINCT] = Field(
        {}, description="What some faces show for this combatant, by face number."
    )
    reroll: Many[FaceNumber] = Field([], description="Faces that are rolled once more.")
    ignore_wounds: Flag = Field(False, description="Rolls its full rating while it stands.")
    toughness: Annotated[int, whole(0, 1000)] = Field(
        0, description="Wounds in each fight that cost no dice."
    )
    cannot_act: Flag | None = Field(
        None, description="The recipient doesn't attack, heal, or fire action or wild powers."
    )
    threat: Change | None = Field(None, description="Enemies choose among those with the most.")
    prefer: Change | None = Field(None, description="How much its owner wants `it` as a target.")
    companion: Annotated[str, fields.defined("combatant")] | None = Field(
        None, description="A combatant that joins its owner's side."
    )

    @property
    def timing(self) -> Timing:
        if self.trigger:
            return TRIGGERS[self.trigger]
        return _EARLY if self.effects("cannot_act", "threat", "prefer") else _AFTER_AIMING

    def effects(self, *keys: str) -> list[str]:
        """Those of these keys that have some effect."""
        return [key for key in keys if getattr(self, key)]

    def _faults(self) -> Iterator[Fault]:
        check_faces(list(self.faces.values()))
        if self.per_turn is not None and not (self.wild or self.trigger == "wild"):
            yield ("per_turn",), "per_turn limits the wilds taken, so it needs `wild`"
        if self.per and not self.timing.in_fights:
            yield ("per",), "outside fights, uses last the whole adventure; leave per out"
        elif self.per and self.uses is None:
            yield ("per",), "per says when uses are fresh again; add uses, or leave per out"
        if self.even_if_felled and self.trigger != "turn_end":
            yield ("even_if_felled",), "only a turn_end power comes late enough for even_if_felled"
        if not self.trigger:
            yield from self._faults_without_a_trigger()
            return
        for key in self.effects(*_REACHING, *_OWN):
            instead = "put it in a group of its own, or in a status that this power gives"
            yield (key,), f"{key} can't stand beside a trigger; {instead}"
        if not self.effects(*_REACHING, *_OWN):
            yield from super()._faults()

    def _faults_without_a_trigger(self) -> Iterator[Fault]:
        of_powers = self.given(*_OF_POWERS)
        if of_powers and (moment := match(self.when.formula, TRIGGERS)):
            yield ("when",), f"{moment} is a moment, not a condition; write `trigger: {moment}`"
        elif of_powers:
            key = of_powers[0]
            yield (key,), f"{key} is for a power, so this group needs a trigger, such as action"
        elif not self.model_fields_set & {*_REACHING, *_OWN}:
            yield (), "a specialty needs an effect, such as bonus_dice or wild"
        elif self.companion:
            others = self.effects(*_REACHING, *_OWN, "uses", "to", "only")
            if len(others) > 1 or self.when.given_keys():
                yield ("companion",), "companion stands alone in its group"
        elif self.toughness or self.when.task:
            yield from self._faults_of_a_plain_group("toughness" if self.toughness else "task")
        elif (self.to not in (None, "self") or self.only is not None) and self.effects(*_OWN):
            key = self.effects(*_OWN)[0]
            instead = "put it in a group of its own, or in a status that a power gives"
            yield (key,), f"only bonus_dice, armor and cannot_act can have recipients; {instead}"
        else:
            yield from self._recipient_faults()

    def _faults_of_a_plain_group(self, kind: str) -> Iterator[Fault]:
        if self.toughness and self.when.model_fields_set - {"weapon"}:
            yield ("when",), "toughness can have no condition but weapon"
        keys = self.given("to", "only", "per") + self.effects("cannot_act", "threat", "prefer")
        if self.uses is not None and not self.wild:
            keys.append("uses")
        for key in keys:
            yield (key,), f"a group with {kind} can't have {key}"
        for key in ("bonus_dice", "armor"):
            if isinstance(getattr(self, key), str):
                yield (key,), f"a group with {kind} takes a number here, not a formula"

    def formulas(self) -> Iterator[tuple[tuple[str, ...], int | str | None, Place]]:
        yield from super().formulas()
        place = Place(self.timing.judged, self.timing.why)
        yield ("threat",), self.threat, place
        for key in ("bonus_dice", "armor", "prefer"):
            yield (key,), getattr(self, key), place._replace(has_it=True)


class Status(Section):
    """Effects that a power lends its recipient for a time."""

    effects: Many[Group] = Field([], description="One or more groups, owned by its bearer.")
    turns: Annotated[int, whole(1, limits.TURNS)] | None = Field(
        None, description="It ends after this many turns in force."
    )
    until: Condition | None = Field(None, description="It ends with a turn in which this holds.")
    lasts: Annotated[str, hints.one_of_with(hints.LASTS, "fight", "adventure")] = Field(
        "fight", description="The longest that it can last."
    )
    notes: Any = Field(None, description="Your own remarks. They change no number.")

    @classmethod
    def tidy(cls, value: Any) -> Any:
        return hints.with_hints(super().tidy(value), hints.STATUS_KEYS)

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        until = misused_names(self.until, Place(Moment.WOUNDED, ""))
        faults: list[Fault] = [(("until",), cause) for cause in until]
        if len(self.effects) > limits.GROUPS:
            faults.append((("effects",), f"over the limit of {limits.GROUPS} groups of effects"))
        for number, group in enumerate(self.effects):
            for key in group.given("uses") + group.effects("toughness", "companion"):
                faults.append((("effects", number, key), f"a status's effects can't have {key}"))
        refuse(faults)
        return self
