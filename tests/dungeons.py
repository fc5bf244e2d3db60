"""Random valid scenarios that draw on all of docs/powers.md.

They are made from a seed, and not by Hypothesis, whose liking for the smallest example leaves most
powers with nobody to meet.
"""

import random

ALWAYS, AIMED, ROLLED, WOUNDED = range(4)
STATUSES, TAGS = ("dazed", "fired_up", "marked"), ("undead", "beast")
TACTICS = ("spread", "weakest", "strongest", "first", "random")
NAMES = (
    [
        *("dice", "rating", "wounded", "base_armor", "mana", "mana"),
        *("allies", "fallen_allies", "enemies", "outnumbered"),
        *("tagged(undead)", "wields(ranged)", "wields(favorite)", "wields(normal)"),
        *(f"has({status})" for status in STATUSES),
    ],
    ["attacking", "attackers", "attacks_me"],
    ["hits", "defends", "spare_wilds", "incoming"],
    ["wounds_taken", "wounds_dealt", "overkill"],
)
OWNERLESS = ("turn", "first_turn", "heroes", "foes", "hero_dice", "foe_dice")
# What a power knows when it fires, and when it lands.
TRIGGERS = {
    "turn_start": (ALWAYS, ALWAYS),
    "action": (ALWAYS, ROLLED),
    "wild": (AIMED, ROLLED),
    "after_roll": (ROLLED, ROLLED),
    "turn_end": (WOUNDED, WOUNDED),
}
CAMP = ("before_fight", "after_fight")


def dungeon(seed, most_a_side=4, most_dice=5, most_turns=8, most_groups=3, steps=None):
    """Heroes are a, b and c, and foes d, e and f. With `steps=0` it is a lone fight."""
    return Author(seed, most_a_side, most_dice, most_groups, steps).scenario(most_turns)


def even_handed(seed, heroes, foes, order, most_dice=2, most_turns=2):
    """A fight among a, b and c, in which nothing tells one side from the other."""
    author = Author(seed, 1, most_dice, 2, 0)
    author.ownerless, author.sides = ["turn", "first_turn"], (None, None)
    scenario = author.scenario(most_turns)
    scenario["rules"].pop("first_strike", None)
    tactic = {"target": author.choice(TACTICS), "order": order}
    tactics = {"heroes": tactic, "foes": tactic}
    return scenario | {"fight": {"heroes": list(heroes), "foes": list(foes), "tactics": tactics}}


class Author(random.Random):
    def __new__(cls, *_):
        return super().__new__(cls)

    def __init__(self, seed, most_a_side, most_dice, most_groups, steps):
        super().__init__(seed)
        self.most_a_side, self.most_dice, self.most_groups = most_a_side, most_dice, most_groups
        self.steps = self.one(0, 0, 1, 2, 4) if steps is None else steps
        self.ownerless = [*OWNERLESS, "noise", "noise"] if self.steps else list(OWNERLESS)
        self.sides = ("heroes", "foes")  # Some powers suit only one of them.

    def one(self, *values):
        return self.choice(values)

    def some(self, chance, **keys):
        return {key: value for key, value in keys.items() if self.random() < chance}

    def few(self, most, make):
        return [make() for _ in range(self.randint(1, most))]

    def names(self, known, it=False, owner=True, extra=()):
        """Groups of names that are equally likely, so that the few late ones come up often."""
        prefixes = [""] * 2 if owner else []
        prefixes += ["target."] if owner and known >= AIMED else []
        prefixes += ["it."] * 2 if it else []
        groups = [[p + name for p in prefixes for name in names] for names in NAMES[: known + 1]]
        return [group for group in (*groups, groups[-1], self.ownerless, extra) if group]

    def formula(self, names, depth=2):
        if not depth or self.random() < 0.3:
            return self.choice(self.choice(names))
        a, b = self.formula(names, depth - 1), self.formula(names, depth - 1)
        b, sign = self.one(b, self.randint(-1, 3)), self.one("<", "<=", "==", "!=", ">=", ">")
        return self.one(
            *(f"({a} {operator} {b})" for operator in ("+", "-", "-", "*", "and", "or", sign)),
            f"({a} {self.one('/', '%')} {self.randint(1, 3)})",
            f"{self.one('min', 'max')}({a}, {b})",
            f"(0 {sign} {a} <= {b})",
            f"(not {a})",
            f"(-{a})",
        )

    def amount(self, names, least=1):
        if self.random() < 0.4:
            return self.one(least, 1, 2)
        return f"max(-2, min(3, {self.formula(names)}))"

    def condition(self, names):
        a, b = self.formula(names, 1), self.formula(names, 1)
        return self.one(a, f"not {a}", f"{a} or {b}", f"{a} >= {b}", f"{a} != 1")

    def when(self, known):
        flags = ["wounded", "first_turn", "outnumbered"]
        mappings = [{self.choice(flags): self.one(True, False)}, {"weapon": "normal"}]
        if known >= AIMED:
            mappings += [{"attacking": self.one(True, False)}, {"against": "beast"}]
        when = self.choice(mappings) if self.random() < 0.2 else self.condition(self.names(known))
        return self.some(0.45, when=when)

    def uses(self):
        per = self.some(0.5, per=self.one("fight", "adventure"))
        return {"uses": self.randint(1, 3), **per} if self.random() < 0.35 else {}

    def reach(self, known):
        aimed = ("target", "target", "attackers") if known >= AIMED else ()
        return self.one("self", "allies", "side", "enemies", "enemies", *aimed)

    def face(self):
        return self.few(2, lambda: self.one("hit", "defend", "wild", "miss"))

    def roll_effect(self):
        wild = {"wild": self.one("hit", "defend", "unblockable", "heal")}
        return self.one(
            wild | self.some(0.4, per_turn=1),
            wild | self.some(0.4, per_turn=2),
            {"faces": {self.randint(1, 4): self.face()}},
            {"reroll": [self.randint(1, 4)]},
            {"ignore_wounds": True},
            {"bonus_dice": self.one(-1, 1, 2)},
        )

    def passive(self):
        kind = self.one("aura", "aura", "own", "own", "steering", "cannot_act")
        known = AIMED if kind in ("aura", "own") else ALWAYS
        own, of_it = self.names(known), self.names(known, it=True)
        numbers = {key: self.amount(of_it, -1) for key in ("bonus_dice", "armor")}
        group = self.some(0.15, **numbers)
        if kind == "own":
            group |= self.roll_effect()
        elif kind == "steering":
            group |= self.one({"threat": self.amount(own, -1)}, {"prefer": self.amount(of_it, -1)})
        else:
            key = self.choice(list(numbers))
            group |= {key: numbers[key]} if kind == "aura" else {"cannot_act": True}
            group |= self.some(0.7, to=self.reach(known))
            group |= self.some(0.7 if kind == "cannot_act" else 0.3, only=self.condition(of_it))
        return group | self.when(known)

    def deeds(self, to, fires, lands, owner=True, extra=(), may_flee=False):
        power = self.some(0.3, only=self.condition(self.names(fires, True, owner)))
        if self.random() < 0.25:
            power["roll"] = self.amount(self.names(lands, False, owner, extra))
            extra = [*extra, "roll_hits"]
        own, of_it = (self.names(lands, it, owner, extra) for it in (False, True))
        if to not in ("self", "target") and self.random() < 0.5:
            power["up_to"] = self.amount(own)
            power |= self.some(0.6, pick=self.one("weakest", "strongest", "first"))
        kinds = ["wound", "heal", "give", "give", "cure", "add", "add"]
        kinds += ["hit", "block", "weaken"] if lands == ROLLED else []
        kinds += ["flee"] if may_flee else []
        for kind in self.few(2, lambda: self.choice(kinds)) + (["heal"] if to == "fallen" else []):
            if kind in ("give", "cure"):
                power[kind] = self.one(self.choice(STATUSES), self.sample(STATUSES, 2))
            elif kind == "add":
                adds = [{"it.mana": self.amount(of_it, -1)}]
                if owner:
                    adds.append({"mana": self.one(self.amount(own, -1), self.formula(own, 1))})
                adds += [{"noise": self.amount(own, -1)}] if self.steps else []
                power["add"] = self.choice(adds) | self.choice(adds)
            elif kind == "flee":
                power[kind] = self.one(True, self.amount(of_it))
            else:
                power[kind] = self.amount(of_it)
        return power | {"to": to}

    def power(self, side=None):
        trigger = self.choice(list(TRIGGERS))
        fires, lands = TRIGGERS[trigger]
        to, extra = self.reach(fires), ["wilds_used"] if trigger == "wild" else []
        reaches = "foes" if (to in ("self", "allies", "side")) == (side == "foes") else "heroes"
        power = self.deeds(to, fires, lands, True, extra, bool(side) and reaches == "foes")
        power |= self.some(0.4, per_turn=self.one(1, 2)) if trigger == "wild" else {}
        power |= self.some(0.4, even_if_felled=True) if trigger == "turn_end" else {}
        return {"trigger": trigger} | power | self.when(fires)

    def outside_power(self, owner=True):
        to = self.one("side", "fallen", *(("self", "self", "allies") if owner else ("side",)))
        when = self.some(0.3, when=self.condition(self.names(ALWAYS, owner=owner)))
        return self.deeds(to, ALWAYS, ALWAYS, owner) | when | self.some(0.3, repeat=self.one(2, 3))

    def camp_power(self, owner=True):
        return {"trigger": self.choice(CAMP)} | self.outside_power(owner)

    def task_group(self):
        when = {"task": self.one("any", "force")} | self.some(0.2, wounded=True, weapon="normal")
        return self.roll_effect() | {"when": when}

    def group(self, side):
        kind = self.random()
        if kind < 0.05:
            return {"toughness": self.one(1, 2)}
        if side == "heroes" and kind < 0.2:
            return self.camp_power() | self.some(0.4, uses=self.one(1, 2))
        if side == "heroes" and kind < 0.3 and self.steps:
            return self.task_group()
        return (self.passive() if kind < 0.55 else self.power(side)) | self.uses()

    def status(self):
        makers = [self.passive] * 3 + [self.power] * 3 + [self.camp_power, self.task_group]
        return self.some(
            0.5,
            turns=self.randint(1, 3),
            until=self.condition(self.names(WOUNDED)),
            lasts=self.one("fight", "adventure", "adventure"),
        ) | self.some(0.8, effects=self.few(2, lambda: self.choice(makers)()))

    def combatant(self, specialties, rules):
        dice = self.randint(min(2, self.most_dice - 1), self.most_dice)
        healing = self.some(0.5, uses=2, dice=2, at=2, who="ally")
        sheet = {"dice": dice} | self.some(0.5, armor=self.one(1, 2), tags=[self.choice(TAGS)])
        sheet |= self.some(
            0.25,
            shield=True,
            weapon={"kind": self.one("heavy", "ranged"), "favorite": self.one(True, False)},
            rank="back",
            target=self.choice(TACTICS),
            counters={"mana": self.one(1, 3, 99)},
        )
        if rules.get("bonus_die") != "hit_point":  # which may lower the rating to its wounds
            sheet |= self.some(0.2, wounds=self.randrange(dice))
        first, *others = self.sample(specialties, self.one(1, 2))
        return sheet | self.some(0.15, healing=healing) | {"specialties": [first], "traits": others}

    def how(self):
        def tactic():
            keys = self.some(0.5, target=self.choice(TACTICS), order="shuffled")
            return keys | self.some(0.15, flee_at=self.one(1, 2))

        tactics = {"heroes": tactic(), "foes": tactic()}
        return self.some(0.7, tactics=tactics) | self.some(0.2, volleys=self.one(1, 2))

    def foes(self):
        """Only f may be late, and it is never alone."""
        foes = [self.choice("de"), *self.choices("def", k=self.randrange(self.most_a_side))]
        return self.sample(foes, len(foes))

    def step(self):
        kind = self.one("foes", "foes", "task", "task", "task", "rest", "retreat")
        when = self.condition([self.ownerless])
        if kind == "retreat":
            return {"retreat": True, "when": f"hero_dice < 4 and ({when})"}
        if kind == "foes":
            step = {"foes": self.foes()} | self.how()
        elif kind == "rest":
            step = {"rest": self.one(1, 2, "full"), "revive": self.one(True, False)}
        else:
            task = self.some(0.5, who="each", successes=2, tags=["force"], tries=self.one(2, 3))
            success, failure = (self.few(2, self.outside_power) for _ in range(2))
            step = {"task": task} | self.some(0.7, success=success, failure=failure)
        return step | self.some(0.25, when=when)

    def scenario(self, most_turns):
        rules = {"max_turns": most_turns} | self.some(
            0.3,
            defends="per_attacker",
            bonus_die=self.one("hits_only", "hit_point"),
            wounds="keep_dice",
            excess_hits="spill",
            first_strike=self.one("heroes", "foes"),
            engage=self.one(1, 2),
            faces=[["hit"], ["wild"], *(self.face() for _ in range(self.randint(2, 5)))],
        )
        specialties, combatants = {}, {}
        for side, members in zip(self.sides, ("abc", "def"), strict=True):
            names = [f"gift_{member}" for member in members]
            for name in names:
                count = self.randint(1, self.most_groups)
                specialties[name] = [self.group(side) for _ in range(count)]
            combatants |= {member: self.combatant(names, rules) for member in members}
        combatants["a"].setdefault("counters", {"mana": 2})
        combatants["f"] |= self.some(0.5, arrives=self.condition([self.ownerless]))
        for owner, companion in ("ab", "de") if self.most_a_side > 2 else ():
            if self.random() < 0.15:
                specialties[f"calls_{companion}"] = {"companion": companion}
                combatants[owner]["traits"].append(f"calls_{companion}")
        statuses = {name: self.status() for name in self.sample(STATUSES, len(STATUSES))}
        sections = {"specialties": specialties, "statuses": statuses, "combatants": combatants}
        return {"rules": rules, **sections, **self.question()}

    def question(self):
        question = {"heroes": self.few(self.most_a_side, lambda: self.choice("abc"))} | self.how()
        if not self.steps:
            return {"fight": question | {"foes": self.foes()}}
        steps = [self.step() for _ in range(self.steps - 1)]
        steps.insert(self.randrange(self.steps), {"foes": self.foes()})
        powers = {name: self.camp_power(False) | self.some(0.4, uses=2) for name in ("rite", "vow")}
        party = {"counters": {"noise": self.one(0, 1)}, "powers": self.some(0.5, **powers)}
        return {"adventure": question | party | {"steps": steps}}
