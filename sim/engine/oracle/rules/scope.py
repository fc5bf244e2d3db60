"""What the rules know at one moment, and so what a formula comes to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from sim.engine.ir import signed
from sim.engine.ir.formula import Formula, Name, Operation, evaluate, names_in
from sim.engine.ir.signed import Number
from sim.engine.ir.tracer import Value, least, minus, never, total
from sim.engine.ir.wide import evaluate_widely
from sim.engine.oracle.plan import FOES, HEROES, LimitError
from sim.engine.oracle.rules.aiming import Aim
from sim.engine.oracle.rules.dice import PARTY, PICKING, Dice, Stream
from sim.engine.oracle.rules.events import Event, Threw, Tried
from sim.engine.oracle.rules.state import (
    Clock,
    Fighter,
    Game,
    Group,
    Key,
    Side,
    State,
    dice_left,
    party_counter,
    standing,
)
from sim.engine.oracle.vocabulary import (
    COUNTER,
    DIAL,
    EACH,
    GIVER,
    MOST_AMOUNT,
    NAMES,
    PARTY_COUNTER,
    RECIPIENTS,
    SIDES,
    Members,
    dice_and_sides,
)

if TYPE_CHECKING:
    from sim.engine.oracle.rules.harm import Toll
    from sim.engine.oracle.rules.rolling import Reading
    from sim.engine.oracle.rules.wards import Wards

SavingThrow: TypeAlias = Callable[["Scope", Fighter, Sequence[str], Stream], "Reading"]


@dataclass
class Scene:
    """A turn as it is played, or one landing outside turns. The rules change it as they go."""

    state: State
    game: Game
    dice: Dice
    events: list[Event]
    saving_throw: SavingThrow  # Handed in, because rolling dice itself works formulas out.
    clock: Clock = Clock()  # noqa: RUF009 - a tuple
    in_turn: bool = False
    occasion: tuple[object, ...] = ()  # tells this scene's dice from those of any other
    landing: tuple[object, ...] = ()  # and this landing's from those of the scene's others
    can_summon: bool = False
    under: tuple[Sequence[str], Sequence[str]] = ((), ())  # what newcomers are given, by side

    # What a turn finds out, step by step.
    hidden: Mapping[Key, Value] = field(default_factory=dict)
    aims: list[Aim | None] = field(default_factory=lambda: [None, None])  # by side
    readings: Mapping[Key, "Reading"] = field(default_factory=dict)
    toll: "Toll | None" = None

    # What the powers that have fired have yet to take from the party's counters.
    reserved: list[tuple[Group, str, Value]] = field(default_factory=list)
    warded: dict[tuple[Key | None, str], Value] = field(default_factory=dict)  # for `per_turn`
    just_given: dict[tuple[Key, str], Value] = field(default_factory=dict)  # statuses, by bearer

    def now(self) -> "Scope":
        return Scope(self, self.state)


class About(NamedTuple):
    """Whom and what a formula is about."""

    group: Group | None = None
    it: Key | None = None
    key: object = ""  # which of its group's or step's formulas it is, so that each has its own dice
    given: Mapping[str, Value] = {}  # the values of names such as `roll_hits`
    source: Key | None = None  # of the blow that a ward is judging
    kinds: Mapping[str, Value] = {}  # of that blow
    reserved: Mapping[str, Value] = {}  # what to take off the party's counters
    each: Key | None = None  # inside a `count`

    @property
    def owner(self) -> Key | None:
        return self.group.owner if self.group else None


NOBODY = About()


@dataclass
class Scope:
    """A scene at one moment. Planning has made sure that no formula asks for what isn't known."""

    scene: Scene
    state: State
    wards: "Wards | None" = field(default=None, init=False)  # kept here by `wards_in`
    _standing: dict[int, Value] = field(default_factory=dict, init=False)

    def number(self, formula: Formula, about: About = NOBODY, limit: int = MOST_AMOUNT) -> Number:
        """A formula that counters can drive is cut to the limit. Any other must fit a lane."""
        if not isinstance(formula, Name | Operation):  # a plain amount, which may be traced
            return formula
        thrown: dict[Name, Value] = {}  # The planner numbers the terms that throw dice, in `inner`.

        def value_of(name: Name) -> Value:
            if not NAMES[name.word].is_chance:
                return self._value(name, about, 0)
            if name not in thrown:
                thrown[name] = self._value(name, about, len(thrown))
            return thrown[name]

        if self.is_unbounded(formula):
            number = evaluate_widely(formula, value_of)
            low, high = signed.bounds(number)  # A needless cut would widen the program's lanes.
            number = signed.CUT["min"](number, limit) if high > limit else number
            return signed.CUT["max"](number, -limit) if low < -limit else number
        try:
            number = evaluate(formula, value_of, signed.ARITHMETIC)
            if max(map(abs, signed.bounds(number))) > signed.WIDEST:
                raise OverflowError
        except OverflowError:
            cause = f"a formula could pass the limit of {signed.WIDEST:,}"
            raise LimitError(cause, about.group.effect if about.group else None) from None
        return number

    def is_unbounded(self, formula: Formula) -> bool:
        """Whether a counter, or a rating or toughness that powers raise, can drive a formula."""
        words = {name.word for name in names_in(formula)}
        return bool(words if self.scene.game.mentions.grows else words & {COUNTER, PARTY_COUNTER})

    def amount(self, formula: Formula, about: About = NOBODY, limit: int = MOST_AMOUNT) -> Value:
        """Below 0 counts as 0."""
        return signed.at_least_zero(self.number(formula, about, limit))

    def holds(self, formula: Formula, about: About = NOBODY) -> Value:
        return signed.is_true(self.number(formula, about))

    def when(self, formula: Formula, about: About) -> Value:
        """Without a target, a `when` that names `target` fails as a whole.

        One with dials stands for many, of which only some name it, so it sees to that by itself.
        """
        names = list(names_in(formula))
        has_dials = any(name.word == DIAL for name in names)
        if about.owner and not has_dials and any(name.subject == "target" for name in names):
            aim = self.scene.aims[about.owner[0]]
            attacks = aim.attacks[about.owner[1]] if aim else 0
            return 0 if never(attacks) else self.holds(formula, about) & attacks
        return self.holds(formula, about)

    def stream(self, who: Key | None, about: About, *more: object) -> Stream:
        """The dice that a formula, or some key of a power, throws at this moment."""
        group = about.group and (about.owner, about.group.name, about.group.path)
        occasion = (self.scene.occasion, self.scene.landing, group, about.key, about.it, *more)
        return Stream(who or PARTY, occasion=occasion)

    def standing(self, side: int) -> Value:
        if side not in self._standing:
            self._standing[side] = standing(self.state.sides[side])
        return self._standing[side]

    # In these, `who` is None for the party.
    def side_of(self, who: Fighter | None) -> Side:
        return self.state.sides[who.side if who else HEROES]

    def allies_of(self, who: Fighter | None) -> Side:
        return [ally for ally in self.side_of(who) if not who or ally.position != who.position]

    def enemies_of(self, who: Fighter | None) -> Side:
        return self.state.sides[1 - who.side if who else FOES]

    def target_of(self, who: Fighter) -> Members:
        aim = self.scene.aims[who.side]
        if aim is None:
            return []
        return [(e, e.stands & aim.at(who.position, e.position)) for e in self.enemies_of(who)]

    def attackers_of(self, who: Fighter) -> Members:
        aim = self.scene.aims[1 - who.side]
        if aim is None:
            return []
        return [(e, e.stands & aim.at(e.position, who.position)) for e in self.enemies_of(who)]

    def givers(self, group: Group) -> Members:
        """Each who may have given the group's status to its owner, with whether it did."""
        assert group.owner and group.status
        bearer, status = self.state.fighter(group.owner), group.status.name
        found = ((giver, bearer.has_from(status, giver)) for giver in self.state.everyone)
        return [(giver, gave) for giver, gave in found if not never(gave)]

    def _value(self, name: Name, about: About, term: int) -> Value:
        word = NAMES[name.word]

        def of(who: Fighter | None) -> Value:
            return word.value(Question(self, name, who, about, term))  # type: ignore[arg-type]

        if not word.of_combatant or (name.word == "count" and name.argument in SIDES):
            return of(None)
        if name.subject == GIVER:
            assert about.group
            values = [of(giver) * gave for giver, gave in self.givers(about.group)]
            return total(values, max((signed.bounds(value)[1] for value in values), default=0))
        if name.subject != "target":
            keys = {"": about.owner, "it": about.it, "source": about.source, EACH: about.each}
            key = keys[name.subject]
            assert key or name.subject == "source", f"{name} is about nobody here"
            return of(self.state.fighter(key)) if key else 0
        assert about.owner
        side, me = about.owner
        if (aim := self.scene.aims[side]) is None:
            return 0
        values = [
            0 if word.is_chance and never(aim.at(me, enemy.position)) else of(enemy)
            for enemy in self.state.sides[1 - side]
        ]
        return aim.of_target(me, values)


class Question(NamedTuple):
    """One name being worked out. The vocabulary says what each name makes of this."""

    scope: Scope
    name: Name
    who: Fighter  # None for a name that is about nobody
    about: About
    term: int  # how many of the formula's terms have thrown dice before this one

    @property
    def scene(self) -> Scene:
        return self.scope.scene

    @property
    def state(self) -> State:
        return self.scope.state

    @property
    def argument(self) -> str:
        return self.name.argument

    @property
    def owner(self) -> Fighter | None:
        return self.state.fighter(self.about.owner) if self.about.owner else None

    @property
    def us(self) -> int:
        return self.who.side

    @property
    def them(self) -> int:
        return 1 - self.who.side

    @property
    def heroes(self) -> int:
        """The side that this formula calls the heroes. To a rival in a duel, that is its own."""
        return FOES if self.owner and self.owner.plan.is_rival else HEROES

    @property
    def side(self) -> Side:
        return self.scope.side_of(self.who)

    @property
    def allies(self) -> Side:
        return self.scope.allies_of(self.who)

    @property
    def reading(self) -> "Reading":
        return self.scene.readings[self.who.key]

    @property
    def toll(self) -> "Toll":
        assert self.scene.toll
        return self.scene.toll

    def standing(self, side: int) -> Value:
        return self.scope.standing(side)

    def dice_of(self, side: int) -> Value:
        return dice_left(self.state.sides[side])

    def party_counter(self) -> Value:
        name = party_counter(self.state, self.about.owner, self.argument)
        return minus(self.state.counters.get(name, 0), self.about.reserved.get(name, 0))

    def uses_left(self) -> Value:
        """Once the group has fired, that use is gone."""
        group, state = self.about.group, self.scene.state
        assert group
        return (state.fighter(group.owner) if group.owner else state).uses.get(group.slot, 0)

    def count(self) -> Value:  # type: ignore[override]
        if self.argument in SIDES:
            side = self.heroes if self.argument == "heroes" else 1 - self.heroes
            members = [(member, member.stands) for member in self.state.sides[side]]
        else:
            members = RECIPIENTS[self.argument].members(self.scope, self.who)
        condition = 1 if self.name.inner is None else self.name.inner
        return total(
            flag & self.scope.holds(condition, self.about._replace(each=member.key))
            for member, flag in members
            if not never(flag)
        )

    def is_attacking(self) -> Value:
        aim = self.scene.aims[self.us]
        return aim.attacks[self.who.position] if aim else 0

    def attackers(self) -> Value:
        aim = self.scene.aims[self.them]
        return aim.attackers[self.who.position] if aim else 0

    def attacks_owner(self) -> Value:
        aim, owner = self.scene.aims[self.us], self.about.owner
        return aim.at(self.who.position, owner[1]) if aim and owner and owner[0] != self.us else 0

    def incoming(self) -> Value:
        aim, enemies = self.scene.aims[self.them], self.scope.enemies_of(self.who)
        assert aim
        return aim.aimed_at(self.who.position, [self.scene.readings[e.key].thrown for e in enemies])

    def caused(self, suffered: Callable[[Key], Value]) -> Value:
        """What its target has suffered, up to its own blow."""
        aim, enemies, me = self.scene.aims[self.us], self.scope.enemies_of(self.who), self.who
        assert aim
        blow = aim.of_target(me.position, [self.toll.blow(me.key, e.key) for e in enemies])
        return least(aim.of_target(me.position, [suffered(e.key) for e in enemies]), blow)

    def plain_dice(self) -> Value:
        dice, sides = dice_and_sides(self.argument)
        about = self.about
        stream = self.scope.stream(about.owner, about, self.term)._replace(purpose=PICKING)
        self.scene.events.append(Threw(about.group, stream, self.argument, about.it))
        return self.scene.dice.plain(stream, dice, sides)

    def successes(self) -> Value:
        stream = self.scope.stream(self.who.key, self.about, self.term)
        tags = self.argument.split(",") if self.argument else []
        reading = self.scene.saving_throw(self.scope, self.who, tags, stream)
        self.scene.events.append(Tried(reading, None, tags, True, self.about.group))
        return reading.successes
