"""Blows, and the defends and wards that they pass on their way to becoming wounds."""

from collections import Counter
from dataclasses import dataclass

from tests.referee.book import PLENTY, listed
from tests.referee.names import Scope
from tests.referee.table import Body, standing

ABOUT_A_BLOW = {"deals", "source", "amount"}


@dataclass(eq=False)
class Blow:
    source: Body | None
    victim: Body
    hits: int
    wounds: int
    kinds: set
    force: int = 0  # its hits and wounds, changed by as much as wards changed them


def wards_with(effect, table, victim, blow=None):
    """The scope of each ward with this effect that reaches the victim, in the order of `takes`."""
    if blow and not blow.kinds and blow.source is victim:
        return  # A price in blood is always paid.
    for owner in sorted(standing(table.everyone), key=lambda body: body is not victim):
        for ward in owner.groups():
            if effect in ward:
                scope = Scope(table, owner, ward, blow=blow)
                if victim in scope.within_reach():
                    yield scope


def acts(ward, victim, **known):
    ward.known = known
    return ward.group_holds() and ward.admits(victim)


def asks_about_a_blow(ward):
    conditions = [*ward.book.terms_of(ward.group.get("when", {})), ward.group.get("only", 1)]
    return any(ABOUT_A_BLOW & ward.book.words_of(each) for each in conditions)


def keeps_off(table, body, status):
    """Whether a body is immune to a status that it is offered."""
    wards = [
        ward
        for ward in wards_with("immune", table, body)
        if status in listed(ward.group["immune"]) and not asks_about_a_blow(ward)
        if acts(ward, body)
    ]
    for ward in wards:
        table.note_use(ward.owner, ward.group)
    return bool(wards)


def meets(effect, table, blow, **known):
    """Whether an `immune`, a `vulnerable` or a `resists` acts on the blow."""
    wards = [
        ward
        for ward in wards_with(effect, table, blow.victim, blow)
        if ward.group[effect] is True or blow.kinds & set(listed(ward.group[effect]))
        if acts(ward, blow.victim, **known)
    ]
    wards.sort(key=lambda ward: (ward.owner.side, ward.owner.position))
    for ward in wards if effect == "immune" else wards[:1]:  # The others act once, as the first.
        table.note_use(ward.owner, ward.group)
    return bool(wards)


def after_takes(table, blow, amount, wounds):
    """What `takes` leave of the amount. What is absorbed is added to `wounds`, by body."""
    for ward in wards_with("takes", table, blow.victim, blow):
        owner, group = ward.owner, ward.group
        turn_left = group.get("per_turn", PLENTY) - table.warded[owner, group]
        if (
            amount
            and turn_left
            and owner.uses_left(group)
            and acts(ward, blow.victim, amount=amount)
        ):
            before, amount = amount, ward.amount("takes", blow.victim)
            if amount != before:
                owner.spend(group)
                table.note_use(owner, group)
                table.warded[owner, group] += 1
            if group.get("absorbs"):
                wounds[owner] += max(before - amount, 0)
    return amount


def after_defends(table, victim, blows):
    """The hits of each blow that neither the victim's defends nor its blocks cancel."""
    defends, blocks, through = min(victim.shows["defend"], victim.armor), victim.blocks, []
    for blow in blows:
        defended = min(blow.hits, defends)
        stopped = min(blow.hits - defended, blocks)
        blocks -= stopped
        defends -= defended if table.rules.get("defends") != "per_attacker" else 0
        through.append(blow.hits - defended - stopped)
        victim.blocked += defended + stopped
        victim.counts["blocked"] += defended + stopped
    return through


def strike(table, blows):
    """One landing of blows. Returns, by body, the wounds beyond those that took it to 0 dice."""
    wounds = Counter()
    for victim in standing(table.everyone):
        on_it = [blow for blow in blows if blow.victim is victim and blow.hits + blow.wounds]
        on_it.sort(key=lambda blow: table.precedence(blow.source, victim))
        on_it = [blow for blow in on_it if not meets("immune", table, blow)]
        for blow, hits in zip(on_it, after_defends(table, victim, on_it), strict=True):
            amount = after_takes(table, blow, hits + blow.wounds, wounds)
            if amount and meets("vulnerable", table, blow, amount=amount):
                amount *= 2
            if amount and meets("resists", table, blow, amount=amount):
                amount //= 2
            blow.force = blow.hits - hits + amount
            wounds[victim] += amount
            victim.took |= blow.kinds if amount else set()
    return {body: body.take(count, in_a_turn=table.turn > 0) for body, count in wounds.items()}


def spill(table, excess):
    """Passes the excess on each side down its order."""
    for number, side in enumerate(table.sides):
        left = sum(wounds for body, wounds in excess.items() if body.side == number)
        for body in standing(side):
            left = body.take(left, in_a_turn=True)
