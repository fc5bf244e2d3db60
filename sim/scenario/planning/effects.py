"""From groups, powers and statuses to their plans: formulas are parsed, and names looked up."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from sim.engine.ir.formula import Formula, Name, Operation
from sim.engine.oracle import plan
from sim.engine.oracle.plan import CombatantPlan, Effect, Face
from sim.engine.oracle.vocabulary import AMOUNTS, CHANGEABLE, GIVER, RECEIVERS
from sim.errors import quoted
from sim.scenario.loading.reads import ReadLog
from sim.scenario.loading.resolving import Scenario
from sim.scenario.schema.definitions import Combatant, Weights
from sim.scenario.schema.formulas import FixedFormula, Sited
from sim.scenario.schema.groups import Group
from sim.scenario.schema.meanings import LIST_IT, Glossary, nearest
from sim.scenario.schema.powers import FLAG_CONDITIONS, Context, Power, When
from sim.scenario.schema.rosters import row_span
from sim.scenario.schema.validation import Steps
from sim.scenario.syntax.names import fold, match

Formulas = dict[Steps, Formula]  # those of one section that have a value, by their paths in it


class PlanningError(ValueError):
    """Something can't be planned. The arguments are its path, and the cause."""


class Challenge(NamedTuple):
    """All that a combatant's plan needs to know of the question, and of the other combatants."""

    kind: str  # of the question
    has_fights: bool
    task_tags: frozenset[str] | None  # of a lone task, with `any`
    party_size: int
    counters: tuple[str, ...]  # of the combatants
    party_counters: tuple[str, ...]
    statuses: tuple[str, ...]  # the names of all, in the order of their definitions
    definitions: tuple[str, ...]


def face_of(symbols: Sequence[str]) -> Face:
    return Face(symbols.count("hit"), symbols.count("defend"), symbols.count("wild"))


def folded(names: Iterable[str] | None) -> tuple[str, ...]:
    """Tags or kinds as a plan has them."""
    return tuple(sorted(set(map(fold, names or ()))))


def weights_of(weights: Weights | None) -> plan.Weights | None:
    names = plan.Weights._fields
    return plan.Weights(*(int(getattr(weights, name)) for name in names)) if weights else None


def with_summoned(effects: Iterable[Effect]) -> Iterator[Effect]:
    """These effects, the powers that follow them, and the effects of all whom they summon."""
    for effect in (each for first in effects for each in first.with_followers()):
        yield effect
        for who, _ in effect.power.summon if effect.power else ():
            yield from with_summoned(who.effects)


class EffectPlanner(ABC):
    """Plans groups, powers and statuses. It sees the scenario only through `reads`.

    In each method, `at` is the path of what is planned.
    """

    def __init__(self, scenario: Scenario, challenge: Challenge, reads: ReadLog) -> None:
        self.challenge, self.reads = challenge, reads
        self.rules = reads.watch(scenario.rules, "rules")
        self.statuses = reads.watch(scenario.statuses, "statuses")
        self.glossary = Glossary(
            reads.watch(scenario.define, "define"),
            challenge.definitions,
            challenge.counters,
            challenge.party_counters,
            challenge.statuses,
            lambda: len(self.rules.faces),
            self._party_size,
        )

    @abstractmethod
    def summoned(self, name: str, at: Steps) -> CombatantPlan | None:
        """The plan of one whom a power brings, or None if its definition has a problem."""

    def number(self, value: int | str, at: Steps) -> int:
        """The value of a whole number, which may have been written as a fixed formula."""
        try:
            number = value.worked_out(self.glossary) if isinstance(value, FixedFormula) else value
        except ValueError as error:
            raise PlanningError(at, str(error)) from None
        assert isinstance(number, int)
        return number

    def formulas(self, sited: Iterable[Sited], at: Steps) -> Formulas:
        found = {}
        for path, value, site in sited:
            try:
                if value is not None:
                    found[path] = self.glossary.look_up(value, site)
            except ValueError as error:
                raise PlanningError((*at, *path), str(error)) from None
        return found

    def group(self, source: str, part: int, group: Group, at: Steps, lent: bool = False) -> Effect:
        """One group of a specialty or, if it is `lent`, of a status."""
        context = Context(group.trigger, within=("status",) * lent)
        per_turn = self._optional(group.per_turn, (*at, "per_turn"))
        if group.trigger:
            return self.power(source, part, group, context, at)._replace(per_turn=per_turn)
        effect, found = self._conditions(source, part, group, context, at)
        self._check_faces([*group.faces, *(group.explode or ())], at)
        return effect._replace(
            per_turn=per_turn,
            task=None if group.when.task is None else fold(group.when.task),
            bonus_dice=found["bonus_dice",],
            armor=found["armor",],
            wild=group.wild,
            faces=tuple((n, face_of(symbols)) for n, symbols in sorted(group.faces.items())),
            reroll=frozenset(map(int, group.reroll or ())),
            explode=frozenset(group.explode or ()),
            ignore_wounds=group.ignore_wounds,
            cannot_act=bool(group.cannot_act),
            hidden=bool(group.hidden),
            threat=found.get(("threat",), 0),
            prefer=found.get(("prefer",), 0),
            deals=folded(group.deals),
            pierce=bool(group.pierce),
            targets=self.number(group.targets or 1, (*at, "targets")),
            ward=self.ward(group, found.get(("takes",)), bool(group.absorbs)),
        )

    def ward(
        self, keys: Group | Combatant, takes: Formula | None = None, absorbs: bool = False
    ) -> plan.Ward | None:
        """None if these keys make no ward. A name under `immune` is a kind, and maybe a status."""
        to_all = keys.immune == ["true"]
        names = [] if to_all else keys.immune or []
        statuses = filter(None, (match(name, self.challenge.statuses) for name in names))
        ward = plan.Ward(
            immune=folded(names),
            immune_to_all=to_all,
            immune_statuses=tuple(sorted(set(statuses))),
            takes=takes,
            vulnerable=folded(keys.vulnerable),
            resists=folded(keys.resists),
            absorbs=absorbs,
        )
        return None if ward == plan.Ward() else ward

    def power(self, source: str, part: int, power: Power, context: Context, at: Steps) -> Effect:
        """A power, with those that follow it. It is the group numbered `part` of its `source`."""
        effect, found = self._conditions(source, part, power, context, at)
        followers = {
            path: self.power(source, part, follower, inner, (*at, *path))
            for path, follower, inner in power.followers(context)
        }
        return effect._replace(power=self._deeds(power, context, found, followers, at))

    def _conditions(
        self, source: str, part: int, power: Power, context: Context, at: Steps
    ) -> tuple[Effect, Formulas]:
        """An effect that has only its conditions, recipients and uses; and all its formulas."""
        if power.to == GIVER and "status" not in context.within:
            cause = "only a status has a giver; name this specialty among a status's effects"
            raise PlanningError((*at, "to"), cause)
        self._check_faces([face for face in power.reroll or () if isinstance(face, int)], at)
        found = self.formulas(power.formulas(context), at)
        outside = context.trigger is not None and not context.timing.in_turns
        usual = RECEIVERS if context.first else "self" if context.has_owner else "side"
        effect = Effect(
            source=source,
            part=part,
            when=_condition(power.when, found.get(("when",))),
            to=power.to or usual,
            only=found.get(("only",), 1),
            uses=self._optional(power.uses, (*at, "uses")),
            per=power.per or ("adventure" if outside and power.uses is not None else "fight"),
            use_when=_condition(power.use_when or When(), found.get(("use_when",))),
            use_on=found.get(("use_on",), 1),
            is_advised=power.use_when is not None,
            must=bool(power.must),
        )
        return effect, found

    def statuses_given_by(
        self, effects: Iterable[Effect], under: Iterable[str] = ()
    ) -> tuple[plan.Status, ...]:
        """The statuses that these effects give, those named in `under`, and all that they give."""
        found: dict[str, plan.Status] = {}
        waiting = [*under, *_given_by(effects)]
        while waiting:
            if (name := waiting.pop()) not in found and name in self.statuses:
                found[name] = self._status(name)
                waiting += _given_by(found[name].effects)
        return tuple(sorted(found.values(), key=lambda status: status.number))

    def _party_size(self) -> int:
        self.reads.note(self.challenge.kind, "heroes")
        return self.challenge.party_size

    def _optional(self, value: int | str | None, at: Steps) -> int | None:
        return None if value is None else self.number(value, at)

    def _check_faces(self, faces: list[int], at: Steps) -> None:
        if faces and max(faces) > (sides := len(self.rules.faces)):
            raise PlanningError(at, f"this names face {max(faces)}, but the die has {sides} faces")

    def _status(self, name: str) -> plan.Status:
        status, at = self.statuses[name], ("statuses", name)
        found, groups = self.formulas(status.formulas(), at), enumerate(status.effects)
        turns = found.get(("turns",))
        return plan.Status(
            number=self.challenge.statuses.index(name),
            name=name,
            effects=tuple(self.group(name, k, g, (*at, "effects", k), True) for k, g in groups),
            turns=max(turns, 1) if isinstance(turns, int) else turns,
            until=found.get(("until",), 0),
            lasts=status.lasts,
        )

    def _deeds(
        self,
        power: Power,
        context: Context,
        found: Formulas,
        followers: dict[Steps, Effect],
        at: Steps,
    ) -> plan.Power:
        def changes(deed: str) -> plan.Changes:
            return tuple(
                (self._changed(text, deed, context.has_owner, (*at, deed, text)), found[deed, text])
                for text in getattr(power, deed) or ()
            )

        def following(*within: str) -> tuple[Effect, ...]:
            return tuple(effect for path, effect in followers.items() if path[:-1] == within)

        summons = (
            (path, count) for path, count in found.items() if path[0] == "summon" and count != 0
        )
        summoned = ((self.summoned(str(path[2]), (*at, "summon")), n) for path, n in summons)
        return plan.Power(
            trigger=str(context.trigger),
            amounts=tuple((deed, found[deed,]) for deed in power.given(*AMOUNTS)),
            give=tuple(dict.fromkeys(power.give or ())),
            cure=tuple(dict.fromkeys(power.cure or ())),
            add=changes("add"),
            set=changes("set"),
            reroll=tuple(dict.fromkeys(power.reroll or ())),
            summon=tuple((who, count) for who, count in summoned if who),
            most=self._optional(power.most, (*at, "most")),
            table=found.get(("table",)),
            rows=tuple(
                plan.Row(*row_span(row), following("rows", row)) for row in power.rows or ()
            ),
            then=following("then"),
            deals=folded(power.deals),
            pick=power.pick or "weakest",
            pick_is_rule=power.pick is not None,
            up_to=found.get(("up_to",)),
            unless=found.get(("unless",), 0),
            roll=found.get(("roll",)),
            repeat=self.number(power.repeat or 1, (*at, "repeat")),
            even_if_felled=isinstance(power, Group) and bool(power.even_if_felled),
        )

    def _changed(self, text: str, deed: str, has_owner: bool, at: Steps) -> Name:
        """What a key of `add` or `set` names."""
        subject, _, word = text.rpartition(".")
        if subject and fold(subject) != "it":
            raise PlanningError(at, "write the counter alone, or it.COUNTER for each recipient's")
        name = Name(word, "it" if subject else "")
        try:
            if counter := self.glossary.counter(name, has_owner):
                return counter
        except ValueError as error:
            raise PlanningError(at, f"{quoted(text)} {error}") from None
        spellings = {each: own for own, key in CHANGEABLE.items() for each in (own, key)}
        if (own := spellings.get(match(word, spellings) or "")) is None:
            hint = nearest(word, [*self.challenge.party_counters, *self.challenge.counters])
            hint = "to change dice, write heal or wound" if fold(word) == "dice" else hint
            raise PlanningError(at, f"unknown counter {quoted(text)}; {hint or LIST_IT}")
        if deed == "set" and own != "base_armor":
            raise PlanningError(at, f"{own} can only be added to, as in `add: {{{text}: 1}}`")
        if not (has_owner or subject):
            raise PlanningError(at, f"this power has no owner; write it.{word} for a recipient's")
        return name._replace(word=own)


def _given_by(effects: Iterable[Effect]) -> list[str]:
    return [name for e in with_summoned(effects) if e.power for name in e.power.give]


def _condition(when: When, formula: Formula | None) -> Formula:
    """One formula that joins all the conditions of a `when` with `and`."""
    parts: list[Formula] = [] if when.weapon is None else [Name("wields", "", when.weapon)]
    for word in FLAG_CONDITIONS:
        if (wanted := getattr(when, word)) is not None:
            parts.append(Name(word) if wanted else Operation("not", (Name(word),)))
    if when.against is not None:
        parts.append(Name("tagged", "target", fold(when.against)))
    if formula is not None:
        parts.append(formula)
    return reduce(lambda a, b: Operation("and", (a, b)), parts) if parts else 1


def keys_set(part: Effect | CombatantPlan | plan.Step | plan.Header) -> set[str]:
    """The fields of a part of a plan that differ from their defaults, or have none."""
    defaults = part._field_defaults
    return {key for key, value in part._asdict().items() if value != defaults.get(key, ...)}


def conditions(when: Formula) -> set[Formula]:
    """The parts of a condition that must all hold."""
    if isinstance(when, Operation) and when.operator == "and":
        return conditions(when.operands[0]) | conditions(when.operands[1])
    return set() if when == 1 else {when}


def names_within(part: object) -> Iterator[Name]:
    """Every name in the formulas of some part of a plan, except in those of the summoned."""
    if isinstance(part, Name):
        yield part
    for each in part if isinstance(part, tuple) else ():
        if isinstance(each, tuple) and each and not isinstance(each, CombatantPlan):
            yield from names_within(each)
