"""One turn of a fight. The steps are numbered as in the manual."""

from collections.abc import Sequence

from sim.engine.ir.tracer import (
    Value,
    minus,
    never,
    no,
    same,
    unless,
    where,
)
from sim.engine.measures import Outcome
from sim.engine.oracle.plan import (
    FOES,
    HEROES,
    Effect,
    Fight,
)
from sim.engine.oracle.rules import landing
from sim.engine.oracle.rules.choosing import aim, choose
from sim.engine.oracle.rules.dice import Dice
from sim.engine.oracle.rules.events import (
    Changed,
    Event,
    TurnBegun,
    TurnEnded,
)
from sim.engine.oracle.rules.groups import (
    activity,
    borne,
    groups_in,
    is_ready,
    reached_by,
)
from sim.engine.oracle.rules.harm import Strike, Toll, attacks_of, spilled
from sim.engine.oracle.rules.landing import Heal
from sim.engine.oracle.rules.powers import Firing, fire_all
from sim.engine.oracle.rules.reading import roll
from sim.engine.oracle.rules.scope import About, Scene, Scope
from sim.engine.oracle.rules.settling import arrive, settle, with_statuses
from sim.engine.oracle.rules.state import (
    AWAITED,
    BOTH,
    Clock,
    Fighter,
    Game,
    Group,
    State,
    dice_left,
)
from sim.engine.oracle.rules.tasks import roll_for_task
from sim.engine.oracle.vocabulary import TRIGGERS, check_played

check_played(
    TRIGGERS, "turn", ["turn_start", "action", "on_roll", "wild", "after_roll", "turn_end"]
)


def play_turn(
    state: State, clock: Clock, fight: Fight, game: Game, dice: Dice
) -> tuple[State, list[Event]]:
    """Play one turn, and return the state that it leaves and its events."""
    scene = Scene(state, game, dice, [TurnBegun(clock, state)], roll_for_task, clock, in_turn=True)
    scene.can_summon, scene.under = True, fight.under
    _open(scene)  # 0
    start = scene.now()
    early, can_act, actions = choose(start)  # 1
    aim(start, fight, state, early, can_act, actions)  # 2
    firings = roll(start, early, can_act, actions)  # 3 and 4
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
        landing.land_at_once(scene, fire_all(scope, "turn_start"))
    scene.hidden, scene.just_given, scene.landing = {}, {}, ()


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
    closing = fire_all(scope, "turn_end")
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
