"""Random combatants, fights and adventures, and the scenario that holds them."""

from tests.dungeons.gifts import Gifts
from tests.dungeons.phrases import OWNERLESS, STATUSES, Place

TAGS = ("undead", "beast")
IN_A_STEP = OWNERLESS.knowing("won", "successes", "turns")._replace(has_chance=True)
DEEPEST = 2


class Author(Gifts):
    def __init__(self, seed, most_a_side, most_dice, most_groups, steps, is_even_handed=False):
        self.seed(seed)
        self.steps = self.one(0, 0, 1, 2, 4) if steps is None else steps
        super().__init__(self.getrandbits(64), self.steps > 0, is_even_handed)
        self.most_a_side, self.most_dice, self.most_groups = most_a_side, most_dice, most_groups
        self.may_explode = most_dice > 2  # Smaller scenarios are for the solver.

    def written_for(self, make, home=Place(), side=None, minion=None):  # noqa: B008
        self.home, self.side, self.minion = home, side, minion
        return make()

    def tactic(self):
        first = [] if self.is_even_handed else ["first"]
        return self.one("spread", "weakest", "strongest", "random", *first)

    def combatant(self, specialties, rules):
        dice = self.randint(min(2, self.most_dice - 1), self.most_dice)
        healing = self.some(0.5, uses=2, dice=2, at=2, who="ally")
        weapon = self.some(0.5, kind=self.one("heavy", "ranged"), favorite=True, reach=True)
        sheet = {"dice": self.one(dice, dice, f"{dice} + level - level")}
        sheet |= self.some(0.5, armor=self.one(1, 2), tags=[self.choice(TAGS)])
        sheet |= self.some(
            0.25,
            shield=True,
            weapon=weapon,
            rank="back",
            target=self.tactic(),
            counters={"mana": self.one(1, 3, 99, 59_999)},
            deals=self.kinds(),
        )
        immune = self.one(self.kinds(), self.choice(STATUSES), ["cold", "dazed"])
        sheet |= self.some(
            0.1, immune=immune, resists=self.kinds("attack"), vulnerable=self.kinds()
        )
        if rules.get("bonus_die") != "hit_point":  # which may lower the rating to its wounds
            sheet |= self.some(0.2, wounds=self.randrange(dice))
        first, *others = self.sample(specialties, min(self.one(1, 2), len(specialties)))
        return sheet | self.some(0.15, healing=healing) | {"specialties": [first], "traits": others}

    def how(self):
        def tactic():
            keys = self.some(
                0.5, target=self.tactic(), order=self.one("listed", "listed", "shuffled")
            )
            return keys | self.some(0.15, flee_at=self.one(1, 2))

        tactics = {"heroes": tactic(), "foes": tactic()}
        return self.some(0.7, tactics=tactics) | self.some(0.2, volleys=self.one(1, 2))

    def foes(self, place):
        """Only f may be late, and it is never listed alone."""
        first = self.choice("de")
        if self.most_a_side > 1 and self.now_and_then("counted foes", 0.2):
            first = {first: self.one("1d2", "d2 - 1", f"min(2, {self.number(place)})")}
        foes = [
            first,
            *self.choices("def", k=self.randrange(self.most_a_side - isinstance(first, dict))),
        ]
        return self.sample(foes, len(foes))

    def fight(self, place):
        """The keys that a lone fight and a fight step have in common."""
        ending = place._replace(has_chance=False)
        under = {side: self.choice(self.giverless) for side in ("heroes", "foes")}
        return {"foes": self.foes(place._replace(has_chance=True))} | self.some(
            0.15,
            allies=self.one("g", "c"),
            under=self.some(0.6, **under) or under,
            win_when=self.one("turn == 2", f"turn > 1 and ({self.condition(ending)})"),
            lose_when=f"turn > 1 and ({self.condition(ending)})",
        )

    def step_powers(self, has_owner=False):
        place = IN_A_STEP._replace(has_owner=has_owner)
        return self.written_for(lambda: self.few(2, lambda: self.outside_power(place)))

    def endings(self):
        endings = self.some(0.3, success=self.step_powers(), failure=self.step_powers())
        if "failure" in endings and self.random() < 0.7:
            endings["failure"].insert(0, {"to": "fallen", "heal": 2})
        return endings

    def fight_step(self):
        return self.fight(IN_A_STEP) | self.how() | self.endings()

    def task_step(self):
        who = self.one("best", "each", "together")
        task = self.some(0.5, who=who, successes=2, tags=["force"], tries=self.one(2, 3))
        success, failure = (self.step_powers(task.get("who") != "together") for _ in range(2))
        return {"task": task} | self.some(0.7, success=success, failure=failure)

    def step(self, depth=0):
        nested = ("steps", "table", "choose") if depth < DEEPEST else ()
        match self.liked("fight", "fight", "task", "task", "do", "rest", "retreat", *nested):
            case "retreat":
                return {"retreat": True, "when": f"hero_dice < 4 and ({self.condition(IN_A_STEP)})"}
            case "fight":
                step = self.fight_step()
            case "task":
                step = self.task_step()
            case "do":
                step = {"do": self.step_powers()}
            case "rest":
                step = {"rest": self.one(1, 2, "full")} | self.some(0.5, revive=True, refresh=True)
                step |= self.some(0.3, only=self.condition(IN_A_STEP.of_it))
            case "steps":
                step = {"steps": self.few(3 - depth, lambda: self.step(depth + 1))} | self.endings()
            case "table":
                rows = {span: self.step(depth + 1) for span in (1, "2..3")}
                step = {"table": self.one("d2", "1d4", self.number(IN_A_STEP)), "rows": rows}
            case "choose":
                guarded = self.step(depth + 1) | {"when": self.condition(IN_A_STEP)}
                liking = self.some(0.4, prefer=self.number(IN_A_STEP._replace(has_chance=False)))
                step = {"choose": [guarded, self.step(depth + 1) | liking]}
        if self.now_and_then("repeat", 0.15):
            step |= {"repeat": self.one(2, 2, 3)} | self.some(0.5, until=self.condition(IN_A_STEP))
        return step | self.some(0.25, when=self.condition(IN_A_STEP), tags=["dark"])

    def rules(self, most_turns):
        first_strike = "none" if self.is_even_handed else self.one("heroes", "foes")
        return {"max_turns": most_turns} | self.some(
            0.3,
            defends="per_attacker",
            bonus_die=self.one("hits_only", "hit_point"),
            wounds="keep_dice",
            excess_hits="spill",
            first_strike=first_strike,
            engage=self.one(1, 2),
            faces=[["hit"], ["wild"], *(self.face() for _ in range(self.randint(2, 5)))],
        )

    def cast(self, rules):
        """The specialties and the combatants. Anyone may summon g, and g may summon h."""
        heroes, foes = (None, None) if self.is_even_handed else ("heroes", "foes")
        specialties, combatants = {"knack": self.roll_effect()}, {}
        for members, side, minion in (
            ("abc", heroes, "g"),
            ("def", foes, "g"),
            ("g", None, "h"),
            ("h", None, None),
        ):
            names, most = [f"gift_{member}" for member in members], self.most_groups if side else 2
            for name in names:
                groups = self.written_for(lambda: self.few(most, self.group), Place(), side, minion)  # noqa: B023
                specialties[name] = groups
            combatants |= {member: self.combatant(names, rules) for member in members}
        combatants["a"].setdefault("counters", {"mana": 2})
        combatants["f"] |= self.some(0.5, arrives=self.condition(OWNERLESS))
        for owner, companion in ("ab", "de") if self.most_a_side > 2 else ():
            if self.random() < 0.15:
                specialties[f"calls_{companion}"] = {"companion": companion}
                combatants[owner]["traits"].append(f"calls_{companion}")
        return {"specialties": specialties, "combatants": combatants}

    def statuses(self):
        """Only those that don't name their giver can be put `under`."""
        self.giverless = self.sample(STATUSES, self.one(1, 2))
        homes = {
            name: Place(prefixes=("giver.",) * (name not in self.giverless)) for name in STATUSES
        }
        names = self.sample(STATUSES, len(STATUSES))
        return {name: self.written_for(self.status, homes[name]) for name in names}

    def question(self):
        question = {"heroes": self.few(self.most_a_side, lambda: self.choice("abc"))} | self.how()
        if not self.steps:
            return {"fight": question | self.fight(OWNERLESS) | self.some(0.3, tags=["dark"])}
        steps = [self.step() for _ in range(self.steps - 1)]
        steps.insert(self.randrange(self.steps), self.fight_step())
        powers = {
            name: self.written_for(lambda: self.limited(self.camp_power()), OWNERLESS, minion="h")
            for name in ("rite", "vow")
        }
        party = {"counters": {"noise": self.one(0, 1, 2)}, "powers": self.some(0.5, **powers)}
        return {"adventure": question | party | {"steps": steps}}

    def scenario(self, most_turns):
        rules = self.rules(most_turns)
        sections = {"define": self.definitions(), "rules": rules, "statuses": self.statuses()}
        return sections | self.cast(rules) | self.question()
