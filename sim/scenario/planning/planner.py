"""From a validated scenario to the engine's plan."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from sim.engine.ir.formula import Formula
from sim.engine.oracle import plan as oracle
from sim.engine.oracle.plan import CombatantPlan
from sim.engine.plans import Plan
from sim.errors import Problem, ScenarioError, quoted
from sim.scenario.loading.reads import Memo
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
from sim.scenario.schema.fields import DefinedNames
from sim.scenario.schema.powers import Power
from sim.scenario.schema.validation import Steps, problem_in
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold, match

Side = list[dict[str, int]]


class Planner:
    """Plans what it can of a scenario that has problems, so as to find the rest of them."""

    def __init__(self, scenario: Scenario, memo: Memo, problems: list[Problem]) -> None:
        self.scenario, self.memo, self.problems = scenario, memo, problems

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
        allowed = self.scenario.classes.get(who.character_class or "")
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
        return self.scenario.rules.max_specialties if own is None else own

    def combatant(self, name: str, who: Combatant | None, at: Steps) -> list[CombatantPlan]:
        """Its plan, which holds its companions; or nothing, if it needs what has a problem."""
        plan = self._alone(name, who, at)
        if plan is None or who is None:
            return []
        if not (names := self._companions(who)):
            return [plan]
        if who.arrives is not None:
            self._complain((*at, "arrives"), "a latecomer can't have a companion")
        companions = []
        for other in names:
            sheet, there = self.scenario.combatants.get(other), ("combatants", other)
            if (companion := self._alone(other, sheet, there)) and sheet:
                companions.append(companion._replace(is_companion=True))
                if self._companions(sheet):
                    self._complain(there, "a companion can't have a companion of its own")
        return [plan._replace(companions=tuple(companions))]

    def side(self, side: Side, at: Steps) -> tuple[CombatantPlan, ...]:
        members: list[CombatantPlan] = []
        for name, count in (member for counts in side for member in counts.items() if member[1]):
            who = self.scenario.combatants.get(name)
            members += self.combatant(name, who, ("combatants", name)) * count
        everyone = oracle.side_of(members)
        self.check_strength(everyone, at)
        return everyone

    def check_strength(self, side: Sequence[CombatantPlan], at: Steps) -> None:
        for cause in faults_of_side(side, self.memo(rulings_of, self.scenario.rules).faces):
            self._complain(at, cause)

    @property
    def challenge(self) -> Challenge:
        scenario = self.scenario
        counters = self.memo(_counters_of, scenario.combatants)
        return self.memo(_challenge, scenario.question, counters, scenario.known)

    def _complain(self, at: Steps, cause: str) -> None:
        self.problems.append(problem_in(self.scenario.tree, (), at, cause))

    def _alone(self, name: str, who: Combatant | None, at: Steps) -> CombatantPlan | None:
        scenario = self.scenario
        if who is None or not all(each in scenario.specialties for each in specialties_of(who)):
            return None
        definitions = (scenario.rules, scenario.specialties, scenario.statuses)
        try:
            return self.memo(plan_combatant, name, who, *definitions, self.challenge)
        except PlanningError as error:
            path, cause = error.args
            self._complain((*at, path) if isinstance(path, str) else path, cause)
            return None

    def _companions(self, who: Combatant) -> list[str]:
        if self.challenge.is_task:
            return []
        groups = (
            group for name in specialties_of(who) for group in self.scenario.specialties[name]
        )
        return [group.companion for group in groups if group.companion]

    def _question(self) -> Plan | None:
        question, kind = self.scenario.question, self.scenario.kind
        if question is None:
            return None
        if isinstance(question, kannagara.Pool | kannagara.Action):
            return KannagaraPlanner(self.scenario.personae, self._complain).plan(question)
        if len(self.scenario.known.status) > limits.STATUSES:
            self._complain(("statuses",), f"over the limit of {limits.STATUSES} statuses")
        rulings = self.memo(rulings_of, self.scenario.rules)
        if isinstance(question, questions.Task):
            who = self.side([{question.who: 1}], (kind, "who"))
            return oracle.Task(rulings, who[0], question.successes) if who else None
        heroes = self.side(question.heroes, (kind, "heroes"))
        if isinstance(question, questions.Fight):
            return oracle.Adventure(rulings, heroes, (self._fight(question, question, (kind,)),))
        try:
            return self._adventure(question, oracle.Adventure(rulings, heroes, ()))
        except PlanningError as error:
            self._complain(*error.args)
            return None

    def _adventure(self, asked: questions.Adventure, plan: oracle.Adventure) -> oracle.Adventure:
        scenario, counters = self.scenario, self.challenge.counters
        for name in asked.counters:
            if match(name, counters.of_combatants):
                cause = f"{quoted(name)} is a combatant's counter too; it can be only one of them"
                self._complain(("adventure", "counters", name), cause)
        planner = EffectPlanner(scenario.rules, scenario.statuses, scenario.known.status, counters)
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
        tactics = self.memo(_tactics, step.tactics or party.tactics)
        volleys = party.volleys if step.volleys is None else step.volleys
        return oracle.Fight(self.side(step.foes, (*at, "foes")), tactics, volleys)


def in_file_order(problems: list[Problem]) -> list[Problem]:
    """What several combatants inherit, or one alias repeats, is reported once."""
    once: dict[object, Problem] = {}
    for problem in problems:
        has_a_line = problem.place and problem.place.line
        once.setdefault((problem.place, problem.cause) if has_a_line else problem, problem)
    return sorted(once.values(), key=lambda problem: problem.place or ())


def rulings_of(rules: Rules) -> oracle.Rulings:
    return oracle.Rulings(
        faces=tuple(map(face_of, rules.faces)),
        keep_dice=rules.wounds == "keep_dice",
        bonus_hits_only=rules.bonus_die == "hits_only",
        per_attacker=rules.defends == "per_attacker",
        spill=rules.excess_hits == "spill",
        first_strike={"heroes": oracle.HEROES, "foes": oracle.FOES}.get(rules.first_strike),
        engage=rules.engage if isinstance(rules.engage, int) else None,
        max_turns=rules.max_turns,
    )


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
    found: tuple[str, ...] = _interned(tuple(names.values()))
    return found


def _challenge(question: Any, counters: tuple[str, ...], known: DefinedNames) -> Challenge:
    names = CounterNames(counters, tuple(getattr(question, "counters", ())))
    challenge: Challenge = _interned(
        challenge_of(question)._replace(counters=names, status_names=known.status)
    )
    return challenge


def _tactics(tactics: questions.Tactics) -> tuple[oracle.Tactic, oracle.Tactic]:
    heroes, foes = (
        oracle.Tactic(each.target, each.flee_at, each.order == "shuffled")
        for each in (tactics.heroes, tactics.foes)
    )
    return heroes, foes
