"""One turn of a fight. The steps are numbered as in the manual."""

from collections.abc import Callable, Sequence
from functools import partial

from sim.engine.ir import signed
from sim.engine.ir.signed import Number
from sim.engine.ir.tracer import (
    Value,
    any_of,
    equal,
    least,
    minus,
    never,
    no,
    same,
    total,
    unless,
    where,
)
from sim.engine.measures import Outcome
from sim.engine.oracle.plan import (
    FOES,
    HEROES,
    MOST_WEIGHT,
    CombatantPlan,
    Effect,
    Fight,
    Tactic,
    Weights,
)
from sim.engine.oracle.rules import landing, rolling
from sim.engine.oracle.rules.aiming import Aim, Standoff, choose_targets
from sim.engine.oracle.rules.dice import Dice, Stream
from sim.engine.oracle.rules.events import (
    Aimed,
    Changed,
    Event,
    Read,
    Rerolled,
    Rolled,
    TurnBegun,
    TurnEnded,
)
from sim.engine.oracle.rules.groups import (
    Activity,
    activity,
    boosts,
    borne,
    groups_in,
    is_ready,
    is_wanted,
    price_of,
    reached_by,
    reserve,
    spend,
)
from sim.engine.oracle.rules.harm import Strike, Toll, attacks_of, spilled
from sim.engine.oracle.rules.landing import Heal
from sim.engine.oracle.rules.order import in_order
from sim.engine.oracle.rules.powers import Firing, fire, line_up, work_out
from sim.engine.oracle.rules.prospects import prospects_of
from sim.engine.oracle.rules.rolling import Roller, Throw
from sim.engine.oracle.rules.scope import About, Scene, Scope
from sim.engine.oracle.rules.settling import arrive, settle, with_statuses
from sim.engine.oracle.rules.state import (
    AWAITED,
    BOTH,
    Clock,
    Fighter,
    Game,
    Group,
    Key,
    State,
    dice_left,
)
from sim.engine.oracle.rules.tasks import roll_for_task
from sim.engine.oracle.vocabulary import DEEDS, TARGETS, TRIGGERS, check_played

check_played(
    TRIGGERS, "turn", ["turn_start", "action", "on_roll", "wild", "after_roll", "turn_end"]
)
check_played(DEEDS, "rolling", ["reroll"])


def play_turn(
    state: State, clock: Clock, fight: Fight, game: Game, dice: Dice
) -> tuple[State, list[Event]]:
    """Play one turn, and return the state that it leaves and its events."""
    scene = Scene(state, game, dice, [TurnBegun(clock, state)], roll_for_task, clock, in_turn=True)
    scene.can_summon, scene.under = True, fight.under
    _open(scene)  # 0
    start = scene.now()
    early, can_act, actions = _choose(start)  # 1
    _aim(start, fight, state, early, can_act, actions)  # 2
    firings = _roll(start, early, can_act, actions)  # 3 and 4
    firings += _strike(scene, firings)  # 5
    wild_heals = (Heal(key, key, reading.heal_wilds) for key, reading in scene.readings.items())
    landing.recover(scene, firings, wild_heals)  # 6
    _close(scene, fight, start.state, firings)  # 7
    scene.events.append(TurnEnded(scene.state))
    return scene.state, scene.events


def _open(scene: Scene) -> None:
    """Step 0: latecomers arrive, and then the turn_start powers land."""
    scope, scene.landing = scene.now(), ("start",)
    late = [(foe, foe.plan.arrives) for foe in scene.state.foes if foe.plan.arrives is not None]
    arrive(scene, {f.key: (f.away == AWAITED) & scope.holds(when) for f, when in late})
    if "turn_start" in scene.game.mentions.triggers:
        scope = scene.now()
        hiding = groups_in(scope, lambda effect: effect.hidden)
        scene.hidden = reached_by(
            activity(group, scope, is_ready(group, scope)) for group in hiding
        )
        landing.land_at_once(scene, _fire(scope, "turn_start"))
    scene.hidden, scene.just_given, scene.landing = {}, {}, ()


def _fire(scope: Scope, trigger: str) -> list[Firing]:
    if trigger not in scope.scene.game.mentions.triggers:
        return []
    return work_out(scope, fire(groups_in(scope, lambda effect: effect.trigger == trigger), scope))


def _judge(scope: Scope, wanted: Callable[[Effect], bool]) -> list[Activity]:
    """Judge some groups without a trigger. Each that is active spends a use."""
    groups = groups_in(scope, lambda e: not (e.power or e.ward) and e.in_fights and wanted(e))
    found = [activity(group, scope, is_ready(group, scope)) for group in groups]
    spend(scope.scene, [(g, active) for g, active, _ in found if not g.effect.takes_wilds])
    return found


def _choose(scope: Scope) -> tuple[list[Activity], dict[Key, Value], list[Activity]]:
    """Step 1: the groups that bear on choices, who can act, and the actions that they take."""
    early = _judge(scope, lambda effect: effect.hidden)
    scope.scene.hidden = reached_by(early)
    early += _judge(scope, lambda effect: effect.is_early and not effect.hidden)
    hindered = reached_by(each for each in early if each.group.effect.cannot_act)
    can_act = {f.key: unless(f.stands, hindered.get(f.key, 0)) for f in scope.state.everyone}
    groups = groups_in(scope, lambda effect: effect.trigger == "action")
    groups.sort(
        key=lambda group: (group.owner, group.status is None)
    )  # A charm overrules its victim.
    return early, can_act, fire(groups, scope, can_act, one_each=True)


def _aim(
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


def _roll(
    scope: Scope, early: Sequence[Activity], can_act: dict[Key, Value], actions: Sequence[Activity]
) -> list[Firing]:
    """Steps 3 and 4. Returns the powers that land after them."""
    scene = scope.scene
    groups = [*early, *_judge(scope, lambda effect: not effect.is_early)]
    boosted = boosts(groups, scope)
    for group in groups_in(scope, lambda effect: effect.trigger == "wild"):
        assert group.owner
        ready, about = can_act[group.owner] & is_ready(group, scope), About(group)
        if not (never(ready) or price_of(group.effect)):  # One with a price is asked later.
            ready &= is_wanted(group, scope, about)
        groups.append(line_up(group, scope, ready, about))
    own: dict[Key | None, list[Activity]] = {}
    for each in sorted(groups, key=lambda each: each.group.order):
        own.setdefault(each.group.owner, []).append(each)
    throws = {}
    for fighter in scene.dice.rolling_order(scope.state):
        key, aim = fighter.key, scene.aims[fighter.side]
        assert aim
        attacking, targeted = aim.attacks[fighter.position], partial(_is_targeted, scene, fighter)
        roller = Roller(
            fighter, own.get(key, ()), boosted.get(key, ()), attacking, targeted, fighter.stands
        )
        throws[key] = rolling.throw(roller, Stream(key), scope)
        scene.events.append(Rolled(throws[key]))
    firings = _reroll(scope, throws)
    wild_powers, wilds = _read(scope, throws)
    groups_after = groups_in(scope, lambda effect: effect.trigger == "after_roll")
    return firings + work_out(scope, [*actions, *wild_powers, *fire(groups_after, scope)], wilds)


def _is_targeted(scene: Scene, fighter: Fighter) -> Value:
    aim = scene.aims[1 - fighter.side]
    assert aim
    return aim.attackers[fighter.position] > 0


def _reroll(scope: Scope, throws: dict[Key, Throw]) -> list[Firing]:
    """The on_roll powers fire, and the dice that they name are thrown again."""
    scene = scope.scene
    if "on_roll" not in scene.game.mentions.triggers:
        return []
    scene.readings = {key: rolling.as_it_lies(thrown) for key, thrown in throws.items()}
    firings = _fire(scope, "on_roll")
    for fighter in scope.state.everyone:
        key, thrown = fighter.key, throws[fighter.key]
        shares = [(f, s) for f in firings if f.power.reroll for s in f.shares if s.recipient == key]
        left = [list(hand) for hand in thrown.hands]
        owners = dict.fromkeys(firing.group.owner for firing, _ in shares)
        for owner, now in in_order((scope.state.fighter(k) for k in owners if k), 1 - fighter.side):
            for firing, share in (each for each in shares if each[0].group.owner == owner.key):
                _take_dice(thrown, left, firing, share.receives & now)
        if shares:
            taken = [list(map(minus, *both)) for both in zip(thrown.hands, left, strict=True)]
            stream = Stream(key, occasion=("on_roll",))
            throws[key] = rolling.rerolled(thrown, taken, stream, scene.dice)
            scene.events.append(
                Rerolled(thrown, list(map(total, zip(*taken, strict=True))), stream)
            )
    return firings


def _take_dice(thrown: Throw, left: list[list[Value]], firing: Firing, takes: Value) -> None:
    """Take the dice that a power rerolls from those left: lowest face first, bonus dice last."""
    room = (firing.power.most if firing.power.most is not None else thrown.pool) * takes
    for run in range(len(thrown.runs)):
        for k, hand in enumerate(left):
            dice = least(hand[run], room) * thrown.is_named(k, run, firing.power.reroll)
            hand[run], room = minus(hand[run], dice), minus(room, dice)


def _read(
    scope: Scope, throws: dict[Key, Throw]
) -> tuple[list[Activity], dict[tuple[Key | None, str], Value]]:
    """Hand out the wilds. Returns the wild powers that fire, and how many each has taken."""
    scene = scope.scene
    permitted = _afford_wild_powers(scope, throws)
    scene.readings = {
        key: rolling.read(throws[key], lambda group, _: permitted.get((group.owner, group.name), 1))
        for key in sorted(throws)
    }
    powers, wilds = [], {}
    for reading in scene.readings.values():
        scene.events.append(Read(reading))
        takers = list(zip(reading.roller.own, reading.wilds_taken, strict=True))
        spend(scene, [(each.group, n) for each, n in takers if each.group.effect.takes_wilds])
        for each, taken in takers:
            if each.group.effect.power and not never(taken):
                powers.append(each._replace(active=taken > 0))
                wilds[each.group.owner, each.group.name] = taken
    return powers, wilds


def _afford_wild_powers(
    scope: Scope, throws: dict[Key, Throw]
) -> dict[tuple[Key | None, str], Value]:
    """Whether the `when` of each wild power with a price holds, as its place comes."""
    permitted: dict[tuple[Key | None, str], Value] = {}

    def permit(now: Value, group: Group, has_wilds: Value) -> Value:
        if not price_of(group.effect):
            return 1
        wanted = 0 if never(has_wilds) else is_wanted(group, scope, About(group))
        reserve(scope.scene, group, wanted & has_wilds & now)
        name = group.owner, group.name
        permitted[name] = permitted.get(name, 0) | (wanted & now)
        return wanted

    rollers = (throws[key].roller for key in sorted(throws))
    payers = [r.fighter for r in rollers if any(price_of(each.group.effect) for each in r.own)]
    for payer, now in in_order(payers):
        rolling.read(throws[payer.key], partial(permit, now))
    return permitted


def _strike(scene: Scene, firings: Sequence[Firing]) -> list[Firing]:
    """Step 5. Returns the `falls` powers that it sets off."""
    first, before = scene.game.rulings.first_strike, scene.state
    scene.toll = toll = Toll()
    fired: list[Firing] = []
    for strikers in [BOTH] if first is None else [(first,), (1 - first,)]:
        scope, scene.landing = scene.now(), ("strike", *strikers)
        is_late = first is not None and strikers != (first,)
        in_time = {f.key: f.stands for f in scope.state.everyone} if is_late else {}
        attackers = [fighter for side in strikers for fighter in scope.state.sides[side]]
        attacks = attacks_of(scope, attackers, firings, in_time)
        sides = [scope.state.sides[1 - side] for side in strikers]
        harms = Strike(scope, firings, attacks, in_time).harms(f for side in sides for f in side)
        for side in sides:
            harms |= spilled(harms, side) if scene.game.rulings.spill and len(side) > 1 else {}
        toll.attacks |= attacks
        toll.strikes.append(harms)
        fired += landing.wound(scene, harms, toll, strikes_first=strikers == (first,))
    if "turn_end" in scene.game.mentions.triggers:
        after = zip(before.everyone, scene.state.everyone, strict=True)
        toll.felled = {was.key: unless(was.stands, now.stands) for was, now in after}
    return fired


def _close(scene: Scene, fight: Fight, start: State, firings: Sequence[Firing]) -> None:
    """Step 7: the turn_end powers land, statuses age, and all the turn's other deeds land."""
    scope, scene.landing = scene.now(), ("end",)
    closing = _fire(scope, "turn_end")
    ending = {fighter.key: _statuses_ending(scope, fighter) for fighter in scope.state.everyone}
    if scene.game.mentions.kinds:
        scene.state = scene.state.with_each(lambda fighter: fighter._replace(took={}))
    closing = landing.wound_and_heal(scene, closing)
    before = scene.state
    scene.state = before.with_each(lambda f: _aged(scene, f, ending[f.key]) if ending[f.key] else f)
    scene.events.append(Changed(before, scene.state))
    settle(scene, [*firings, *closing], fallen_since=start)
    scope, state = scene.now(), scene.state
    if "turns" in scene.game.mentions.last:
        state = state._replace(marks={**state.marks, "turns so far": scene.clock.turn})
    wins, loses = (
        0 if when is None else scope.holds(when) for when in (fight.win_when, fight.lose_when)
    )
    scene.state = state._replace(verdict=where(loses, Outcome.LOSS, Outcome.WIN * wins))


def _statuses_ending(scope: Scope, fighter: Fighter) -> dict[str, Value]:
    """Whether the `until` of each of its statuses holds."""
    found: dict[str, Value] = {}
    for status in borne(fighter, scope.scene.game):
        is_new = scope.scene.just_given.get((fighter.key, status.name), 0)
        is_moot = same(is_new, 1) or (never(fighter.stands) and status.lasts != "forever")
        about = About(Group(fighter.key, Effect(status.name), 0, status), key="until")
        found[status.name] = 0 if is_moot else scope.holds(status.until, about)
    return found


def _aged(scene: Scene, fighter: Fighter, ending: dict[str, Value]) -> Fighter:
    """Its statuses count down or end, except any that a would_fall power has just given."""
    statuses = dict(fighter.statuses)
    for name, ends in ending.items():
        left, counts = statuses.get(name, 0), scene.game.statuses[name].turns is not None
        aged = minus(left, int(counts)) * no(ends)
        statuses[name] = where(scene.just_given.get((fighter.key, name), 0), left, aged)
    return with_statuses(fighter, statuses)


def goes_on(state: State, fight: Fight) -> Value:
    """Whether another turn is played, unless the fight has run out of turns."""
    undecided = _holds_out(HEROES, state, fight) & no(state.verdict)
    return undecided if fight.win_when is not None else undecided & _holds_out(FOES, state, fight)


def ending(state: State, fight: Fight) -> Value:
    """The outcome of a fight that has stopped."""
    heroes_fell, foes_fell = no(dice_left(state.heroes)), no(dice_left(state.foes))
    outcome = where(_holds_out(HEROES, state, fight), Outcome.UNFINISHED, Outcome.RETREAT)
    outcome = where(state.verdict > 0, state.verdict, outcome)
    if fight.win_when is None:
        outcome = where(_holds_out(FOES, state, fight), outcome, Outcome.WIN)
    return where(heroes_fell, where(foes_fell, Outcome.BOTH_FALL, Outcome.LOSS), outcome)


def _holds_out(side: int, state: State, fight: Fight) -> Value:
    return dice_left(state.sides[side]) > fight.tactics[side].flee_at
