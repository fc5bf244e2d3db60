"""What one side may choose in a plan, and the plan in which it has chosen.

A *way* of playing has an option for each choice: an `Aiming`, or a `Condition`. It can be written
into the plan as a file would have it. Or it can set the dials of one plan that holds every way,
so that a search traces a single program, and all its candidates meet the same dice.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

import numpy as np

from sim.engine.ir.formula import Formula, Name, Operation
from sim.engine.oracle.compile.facts import cast_of
from sim.engine.oracle.plan import (
    HEROES,
    MOST_WEIGHT,
    Adventure,
    Block,
    CombatantPlan,
    DialedAim,
    Effect,
    Fight,
    Path,
    Weights,
    statuses_in,
    walk,
)
from sim.engine.oracle.rules.adventure import most_fights
from sim.engine.oracle.vocabulary import DIAL, TARGETS
from sim.engine.runtime.columns import Column, Columns
from sim.execution.play import conditions
from sim.execution.play.conditions import (
    ALWAYS,
    AS_WRITTEN,
    NEVER,
    Condition,
    Table,
    Test,
    joined,
    names_target,
)
from sim.execution.play.optional import chooses_recipients, is_optional
from sim.execution.play.rewriting import STATUS, Home, Rewriter, combatants_of, members_of

MOST_PAIRS = 400  # of attacker and enemy in one fight, for which `smart` is tried unasked
FEW_PAIRS = 30  # of attacker and enemy, over all fights. With more, aiming twice takes too long.

NewDial: TypeAlias = Callable[[int], Formula]  # given its top


class Aiming(NamedTuple):
    tactic: str | None = None  # None leaves it as written
    weights: Weights = Weights()


class AimChoice(NamedTuple):
    """Whom the combatants of one name attack or, without a name, all of the side."""

    name: str | None
    may_aim_again: bool

    @property
    def as_written(self) -> Aiming:
        return Aiming()

    def dialed(self, new: NewDial) -> DialedAim:
        tactic = new(len(TARGETS))
        fell, others = new(MOST_WEIGHT), [new(2 * MOST_WEIGHT) for _ in Weights._fields[1:-1]]
        lowered = [Operation("-", (dial, MOST_WEIGHT)) for dial in others]
        return DialedAim(tactic, Weights._make([fell, *lowered, new(int(self.may_aim_again))]))

    def dials(self, aiming: Aiming) -> list[int]:
        fell, *others, again = map(int, aiming.weights)  # type: ignore[arg-type]
        tactic = TARGETS.index(aiming.tactic) + 1 if aiming.tactic else 0
        return [tactic, fell, *(weight + MOST_WEIGHT for weight in others), again]


class KeyChoice(NamedTuple):
    """A `use_when`, a `use_on` or a `prefer`. All of the side who have the group choose alike."""

    home: Home | Path  # of a group, or of a step in a `choose`
    key: str
    written: Formula
    tests: Sequence[Test] = ()
    owners: Sequence[str] = ()
    is_shared: bool = False  # whether the other side may have the group too

    @property
    def as_written(self) -> Condition:
        return AS_WRITTEN

    @property
    def is_fork(self) -> bool:
        return not isinstance(self.home, Home)

    @property
    def is_number(self) -> bool:
        """Then what is written is no condition, and can't be joined to tests."""
        return self.key == "prefer"

    @property
    def needs_target(self) -> bool:
        """A file has one formula for both sides, which fails as a whole if it names `target`."""
        return self.is_shared and self.key == "use_when" and names_target(self.written)

    def plainest(self, condition: Condition) -> Condition:
        """Always or never may be just what is written."""
        is_same = not condition.parts and self.written == int(not condition.never)
        return AS_WRITTEN if is_same else condition

    def formula(self, condition: Condition) -> Formula:
        parts = [self.written] * condition.written
        parts += [self.tests[test].at(number) for test, number in condition.tests]
        holds = 0 if condition.never else joined("or" if condition.either else "and", parts, 1)
        return Operation("and", (Name("attacking"), holds)) if self.needs_target else holds

    def dialed(self, new: NewDial) -> Formula:
        """It holds if fewer of its parts fail than a dial allows: 0 is never, and 2 is `or`."""
        allowed, is_written = new(2), new(1)
        has_written = not self.is_number and self.written != 1
        parts = [(is_written, Operation("!=", (self.written, 0)))] * has_written
        for test in self.tests:
            dial = new(test.top + 1)
            holds = Operation("!=", (test.at(Operation("-", (dial, 1))), 0))
            parts.append((Operation(">", (dial, 0)), holds))
        failures: list[Formula] = [Operation(">", part) for part in parts]
        # Without a target, a condition that names it fails as a whole.
        if self.key == "use_when" and (aimed := [on for on, part in parts if names_target(part)]):
            idle = Operation(
                ">", (1 if self.needs_target else joined("or", aimed, 0), Name("attacking"))
            )
            failures += [idle, idle]
        holds = Operation("<", (joined("+", failures, 0), allowed))
        if not self.is_number:
            return holds
        tried = Operation(">", (holds, is_written))
        return Operation("+", (Operation("*", (is_written, self.written)), tried))

    def dials(self, condition: Condition) -> list[int]:
        dials = [0 if condition.never else 1 + condition.either, int(condition.written)]
        dials += [0] * len(self.tests)
        for test, number in condition.tests:
            dials[2 + test] = number + 1
        return dials


Choice: TypeAlias = AimChoice | KeyChoice
Way: TypeAlias = tuple[Aiming | Condition, ...]


def _with_all_kinds(foes: tuple[CombatantPlan, ...], fight: Fight) -> tuple[CombatantPlan, ...]:
    """A fight that the file's own way never comes to has no places for foes that dice count."""
    present = {foe.name for foe in foes}
    return foes + 4 * tuple(foe for foe in fight.foes if foe.name not in present)


class Choices(Sequence[Choice]):
    """All the choices of one side."""

    def __init__(self, plan: Adventure, side: int) -> None:
        self.plan, self.side = plan, side
        cast = cast_of(plan)
        fights = [(path, step) for path, step in walk(plan.steps) if isinstance(step, Fight)]
        heroes = [(*plan.heroes, *cast.guests(step, path)) for path, step in fights]
        foes = [_with_all_kinds(cast.foes(step, path), step) for path, step in fights]
        ours, theirs = (heroes or [plan.heroes], foes) if side == HEROES else (foes, heroes)
        are_heroes = side == HEROES or any(who.is_rival for each in ours for who in each)
        self.table = Table(
            ours,
            theirs,
            "hero_dice" if are_heroes else "foe_dice",
            max(most_fights(plan.steps[k:]) for k in range(len(plan.steps))) * (side == HEROES),
            dict(plan.counters),
            plan.redefined,
        )
        self.pairs = sum(len(a) * len(b) for a, b in zip(heroes, foes, strict=True))
        self._all: list[Choice] = [*self._aims(), *self._groups(), *self._forks()]
        self.as_written: Way = tuple(choice.as_written for choice in self._all)

    def __len__(self) -> int:
        return len(self._all)

    def __getitem__(self, number):  # type: ignore[no-untyped-def]
        return self._all[number]

    def written_in(self, way: Way) -> Adventure:
        """The plan as it would be if the file said to play this way."""
        changed = [pair for pair in zip(self, way, strict=True) if pair[1] != pair[0].as_written]
        aims = {c.name: a for c, a in changed if isinstance(c, AimChoice) and isinstance(a, Aiming)}
        everybody = [option for option in way if isinstance(option, Aiming)]
        if aims and len(set(everybody)) == 1:  # A file would say so once, for the side.
            aims = {None: everybody[0]}
        formulas = {
            (choice.home, choice.key): choice.formula(option)
            for choice, option in changed
            if isinstance(choice, KeyChoice) and isinstance(option, Condition)
        }
        keys = {name: {"target": a.tactic, "weights": a.weights} for name, a in aims.items()}
        return Rewriter(self.side, keys, formulas).plan(self.plan) if changed else self.plan

    def dialed_to(self, ways: Sequence[Way]) -> Columns[Adventure]:
        """Plans that share one program, and play these ways."""
        rows = (
            tuple([dial for c, o in zip(self._all, way, strict=True) for dial in c.dials(o)])  # type: ignore[arg-type]
            for way in ways
        )
        columns = {name: Column.constant(v, len(ways)) for name, v in self.dialed._asdict().items()}
        columns["dials"] = Column(list(rows), np.arange(len(ways)))
        return Columns(Adventure, columns.values())

    @cached_property
    def dialed(self) -> Adventure:
        tops: list[int] = []

        def new(top: int) -> Formula:
            tops.append(top)
            return Name(DIAL, argument=str(len(tops) - 1))

        aims, formulas = {}, {}
        for choice in self._all:
            if isinstance(choice, AimChoice):
                aims[choice.name] = {"dialed_aim": choice.dialed(new)}
            else:
                formulas[choice.home, choice.key] = choice.dialed(new)
        plan = Rewriter(self.side, aims, formulas).plan(self.plan)
        return plan._replace(dial_tops=tuple(tops), dials=(0,) * len(tops), detail=False)

    def careless(self) -> Adventure:
        """The plan in which this side aims at random, holds nothing back and takes any fork."""
        way = tuple(
            Aiming("random") if isinstance(c, AimChoice) else NEVER if c.is_number else ALWAYS
            for c in self._all
        )
        forks = {c.home[:-1] for c in self._all if isinstance(c, KeyChoice) and c.is_fork}
        return Rewriter(self.side, {}, {}, forks).plan(self.written_in(way))  # type: ignore[arg-type]

    def _aims(self) -> list[AimChoice]:
        """Heroes choose name by name, unless a file couldn't tell them from others by that."""
        ours, theirs = self.table.ours, self.table.theirs
        if max(map(len, theirs), default=0) < 2:
            return []
        names = dict.fromkeys(who.name for side in ours for who in side)
        is_shared = any(who.name in names for side in theirs for who in side)
        summons = any(who.guest == "summoned" for side in ours for who in side)
        summons |= any(who.name not in names for who in combatants_of(self.plan, self.side))
        again = self.pairs <= FEW_PAIRS and max(map(len, ours)) > 1
        if self.side != HEROES or len(names) == 1 or is_shared or summons:
            return [AimChoice(None, again)]
        return [AimChoice(name, again) for name in names]

    def _groups(self) -> Iterator[KeyChoice]:
        found: dict[Home, tuple[Effect, dict[str, CombatantPlan]]] = {}
        everyone = {who.name: who for side in self.table.ours for who in side}
        for home, effect, owner in members_of(self.plan, self.side):
            owners = found.setdefault(home, (effect, {}))[1]
            owners |= {owner.name: owner} if owner else everyone if home.has_bearer else {}
        theirs = {home for home, _, _ in members_of(self.plan, 1 - self.side)}
        statuses, die = statuses_in(self.plan), self.plan.rulings.faces
        for home, (effect, owners) in found.items():
            names, lent = [] if home.has_bearer else list(owners), home.section == STATUS
            choice = partial(KeyChoice, home, owners=names, is_shared=home in theirs)
            if effect.prefer != 0 and not (effect.must or lent) and self._aims():
                yield choice("prefer", effect.prefer)
            imposed = lent or (bool(home.step) and effect.use_on == 1)
            if is_optional(effect, imposed, statuses, die):
                about = effect, list(owners.values()), self.table
                when, whom = conditions.tests_for_when(*about), conditions.tests_for_whom(*about)
                when = [t for t in when if not (home in theirs and names_target(t.formula))]
                yield choice("use_when", effect.use_when, when)
                if (whom or effect.use_on != 1) and chooses_recipients(effect, statuses, die):
                    yield choice("use_on", effect.use_on, whom)

    def _forks(self) -> Iterator[KeyChoice]:
        for path, step in walk(self.plan.steps) if self.side == HEROES else ():
            if isinstance(step, Block) and step.key == "choose" and len(step.steps) > 1:
                tests = conditions.tests_for_fork(self.table)
                for number, option in enumerate(step.steps, 1):
                    if number > 1 or option.header.prefer != 0:  # The first wins a tie anyway.
                        yield KeyChoice((*path, number), "prefer", option.header.prefer, tests)
