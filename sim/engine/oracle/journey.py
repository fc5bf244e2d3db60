"""What happens between the fights of an adventure, and what is measured at its end."""

from typing import NamedTuple

from sim.engine.lanes.values import Lane, equal, least, minus, no, total, where
from sim.engine.measures import Measure, Outcome
from sim.engine.oracle.plan import FOES, HEROES, Fight, Rest, Seat
from sim.engine.oracle.state import Fighter, Side, dice_left
from sim.engine.oracle.turn import Sides, ending


class Journey(NamedTuple):
    heroes: Side
    hurt: Lane = 0
    outcome: Lane = Outcome.WIN  # so far: the first fight that isn't won settles it
    steps_passed: Lane = 0
    foe_dice_left: Lane = 0  # in the last fight played

    @property
    def goes_on(self) -> Lane:
        return equal(self.outcome, Outcome.WIN)


class Numbers(NamedTuple):
    """The numbers of a seat that sweeps vary most. Programs take them as input."""

    rating: Lane
    armor: Lane
    dice: Lane

    @staticmethod
    def of(seat: Seat) -> "Numbers":
        return Numbers(seat.rating, seat.armor, seat.rating - seat.wounds)


def enter(seat: Seat, side: int, position: int, numbers: Numbers) -> Fighter:
    return Fighter(seat, side, position, *numbers, seat.healing.uses, *_per_fight(seat))


def refreshed(fighter: Fighter) -> Fighter:
    toughness, uses = _per_fight(fighter.seat)
    return fighter._replace(toughness=toughness, uses=uses)


def _per_fight(seat: Seat) -> tuple[int, tuple[int, ...]]:
    return seat.toughness, tuple(effect.uses or 0 for effect in seat.effects)


def after_fight(journey: Journey, sides: Sides, fight: Fight) -> Journey:
    played = journey.goes_on
    outcome = where(played, ending(sides, fight), journey.outcome)
    return journey._replace(
        heroes=sides[HEROES],
        outcome=outcome,
        steps_passed=journey.steps_passed + equal(outcome, Outcome.WIN),
        foe_dice_left=where(played, dice_left(sides[FOES]), journey.foe_dice_left),
    )


def after_rest(journey: Journey, rest: Rest) -> Journey:
    heroes = []
    for hero in journey.heroes:
        regained = hero.rating if rest.dice is None else least(rest.dice, hero.rating)
        rests = journey.goes_on if rest.revive else journey.goes_on & hero.stands
        dice = least(hero.dice + regained * rests, hero.rating)
        heroes.append(hero._replace(dice=dice, fell=_ever_fell(hero) if rest.revive else hero.fell))
    return journey._replace(heroes=heroes, steps_passed=journey.steps_passed + journey.goes_on)


def was_revived(hero: Fighter) -> Lane:
    return hero.fell & hero.stands


def _ever_fell(hero: Fighter) -> Lane:
    return hero.fell | no(hero.stands)


def measures(journey: Journey) -> dict[Measure, Lane]:
    return {
        Measure.OUTCOME: journey.outcome,
        Measure.UNHURT: minus(journey.goes_on, journey.hurt),
        Measure.HEROES_FALLEN: total(map(_ever_fell, journey.heroes)),
        Measure.HERO_DICE_LEFT: dice_left(journey.heroes),
        Measure.FOE_DICE_LEFT: journey.foe_dice_left,
        Measure.STEPS_PASSED: journey.steps_passed,
    }
