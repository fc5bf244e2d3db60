"""The steps between fights: rests and tasks."""

from collections.abc import Sequence

from sim.engine.ir.tracer import Value, any_of, least, never, no, total, unless, where
from sim.engine.oracle.plan import (
    MOST_RATING,
    Effect,
    Rest,
    TaskStep,
)
from sim.engine.oracle.rules.dice import Stream
from sim.engine.oracle.rules.events import Changed, Tried
from sim.engine.oracle.rules.fights import full_uses
from sim.engine.oracle.rules.landing import Heal, recover
from sim.engine.oracle.rules.order import first_in_line, largest_first
from sim.engine.oracle.rules.rolling import pool_of
from sim.engine.oracle.rules.scope import About, Scene
from sim.engine.oracle.rules.settling import with_rating, without_statuses
from sim.engine.oracle.rules.stage import Party
from sim.engine.oracle.rules.state import Fighter, Key, State
from sim.engine.oracle.rules.tasks import roll_for_task, task_roller


def play_rest(party: Party, rest: Rest, plays: Value) -> None:
    scene = party.scene("rest")
    scope, before = scene.now(), scene.state
    rests = [plays & scope.holds(rest.only, About(it=hero.key)) for hero in before.heroes]
    if rest.refresh:
        uses = _renewed(before, party.own_powers(), plays)
        scene.state = before._replace(uses=uses)
        for hero, flag in zip(before.heroes, rests, strict=True):
            _refresh(scene, hero, flag)
        scene.events.append(Changed(before, scene.state))
    heals = []
    for hero, flag in zip(scene.state.heroes, rests, strict=True):
        dice = hero.rating if rest.dice is None else least(rest.dice, hero.rating)
        heals.append(Heal(None, hero.key, dice * flag, rest.revive))
    recover(scene, (), heals)
    party.state = scene.state


def _renewed(holder: State | Fighter, effects: Sequence[Effect], renews: Value) -> dict[int, Value]:
    return {
        index: where(
            0 if effects[index].per == "campaign" else renews, full, holder.uses.get(index, 0)
        )
        for index, full in full_uses(effects).items()
    }


def _refresh(scene: Scene, hero: Fighter, refreshes: Value) -> None:
    """Its uses are fresh, its statuses end, and what was taken from its rating is given back."""
    hero = without_statuses(hero, refreshes, scene.game)
    rating = least(hero.rating + hero.drained * refreshes, MOST_RATING)
    uses, drained = _renewed(hero, hero.plan.effects, refreshes), hero.drained * no(refreshes)
    hero = hero._replace(uses=uses, drained=drained)
    if never(rating != hero.rating):
        scene.state = scene.state.with_these({hero.key: hero})
    else:
        scene.state = with_rating(scene.state, hero, rating)


def play_task(party: Party, task: TaskStep, plays: Value) -> Value:
    """Returns whether it was a success: for `who: each`, a success for everybody."""
    heroes = party.state.heroes
    if task.who == "together":
        return _tries(party, task, [hero.key for hero in heroes], plays, 1)
    chosen = [hero.stands for hero in heroes]
    if task.who == "best":
        scope = party.scene().now()
        pools = [pool_of(task_roller(scope, h, task.tags, h.stands), scope)[1] for h in heroes]
        chosen = first_in_line(largest_first(pools), chosen, heroes)
    won = plays
    for hero, is_chosen in zip(heroes, chosen, strict=True):
        tries = plays & party.state.fighter(hero.key).stands
        tries &= is_chosen if task.who == "best" else 1
        won &= _tries(party, task, [hero.key], tries, won) | no(tries)
    return won


def _tries(
    party: Party, task: TaskStep, who: Sequence[Key], trying: Value, others_won: Value
) -> Value:
    """One hero, or all together, try until they succeed, fall, or have used their tries."""
    owner = None if task.who == "together" else who[0]
    succeeded: Value = 0
    for attempt in range(task.tries):
        scene = party.scene("try", attempt)
        heroes = [party.state.fighter(key) for key in who]
        trying &= any_of(hero.stands for hero in heroes)
        if never(trying):
            break
        successes = total(_try(scene, task, hero, trying & hero.stands) for hero in heroes)
        succeeds = trying & (successes >= task.successes)
        last = {"won": succeeds & others_won, "last_successes": successes}
        noted = {
            name: where(trying, last[name], party.state.last.get(name, 0))
            for name in sorted(scene.game.mentions.last & last.keys())
        }
        party.state = party.state._replace(last={**party.state.last, **noted})
        succeeded, trying = succeeded | succeeds, unless(trying, succeeds)
        party.follow(owner, task.success, succeeds, attempt)
        party.follow(owner, task.failure, trying, attempt)
    return succeeded


def _try(scene: Scene, task: TaskStep, hero: Fighter, tries: Value) -> Value:
    if never(tries):
        return 0
    stream = Stream(hero.key, occasion=scene.occasion)
    reading = roll_for_task(scene.now(), hero, task.tags, stream, tries)
    needed = None if task.who == "together" else task.successes
    scene.events.append(Tried(reading, needed, task.tags))
    return reading.successes
