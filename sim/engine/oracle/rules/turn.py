"""One turn of a fight. The steps are numbered as in docs/rules.md and docs/powers.md."""

from collections.abc import Callable, Iterator
from functools import partial

from sim.engine.ir import signed
from sim.engine.ir.signed import Number
from sim.engine.ir.tracer import Value, add, minus, never, no, same, unless, where
from sim.engine.measures import Outcome
from sim.engine.oracle.plan import FOES, HEROES, Effect, Fight
from sim.engine.oracle.rules import landing
from sim.engine.oracle.rules.aiming import Aim, Standoff, choose_targets
from sim.engine.oracle.rules.dice import Dice, Stream
from sim.engine.oracle.rules.groups import (
    Activity,
    Group,
    activity,
    boosts,
    borne,
    groups_of,
    spend,
)
from sim.engine.oracle.rules.healing import Care, choose_patient
from sim.engine.oracle.rules.landing import Heal
from sim.engine.oracle.rules.powers import Caster, Firing
from sim.engine.oracle.rules.rolling import Reading, Roller, roll_and_read
from sim.engine.oracle.rules.scope import About, Scope
from sim.engine.oracle.rules.state import BOTH, Clock, Fighter, Game, Key, State, dice_left
from sim.engine.oracle.rules.wounding import Exchange


class Turn:
    """Making one plays it. `after` is the state that it leaves, and the rest is what happened."""

    def __init__(self, state: State, clock: Clock, fight: Fight, game: Game, dice: Dice) -> None:
        self.before, self.clock, self.fight, self.game, self.dice = state, clock, fight, game, dice
        self._spent: list[tuple[Group, Value]] = []

        self.arrived = self._arrivals()  # 0
        self._groups = self._groups_in(self.arrived)
        opening = self._fire("turn_start", Scope(self.arrived, clock))
        self.opening = landing.land_at_once(self.arrived, opening, game.statuses)
        self.start = start = self.opening.after
        if opening:
            self._groups = self._groups_in(start)

        scope = Scope(start, clock)
        self.early = self._activities(lambda effect: effect.is_early, scope)
        self.can_act = self._who_can_act()
        self.cares: dict[Key, Care] = {}
        self.actions: list[Activity] = []
        willing = [[self._choose(f, scope) for f in side] for side in start.sides]  # 1
        self.aims = [self._aim(side, willing[side], scope) for side in BOTH]  # 2
        self.readings = self._roll(Scope(start, clock, self.aims))  # 3 and 4
        self.firings = self._after_rolling(Scope(start, clock, self.aims, self.readings))

        self.exchange = Exchange(self.aims, self.readings, self.firings, game.rulings, dice.merges)
        wounded = self.exchange.land(start)  # 5
        self.blows = landing.recover(start, wounded, self.firings, list(self._heals()))  # 6

        scope = Scope(self.blows.healed, clock, self.aims, self.readings, self.exchange)  # 7
        closing = self._fire("turn_end", scope)
        self.closing = landing.wound_and_heal(scope.state, closing)
        aged = self.closing.healed.with_each(partial(self._aged, scope))
        settled = landing.settle(aged, start, [*self.firings, *closing], game.statuses)
        self.after = spend(settled, self._spent)

    def _arrivals(self) -> State:
        scope = Scope(self.before, self.clock)

        def arrived(foe: Fighter) -> Fighter:
            if foe.plan.arrives is None:
                return foe
            coming = foe.reserve * scope.holds(foe.plan.arrives)
            dice = add(foe.dice, coming, foe.plan.rating)
            return foe._replace(dice=dice, reserve=minus(foe.reserve, coming))

        return self.before.with_each(arrived)

    def _groups_in(self, state: State) -> dict[Key, list[Group]]:
        """By owner."""
        found = {}
        for fighter in state.everyone:
            groups = groups_of(fighter, borne(fighter, self.game.statuses))
            found[fighter.key] = [group for group in groups if group.effect.in_fights]
        return found

    def _activities(self, wanted: Callable[[Effect], bool], scope: Scope) -> list[Activity]:
        """Those of some groups, each of which spends a use if it is active."""
        groups = (group for own in self._groups.values() for group in own if wanted(group.effect))
        return [self._activity(group, scope) for group in groups]

    def _activity(self, group: Group, scope: Scope, allowed: Value = 1) -> Activity:
        found = activity(group, scope, allowed)
        if not group.effect.takes_wilds:  # The uses of those count wilds.
            self._spent.append((group, found.active))
        return found

    def _fire(self, trigger: str, scope: Scope) -> list[Firing]:
        fired = self._activities(lambda effect: effect.trigger == trigger, scope)
        return Caster(scope, self.game.rulings, self.dice).work_out_all(fired)

    def _who_can_act(self) -> dict[Key, Value]:
        able = {fighter.key: fighter.stands for fighter in self.start.everyone}
        for group, active, recipients in self.early:
            for fighter, flag in recipients if group.effect.cannot_act else ():
                able[fighter.key] = unless(able[fighter.key], active & flag)
        return able

    def _choose(self, fighter: Fighter, scope: Scope) -> Value:
        """Heal, or else take the first action that can fire. Returns whether it attacks."""
        key = fighter.key
        care = choose_patient(fighter, self.start.sides[fighter.side], self.can_act[key])
        self.cares[key], free = care, unless(self.can_act[key], care.heals)
        for group in self._groups[key]:
            if group.effect.trigger == "action":
                self.actions.append(self._activity(group, scope, free))
                free = unless(free, self.actions[-1].active)
        return free if fighter.plan.ranged else unless(free, self.clock.volley)

    def _aim(self, us: int, willing: list[Value], scope: Scope) -> Aim:
        attackers, enemies = self.start.sides[us], self.start.sides[1 - us]
        were = self.arrived.sides[1 - us]
        if not all(same(now.dice, was.dice) for now, was in zip(enemies, were, strict=True)):
            willing = [wants & (scope.standing(1 - us) > 0) for wants in willing]
        threats: list[Number] = [0] * len(enemies)
        preferences: list[list[Number] | None] = [None] * len(attackers)
        for group, active, _ in self.early:
            assert group.owner is not None
            effect, (side, position) = group.effect, group.owner
            if side != us and not never(active):
                threat = signed.only_if(active, scope.number(effect.threat, group.about()))
                threats[position] = signed.add(threats[position], threat)
            elif side == us and effect.prefer != 0 and not never(active):
                more = [scope.number(effect.prefer, group.about(enemy.key)) for enemy in enemies]
                so_far = zip(preferences[position] or [0] * len(enemies), more, strict=True)
                preferences[position] = [
                    signed.add(a, signed.only_if(active, b)) for a, b in so_far
                ]
        tactic, engage = self.fight.tactics[us].target, self.game.rulings.engage
        standoff = Standoff(attackers, enemies, willing, tactic, engage, threats, preferences)
        return choose_targets(standoff, self.dice)

    def _roll(self, scope: Scope) -> dict[Key, Reading]:
        early = {(each.group.owner, each.group.number): each for each in self.early}
        own: dict[Key, list[Activity]] = {key: [] for key in self._groups}
        for key, groups in self._groups.items():
            for group in groups:
                if group.effect.is_early:
                    own[key].append(early[key, group.number])
                elif group.effect.trigger in (None, "wild"):
                    allowed = self.can_act[key] if group.effect.power else 1
                    own[key].append(self._activity(group, scope, allowed))
        boosted = boosts((each for activities in own.values() for each in activities), scope)
        readings = {}
        for fighter in self.dice.rolling_order(self.start):
            key, attacking = fighter.key, self.aims[fighter.side].attacks[fighter.position]
            targeted = partial(self._is_targeted, fighter)
            roller = Roller(fighter, own[key], boosted.get(key, ()), attacking, targeted)
            readings[key] = roll_and_read(roller, Stream(key), self.game.rulings, self.dice)
        return readings

    def _is_targeted(self, fighter: Fighter) -> Value:
        return self.aims[1 - fighter.side].attackers[fighter.position] > 0

    def _after_rolling(self, scope: Scope) -> list[Firing]:
        """The powers that land after step 4: actions, wild powers and after_roll powers."""
        caster = Caster(scope, self.game.rulings, self.dice)
        firings = caster.work_out_all(self.actions)
        for reading in (self.readings[key] for key in self._groups):
            for each, wilds in zip(reading.roller.own, reading.wilds_taken, strict=True):
                if each.group.effect.takes_wilds:
                    self._spent.append((each.group, wilds))
                if each.group.effect.power and not never(wilds):
                    firings.append(caster.work_out(each._replace(active=wilds > 0), wilds))
        return firings + self._fire("after_roll", scope)

    def _heals(self) -> Iterator[Heal]:
        """A healer that has just fallen still heals, but a patient that has just fallen is lost."""
        for fighter in self.start.everyone:
            key = fighter.key
            yield Heal(key, key, self.readings[key].heal_wilds)
            for patient, chosen in self.cares[key].patients.items():
                yield Heal(key, (fighter.side, patient), chosen * fighter.plan.healing.dice)

    def _aged(self, scope: Scope, fighter: Fighter) -> Fighter:
        """Its statuses count down or end, and its healing is spent."""
        heals = self.cares[fighter.key].heals
        if never(heals) and not fighter.statuses:
            return fighter
        statuses = {}
        for status in borne(fighter, self.game.statuses):
            ends = scope.holds(status.until, About(Effect(status.name), fighter.key))
            statuses[status.name] = minus(
                fighter.statuses[status.name], int(bool(status.turns))
            ) * no(ends)
        return fighter._replace(statuses=statuses, healing=minus(fighter.healing, heals))


def goes_on(state: State, fight: Fight) -> Value:
    return _holds_out(HEROES, state, fight) & _holds_out(FOES, state, fight)


def ending(state: State, fight: Fight) -> Value:
    """The outcome of a fight that has stopped."""
    heroes_fell, foes_fell = no(dice_left(state.heroes)), no(dice_left(state.foes))
    outcome = where(_holds_out(HEROES, state, fight), Outcome.UNFINISHED, Outcome.RETREAT)
    outcome = where(_holds_out(FOES, state, fight), outcome, Outcome.WIN)
    return where(heroes_fell, where(foes_fell, Outcome.BOTH_FALL, Outcome.LOSS), outcome)


def _holds_out(side: int, state: State, fight: Fight) -> Value:
    return dice_left(state.sides[side]) > fight.tactics[side].flee_at
