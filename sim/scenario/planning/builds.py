"""The builds that `sim compare` tries, and the plans that they play."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import combinations, groupby, permutations
from typing import TYPE_CHECKING, NamedTuple

from sim.engine.oracle.plan import (
    Adventure,
    CombatantPlan,
    Effect,
    Fight,
    Step,
    Task,
    rivals_counter,
    side_of,
)
from sim.errors import ScenarioError, quoted
from sim.scenario.loading.inheritance import inherit
from sim.scenario.loading.resolving import Scenario
from sim.scenario.planning.combatants import CONDITIONS_AND_LIMITS, is_part_of
from sim.scenario.planning.describe import side_text
from sim.scenario.planning.effects import keys_set
from sim.scenario.planning.idle import idle
from sim.scenario.planning.planner import Planner
from sim.scenario.schema.definitions import Combatant, Specialties
from sim.scenario.schema.studies import Builds
from sim.scenario.schema.validation import Steps, validate
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import match
from sim.scenario.syntax.yaml_tree import value_of

if TYPE_CHECKING:
    from sim.scenario.cells import Cell, Cells

MOST_RIVALS = 6  # specialties of one build whose order could matter, which makes 720 orders
# The keys of an effect that are known to do the same wherever it comes in its owner's list.
_ANY_ORDER = {
    *CONDITIONS_AND_LIMITS,
    *("per_turn", "bonus_dice", "armor", "reroll", "explode", "ignore_wounds", "cannot_act"),
    *("hidden", "threat", "prefer", "deals", "pierce", "targets"),
}
_NO_BUILDS = "there are no builds to compare; add builds: {for: varl, pick: 2, from: fighter}"


class Build(NamedTuple):
    """One way to make the hero."""

    name: str
    sheet: Combatant
    plan: CombatantPlan


def lineups_of(cells: "Cells", cell: "Cell | None" = None) -> list["Lineup"]:
    """One for each hero in `builds.for`."""
    first = Lineup(cells, cell)
    lineups = [first, *(Lineup(cells, cell, name) for name in first.asked.heroes[1:])]
    first.check_size(sum(len(lineup.builds) for lineup in lineups), "builds", "for")
    return lineups


class Lineup:
    """One hero's builds, and their opponents.

    A build changes only the hero: foes that are `like` it, or copies of it, stay as they are.
    """

    def __init__(self, cells: "Cells", cell: "Cell | None" = None, name: str | None = None) -> None:
        """`name` is that of a hero in `builds.for`, by default the first."""
        self.scenario, plan = cell or cells.first
        assert isinstance(plan, Adventure | Task), "a persona's builds make a PersonaLineup"
        if self.scenario.builds is None:
            raise ScenarioError.at(cells.tree.place, _NO_BUILDS)
        self.asked: Builds = self.scenario.builds
        self.plan, self.kind = plan, self.scenario.kind
        if self.asked.spend is not None or self.asked.ranges:
            raise self._error("spend and among are for a persona, in a pool or an action")
        self.planner = Planner(self.scenario, cells.memo, [])
        self.name = name or self.asked.heroes[0]
        heroes = plan.heroes if isinstance(plan, Adventure) else [plan.who]
        if not any(map(self._is_the_hero, heroes)):
            raise self._error(f"{quoted(self.name)} is not a hero of this {self.kind}", "for")
        self.hero = self.scenario.combatants[self.name]
        self.opponents = self._opponents()
        self.specialties = [] if self.asked.named else self._specialties()
        self.builds = self._named() if self.asked.named else self._picked()
        self.planner.finish()

    @cached_property
    def yardsticks(self) -> list[Build]:
        """What builds are measured by: the hero with no specialty, with each, and with each pair.

        Named builds inherit the hero's specialties, so then the last is the hero as written.
        """
        picks = [picked for size in range(3) for picked in combinations(self.specialties, size)]
        picks = [picked for picked in picks if not self._forbidden(picked)]
        if self.asked.named and self.hero.specialties:
            picks.append(tuple(self.hero.specialties))
        return [self.with_only(picked) for picked in picks]

    def with_only(self, specialties: Sequence[str]) -> Build:
        """The hero with these specialties in place of its own. Its traits stay."""
        sheet = self.hero.model_copy(update={"specialties": list(specialties)})
        return self._build(" + ".join(specialties), sheet, ("combatants", self.name))

    def plans(self, build: Build) -> list[Adventure | Task]:
        """What the build plays against each opponent."""
        if isinstance(self.plan, Task):
            return [self.plan._replace(who=build.plan)]
        heroes = side_of(build.plan if self._is_the_hero(who) else who for who in self.plan.heroes)
        return [self.plan._replace(heroes=heroes, steps=steps) for steps in self.opponents.values()]

    def other_orders(self, build: Build) -> list[Build]:
        """Under `order: best`, the build in each other order of specialties that could matter."""
        if self.asked.order == "listed":
            return []
        rivals = self.rivals(build)
        if (count := len({name for pair in rivals for name in pair})) > MOST_RIVALS:
            cause = f"in {quoted(build.name)}, the order of {count} specialties could matter"
            raise self._error(f"{cause}, which is over the limit of {MOST_RIVALS}", "order")
        return [
            self._build(
                build.name if self.asked.named else " + ".join(order),
                build.sheet.model_copy(update={"specialties": order}),
                ("builds",),
            )
            for order in _orders_that_differ(build.sheet.specialties, rivals)[1:]
        ]

    def rivals(self, build: Build) -> list[tuple[str, str]]:
        """The pairs of the build's specialties for which it could matter which comes first."""
        names, definitions = build.sheet.specialties, self.scenario.specialties
        effects = {name: [e for e in build.plan.effects if is_part_of(e, name)] for name in names}
        calls = {name for name in names if any(group.companion for group in definitions[name])}
        return [
            (one, other)
            for one, other in combinations(names, 2)
            if (build.plan.companions and {one, other} <= calls)
            or any(_compete(a, b) for a in effects[one] for b in effects[other])
        ]

    def duel(self, build: Build, other: Build) -> Adventure:
        """One build against the other, each with its companions."""
        assert isinstance(self.plan, Adventure)
        rivals = tuple(who._replace(is_rival=True) for who in side_of([other.plan]))
        fight = Fight(rivals, volleys=self.plan.fights[0].volleys)
        theirs = tuple((rivals_counter(name), start) for name, start in self.plan.counters)
        counters = (*self.plan.counters, *theirs)
        return Adventure(self.plan.rulings, side_of([build.plan]), (fight,), counters)

    def idle(self, build: Build, plans: Sequence[Adventure | Task]) -> dict[str, str]:
        """The build's specialties that act in none of these plans, each with the reason."""
        reasons = idle(build.sheet, build.plan, self.scenario, plans)
        return {name: why for name, why in reasons.items() if name in build.sheet.specialties}

    def acting_last(self, build: Build) -> list[str]:
        """In a lone fight, the build's specialties that act only after it."""
        return [
            name
            for name in build.sheet.specialties
            if self.kind == "fight"
            and all(group.trigger == "after_fight" for group in self.scenario.specialties[name])
        ]

    def switched_off(self, plan: Adventure, specialty: str) -> Adventure:
        """The plan with one specialty of the hero never active. All else meets the same dice."""

        def without(who: CombatantPlan) -> CombatantPlan:
            effects = (e._replace(when=0) if is_part_of(e, specialty) else e for e in who.effects)
            return who._replace(effects=tuple(effects)) if self._is_the_hero(who) else who

        return plan._replace(heroes=tuple(map(without, plan.heroes)))

    def check_size(self, builds: int, what: str, *within: str) -> None:
        """Raises ScenarioError, at this path in `builds`, if so many are over the limits."""
        if builds > limits.BUILDS:
            raise self._error(f"{builds:,} {what} is over the limit of {limits.BUILDS:,}", *within)
        check_opponents(self.scenario, len(self.opponents), builds, what)

    def _is_the_hero(self, who: CombatantPlan) -> bool:
        return who.name == self.name and not who.is_companion

    def _forbidden(self, specialties: Iterable[str]) -> list[str] | None:
        """The first list in `never` that these specialties and the hero's traits complete."""
        held = {*specialties, *self.hero.traits}
        return next((names for names in self.asked.never if held.issuperset(names)), None)

    def _opponents(self) -> dict[str, tuple[Step, ...]]:
        """The steps that are played against each opponent, by its name."""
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
        """The specialties to pick from. The hero's traits are left out, as it has them anyway."""
        names = [name for name in self._offered() if name not in self.hero.traits]
        if len(self.asked.heroes) > 1 and self.hero.character_class is not None:
            names = [n for n in names if n in self.scenario.classes[self.hero.character_class]]
        return [name for name in names if not self._forbidden([name])]

    def _offered(self) -> list[str]:
        among, classes = self.asked.among, self.scenario.classes
        if not among and self.hero.character_class is None:
            raise self._error(f"say `from` what to pick: {quoted(self.name)} has no class")
        among = among or [str(self.hero.character_class)]
        if len(among) == 1 and (name := match(among[0], classes)):
            return classes[name]
        listed = value_of(self.scenario.tree["builds"], "from")
        return list(validate(Specialties, listed, ("builds", "from"), self.scenario.known))

    def _picked(self) -> list[Build]:
        most, count = self.planner.most_specialties(self.hero), len(self.specialties)
        pick = self.asked.pick or most
        if not 1 <= pick <= count:
            whose = f" that {quoted(self.name)} may take" if len(self.asked.heroes) > 1 else ""
            raise self._error(f"cannot pick {pick} from {count} specialties{whose}", "pick")
        self.check_size(max(math.comb(count, pick), math.comb(count, 2)), "builds or pairs")
        if self.hero.character_class is not None:
            self._check_legal(pick, most, self.hero.character_class)
        picks = (p for p in combinations(self.specialties, pick) if not self._forbidden(p))
        if not (builds := [self.with_only(picked) for picked in picks]):
            raise self._error(f"this rules out every build of {quoted(self.name)}", "never")
        names = distinct_labels(build.name for build in builds)
        return [build._replace(name=name) for build, name in zip(builds, names, strict=True)]

    def _check_legal(self, pick: int, most: int, character_class: str) -> None:
        if pick > most:
            limit = "rules." if self.hero.max_specialties is None else "its "
            cause = f"with a class it may take {most} specialties; see {limit}max_specialties"
            raise self._error(cause, "pick")
        for name in self.specialties:
            if name not in self.scenario.classes[character_class]:
                cause = f"{quoted(name)} is not a specialty of the class {quoted(character_class)}"
                raise self._error(cause, "from")

    def _named(self) -> list[Build]:
        if self.asked.pick is not None or self.asked.among is not None:
            raise self._error("give named builds, or pick and from, but not both", "named")
        self.check_size(len(self.asked.named), "builds", "named")
        builds, base = [], self.scenario.tree["combatants"][self.name]
        for name, changes in self.asked.named.items():
            at = ("builds", "named", name)
            if "like" in Combatant.tidy(changes):
                raise self._error("a build changes the hero, so it can't have `like`", *at[1:])
            try:
                sheet = validate(Combatant, inherit(changes or {}, base), at, self.scenario.known)
                self.planner.check_class(sheet, at)
                if together := self._forbidden([*sheet.specialties, *sheet.traits]):
                    cause = f"`never` rules out {' + '.join(together)}, which this build holds"
                    raise self._error(cause, *at[1:])
                builds.append(self._build(name, sheet, at))
            except ScenarioError as error:
                self.planner.problems += error.problems
        return builds

    def _build(self, name: str, sheet: Combatant, at: Steps) -> Build:
        planned = self.planner.combatant(self.name, sheet, at)
        if not planned:
            self.planner.finish()
        return Build(name, sheet, planned[0])

    def _error(self, cause: str, *within: str) -> ScenarioError:
        return self.scenario.error(("builds", *within), cause)


def check_opponents(scenario: Scenario, opponents: int, builds: int, what: str) -> None:
    """Raises ScenarioError if there are too many opponents for so many builds."""
    most = min(limits.MATCHUPS // builds, limits.BUILD_PAIRS // builds**2)
    if opponents > most:
        cause = f"{opponents:,} opponents is over the limit of {most:,} for {builds:,} {what}"
        raise scenario.error(("builds", "against"), cause)


def _compete(one: Effect, other: Effect) -> bool:
    """Whether it could matter which of two effects comes first. In doubt, it could."""
    if (one.task is None) != (other.task is None):
        return False
    ours, theirs = _claims(one), _claims(other)
    if one.wild is not None and one.wild == other.wild and one.uses is other.uses is None:
        ours.discard("wilds")  # Whichever takes a wild, it comes to the same.
    return bool(ours & theirs) or "anything" in ours | theirs


def _claims(effect: Effect) -> set[Hashable]:
    """What the effect takes that another effect of its owner could take first."""
    claims: set[Hashable] = {("face", number) for number, _ in effect.faces}
    claims |= {"wilds"} if effect.takes_wilds else set()
    claims |= {"powers"} if effect.power else set()
    unknown = keys_set(effect) - _ANY_ORDER - {"faces", "wild", "power"}
    return claims | {"anything"} if unknown else claims


def _orders_that_differ(
    specialties: Sequence[str], rivals: Sequence[tuple[str, str]]
) -> list[list[str]]:
    """One order for each way that the rivals can stand to each other. The listed one is first."""
    places = [k for k, name in enumerate(specialties) if any(name in pair for pair in rivals)]
    found: dict[tuple[bool, ...], list[str]] = {}
    for moved in permutations(specialties[k] for k in places):
        at = dict(zip(places, moved, strict=True))
        order = [at.get(k, name) for k, name in enumerate(specialties)]
        found.setdefault(tuple(order.index(a) < order.index(b) for a, b in rivals), order)
    return list(found.values())


def _side_labels(sides: Sequence[tuple[CombatantPlan, ...]]) -> list[str]:
    """A name for each side. Those with the same members get their order spelled out."""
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
