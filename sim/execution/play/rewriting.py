"""Find the groups of one side in a plan, and give them other formulas or ways of aiming."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from sim.engine.ir.formula import Formula, Name, Operation
from sim.engine.oracle.plan import (
    FOES,
    HEROES,
    Adventure,
    Block,
    CombatantPlan,
    Do,
    Effect,
    Fight,
    Path,
    Status,
    Step,
    TaskStep,
    statuses_in,
    walk,
)

SPECIALTY, STATUS, HEALING, PARTY = "specialties", "statuses", "healing", "party"
_POWERS_OF = {Do: ("powers",)} | dict.fromkeys((Fight, TaskStep, Block), ("success", "failure"))


class Home(NamedTuple):
    """Where a file has a group."""

    section: str  # one of the four above, or the field of a step that holds the group
    name: str  # of the specialty, status, healer or power
    part: int = 0
    step: Path = ()
    # Whether anybody may own it, as with a status's group, or a power that follows a hero's try.
    has_bearer: bool = False

    @staticmethod
    def of(effect: Effect, owner: CombatantPlan) -> "Home":
        if effect.innate and effect.power:
            return Home(HEALING, owner.name)
        return Home("" if effect.innate else SPECIALTY, effect.source, effect.part)


def _in_step(step: Step, path: Path, field: str, effect: Effect) -> Home:
    is_a_try = isinstance(step, TaskStep) and step.who != "together"
    return Home(field, effect.source, effect.part, path, is_a_try)


def _in_status(status: Status, effect: Effect) -> Home:
    return Home(STATUS, status.name, effect.part, has_bearer=True)


def combatants_of(plan: Adventure, side: int) -> Iterator[CombatantPlan]:
    """All of a side, with those whom they can summon."""

    def with_summoned(members: Iterable[CombatantPlan]) -> Iterator[CombatantPlan]:
        for who in members:
            yield who
            yield from with_summoned(_summoned_by(who.effects))

    if side == FOES:
        return with_summoned(foe for fight in plan.fights for foe in fight.foes)
    allies = (ally for fight in plan.fights for ally in fight.allies)
    return with_summoned((*plan.heroes, *allies, *_summoned_by(plan.powers)))


def _summoned_by(effects: Iterable[Effect]) -> Iterator[CombatantPlan]:
    powers = (each.power for effect in effects for each in effect.with_followers() if each.power)
    return (who for power in powers for who, _ in power.summon)


def members_of(plan: Adventure, side: int) -> Iterator[tuple[Home, Effect, CombatantPlan | None]]:
    """Every group that somebody of this side may have, with its owner if that is known."""
    for who in dict.fromkeys(combatants_of(plan, side)):
        yield from ((Home.of(effect, who), effect, who) for effect in who.effects)
    for status in statuses_in(plan).values():
        yield from ((_in_status(status, effect), effect, None) for effect in status.effects)
    if side == HEROES:
        yield from ((Home(PARTY, power.source), power, None) for power in plan.powers)
        for path, step in walk(plan.steps):
            for field in _POWERS_OF.get(type(step), ()):
                powers = getattr(step, field) or ()
                yield from ((_in_step(step, path, field, each), each, None) for each in powers)


class Rewriter(NamedTuple):
    """Makes a copy of a plan in which one side's choices are changed."""

    side: int
    aims: Mapping[str | None, Mapping[str, Any]]  # new fields by name, or under None for everybody
    formulas: Mapping[tuple[Home | Path, str], Formula]  # by where each goes, and its key
    random_forks: Collection[Path] = ()

    def plan(self, plan: Adventure) -> Adventure:
        powers = (self._group(Home(PARTY, each.source), each, HEROES) for each in plan.powers)
        return plan._replace(
            heroes=self._members(plan.heroes, HEROES),
            steps=self._steps(plan.steps, ()),
            powers=tuple(powers),
            statuses=tuple(map(self._status, plan.statuses)),
        )

    def _steps(self, steps: tuple[Step, ...], within: Path) -> tuple[Step, ...]:
        return tuple(self._step(step, (*within, k)) for k, step in enumerate(steps, 1))

    def _step(self, step: Step, path: Path) -> Step:
        prefer = self.formulas.get((path, "prefer"), step.header.prefer)
        changed: dict[str, Any] = {"header": step.header._replace(prefer=prefer)}
        for field in _POWERS_OF.get(type(step), ()):
            if powers := getattr(step, field):
                homes = (_in_step(step, path, field, each) for each in powers)
                changed[field] = tuple(map(self._group, homes, powers, [HEROES] * len(powers)))
        if isinstance(step, Block):
            changed["steps"] = self._steps(step.steps, path)
            changed["at_random"] = step.at_random or path in self.random_forks
        if isinstance(step, Fight):
            tactics = list(step.tactics)
            tactics[self.side] = tactics[self.side]._replace(**self.aims.get(None, {}))
            changed["tactics"] = tuple(tactics)
            changed["foes"] = self._members(step.foes, FOES)
            changed["allies"] = self._members(step.allies, HEROES)
        return step._replace(**changed)

    def _members(self, members: tuple[CombatantPlan, ...], side: int) -> tuple[CombatantPlan, ...]:
        changed = {who: self._member(who, side) for who in dict.fromkeys(members)}
        return tuple(changed[who] for who in members)

    def _member(self, who: CombatantPlan, side: int) -> CombatantPlan:
        has_own = who.target is not None or who.weights is not None
        aim = self.aims.get(who.name) or (self.aims.get(None) if has_own else None)
        return who._replace(
            effects=tuple(self._group(Home.of(each, who), each, side) for each in who.effects),
            statuses=tuple(map(self._status, who.statuses)),
            companions=self._members(who.companions, side),
            **(aim if aim and side == self.side else {}),
        )

    def _status(self, status: Status) -> Status:
        """Both sides may bear a status, so a new formula holds only for this side's bearers."""

        def group(effect: Effect) -> Effect:
            changed: dict[str, Any] = {}
            for key, new in self._new_keys(_in_status(status, effect)).items():
                old, is_foe = getattr(effect, key), Name("is_foe")
                of_heroes, of_foes = (new, old) if self.side == HEROES else (old, new)
                for_heroes = Operation("and", (Operation("not", (is_foe,)), of_heroes))
                changed[key] = Operation("or", (for_heroes, Operation("and", (is_foe, of_foes))))
            return effect._replace(**changed)

        return status._replace(effects=tuple(map(group, status.effects)))

    def _group(self, home: Home, effect: Effect, side: int) -> Effect:
        changed: dict[str, Any] = self._new_keys(home) if side == self.side else {}
        return self._with_summoned(effect, side)._replace(**changed)

    def _new_keys(self, home: Home) -> dict[str, Formula]:
        keys = (key for key in ("use_when", "use_on", "prefer") if (home, key) in self.formulas)
        return {key: self.formulas[home, key] for key in keys}

    def _with_summoned(self, effect: Effect, side: int) -> Effect:
        power = effect.power
        if power is None or not any(_summoned_by([effect])):
            return effect

        def each_of(effects: tuple[Effect, ...]) -> tuple[Effect, ...]:
            return tuple(self._with_summoned(each, side) for each in effects)

        power = power._replace(
            summon=tuple((self._member(who, side), count) for who, count in power.summon),
            rows=tuple(row._replace(powers=each_of(row.powers)) for row in power.rows),
            then=each_of(power.then),
        )
        return effect._replace(power=power)
