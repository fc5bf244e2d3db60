"""A roll and a turn in words. In a replay every `Value` is a plain number."""

from collections.abc import Iterator, Sequence
from typing import Any

from sim.engine.oracle.plan import Effect, Rulings
from sim.engine.oracle.replay import KnownDice, Played
from sim.engine.oracle.rules.rolling import Reading, read_face, rerolls
from sim.engine.oracle.rules.state import Fighter
from sim.narration.typed_dice import Die
from sim.wording import counted, dice, listing

Names = Sequence[Sequence[str]]  # by side and position

_WILDS = {
    "hit": "a hit",
    "defend": "a defend",
    "unblockable": "an unblockable hit",
    "heal": "healing",
}


def effects_of(who: Fighter, reading: Reading) -> list[tuple[Effect, Any]]:
    return list(zip(who.seat.effects, reading.active, strict=True))


def dice_rolled(who: Fighter, reading: Reading, known: KnownDice) -> list[Die]:
    again, active = iter(known.rolled(who, again=True)), effects_of(who, reading)
    return [Die(face, next(again) if rerolls(face, active) else None) for face in known.rolled(who)]


def roll_lines(who: Fighter, reading: Any, known: KnownDice, rulings: Rulings) -> Iterator[str]:
    """The faces, how each was read, and what each specialty did."""
    rolled, active = dice_rolled(who, reading, known), effects_of(who, reading)
    words = []
    for number, die in enumerate(rolled):
        hits, defends, wilds = map(_number, read_face(die.face, rulings.faces, active))
        blunt = rulings.bonus_hits_only and number >= reading.own_dice and defends
        symbols = ["hit"] * hits + ["defend"] * (0 if blunt else defends) + ["wild"] * wilds
        words.append(("+".join(symbols) or "miss") + " (a bonus die can't defend)" * bool(blunt))
    yield f"rolls {' '.join(map(str, rolled))}: {', '.join(words)}"
    for (effect, on), taken in zip(active, reading.wilds_taken, strict=True):
        if on and (deeds := list(_deeds(effect, who, rolled, taken))):
            yield f"{effect.specialty}: {', '.join(deeds)}"
    if missed := reading.shown.wilds - sum(reading.wilds_taken):
        yield f"{counted(missed, 'wild')} {'is a miss' if missed == 1 else 'are misses'}"


def _number(value: Any) -> int:
    return int(value)


def _deeds(effect: Effect, who: Fighter, rolled: list[Die], taken: int) -> Iterator[str]:
    if effect.ignore_wounds and who.wounded:
        yield "rolls its full rating"
    if effect.bonus_dice:
        yield f"{effect.bonus_dice:+}D"
    if effect.armor:
        yield f"{effect.armor:+} armor"
    if again := sorted(effect.reroll & {die.first for die in rolled}):
        yield f"rerolls each {listing(map(str, again))}"
    if read := sorted(dict(effect.faces).keys() & {die.face for die in rolled}):
        yield f"changes what {listing(map(str, read))} shows"
    if taken:
        wilds = "1 wild" if taken == 1 else f"{taken} wilds, each"
        yield f"takes {wilds} as {_WILDS[effect.wild or '']}"


def turn_lines(played: Played, names: Names, rulings: Rulings) -> Iterator[str]:
    yield f"Turn {played.number}" + " (a volley)" * played.phase.volley
    standing = [who for side in played.before for who in side if who.stands]
    for who in standing:
        name = names[who.side][who.position]
        yield f"  {name} ({dice(_number(who.dice))}) {_intent(who, played, names)}"
        reading = played.turn.readings[who.side][who.position]
        yield from (f"    {line}" for line in roll_lines(who, reading, played.dice, rulings))
    # In the order that the blows land.
    for who in sorted(standing, key=lambda who: who.side == (rulings.first_strike or 0)):
        if fate := list(_fate(who, played, rulings)):
            yield f"  {names[who.side][who.position]} {', '.join(fate)}"
    yield dice_left_line(played.turn.after, names)


def dice_left_line(sides: Sequence[Sequence[Fighter]], names: Names) -> str:
    left = ([f"{names[who.side][who.position]}: {who.dice}" for who in side] for side in sides)
    return f"  Dice left. {' / '.join(map(', '.join, left))}"


def _intent(who: Fighter, played: Played, names: Names) -> str:
    aim, care = played.turn.aims[who.side], played.turn.cares[who.side][who.position]
    for patient, chosen in care.patients.items():
        if chosen:
            return f"heals {'itself' if patient == who.position else names[who.side][patient]}"
    for position, name in enumerate(names[1 - who.side]):
        if aim.at(who.position, position):
            return f"attacks {name}"
    if played.phase.volley and not who.seat.ranged:
        return "has no ranged weapon, and only defends"
    return "finds no enemy free, and only defends"


def _fate(who: Any, played: Played, rulings: Rulings) -> Iterator[str]:
    harm: Any = played.turn.harms[who.side][who.position]
    after: Any = played.turn.after[who.side][who.position]
    if harm.hits:
        yield f"faces {counted(harm.hits, 'hit')}, blocks {harm.hits - harm.unblocked or 'none'}"
    if harm.unblockable:
        yield f"takes {counted(harm.unblockable, 'unblockable hit')}"
    if harm.spilled:
        yield f"takes {counted(harm.spilled, 'spilled wound')}"
    if shrugged := who.toughness - harm.fighter.toughness:
        yield f"shrugs off {shrugged} by toughness"
    if lost := who.dice - harm.fighter.dice:
        yield f"loses {dice(lost)}"
    if not after.stands:
        yield "and falls" + " before it can strike" * (rulings.first_strike == 1 - who.side)
    if regained := after.dice - harm.fighter.dice:
        yield f"regains {dice(regained)}"
