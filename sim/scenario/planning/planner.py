"""From a validated scenario to the engine's plan."""

from typing import Any

from sim.engine.oracle import plan as oracle
from sim.engine.plans import Plan
from sim.errors import Problem, ScenarioError, quoted
from sim.scenario.loading.memo import Memo
from sim.scenario.loading.resolving import Scenario
from sim.scenario.planning.combatants import CombatantError, face_of, most_hits, plan_combatant
from sim.scenario.planning.kannagara import KannagaraPlanner
from sim.scenario.schema import kannagara, questions
from sim.scenario.schema.definitions import Combatant, Rules
from sim.scenario.schema.validation import Steps, problem_in
from sim.scenario.syntax import limits

Side = list[dict[str, int]]


class Planner:
    """Plans what it can of a scenario that has problems, so as to find the rest of them."""

    def __init__(self, scenario: Scenario, memo: Memo, problems: list[Problem]) -> None:
        self.scenario, self.memo, self.problems = scenario, memo, problems

    def plan(self) -> Plan:
        """Raises ScenarioError with all the problems, if there are any."""
        question, plan = self.scenario.question, None
        if self.scenario.rules is not None:
            for name, who in self.scenario.combatants.items():
                if who.character_class is not None:
                    self.check_class(who, ("combatants", name))
            plan = None if question is None else self._question(question)
        self.finish()
        assert plan is not None
        return plan

    def finish(self) -> None:
        if self.problems:
            raise ScenarioError(*in_file_order(self.problems))

    def check_class(self, who: Combatant, at: Steps) -> None:
        allowed = self.scenario.classes.get(who.character_class or "")
        most = self.scenario.rules.max_specialties
        if allowed is None:
            return
        if len(who.specialties) > most:
            cause = f"with a class it may take {most} specialties, not {len(who.specialties)}"
            self._complain((*at, "specialties"), cause + "; see rules.max_specialties")
        for item, name in enumerate(who.specialties):
            if name not in allowed:
                cause = (
                    f"{quoted(name)} is not a specialty of the class {quoted(who.character_class)}"
                )
                self._complain((*at, "specialties", item), cause)

    def seat(self, name: str, who: Combatant | None, at: Steps) -> list[oracle.CombatantPlan]:
        """One seat, or none if something that it needs has a problem."""
        scenario = self.scenario
        if who is None or not all(each in scenario.specialties for each in who.specialties):
            return []
        task = scenario.question.tags if isinstance(scenario.question, questions.Task) else None
        try:
            return [
                self.memo(plan_combatant, name, who, scenario.rules, scenario.specialties, task)
            ]
        except CombatantError as error:
            self._complain((*at, error.args[0]), error.args[1])
            return []

    def side(self, side: Side, at: Steps) -> tuple[oracle.CombatantPlan, ...]:
        seats: list[oracle.CombatantPlan] = []
        for name, count in (member for counts in side for member in counts.items()):
            if count:
                seats += (
                    self.seat(name, self.scenario.combatants.get(name), ("combatants", name))
                    * count
                )
        self.check_strength(seats, at)
        return tuple(seats)

    def check_strength(self, seats: list[oracle.CombatantPlan], at: Steps) -> None:
        rules = self.scenario.rules
        if sum(self.memo(_most_hits, seat, rules) for seat in seats) > limits.HITS:
            cause = (
                f"over the limit of {limits.POOL_DICE:,} dice in one roll, or of {limits.HITS:,}"
            )
            self._complain(at, cause + " hits by one side in one turn")

    def _complain(self, at: Steps, cause: str) -> None:
        self.problems.append(problem_in(self.scenario.tree, (), at, cause))

    def _question(self, question: Any) -> Plan | None:
        if isinstance(question, kannagara.Pool):
            return KannagaraPlanner(self.scenario.personae, self._complain).plan(question)
        rulings, kind = self.memo(_rulings, self.scenario.rules), self.scenario.kind
        if isinstance(question, questions.Task):
            who = self.side([{question.who: 1}], (kind, "who"))
            return oracle.Task(rulings, who[0], question.successes) if who else None
        heroes = self.side(question.heroes, (kind, "heroes"))
        if isinstance(question, questions.Fight):
            return oracle.Adventure(rulings, heroes, (self._fight(question, question, (kind,)),))
        steps = (
            self._fight(step, question, (kind, "steps", number))
            if step.foes
            else oracle.Rest(None if step.rest == "full" else step.rest, step.revive)
            for number, step in enumerate(question.steps)
        )
        return oracle.Adventure(rulings, heroes, tuple(steps))

    def _fight(self, step: Any, party: Any, at: Steps) -> oracle.Fight:
        tactics = self.memo(_tactics, step.tactics or party.tactics)
        volleys = party.volleys if step.volleys is None else step.volleys
        return oracle.Fight(self.side(step.foes, (*at, "foes")), tactics, volleys)


def in_file_order(problems: list[Problem]) -> list[Problem]:
    """What several combatants inherit, or one alias repeats, is reported once."""
    once: dict[object, Problem] = {}
    for problem in problems:
        once.setdefault(
            (problem.place, problem.cause) if problem.place and problem.place.line else problem,
            problem,
        )
    return sorted(once.values(), key=lambda problem: problem.place or ())


def _tactics(tactics: questions.Tactics) -> tuple[oracle.Tactic, oracle.Tactic]:
    heroes, foes = (
        oracle.Tactic(each.target, each.flee_at) for each in (tactics.heroes, tactics.foes)
    )
    return heroes, foes


def _most_hits(seat: oracle.CombatantPlan, rules: Rules) -> int:
    return most_hits(seat, _rulings(rules).faces)


def _rulings(rules: Rules) -> oracle.Rulings:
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
