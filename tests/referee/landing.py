"""How deeds change the table: wounds and falls, then fleeing and heals, then all the rest."""

from collections import Counter, defaultdict

from tests.referee.book import HEROES
from tests.referee.harm import keeps_off, spill, strike
from tests.referee.names import Scope
from tests.referee.powers import deeds_of, fire_all, fire_first, of_kind
from tests.referee.table import MOST_ARMOR, MOST_OF_A_COUNTER, Borne, standing

# What `add` and `set` can change beside counters, and where a body keeps it.
CHANGEABLE = {"rating": "rating", "toughness": "toughness", "armor": "base_armor"}


def blows_of(deeds):
    return [deed.what for deed in of_kind(deeds, "blow")]


def land_at_once(table, deeds):
    deeds = deeds + wound(table, blows_of(deeds))
    flee_and_heal(table, deeds)
    settle(table, deeds)


def wound(table, blows, in_step_5=False):
    """Lands the blows and all the falls that follow. Returns the other deeds of `falls` powers."""
    others = []
    while blows:
        stood = standing(table.everyone)
        excess = strike(table, blows)
        if in_step_5:
            for body, wounds in excess.items():
                body.excess += wounds
            if table.rules.get("excess_hits") == "spill":
                spill(table, excess)
        fallen = try_to_get_up(table, [body for body in stood if not body.dice])
        for body in fallen:
            body.falls += 1
        deeds = deeds_of(table, fire_all(table, "falls", fallen))
        others += [deed for deed in deeds if deed.kind != "blow"]
        blows, in_step_5 = blows_of(deeds), False
    return others


def try_to_get_up(table, downed):
    """Fires and lands their `would_fall` powers. Returns those who still have no dice."""
    firings = [f for body in downed for f in fire_first(table, body.powers("would_fall"), body)]
    deeds = deeds_of(table, firings)
    for deed in of_kind(deeds, "heal"):
        deed.to.counts["healed"] += deed.to.regain(deed.what)
        deed.to.excess *= not deed.to.dice
    cure_and_give(table, deeds)
    change_counters(table, deeds)
    return [body for body in downed if not body.dice]


def flee_and_heal(table, deeds):
    for deed in of_kind(deeds, "flee"):
        if deed.what and deed.to.dice:
            deed.to.dice, deed.to.fled = 0, True
            deed.to.falls += 1
    heals = of_kind(deeds, "heal")
    for healer in (None, *table.everyone):  # The dice go to the credit of the first in order.
        for deed in heals:
            if deed.owner is healer and (deed.to.dice or deed.for_the_fallen):
                if deed.what and not deed.to.dice:
                    deed.to.end_statuses(but=["forever"])
                regained = deed.to.regain(deed.what)
                if healer:
                    healer.counts["healed"] += regained


def settle(table, deeds):
    """Cures, gives, sets, adds and summons. The fallen lose their statuses."""
    if table.turn:
        deeds = [deed for deed in deeds if not deed.for_the_fallen or deed.to.dice]
    cure_and_give(table, deeds)
    for body in table.everyone:
        if not body.dice:
            body.end_statuses(but=["forever"])
    change_counters(table, deeds)
    summons = of_kind(deeds, "summon")
    summons.sort(key=lambda deed: table.everyone.index(deed.owner) if deed.owner else -1)
    sides = [(deed.what, deed.owner.side if deed.owner else HEROES) for deed in summons]
    put_under(table, [table.seat(name, side, "summoned") for name, side in sides])


def cure_and_give(table, deeds):
    for deed in of_kind(deeds, "cure"):
        deed.to.statuses.pop(deed.what, None)
    givers = {}
    for deed in sorted(of_kind(deeds, "give"), key=lambda d: table.precedence(d.owner, d.to)):
        givers.setdefault((deed.to, deed.what), deed.owner)
    for (body, status), giver in givers.items():
        is_a_scar = table.book.statuses[status].get("lasts") == "forever" and not table.turn
        if body.dice or is_a_scar:
            give(table, body, status, giver)


def give(table, body, status, giver):
    turns = table.book.statuses[status].get("turns")
    if turns is not None:
        turns = max(Scope(table).number(turns, body, f"turns of {status}"), 1)
    body.statuses[status] = Borne(turns, giver)


def put_under(table, bodies):
    """Gives the fight's `under` to some who have just joined it."""
    pairs = [(body, status) for body in standing(bodies) for status in table.under[body.side]]
    for body, status in [pair for pair in pairs if not keeps_off(table, *pair)]:
        give(table, body, status, None)


def change_counters(table, deeds):
    """The highest `set` holds, and then the adds are summed."""
    for deed in of_kind(deeds, "keep promises"):
        table.promised -= Counter(deed.what)
    sets, adds = defaultdict(list), Counter()
    for deed in of_kind(deeds, "set"):
        sets[deed.to, deed.what[0]].append(max(deed.what[1], 0))
    for deed in of_kind(deeds, "add"):
        adds[deed.to, deed.what[0]] += deed.what[1]
    for body, name in {*sets, *adds}:
        holder, attribute = body or table.party, CHANGEABLE.get(name)
        old = getattr(holder, attribute) if attribute else holder.counters[name]
        new = max(max(sets[body, name], default=old) + adds[body, name], 0)
        if name == "rating":
            holder.rate(new)
        elif attribute:
            setattr(
                holder, attribute, min(new, MOST_ARMOR if name == "armor" else MOST_OF_A_COUNTER)
            )
        else:
            holder.counters[name] = min(new, MOST_OF_A_COUNTER)
