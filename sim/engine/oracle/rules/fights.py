"""A fight step, outside its turns: the camp before it, drawing the sides up, and the aftermath."""

from collections.abc import Iterable, Sequence

from sim.engine.ir.tracer import Value, any_of, equal, highest, least, no, unless, where
from sim.engine.measures import Outcome
from sim.engine.oracle.mentions import Mentions
from sim.engine.oracle.plan import (
    FOES,
    HEROES,
    MOST_ON_A_SIDE,
    Adventure,
    CombatantPlan,
    Effect,
    Fight,
    Path,
)
from sim.engine.oracle.rules.events import Changed, FightBegun, FightEnded
from sim.engine.oracle.rules.groups import groups_of, is_of_falling
from sim.engine.oracle.rules.order import shuffled
from sim.engine.oracle.rules.scope import About
from sim.engine.oracle.rules.settling import arrive, put_under, without_statuses
from sim.engine.oracle.rules.stage import Party, as_fight
from sim.engine.oracle.rules.state import (
    AWAITED,
    LEFT_OUT,
    PRESENT,
    Entrant,
    Fighter,
    Group,
    Side,
    dice_left,
)
from sim.engine.oracle.vocabulary import TRIGGERS, check_played

check_played(TRIGGERS, "camp", ["before_fight", "after_fight"])


def enter(entrant: Entrant, side: int, position: int, takes_part: Value = 1) -> Fighter:
    """A combatant as it is before anything has happened."""
    plan = entrant.plan
    takes_part = takes_part if plan.takes_part is None else takes_part & (plan.takes_part > 0)
    comes_later = plan.arrives is not None or plan.guest is not None
    return Fighter(
        entrant,
        side,
        position,
        rating=entrant.rating,
        place=position,
        dice=0 if comes_later else entrant.dice * takes_part,
        toughness=plan.toughness,
        away=where(takes_part, AWAITED if comes_later else PRESENT, LEFT_OUT),
        uses=full_uses(plan.effects),
        counters=dict(plan.counters),
    )


def full_uses(effects: Iterable[Effect]) -> dict[int, Value]:
    return {index: effect.uses for index, effect in enumerate(effects) if effect.uses is not None}


def play_fight(party: Party, number: int, path: Path, plays: Value) -> Value:
    """Play a fight step where `plays`, and return whether it was won."""
    fight, listed = as_fight(party.stage.step(path)), len(party.plan.heroes)
    guests = party.stage.cast.guests(as_fight(party.steps[path]), path)
    entrants = enumerate(party.stage.entrants(guests, party.plan.heroes), listed)
    heroes = [*party.state.heroes, *(enter(who, HEROES, k) for k, who in entrants)]
    party.state = party.state._replace(heroes=heroes)
    _camp(party, "before_fight", plays)
    plays &= party.state.goes_on
    _muster(party, fight, path, [*party.plan.heroes, *guests], plays)
    _draw_up(party, fight, plays)
    party.keep("fighting", plays)
    going = plays & _has_foes(party.state.foes)
    party.state, ending = party.stage.fight(number, path, party.state, going, party.game)
    played, state = party.forget("fighting"), party.state
    ending = where(_has_foes(state.foes), ending, Outcome.WIN)
    party.stage.events.append(FightEnded(path, played, ending, state))
    for fighter in [*state.heroes[listed:], *state.foes]:
        mark = f"met {path} {fighter.side} {fighter.position}"
        party.keep(mark, party.kept(mark) | (played & no(fighter.away)))
    return _aftermath(party, as_fight(party.stage.step(path)), played, ending)


def _has_foes(foes: Side) -> Value:
    return any_of(foe.away != LEFT_OUT for foe in foes if not foe.plan.guest)


def _camp_groups(party: Party, trigger: str) -> list[Group]:
    """The party's own powers, and then each hero's as listed."""
    groups = [Group(None, power, index) for index, power in enumerate(party.stage.powers())]
    return [g for g in groups if g.effect.trigger == trigger] + _own(
        party, party.state.heroes, trigger
    )


def _own(party: Party, side: Side, trigger: str) -> list[Group]:
    game = party.game
    members = (member for member in side if not member.plan.guest)
    owned = (groups_of(member, game.statuses.values()) for member in members)
    has_any = trigger in game.mentions.triggers
    return [g for groups in owned if has_any for g in groups if g.effect.trigger == trigger]


def _camp(party: Party, trigger: str, allowed: Value) -> None:
    """The powers before or after a fight. If they fell all who stood, the adventure is lost."""
    if groups := _camp_groups(party, trigger):
        stood = allowed & (dice_left(party.state.heroes) > 0)
        party.land_one_by_one(groups, allowed, trigger, summons=trigger == "before_fight")
        lost = stood & no(dice_left(party.state.heroes))
        party.state = party.state._replace(outcome=where(lost, Outcome.LOSS, party.state.outcome))


def _muster(
    party: Party, fight: Fight, path: Path, earlier: Sequence[CombatantPlan], plays: Value
) -> None:
    """Work out how many foes there are, and bring them in."""
    scope, cast, counts = party.scene("foes").now(), party.stage.cast, {}
    for index, foe in enumerate(fight.foes):
        if foe.count is not None and not foe.is_companion:
            count = scope.amount(foe.count, About(key=index), MOST_ON_A_SIDE) * plays
            cast.make_room(path, index, highest(count))
            counts[index] = count
    slots = cast.slots(as_fight(party.steps[path]), path)
    entrants = party.stage.entrants([slot.who for slot in slots], earlier)
    foes = [
        enter(
            entrant, FOES, k, 1 if slot.counted_by is None else counts[slot.counted_by] > slot.copy
        )
        for k, (slot, entrant) in enumerate(zip(slots, entrants, strict=True))
    ]
    party.state = party.state._replace(foes=foes)
    if _is_a_duel(fight):  # A rival fires its before_fight powers with nobody else about.
        heroes, party.state = party.state.heroes, party.state._replace(heroes=())
        party.land_one_by_one(_own(party, foes, "before_fight"), plays, "rivals", summons=True)
        party.state = party.state._replace(heroes=heroes)


def _is_a_duel(fight: Fight) -> bool:
    return any(foe.is_rival for foe in fight.foes)


def _draw_up(party: Party, fight: Fight, plays: Value) -> None:
    """The allies join, the sides are shuffled, and all get the statuses of the room."""
    scene = party.scene("under")
    arrive(scene, {f.key: plays for f in scene.state.heroes if f.plan.guest == "ally"})
    state = scene.state.with_each(lambda fighter: _with_fresh_uses(fighter, plays))
    sides = list(state.sides)
    for side, tactic in enumerate(fight.tactics):
        if tactic.shuffled:
            alike = are_alike(party.plan, party.game.mentions, side, fight)
            sides[side] = shuffled(sides[side], alike, party.playing, scene.dice)
    state = state._replace(heroes=sides[HEROES], foes=sides[FOES])
    scene.events.append(FightBegun(fight, plays, state))
    scene.state, scene.under = state, fight.under
    put_under(scene, {fighter.key: plays & fighter.stands for fighter in state.everyone})
    party.state = scene.state


def are_alike(plan: Adventure, mentions: Mentions, side: int, fight: Fight) -> bool:
    """Whether nothing but a shuffle tells the members of one name on a side apart."""
    are_fresh = not (plan.in_steps or mentions.triggers & {"before_fight", "after_fight"})
    return not mentions.first and (are_fresh or (side == FOES and not _is_a_duel(fight)))


def _with_fresh_uses(fighter: Fighter, plays: Value) -> Fighter:
    """Wards and the powers of falling act outside fights too, on what the last fight left them."""
    uses = dict(fighter.uses)
    for index, full in full_uses(fighter.plan.effects).items():
        effect = fighter.plan.effects[index]
        if effect.per == "fight":
            lingers = effect.ward is not None or is_of_falling(effect)
            uses[index] = where(plays, full, uses.get(index, 0)) if lingers else full
    return fighter._replace(uses=uses)


def _aftermath(party: Party, fight: Fight, played: Value, ending: Value) -> Value:
    """The guests and the foes leave, and the powers that follow the fight land."""
    won = played & equal(ending, Outcome.WIN)
    news = {"won": won, "turns": party.forget("turns so far")}
    state, asked = party.state, sorted(party.game.mentions.last & news.keys())
    before = state._replace(heroes=state.heroes[: len(party.plan.heroes)], foes=())
    last = {name: where(played, news[name], state.last.get(name, 0)) for name in asked}
    party.state = before._replace(
        heroes=[_after_fight(party, hero, before.heroes, played) for hero in before.heroes],
        outcome=state.outcome
        if fight.failure is not None
        else where(played, ending, state.outcome),
        verdict=0,
        brought={},
        foe_dice_left=where(played, dice_left(state.foes), state.foe_dice_left),
        last={**state.last, **last},
    )
    party.stage.events.append(Changed(before, party.state))
    if not _is_a_duel(fight):  # There, only the heroes' side could fire them.
        _camp(party, "after_fight", won)
    for powers, allowed in ((fight.success, won), (fight.failure or (), unless(played, won))):
        party.follow(None, powers, allowed & party.state.goes_on)
    return won


def _after_fight(party: Party, hero: Fighter, heroes: Side, played: Value) -> Fighter:
    hero = without_statuses(hero, played, party.game, kept=("adventure", "forever"))
    givers = {
        name: least(code, heroes[-1].code) * any_of(equal(code, other.code) for other in heroes)
        for name, code in hero.givers.items()
    }
    return _with_fresh_uses(hero, 0)._replace(
        toughness=where(played, hero.plan.toughness, hero.toughness),
        place=hero.position,
        givers=givers,
        took={},
        brought={},
    )
