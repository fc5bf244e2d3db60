"""The builds that `sim compare` tries, as seats, and the plans that they play."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations, groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from sim.engine.oracle.plan import Adventure, CombatantPlan, Fight, Task
from sim.errors import Problem, ScenarioError, quoted
from sim.scenario.loading.resolving import inherit
from sim.scenario.planning.describe import side_text
from sim.scenario.planning.idle import idle
from sim.scenario.planning.planner import Planner
from sim.scenario.schema.definitions import Combatant, Specialties
from sim.scenario.schema.validation import Steps, problem_in, validate
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import match

if TYPE_CHECKING:
    from sim.scenario.cells import Cell, Cells

_NO_BUILDS = "there are no builds to compare; add builds: {for: varl, pick: 2, from: fighter}"


class Build(NamedTuple):
    """One way to make the hero."""

    name: str
    who: Combatant
    seat: CombatantPlan


class Lineup:
    """The builds and their opponents. Making it validates all that `sim compare` will play.

    A build changes only the hero: foes that are `like` it, or copies of it, stay as they are.
    """

    def __init__(self, cells: "Cells", cell: "Cell | None" = None) -> None:
        self.scenario, plan = cell or cells.first
        assert isinstance(plan, Adventure | Task), "a persona's builds make a PersonaLineup"
        if self.scenario.builds is None:
            raise ScenarioError(Problem(_NO_BUILDS, place=cells.tree.place))
        self.plan, self.asked, self.kind = plan, self.scenario.builds, self.scenario.kind
        if self.asked.spend is not None or self.asked.ranges:
            raise self._error("spend and among are for a persona, in a pool or an action")
        self.planner = Planner(self.scenario, cells.memo, [])
        if all(seat.name != self.asked.who for seat in getattr(plan, "heroes", plan.seats)):
            raise self._error(f"{quoted(self.asked.who)} is not a hero of this {self.kind}", "for")
        self.hero = self.scenario.combatants[self.asked.who]
        self.opponents = self._opponents()
        self.specialties = [] if self.asked.named else self._specialties()
        self.builds = self._named() if self.asked.named else self._picked()
        self.yardsticks = self._yardsticks()
        for build in (*self.builds, *self.yardsticks):
            self.planner.check_strength(self._heroes(build), ("builds",))
        self.planner.finish()

    def with_only(self, specialties: Sequence[str]) -> Build:
        """The hero with these specialties in place of its own."""
        who = self.hero.model_copy(update={"specialties": list(specialties)})
        return self._build(" + ".join(specialties), who, ("combatants", self.asked.who))

    def plans(self, build: Build) -> list[Adventure | Task]:
        """What the build plays against each opponent."""
        if isinstance(self.plan, Task):
            return [self.plan._replace(who=build.seat)]
        rulings, heroes = self.plan.rulings, tuple(self._heroes(build))
        return [Adventure(rulings, heroes, steps) for steps in self.opponents.values()]

    def duel(self, build: Build, other: Build) -> Adventure:
        volleys = self.plan.fights[0].volleys if isinstance(self.plan, Adventure) else 0
        return Adventure(self.plan.rulings, (build.seat,), (Fight((other.seat,), volleys=volleys),))

    def idle(self, build: Build) -> dict[str, str]:
        """The build's specialties that act against no opponent, and why."""
        return idle(build.who, build.seat, self.scenario, self.plans(build))

    def _heroes(self, build: Build) -> list[CombatantPlan]:
        if isinstance(self.plan, Task):
            return [build.seat]
        return [build.seat if seat.name == build.seat.name else seat for seat in self.plan.heroes]

    def _yardsticks(self) -> list[Build]:
        """What builds are measured by: the hero with no specialty, each alone, and each pair.

        Named builds inherit the hero's specialties, so there the last is the hero as written.
        """
        picks = [picked for size in range(3) for picked in combinations(self.specialties, size)]
        if self.asked.named and self.hero.specialties:
            picks.append(tuple(self.hero.specialties))
        return [self.with_only(picked) for picked in picks]

    def _check_size(self, builds: int, what: str, *within: str) -> None:
        opponents = len(self.opponents)
        if builds > limits.BUILDS:
            raise self._error(f"{builds:,} {what} is over the limit of {limits.BUILDS:,}", *within)
        most = min(limits.MATCHUPS // builds, limits.BUILD_PAIRS // builds**2)
        if opponents > most:
            cause = f"{opponents:,} opponents is over the limit of {most:,} for {builds:,} {what}"
            raise self._error(cause, "against")

    def _opponents(self) -> dict[str, Any]:
        """The steps of each matchup, by name."""
        if self.asked.against and self.kind != "fight":
            raise self._error("only a fight can have its foes replaced", "against")
        if self.kind != "fight" or not isinstance(self.plan, Adventure):
            return {f"the {self.kind}": getattr(self.plan, "steps", ())}
        fight, at = self.plan.fights[0], ("builds", "against")
        sides = [self.planner.side(side, (*at, k)) for k, side in enumerate(self.asked.against)]
        self.planner.finish()
        sides = sides or [fight.foes]
        for foes, count in Counter(sides).items():
            if count > 1:
                raise self._error(f"{quoted(side_text(foes))} is listed twice", "against")
        steps = ((fight._replace(foes=foes),) for foes in sides)
        return dict(zip(_side_labels(sides), steps, strict=True))

    def _specialties(self) -> list[str]:
        among, classes = self.asked.among, self.scenario.classes
        if not among and self.hero.character_class is None:
            raise self._error(f"say `from` what to pick: {quoted(self.asked.who)} has no class")
        among = among or [str(self.hero.character_class)]
        if len(among) == 1 and (name := match(among[0], classes)):
            return classes[name]
        raw = self.scenario.tree["builds"]
        listed = raw[match("from", raw)]
        return list(validate(Specialties, listed, ("builds", "from"), self.scenario.known))

    def _picked(self) -> list[Build]:
        pick, count = self.asked.pick or self.scenario.rules.max_specialties, len(self.specialties)
        if not 1 <= pick <= count:
            raise self._error(f"cannot pick {pick} from {count} specialties", "pick")
        self._check_size(max(math.comb(count, pick), math.comb(count, 2)), "builds or pairs")
        if self.hero.character_class is not None:
            self._check_legal(pick, self.hero.character_class)
        builds = [self.with_only(picked) for picked in combinations(self.specialties, pick)]
        names = distinct_labels(build.name for build in builds)
        return [build._replace(name=name) for build, name in zip(builds, names, strict=True)]

    def _check_legal(self, pick: int, character_class: str) -> None:
        if pick > (most := self.scenario.rules.max_specialties):
            cause = f"with a class it may take {most} specialties; see rules.max_specialties"
            raise self._error(cause, "pick")
        for name in self.specialties:
            if name not in self.scenario.classes[character_class]:
                cause = f"{quoted(name)} is not a specialty of the class {quoted(character_class)}"
                raise self._error(cause, "from")

    def _named(self) -> list[Build]:
        if self.asked.pick is not None or self.asked.among is not None:
            raise self._error("give named builds, or pick and from, but not both", "named")
        self._check_size(len(self.asked.named), "builds", "named")
        builds, base = [], self.scenario.tree["combatants"][self.asked.who]
        for name, changes in self.asked.named.items():
            at = ("builds", "named", name)
            if "like" in Combatant.tidy(changes):
                raise self._error("a build changes the hero, so it can't have `like`", *at[1:])
            try:
                who = validate(Combatant, inherit(changes or {}, base), at, self.scenario.known)
                self.planner.check_class(who, at)
                builds.append(self._build(name, who, at))
            except ScenarioError as error:
                self.planner.problems += error.problems
        return builds

    def _build(self, name: str, who: Combatant, at: Steps) -> Build:
        seats = self.planner.seat(self.asked.who, who, at)
        if not seats:
            self.planner.finish()
        return Build(name, who, seats[0])

    def _error(self, cause: str, *within: str) -> ScenarioError:
        return ScenarioError(problem_in(self.scenario.tree, (), ("builds", *within), cause))


def _side_labels(sides: Sequence[tuple[CombatantPlan, ...]]) -> list[str]:
    """Sides that have the same members are told apart by spelling out their order."""
    texts = [side_text(side) for side in sides]
    uses = Counter(texts)
    return distinct_labels(
        text if uses[text] == 1 else " then ".join(side_text(list(run)) for _, run in groupby(side))
        for side, text in zip(sides, texts, strict=True)
    )


def distinct_labels(labels: Iterable[str]) -> list[str]:
    """The labels, with (2), (3) and so on after any that has been used already."""
    taken: dict[str, None] = {}
    for label in labels:
        free, number = label, 1
        while free in taken:
            number += 1
            free = f"{label} ({number})"
        taken[free] = None
    return list(taken)
