"""From a fight, or the steps of an adventure, to their plans."""

from collections.abc import Callable
from typing import Any

from sim.engine.oracle import plan as oracle
from sim.engine.oracle.vocabulary import GIVER
from sim.errors import quoted
from sim.scenario.loading.reads import copy_of
from sim.scenario.planning.effects import (
    EffectPlanner,
    Formulas,
    PlanningError,
    folded,
    names_within,
    weights_of,
)
from sim.scenario.schema import questions
from sim.scenario.schema.rosters import row_span
from sim.scenario.schema.sites import FIXED, Site
from sim.scenario.schema.validation import Steps

PlanSide = Callable[[Any, Steps, Site], tuple[oracle.CombatantPlan, ...]]


class StepPlanner:
    """`party` is the fight or the adventure that is asked about, and `side` plans one side."""

    def __init__(self, party: Any, effects: EffectPlanner, side: PlanSide) -> None:
        self._party, self._effects, self._side = party, effects, side
        self._under: dict[str, Steps] = {}  # each status that some fight is under, and where

    def lone_fight(self, plan: oracle.Adventure) -> oracle.Adventure:
        fight, at = self._party, ("fight",)
        found = self._effects.formulas(questions.endings(fight, questions.OUTSIDE_TURNS), at)
        header = oracle.Header(tags=folded(fight.tags))
        planned = self._fight(fight, found, at)._replace(header=header)
        return self._with_statuses(plan._replace(steps=(planned,)))

    def adventure(self, plan: oracle.Adventure) -> oracle.Adventure:
        asked, effects, at = self._party, self._effects, ("adventure",)
        steps = (self._step(s, (k + 1,), (*at, "steps", k)) for k, s in enumerate(asked.steps))
        counters = (
            (name, effects.number(start, (*at, "counters", name)))
            for name, start in asked.counters.items()
        )
        powers = (
            effects.power(name, 0, power, power.context, (*at, "powers", name))
            for name, power in asked.powers.items()
        )
        plan = plan._replace(steps=tuple(steps), counters=tuple(counters), powers=tuple(powers))
        return self._with_statuses(plan._replace(in_steps=True))

    def _with_statuses(self, plan: oracle.Adventure) -> oracle.Adventure:
        statuses = self._effects.statuses_given_by(plan.effects, self._under)
        for status in statuses:
            if status.name in self._under and any(n.subject == GIVER for n in names_within(status)):
                cause = f"{quoted(status.name)} asks about its giver, but `under` leaves it none"
                raise PlanningError(self._under[status.name], f"{cause}; let a power give it")
        return plan._replace(statuses=statuses)

    def _step(self, step: questions.Step, path: oracle.Path, at: Steps) -> oracle.Step:
        found = self._effects.formulas(step.formulas(), at)
        header = oracle.Header(
            name=step.name,
            when=found.get(("when",), 1),
            tags=folded(step.tags),
            repeat=step.repeat or 1,
            until=found.get(("until",), 0),
            prefer=found.get(("prefer",), 0),
        )
        powers: dict[Any, tuple[oracle.Effect, ...]] = {"do": (), "success": (), "failure": ()}
        for (key, number), power, context in step.powers():
            source = f"step {oracle.path_text(path)}'s {key}"
            effect = self._effects.power(source, int(number), power, context, (*at, key, number))
            powers[key] += (effect,)
        failure = None if step.failure is None else powers["failure"]
        if step.foes:
            fight = self._fight(step, found, at)
            return fight._replace(success=powers["success"], failure=failure, header=header)
        if step.rest is not None:
            dice = step.rest if isinstance(step.rest, int) else None
            return oracle.Rest(dice, step.revive, step.refresh, found.get(("only",), 1), header)
        if task := step.task:
            follow = powers["success"], powers["failure"]
            return oracle.TaskStep(
                task.who, task.successes, folded(task.tags), task.tries, *follow, header
            )
        if step.do is not None:
            return oracle.Do(powers["do"], header)
        if step.retreat is not None:
            return oracle.Retreat(header if step.retreat else header._replace(when=0))
        inner = enumerate(step.inner_steps(), 1)
        steps = tuple(self._step(each, (*path, k), (*at, *within)) for k, (within, each) in inner)
        key = "steps" if step.steps else "choose" if step.choose else "table"
        rows = tuple(map(row_span, step.rows or ()))
        return oracle.Block(
            key, steps, found.get(("table",), 0), rows, header, powers["success"], failure
        )

    def _fight(self, step: Any, found: Formulas, at: Steps) -> oracle.Fight:
        party, part = self._party, self._effects.reads.part
        with part():
            usual = party.tactics  # A step may inherit a part of these, so they are always read.
            tactics = tactics_of(step.tactics or usual)
        with part():
            site = questions.OUTSIDE_TURNS if step is party else questions.IN_A_STEP
            foes = self._side(step.foes, (*at, "foes"), site)
        with part():
            allies = self._side(step.allies or [], (*at, "allies"), FIXED)
        own_volleys = None if step is party else step.volleys
        under = step.under or questions.Under()
        self._under |= dict.fromkeys([*under.heroes, *under.foes], (*at, "under"))
        return oracle.Fight(
            foes,
            tactics,
            copy_of(party, "volleys") if own_volleys is None else own_volleys,
            allies,
            (tuple(dict.fromkeys(under.heroes)), tuple(dict.fromkeys(under.foes))),
            found.get(("win_when",)),
            found.get(("lose_when",)),
        )


def tactics_of(tactics: questions.Tactics) -> tuple[oracle.Tactic, oracle.Tactic]:
    return _tactic(tactics.heroes), _tactic(tactics.foes)


def _tactic(tactic: questions.Tactic) -> oracle.Tactic:
    weights = weights_of(tactic.weights) or oracle.Weights()
    return oracle.Tactic(tactic.target, tactic.flee_at, tactic.order == "shuffled", weights)
