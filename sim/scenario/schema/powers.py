"""The keys that all powers have, and what makes sense among them."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, ClassVar, NamedTuple, Self, TypeAlias

from pydantic import Field, ValidationError, model_validator
from pydantic_core import InitErrorDetails, PydanticCustomError

from sim.engine.oracle.names import Moment
from sim.scenario.schema import fields, hints
from sim.scenario.schema.fields import DISTINCT, Flag, Many, Name, Section, one_of, whole
from sim.scenario.schema.formulas import WEAPONS, Condition, Place, misused_names, number_or_formula
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold

Fault: TypeAlias = tuple[tuple[str | int, ...], str]  # a path within a section, and the cause

RECIPIENTS = ("self", "target", "attackers", "allies", "side", "enemies", "fallen")
AMOUNTS = ("wound", "heal", "flee", "hit", "block", "weaken")
DEEDS = (*AMOUNTS, "give", "cure", "add")

Uses = Annotated[int, whole(0, limits.USES)]
Amount = Annotated[int | str, number_or_formula(-limits.POOL_DICE, limits.POOL_DICE, is_dice=False)]
Dice = Annotated[int | str, number_or_formula(-limits.POOL_DICE, limits.POOL_DICE)]
StatusName = Annotated[str, fields.defined("status")]


class Timing(NamedTuple):
    """When a group's `when` and `only` are judged, and when its numbers are worked out."""

    judged: Moment
    worked_out: Moment
    why: str
    in_fights: bool = True


_OUTSIDE = Timing(Moment.START, Moment.START, "this power acts outside fights", in_fights=False)
TRIGGERS = {
    "turn_start": Timing(Moment.START, Moment.START, "a turn_start power acts before that"),
    "action": Timing(Moment.START, Moment.ROLLED, "an action is chosen before anyone aims"),
    "wild": Timing(Moment.AIMED, Moment.ROLLED, "a wild power is judged before the dice are read"),
    "after_roll": Timing(Moment.ROLLED, Moment.ROLLED, "an after_roll power acts before that"),
    "turn_end": Timing(Moment.WOUNDED, Moment.WOUNDED, ""),
    "before_fight": _OUTSIDE,
    "after_fight": _OUTSIDE,
}


def refuse(faults: Iterable[Fault]) -> None:
    """For a model's validator: raises all the faults at once, each at its own key."""
    details = [
        InitErrorDetails(
            type=PydanticCustomError("fault", "{cause}", {"cause": cause}), loc=path, input=None
        )
        for path, cause in faults
    ]
    if details:
        raise ValidationError.from_exception_data("faults", details)


class When(Section):
    """A formula, or conditions that must all hold."""

    shorthand = "formula"
    weapon: Annotated[str, one_of(*WEAPONS)] | None = Field(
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
    formula: Condition | None = Field(None, description="It comes to anything but 0.")

    @classmethod
    def tidy(cls, value: Any) -> Any:
        if isinstance(value, list):
            raise ValueError("expected one condition, not a list; join several with `and` or `or`")
        return hints.with_hints(super().tidy(value), hints.CONDITION_KEYS)

    @model_validator(mode="after")
    def _fits_a_task(self) -> Self:
        if self.task and (others := sorted(self.model_fields_set - {"task", "weapon", "wounded"})):
            raise ValueError(f"only weapon and wounded may stand beside task, not {others[0]}")
        return self


class Power(Section):
    """What follows a try at a task step. The hero who tried is its owner."""

    has_owner: ClassVar[bool] = True
    when: When = Field(default_factory=When, description="When it acts.")
    to: Annotated[str, hints.one_of_with(hints.RECIPIENTS, *RECIPIENTS)] | None = Field(
        None, description="Its recipients."
    )
    only: Condition | None = Field(None, description="What a recipient, `it`, must meet.")
    pick: Annotated[str, one_of("weakest", "strongest", "first")] | None = Field(
        None, description="How the recipients line up for `up_to`; weakest by default."
    )
    up_to: Amount | None = Field(None, description="The most recipients; all by default.")
    roll: Dice | None = Field(None, description="Dice that it throws, for `roll_hits`.")
    repeat: Annotated[int, whole(1, limits.REPEATS)] | None = Field(
        None, description="Outside fights, how often it may fire running."
    )
    wound: Amount | None = Field(None, description="Wounds that nothing blocks.")
    heal: Amount | None = Field(None, description="Dice regained.")
    flee: Condition | None = Field(None, description="Above 0, a foe leaves the fight.")
    hit: Amount | None = Field(None, description="Hits that defends can cancel.")
    block: Amount | None = Field(None, description="Hits on the recipient that are cancelled.")
    weaken: Amount | None = Field(None, description="Hits taken from the recipient's attack.")
    give: Many[StatusName] | None = Field(None, description="Statuses that it gives.")
    cure: Many[StatusName] | None = Field(None, description="Statuses that it ends.")
    add: Annotated[dict[Name, Amount], DISTINCT] | None = Field(
        None, description="Added to counters. `it.NAME` is each recipient's."
    )
    notes: Any = Field(None, description="Your own remarks. They change no number.")

    @classmethod
    def tidy(cls, value: Any) -> Any:
        return hints.with_hints(super().tidy(value), hints.POWER_KEYS)

    @property
    def timing(self) -> Timing:
        return _OUTSIDE

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        refuse(list(self._faults()) or self._misused_names())
        return self

    def given(self, *keys: str) -> list[str]:
        """Those of these keys that have a value."""
        return [key for key in keys if getattr(self, key) is not None]

    def _faults(self) -> Iterator[Fault]:
        timing = self.timing
        if not self.given(*DEEDS):
            yield (), "a power needs a deed, such as wound, heal, give or add"
        if self.when.task:
            yield ("when", "task"), "a power can't act in a task's roll; see a task step's success"
        if self.pick and self.up_to is None:
            yield ("pick",), "pick only lines the recipients up; add up_to, or leave pick out"
        if self.repeat is not None and timing.in_fights:
            yield ("repeat",), "only a power outside fights can repeat"
        if timing.worked_out != Moment.ROLLED:
            for key in self.given("hit", "block", "weaken"):
                instead = "; write wound" if key == "hit" else ""
                yield (key,), f"{key} is only for action, wild and after_roll powers{instead}"
        if self.flee is not None and not timing.in_fights:
            yield ("flee",), "only foes can flee, and there are none outside a fight"
        yield from self._recipient_faults()

    def _recipient_faults(self) -> Iterator[Fault]:
        timing = self.timing
        if self.to == "fallen" and timing.in_fights:
            yield ("to",), "the fallen can be reached only outside fights, as by after_fight"
        elif self.to in ("target", "attackers", "enemies") and not timing.in_fights:
            yield ("to",), "there are no foes outside a fight; write self, allies, side or fallen"
        elif self.to in ("target", "attackers") and timing.judged < Moment.AIMED:
            instead = "write `to: enemies`, perhaps with `up_to: 1`"
            yield ("to",), f"nobody has a target yet, as {timing.why}; {instead}"

    def formulas(self) -> Iterator[tuple[tuple[str, ...], int | str | None, Place]]:
        """Each formula with its path and its place."""
        timing = self.timing
        judged = Place(timing.judged, timing.why, self.has_owner)
        yield ("when",), self.when.formula, judged
        if self.when.attacking is not None:
            yield ("when", "attacking"), "attacking", judged
        if self.when.against is not None:
            yield ("when", "against"), "target.tagged(TAG)", judged
        yield ("only",), self.only, judged._replace(has_it=True)
        why = timing.why if timing.worked_out == timing.judged else "this power lands before that"
        of_power = ("wilds_used",) if getattr(self, "trigger", None) == "wild" else ()
        landing = Place(timing.worked_out, why, self.has_owner, of_power=of_power)
        yield ("roll",), self.roll, landing
        if self.roll is not None:
            landing = landing._replace(of_power=(*of_power, "roll_hits"))
        yield ("up_to",), self.up_to, landing
        for key in AMOUNTS:
            yield (key,), getattr(self, key), landing._replace(has_it=True)
        for counter, amount in (self.add or {}).items():
            yield ("add", counter), amount, landing._replace(has_it=fold(counter).startswith("it."))

    def _misused_names(self) -> list[Fault]:
        found = self.formulas()
        return [(at, cause) for at, value, place in found for cause in misused_names(value, place)]


class PartyPower(Power):
    """A power of the whole party. It has no owner, and goes to the `side` or the `fallen`."""

    has_owner = False
    trigger: Annotated[str, one_of("before_fight", "after_fight")] = Field(
        description="When it fires."
    )
    uses: Uses | None = Field(None, description="How often it can fire in the whole adventure.")

    def _faults(self) -> Iterator[Fault]:
        if self.to in ("self", "allies"):
            yield ("to",), "the party's powers have no owner; write side or fallen"
        for key in self.when.given_keys() & {"weapon", "wounded", "outnumbered"}:
            yield ("when", key), "the party's powers have no owner; ask of a recipient in `only`"
        yield from super()._faults()
