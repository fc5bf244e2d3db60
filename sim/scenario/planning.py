"""From a validated scenario to the engine's plan."""

from typing import Any

from sim.engine.keep.plan import Action, Pool, kannagara
from sim.engine.oracle import plan as oracle
from sim.engine.plans import Plan
from sim.errors import Problem, ScenarioError, quoted
from sim.scenario import limits, questions, scalars
from sim.scenario.checking import Steps, problem_in
from sim.scenario.content import Combatant, Rules
from sim.scenario.memo import Memo
from sim.scenario.notation import checked, parse_notation
from sim.scenario.resolving import Scenario
from sim.scenario.seats import SeatError, face_of, most_hits, seat_of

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

    def seat(self, name: str, who: Combatant | None, at: Steps) -> list[oracle.Seat]:
        """One seat, or none if something that it needs has a problem."""
        scenario = self.scenario
        if who is None or not all(each in scenario.specialties for each in who.specialties):
            return []
        task = scenario.question.tags if isinstance(scenario.question, questions.Task) else None
        try:
            return [self.memo(seat_of, name, who, scenario.rules, scenario.specialties, task)]
        except SeatError as error:
            self._complain((*at, error.args[0]), error.args[1])
            return []

    def side(self, side: Side, at: Steps) -> tuple[oracle.Seat, ...]:
        seats: list[oracle.Seat] = []
        for name, count in (member for counts in side for member in counts.items()):
            if count:
                seats += (
                    self.seat(name, self.scenario.combatants.get(name), ("combatants", name))
                    * count
                )
        self.check_strength(seats, at)
        return tuple(seats)

    def check_strength(self, seats: list[oracle.Seat], at: Steps) -> None:
        rules = self.scenario.rules
        if sum(self.memo(_most_hits, seat, rules) for seat in seats) > limits.HITS:
            cause = (
                f"over the limit of {limits.POOL_DICE:,} dice in one roll, or of {limits.HITS:,}"
            )
            self._complain(at, cause + " hits by one side in one turn")

    def _complain(self, at: Steps, cause: str) -> None:
        self.problems.append(problem_in(self.scenario.tree, (), at, cause))

    def _question(self, question: Any) -> Plan | None:
        if isinstance(question, questions.Pool):
            ours = self._pool(question, ("pool",))
            theirs = self._pool(question.versus, ("pool", "versus")) if question.versus else None
            return ours and Action(ours, question.difficulty, question.rolls, theirs)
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

    def _pool(self, roll: questions.Roll, at: Steps) -> Pool | None:
        if roll.dice is not None:
            pool = parse_notation(roll.dice)
        else:
            rolled, kept = (self._characteristic(roll, key, at) for key in ("roll", "keep"))
            pool = kannagara(rolled, kept)._replace(
                sides=roll.sides, explode=roll.explode, modifier=roll.modifier
            )
        try:
            return checked(pool._replace(reroll=frozenset(roll.reroll)))
        except ValueError as error:
            self._complain(at, str(error))
            return None

    def _characteristic(self, roll: questions.Roll, key: str, at: Steps) -> int:
        value: int | str = getattr(roll, key)
        if isinstance(value, int):
            return value
        if roll.persona is None:
            self._complain((*at, key), f"{quoted(value)} is not a number, and no persona is named")
        elif (persona := self.scenario.personae.get(roll.persona)) is not None:
            try:
                return persona[scalars.choice(value, tuple(persona), "characteristic")]
            except ValueError as error:
                self._complain((*at, key), str(error))
        return 0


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


def _most_hits(seat: oracle.Seat, rules: Rules) -> int:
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
