"""From a validated scenario to the engine's plan."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, cast

from sim.engine.ir.formula import Formula
from sim.engine.oracle import plan as oracle
from sim.engine.oracle.plan import CombatantPlan
from sim.engine.plans import Plan
from sim.errors import Problem, ScenarioError, quoted
from sim.scenario.loading.paths import Memo
from sim.scenario.loading.reads import EVERYBODY, copy_of
from sim.scenario.loading.resolving import Scenario
from sim.scenario.planning.checking import faults_of
from sim.scenario.planning.combatants import (
    Challenge,
    challenge_of,
    faults_of_side,
    plan_combatant,
    specialties_of,
)
from sim.scenario.planning.effects import CounterNames, EffectPlanner, PlanningError, face_of
from sim.scenario.planning.kannagara import KannagaraPlanner
from sim.scenario.schema import kannagara, questions
from sim.scenario.schema.definitions import Combatant, Rules
from sim.scenario.schema.powers import Power
from sim.scenario.schema.studies import AS_WRITTEN, Play, heroes_level
from sim.scenario.schema.validation import Steps, problem_in
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold, match

Side = list[dict[str, int]]
_SIDES = {"heroes": oracle.HEROES, "foes": oracle.FOES}


class Planner:
    """Makes plans, and notes in `scenario.reads` which settings it read for each part of them.

    It plans what it can of a scenario that has problems, so as to find the rest of them.
    """

    def __init__(self, scenario: Scenario, memo: Memo, problems: list[Problem]) -> None:
        self.scenario, self.memo, self.problems = scenario, memo, problems
        self._reads = scenario.reads
        self._rules = self._reads.watch(scenario.rules, "rules")
        self._asked: Any = self._reads.watch(scenario.question, scenario.kind)

    def plan(self) -> Plan:
        """Raises ScenarioError with all the problems, if there are any."""
        plan = None
        if self.scenario.rules is not None:
            for name, who in self.scenario.combatants.items():
                if who.character_class is not None:
                    self.check_class(who, ("combatants", name))
            plan = self._question()
        self.finish()
        assert plan is not None
        if isinstance(plan, oracle.Adventure):
            self.check(plan, (self.scenario.kind,))
        return plan

    def finish(self) -> None:
        """Raises ScenarioError if there have been any problems."""
        if self.problems:
            raise ScenarioError(*in_file_order(self.problems))

    def check(self, plan: oracle.Adventure | oracle.Task, at: Steps) -> None:
        """Raises ScenarioError if a whole plan is at fault. It is for any that is put together."""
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
        return self._rules.max_specialties if own is None else own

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

    def side(self, side: Side, at: Steps) -> tuple[CombatantPlan, ...]:
        members: list[CombatantPlan] = []
        for name, count in (member for counts in side for member in counts.items() if member[1]):
            who = self.scenario.combatants.get(name)
            members += self.combatant(name, who, ("combatants", name)) * count
        everyone = oracle.side_of(members)
        self.check_strength(everyone, at)
        return everyone

    def check_strength(self, side: Sequence[CombatantPlan], at: Steps) -> None:
        for cause in faults_of_side(side, self.memo(_die, self._rules.faces)):
            self._complain(at, cause)

    @cached_property
    def challenge(self) -> Challenge:
        self._reads.whole.paths.add(("combatants", EVERYBODY, "counters"))
        of_combatants = self.memo(_counters_of, self.scenario.combatants)
        is_adventure = isinstance(self._asked, questions.Adventure)
        counters = CounterNames(of_combatants, tuple(self._asked.counters) if is_adventure else ())
        challenge = challenge_of(self._asked)
        known = self.scenario.known
        return cast(
            Challenge, _interned(challenge._replace(counters=counters, status_names=known.status))
        )

    def _complain(self, at: Steps, cause: str) -> None:
        self.problems.append(problem_in(self.scenario.tree, (), at, cause))

    def _alone(self, name: str, who: Combatant | None, at: Steps) -> CombatantPlan | None:
        scenario = self.scenario
        if who is None or not all(each in scenario.specialties for each in specialties_of(who)):
            return None
        definitions = (scenario.rules, scenario.specialties, scenario.statuses)
        try:
            plan, part = self.memo(plan_combatant, name, who, *definitions, self.challenge)
        except PlanningError as error:
            path, cause = error.args
            self._complain((*at, path) if isinstance(path, str) else path, cause)
            return None
        self._reads.current.parts.append(part)
        return plan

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
        if self.challenge.is_task:
            return []
        specialties = self._reads.watch(self.scenario.specialties, "specialties")
        held = specialties_of(self._reads.watch(who, "combatants", name))
        return [group.companion for each in held for group in specialties[each] if group.companion]

    def _question(self) -> Plan | None:
        if self.scenario.question is None:
            return None
        question, kind, part = self._asked, self.scenario.kind, self._reads.part
        play = self._reads.watch(self.scenario.play or Play(), "play")  # None if it is invalid
        if isinstance(question, kannagara.Pool | kannagara.Action):
            personae = self._reads.watch(self.scenario.personae, "personae")
            return KannagaraPlanner(personae, heroes_level(play), self._complain).plan(question)
        if {heroes_level(play), play.foes} != {AS_WRITTEN}:
            self._complain(("play",), f"this {kind} can only be played {AS_WRITTEN}")
        if len(self.scenario.known.status) > limits.STATUSES:
            self._complain(("statuses",), f"over the limit of {limits.STATUSES} statuses")
        is_task, rulings = self.challenge.is_task, self._rulings()
        with part():
            side = [{question.who: 1}] if is_task else question.heroes
            heroes = self.side(side, (kind, "who" if is_task else "heroes"))
        if is_task:
            successes = copy_of(question, "successes")
            return oracle.Task(rulings, heroes[0], successes) if heroes else None
        if isinstance(question, questions.Fight):
            return oracle.Adventure(rulings, heroes, (self._fight(question, question, (kind,)),))
        try:
            with part():
                return self._adventure(question, oracle.Adventure(rulings, heroes, ()))
        except PlanningError as error:
            self._complain(*error.args)
            return None

    def _rulings(self) -> oracle.Rulings:
        rules, fields = self._rules, {}
        for name, ruling in _RULINGS.items():
            with self._reads.part():
                fields[name] = ruling(rules)
        return oracle.Rulings(**fields)

    def _adventure(self, asked: questions.Adventure, plan: oracle.Adventure) -> oracle.Adventure:
        scenario, counters = self.scenario, self.challenge.counters
        for name in asked.counters:
            if match(name, counters.of_combatants):
                cause = f"{quoted(name)} is a combatant's counter too; it can be only one of them"
                self._complain(("adventure", "counters", name), cause)
        statuses = self._reads.watch(scenario.statuses, "statuses")
        planner = EffectPlanner(self._rules, statuses, scenario.known.status, counters)
        steps = tuple(self._step(step, k, asked, planner) for k, step in enumerate(asked.steps))
        powers = tuple(
            planner.power(name, power, power.trigger, ("adventure", "powers", name))._replace(
                uses=power.uses
            )
            for name, power in asked.powers.items()
        )
        plan = plan._replace(steps=steps, counters=tuple(asked.counters.items()), powers=powers)
        return plan._replace(statuses=planner.statuses_given_by(plan.effects))

    def _step(
        self, step: questions.Step, index: int, party: questions.Adventure, planner: EffectPlanner
    ) -> oracle.Step:
        at = ("adventure", "steps", index)
        when: Formula = 1 if step.when is None else planner.formula(step.when, (*at, "when"), False)
        if step.foes:
            return self._fight(step, party, at)._replace(name=step.name, when=when)
        if step.rest is not None:
            dice = step.rest if isinstance(step.rest, int) else None
            return oracle.Rest(dice, step.revive, step.name, when)
        if step.task is None:
            return oracle.Retreat(step.name, when if step.retreat else 0)

        def powers(trigger: str, listed: Iterable[Power] | None) -> tuple[oracle.Effect, ...]:
            source, numbered = f"step {index + 1}'s {trigger}", enumerate(listed or ())
            return tuple(planner.power(source, p, trigger, (*at, trigger, k)) for k, p in numbered)

        task, tags = step.task, tuple(map(fold, step.task.tags))
        follow = powers("success", step.success), powers("failure", step.failure)
        return oracle.TaskStep(
            task.who == "each", task.successes, tags, task.tries, *follow, step.name, when
        )

    def _fight(self, step: Any, party: Any, at: Steps) -> oracle.Fight:
        with self._reads.part():
            usual = party.tactics  # A step may inherit a part of these, so they are always read.
            tactics = self.memo(_tactics, step.tactics or usual)
        own = None if step is party else step.volleys
        volleys = copy_of(party, "volleys") if own is None else own
        with self._reads.part():
            foes = self.side(step.foes, (*at, "foes"))
        return oracle.Fight(foes, tactics, volleys)


def in_file_order(problems: list[Problem]) -> list[Problem]:
    """What several combatants inherit, or one alias repeats, is reported once."""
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


@lru_cache(maxsize=1024)
def _interned(value: Any) -> Any:
    """Equal values become one object, as the memo goes by identity."""
    return value


def _counters_of(combatants: Mapping[str, Combatant]) -> tuple[str, ...]:
    """If any combatant has a counter, all have it. The first spelling stands for the others."""
    names: dict[str, str] = {}
    for who in combatants.values():
        for name in who.counters:
            names.setdefault(fold(name), name)
    return tuple(names.values())


def _tactics(tactics: questions.Tactics) -> tuple[oracle.Tactic, oracle.Tactic]:
    heroes, foes = (
        oracle.Tactic(each.target, each.flee_at, each.order == "shuffled")
        for each in (tactics.heroes, tactics.foes)
    )
    return heroes, foes
