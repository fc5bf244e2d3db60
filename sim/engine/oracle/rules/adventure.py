"""An adventure from step to step: all that happens outside the turns of its fights."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, TypeAlias, assert_never

from sim.engine.ir.tracer import Value, least, never, no, total, unless, where
from sim.engine.measures import Measure, Outcome
from sim.engine.oracle.plan import (
    FOES,
    HEROES,
    Adventure,
    CombatantPlan,
    Effect,
    Fight,
    Rest,
    Retreat,
    TaskStep,
    statuses_in,
)
from sim.engine.oracle.rules.dice import Dice, Occasion, Stream
from sim.engine.oracle.rules.groups import Group, activity, groups_of, spend
from sim.engine.oracle.rules.landing import Heal, Landed, ever_fell, land_at_once, with_heals
from sim.engine.oracle.rules.order import first_in_line, largest_first, shuffled
from sim.engine.oracle.rules.powers import Caster
from sim.engine.oracle.rules.rolling import pool_of
from sim.engine.oracle.rules.scope import Scope
from sim.engine.oracle.rules.state import Fighter, Game, State, dice_left
from sim.engine.oracle.rules.tasks import Attempt, attempt, task_roller


class Entrant(NamedTuple):
    """A combatant's plan, and those of its numbers that a trace takes as input."""

    plan: CombatantPlan
    rating: Value
    armor: Value
    dice: Value

    @staticmethod
    def of(plan: CombatantPlan) -> "Entrant":
        return Entrant(plan, plan.rating, plan.armor, plan.rating - plan.wounds)


class StepBegun(NamedTuple):
    number: int  # from 0
    reached: Value
    played: Value  # reached, and not skipped


class StepEnded(NamedTuple):
    number: int
    state: State


Event: TypeAlias = StepBegun | StepEnded | Landed | Attempt


class Stage(Protocol):
    """Where an adventure is played: a replay, or a trace."""

    @property
    def dice(self) -> Dice:
        """Those of all that happens until the next fight."""

    def entrants(self, plans: Sequence[CombatantPlan], side: int) -> list[Entrant]: ...

    def fight(self, state: State, going: Value, fight: Fight, game: Game) -> tuple[State, Value]:
        """Where `going`, play turns until the fight stops. Returns the state, and its `ending`."""

    def note(self, event: Event) -> None: ...


def enter(entrant: Entrant, side: int, position: int) -> Fighter:
    """A combatant as it is before anything has happened."""
    plan, rating, armor, dice = entrant
    uses = _full_uses(plan.effects)
    counters, healing = dict(plan.counters), plan.healing.uses
    fighter = Fighter(
        plan, side, position, rating, armor, dice, healing, uses, {}, counters, position
    )
    return fighter if plan.arrives is None else fighter._replace(dice=0, reserve=dice)


def measures(state: State) -> dict[Measure, Value]:
    """What is measured at the end."""
    return {
        Measure.OUTCOME: state.outcome,
        Measure.UNHURT: unless(state.goes_on, state.hurt),
        Measure.HEROES_FALLEN: total(map(ever_fell, state.heroes)),
        Measure.HERO_DICE_LEFT: dice_left(state.heroes),
        Measure.FOE_DICE_LEFT: state.foe_dice_left,
        Measure.STEPS_PASSED: state.steps_passed,
    }


class Expedition:
    """Plays every step. In trials where one isn't reached or is skipped, it changes nothing."""

    def __init__(self, plan: Adventure, stage: Stage) -> None:
        self.plan, self.stage, self.game = plan, stage, Game(plan.rulings, statuses_in(plan))
        uses = _full_uses(plan.powers)
        self.state = State(self._enter(plan.heroes, HEROES), (), dict(plan.counters), uses)

    def play(self) -> State:
        for number, step in enumerate(self.plan.steps):
            played = self.state.goes_on & Scope(self.state).holds(step.when)
            self.stage.note(StepBegun(number, self.state.goes_on, played))
            match step:
                case Fight():
                    self._fight(step, number, played)
                case Rest():
                    self._rest(step, played)
                case TaskStep():
                    self._task(step, number, played)
                case Retreat():
                    self._end(played, Outcome.RETREAT)
                case _:
                    assert_never(step)
            state = self.state
            self.state = state._replace(steps_passed=state.steps_passed + state.goes_on)
            self.stage.note(StepEnded(number, self.state))
        return self.state

    def _enter(self, plans: Sequence[CombatantPlan], side: int) -> list[Fighter]:
        return [enter(who, side, k) for k, who in enumerate(self.stage.entrants(plans, side))]

    def _end(self, ends: Value, outcome: Value) -> None:
        self.state = self.state._replace(outcome=where(ends, outcome, self.state.outcome))

    def _lose_if_all_fell(self) -> None:
        self._end(self.state.goes_on & no(dice_left(self.state.heroes)), Outcome.LOSS)

    def _fight(self, fight: Fight, number: int, played: Value) -> None:
        skipped = unless(self.state.goes_on, played)
        self._camp("before_fight", number, played)
        is_a_duel = any(foe.is_rival for foe in fight.foes)
        foes = self._enter(fight.foes, FOES)
        foes = self._rivals_camp(foes, number, played) if is_a_duel else foes
        state = self._drawn_up(fight, foes, number)._replace(skipped=skipped)
        state, ending = self.stage.fight(state, unless(state.goes_on, skipped), fight, self.game)
        played = unless(state.goes_on, state.skipped)
        self.state = state._replace(
            heroes=[self._after_fight(hero, played) for hero in state.heroes],
            foes=(),
            outcome=where(played, ending, state.outcome),
            skipped=0,
            foe_dice_left=where(played, dice_left(state.foes), state.foe_dice_left),
        )
        if not is_a_duel:  # Only its winner could fire them.
            self._camp("after_fight", number, played & self.state.goes_on)

    def _rivals_camp(self, rivals: list[Fighter], number: int, played: Value) -> list[Fighter]:
        """The rivals, once they have fired their `before_fight` powers with nobody else about."""
        heroes, statuses = self.state.heroes, self.game.statuses.values()
        self.state = self.state._replace(heroes=(), foes=rivals)
        groups = (group for rival in rivals for group in groups_of(rival, statuses))
        powers = [group for group in groups if group.effect.trigger == "before_fight"]
        self._one_at_a_time(powers, played, Occasion("before_fight", number))
        self.state = self.state._replace(heroes=heroes)
        return list(self.state.foes)

    def _drawn_up(self, fight: Fight, entered: list[Fighter], number: int) -> State:
        """Both sides as the fight begins."""
        state = self.state._replace(foes=entered).with_each(_refreshed)
        heroes, foes = state.sides
        if fight.tactics[HEROES].shuffled:
            heroes = shuffled(heroes, self._is_a_lone_fight(), number, self.stage.dice)
        if fight.tactics[FOES].shuffled:
            foes = shuffled(foes, True, number, self.stage.dice)
        return state._replace(heroes=heroes, foes=foes)

    def _is_a_lone_fight(self) -> bool:
        """Whether nothing at all happens before or after."""
        camps = (self._camp_groups(trigger) for trigger in ("before_fight", "after_fight"))
        return len(self.plan.steps) == 1 and not any(camps)

    def _after_fight(self, hero: Fighter, played: Value) -> Fighter:
        statuses = {
            name: left if self.game.statuses[name].lasts_adventure else left * no(played)
            for name, left in hero.statuses.items()
        }
        return hero._replace(statuses=statuses, toughness=0, place=hero.position)

    def _camp_groups(self, trigger: str) -> list[Group]:
        groups = [Group(None, power, index) for index, power in enumerate(self.plan.powers)]
        for hero in self.state.heroes:
            groups += groups_of(hero, self.game.statuses.values())
        return [group for group in groups if group.effect.trigger == trigger]

    def _camp(self, trigger: str, number: int, allowed: Value) -> None:
        """The powers before or after a fight."""
        if groups := self._camp_groups(trigger):
            self._one_at_a_time(groups, allowed, Occasion(trigger, number))
            self._lose_if_all_fell()

    def _one_at_a_time(self, groups: Iterable[Group], allowed: Value, occasion: Occasion) -> None:
        for group in groups:
            assert group.effect.power is not None
            for repeat in range(group.effect.power.repeat):
                scope = Scope(self.state)
                fired = activity(group, scope, allowed)
                if never(fired.active):
                    break
                now = occasion._replace(repeat=repeat)
                firing = Caster(scope, self.game.rulings, self.stage.dice, now).work_out(fired)
                landed = land_at_once(self.state, [firing], self.game.statuses)
                self.stage.note(landed)
                self.state = spend(landed.after, [(group, fired.active)])

    def _rest(self, rest: Rest, played: Value) -> None:
        heals = []
        for hero in self.state.heroes:
            dice = hero.rating if rest.dice is None else least(rest.dice, hero.rating)
            heals.append(Heal(None, hero.key, dice * played, rest.revive))
        self.state = with_heals(self.state, heals)

    def _task(self, task: TaskStep, number: int, played: Value) -> None:
        heroes = self.state.heroes
        chosen: list[Value] = [1] * len(heroes)
        if not task.each:
            rollers = (task_roller(hero, task.tags, self.state, self.game) for hero in heroes)
            pools = [pool_of(roller, self.game.rulings)[1] for roller in rollers]
            chosen = first_in_line(largest_first(pools), [hero.stands for hero in heroes], heroes)
        for position, is_chosen in enumerate(chosen):
            self._tries(task, number, position, played & is_chosen)
        self._lose_if_all_fell()

    def _tries(self, task: TaskStep, number: int, position: int, trying: Value) -> None:
        """One hero tries until it succeeds, falls, or has used its tries."""
        for count in range(task.tries):
            hero = self.state.heroes[position]
            trying &= hero.stands
            if never(trying):
                return
            stream = Stream(hero.key, occasion=Occasion("try", number, count))
            roller, dice = task_roller(hero, task.tags, self.state, self.game), self.stage.dice
            made = attempt(roller, trying, task.successes, stream, self.game.rulings, dice)
            self.stage.note(made)
            trying = unless(trying, made.succeeds)
            self._follow(hero, task.success, made.succeeds, Occasion("success", number, count))
            self._follow(hero, task.failure, trying, Occasion("failure", number, count))

    def _follow(
        self, hero: Fighter, powers: Iterable[Effect], allowed: Value, occasion: Occasion
    ) -> None:
        groups = (Group(hero.key, power, index) for index, power in enumerate(powers))
        self._one_at_a_time(groups, allowed, occasion)


def _refreshed(fighter: Fighter) -> Fighter:
    """Toughness is fresh in each fight, and so are uses unless they are for the adventure."""
    effects = fighter.plan.effects
    fresh = {k: uses for k, uses in _full_uses(effects).items() if not effects[k].per_adventure}
    return fighter._replace(toughness=fighter.plan.toughness, uses={**fighter.uses, **fresh})


def _full_uses(effects: Iterable[Effect]) -> dict[int, Value]:
    return {index: effect.uses for index, effect in enumerate(effects) if effect.uses is not None}
