"""A turn of a fight in words."""

from collections.abc import Iterator, Sequence

from sim.engine.oracle.replay import KnownDice
from sim.engine.oracle.rules.dice import Stream
from sim.engine.oracle.rules.state import Fighter, Side
from sim.engine.oracle.rules.turn import Turn
from sim.narration.powers import change_lines, fate_of, firing_line, landing_lines
from sim.narration.rolls import Names, dice_rolled, plain, roll_lines, whose
from sim.wording import counted, dice, listing


def turn_lines(turn: Turn, known: KnownDice, names: Names) -> Iterator[str]:
    yield f"Turn {turn.clock.turn} (a volley)" if turn.clock.volley else f"Turn {turn.clock.turn}"
    yield from (f"  {line}" for line in _body(turn, known, names))
    yield dice_left_line(turn.after.sides, names)


def dice_left_line(sides: Sequence[Side], names: Names) -> str:
    left = ([f"{names[who.key]}: {who.dice}" for who in side if not who.reserve] for side in sides)
    return f"  Dice left. {' / '.join(', '.join(side) for side in left if side)}"


def _body(turn: Turn, known: KnownDice, names: Names) -> Iterator[str]:
    for was, now in zip(turn.before.foes, turn.arrived.foes, strict=True):
        if was.reserve and now.stands:
            yield f"{names[now.key]} arrives"
    yield from landing_lines(turn.opening.landing, known, names)
    yield from change_lines(turn.arrived, turn.start, names)
    standing = [who for who in turn.start.everyone if who.stands]
    for who in standing:
        reading = turn.readings[who.key]
        yield f"{names[who.key]} ({_condition(who)}) {_intent(who, turn, names)}"
        rolled = dice_rolled(Stream(who.key), reading, known)
        lines = [*_steering(who, turn), *roll_lines(reading, rolled, turn.game.rulings, names)]
        yield from (f"  {line}" for line in lines)
    yield from (firing_line(firing, known, names) for firing in turn.firings)
    first = turn.game.rulings.first_strike or 0
    for who in sorted(standing, key=lambda who: who.side == first):  # as the blows land
        if fate := list(_fate(who, turn)):
            yield f"{names[who.key]} {', '.join(fate)}"
    yield from landing_lines(turn.closing, known, names)
    yield from change_lines(turn.start, turn.after, names)


def _condition(who: Fighter) -> str:
    rank = ["back rank"] if who.plan.back_rank else []
    statuses = [name for name, left in who.statuses.items() if left]
    return ", ".join([dice(plain(who.dice)), *rank, *statuses])


def _intent(who: Fighter, turn: Turn, names: Names) -> str:
    for patient, chosen in turn.cares[who.key].patients.items():
        if chosen:
            return f"heals {'itself' if patient == who.position else names[who.side, patient]}"
    for group, active, _ in turn.actions:
        if active and group.owner == who.key:
            return f"uses {group.effect.source}"
    for enemy in turn.start.sides[1 - who.side]:
        if turn.aims[who.side].at(who.position, enemy.position):
            return f"attacks {names[enemy.key]}"
    if not turn.can_act[who.key]:
        return f"cannot act, because of {listing(_hindrances(who, turn, names))}"
    if not any(enemy.stands for enemy in turn.start.sides[1 - who.side]):
        return "has no enemy left"
    if turn.clock.volley and not who.plan.ranged:
        return "has no ranged weapon, and only defends"
    return "finds no enemy free, and only defends"


def _hindrances(who: Fighter, turn: Turn, names: Names) -> Iterator[str]:
    for group, active, recipients in turn.early:
        if active and group.effect.cannot_act and any(f.key == who.key for f, _ in recipients):
            yield whose(group, names)


def _steering(who: Fighter, turn: Turn) -> Iterator[str]:
    for group, active, _ in turn.early:
        if active and group.owner == who.key and group.effect.threat != 0:
            yield f"{group.effect.source}: its threat sways whom enemies attack"
        if active and group.owner == who.key and group.effect.prefer != 0:
            yield f"{group.effect.source}: sways whom it attacks"


def _fate(who: Fighter, turn: Turn) -> Iterator[str]:
    harm = turn.exchange.harms[who.key]
    if hits := plain(harm.hits):
        yield f"faces {counted(hits, 'hit')}, blocks {hits - plain(harm.unblocked) or 'none'}"
    for amount, noun in (
        (harm.unblockable, "unblockable hit"),
        (harm.wounds, "wound"),
        (harm.spilled, "spilled wound"),
    ):
        if amount:
            yield f"takes {counted(plain(amount), noun)}"
    struck_first = turn.game.rulings.first_strike == 1 - who.side
    yield from fate_of(
        who, turn.blows, "and falls before it can strike" if struck_first else "and falls"
    )
