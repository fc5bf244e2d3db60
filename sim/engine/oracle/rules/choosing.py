"""Steps 1 and 2 of a turn: who takes an action, who attacks, and all that bears on their aim."""

from collections.abc import Sequence

from sim.engine.ir import signed
from sim.engine.ir.signed import Number
from sim.engine.ir.tracer import (
    Value,
    any_of,
    equal,
    never,
    no,
    same,
    unless,
)
from sim.engine.oracle.plan import (
    FOES,
    HEROES,
    MOST_WEIGHT,
    CombatantPlan,
    Fight,
    Tactic,
    Weights,
)
from sim.engine.oracle.rules.aiming import Aim, Standoff, choose_targets
from sim.engine.oracle.rules.events import (
    Aimed,
)
from sim.engine.oracle.rules.firing import fire
from sim.engine.oracle.rules.groups import (
    Activity,
    groups_in,
    judge,
    reached_by,
)
from sim.engine.oracle.rules.prospects import prospects_of
from sim.engine.oracle.rules.scope import About, Scope
from sim.engine.oracle.rules.state import (
    Key,
    State,
)
from sim.engine.oracle.vocabulary import TARGETS


def choose(scope: Scope) -> tuple[list[Activity], dict[Key, Value], list[Activity]]:
    """Step 1: the groups that bear on choices, who can act, and the actions that they take."""
    early = judge(scope, lambda effect: effect.hidden)
    scope.scene.hidden = reached_by(early)
    early += judge(scope, lambda effect: effect.is_early and not effect.hidden)
    hindered = reached_by(each for each in early if each.group.effect.cannot_act)
    can_act = {f.key: unless(f.stands, hindered.get(f.key, 0)) for f in scope.state.everyone}
    groups = groups_in(scope, lambda effect: effect.trigger == "action")
    # A status's action comes first, so that a charm overrules its victim.
    groups.sort(key=lambda group: (group.owner, group.status is None))
    return early, can_act, fire(groups, scope, can_act, one_each=True)


def aim(
    scope: Scope,
    fight: Fight,
    before: State,
    early: Sequence[Activity],
    can_act: dict[Key, Value],
    actions: Sequence[Activity],
) -> None:
    """Step 2. The foes aim first, so a hero's `prefer` can ask whom they attack."""
    scene, free = scope.scene, dict(can_act)
    for group, active, _ in actions:
        assert group.owner
        free[group.owner] = unless(free[group.owner], active)
    aims: dict[int, Aim] = {}
    for us in (FOES, HEROES):
        attackers, enemies = scope.state.sides[us], scope.state.sides[1 - us]
        front = any_of(ally.stands for ally in attackers if not ally.plan.back_rank)
        seen = 1 if _has_enemies(scope, fight, before, 1 - us) else _sees_any(scope, 1 - us)
        willing = []
        for attacker in attackers:
            plan = attacker.plan
            waits = 0 if plan.ranged else scene.clock.volley
            waits |= front if plan.back_rank and not (plan.ranged or plan.reach) else 0
            willing.append(unless(free[attacker.key], waits) & seen)
        styles = [_style(scope, each.plan, fight.tactics[us], len(enemies)) for each in attackers]
        tactics, weights = zip(*styles, strict=True)
        prospects, engage = None, scene.game.rulings.engage
        if any("smart" in own for own in tactics):
            prospects = prospects_of(scope, us, early, willing, can_act, weights)
        threats, preferences = _steering(scope, us, early)
        standoff = Standoff(
            attackers,
            enemies,
            scene.hidden,
            willing,
            tactics,
            engage,
            threats,
            preferences,
            prospects,
        )
        scene.aims[us] = aims[us] = choose_targets(standoff, scene.dice)
    scene.events.append(
        Aimed(scope.state, early, can_act, actions, [aims[HEROES], aims[FOES]], scene.hidden)
    )


def _style(
    scope: Scope, who: CombatantPlan, side: Tactic, enemies: int
) -> tuple[dict[str, Value], dict[str, Number]]:
    """An attacker's tactics, each with whether it is the one in use, and its weights."""

    def worked_out(weights: Weights) -> dict[str, Number]:
        return {name: scope.number(weight) for name, weight in weights._asdict().items()}

    written, weights = who.target or side.target, worked_out(who.weights or side.weights)
    dialed = who.dialed_aim or (None if who.target else side.dialed_aim)
    if enemies == 1:  # There is nothing to think about.
        return {"spread" if written == "smart" else written: 1}, weights
    if dialed is None:
        return {written: 1}, weights
    number, tried = scope.amount(dialed.tactic), worked_out(dialed.weights)
    tactics = {tactic: equal(number, k) for k, tactic in enumerate(TARGETS, 1)}
    tactics[written] |= no(number)
    for name, weight in weights.items() if written == "smart" else ():
        change = signed.CUT["-"](weight, tried[name])
        weight = signed.add(tried[name], signed.only_if(no(number), change))
        tried[name] = signed.CUT["max"](signed.CUT["min"](weight, MOST_WEIGHT), -MOST_WEIGHT)
    return {tactic: flag for tactic, flag in tactics.items() if not never(flag)}, tried


def _has_enemies(scope: Scope, fight: Fight, before: State, side: int) -> bool:
    """Whether a side is sure to have somebody in sight, because else the fight would be over."""
    now, was = scope.state.sides[side], before.sides[side]
    unchanged = all(same(a.dice, b.dice) for a, b in zip(now, was, strict=True))
    hiding = any(f.key in scope.scene.hidden or f.plan.arrives is not None for f in now)
    return unchanged and not hiding and (side == HEROES or fight.win_when is None)


def _sees_any(scope: Scope, side: int) -> Value:
    hidden = scope.scene.hidden
    return any_of(unless(f.stands, hidden.get(f.key, 0)) for f in scope.state.sides[side])


def _steering(
    scope: Scope, us: int, early: Sequence[Activity]
) -> tuple[list[Number], list[list[Number] | None]]:
    """The threat of each enemy, and how much each attacker prefers each enemy."""
    enemies = scope.state.sides[1 - us]
    threats: list[Number] = [0] * len(enemies)
    preferences: list[list[Number] | None] = [None] * len(scope.state.sides[us])
    for group, active, _ in (each for each in early if not never(each.active)):
        assert group.owner is not None
        effect, (side, position) = group.effect, group.owner
        if side != us:
            threat = signed.only_if(active, scope.number(effect.threat, About(group)))
            threats[position] = signed.add(threats[position], threat)
        elif effect.prefer != 0:
            more = [scope.number(effect.prefer, About(group, enemy.key)) for enemy in enemies]
            so_far = zip(preferences[position] or [0] * len(enemies), more, strict=True)
            preferences[position] = [signed.add(a, signed.only_if(active, b)) for a, b in so_far]
    return threats, preferences
