"""Combatants, and what they roll."""

from collections import Counter

USUAL_FACES = [["wild"], ["defend"], ["defend"], ["hit"], ["hit"], ["hit"]]
PLENTY = 10**6


def listed(value):
    return value if isinstance(value, list) else [value]


def standing(bodies):
    return [body for body in bodies if body.dice]


def copies(groups, source):
    """Each owner counts the uses of its own."""
    return [g | {"left": g.get("uses", PLENTY), "source": source} for g in listed(groups)]


def acts_without_wilds(group):
    """Whether an active group without a trigger does anything besides taking wilds."""
    others = ("bonus_dice", "armor", "faces", "reroll", "ignore_wounds")
    return any(group.get(key) for key in (*others, "cannot_act", "threat", "prefer"))


def side_of(names, scenario):
    bodies = []
    for name in names:
        bodies.append(owner := Body(name, scenario))
        bodies += [Body(g["companion"], scenario) for g in owner.own if "companion" in g]
    return bodies


class Body:
    def __init__(self, name, scenario):
        self.scenario, self.sheet = scenario, scenario["combatants"][name]
        sheet, weapon = self.sheet, self.sheet.get("weapon", {})
        self.wields = {weapon.get("kind", "normal"), weapon.get("favorite") and "favorite"}
        names = sheet.get("specialties", []) + sheet.get("traits", [])
        self.own = [g for name in names for g in copies(scenario["specialties"][name], name)]
        self.rating = sheet["dice"]
        if scenario["rules"].get("bonus_die") == "hit_point":
            self.rating += sum(g.pop("bonus_dice") for g in self.own if self.is_hit_point(g))
        self.rating = max(self.rating, 1)
        self.dice = self.rating - sheet.get("wounds", 0)
        self.base_armor = sheet.get("armor", 0) + sheet.get("shield", 0)
        self.healing = {"uses": int("healing" in sheet), "dice": 1, "at": 1, "who": "self"}
        self.healing |= sheet.get("healing", {})
        self.statuses, self.counters = {}, Counter(sheet.get("counters", {}))
        self.hurt = self.fell = self.absent = False
        self.toughness, self.counts = 0, Counter()
        self.forget_the_turn()

    def is_hit_point(self, group):
        when = group.get("when", {})
        if not isinstance(group.get("bonus_dice"), int) or not isinstance(when, dict):
            return False
        if "to" in group or "only" in group or ("uses" in group and "wild" not in group):
            return False
        others = {key: value for key, value in when.items() if key != "weapon"}
        return self.has_the_weapon_for(group) and others in ({}, {"attacking": True})

    def has_the_weapon_for(self, group):
        return "weapon" not in group.get("when", {}) or group["when"]["weapon"] in self.wields

    def forget_the_turn(self):
        self.target, self.attackers, self.shows = None, [], Counter()
        self.wounds_taken = self.excess = self.blow = 0
        self.just_felled = False  # in step 5

    def groups(self):
        """Its statuses are looked at only as their turn comes."""
        yield from self.own
        for name, status in self.scenario.get("statuses", {}).items():
            for group in copies(status.get("effects", []), name):
                if name in self.statuses:
                    yield group

    def refresh(self):
        tough = [group for group in self.own if "toughness" in group]
        self.toughness = sum(g["toughness"] for g in tough if self.has_the_weapon_for(g))
        for group in self.own:
            outside = group.get("trigger") in ("before_fight", "after_fight")
            if group.get("per") != "adventure" and not outside:
                group["left"] = group.get("uses", PLENTY)

    def take(self, wounds):
        """Returns those beyond what felled it."""
        shrugged = min(wounds, self.toughness)
        lost = min(wounds - shrugged, self.dice)
        self.toughness, self.dice = self.toughness - shrugged, self.dice - lost
        self.hurt, self.fell = self.hurt or lost > 0, self.fell or not self.dice
        self.counts["wounds_taken"] += shrugged + lost
        return wounds - shrugged - lost

    def regain(self, dice):
        """Returns how many it had room for."""
        regained = min(dice, self.rating - self.dice)
        self.dice += regained
        return regained

    def arrive(self):
        self.absent, self.dice = False, self.rating - self.sheet.get("wounds", 0)

    def own_dice(self, active):
        keeps = self.scenario["rules"].get("wounds") == "keep_dice"
        return self.rating if keeps or any("ignore_wounds" in g for g in active) else self.dice

    def read(self, active, bonus, throw):
        """Steps 3 and 4, but for the wilds."""
        rules, own = self.scenario["rules"], self.own_dice(active)
        first, again = throw
        assert len(first) == max(own + bonus, 1), "the number of dice rolled"
        rerolled = {face for group in active for face in group.get("reroll", [])}
        assert len(again) == sum(face in rerolled for face in first), "the number rerolled"
        seconds = iter(again)
        faces = [next(seconds) if face in rerolled else face for face in first]
        die = dict(enumerate(rules.get("faces", USUAL_FACES), 1))
        for group in active:
            die |= group.get("faces", {})
        shows = Counter(symbol for face in faces for symbol in die[face])
        if rules.get("bonus_die") == "hits_only":
            shows["defend"] = sum(die[face].count("defend") for face in faces[:own])
        return shows


def take_wilds(group, shows, room):
    """Returns how many it took."""
    taken = min(shows["wild"], group.get("per_turn", PLENTY), group["left"], max(room, 0))
    shows["wild"] -= taken
    if "wild" in group:
        shows[group["wild"]] += taken
    group["left"] -= taken
    return taken
