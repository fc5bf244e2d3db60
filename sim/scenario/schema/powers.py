"""The keys that all powers have, which of them go together, and the sites of their formulas."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, Field, create_model, model_validator

from sim.engine.oracle.vocabulary import (
    AMOUNTS,
    DEEDS,
    GIVER,
    PICKS,
    RECIPIENTS,
    TRIGGERS,
    Moment,
    Trigger,
)
from sim.errors import quoted
from sim.scenario.schema import fields, hints, patterns
from sim.scenario.schema.fields import (
    DISTINCT,
    DefinedNames,
    Flag,
    Many,
    Name,
    Notes,
    Reads,
    Section,
    Tags,
    one_of,
    whole,
)
from sim.scenario.schema.formulas import (
    A_ROLL,
    OracleCondition,
    Sited,
    fixed,
    misused_names,
    oracle_formula,
)
from sim.scenario.schema.meanings import WEAPONS
from sim.scenario.schema.rosters import Rows, Side, head_counts
from sim.scenario.schema.sites import Site
from sim.scenario.schema.validation import Fault, Steps, refuse
from sim.scenario.syntax import limits, scalars
from sim.scenario.syntax.names import fold

SYMBOLS = ("hit", "defend", "wild", "miss")
CAMP_TRIGGERS = [word for word, trigger in TRIGGERS.items() if trigger.phase == "camp"]
# The deeds that come to nothing if their recipient has fallen, and stays so.
DEEDS_FOR_THE_STANDING = [deed for deed in DEEDS if deed not in ("summon", "add", "set", "table")]
# The deeds that land before any heal, and so never touch one whom a power raises.
_DEEDS_BEFORE_HEALING = ["flee", *(d for d in DEEDS if DEEDS[d].phase in ("rolling", "harm"))]
FLAG_CONDITIONS = ("attacking", "wounded", "first_turn", "outnumbered")  # keys of `when`, and names
_AMOUNT = oracle_formula(-limits.POOL_DICE, limits.POOL_DICE)


def _oracle_dice(value: Any, known: DefinedNames) -> Any:
    if roll := A_ROLL.fullmatch(scalars.simplified(value)):
        one = f"`roll: {roll[1] or 1}` for that many Oracle dice, whose hits are roll_hits"
        other = f"for the sum of plain dice, write {value} in the amount, as in `wound: {value}`"
        raise ValueError(f"{quoted(value)} could mean two things: write {one}; or {other}")
    return _AMOUNT.read(value, known)


def _face_or_symbol(value: Any, known: DefinedNames) -> int | str:
    is_a_word = isinstance(value, str) and value.strip().isalpha()
    return scalars.choice(value, SYMBOLS, "symbol") if is_a_word else scalars.whole(value, 1, 20)


Uses = Annotated[int | str, fixed(whole, 0, limits.USES)]
Amount = Annotated[int | str, _AMOUNT]
Changes = Annotated[
    dict[Name, Annotated[int | str, oracle_formula(-limits.COUNTER, limits.COUNTER)]], DISTINCT
]
StatusNames = Many[Annotated[str, fields.defined("status")]]
Period = Annotated[str, one_of("fight", "adventure", "campaign", hints=hints.PERIODS)]
_Rerolled = Annotated[
    int | str, Reads(_face_or_symbol, patterns.whole(1, 20, patterns.choice(*SYMBOLS)))
]


class Context(NamedTuple):
    """What surrounds a power. This decides which keys and names it may have."""

    trigger: str | None  # None for a group that is no power
    has_owner: bool = True
    within: tuple[str, ...] = ()  # as in a Site
    first: "Power | None" = None  # the power that it follows, if it is a `then` or a row
    to: str | None = None  # where a `then` or a row goes if it has no `to` of its own

    @property
    def timing(self) -> Trigger:
        return TRIGGERS[str(self.trigger)]


class When(Section):
    """A formula, or conditions that must all hold."""

    shorthand = "formula"
    key_hints = hints.CONDITION_KEYS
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
    formula: OracleCondition | None = Field(None, description="It comes to anything but 0.")

    @classmethod
    def tidy(cls, value: Any) -> Any:
        if isinstance(value, list):
            raise ValueError("expected one condition, not a list; join several with `and` or `or`")
        return super().tidy(value)

    @model_validator(mode="after")
    def _fits_a_task(self) -> Self:
        if self.task and (others := sorted(self.model_fields_set - {"task", "weapon", "wounded"})):
            raise ValueError(f"only weapon and wounded may stand beside task, not {others[0]}")
        return self

    def formulas(self, key: str, site: Site) -> Iterator[Sited]:
        """Its formula, and those of its other conditions that aren't always known."""
        yield (key,), self.formula, site
        for condition, formula in (("attacking", "attacking"), ("against", "target.tagged(TAG)")):
            if getattr(self, condition) is not None:
                yield (key, condition), formula, site


# A key for each of the vocabulary's deeds that has an amount, so a new one needs no line here.
if TYPE_CHECKING:
    _Amounts = Section
else:
    _Amounts = create_model(
        "Amounts",
        __base__=Section,
        **{d: (Amount | None, Field(None, description=f"{DEEDS[d].meaning}.")) for d in AMOUNTS},
    )


class Power(_Amounts):
    """Deeds, with their recipients: a `then`, a row, or a step's power."""

    key_hints = hints.POWER_KEYS
    when: When = Field(default_factory=When, description="When it acts.")
    to: Annotated[str, one_of(*RECIPIENTS, GIVER, hints=hints.RECIPIENTS)] | None = Field(
        None, description="Its recipients."
    )
    only: OracleCondition | None = Field(None, description="What a recipient, `it`, must meet.")
    pick: Annotated[str, one_of(*PICKS)] | None = Field(
        None, description="How the recipients line up for `up_to`; weakest by default."
    )
    up_to: Amount | None = Field(None, description="The most recipients; all by default.")
    unless: OracleCondition | None = Field(
        None, description="A recipient for whom this holds as the power lands receives nothing."
    )
    uses: Uses | None = Field(
        None, description="The most times that it acts, or the most wilds that it takes."
    )
    per: Period | None = Field(None, description="When its uses are fresh again.")
    use_when: When | None = Field(None, description="When its player chooses to use it.")
    use_on: OracleCondition | None = Field(None, description="On whom, `it`, its player uses it.")
    must: Flag | None = Field(None, description="Using it is a rule, and not the player's choice.")
    roll: Annotated[int | str, Reads(_oracle_dice, _AMOUNT.schema)] | None = Field(
        None, description="Oracle dice that it throws, for `roll_hits`."
    )
    repeat: Annotated[int | str, fixed(whole, 1, limits.REPEATS)] | None = Field(
        None, description="Outside fights, how often it may fire in a row."
    )
    deals: Tags | None = Field(None, description="The kinds of its blows, such as fire.")
    flee: OracleCondition | None = Field(None, description=f"{DEEDS['flee'].meaning}.")
    give: StatusNames | None = Field(None, description=f"{DEEDS['give'].meaning}.")
    cure: StatusNames | None = Field(None, description=f"{DEEDS['cure'].meaning}.")
    add: Changes | None = Field(
        None, description=f"{DEEDS['add'].meaning}. `it.NAME` is each recipient's."
    )
    set: Changes | None = Field(None, description=f"{DEEDS['set'].meaning}, named as in `add`.")
    summon: Side | None = Field(None, description=f"{DEEDS['summon'].meaning}.")
    reroll: Annotated[Many[_Rerolled], AfterValidator(lambda faces: faces or None)] | None = Field(
        None, description="Faces that are thrown once more. An on_roll power may name symbols too."
    )
    most: Uses | None = Field(
        None, description="The most dice that it rerolls, or the most that it summons in a fight."
    )
    table: OracleCondition | None = Field(None, description=f"{DEEDS['table'].meaning}.")
    rows: Rows[Many["Power"]] | None = Field(
        None, description="For each number or range of its table, the powers that fire."
    )
    then: Many["Power"] | None = Field(None, description="Fires if anybody received this power.")
    notes: Notes = None

    def given(self, *keys: str) -> list[str]:
        """Those of these keys that have a value."""
        return [key for key in keys if getattr(self, key) is not None]

    def followers(self, context: Context) -> Iterator[tuple[Steps, "Power", Context]]:
        """The powers of its rows and its `then`, each with its path and its context."""
        within = (*self._site_of_amounts(context).within, "follower", "amount")
        inner = context._replace(
            within=within, first=context.first or self, to=self.to or context.to
        )
        for row, powers in (self.rows or {}).items():
            yield from ((("rows", row, k), power, inner) for k, power in enumerate(powers))
        yield from ((("then", k), power, inner) for k, power in enumerate(self.then or ()))

    def with_followers(
        self, context: Context, at: Steps = ()
    ) -> Iterator[tuple[Steps, "Power", Context]]:
        """It and its followers at any depth, each with its path and its context."""
        yield at, self, context
        for path, follower, inner in self.followers(context):
            yield from follower.with_followers(inner, (*at, *path))

    def faults(self, context: Context, known: DefinedNames | None) -> Iterator[Fault]:
        """All that is wrong with it and with the powers that follow it."""
        powers = list(self.with_followers(context))
        if len(powers) > limits.FOLLOWERS + 1:
            yield (), f"its rows and `then` are over the limit of {limits.FOLLOWERS} powers"
            return
        for path, power, inner in powers:
            found = list(power.faults_of_keys(inner)) or misused_names(power.formulas(inner), known)
            yield from (((*path, *at), cause) for at, cause in found)

    def faults_of_keys(self, context: Context) -> Iterator[Fault]:
        timing = context.timing
        if self.when.task:
            yield ("when", "task"), "a power can't act in a task's roll; see a task step's success"
        if self.pick and self.up_to is None:
            yield ("pick",), "pick only lines the recipients up; add up_to, or leave pick out"
        if context.first:
            for key in self.given("uses", "per", "roll", "repeat", "use_when", "use_on", "must"):
                yield (key,), f"a `then` or a row can't have {key}; put it on the power it follows"
        elif self.repeat is not None and timing.in_turns:
            yield ("repeat",), "only a power outside fights can repeat"
        if not context.has_owner:
            for key in sorted(self.when.given_keys() & {"weapon", "wounded", "outnumbered"}):
                yield ("when", key), "this power has no owner; ask about a recipient in `only`"
        elif timing.phase == "step" and self.uses is not None:
            yield ("uses",), "what follows a hero's try has no uses; count them with a counter"
        yield from self.faults_of_choices(timing.in_turns)
        yield from self._faults_of_deeds(context)
        yield from self.faults_of_recipients(context)

    def faults_of_choices(self, in_turns: bool) -> Iterator[Fault]:
        """The faults of its uses, and of what its player may choose."""
        if self.per == "fight" and not in_turns:
            yield ("per",), "outside fights, uses last the whole adventure; leave per out"
        elif self.per and self.uses is None:
            yield ("per",), "per says when uses are fresh again; add uses, or leave per out"
        if self.use_when and self.use_when.task:
            yield ("use_when", "task"), "task belongs under `when`"
        for key in self.given("use_when", "use_on") if self.must else ():
            rule = "when" if key == "use_when" else "only"
            yield (key,), f"with `must`, its player has no choice; write {rule}, or leave must out"

    def _faults_of_deeds(self, context: Context) -> Iterator[Fault]:
        trigger, timing, deeds = context.trigger, context.timing, self.given(*DEEDS)
        if not deeds and self.rows is None:
            cause = "a power needs a deed, such as wound, heal, give or add"
            if self.then:
                cause += "; `then` doesn't count, as it only follows a deed"
            elif trigger == "failure":
                cause += "; just to go on, write `failure: []`"
            yield (), cause
        for deed in deeds:
            if timing.deeds is not None and deed not in (*timing.deeds, "table"):
                yield (deed,), f"the deeds of {trigger} are {', '.join(timing.deeds)}, not {deed}"
            elif DEEDS[deed].needs_rolls and timing.worked_out != Moment.ROLLED:
                instead = "; write wound" if deed == "hit" else ""
                yield (deed,), f"{deed} is only for action, wild and after_roll powers{instead}"
            elif deed == "reroll" and timing.deeds is None:
                yield (deed,), "a power can reroll dice only with `trigger: on_roll`"
        if self.flee is not None and not timing.in_turns:
            yield ("flee",), "only foes can flee, and there are none outside a fight"
        if (self.table is None) != (not self.rows):
            yield (), "table and rows go together, as in `table: d6, rows: {1..2: {wound: 1}}`"
        if self.deals and not self.given("wound", "hit", "then", "rows"):
            yield ("deals",), "deals gives the kinds of a blow, so this power needs wound or hit"
        if self.most is not None and not self.given("summon", "reroll"):
            yield ("most",), "most is for summon and reroll; for the most recipients, write up_to"
        is_unbounded = self.most is None and (context.first or self).uses is None
        if self.summon and not (timing.in_turns or trigger == "before_fight"):
            cause = "only powers in turns, and before_fight powers, can summon"
            yield ("summon",), f"{cause}; for hirelings, list them under a fight's `allies`"
        elif self.summon and timing.phase == "turn" and is_unbounded:
            yield ("summon",), "say how many it can bring in one fight, with `most` or `uses`"

    def faults_of_recipients(self, context: Context) -> Iterator[Fault]:
        to, trigger, site = self.to, context.trigger, self.site_of_when(context)
        in_turns = trigger is None or context.timing.in_turns
        if to == GIVER:
            if "status" not in context.within:
                yield ("to",), "only a status has a giver; put this among a status's effects"
        elif to and not context.has_owner and RECIPIENTS[to].needs_owner:
            yield ("to",), "this power has no owner; write side or fallen"
        elif to and "enemy" in RECIPIENTS[to].sides and not in_turns:
            instead = "write self, allies, side or fallen"
            if trigger == "before_fight":
                instead = "to strike first, write `trigger: turn_start` and `when: turn == 1`"
            yield ("to",), f"there are no foes outside a fight; {instead}"
        elif to and RECIPIENTS[to].known > site.moment and trigger != "falls":
            instead = "write `to: enemies`, perhaps with `up_to: 1`"
            yield ("to",), f"nobody has a target yet, as {site.why}; {instead}"
        if trigger == "would_fall" and to not in (None, "self"):
            yield ("to",), "a would_fall power goes to its owner alone; for others, write falls"
        elif to == "fallen" and trigger in (None, "falls"):
            yield ("to",), "the fallen can be reached only by a power with another trigger"
        elif (to or context.to) == "fallen":
            for deed in self.given(*_DEEDS_BEFORE_HEALING):
                instead = "send it `to` those who stand, in a power of its own"
                yield (deed,), f"{deed} can't reach the fallen, even beside a heal; {instead}"
        elif trigger == "falls" and (to == "self" or not (to or context.first)):
            for deed in self.given(*DEEDS_FOR_THE_STANDING):
                instead = "say `to` whom, as in `to: enemies`; to get up again, write would_fall"
                yield (deed,), f"{deed} can't reach an owner who has fallen; {instead}"

    def site_of_when(self, context: Context) -> Site:
        """The site of its `when`."""
        timing = context.timing
        within = context.within + ("uses",) * (self.uses is not None)
        within += (timing.phase,) * (timing.phase in ("falling", "step"))
        moment = timing.worked_out if context.first else timing.judged
        why = "this power acts outside fights"
        if timing.in_turns:
            trigger = str(context.trigger)
            why = hints.TOO_SOON.get(trigger, f"a {trigger} power acts before that")
        return Site(moment, why, context.has_owner, within=within)

    def _site_of_amounts(self, context: Context, after_its_roll: bool = True) -> Site:
        """The site of its amounts."""
        site = self.site_of_when(context)
        if context.timing.worked_out > site.moment:
            site = site._replace(
                moment=context.timing.worked_out, why="this power lands before that"
            )
        site = site.also("wild") if context.trigger == "wild" else site
        return site.also("roll") if after_its_roll and self.roll is not None else site

    def conditions(self, site: Site) -> Iterator[Sited]:
        """The formulas that say whether it acts, and on whom."""
        yield from self.when.formulas("when", site)
        yield from self.use_when.formulas("use_when", site) if self.use_when else ()
        for key in ("only", "use_on"):
            yield (key,), getattr(self, key), site._replace(has_it=True)

    def formulas(self, context: Context) -> Iterator[Sited]:
        """Each of its own formulas. Those of its followers are theirs."""
        yield from self.conditions(self.site_of_when(context))
        yield ("roll",), self.roll, self._site_of_amounts(context, after_its_roll=False)
        once = self._site_of_amounts(context)
        for_each = once._replace(has_it=True)
        yield ("up_to",), self.up_to, once
        for key in (*AMOUNTS, "unless", "table"):
            yield (key,), getattr(self, key), for_each
        for key in ("add", "set"):
            for counter, amount in (getattr(self, key) or {}).items():
                yield (key, counter), amount, for_each if fold(counter).startswith("it.") else once
        yield from head_counts(self.summon, once, "summon")


class PartyPower(Power):
    """A power of the whole party. It has no owner, and goes to the `side` or the `fallen`."""

    trigger: Annotated[str, one_of(*CAMP_TRIGGERS)] = Field(description="When it fires.")

    @property
    def context(self) -> Context:
        return Context(self.trigger, has_owner=False)

    @model_validator(mode="after")
    def _makes_sense(self, info: Any) -> Self:
        refuse(self.faults(self.context, info.context))
        return self
