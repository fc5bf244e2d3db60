"""From a validated scenario to the engine's plan."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from sim.engine.oracle import plan as oracle
from sim.engine.oracle.plan import CombatantPlan
from sim.engine.oracle.vocabulary import NAMES
from sim.engine.plans import Plan
from sim.errors import Problem, ScenarioError, quoted
from sim.scenario.loading.paths import Memo
from sim.scenario.loading.reads import EVERYBODY, Part, ReadLog, copy_of
from sim.scenario.loading.resolving import Scenario
from sim.scenario.planning.checking import faults_of, faults_of_side
from sim.scenario.planning.combatants import CombatantPlanner, specialties_of, task_tags
from sim.scenario.planning.effects import Challenge, PlanningError, face_of
from sim.scenario.planning.kannagara import KannagaraPlanner
from sim.scenario.planning.steps import StepPlanner
from sim.scenario.schema import questions
from sim.scenario.schema.definitions import Combatant, Rules
from sim.scenario.schema.rosters import head_counts
from sim.scenario.schema.sites import Site
from sim.scenario.schema.studies import Play, heroes_level
from sim.scenario.schema.validation import Steps
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold, match

Side = list[dict[str, Any]]
_SIDES = {"heroes": oracle.HEROES, "foes": oracle.FOES}
_DEFINITIONS = ("rules", "define", "specialties", "statuses")
_VERSIONS_KEPT = 16  # of one combatant's plan


class _Planned(NamedTuple):
    """A combatant's plan, as the memo keeps it."""

    plan: CombatantPlan | None
    read: Part
    sources: Mapping[Steps, object]  # the definitions that it was planned from

    def is_current(self, scenario: Scenario) -> bool:
        """Whether the scenario has the same definitions. Only rulings are compared by value."""
        pairs = ((path, _entry(scenario, path), was) for path, was in self.sources.items())
        return all(now is was or (path[0] == "rules" and now == was) for path, now, was in pairs)


def _entry(scenario: Scenario, path: Steps) -> object:
    """A whole section, or one of its entries."""
    section = getattr(scenario, str(path[0]))
    if not path[1:]:
        return section
    return getattr(section, str(path[1])) if path[0] == "rules" else section.get(path[1])


class Planner:
    """Makes plans, and notes in `scenario.reads` which settings it read for each part of them.

    It plans what it can of a scenario that has problems, so as to find the rest of them.
    """

    def __init__(
        self, scenario: Scenario, memo: Memo, problems: list[Problem], party_size: int | None = None
    ) -> None:
        """A study that puts in a party of its own gives its `party_size`, for formulas to see."""
        self._party_size = party_size
        self.scenario, self.memo, self.problems = scenario, memo, problems
        self._reads = scenario.reads
        self._rules = self._reads.watch(scenario.rules, "rules")
        self._asked: Any = self._reads.watch(scenario.question, scenario.kind)

    def plan(self) -> Plan:
        """Raises ScenarioError with all the problems, if there are any."""
        plan = self.question()
        if isinstance(plan, oracle.Adventure):
            self.check(plan, (self.scenario.kind,))
        return plan

    def question(self) -> Plan:
        """As `plan`, for a study that will change the plan before it checks it as a whole."""
        plan = None
        try:
            if self.scenario.rules is not None:
                for name, who in self.scenario.combatants.items():
                    if who.character_class is not None:
                        self.check_class(who, ("combatants", name))
                plan = self._question()
        except PlanningError as error:
            self._complain(*error.args)
        self.finish()
        assert plan is not None
        return plan

    def finish(self) -> None:
        """Raises ScenarioError if there have been any problems."""
        if self.problems:
            raise ScenarioError(*_in_file_order(self.problems))

    def check(self, plan: oracle.Adventure | oracle.Task, at: Steps) -> None:
        """Raises ScenarioError if the plan can't be played, though each of its parts is right."""
        for source, cause in faults_of(plan):
            section = "specialties" if source in self.scenario.specialties else "statuses"
            if source and source in getattr(self.scenario, section):
                self._complain((section, source), cause)
            else:
                self._complain(at, f"in {source}, {cause}" if source else cause)
        self.finish()

    def check_class(self, who: Combatant, at: Steps) -> None:
        """Complain unless its class allows its specialties."""
        with self._reads.part() as part:
            part.owner = "a check, which goes into no plan"
            self._check_class(self._reads.watch(who, *at), at)

    def _check_class(self, who: Combatant, at: Steps) -> None:
        classes = self._reads.watch(self.scenario.classes, "classes")
        allowed = classes.get(who.character_class or "")
        if allowed is None:
            return
        if len(who.specialties) > (most := self.most_specialties(who)):
            ruling = "rules." if who.max_specialties is None else "its "
            cause = f"with a class it may take {most} specialties, not {len(who.specialties)}"
            self._complain((*at, "specialties"), f"{cause}; see {ruling}max_specialties")
        for item, name in enumerate(who.specialties):
            if name not in allowed:
                cause = f"is not a specialty of the class {quoted(who.character_class)}"
                self._complain((*at, "specialties", item), f"{quoted(name)} {cause}")

    def most_specialties(self, who: Combatant) -> int:
        own = who.max_specialties
        return self._rules.max_specialties if own is None else self._shared.number(own, ())

    def combatant(self, name: str, who: Combatant | None, at: Steps) -> list[CombatantPlan]:
        """Its plan, which holds its companions; or nothing, if it needs what has a problem."""
        with self._reads.part() as part:
            if at != ("combatants", name):  # A build changes the hero by keys of its own.
                self._reads.note(*at)
            plan = self._alone(name, who, at)
            if plan is None or who is None:
                return []
            if companions := self._companions(name, who, at):
                plan = plan._replace(companions=companions)
            # Companions move all who follow them to other places in their side.
            part.owner, part.examined = plan, bool(companions)
        return [plan]

    def side(
        self, side: Side, at: Steps, site: Site = questions.OUTSIDE_TURNS
    ) -> tuple[CombatantPlan, ...]:
        """The plans of a side. A member whose count is a formula is there once, with it."""
        members: list[CombatantPlan] = []
        try:
            counts = self._shared.formulas(head_counts(side, site), at)
        except PlanningError as error:
            self._complain(*error.args)
            return ()
        for (_, name), count in counts.items():
            if not isinstance(count, int) or count > 0:
                who = self.scenario.combatants.get(str(name))
                plans = self.combatant(str(name), who, ("combatants", name))
                if isinstance(count, int):
                    members += plans * min(count, limits.COMBATANTS + 1)
                else:
                    members += [plan._replace(count=count) for plan in plans]
        everyone = oracle.side_of(members)
        self.check_strength(everyone, at)
        return everyone

    def check_strength(self, side: Sequence[CombatantPlan], at: Steps) -> None:
        for cause in faults_of_side(side, self.memo(_die, self._rules.faces)) if side else ():
            self._complain(at, cause)

    @cached_property
    def challenge(self) -> Challenge:
        """This notes the settings that it reads, except the heroes: a formula notes those."""
        scenario, kind, known = self.scenario, self.scenario.kind, self.scenario.known
        question: Any = scenario.question
        self._reads.whole.paths |= {
            ("combatants", EVERYBODY, "counters"),
            *(("adventure", key) for key in ("steps", "counters")),
            ("task", "tags"),
        }
        is_adventure = isinstance(question, questions.Adventure)
        heroes = getattr(question, "heroes", [{"": 1}])
        challenge = Challenge(
            kind=kind,
            has_fights=self.memo(_has_fights, question) if is_adventure else kind == "fight",
            task_tags=task_tags(scenario),
            party_size=self._party_size or sum(n for counts in heroes for n in counts.values()),
            counters=self.memo(_counters_of, scenario.combatants),
            party_counters=tuple(question.counters) if is_adventure else (),
            statuses=known.status,
            definitions=known.definition,
        )
        return self.memo.shared(challenge)

    @cached_property
    def _shared(self) -> CombatantPlanner:
        """The planner of all that belongs to no combatant, such as the steps."""
        return CombatantPlanner(self.scenario, self.challenge, self._reads)

    def _complain(self, at: Steps, cause: str) -> None:
        self.problems.append(self.scenario.problem(at, cause))

    def _alone(self, name: str, who: Combatant | None, at: Steps) -> CombatantPlan | None:
        """Its plan without its companions. Cells that share its definitions share the work."""
        if who is None:
            return None
        scenario = self.scenario
        kept = self.memo(_place_to_keep, self.memo.shared(name), who, self.challenge)
        found = next((each for each in kept if each.is_current(scenario)), None)
        if found is None:
            planner = CombatantPlanner(scenario, self.challenge, ReadLog())
            try:
                plan = planner.combatant(name, who, at)
            except PlanningError as error:
                self._complain(*error.args)
                return None
            read = planner.reads.whole
            paths = {path[:2] for part in read.within() for path in (*part.paths, *part.copied)}
            sources = {path: _entry(scenario, path) for path in paths if path[0] in _DEFINITIONS}
            sources |= {("combatants", n): sheet for n, sheet in planner.sheets_summoned.items()}
            found = _Planned(plan, read, sources)
            kept[:] = [found, *kept[:_VERSIONS_KEPT]]
        self._reads.current.parts.append(found.read)
        return found.plan

    def _companions(self, name: str, who: Combatant, at: Steps) -> tuple[CombatantPlan, ...]:
        with self._reads.part():
            names = self._companion_names(name, who)
            if names and self._reads.watch(who, "combatants", name).arrives is not None:
                self._complain((*at, "arrives"), "a latecomer can't have a companion")
            companions = []
            for other in names:
                sheet, there = self.scenario.combatants.get(other), ("combatants", other)
                if (companion := self._alone(other, sheet, there)) and sheet:
                    companions.append(companion._replace(is_companion=True))
                    if self._companion_names(other, sheet):
                        self._complain(there, "a companion can't have a companion of its own")
        return tuple(companions)

    def _companion_names(self, name: str, who: Combatant) -> list[str]:
        if self.scenario.kind == "task":
            return []
        specialties = self._reads.watch(self.scenario.specialties, "specialties")
        held = specialties_of(self._reads.watch(who, "combatants", name))
        groups = (group for each in held for group in specialties.get(each, ()))
        return [group.companion for group in groups if group.companion]

    def _question(self) -> Plan | None:
        if self.scenario.question is None:
            return None
        question, kind, part = self._asked, self.scenario.kind, self._reads.part
        play = self._reads.watch(self.scenario.play or Play(), "play")  # None if it is invalid
        levels = heroes_level(play), play.foes
        if kind in ("pool", "action"):
            personae = self._reads.watch(self.scenario.personae, "personae")
            planner = KannagaraPlanner(personae, levels[0], self._complain)
            return planner.pool(question) if kind == "pool" else planner.action(question)
        if len(self.scenario.known.status) > limits.STATUSES:
            self._complain(("statuses",), f"over the limit of {limits.STATUSES} statuses")
        self._check_names()
        is_task, rulings = kind == "task", self._rulings()
        with part():
            side = [{question.who: 1}] if is_task else question.heroes
            heroes = self.side(side, (kind, "who" if is_task else "heroes"))
        if is_task:
            successes = copy_of(question, "successes")
            return oracle.Task(rulings, heroes[0], successes) if heroes else None
        steps = StepPlanner(question, self._shared, self.side)
        plan = oracle.Adventure(rulings, heroes, (), levels=levels, redefined=self._redefined())
        with part():
            return steps.lone_fight(plan) if kind == "fight" else steps.adventure(plan)

    def _redefined(self) -> tuple[str, ...]:
        """The built-in names that the scenario uses for a definition or a counter."""
        challenge = self.challenge
        own = (*challenge.definitions, *challenge.counters, *challenge.party_counters)
        return tuple(sorted({word for name in own if (word := match(name, NAMES))}))

    def _check_names(self) -> None:
        """Complain of a name that formulas could take in two ways."""
        challenge = self.challenge
        for name in challenge.party_counters:
            if match(name, challenge.counters):
                cause = f"{quoted(name)} is a combatant's counter too; it can be only one of them"
                self._complain(("adventure", "counters", name), cause)
        for name in challenge.definitions:
            if match(name, (*challenge.counters, *challenge.party_counters)):
                self._complain(("define", name), f"{quoted(name)} is a counter too; rename one")

    def _rulings(self) -> oracle.Rulings:
        rules, fields = self._rules, {}
        for name, ruling in _RULINGS.items():
            with self._reads.part():
                fields[name] = ruling(rules)
        return oracle.Rulings(**fields)


def _in_file_order(problems: list[Problem]) -> list[Problem]:
    """The problems by place, each once, even if several combatants inherit its cause."""
    once: dict[object, Problem] = {}
    for problem in problems:
        has_a_line = problem.place and problem.place.line
        once.setdefault((problem.place, problem.cause) if has_a_line else problem, problem)
    return sorted(once.values(), key=lambda problem: problem.place or ())


def _die(faces: list[list[str]]) -> tuple[oracle.Face, ...]:
    return tuple(map(face_of, faces))


# How each field of the engine's rulings follows from the file's.
_RULINGS: dict[str, Callable[[Rules], Any]] = {
    "faces": lambda rules: _die(rules.faces),
    "keep_dice": lambda rules: rules.wounds == "keep_dice",
    "bonus_hits_only": lambda rules: rules.bonus_die == "hits_only",
    "per_attacker": lambda rules: rules.defends == "per_attacker",
    "spill": lambda rules: rules.excess_hits == "spill",
    "first_strike": lambda rules: _SIDES.get(rules.first_strike),
    "engage": lambda rules: None if (most := copy_of(rules, "engage")) == "any" else most,
    "max_turns": lambda rules: copy_of(rules, "max_turns"),
}


def _counters_of(combatants: Mapping[str, Combatant]) -> tuple[str, ...]:
    """The names of all the combatants' counters, each in its first spelling."""
    names: dict[str, str] = {}
    for who in combatants.values():
        for name in who.counters:
            names.setdefault(fold(name), name)
    return tuple(names.values())


def _has_fights(adventure: questions.Adventure) -> bool:
    return any(step.foes for _, step in questions.all_steps(adventure.steps))


def _place_to_keep(*_: object) -> list[_Planned]:
    """An empty list. Called through the memo, it gives one list for each set of arguments."""
    return []
