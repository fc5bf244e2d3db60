"""Powers and wards in words: what each did to whom, and what became of those whom they reached."""

from collections.abc import Iterator, Mapping

from sim.engine.ir.tracer import Value
from sim.engine.oracle.rules.events import Recovered, Warded, Wounded
from sim.engine.oracle.rules.powers import Firing, Share
from sim.engine.oracle.rules.state import Key, State
from sim.engine.oracle.vocabulary import CHANGEABLE, DEEDS
from sim.narration.rolls import Names, as_int, whose
from sim.wording import counted, dice, listing


def firing_words(firing: Firing, names: Names) -> list[str]:
    """Such as `throws 2 hits at each of orc 1 and orc 2`."""
    parts = [*_deeds(firing, names), *_changes(firing, names)]
    parts += [f"summons {n} × {who.name}" for who, n in firing.summons if n]
    if firing.power.reroll:
        receivers = [names[share.recipient] for share in firing.shares if share.receives]
        parts.append(f"lets {_whom(receivers)} reroll")
    if avoiding := [names[share.recipient] for share in firing.shares if share.avoids]:
        verb = "avoids" if len(avoiding) == 1 else "avoid"
        parts.append(f"{listing(avoiding, most=20)} {verb} it")
    return parts or ["consults its table" if firing.power.rows else "has no effect"]


def _whom(who: list[str]) -> str:
    return who[0] if len(who) == 1 else f"each of {listing(who, most=20)}" if who else "nobody"


def _deeds(firing: Firing, names: Names) -> Iterator[str]:
    recipients: dict[tuple[str, int | str], list[str]] = {}
    for share in (share for share in firing.shares if share.receives):
        for deed in _done_to(share, firing):
            recipients.setdefault(deed, []).append(names[share.recipient])
    for (kind, what), who in recipients.items():
        told = DEEDS[kind].told
        assert told, f"the vocabulary has no words for {kind}"
        is_a_blow = kind in ("wound", "hit") and firing.kinds
        yield told(what, _whom(who)) + (f" ({', '.join(firing.kinds)})" if is_a_blow else "")


def _done_to(share: Share, firing: Firing) -> Iterator[tuple[str, int | str]]:
    for deed, amount in share.amounts.items():
        if amount:
            yield deed, 1 if deed == "flee" else as_int(amount)
    yield from (("cure", status) for status in firing.power.cure)
    yield from (("give", status) for status, given in share.gives.items() if given)


def _changes(firing: Firing, names: Names) -> Iterator[str]:
    for deed, holder, what, _, amount in firing.changes:
        counter = CHANGEABLE.get(what.word, what.argument)
        name, change = _counter(names[holder] if holder else None, counter), as_int(amount)
        if deed == "set":
            yield f"sets {name} to {max(change, 0)}"
        elif change:
            yield f"adds {change} to {name}" if change > 0 else f"takes {-change} from {name}"


def _counter(holder: str | None, counter: str) -> str:
    return f"{holder}'s {counter}" if holder else f"the counter {counter}"


def ward_line(event: Warded, names: Names) -> str:
    ward, victim, blow = whose(event.group, names), names[event.victim], event.blow
    if blow is None:
        return f"{ward}: keeps a status off {victim}"
    if blow.group:
        dealt = whose(blow.group, names)
    else:
        dealt = f"the attack of {names[blow.dealer or event.victim]}"
    if not event.after:
        return f"{ward}: {dealt} does nothing to {victim}"
    return f"{ward}: {dealt} on {victim} comes to {event.after}, not {event.before}"


def wound_words(event: Wounded, who: Key, is_caught: bool) -> Iterator[str]:
    harm, after = event.harms[who], event.after.fighter(who)
    if hits := as_int(harm.hits):
        yield f"faces {counted(hits, 'hit')}, blocks {hits - as_int(harm.unblocked) or 'none'}"
    verb = "takes" if harm.through == harm.unblocked + harm.unblockable + harm.wounds else "faces"
    for words, amount, noun in (
        (verb, harm.unblockable, "unblockable hit"),
        (verb, harm.wounds if event.is_step_5 else 0, "wound"),
        ("takes", harm.absorbed, "absorbed wound"),
        ("takes", harm.spilled, "spilled wound"),
    ):
        if amount:
            yield f"{words} {counted(as_int(amount), noun)}"
    if shrugged := as_int(harm.before.toughness) - as_int(after.toughness):
        yield f"shrugs off {shrugged} by toughness"
    if lost := as_int(harm.before.dice) - as_int(after.dice):
        yield f"loses {dice(lost)}"
    if harm.before.stands and not after.stands and is_caught:
        yield "and would fall"
    elif harm.before.stands and not after.stands:
        yield "and falls before it can strike" if event.strikes_first else "and falls"


def recovery_words(event: Recovered, who: Key) -> Iterator[str]:
    before, fled, after = (state.fighter(who) for state in (event.before, event.fled, event.after))
    if before.stands and not fled.stands:
        yield "flees"
    if regained := as_int(after.dice) - as_int(fled.dice):
        yield f"regains {dice(regained)}" if fled.stands else f"gets up with {dice(regained)}"


def change_lines(before: State, after: State, names: Names) -> Iterator[str]:
    """The statuses that began or ended for those who stand, and the counters that changed."""
    earlier = {who.key: who for who in before.everyone}
    for now in after.everyone:
        was, name = earlier.get(now.key, now), names[now.key]
        for status in {**was.statuses, **now.statuses}:
            if was.has(status) != now.has(status) and (now.stands or now.has(status)):
                has = "now has" if now.has(status) else "no longer has"
                yield f"{name} {has} the status {status}"
        yield from _counter_lines(was.counters, now.counters, name)
        if now.rating != was.rating:
            yield f"{name}'s rating is now {now.rating}"
        if now.armor != was.armor:
            yield f"{name}'s armor is now {now.armor}"
    yield from _counter_lines(before.counters, after.counters, None)


def _counter_lines(
    before: Mapping[str, Value], after: Mapping[str, Value], holder: str | None
) -> Iterator[str]:
    for counter, count in after.items():
        if count != before.get(counter, 0):
            yield f"{_counter(holder, counter)} is now {count}"
