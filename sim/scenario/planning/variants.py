"""Variants: a cell's builds or its parties, as named plans against the same opponents."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations, combinations_with_replacement
from typing import TYPE_CHECKING, NamedTuple

from sim.engine.oracle.plan import Adventure, Block, CombatantPlan, Fight, Step, Task, side_of
from sim.engine.plans import Plan
from sim.errors import ScenarioError
from sim.scenario.loading.resolving import Scenario
from sim.scenario.planning.builds import Build, Lineup, distinct_labels, lineups_of
from sim.scenario.planning.combatants import specialties_of
from sim.scenario.planning.personae import PersonaLineup
from sim.scenario.planning.planner import Planner
from sim.scenario.schema.studies import AS_WRITTEN, BEST, CARELESS, heroes_level
from sim.scenario.syntax import limits

if TYPE_CHECKING:
    from sim.scenario.cells import Cell, Cells

SECTIONS = {"builds": "build", "parties": "party"}  # each with the word for one of its variants
LEVEL_WORDS = {CARELESS: "carelessly", AS_WRITTEN: "as written", BEST: "at best"}
_NO_PARTIES = "there are no parties to compare; add parties: {size: 4, from: [Varl, Odo, Wren]}"


class Levels(NamedTuple):
    """How well each side plays."""

    heroes: str = AS_WRITTEN
    foes: str = AS_WRITTEN

    @classmethod
    def of(cls, scenario: Scenario, is_build: bool = False) -> "Levels":
        """The levels that the scenario asks for. `is_build` is true for a party too."""
        return cls(heroes_level(scenario.play, is_build), scenario.play.foes)

    def __str__(self) -> str:
        heroes, foes = (LEVEL_WORDS[level] for level in self)
        return heroes if self.foes == AS_WRITTEN else f"{heroes}, against foes who play {foes}"


class Variant(NamedTuple):
    """A build, a party or a question. Its score is the mean over its opponents."""

    name: str
    plans: tuple[Plan, ...]  # one for each opponent
    levels: Levels  # at which it is to be played
    parts: tuple[str, ...] = ()  # a build's specialties and traits, or a party's members
    build: Build | None = None  # if it is a hero's
    reordered: tuple["Variant", ...] = ()  # under `order: best`, the build in its other orders
    written: tuple[Plan, ...] = ()  # once `plans` are at their levels, what they were before

    @property
    def hero(self) -> str | None:
        return self.build.plan.name if self.build else None

    @property
    def all_plans(self) -> list[Plan]:
        return [plan for order in (self, *self.reordered) for plan in order.plans]


class Variants(NamedTuple):
    """The variants of one section. `as_played` makes them ready to play."""

    section: str | None  # None for the file's own question
    each: list[Variant]
    opponents: list[str]
    planner: Planner
    where: str = ""  # the end of an error about them, which names their cell or setting

    @property
    def figure(self) -> str:
        """What builds and parties are ranked by."""
        return "win" if self.planner.scenario.kind in ("fight", "adventure") else "success"

    @property
    def labels(self) -> list[str]:
        """Distinct names. Where several heroes have builds, each begins with its hero's name."""
        if len({variant.hero for variant in self.each}) > 1:
            return [f"{variant.hero}: {variant.name}" for variant in self.each]
        return [variant.name for variant in self.each]

    def check(self, variant: Variant) -> None:
        """Raises ScenarioError if it can't be played. This traces plans that have powers."""
        try:
            check_plans(self.planner, variant.all_plans, self.section or self.planner.scenario.kind)
        except ScenarioError as error:
            raise ending_with(error, self.where) from None


def ending_with(error: ScenarioError, where: str) -> ScenarioError:
    """The error, with these words after each of its causes."""
    return ScenarioError(*(each._replace(cause=each.cause + where) for each in error.problems))


def variants_of(cells: "Cells", cell: "Cell", section: str | None) -> Variants:
    """The cell's `builds` or `parties`. Without a section, its question is the only variant."""
    planner, kind = Planner(cell.scenario, cells.memo, []), cell.scenario.kind
    if section != "builds":
        question = Variant("", (cell.plan,), Levels.of(cell.scenario))
        each = _parties(cell, planner) if section else [question]
        return Variants(section, each, [f"the {kind}"], planner)
    if isinstance(cell.plan, Adventure | Task):
        return builds_of(lineups_of(cells, cell))
    personae = PersonaLineup(cell.scenario)
    levels = Levels.of(cell.scenario, is_build=True)
    each = [Variant(build.name, tuple(personae.plans(build)), levels) for build in personae.builds]
    return Variants(section, each, list(personae.opponents), planner)


def with_heroes_at(level: str, cells: "Cells", cell: "Cell") -> "Cell":
    """The cell as it would be if its `play` gave the heroes this level."""
    scenario = cell.scenario._replace(play=cell.scenario.play.model_copy(update={"heroes": level}))
    return cell._replace(scenario=scenario, plan=Planner(scenario, cells.memo, []).plan())


def builds_of(lineups: Sequence[Lineup]) -> Variants:
    """The heroes' builds. Raises ScenarioError if all their orders make too many matchups."""
    each = [hero_variant(lineup, build) for lineup in lineups for build in lineup.builds]
    if (matchups := sum(len(variant.all_plans) for variant in each)) > limits.MATCHUPS:
        cause = f"with all orders, {matchups:,} matchups is over the limit of {limits.MATCHUPS:,}"
        raise lineups[0].scenario.error(("builds", "order"), cause)
    return Variants("builds", each, list(lineups[0].opponents), lineups[0].planner)


def hero_variant(lineup: Lineup, build: Build) -> Variant:
    levels = Levels.of(lineup.scenario, is_build=True)
    listed, *others = (
        Variant(
            each.name, tuple(lineup.plans(each)), levels, tuple(specialties_of(each.sheet)), each
        )
        for each in (build, *lineup.other_orders(build))
    )
    return listed._replace(reordered=tuple(others))


def check_plans(planner: Planner, plans: Iterable[Plan], section: str) -> None:
    """Raises ScenarioError if a plan that a study has put together can't be played."""
    at = (section,)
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
    return plan._replace(heroes=side_of(members), steps=tuple(map(_shuffled, plan.steps)))


def _shuffled(step: Step) -> Step:
    if isinstance(step, Fight):
        return step._replace(tactics=(step.tactics[0]._replace(shuffled=True), step.tactics[1]))
    if isinstance(step, Block):
        return step._replace(steps=tuple(map(_shuffled, step.steps)))
    return step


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
    if asked is None:
        raise ScenarioError.at(scenario.tree.place, _NO_PARTIES)
    if not isinstance(plan, Adventure):
        cause = f"a party takes the heroes' place in a fight or adventure, not a {scenario.kind}"
        raise scenario.error(("parties",), cause)
    size, choices = asked.size, len(asked.members)
    count = math.comb(choices + size - 1 if asked.repeats else choices, size)
    if not count:
        cause = f"cannot choose {size} from {choices} heroes without repeats"
        raise scenario.error(("parties", "size"), cause)
    if count > limits.BUILDS:
        cause = f"{min(count, 10**30):,} parties is over the limit of {limits.BUILDS:,}"
        raise scenario.error(("parties",), cause)
    planner = Planner(scenario, planner.memo, [], size)
    plan, heroes = planner.question(), planned(planner, asked.members)
    assert isinstance(plan, Adventure)
    choose = combinations_with_replacement if asked.repeats else combinations
    parties, levels = list(choose(asked.members, size)), Levels.of(scenario, is_build=True)
    return [
        Variant(name, (with_party(plan, (heroes[member] for member in party)),), levels, party)
        for name, party in zip(distinct_labels(map(group_text, parties)), parties, strict=True)
    ]
