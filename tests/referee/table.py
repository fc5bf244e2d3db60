"""Who is at the table, and all that can change about them."""

from collections import Counter
from dataclasses import dataclass

from tests.referee.book import FOES, HEROES, PLENTY, listed

MOST_OF_A_COUNTER, MOST_OF_A_RATING, MOST_ARMOR = 60_000, 200, 1_000


def standing(bodies):
    return [body for body in bodies if body.dice]


@dataclass(eq=False)
class Borne:
    """A status that somebody bears."""

    turns: int | None  # that are left
    giver: "Body | None"


class Spender:
    """Whoever owns groups: a combatant, or the party."""

    def __init__(self):
        self.counters = Counter()
        self.spent = Counter()  # uses, by group
        self.summoned = Counter()  # in this fight, by power

    def uses_left(self, group):
        return group.get("uses", PLENTY) - self.spent[group]

    def spend(self, group, uses=1):
        if "uses" in group:
            self.spent[group] += uses

    def renew(self, is_fresh):
        self.spent = Counter({group: n for group, n in self.spent.items() if not is_fresh(group)})


class Body(Spender):
    """One combatant. Its `role` is hero, companion, ally, summoned or foe."""

    def __init__(self, table, sheet, side, role):
        super().__init__()
        self.table, self.book, self.sheet = table, table.book, sheet
        self.side, self.role = side, role
        self.position = None  # on its side, as listed
        self.rating, self.toughness, self.drained = sheet.rating, sheet.toughness, 0
        self.base_armor = sheet.base_armor
        self.arrive()
        self.counters.update({k: self.book.whole(n) for k, n in sheet.get("counters", {}).items()})
        self.statuses, self.took = {}, set()
        self.hurt, self.fled, self.falls = False, False, 0
        self.counts = Counter()  # for the tables of `--detail`
        self.forget_the_turn()

    def __repr__(self):
        return f"{self.sheet.name} ({self.side}, {self.position})"

    def arrive(self):
        self.absent, self.dice = False, self.rating - self.book.whole(self.sheet.get("wounds", 0))

    def forget_the_turn(self):
        self.hidden, self.target, self.attackers = False, None, []
        self.roll, self.faces, self.shows = None, [], Counter()
        self.armor = self.blocks = self.blocked = 0
        self.wounds_taken = self.excess = self.blow = 0
        self.just_felled = False  # in step 5

    @property
    def has_fallen(self):
        return not (self.dice or self.absent)

    def groups(self):
        """Its own, and then those of its statuses, in the order that the statuses are defined."""
        lent = (groups for name, groups in self.book.effects.items() if name in self.statuses)
        return self.sheet.groups + [group for groups in lent for group in groups]

    def powers(self, trigger):
        return [group for group in self.groups() if group.get("trigger") == trigger]

    def own_kinds(self):
        return set(listed(self.sheet.get("deals", [])))

    def giver_of(self, status):
        return self.statuses[status].giver if status in self.statuses else None

    def end_statuses(self, but):
        """Ends all except those whose `lasts` is one of `but`."""
        for name in list(self.statuses):
            if self.book.statuses[name].get("lasts") not in but:
                del self.statuses[name]

    def take(self, wounds, in_a_turn):
        """Returns the wounds beyond those that felled it."""
        shrugged = min(wounds, self.toughness) if in_a_turn else 0
        lost = min(wounds - shrugged, self.dice)
        self.toughness, self.dice = self.toughness - shrugged, self.dice - lost
        self.hurt |= lost > 0
        self.counts["wounds_taken"] += shrugged + lost
        return wounds - shrugged - lost

    def regain(self, dice):
        """Returns how many it had room for."""
        regained = min(dice, self.rating - self.dice)
        self.dice += regained
        return regained

    def rate(self, rating):
        """Gives it a new rating, which its dice follow."""
        rating = min(max(rating, 1), MOST_OF_A_RATING)
        self.drained += max(self.rating - rating, 0)
        self.hurt |= self.dice > rating
        if self.dice:
            self.dice = min(self.dice + max(rating - self.rating, 0), rating)
        self.rating = rating


class Table:
    """`sides` are in their present order. `chance` throws the dice: see `tests.referee.chance`."""

    def __init__(self, book, chance):
        self.book, self.rules, self.chance = book, book.rules, chance
        self.party = Spender()
        counters = book.question.get("counters", {})
        self.party.counters.update({name: book.whole(start) for name, start in counters.items()})
        self.sides = [[], []]
        self.turn = self.volleys = self.fights_left = 0
        self.tags = []  # of the step being played, and of the steps around it
        self.under = [[], []]  # the statuses that this fight gives each side
        self.may_summon = False
        self.last = {"won": 0, "successes": 0, "turns": 0}
        self.promised = Counter()  # what powers that have fired will take from the party's counters
        self.warded = Counter()  # blows changed in this turn, by a ward's owner and the ward
        self.acted, self.uses = set(), Counter()  # by owner and source

    @property
    def everyone(self):
        return self.sides[HEROES] + self.sides[FOES]

    def seat(self, name, side, role):
        """Puts a fresh combatant at the end of a side, with its companions after it."""
        body = Body(self, self.book.sheets[name], side, role)
        body.position = len(self.sides[side])
        self.sides[side].append(body)
        for group in body.sheet.groups if role != "summoned" else ():
            if "companion" in group:
                self.seat(group["companion"], side, "companion" if role == "hero" else role)
        return body

    def around(self, body, who):
        """Those whom a word such as `allies` means, seen from a body or from the party."""
        own = self.sides[body.side if body else HEROES]
        match who:
            case "fallen":
                return [other for other in own if other.has_fallen and other is not body]
            case "self":
                meant = [body]
            case "side":
                meant = own
            case "allies":
                meant = [other for other in own if other is not body]
            case "enemies":
                meant = self.sides[1 - body.side]
            case "target":
                meant = [body.target] if body.target else []
            case "attackers":
                meant = body.attackers
            case "heroes" | "foes":
                meant = self.sides[who == "foes"]
        return standing(meant)

    def precedence(self, source, victim):
        """The order of blows: the victim's enemies and then its own side, each in order."""
        if source is None:
            return 2, 0
        return source.side == victim.side, self.sides[source.side].index(source)

    def note_use(self, owner, *groups):
        """A source counts once in a turn. Outside turns it counts each time that it acts."""
        self.acted |= {(owner, group.source) for group in groups}
        if not self.turn:
            self.count_uses()

    def count_uses(self):
        self.uses.update(self.acted)
        self.acted.clear()
