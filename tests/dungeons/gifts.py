"""Random groups of effects, wards, powers and statuses."""

from tests.dungeons.phrases import (
    AIMED,
    ALWAYS,
    KINDS,
    ROLLED,
    STATUSES,
    TOOK,
    WOUNDED,
    Phrases,
    Place,
)

# What a power knows when it fires, and when it lands.
TRIGGERS = {
    "turn_start": (ALWAYS, ALWAYS),
    "action": (ALWAYS, ROLLED),
    "on_roll": (ROLLED, ROLLED),
    "wild": (AIMED, ROLLED),
    "after_roll": (ROLLED, ROLLED),
    "turn_end": (WOUNDED, WOUNDED),
    "would_fall": (ALWAYS, ALWAYS),
    "falls": (ALWAYS, ALWAYS),
}
CAMP = ("before_fight", "after_fight")
COUNTING = ("add", "add", "set")
GENTLE = ("heal", "give", "give", "cure", *COUNTING)
OWN_SIDE = ("self", "allies", "side", "fallen")


class Gifts(Phrases):
    """`home` is the place of the groups being written, and `side` is whose they are, if known."""

    home, side, minion = Place(), None, None  # `minion` is whom they may summon
    may_explode = True

    @property
    def knows_its_giver(self):
        return "giver." in self.home.prefixes

    def when(self, place, chance=0.4):
        flags = ["wounded", "first_turn", "outnumbered"]
        mappings = [{self.choice(flags): self.one(True, False)}, {"weapon": "normal"}]
        if place.known >= AIMED:
            mappings += [{"attacking": self.one(True, False)}, {"against": "beast"}]
            mappings += ["attacking and wields(normal)"]
        is_mapping = place.has_owner and self.random() < 0.2
        return self.some(
            chance, when=self.choice(mappings) if is_mapping else self.condition(place)
        )

    def uses(self, *periods):
        return {"uses": self.one(1, 1, 2, 3, "level")} | self.some(0.5, per=self.choice(periods))

    def limited(self, group):
        """Now and then the group has `uses`, and a say in how they are spent."""
        if self.random() > 0.35 or "uses" in group:
            return group
        trigger = group.get("trigger")
        group |= self.uses(*([] if trigger in CAMP else ["fight", "adventure"]), "campaign")
        place = Place(has_owner=self.home.has_owner)
        if self.random() < 0.3:
            group["use_when"] = self.condition(place.knowing("uses_left"))
            if "to" in group and trigger:
                group |= self.some(0.5, use_on=self.condition(place.of_it))
            return group
        return group | self.some(0.1, must=True)

    def reach(self, known):
        aimed = ("target", "target", "attackers") if known >= AIMED else ()
        giver = ("giver", "giver") if self.knows_its_giver else ()
        return self.one("self", "allies", "side", "enemies", "enemies", *aimed, *giver)

    def face(self):
        return self.few(2, lambda: self.one("hit", "defend", "wild", "miss"))

    def kinds(self, *more):
        return self.one(*KINDS, *more, list(KINDS))

    def roll_effect(self):
        wild = {"wild": self.one("hit", "defend", "unblockable", "heal")}
        if self.may_explode and self.now_and_then("explode", 0.08):
            return {"explode": [self.randint(1, 4)]}
        return self.one(
            wild | self.some(0.4, per_turn=1),
            wild | self.some(0.4, per_turn=2),
            {"faces": {self.randint(1, 4): self.face()}},
            {"reroll": [self.randint(1, 4)]},
            {"ignore_wounds": True},
            {"bonus_dice": self.one(-1, 1, 2)},
        )

    def task_group(self):
        when = {"task": self.one("any", "force")} | self.some(0.2, wounded=True, weapon="normal")
        return self.roll_effect() | {"when": when}

    def passive(self):
        kind = self.liked("aura", "aura", "roll", "roll", "attack", "aim", "cannot_act", "hidden")
        place = self.home._replace(known=AIMED if kind in ("aura", "roll", "attack") else ALWAYS)
        numbers = {key: self.amount(place.of_it, -1) for key in ("bonus_dice", "armor")}
        group = self.some(0 if kind == "hidden" else 0.15, **numbers)
        if kind == "roll":
            group |= self.roll_effect()
        elif kind == "attack":
            group |= self.one(
                {"deals": self.kinds()}, {"pierce": True}, {"targets": self.one(2, 3)}
            )
        elif kind == "aim":
            liking = self.amount(place.of_it, -1)
            if self.side == "heroes" and self.random() < 0.4:
                liking = f"{liking} + {self.one('it.attacking', 'it.attacks_me')}"
            group |= self.one({"threat": self.amount(place, -1)}, {"prefer": liking})
        else:
            key = self.choice(list(numbers))
            group |= {key: numbers[key]} if kind == "aura" else {kind: True}
            group |= self.some(0.7, to=self.reach(place.known))
            group |= self.some(0.3 if kind == "aura" else 0.7, only=self.condition(place.of_it))
        return group | self.when(place)

    def ward(self):
        effect = self.liked("immune", "no status", "takes", "takes", "vulnerable", "resists")
        place = self.home.with_prefix("source.").knowing("deals(fire)", "deals(attack)")
        ward = self.some(0.5, to=self.reach(ALWAYS))
        if effect == "no status":
            place, ward["immune"] = self.home, self.choice(STATUSES)
        elif effect == "immune":
            ward["immune"] = self.one(True, self.kinds("attack"))
        elif effect == "takes":
            place = place.knowing("amount")
            change = self.amount(place.of_it)
            ward["takes"] = self.one(0, "min(amount, 1)", "amount + 1", f"amount - {change}")
            ward |= self.some(0.3, per_turn=1)
            if self.random() < 0.3 or self.is_even_handed:  # Heroes' `takes` act before foes'.
                ward |= {"to": "allies"} | self.some(0.7, absorbs=True)
        else:
            place, ward[effect] = place.knowing("amount"), self.kinds("attack")
        ward |= self.some(0.3, only=self.condition(place.of_it))
        return ward | self.when(place, 1 if ward.get("immune") is True else 0.4)

    def counters(self, kind, place):
        """What an `add` or a `set` changes."""
        each, once = self.amount(place.of_it, -1), self.amount(place, -1)
        changes = [{"it.mana": each}]
        changes += [{"mana": self.one(once, self.number(place))}] if place.has_owner else []
        changes += [{"noise": self.one(once, -1, 1)}] if self.is_adventure else []
        if self.now_and_then("rating", 0.25):
            name = self.one("rating", "toughness", "armor") if kind == "add" else "armor"
            changes = [{f"it.{name}": each}] + ([{name: once}] if place.has_owner else [])
        return self.choice(changes) | self.choice(changes)

    def deed(self, kind, place):
        if kind in ("give", "cure"):
            return self.one(self.choice(STATUSES), self.sample(STATUSES, 2))
        if kind in COUNTING:
            return self.counters(kind, place)
        if kind == "reroll":
            return self.one(["wild", "defend"], ["hit"], [1, 2], ["miss", 4])
        return (
            self.one(True, self.amount(place.of_it)) if kind == "flee" else self.amount(place.of_it)
        )

    def deeds_for(self, trigger, to):
        """The deeds that suit a trigger, which is None for a step's power."""
        if trigger == "on_roll":
            return ("reroll", "reroll", "reroll", *COUNTING)
        if trigger == "would_fall" or to == "fallen":
            return GENTLE
        if trigger == "falls" and to == "self":
            return COUNTING
        deeds = ("wound", "wound", *GENTLE)
        if trigger in ("action", "wild", "after_roll"):
            deeds += ("hit", "hit", "block", "weaken")
        if trigger in TRIGGERS and self.side and (to in OWN_SIDE) == (self.side == "foes"):
            deeds += ("flee",)
        return deeds

    def recipient(self, trigger, place):
        if trigger == "would_fall":
            return "self"
        if trigger not in TRIGGERS:
            owned = ("self", "self", "allies") if place.has_owner else ("side",)
            return self.one("side", "fallen", *owned)
        if trigger not in ("falls", "on_roll") and self.now_and_then("raising", 0.1):
            return "fallen"
        return self.reach(AIMED if trigger == "falls" else place.known)

    def doing(self, trigger, to, fires, lands):
        """The keys that say what a power does, and to which of those in reach."""
        power = self.some(0.25, only=self.condition(fires.of_it))
        if to not in ("self", "target", "giver") and self.random() < 0.5:
            picks = ("weakest", "strongest", "random", *([] if self.is_even_handed else ["first"]))
            power["up_to"] = self.one(1, self.amount(lands))
            power |= self.some(0.6, pick=self.choice(picks))
        deeds = self.few(2, lambda: self.choice(self.deeds_for(trigger, to)))
        if trigger == "would_fall" or (to == "fallen" and (trigger in TRIGGERS or "give" in deeds)):
            deeds.append("heal")
        power |= {kind: self.deed(kind, lands) for kind in deeds}
        if "hit" in power or "wound" in power:
            power |= self.some(0.4, deals=self.kinds())
        if "reroll" in power:
            power |= self.some(0.5, most=self.one(1, 2))
        if self.now_and_then("unless", 0.15):
            power["unless"] = self.one("it.saves(force)", "d2 == 1", self.condition(lands.of_it))
        return power

    def follow_up(self, trigger, to, place):
        """A `then`, or a row of a table."""
        place = place.knowing("reached", "amount")
        own = {} if trigger == "would_fall" else self.some(0.5, to=self.recipient(trigger, place))
        return own | self.doing(trigger, own.get("to", to), place, place) | self.when(place, 0.2)

    def whole_power(self, trigger, fires, lands):
        fires, lands = fires._replace(has_chance=True), lands._replace(has_chance=True)
        to, power = self.recipient(trigger, fires), {}
        if self.random() < 0.2:
            power["roll"] = self.amount(lands._replace(has_chance=False))
            lands = lands.knowing("roll_hits")
        power |= self.doing(trigger, to, fires, lands)
        if self.now_and_then("then", 0.15):
            power["then"] = self.few(2, lambda: self.follow_up(trigger, to, lands))
        if self.now_and_then("table", 0.1):
            power["table"] = self.one("d3", f"d2 + {self.amount(lands.of_it)}", "it.dice")
            power["rows"] = {span: self.follow_up(trigger, to, lands) for span in (1, "3..4")}
        may_summon = self.minion and trigger not in (None, "after_fight", "on_roll", "would_fall")
        if may_summon and self.now_and_then("summon", 0.15):
            summon = self.one(self.minion, {self.minion: self.one(2, "1d2", "d2 - 1")})
            power["summon"] = summon
            is_bounded = trigger == "falls" and self.random() < 0.5
            power |= {"uses": 1} if is_bounded else {"most": self.one(1, 1, 2)}
        when = self.when(fires)
        if self.is_adventure and self.now_and_then("potions", 0.15):
            when, power["add"] = {"when": "noise > 0"}, {"noise": -1}
        return power | when | ({} if trigger == "would_fall" else {"to": to})

    def power(self):
        trigger = self.liked(*TRIGGERS)
        fires, lands = (self.home._replace(known=known) for known in TRIGGERS[trigger])
        if trigger in ("would_fall", "falls"):
            fires = lands = fires.knowing(*TOOK)
        lands = lands.knowing("wilds_used") if trigger == "wild" else lands
        power = {"trigger": trigger} | self.whole_power(trigger, fires, lands)
        if trigger == "wild":
            power |= self.some(0.4, per_turn=self.one(1, 2))
        if trigger == "turn_end" and power["to"] != "self":
            power |= self.some(0.4, even_if_felled=True)
        return power

    def outside_power(self, place, trigger=None):
        return self.whole_power(trigger, place, place) | self.some(0.2, repeat=self.one(2, 3))

    def camp_power(self):
        trigger = self.choice(CAMP)
        return {"trigger": trigger} | self.outside_power(self.home, trigger)

    def group(self):
        """One group of a specialty."""
        kind = self.random()
        if kind < 0.05:
            return {"toughness": self.one(1, 2, "level")}
        if kind < 0.12:
            return self.task_group()
        if kind < 0.22 and self.side == "heroes":
            return self.limited(self.camp_power())
        make = self.liked("passive", "passive", "ward", "power", "power", "power", "power")
        group = getattr(self, make)()
        has_no_uses = "hidden" in group or (make == "ward" and "takes" not in group)
        return group if has_no_uses else self.limited(group)

    def status(self):
        makers = (
            [self.passive] * 3 + [self.power] * 3 + [self.ward, self.task_group, lambda: "knack"]
        )
        makers += [] if self.is_even_handed else [self.camp_power]
        return self.some(
            0.5,
            turns=self.one(1, 2, 3, "level", "1d2", "d3 - 1"),
            until=self.condition(self.home._replace(known=WOUNDED, has_chance=True)),
            lasts=self.one("fight", "adventure", "adventure", "forever"),
        ) | self.some(0.8, effects=self.few(2, lambda: self.choice(makers)()))
