"""What happens between the fights of an adventure, and what is measured at its end."""

from typing import NamedTuple

from sim.engine.measures import Measure, Outcome
from sim.engine.oracle.plan import FOES, HEROES, CombatantPlan, Fight, Rest
from sim.engine.oracle.rules.state import Fighter, Side, dice_left
from sim.engine.oracle.rules.turn import Sides, ending
from sim.engine.vm.tracer import Value, equal, least, minus, no, total, where


class AdventureState(NamedTuple):
    heroes: Side
    hurt: Value = 0
    outcome: Value = Outcome.WIN  # so far: the first fight that isn't won settles it
    steps_passed: Value = 0
    foe_dice_left: Value = 0  # in the last fight played

    @property
    def goes_on(self) -> Value:
        return equal(self.outcome, Outcome.WIN)


class Numbers(NamedTuple):
    """The numbers of a seat that sweeps vary most. Programs take them as input."""

    rating: Value
    armor: Value
    dice: Value

    @staticmethod
    def of(seat: CombatantPlan) -> "Numbers":
        return Numbers(seat.rating, seat.armor, seat.rating - seat.wounds)


def enter(seat: CombatantPlan, side: int, position: int, numbers: Numbers) -> Fighter:
    return Fighter(seat, side, position, *numbers, seat.healing.uses, *_per_fight(seat))


def refreshed(fighter: Fighter) -> Fighter:
    toughness, uses = _per_fight(fighter.seat)
    return fighter._replace(toughness=toughness, uses=uses)


def _per_fight(seat: CombatantPlan) -> tuple[int, tuple[int, ...]]:
    return seat.toughness, tuple(effect.uses or 0 for effect in seat.effects)


def after_fight(journey: AdventureState, sides: Sides, fight: Fight) -> AdventureState:
    played = journey.goes_on
    outcome = where(played, ending(sides, fight), journey.outcome)
    return journey._replace(
        heroes=sides[HEROES],
        outcome=outcome,
        steps_passed=journey.steps_passed + equal(outcome, Outcome.WIN),
        foe_dice_left=where(played, dice_left(sides[FOES]), journey.foe_dice_left),
    )


def after_rest(journey: AdventureState, rest: Rest) -> AdventureState:
    heroes = []
    for hero in journey.heroes:
        regained = hero.rating if rest.dice is None else least(rest.dice, hero.rating)
        rests = journey.goes_on if rest.revive else journey.goes_on & hero.stands
        dice = least(hero.dice + regained * rests, hero.rating)
        heroes.append(hero._replace(dice=dice, fell=_ever_fell(hero) if rest.revive else hero.fell))
    return journey._replace(heroes=heroes, steps_passed=journey.steps_passed + journey.goes_on)


def was_revived(hero: Fighter) -> Value:
    return hero.fell & hero.stands


def _ever_fell(hero: Fighter) -> Value:
    return hero.fell | no(hero.stands)


def measures(journey: AdventureState) -> dict[Measure, Value]:
    return {
        Measure.OUTCOME: journey.outcome,
        Measure.UNHURT: minus(journey.goes_on, journey.hurt),
        Measure.HEROES_FALLEN: total(map(_ever_fell, journey.heroes)),
        Measure.HERO_DICE_LEFT: dice_left(journey.heroes),
        Measure.FOE_DICE_LEFT: journey.foe_dice_left,
        Measure.STEPS_PASSED: journey.steps_passed,
    }
