"""One turn of a fight, and one try at a task. The steps are numbered as in docs/rules.md."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from sim.engine.measures import Outcome
from sim.engine.oracle.plan import FOES, HEROES, Fight, Rulings
from sim.engine.oracle.rules.aiming import Aim, choose_targets
from sim.engine.oracle.rules.healing import Care, choose_patient, recover
from sim.engine.oracle.rules.rolling import Reading, Situation, roll_and_read
from sim.engine.oracle.rules.state import Dice, Fighter, Side, dice_left, standing
from sim.engine.oracle.rules.wounding import Attack, Harm, strike
from sim.engine.vm.tracer import Value, minus, no, total, where

Sides: TypeAlias = Sequence[Side]
BOTH = (HEROES, FOES)


class Phase(NamedTuple):
    """All that the rules need to know of a turn's number."""

    volley: bool
    first: bool

    @staticmethod
    def of(turn: int, volleys: int) -> "Phase":
        return Phase(volley=turn <= volleys, first=turn == volleys + 1)


class Turn(NamedTuple):
    """What happened, by side and then by position."""

    cares: list[list[Care]]
    aims: list[Aim]
    readings: list[list[Reading]]
    harms: list[list[Harm]]
    after: Sides
    hurt: Value  # a hero lost a die


def play_turn(sides: Sides, phase: Phase, fight: Fight, rulings: Rulings, dice: Dice) -> Turn:
    cares = [[choose_patient(fighter, side) for fighter in side] for side in sides]  # 1
    aims = []
    for s in BOTH:
        willing = [_wants_to_attack(f, cares[s][f.position], phase) for f in sides[s]]
        facing = (sides[s], sides[1 - s])
        aims.append(choose_targets(fight.tactics[s].target, rulings.engage, willing, facing, dice))
    readings = _everyone_rolls(sides, aims, phase, rulings, dice)  # 3 and 4
    harms = _exchange_blows(sides, aims, readings, rulings, dice)  # 5
    after = [
        [
            recover(harm.fighter._replace(uses=read.uses), sides[s], cares[s], read.heal_wilds)  # 6
            for harm, read in zip(harms[s], readings[s], strict=True)
        ]
        for s in BOTH
    ]
    hurt: Value = 0
    for hero, harm in zip(sides[HEROES], harms[HEROES], strict=True):
        hurt |= harm.fighter.dice < hero.dice
    return Turn(cares, aims, readings, harms, after, hurt)


def goes_on(sides: Sides, fight: Fight) -> Value:
    return _holds_out(HEROES, sides, fight) & _holds_out(FOES, sides, fight)


def ending(sides: Sides, fight: Fight) -> Value:
    """Step 7, for a fight that has stopped."""
    heroes_fell = no(dice_left(sides[HEROES]) > 0)
    foes_fell = no(dice_left(sides[FOES]) > 0)
    outcome = where(_holds_out(HEROES, sides, fight), Outcome.UNFINISHED, Outcome.RETREAT)
    outcome = where(_holds_out(FOES, sides, fight), outcome, Outcome.WIN)
    return where(heroes_fell, where(foes_fell, Outcome.BOTH_FALL, Outcome.LOSS), outcome)


def try_task(who: Fighter, rulings: Rulings, dice: Dice) -> tuple[Value, Reading]:
    """The successes rolled. The fighter counts as attacking, and as nobody's target."""
    now = Situation(1, False, targeted=lambda: 0, outnumbered=lambda: 0, against=lambda tag: 0)
    reading = roll_and_read(who, now, rulings, dice)
    return reading.hits + reading.unblockable, reading


def succeeds(successes: Value, needed: int) -> Value:
    return no(successes < needed)


def _holds_out(side: int, sides: Sides, fight: Fight) -> Value:
    return dice_left(sides[side]) > fight.tactics[side].flee_at


def _wants_to_attack(fighter: Fighter, care: Care, phase: Phase) -> Value:
    return minus(fighter.stands, care.heals) if fighter.seat.ranged or not phase.volley else 0


def _everyone_rolls(
    sides: Sides, aims: list[Aim], phase: Phase, rulings: Rulings, dice: Dice
) -> list[list[Reading]]:
    readings: list[list[Reading]] = [[], []]
    # Neighbouring positions of both sides share a block of random bits, so they roll together.
    for fighter in sorted((*sides[HEROES], *sides[FOES]), key=lambda f: f.position):
        now = _situation(fighter, sides, aims, phase)
        readings[fighter.side].append(roll_and_read(fighter, now, rulings, dice))
    return readings


def _situation(fighter: Fighter, sides: Sides, aims: list[Aim], phase: Phase) -> Situation:
    us, them, me = fighter.side, 1 - fighter.side, fighter.position

    def against(tag: str) -> Value:
        tagged = [enemy.position for enemy in sides[them] if tag in enemy.seat.tags]
        return total((aims[us].at(me, enemy) for enemy in tagged), at_most=1)

    return Situation(
        attacking=aims[us].attacks[me],
        first_turn=phase.first,
        targeted=lambda: aims[them].targeted[me],
        outnumbered=lambda: standing(sides[them]) > standing(sides[us]),
        against=against,
    )


def _exchange_blows(
    sides: Sides, aims: list[Aim], readings: list[list[Reading]], rulings: Rulings, dice: Dice
) -> list[list[Harm]]:
    harms: list[list[Harm]] = [[], []]
    first = HEROES if rulings.first_strike is None else rulings.first_strike
    for us, them in ((first, 1 - first), (1 - first, first)):
        ours = readings[us]
        attack = Attack(aims[us], [r.hits for r in ours], [r.unblockable for r in ours])
        if rulings.first_strike == them:
            attack = attack.by_those_standing([harm.fighter for harm in harms[us]])
        guards = [reading.guard for reading in readings[them]]
        if dice.merges:
            guards = [guard * t for guard, t in zip(guards, aims[us].targeted, strict=True)]
        harms[them] = strike(attack, sides[them], guards, rulings)
    return harms
