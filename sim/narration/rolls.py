"""A combatant's roll in words: its faces, how each was read, and what each specialty did."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias, cast

from sim.engine.oracle.plan import Rulings
from sim.engine.oracle.replay import KnownDice
from sim.engine.oracle.rules.dice import REROLLING, Stream
from sim.engine.oracle.rules.groups import Group
from sim.engine.oracle.rules.rolling import Reading, read_face, rerolls
from sim.engine.oracle.rules.state import Key
from sim.narration.typed_dice import Die
from sim.wording import counted, listing

Names: TypeAlias = Mapping[Key, str]

_WILDS = {
    "hit": "a hit",
    "defend": "a defend",
    "unblockable": "an unblockable hit",
    "heal": "healing",
}


def plain(value: Any) -> int:
    """In a replay, every value is a plain number."""
    return cast(int, value)


def whose(group: Group, names: Names) -> str:
    """Such as `Odo's bless`."""
    if group.effect.trigger in ("success", "failure") and group.owner:
        return f"{names[group.owner]}'s {group.effect.trigger}"
    source = f"status {group.status.name}" if group.status else group.effect.source
    return f"{names[group.owner] if group.owner else 'the party'}'s {source}"


def dice_rolled(stream: Stream, reading: Reading, known: KnownDice) -> list[Die]:
    again = iter(known.rolled.get(stream._replace(purpose=REROLLING), ()))
    own = reading.roller.own
    return [Die(face, next(again) if rerolls(face, own) else None) for face in known.rolled[stream]]


def roll_lines(
    reading: Reading, rolled: list[Die], rulings: Rulings, names: Names
) -> Iterator[str]:
    words = [_read(die, number, reading, rulings) for number, die in enumerate(rolled)]
    yield f"rolls {' '.join(map(str, rolled))}: {', '.join(words)}"
    for (group, active, _), taken in zip(reading.roller.own, reading.wilds_taken, strict=True):
        if active and (deeds := list(_deeds(group, reading, rolled, plain(taken)))):
            yield f"{group.effect.source}: {', '.join(deeds)}"
    for group in (boost.group for boost in reading.roller.boosts):
        if group.owner != reading.roller.fighter.key and (deeds := list(_boosts(group, reading))):
            yield f"{whose(group, names)}: {', '.join(deeds)}"
    if missed := plain(reading.spare_wilds):
        yield f"{counted(missed, 'wild')} {'is a miss' if missed == 1 else 'are misses'}"


def _read(die: Die, number: int, reading: Reading, rulings: Rulings) -> str:
    hits, defends, wilds = map(plain, read_face(die.face, rulings.faces, reading.roller.own))
    blunt = rulings.bonus_hits_only and number >= reading.own_dice and defends
    symbols = ["hit"] * hits + ["defend"] * (0 if blunt else defends) + ["wild"] * wilds
    word = "+".join(symbols) or "miss"
    return f"{word} (a bonus die can't defend)" if blunt else word


def _deeds(group: Group, reading: Reading, rolled: list[Die], taken: int) -> Iterator[str]:
    effect = group.effect
    if effect.ignore_wounds and reading.roller.fighter.wounded:
        yield "rolls its full rating"
    yield from _boosts(group, reading)
    if again := sorted(effect.reroll & {die.first for die in rolled}):
        yield f"rerolls each {listing(map(str, again))}"
    if read := sorted(dict(effect.faces).keys() & {die.face for die in rolled}):
        yield f"changes what {listing(map(str, read))} shows"
    if taken and effect.wild:
        wilds = "1 wild" if taken == 1 else f"{taken} wilds, each"
        yield f"takes {wilds} as {_WILDS[effect.wild]}"
    elif taken:
        yield f"takes {counted(taken, 'wild')}"


def _boosts(group: Group, reading: Reading) -> Iterator[str]:
    for boost in (boost for boost in reading.roller.boosts if boost.group is group):
        if boost.dice:
            yield f"{plain(boost.dice):+}D"
        if boost.armor:
            yield f"{plain(boost.armor):+} armor"
