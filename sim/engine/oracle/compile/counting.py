"""The totals that programs add up over all their trials, read from the events.

Each combatant and each step has a few. `--detail` adds what each combatant and each group did. The
measure of a total has one line in a tally, whose weight is the sum over all the trials.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sim.engine import measures
from sim.engine.ir.tracer import Value, minus, no
from sim.engine.oracle.cast import Seat
from sim.engine.oracle.mentions import counters_in
from sim.engine.oracle.plan import Adventure, Effect, Path, statuses_in, walk
from sim.engine.oracle.rules import events
from sim.engine.oracle.rules.events import Event
from sim.engine.oracle.rules.landing import dice_restored, ever_fell
from sim.engine.oracle.rules.powers import deeds
from sim.engine.oracle.rules.rolling import Reading
from sim.engine.oracle.rules.state import Fighter, Group, Key, dice_left

OF_A_COMBATANT = ("hits", "blocked", "wounds_taken", "healed", "turns_out")
USES, HERO_DICE, TOPPED, COUNTER_AFTER = "uses", "hero_dice", "topped", "counter_after"


class Source(NamedTuple):
    """What is used. A specialty, a status and a combatant's key may share a name."""

    name: str
    kind: str = ""  # `status`, `key`, or nothing for a specialty or a power

    @classmethod
    def of(cls, effect: Effect, is_lent: bool = False) -> "Source":
        return cls(effect.source, "status" if is_lent else "key" if effect.innate else "")


class Counted(NamedTuple):
    """A total, whose combatant is named by its key in the fight at hand."""

    what: str
    who: Key | None = None
    part: Source | str | Path = ""  # a source, a counter, or the path of a step
    counter: int = 0  # for COUNTER_AFTER, its number among the party's


def acts(event: Event) -> Iterator[tuple[Group, Value]]:
    """Each group that may have acted, with whether it did."""
    match event:
        case events.Read() | events.Tried():
            yield from _acts_in_a_roll(event.reading)
        case events.Fired(firing) if not firing.group.path:  # A `then` or a row is no new use.
            yield firing.group, firing.fires
        case events.Warded():
            yield event.group, event.acts


def _acts_in_a_roll(reading: Reading) -> Iterator[tuple[Group, Value]]:
    for (group, active, _), wilds in zip(reading.roller.own, reading.wilds_taken, strict=True):
        if group.effect.power is None:
            yield (
                group,
                wilds > 0 if group.effect.only_takes_wilds else active & reading.roller.rolls,
            )


def figures(event: Event, plan: Adventure, repeats: bool) -> Iterator[tuple[Counted, Value]]:
    """The totals of every run. `repeats` says whether the step at hand can be played again."""
    match event:
        case events.FightEnded(_, played, _, state):
            for who in [*state.heroes[len(plan.heroes) :], *state.foes]:
                took_part = played & no(who.away)
                yield from _of_a_seat(who, took_part)
                if repeats:
                    yield Counted("times", who.key), took_part
        case events.StepLeft((), _, _, state):
            for hero in state.heroes:
                yield from _of_a_seat(hero, 1)
            yield from ((Counted(TOPPED, None, name), flag) for name, flag in state.topped.items())
        case events.StepLeft(path, entered, met, state):
            yield from ((Counted("present", key, path), flag) for key, flag in met.items())
            if plan.in_steps:
                yield Counted("entered", None, path), entered
                yield Counted("passed", None, path), state.goes_on
            if plan.detail:
                yield Counted(HERO_DICE, None, path), dice_left(state.heroes)
        case events.StepBegun(path, _, time, reached, played, state) if plan.in_steps:
            yield Counted("dice_before", None, path), dice_left(state.heroes) * played
            if len(path) > 1 and not time:
                yield Counted("taken", None, path), reached
        case events.StepPlayed() if plan.in_steps:
            yield from _of_a_step(event, plan)


def _of_a_step(event: events.StepPlayed, plan: Adventure) -> Iterator[tuple[Counted, Value]]:
    path, _, played, won, hero_fell, state = event
    dice = dice_left(state.heroes)
    totals = {
        "played": played,
        "won": won & state.goes_on,  # An ally may win a fight that the party doesn't survive.
        "stopped": played & no(state.goes_on),
        "wiped_out": played & no(dice),
        "hero_fell": hero_fell,
        "dice_after": dice * played,
    }
    yield from ((Counted(what, None, path), amount) for what, amount in totals.items())
    for number, (name, _) in enumerate(plan.counters):
        yield Counted(COUNTER_AFTER, None, path, number), state.counters.get(name, 0) * played


def _of_a_seat(who: Fighter, took_part: Value) -> Iterator[tuple[Counted, Value]]:
    yield Counted("falls", who.key), ever_fell(who) & took_part
    yield Counted("dice_left", who.key), who.dice * took_part


def details(happened: Sequence[Event]) -> Iterator[tuple[Counted, Value]]:
    """What `--detail` adds up in a turn, or in one event outside turns. Each source counts once."""
    used: dict[Counted, Value] = {}
    # A formula throws its saves even in trials where nothing reads it, so those are no uses.
    deliberate = (e for e in happened if not (isinstance(e, events.Tried) and e.is_a_save))
    for group, acted in (pair for event in deliberate for pair in acts(event)):
        source = Counted(USES, group.owner, Source.of(group.effect, group.status is not None))
        used[source] = used.get(source, 0) | acted
    yield from used.items()
    for event in happened:
        yield from _details_of(event)


def _details_of(event: Event) -> Iterator[tuple[Counted, Value]]:
    match event:
        case events.Aimed(state, _, can_act):
            for who in state.everyone:
                yield Counted("turns_out", who.key), no(can_act[who.key] + who.away)
        case events.Read(reading):
            yield Counted("hits", reading.roller.fighter.key), reading.thrown + reading.unblockable
        case events.Fired(firing):
            for found in deeds([firing], "hit").values():
                yield from ((Counted("hits", firing.group.owner), hits) for _, hits in found)
        case events.Wounded(harms):
            for key, harm in harms.items():
                yield Counted("blocked", key), minus(harm.hits, harm.unblocked)
                yield Counted("wounds_taken", key), harm.taken
        case events.Recovered():
            yield from ((Counted("healed", healer), dice) for healer, dice in dice_restored(event))


class Count(NamedTuple):
    """One of the totals of `--detail`."""

    what: str  # one of OF_A_COMBATANT, USES or HERO_DICE
    seat: int | None = None  # None for the party
    part: Source | str | Path = ""  # what is used, or the step that the dice are left after


def details_of(plan: Adventure, seats: Sequence[Seat]) -> list[Count]:
    """All that `--detail` could count. The measure of the nth is FIRST_DETAIL + n."""
    counts = [Count(HERO_DICE, None, path) for path, _ in walk(plan.steps)]
    counts += [Count(USES, None, source) for source in dict.fromkeys(map(Source.of, plan.effects))]
    of_steps = [Source.of(power) for power in plan.effects[len(plan.powers) :]]
    lent = (effect for status in statuses_in(plan).values() for effect in status.effects)
    statuses = [Source.of(effect, is_lent=True) for effect in lent]
    for number, seat in enumerate(seats):
        counts += [Count(what, number) for what in OF_A_COMBATANT]
        sources = [Source.of(effect) for effect in seat.who.effects] + statuses
        sources += of_steps if seat.path is None else []
        counts += [Count(USES, number, source) for source in dict.fromkeys(sources)]
    return counts


def counter_names(plan: Adventure) -> list[str]:
    """Those that could reach the limit. `measures.topped` goes by a name's place in this list."""
    return sorted(counters_in([plan]).union(name for name, _ in plan.counters))


class Ledger:
    """The measure of each total of one plan."""

    def __init__(self, plan: Adventure, seats: Sequence[Seat]) -> None:
        self._plan = plan
        self._seats = {(s.path, s.side, s.position): number for number, s in enumerate(seats)}
        self.steps = {path: number for number, (path, _) in enumerate(walk(plan.steps))}
        wanted = details_of(plan, seats) if plan.detail else []
        self._details = {count: code for code, count in enumerate(wanted, measures.FIRST_DETAIL)}

    def measure(self, counted: Counted, fight: Path | None) -> int:
        what, who, part, counter = counted
        seat = None
        if who:
            path = part if what == "present" else fight
            seat = self._seats.get((None, *who), self._seats.get((path, *who)))  # type: ignore[arg-type]
        if what in measures.OF_A_SEAT:
            assert seat is not None
            return measures.of_seat(seat, what)
        if what in measures.OF_A_STEP:
            return measures.of_step(self.steps[part], what)  # type: ignore[index]
        if what == COUNTER_AFTER:
            return measures.counter_after(self.steps[part], counter, len(self._plan.counters))  # type: ignore[index]
        if what == TOPPED:
            return measures.topped(counter_names(self._plan).index(str(part)))
        return self._details[Count(what, seat, part)]
