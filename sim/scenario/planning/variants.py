"""A cell's builds, or its parties, as named plans that meet the same dice."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations, combinations_with_replacement
from typing import TYPE_CHECKING, NamedTuple

from sim.engine.oracle.plan import Adventure, CombatantPlan, Fight, Task, side_of
from sim.engine.plans import Plan
from sim.errors import Problem, ScenarioError
from sim.scenario.planning.builds import Build, Lineup, distinct_labels, lineups_of
from sim.scenario.planning.combatants import specialties_of
from sim.scenario.planning.personae import PersonaLineup
from sim.scenario.planning.planner import Planner
from sim.scenario.schema.validation import Steps, problem_in
from sim.scenario.syntax import limits

if TYPE_CHECKING:
    from sim.scenario.cells import Cell, Cells

SECTIONS = ("builds", "parties")
_NO_PARTIES = "there are no parties to compare; add parties: {size: 4, from: [Varl, Odo, Wren]}"


class Variant(NamedTuple):
    """A build or a party. Its score is the mean over its opponents, in the best of its orders."""

    name: str
    orders: tuple[tuple[Plan, ...], ...]  # for each, a plan for each opponent
    parts: tuple[str, ...] = ()  # a build's specialties and traits, or a party's members
    hero: str | None = None  # whose build it is

    @property
    def plans(self) -> tuple[Plan, ...]:
        """In the listed order, which is the only one but under `order: best`."""
        return self.orders[0]


class Variants(NamedTuple):
    """All of one section."""

    section: str
    each: list[Variant]
    opponents: list[str]
    figure: str  # win or success
    planner: Planner

    @property
    def labels(self) -> list[str]:
        """Distinct names. Where several heroes have builds, each begins with its hero's."""
        if len({variant.hero for variant in self.each}) > 1:
            return [f"{variant.hero}: {variant.name}" for variant in self.each]
        return [variant.name for variant in self.each]

    def check(self, variant: Variant) -> None:
        """Raises ScenarioError if it can't be played. This traces plans that have powers."""
        check_plans(self.planner, (p for plans in variant.orders for p in plans), (self.section,))


def variants_of(cells: "Cells", cell: "Cell", section: str) -> Variants:
    """The cell's `builds` or `parties`. Each must still pass `Variants.check` before it plays."""
    planner = Planner(cell.scenario, cells.memo, [])
    if section == "parties":
        return Variants(
            section, _parties(cell, planner), [f"the {cell.scenario.kind}"], "win", planner
        )
    if not isinstance(cell.plan, Adventure | Task):
        personae = PersonaLineup(cell.scenario)
        each = [Variant(b.name, (tuple(personae.plans(b)),)) for b in personae.builds]
        return Variants(section, each, list(personae.opponents), "success", planner)
    lineups = lineups_of(cells, cell)
    figure = "success" if isinstance(cell.plan, Task) else "win"
    return Variants(section, variants_in(lineups), list(lineups[0].opponents), figure, planner)


def variants_in(lineups: Sequence[Lineup]) -> list[Variant]:
    """Raises ScenarioError if their orders make too many."""
    each = [variant_of(lineup, build) for lineup in lineups for build in lineup.builds]
    if (matchups := sum(len(v.orders) * len(v.plans) for v in each)) > limits.MATCHUPS:
        cause = f"with all orders, {matchups:,} matchups is over the limit of {limits.MATCHUPS:,}"
        raise ScenarioError(problem_in(lineups[0].scenario.tree, (), ("builds", "order"), cause))
    return each


def variant_of(lineup: Lineup, build: Build) -> Variant:
    orders = tuple(tuple(lineup.plans(ordered)) for ordered in lineup.orders(build))
    return Variant(build.name, orders, tuple(specialties_of(build.sheet)), lineup.name)


def check_plans(planner: Planner, plans: Iterable[Plan], at: Steps) -> None:
    """Raises ScenarioError if a plan that a study has put together can't be played."""
    for plan in plans:
        if isinstance(plan, Adventure):
            for side in (plan.heroes, *(fight.foes for fight in plan.fights)):
                planner.check_strength(side, at)
        elif isinstance(plan, Task):
            planner.check_strength([plan.who], at)
        planner.finish()
        if isinstance(plan, Adventure):
            planner.check(plan, at)


def with_party(plan: Adventure, members: Iterable[CombatantPlan]) -> Adventure:
    """These heroes in place of the plan's own. They are shuffled, so none is always first."""
    steps = tuple(
        step._replace(tactics=(step.tactics[0]._replace(shuffled=True), step.tactics[1]))
        if isinstance(step, Fight)
        else step
        for step in plan.steps
    )
    return plan._replace(heroes=side_of(members), steps=steps)


def planned(planner: Planner, names: Sequence[str]) -> dict[str, CombatantPlan]:
    """The plans of these combatants, by name."""
    sheets = planner.scenario.combatants
    plans = {name: planner.combatant(name, sheets[name], ("combatants", name)) for name in names}
    planner.finish()
    return {name: found[0] for name, found in plans.items()}


def group_text(names: Iterable[str]) -> str:
    """A party or a group of monsters: "Varl x2 + Odo"."""
    return " + ".join(name if n == 1 else f"{name} x{n}" for name, n in Counter(names).items())


def _parties(cell: "Cell", planner: Planner) -> list[Variant]:
    (scenario, plan), asked = cell, cell.scenario.parties

    def error(cause: str, *within: str) -> ScenarioError:
        return ScenarioError(problem_in(scenario.tree, (), ("parties", *within), cause))

    if asked is None:
        raise ScenarioError(Problem(_NO_PARTIES, place=scenario.tree.place))
    if not isinstance(plan, Adventure):
        raise error(
            f"a party takes the heroes' place in a fight or adventure, not a {scenario.kind}"
        )
    size, choices = asked.size, len(asked.members)
    count = math.comb(choices + size - 1 if asked.repeats else choices, size)
    if not count:
        raise error(f"cannot choose {size} from {choices} heroes without repeats", "size")
    if count > limits.BUILDS:
        raise error(f"{min(count, 10**30):,} parties is over the limit of {limits.BUILDS:,}")
    heroes = planned(planner, asked.members)
    choose = combinations_with_replacement if asked.repeats else combinations
    parties = list(choose(asked.members, size))
    return [
        Variant(name, ((with_party(plan, (heroes[member] for member in party)),),), party)
        for name, party in zip(distinct_labels(map(group_text, parties)), parties, strict=True)
    ]
