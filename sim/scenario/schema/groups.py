"""A group of effects, of which specialties and statuses are made."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from sim.engine.ir.formula import names_in
from sim.engine.oracle.vocabulary import DEEDS, TRIGGERS, Moment
from sim.scenario.schema import fields, hints
from sim.scenario.schema.fields import (
    DISTINCT,
    Flag,
    Many,
    Named,
    Notes,
    Section,
    Tags,
    one_of,
    whole,
)
from sim.scenario.schema.formulas import (
    OracleCondition,
    Sited,
    fixed,
    misused_names,
    number_or_formula,
    oracle_formula,
)
from sim.scenario.schema.powers import SYMBOLS, Amount, Context, Power, Uses
from sim.scenario.schema.sites import FIXED, Site
from sim.scenario.schema.validation import Fault, Steps, refuse
from sim.scenario.syntax import limits, scalars
from sim.scenario.syntax.formulas import parse_formula
from sim.scenario.syntax.names import fold, match
from sim.wording import listing

Face = Many[Annotated[str, one_of(*SYMBOLS)]]
WildUse = Annotated[str, one_of("hit", "defend", "unblockable", "heal", hints=hints.WILDS)]
FaceNumber = Annotated[int, whole(1, 20)]
Change = Annotated[int | str, number_or_formula(-100, 100, oracle=True)]

WARDS = ("immune", "takes", "vulnerable", "resists")
_REACHING = ("bonus_dice", "armor", "cannot_act", "hidden")  # the effects that others can receive
_EARLY = ("cannot_act", "hidden", "threat", "prefer")  # judged before anybody aims
_OF_AN_ATTACK = ("deals", "pierce", "targets")
_OF_A_ROLL = ("wild", "faces", "reroll", "explode", "ignore_wounds")
_OWN = (*_OF_A_ROLL, *_OF_AN_ATTACK, "toughness", "threat", "prefer", "companion")
_SHARED_WITH_POWERS = ("deals", "reroll")
_OF_POWERS = ("pick", "up_to", "unless", "roll", "repeat", *DEEDS, "most", "rows", "then")
_WRITTEN_TRIGGERS = [word for word, trigger in TRIGGERS.items() if trigger.phase != "step"]
_NO_CHANCE = "a group without a trigger can throw none; let a turn_start power give a status"
_BLANKS = "Values for its blanks, such as $wounds."


def _true_or_names(names: list[str]) -> list[str]:
    flags = [scalars.FLAGS.get(scalars.simplified(name)) for name in names]
    if all(flag is None for flag in flags):
        return names
    if len(names) > 1:
        raise ValueError("write true alone, for every blow, or else kinds and statuses")
    return ["true"] if flags[0] else []


Immunities = Annotated[Tags, AfterValidator(_true_or_names)]  # ["true"] is for every blow


def check_faces(faces: list[list[str]]) -> None:
    if any(len(face) > limits.SYMBOLS for face in faces):
        raise ValueError(f"a face is over the limit of {limits.SYMBOLS} symbols")


class Group(Power):
    """Effects that are active while their conditions hold or, with a `trigger`, a power."""

    like: Annotated[str, fields.defined("specialty")] | None = Field(
        None, description="Start from this specialty."
    )
    blanks: Named[Any] | None = Field(None, alias="with", description=_BLANKS)
    trigger: Annotated[str, one_of(*_WRITTEN_TRIGGERS, hints=hints.TRIGGERS)] | None = Field(
        None, description="Makes this a power, which fires at that moment."
    )
    even_if_felled: Flag | None = Field(
        None, description="A turn_end power fires even if this turn's blows felled its owner."
    )
    bonus_dice: Change = Field(0, description="More dice, or fewer.")
    armor: Change = Field(0, description="Added to armor.")
    wild: WildUse | None = Field(None, description="What wilds count as.")
    per_turn: Uses | None = Field(
        None, description="In one turn, the most wilds that it takes, or blows that it changes."
    )
    faces: Annotated[dict[FaceNumber, Face], DISTINCT] = Field(
        {}, description="What some faces show for this combatant, by face number."
    )
    explode: Many[FaceNumber] | None = Field(None, description="Faces that each add a die.")
    ignore_wounds: Flag = Field(False, description="Rolls its full rating while it stands.")
    toughness: Annotated[int | str, fixed(whole, 0, 1000)] = Field(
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
    hidden: Flag | None = Field(None, description="Enemies can't target the recipient.")
    pierce: Flag | None = Field(None, description="Its attack's hits are wounds.")
    targets: Annotated[int | str, fixed(whole, 1, limits.COMBATANTS)] | None = Field(
        None, description="Its attack is shared among up to this many enemies."
    )
    immune: Immunities | None = Field(
        None, description="Kinds of blow and statuses that it ignores, or true for every blow."
    )
    takes: Amount | None = Field(None, description="What a blow's `amount` becomes.")
    vulnerable: Tags | None = Field(None, description="Kinds of blow that count twice.")
    resists: Tags | None = Field(None, description="Kinds of blow that count half, rounded down.")
    absorbs: Flag | None = Field(None, description="What `takes` spares others wounds its owner.")

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> Any:
        """A specialty's name may stand for its groups."""
        described = handler(schema)
        handler.resolve_ref_schema(described)["type"] = ["object", "string"]
        return described

    @model_validator(mode="after")
    def _makes_sense(self, info: Any) -> Self:
        # A status may lend any specialty, so only planning can tell that there is no giver.
        refuse(self.faults(Context(self.trigger, within=("status",)), info.context))
        return self

    def effects(self, *keys: str) -> list[str]:
        """Those of these keys that have some effect."""
        return [key for key in keys if getattr(self, key)]

    @property
    def wards(self) -> list[str]:
        """Its keys that make it a ward."""
        return self.given(*WARDS)

    def followers(self, context: Context) -> Iterator[tuple[Steps, Power, Context]]:
        return super().followers(context) if self.trigger else iter(())

    def faults_of_keys(self, context: Context) -> Iterator[Fault]:
        check_faces(list(self.faces.values()))
        takes_wilds = self.wild or self.trigger == "wild"
        if self.per_turn is not None and not takes_wilds and self.takes is None:
            yield ("per_turn",), "per_turn limits the wilds taken, so it needs `wild`, or `takes`"
        if self.even_if_felled and self.trigger != "turn_end":
            yield ("even_if_felled",), "only a turn_end power comes late enough for even_if_felled"
        elif self.even_if_felled and self._only_helps_its_owner():
            instead = "for one who gets up, write `trigger: would_fall`"
            yield ("even_if_felled",), f"the felled can't be healed or given a status; {instead}"
        if self.absorbs and (self.takes is None or self.to in (None, "self")):
            yield ("absorbs",), "absorbs needs `takes`, and others to protect, as in `to: allies`"
        if not self.trigger:
            yield from self.faults_of_choices(in_turns=True)
            yield from self._faults_without_a_trigger(context)
            return
        lasting = self.effects(*_REACHING, *_OWN) + self.wards
        misplaced = [key for key in lasting if key not in _SHARED_WITH_POWERS]
        for key in misplaced:
            instead = "put it in a group of its own, or in a status that this power gives"
            if key == "targets":
                instead = "write `to` and `up_to` for its recipients"
            yield (key,), f"{key} can't stand beside a trigger; {instead}"
        harms = self.given("wound", "hit")
        if harms and self.to is None and (victims := self._likely_victims()):
            instead = f"add `to: {victims}`, or `to: self` if that is meant"
            yield (harms[0],), f"without `to`, the {harms[0]} would go to its owner; {instead}"
        if not misplaced:
            yield from super().faults_of_keys(context)

    def _likely_victims(self) -> str | None:
        """Whom its harm seems meant for, if that is not its owner."""
        if self.trigger in ("action", "wild"):
            return "enemies"
        if self.trigger not in ("after_roll", "turn_end"):
            return None
        formulas = (self.when.formula, self.by_key()["wound"])
        texts = (formula for formula in formulas if isinstance(formula, str))
        asks_about_its_attack = self.when.against or any(
            fold(name.subject) == "target" or match(name.word, ("wounds_dealt", "overkill"))
            for text in texts
            for name in names_in(parse_formula(text, oracle=True))
        )
        return "target" if self.given("hit") or asks_about_its_attack else None

    def _only_helps_its_owner(self) -> bool:
        deeds = set(self.given(*DEEDS, "then"))
        return self.to in (None, "self") and bool(deeds) and deeds <= {"heal", "give"}

    def _faults_without_a_trigger(self, context: Context) -> Iterator[Fault]:
        of_powers = [key for key in self.given(*_OF_POWERS) if key not in _SHARED_WITH_POWERS]
        reaches_others = self.to not in (None, "self") or self.given("only", "use_on")
        if of_powers and (moment := match(self.when.formula, _WRITTEN_TRIGGERS)):
            yield ("when",), f"{moment} is a moment, not a condition; write `trigger: {moment}`"
        elif of_powers:
            key = next((key for key in of_powers if key in DEEDS), of_powers[0])
            yield (key,), f"{key} is for a power, so this group needs a trigger, such as action"
        elif any(isinstance(face, str) for face in self.reroll or ()):
            yield ("reroll",), "write the numbers of the faces, or add `trigger: on_roll`"
        elif self.wards:
            yield from self._faults_of_a_ward()
            yield from self.faults_of_recipients(context)
        elif not self.model_fields_set & {*_REACHING, *_OWN}:
            yield (), "a specialty needs an effect, such as bonus_dice or wild"
        elif self.companion:
            others = self.effects(*_REACHING, *_OWN, "uses", "to", "only", "use_when", "use_on")
            if len(others) > 1 or self.when.given_keys():
                yield ("companion",), "companion stands alone in its group"
        elif self.toughness or self.when.task:
            yield from self._faults_of_a_plain_group("toughness" if self.toughness else "task")
        elif reaches_others and (own := self.effects(*_OWN)):
            instead = "put it in a group of its own, or in a status that a power gives"
            yield (own[0],), f"only {listing(_REACHING)} can have recipients; {instead}"
        elif self.hidden and self.uses is not None:
            yield ("uses",), "hidden takes no uses; let a power with uses give a status that hides"
        else:
            yield from self.faults_of_recipients(context)

    def _faults_of_a_ward(self) -> Iterator[Fault]:
        for key in self.effects(*_REACHING, *_OWN):
            yield (key,), f"{key} can't stand beside {self.wards[0]}; put it in a group of its own"
        if self.when.task:
            yield ("when", "task"), "a ward acts on blows, not in a task's roll"
        if self.uses is not None and self.takes is None:
            yield ("uses",), "only `takes` can have uses; to stop a few blows, write `takes: 0`"

    def _faults_of_a_plain_group(self, kind: str) -> Iterator[Fault]:
        if self.toughness and self.when.model_fields_set - {"weapon"}:
            yield ("when",), "toughness can have no condition but weapon"
        keys = self.given("to", "only", "per", "use_when", "use_on") + self.effects(*_EARLY)
        keys += self.effects(*_OF_AN_ATTACK) if self.when.task else []
        if self.uses is not None and not self.wild:
            keys.append("uses")
        for key in keys:
            yield (key,), f"a group with {kind} can't have {key}"

    def site_of_when(self, context: Context) -> Site:
        if self.trigger:
            return super().site_of_when(context)
        within = context.within + ("uses",) * (self.uses is not None)
        site = Site(within=within, no_chance=_NO_CHANCE)
        if self.wards:
            site = site._replace(why="a ward may act at any moment").also("ward")
            return site if self.immune else site.also("amount")
        if self.effects(*_EARLY):
            why = f"a group with {self.effects(*_EARLY)[0]} is judged first of all"
            return site._replace(why=why)
        why = "a group without a trigger is judged before anyone rolls"
        return site._replace(moment=Moment.AIMED, why=why)

    def formulas(self, context: Context) -> Iterator[Sited]:
        if self.trigger:
            yield from super().formulas(context)
            return
        site = self.site_of_when(context)
        for_each = site._replace(has_it=True)
        yield from self.conditions(site)
        yield ("threat",), self.threat, site
        yield ("prefer",), self.prefer, for_each.also("prefer")
        yield ("takes",), self.takes, for_each.also("amount")
        is_plain = self.toughness or self.when.task
        for key in ("bonus_dice", "armor"):
            yield (key,), getattr(self, key), FIXED if is_plain else for_each


class Status(Section):
    """Effects that a power lends its recipient for a time."""

    key_hints = hints.STATUS_KEYS
    like: Annotated[str, fields.defined("status")] | None = Field(
        None, description="Start from this status."
    )
    blanks: Named[Any] | None = Field(None, alias="with", description=_BLANKS)
    effects: Many[Group] = Field([], description="Groups or specialties, owned by its bearer.")
    turns: Annotated[int | str, oracle_formula(1, limits.TURNS)] | None = Field(
        None, description="It ends after this many turns in force, such as 2 or 1d4."
    )
    until: OracleCondition | None = Field(
        None, description="It ends with a turn in which this holds."
    )
    lasts: Annotated[str, one_of("fight", "adventure", "forever", hints=hints.LASTS)] = Field(
        "fight", description="The longest that it can last."
    )
    notes: Notes = None

    def formulas(self) -> Iterator[Sited]:
        yield ("turns",), self.turns, Site(fixed="dice")
        yield ("until",), self.until, Site(Moment.WOUNDED, within=("status",))

    @model_validator(mode="after")
    def _makes_sense(self, info: Any) -> Self:
        faults = list(misused_names(self.formulas(), info.context))
        if len(self.effects) > limits.GROUPS:
            faults.append((("effects",), f"over the limit of {limits.GROUPS} groups of effects"))
        for number, group in enumerate(self.effects):
            for key in group.given("uses") + group.effects("toughness", "companion"):
                faults.append((("effects", number, key), f"a status's effects can't have {key}"))
        refuse(faults)
        return self
