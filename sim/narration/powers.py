"""Powers in words: what each did to whom, and how dice, statuses and counters changed."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from sim.engine.ir.tracer import Value
from sim.engine.oracle.replay import KnownDice
from sim.engine.oracle.rules.landing import Landing
from sim.engine.oracle.rules.powers import Firing, Share
from sim.engine.oracle.rules.state import Fighter, State
from sim.narration.rolls import Names, plain, whose
from sim.wording import counted, dice, listing

# Each takes an amount, or a status, and the recipients.
_DEEDS: dict[str, Callable[[Any, str], str]] = {
    "wound": lambda amount, who: f"deals {counted(amount, 'wound')} to {who}",
    "hit": lambda amount, who: f"throws {counted(amount, 'hit')} at {who}",
    "block": lambda amount, who: f"blocks up to {counted(amount, 'hit')} on {who}",
    "weaken": lambda amount, who: f"weakens the attack of {who} by {counted(amount, 'hit')}",
    "flee": lambda _, who: f"puts {who} to flight",
    "heal": lambda amount, who: f"restores up to {dice(amount)} to {who}",
    "cure": lambda status, who: f"lifts any status {status} from {who}",
    "give": lambda status, who: f"gives the status {status} to {who}",
}


def firing_line(firing: Firing, known: KnownDice, names: Names) -> str:
    """Such as `Mira's fireball: throws 2 hits at each of orc 1 and orc 2`."""
    parts = [*_deeds(firing, names), *_additions(firing, names)] or ["has no effect"]
    if faces := known.rolled.get(firing.stream):
        hits = counted(plain(firing.roll_hits), "hit")
        parts.insert(0, f"rolls {' '.join(map(str, faces))}, for {hits}")
    return f"{whose(firing.group, names)}: {'; '.join(parts)}"


def _deeds(firing: Firing, names: Names) -> Iterator[str]:
    recipients: dict[tuple[str, int | str], list[str]] = {}
    for share in firing.shares:
        for deed in _done_to(share, firing):
            recipients.setdefault(deed, []).append(names[share.recipient])
    for (kind, what), who in recipients.items():
        whom = who[0] if len(who) == 1 else f"each of {listing(who, most=20)}"
        yield _DEEDS[kind](what, whom)


def _done_to(share: Share, firing: Firing) -> Iterator[tuple[str, int | str]]:
    for deed, amount in share.amounts.items():
        if amount:
            yield deed, 1 if deed == "flee" else plain(amount)
    yield from (("cure", status) for status in firing.power.cure)
    yield from (("give", status) for status in firing.power.give)


def _additions(firing: Firing, names: Names) -> Iterator[str]:
    for holder, counter, amount in firing.additions:
        name, change = _counter(names[holder] if holder else None, counter), plain(amount)
        if change:
            yield f"adds {change} to {name}" if change > 0 else f"takes {-change} from {name}"


def _counter(holder: str | None, counter: str) -> str:
    return f"{holder}'s {counter}" if holder else f"the counter {counter}"


def landing_lines(landing: Landing, known: KnownDice, names: Names) -> Iterator[str]:
    """Powers that land at once, and what became of those whom they reached."""
    yield from (firing_line(firing, known, names) for firing in landing.firings)
    for who in landing.before.everyone:
        if fate := list(fate_of(who, landing)):
            yield f"{names[who.key]} {', '.join(fate)}"


def fate_of(who: Fighter, landing: Landing, falls: str = "and falls") -> Iterator[str]:
    wounded, fled, healed = (
        s.fighter(who.key) for s in (landing.wounded, landing.fled, landing.healed)
    )
    if shrugged := plain(who.toughness) - plain(wounded.toughness):
        yield f"shrugs off {shrugged} by toughness"
    if lost := plain(who.dice) - plain(wounded.dice):
        yield f"loses {dice(lost)}"
    if who.stands and not fled.stands:
        yield "flees" if wounded.stands else falls
    if regained := plain(healed.dice) - plain(fled.dice):
        yield f"regains {dice(regained)}" if fled.stands else f"gets up with {dice(regained)}"


def change_lines(before: State, after: State, names: Names) -> Iterator[str]:
    """The statuses that began or ended for those who stand, and the counters that changed."""
    for now in after.everyone:
        was, name = before.fighter(now.key), names[now.key]
        for status in {**was.statuses, **now.statuses} if now.stands else ():
            had, has = (bool(who.statuses.get(status)) for who in (was, now))
            if had != has:
                yield f"{name} {'now has' if has else 'no longer has'} the status {status}"
        yield from _counter_lines(was.counters, now.counters, name)
    yield from _counter_lines(before.counters, after.counters, None)


def _counter_lines(
    before: Mapping[str, Value], after: Mapping[str, Value], holder: str | None
) -> Iterator[str]:
    for counter, count in after.items():
        if count != before.get(counter, 0):
            yield f"{_counter(holder, counter)} is now {count}"
