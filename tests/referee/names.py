"""What the names in a formula mean, and whom a group reaches."""

from collections import Counter
from copy import copy

from tests.referee.book import FOES, HEROES, listed
from tests.referee.chance import Why
from tests.referee.formulas import work_out
from tests.referee.rolls import successes

ABOUT_NOBODY = {
    "turn": lambda table: table.turn,
    "first_turn": lambda table: table.turn == table.volleys + 1,
    "heroes": lambda table: len(table.around(None, "heroes")),
    "foes": lambda table: len(table.around(None, "foes")),
    "hero_dice": lambda table: sum(body.dice for body in table.sides[HEROES]),
    "foe_dice": lambda table: sum(body.dice for body in table.sides[FOES]),
    "party_size": lambda table: table.book.party_size,
    "fights_left": lambda table: table.fights_left,
    "here": lambda table, tag: tag in table.tags,
}
ABOUT_A_BODY = {
    "dice": lambda body: body.dice,
    "rating": lambda body: body.rating,
    "wounded": lambda body: body.dice < body.rating,
    "toughness": lambda body: body.toughness,
    "base_armor": lambda body: body.base_armor,
    "is_foe": lambda body: body.side == FOES,
    "tagged": lambda body, tag: tag in listed(body.sheet.get("tags", [])),
    "has": lambda body, status: status in body.statuses,
    "wields": lambda body, weapon: weapon in body.sheet.wields,
    "attacking": lambda body: body.target is not None,
    "attackers": lambda body: len(body.attackers),
    "hits": lambda body: body.shows["hit"],
    "defends": lambda body: body.shows["defend"],
    "spare_wilds": lambda body: body.shows["wild"],
    "incoming": lambda body: sum(attacker.shows["hit"] for attacker in body.attackers),
    "rolled": lambda body, face: body.faces.count(body.book.whole(face)),
    "matches": lambda body: max(Counter(body.faces).values(), default=0),
    "blocked": lambda body: body.blocked,
    "wounds_taken": lambda body: body.wounds_taken,
    "wounds_dealt": lambda body: min(body.target.wounds_taken, body.blow) if body.target else 0,
    "overkill": lambda body: min(body.target.excess, body.blow) if body.target else 0,
    "took": lambda body, kind: kind in body.took,
}


class Scope:
    """The point of view from which a formula is read.

    `subject` is whom bare names are about: the owner, except in a definition with a prefix.
    `known` has the names of the moment, such as `roll_hits`. `blow` is what a ward meets.
    """

    def __init__(self, table, owner=None, group=None, known=None, blow=None):
        self.table, self.book, self.group, self.blow = table, table.book, group, blow
        self.owner = self.subject = owner
        self.it, self.known = None, known or {}
        self.status = group.status if group else None  # whose giver is the `giver`
        self.key = None  # under which the formula stands
        self.seen = {}  # the party's counters, where it sees less than there is

    def but(self, **changes):
        other = copy(self)
        vars(other).update(changes)
        return other

    def number(self, formula, it=None, key=None):
        if not isinstance(formula, str):
            return int(formula)
        return work_out(formula, self.but(it=it or self.it, key=key or self.key).look_up)

    def value(self, key, it=None, default=0):
        """Works out one key of its group."""
        return self.number(self.group.get(key, default), it, key)

    def amount(self, key, it=None, default=0):
        return max(self.value(key, it, default), 0)

    def holds(self, when, key=None):
        if isinstance(when, dict):
            return all(self.holds(term, key) for term in self.book.terms_of(when))
        if "target" in self.book.words_of(when) and not self.owner.target:
            return False
        return bool(self.number(when, key=key))

    def group_holds(self):
        """Its group's `when`, and its `use_when`, which as written is one more condition."""
        return all(self.holds(self.group.get(key, 1), key) for key in ("when", "use_when"))

    def admits(self, body):
        """Its group's `only`, and likewise its `use_on`."""
        return all(self.value(key, body, default=1) for key in ("only", "use_on"))

    def why(self, purpose, roller=None):
        group = (self.group.source, *self.group.place) if self.group else None
        return Why(purpose, roller, self.owner, group, self.key, self.it)

    def within_reach(self):
        """Those whom its group's `to` names, in their side's order."""
        owner, to = self.owner, self.group.get("to", "self" if self.owner else "side")
        if to == "self" and self.group.first.get("trigger") in ("would_fall", "falls"):
            return [owner]
        if to == "giver":
            bodies = [giver for giver in [self.person("giver")] if giver and giver.dice]
        else:
            bodies = [body for body in self.table.around(owner, to) if not body.fled]
        if "hidden" in self.group:
            return bodies
        return [body for body in bodies if not (body.hidden and body.side != owner.side)]

    def person(self, prefix):
        match prefix:
            case None:
                return self.subject
            case "it":
                return self.it
            case "target":
                return self.owner.target
            case "giver":
                return self.owner.giver_of(self.status)
            case "source":
                return self.blow.source
        raise ValueError(f"unknown prefix: {prefix}")

    def look_up(self, prefix, name, arguments):
        table, body = self.table, self.person(prefix)
        if prefix and not body:
            return 0
        if not arguments:  # The scenario's own words hide those that are built in.
            if name in self.book.definitions:
                return self.but(subject=body).number(self.book.definitions[name])
            if name in self.book.counters:
                return body.counters[name]
            for numbers in (self.seen, table.party.counters, self.known, table.last):
                if name in numbers:
                    return numbers[name]
        if name in ABOUT_NOBODY:
            return ABOUT_NOBODY[name](table, *arguments)
        if name in ABOUT_A_BODY:
            return ABOUT_A_BODY[name](body, *arguments)
        return self.look_around(body, name, arguments)

    def look_around(self, body, name, arguments):
        """The names that need more than the table, or than one body."""
        table, owner = self.table, self.owner
        match name:
            case "allies" | "enemies":
                return self.count(body, name)
            case "fallen_allies":
                return self.count(body, "fallen")
            case "outnumbered":
                return self.count(body, "enemies") > self.count(body, "side")
            case "count":
                return self.count(body, *arguments)
            case "attacks_me":
                return owner is not None and body.target is owner
            case "gave":
                return owner is not None and owner.giver_of(*arguments) is body
            case "has_mine":
                return owner is not None and body.giver_of(*arguments) is owner
            case "uses_left":
                return (owner or table.party).uses_left(self.group.first)
            case "deals":
                return arguments[0] in self.blow.kinds
            case "plain_dice":
                count, sides = map(int, arguments)
                return table.chance.total(self.why(f"{count}d{sides}"), count, sides)
            case "successes" | "saves":
                rolled = successes(table, body, arguments, self.why("save", body))
                return rolled if name == "successes" else rolled > 0
        raise ValueError(f"unknown name: {name}")

    def count(self, body, who, condition=1):
        return sum(bool(self.number(condition, each)) for each in self.table.around(body, who))
