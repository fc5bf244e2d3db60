"""Powers: when one fires, whom it lines up, and what deeds it comes to."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from tests.referee.book import PLENTY, counted, listed, row_for
from tests.referee.harm import Blow, keeps_off
from tests.referee.names import Scope
from tests.referee.table import Body

AMOUNTS = ("heal", "flee", "block", "weaken")
DEEDS = {*AMOUNTS, "wound", "hit", "give", "cure", "reroll", "summon", "table"}  # and counters


class Deed(NamedTuple):
    kind: str
    owner: Body | None
    to: Body | None
    what: object  # an amount, a blow, a status, or a name with an amount
    for_the_fallen: bool = False


def of_kind(deeds, kind):
    return [deed for deed in deeds if deed.kind == kind]


@dataclass
class Firing:
    """A power that has fired, and has yet to land."""

    scope: Scope
    line: list
    kinds: set
    for_the_fallen: bool


def promises(table, power):
    """The fixed numbers that a power takes from the party's counters."""
    adds = power.get("add", {}).items()
    fixed = {name: table.book.whole(add) for name, add in adds if table.book.is_fixed(add)}
    return {name: -add for name, add in fixed.items() if add < 0 and name in table.party.counters}


def is_passed_over(table, power, body):
    deeds = DEEDS.intersection(power)
    if deeds == {"heal"}:
        return body.dice == body.rating
    if deeds == {"give"}:
        return False not in [keeps_off(table, body, status) for status in listed(power["give"])]
    return deeds == {"reroll"} and not body.roll.matching(power["reroll"])


def recipients(scope, candidates):
    """Those whom a power would reach, in their side's order, or nobody if it can't fire."""
    table, power = scope.table, scope.group
    if "summon" in power and not summons_left(scope):
        return []
    takes = promises(table, power)
    seen = {name: max(table.party.counters[name] - table.promised[name], 0) for name in takes}
    if not candidates or not scope.but(seen=seen).group_holds():
        return []
    candidates = [body for body in candidates if not is_passed_over(table, power, body)]
    return [body for body in table.everyone if body in candidates and scope.admits(body)]


def line_up(scope, line):
    """Orders the recipients of a power that fires, and notes what it will take from the party."""
    table, power = scope.table, scope.group
    table.promised.update(promises(table, power))
    match power.get("pick", "weakest"):
        case "random":
            return table.chance.shuffled(scope.why("pick"), line)
        case "first":
            return sorted(line, key=lambda body: body.position)
        case pick:
            return sorted(line, key=lambda body: body.dice, reverse=pick == "strongest")


def summons_left(scope):
    summoner = scope.owner or scope.table.party
    return scope.group.get("most", PLENTY) - summoner.summoned[scope.group]


def kinds_of(power, owner):
    if "deals" in power:
        return set(listed(power["deals"]))
    return owner.own_kinds() if power.get("to") == "target" else set()


def fire(table, power, owner, wilds=None):
    """Fires a power if it can, and returns a list of that firing or of none.

    It is for the caller to know whether the owner is in a state to fire it.
    """
    spender, scope = owner or table.party, Scope(table, owner, power, {"wilds_used": wilds})
    line = recipients(scope, scope.within_reach()) if spender.uses_left(power) else []
    if not line or wilds == 0:
        return []
    spender.spend(power, wilds or 1)
    table.note_use(owner, power)
    return [
        Firing(scope, line_up(scope, line), kinds_of(power, owner), power.get("to") == "fallen")
    ]


def fire_all(table, trigger, owners):
    powers = [(power, body) for body in owners for power in body.powers(trigger)]
    return [firing for power, body in powers for firing in fire(table, power, body)]


def fire_first(table, powers, owner):
    """Fires only the first of the powers that can."""
    return next((fired for power in powers if (fired := fire(table, power, owner))), [])


def deeds_of(table, firings):
    """What powers that land together will do. It is all worked out on one state."""

    def as_listed(firing):
        owner, power = firing.scope.owner, firing.scope.group
        return table.everyone.index(owner), owner.groups().index(power)

    deeds, taken = [], defaultdict(set)
    for firing in sorted(firings, key=as_listed) if len(firings) > 1 else firings:
        owner, power = firing.scope.owner, firing.scope.group
        throw_roll(firing.scope)
        is_shared = owner and power.source != "healing"  # which is no specialty
        spreads_out = is_shared and "up_to" in power and not {"hit", "wound"} & set(power)
        deeds += land(firing, taken[owner.side, power] if spreads_out else set())
    return deeds


def throw_roll(scope):
    die, count = scope.book.die, scope.amount("roll")
    faces = scope.table.chance.faces(scope.why("power"), count, len(die)) if count else []
    scope.known["roll_hits"] = sum(die[face].count("hit") for face in faces)


def land(firing, taken):
    """The deeds of one power, its rows and its `then`s. `taken` are those whom others took."""
    scope, power = firing.scope, firing.scope.group
    line = sorted(firing.line, key=lambda body: body in taken)
    line = line[: scope.amount("up_to", default=PLENTY)]
    taken.update(line)
    received = [body for body in line if not scope.value("unless", body)]
    deeds = [deed for body in received for deed in deeds_on(firing, body)] + deeds_once(scope)
    amount = sum(deed.what for deed in deeds if deed.kind in AMOUNTS)
    amount += sum(deed.what.hits + deed.what.wounds for deed in of_kind(deeds, "blow"))
    known = {"reached": len(received), "amount": amount}
    for body in received if "table" in power else ():
        if row := row_for(scope.value("table", body), power.rows):
            deeds += follow(firing, row, [body], known)
    for then in power.thens if received else ():
        deeds += follow(firing, then, received, known)
    return deeds


def follow(first, power, received, known):
    """The deeds of a `then` or a row."""
    scope = first.scope.but(group=power, known=first.scope.known | known)
    kinds = kinds_of(power, scope.owner) if {"deals", "to"} & set(power) else first.kinds
    for_the_fallen = power["to"] == "fallen" if "to" in power else first.for_the_fallen
    line = recipients(scope, scope.within_reach() if "to" in power else received)
    return land(Firing(scope, line_up(scope, line), kinds, for_the_fallen), set()) if line else []


def deeds_on(firing, body):
    """What one recipient receives."""
    scope, power, found = firing.scope, firing.scope.group, []
    if "hit" in power or "wound" in power:
        hits, wounds = scope.amount("hit", body), scope.amount("wound", body)
        source = None if power.is_a_steps else scope.owner
        found.append(("blow", Blow(source, body, hits, wounds, firing.kinds)))
    found += [(kind, scope.amount(kind, body)) for kind in AMOUNTS if kind in power]
    found += [("cure", status) for status in listed(power.get("cure", []))]
    for status in listed(power.get("give", [])):
        if not keeps_off(scope.table, body, status):
            found.append(("give", status))
    if "reroll" in power:
        found.append(("reroll", (power["reroll"], power.get("most", PLENTY))))
    for kind in ("set", "add"):
        for name, formula in power.get(kind, {}).items():
            if name.startswith("it."):
                amount = scope.number(formula, body, f"{kind} {name}")
                found.append((kind, (name.removeprefix("it."), amount)))
    return [Deed(kind, scope.owner, body, what, firing.for_the_fallen) for kind, what in found]


def deeds_once(scope):
    """What a power does once for each firing, whoever receives it."""
    table, owner, power = scope.table, scope.owner, scope.group
    deeds = [Deed("keep promises", owner, None, promises(table, power))]
    for kind in ("set", "add"):
        for name, formula in power.get(kind, {}).items():
            if not name.startswith("it."):
                whose = None if name in table.party.counters else owner
                amount = scope.number(formula, key=f"{kind} {name}")
                deeds.append(Deed(kind, owner, whose, (name, amount)))
    for name, formula in counted(power.get("summon", [])) if table.may_summon else ():
        count = min(max(scope.number(formula, key="summon"), 0), summons_left(scope))
        (owner or table.party).summoned[power] += count if "most" in power else 0
        deeds += [Deed("summon", owner, None, name)] * count
    return deeds
