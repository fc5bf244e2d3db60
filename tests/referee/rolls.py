"""A combatant's own roll: steps 3 and 4 of a turn, a try at a task, or a saving throw."""

from collections import Counter
from dataclasses import dataclass

from tests.referee.book import PLENTY, listed

LONGEST_CHAIN = 10


@dataclass(eq=False)
class Die:
    face: int
    is_bonus: bool  # Only under `bonus_die: hits_only` does a bonus die differ from the others.
    is_final: bool = False  # whether no power may throw it again


def own_dice(body, active):
    keeps = body.book.rules.get("wounds") == "keep_dice"
    ignores = any(group.get("ignore_wounds") for group in active)
    return body.rating if body.dice and (keeps or ignores) else body.dice


class Roll:
    """The dice of one body, after the rerolls and explosions of its `active` groups."""

    def __init__(self, table, body, active, bonus, why):
        self.chance, self.why, self.meanings = table.chance, why, dict(table.book.die)
        for group in active:
            self.meanings |= {face: listed(shows) for face, shows in group.get("faces", {}).items()}
        own = own_dice(body, active)
        count = max(own + bonus, 1)
        extra = max(count - own, 0) if table.rules.get("bonus_die") == "hits_only" else 0
        self.dice = [Die(face, False) for face in self.throw("roll", count - extra)]
        self.dice += [Die(face, True) for face in self.throw("roll", extra)]
        rerolled = {face for group in active for face in listed(group.get("reroll", []))}
        self.throw_again("reroll", [die for die in self.dice if die.face in rerolled])
        self.explode({face for group in active for face in listed(group.get("explode", []))})

    def throw(self, stage, count):
        why = self.why._replace(purpose=f"{self.why.purpose} {stage}")
        return self.chance.faces(why, count, len(self.meanings)) if count else []

    def throw_again(self, stage, dice):
        for is_bonus in (False, True):
            alike = [die for die in dice if die.is_bonus == is_bonus]
            for die, face in zip(alike, self.throw(stage, len(alike)), strict=True):
                die.face = face

    def explode(self, faces):
        newest = self.dice
        for _ in range(LONGEST_CHAIN if faces else 0):
            newest = [Die(0, die.is_bonus, is_final=True) for die in newest if die.face in faces]
            self.throw_again("explode", newest)
            self.dice += newest

    def symbols(self, die):
        """A die is a miss only if it shows nothing else."""
        void = ("miss", "defend") if die.is_bonus else ("miss",)
        return [each for each in self.meanings[die.face] if each not in void] or ["miss"]

    def shows(self):
        return Counter(symbol for die in self.dice for symbol in self.symbols(die))

    def matching(self, wanted):
        """The dice that a power's `reroll` may take, in the order that it takes them."""
        dice = [die for die in self.dice if {die.face, *self.symbols(die)} & set(listed(wanted))]
        free = [die for die in dice if not die.is_final]
        return sorted(free, key=lambda die: (die.face, die.is_bonus))


def wilds_for(group, shows, uses_left):
    return min(shows["wild"], group.get("per_turn", PLENTY), uses_left)


def take_wilds(group, shows, uses_left, room):
    """Turns wilds into what the group's `wild` says, and returns how many it took."""
    taken = min(wilds_for(group, shows, uses_left), max(room, 0))
    shows["wild"] -= taken
    shows[group["wild"]] += taken
    return taken


def acts_without_wilds(group):
    """Whether an active group without a trigger does anything besides taking wilds."""
    on_rolls = ("bonus_dice", "armor", "faces", "reroll", "explode", "ignore_wounds")
    on_attacks = ("cannot_act", "threat", "prefer", "hidden", "deals", "pierce", "targets")
    return any(group.get(key) for key in on_rolls + on_attacks)


def task_groups(body, tags):
    wounded = body.dice < body.rating
    return [
        group
        for group in body.groups()
        if group.is_for_tasks and group["when"]["task"] in ("any", *tags)
        if body.sheet.suits(group) and group["when"].get("wounded", wounded) == wounded
    ]


def task_bonus(body, active):
    return sum(body.book.whole(group.get("bonus_dice", 0)) for group in active)


def task_dice(body, tags):
    active = task_groups(body, tags)
    return max(own_dice(body, active) + task_bonus(body, active), 1)


def successes(table, body, tags, why):
    """Rolls for a task, which spends nothing. A saving throw is no use of its groups."""
    active, acted = task_groups(body, tags), []
    shows = Roll(table, body, active, task_bonus(body, active), why).shows()
    for group in active:
        rooms = {"defend": 0, "heal": body.rating - body.dice - shows["heal"]}
        room = rooms.get(group.get("wild"), PLENTY)
        took = "wild" in group and take_wilds(group, shows, group.get("uses", PLENTY), room)
        acted += [group] if took or acts_without_wilds(group) else []
    if why.purpose == "try":
        table.note_use(body, *acted)
    return shows["hit"] + shows["unblockable"]
