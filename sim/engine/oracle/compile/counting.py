"""What each combatant and each group did, read from the record of a turn or of an event."""

from collections.abc import Iterator
from typing import NamedTuple

from sim.engine.ir.tracer import Value, minus
from sim.engine.oracle.detail import HERO_DICE, USES
from sim.engine.oracle.rules.adventure import Event, StepEnded
from sim.engine.oracle.rules.groups import Group
from sim.engine.oracle.rules.landing import Landed, Landing, dice_restored
from sim.engine.oracle.rules.powers import deeds
from sim.engine.oracle.rules.rolling import Reading
from sim.engine.oracle.rules.state import Key, dice_left
from sim.engine.oracle.rules.tasks import Attempt
from sim.engine.oracle.rules.turn import Turn


class Counted(NamedTuple):
    """A `detail.Count` whose combatant is named by its key in one fight."""

    what: str
    who: Key | None
    part: str | int = ""


def acts(happening: Turn | Event) -> Iterator[tuple[Group, Value]]:
    """Each group that may have acted, with whether it did."""
    if isinstance(happening, Attempt):
        yield from _acts_in_a_roll(happening.reading, happening.tries)
    for landing in _landings(happening):
        yield from ((firing.group, firing.fires) for firing in landing.firings)
    if isinstance(happening, Turn):
        for reading in happening.readings.values():
            yield from _acts_in_a_roll(reading, 1)


def counts(happening: Turn | Event) -> Iterator[tuple[Counted, Value]]:
    """All that `--detail` adds up. A count may come several times."""
    used: dict[Counted, Value] = {}
    for group, acted in acts(happening):
        source = Counted(USES, group.owner, group.effect.source)
        used[source] = used.get(source, 0) | acted
    yield from used.items()
    for landing in _landings(happening):
        yield from _of_a_landing(landing)
    if isinstance(happening, StepEnded):
        yield Counted(HERO_DICE, None, happening.number), dice_left(happening.state.heroes)
    if isinstance(happening, Turn):
        for key, reading in happening.readings.items():
            harm = happening.exchange.harms[key]
            yield Counted("hits", key), reading.thrown + reading.unblockable
            yield Counted("blocked", key), minus(harm.hits, harm.unblocked)


def _landings(happening: Turn | Event) -> list[Landing]:
    if isinstance(happening, Turn):
        return [happening.opening.landing, happening.blows, happening.closing]
    return [happening.landing] if isinstance(happening, Landed) else []


def _acts_in_a_roll(reading: Reading, rolls: Value) -> Iterator[tuple[Group, Value]]:
    for (group, active, _), wilds in zip(reading.roller.own, reading.wilds_taken, strict=True):
        if group.effect.power is None:
            yield group, wilds > 0 if group.effect.only_takes_wilds else active & rolls


def _of_a_landing(landing: Landing) -> Iterator[tuple[Counted, Value]]:
    for found in deeds(landing.firings, "hit").values():
        yield from ((Counted("hits", firing.group.owner), hits) for firing, hits in found)
    for was, now in zip(landing.before.everyone, landing.wounded.everyone, strict=True):
        lost = minus(was.dice, now.dice) + minus(was.toughness, now.toughness) * was.stands
        yield Counted("wounds_taken", was.key), lost
    yield from ((Counted("healed", healer), dice) for healer, dice in dice_restored(landing))
