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
    Rest,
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


Option: TypeAlias = Aiming | Condition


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

    def dials(self, aiming: Option) -> list[int]:
        """What the dials of `dialed` are set to, to aim in this way."""
        assert isinstance(aiming, Aiming)
        fell, *others, again = aiming.weights._asdict().values()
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
    top: int = 1  # what its formula comes to where the chosen condition holds
    is_action: bool = False

    @property
    def as_written(self) -> Condition:
        return AS_WRITTEN

    @property
    def fork(self) -> Path | None:
        """The path of the `choose`, if this is the `prefer` of one of its steps."""
        return None if isinstance(self.home, Home) else self.home[:-1]

    @property
    def is_fork(self) -> bool:
        return self.fork is not None

    @property
    def is_number(self) -> bool:
        """Whether the file has a number here. Unlike a condition, it can't be joined to tests."""
        return self.key == "prefer"

    @property
    def needs_target(self) -> bool:
        """Whether any new condition must fail for somebody who has no target.

        A file has one formula for both sides, which fails as a whole if any part names `target`.
        """
        return self.is_shared and self.key == "use_when" and names_target(self.written)

    def plainest(self, condition: Condition) -> Condition:
        """The condition, or AS_WRITTEN if it is an always or a never that the file has already."""
        is_same = not condition.parts and self.written == (0 if condition.never else self.top)
        return AS_WRITTEN if is_same else condition

    def formula(self, condition: Condition) -> Formula:
        """What takes the place of the written formula."""
        parts = [self.written] * condition.written
        parts += [self.tests[test].at(number) for test, number in condition.tests]
        holds = 0 if condition.never else joined("or" if condition.either else "and", parts, 1)
        if self.needs_target:
            return Operation("and", (Name("attacking"), holds))
        return self._at_top(holds)

    def _at_top(self, holds: Formula) -> Formula:
        if isinstance(holds, int):
            return self.top * holds
        return holds if self.top == 1 else Operation("*", (self.top, holds))

    def dialed(self, new: NewDial) -> Formula:
        """One formula that can play every condition.

        Each part has a dial that switches it on. The formula holds if the number of parts that
        fail is below the dial `allowed`. So 0 there means never, 1 means `and`, and 2 means `or`.
        """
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
        tried = self._at_top(Operation(">", (holds, is_written)))
        return Operation("+", (Operation("*", (is_written, self.written)), tried))

    def dials(self, condition: Option) -> list[int]:
        """What the dials of `dialed` are set to, to play this condition."""
        assert isinstance(condition, Condition)
        dials = [0 if condition.never else 1 + condition.either, int(condition.written)]
        dials += [0] * len(self.tests)
        for test, number in condition.tests:
            dials[2 + test] = number + 1
        return dials


Choice: TypeAlias = AimChoice | KeyChoice
Way: TypeAlias = tuple[Option, ...]


def _with_all_kinds(foes: tuple[CombatantPlan, ...], fight: Fight) -> tuple[CombatantPlan, ...]:
    """The foes of a fight, and four of each kind that it names and they lack.

    A kind that is counted by a formula is lacking where the file's own way never comes to it.
    """
    present = {foe.name for foe in foes}
    return foes + 4 * tuple(foe for foe in fight.foes if foe.name not in present)


class Choices:
    """All the choices of one side. A way has their options in the same order."""

    def __init__(self, plan: Adventure, side: int) -> None:
        self.plan, self.side = plan, side
        cast = cast_of(plan)
        steps = [step for _, step in walk(plan.steps)]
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
            any(isinstance(step, Rest) and step.refresh for step in steps),
            sorted({tag for step in steps for tag in step.header.tags}),
        )
        self.pairs = sum(len(a) * len(b) for a, b in zip(heroes, foes, strict=True))
        self.may_aim_again = self.pairs <= FEW_PAIRS and max(map(len, ours), default=0) > 1
        # Each kind of choice, by its place in a way.
        self.aims = dict(enumerate(self._aims()))
        self.keys = dict(enumerate([*self._groups(), *self._forks()], len(self.aims)))
        self._all: list[Choice] = [*self.aims.values(), *self.keys.values()]
        self.as_written: Way = tuple(choice.as_written for choice in self._all)

    def __len__(self) -> int:
        return len(self._all)

    def __iter__(self) -> Iterator[Choice]:
        return iter(self._all)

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
            tuple([dial for c, o in zip(self._all, way, strict=True) for dial in c.dials(o)])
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
        forks = {choice.fork for choice in self.keys.values() if choice.fork is not None}
        return Rewriter(self.side, {}, {}, forks).plan(self.written_in(way))

    def _aims(self) -> list[AimChoice]:
        """Heroes choose name by name, unless a file couldn't tell them from others by that."""
        ours, theirs = self.table.ours, self.table.theirs
        if max(map(len, theirs), default=0) < 2:
            return []
        names = dict.fromkeys(who.name for side in ours for who in side)
        is_shared = any(who.name in names for side in theirs for who in side)
        summons = any(who.guest == "summoned" for side in ours for who in side)
        summons |= any(who.name not in names for who in combatants_of(self.plan, self.side))
        if self.side != HEROES or len(names) == 1 or is_shared or summons:
            return [AimChoice(None, self.may_aim_again)]
        return [AimChoice(name, self.may_aim_again) for name in names]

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
            if effect.prefer != 0 and not (effect.must or lent) and self.aims:
                yield choice("prefer", effect.prefer)
            imposed = lent or (bool(home.step) and effect.use_on == 1)
            if is_optional(effect, imposed, statuses, die):
                about = effect, list(owners.values()), self.table
                when, whom = conditions.tests_for_when(*about), conditions.tests_for_whom(*about)
                when = [t for t in when if not (home in theirs and names_target(t.formula))]
                yield choice(
                    "use_when", effect.use_when, when, is_action=effect.trigger == "action"
                )
                if (whom or effect.use_on != 1) and chooses_recipients(effect, statuses, die):
                    yield choice("use_on", effect.use_on, whom)

    def _forks(self) -> Iterator[KeyChoice]:
        for path, step in walk(self.plan.steps) if self.side == HEROES else ():
            if isinstance(step, Block) and step.key == "choose" and len(step.steps) > 1:
                tests = conditions.tests_for_fork(self.table)
                for number, option in enumerate(step.steps, 1):
                    # A step that may be shut can rank above two others: "this, or else that".
                    top = 2 if option.header.when != 1 and len(step.steps) > 2 else 1
                    written = option.header.prefer
                    if number > 1 or written != 0 or top > 1:  # The first wins a tie anyway.
                        yield KeyChoice((*path, number), "prefer", written, tests, top=top)
