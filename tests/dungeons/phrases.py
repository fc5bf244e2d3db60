"""Random formulas, made of the names that are known where they stand."""

import random
from typing import NamedTuple

ALWAYS, AIMED, ROLLED, WOUNDED = range(4)
STATUSES, KINDS = ("dazed", "fired_up", "marked"), ("fire", "cold")
TOOK = ["@took(fire)", "@took(attack)"]
# By the moment from which they are known. `@` stands for a prefix such as `it.`, or for none.
NAMES = (
    [
        *("@dice", "@rating", "@wounded", "@base_armor", "@toughness", "@mana", "@mana"),
        *("@allies", "@fallen_allies", "@enemies", "@outnumbered", "@bloodied", "(@dice / level)"),
        *("@tagged(undead)", "@wields(ranged)", "@wields(favorite)", "@wields(normal)"),
        *(f"@has({status})" for status in STATUSES),
    ],
    ["@attacking", "@attackers"],
    ["@hits", "@defends", "@spare_wilds", "@incoming", "@rolled(1)", "@rolled(4)", "@matches"],
    ["@wounds_taken", "@wounds_dealt", "@overkill", "@blocked", *TOOK],
)
ABOUT_THE_OWNER_TOO = (["@gave(marked)", "@has_mine(marked)", "@has_mine(dazed)"], ["@attacks_me"])
ABOUT_NOBODY = ["turn", "first_turn", "party_size", "here(dark)", "level"]
ABOUT_ONE_SIDE = ["heroes", "foes", "hero_dice", "foe_dice"]
PLAIN_DICE = ["d2", "(d2 - 1)", "(1d3 - 1)", "(2d2 - 2)", "(d6 >= 5)"]
SAVES = ["@saves(force)", "@saves(luck, force)", "@successes(luck)"]


class Place(NamedTuple):
    """What a formula may use where it stands."""

    known: int = ALWAYS
    has_owner: bool = True
    prefixes: tuple = ()  # besides `target.`, which goes with `known`
    extra: tuple = ()  # names of the moment
    has_chance: bool = False
    has_counts: bool = True

    def with_prefix(self, prefix):
        return self._replace(prefixes=(*self.prefixes, prefix))

    def knowing(self, *names):
        return self._replace(extra=(*self.extra, *names))

    @property
    def of_it(self):
        return self.with_prefix("it.").with_prefix("it.")


OWNERLESS = Place(has_owner=False)


class Phrases(random.Random):
    """Each scenario has its own likings, so that rare words meet each other in some of them."""

    def __new__(cls, *_, **__):
        return super().__new__(cls)

    def __init__(self, seed, is_adventure=False, is_even_handed=False):
        super().__init__(seed)
        self.is_adventure, self.is_even_handed, self.likings = is_adventure, is_even_handed, {}
        self.about_nobody = ABOUT_NOBODY + ([] if is_even_handed else ABOUT_ONE_SIDE)
        self.about_nobody += ["noise", "noise", "fights_left"] if is_adventure else []

    def one(self, *values):
        return self.choice(values)

    def liking(self, word):
        return self.likings.setdefault(word, self.one(0.2, 0.2, 1, 2.5))

    def liked(self, *words):
        return self.choices(words, [self.liking(word) for word in words])[0]

    def now_and_then(self, word, chance):
        return self.random() < chance * self.liking(word)

    def some(self, chance, **keys):
        return {key: value for key, value in keys.items() if self.random() < chance}

    def few(self, most, make):
        return [make() for _ in range(self.randint(1, most))]

    def name(self, place):
        """Its groups of names are equally likely, so that the few late ones come up often."""
        prefixes = [*place.prefixes, *([""] * 2 if place.has_owner else [])]
        prefixes += ["target."] if place.has_owner and place.known >= AIMED else []
        prefix = self.choice(prefixes) if prefixes else None
        may_count = place.has_counts and (prefixes or not self.is_even_handed)
        if place.has_chance and self.now_and_then("chance", 0.15):
            groups = [PLAIN_DICE, PLAIN_DICE, SAVES if prefixes else []]
        elif may_count and self.now_and_then("count", 0.1):
            return self.count(place, prefix)
        else:
            groups = [*NAMES[: place.known + 1], NAMES[place.known]] if prefixes else []
            groups += [["@is_foe"]] if prefixes and self.may_ask_for_the_side() else []
            groups += [self.about_nobody, place.extra, place.extra]
            if prefix and place.has_owner and self.random() < 0.4:
                groups += ABOUT_THE_OWNER_TOO[: place.known + 1]
        return self.choice(self.choice(list(filter(None, groups)))).replace("@", prefix or "")

    def may_ask_for_the_side(self):
        return not self.is_even_handed and self.random() < 0.1

    def count(self, place, prefix):
        whom = [] if self.is_even_handed else ["count(heroes", "count(foes"]
        if prefix is not None:
            if self.random() < 0.2:
                return f"{prefix}edge"  # a definition that counts
            words = ["allies", "side", "enemies", "fallen"] + ["attackers"] * (place.known >= AIMED)
            whom += [f"{prefix}count({word}" for word in words]
        inside = place._replace(has_chance=False, has_counts=False).of_it
        condition = self.one("", f", {self.name(inside)}", f", it.dice >= {self.name(inside)}")
        return f"{self.choice(whom)}{condition})"

    def formula(self, name, depth=2):
        """`name()` gives each of its names."""
        if not depth or self.random() < 0.3:
            return name()
        a, b = self.formula(name, depth - 1), self.formula(name, depth - 1)
        b, sign = self.one(b, self.randint(-1, 3)), self.one("<", "<=", "==", "!=", ">=", ">")
        return self.one(
            *(f"({a} {operator} {b})" for operator in ("+", "-", "-", "*", "and", "or", sign)),
            f"({a} {self.one('/', '%')} {self.randint(1, 3)})",
            f"{self.one('min', 'max')}({a}, {b})",
            f"(0 {sign} {a} <= {b})",
            f"(not {a})",
            f"(-{a})",
        )

    def number(self, place, depth=1):
        return self.formula(lambda: self.name(place), depth)

    def amount(self, place, least=1):
        if self.random() < 0.45:
            return self.one(least, 1, 2)
        return f"max(-2, min(3, {self.number(place, 2)}))"

    def condition(self, place):
        a, b = self.number(place), self.number(place)
        return self.one(a, f"not {a}", f"{a} or {b}", f"{a} >= {b}", f"{a} != 1")

    def definitions(self):
        edge = f"{self.number(Place(has_counts=False))} + count(enemies, it.dice < dice)"
        return {"level": self.one(1, 2), "bloodied": "dice * level <= rating - 1", "edge": edge}
