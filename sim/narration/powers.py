"""Powers in words: what each did to whom, and how dice, statuses and counters changed."""

from collections.abc import Callable, Iterator, Mapping

from sim.engine.oracle.replay import KnownDice
from sim.engine.oracle.rules.landing import Landing
from sim.engine.oracle.rules.powers import Firing, Share
from sim.engine.oracle.rules.state import Fighter, State
from sim.engine.vm.tracer import Value
from sim.narration.rolls import Names, plain, whose
from sim.wording import counted, dice, listing

_DEEDS: dict[str, Callable[[int], str]] = {
    "wound": lambda amount: f"deals {counted(amount, 'wound')}",
    "hit": lambda amount: f"throws {counted(amount, 'hit')}",
    "block": lambda amount: f"blocks up to {counted(amount, 'hit')}",
    "weaken": lambda amount: f"weakens the attack by {counted(amount, 'hit')}",
    "flee": lambda amount: "puts it to flight",
    "heal": lambda amount: f"heals {dice(amount)}",
}


def firing_line(firing: Firing, known: KnownDice, names: Names) -> str:
    """Such as `Mira's fireball: on orc 1 and orc 2, throws 2 hits`."""
    parts = []
    if faces := known.rolled.get(firing.stream):
        hits = counted(plain(firing.roll_hits), "hit")
        parts.append(f"rolls {' '.join(map(str, faces))}, for {hits}")
    recipients: dict[str, list[str]] = {}
    for share in firing.shares:
        if deeds := listing(_deeds(firing, share), most=20):
            recipients.setdefault(deeds, []).append(names[share.recipient])
    parts += [f"on {listing(who, most=20)}, {deeds}" for deeds, who in recipients.items()]
    changed = [each for each in firing.additions if each.amount]
    for holder, counter, amount in changed:
        parts.append(
            f"{plain(amount):+} to {_counter(names.get(holder) if holder else None, counter)}"
        )
    if not (recipients or changed):
        parts.append("no effect")
    return f"{whose(firing.group, names)}: {'; '.join(parts)}"


def _deeds(firing: Firing, share: Share) -> Iterator[str]:
    yield from (_DEEDS[deed](plain(amount)) for deed, amount in share.amounts.items() if amount)
    yield from (f"cures {status}" for status in firing.power.cure)
    yield from (f"gives {status}" for status in firing.power.give)


def _counter(holder: str | None, counter: str) -> str:
    return f"{holder}'s {counter}" if holder else counter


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
