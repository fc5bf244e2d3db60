"""The builds that `sim compare` tries, as seats, and the plans that they play."""

import math
from collections.abc import Sequence
from itertools import combinations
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
    from sim.scenario.cells import Cells

_NO_BUILDS = "there are no builds to compare; add builds: {for: varl, pick: 2, from: fighter}"


class Build(NamedTuple):
    name: str
    who: Combatant
    seat: CombatantPlan


class Lineup:
    """A build changes only the hero: foes that are `like` it, or copies of it, stay as they are."""

    def __init__(self, cells: "Cells") -> None:
        self.scenario, plan = cells.first
        if not isinstance(plan, Adventure | Task):
            raise ScenarioError("a pool has no builds; try a fight, an adventure or a task")
        if self.scenario.builds is None:
            raise ScenarioError(Problem(_NO_BUILDS, place=cells.tree.place))
        self.plan, self.asked, self.kind = plan, self.scenario.builds, self.scenario.kind
        self.planner = Planner(self.scenario, cells.memo, [])
        if all(seat.name != self.asked.who for seat in getattr(plan, "heroes", plan.seats)):
            raise self._error(f"{quoted(self.asked.who)} is not a hero of this {self.kind}", "for")
        self.hero = self.scenario.combatants[self.asked.who]
        self.opponents = self._opponents()
        self.specialties = [] if self.asked.named else self._specialties()
        self.builds = self._named() if self.asked.named else self._picked()
        self.planner.finish()

    def with_only(self, specialties: Sequence[str]) -> Build:
        who = self.hero.model_copy(update={"specialties": list(specialties)})
        return self._build(" + ".join(specialties), who, ("combatants", self.asked.who))

    def plans(self, build: Build) -> list[Adventure | Task]:
        if isinstance(self.plan, Task):
            return [self.plan._replace(who=build.seat)]
        heroes = [build.seat if seat.name == build.seat.name else seat for seat in self.plan.heroes]
        self.planner.check_strength(heroes, ("builds",))
        self.planner.finish()
        rulings = self.plan.rulings
        return [Adventure(rulings, tuple(heroes), steps) for steps in self.opponents.values()]

    def duel(self, build: Build, other: Build) -> Adventure:
        volleys = self.plan.fights[0].volleys if isinstance(self.plan, Adventure) else 0
        return Adventure(self.plan.rulings, (build.seat,), (Fight((other.seat,), volleys=volleys),))

    def idle(self, build: Build) -> dict[str, str]:
        return idle(build.who, build.seat, self.scenario, self.plans(build))

    def _opponents(self) -> dict[str, Any]:
        """The steps of each matchup, by name."""
        if self.asked.against and self.kind != "fight":
            raise self._error("only a fight can have its foes replaced", "against")
        if self.kind != "fight" or not isinstance(self.plan, Adventure):
            return {f"the {self.kind}": getattr(self.plan, "steps", ())}
        fight, opponents, at = self.plan.fights[0], {}, ("builds", "against")
        sides = [self.planner.side(side, (*at, k)) for k, side in enumerate(self.asked.against)]
        self.planner.finish()
        for foes in sides or [fight.foes]:
            if side_text(foes) in opponents:
                raise self._error(f"{quoted(side_text(foes))} is listed twice", "against")
            opponents[side_text(foes)] = (fight._replace(foes=foes),)
        return opponents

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
        if (builds := max(math.comb(count, pick), math.comb(count, 2))) > limits.BUILDS:
            raise self._error(f"{builds:,} builds or pairs is over the limit of {limits.BUILDS:,}")
        if self.hero.character_class is not None:
            self._check_legal(pick, self.hero.character_class)
        return [self.with_only(picked) for picked in combinations(self.specialties, pick)]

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
        if len(self.asked.named) > limits.BUILDS:
            raise self._error(f"over the limit of {limits.BUILDS:,} builds", "named")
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
