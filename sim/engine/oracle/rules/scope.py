"""The value of a formula at one moment: what each name means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from sim.engine.ir import signed
from sim.engine.ir.formula import Formula, Name, Operation, evaluate, names_in
from sim.engine.ir.signed import Number
from sim.engine.ir.tracer import Value, least, minus, no, total
from sim.engine.oracle.names import COUNTER, OF_A_POWER, OF_THE_FIGHT, PARTY_COUNTER
from sim.engine.oracle.plan import Effect, LimitError
from sim.engine.oracle.rules.aiming import Aim
from sim.engine.oracle.rules.state import Clock, Fighter, Key, State, dice_left, standing

if TYPE_CHECKING:
    from sim.engine.oracle.rules.rolling import Reading
    from sim.engine.oracle.rules.wounding import Exchange


class About(NamedTuple):
    """Whom and what a formula is about."""

    effect: Effect | None = None
    owner: Key | None = None
    it: Key | None = None
    of_power: Mapping[str, Value] = {}  # wilds_used and roll_hits


NOBODY = About()


@dataclass
class Scope:
    """All that is known at one moment. Planning has made sure that no formula asks for more."""

    state: State
    clock: Clock = Clock()  # noqa: RUF009 - a tuple
    aims: Sequence[Aim] = ()  # by side
    readings: Mapping[Key, "Reading"] = field(default_factory=dict)
    exchange: "Exchange | None" = None
    _standing: dict[int, Value] = field(default_factory=dict, init=False)

    def number(self, formula: Formula, about: About = NOBODY) -> Number:
        if not isinstance(formula, Name | Operation):  # a plain amount, which may be traced
            return formula
        try:
            number = evaluate(formula, lambda name: self._value(name, about), signed.ARITHMETIC)
            if max(map(abs, signed.bounds(number))) > signed.WIDEST:
                raise OverflowError
        except OverflowError:
            cause = f"a formula could pass the limit of {signed.WIDEST:,}"
            raise LimitError(cause, about.effect) from None
        return number

    def amount(self, formula: Formula, about: About) -> Value:
        """Below 0 counts as 0."""
        return signed.at_least_zero(self.number(formula, about))

    def holds(self, formula: Formula, about: About = NOBODY) -> Value:
        return signed.is_true(self.number(formula, about))

    def when(self, formula: Formula, about: About) -> Value:
        """Without a target, a `when` that names `target` fails as a whole."""
        holds = self.holds(formula, about)
        if about.owner and any(name.subject == "target" for name in names_in(formula)):
            side, position = about.owner
            return holds & self.aims[side].attacks[position]
        return holds

    def standing(self, side: int) -> Value:
        if side not in self._standing:
            self._standing[side] = standing(self.state.sides[side])
        return self._standing[side]

    def _value(self, name: Name, about: About) -> Value:
        if name.word in OF_A_POWER:
            return about.of_power[name.word]
        if name.word == PARTY_COUNTER:
            return self.state.counters.get(name.argument, 0)
        if name.word in OF_THE_FIGHT:
            return self._of_the_fight(name.word, about.owner)
        subject = about.it if name.subject == "it" else about.owner
        assert subject is not None
        if name.subject != "target":
            return self._of(self.state.fighter(subject), name, about.owner)
        side, position = subject
        values = [self._of(enemy, name, subject) for enemy in self.state.sides[1 - side]]
        return self.aims[side].of_target(position, values)

    def _of_the_fight(self, word: str, owner: Key | None) -> Value:
        is_rival = owner is not None and self.state.fighter(owner).plan.is_rival
        side = int(word.startswith("foe") != is_rival)  # To a rival, the heroes are its own side.
        match word:
            case "turn":
                return self.clock.turn
            case "first_turn":
                return self.clock.first
            case "heroes" | "foes":
                return self.standing(side)
        return dice_left(self.state.sides[side])

    def _of(self, who: Fighter, name: Name, owner: Key | None) -> Value:
        """The names that are always known, but for `attacks_me`."""
        us, them = who.side, 1 - who.side
        match name.word:
            case "dice":
                return who.dice
            case "rating":
                return who.rating
            case "wounded":
                return who.wounded
            case "base_armor":
                return who.armor
            case "allies":
                return minus(self.standing(us), who.stands, len(self.state.sides[us]) - 1)
            case "fallen_allies":
                allies = (ally for ally in self.state.sides[us] if ally.position != who.position)
                return total(no(ally.dice + ally.reserve) for ally in allies)
            case "enemies":
                return self.standing(them)
            case "outnumbered":
                return self.standing(them) > self.standing(us)
            case "tagged":
                return int(name.argument in who.plan.tags)
            case "wields":
                return int(name.argument in who.plan.wields)
            case "has":
                return who.statuses.get(name.argument, 0) > 0
            case "attacks_me":
                return self.aims[us].at(who.position, owner[1]) if owner and owner[0] == them else 0
        if name.word == COUNTER:
            return who.counters.get(name.argument, 0)
        return self._in_this_turn(who, name.word)

    def _in_this_turn(self, who: Fighter, word: str) -> Value:
        ours, theirs = self.aims[who.side], self.aims[1 - who.side]
        enemies = self.state.sides[1 - who.side]
        match word:
            case "attacking":
                return ours.attacks[who.position]
            case "attackers":
                return theirs.attackers[who.position]
            case "hits":
                return self.readings[who.key].hits
            case "defends":
                return self.readings[who.key].defends
            case "spare_wilds":
                return self.readings[who.key].spare_wilds
            case "incoming":
                return theirs.aimed_at(who.position, [self.readings[e.key].thrown for e in enemies])
        assert self.exchange is not None
        harms = self.exchange.harms
        if word == "wounds_taken":
            return harms[who.key].taken
        caused = [
            harms[e.key].overkill if word == "overkill" else harms[e.key].taken for e in enemies
        ]
        return least(ours.of_target(who.position, caused), self.exchange.blows[who.key])
