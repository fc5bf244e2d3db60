"""The scenario as it was written, with its defaults filled in. Nothing here changes in play."""

import re

from tests.referee.formulas import parsed, terms_joined_by_and, words_in, work_out

HEROES, FOES = 0, 1
SIDES = ("heroes", "foes")
PLENTY = 10**6
USUAL_RULES = {"max_turns": 100, "faces": ["wild", "defend", "defend", "hit", "hit", "hit"]}
USUAL_ARMOR = {"none": 0, "leather": 1, "chain": 2, "plate": 3, "shield": 1}
USUAL_HEALING = {"uses": 1, "dice": 1, "at": 1, "who": "self"}
BUILT_IN = {
    "favorite_weapon": {"bonus_dice": 1, "when": {"weapon": "favorite", "attacking": True}},
    "heavy_weapon": {"wild": "hit", "when": {"weapon": "heavy"}},
}
WARD_EFFECTS = {"immune", "takes", "vulnerable", "resists"}
WHOLE_NUMBERS = ("uses", "per_turn", "toughness", "most", "targets", "repeat")
MAY_VARY = ("bonus_dice", "armor", "threat", "prefer")


def listed(value):
    return value if isinstance(value, list) else [value]


def counted(side):
    """Each name of a side with its count, however the side is written."""
    entries = ({entry: 1} if isinstance(entry, str) else entry for entry in listed(side))
    return [pair for entry in entries for pair in entry.items()]


def row_for(value, rows):
    """The row of a table whose number or range holds the value, or None."""
    for span, row in rows.items():
        ends = str(span).split("..")
        if int(ends[0] or -PLENTY) <= value <= int(ends[-1] or PLENTY):
            return row
    return None


class Group(dict):
    """A group of effects, or a power. Two that read alike are still two, with uses of their own.

    `source` is what results call it, and `place` tells it from the source's other groups. `status`
    is the status that lends it. For a `then` or a row, `first` is the power that it follows.
    """

    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__

    def __init__(self, book, keys, source, place=(0,), status=None, is_a_steps=False, first=None):
        super().__init__(keys)
        self.source, self.place, self.status, self.is_a_steps = source, place, status, is_a_steps
        self.first = first or self
        self.update({key: book.whole(keys[key]) for key in WHOLE_NUMBERS if key in keys})
        if dice := re.fullmatch(r"([+-]?\d+)D", str(keys.get("bonus_dice"))):
            self["bonus_dice"] = int(dice[1])
        fixed = [key for key in MAY_VARY if key in self and book.is_fixed(self[key])]
        self.update({key: book.whole(self[key]) for key in fixed})

        def follower(keys, *way):
            return Group(book, keys, source, (*place, *way), status, is_a_steps, self.first)

        thens, rows = listed(keys.get("then", [])), keys.get("rows", {}).items()
        self.thens = [follower(then, "then", k) for k, then in enumerate(thens)]
        self.rows = {span: follower(row, "row", k) for k, (span, row) in enumerate(rows)}
        self.is_ward = not WARD_EFFECTS.isdisjoint(keys)
        self.is_for_tasks = isinstance(keys.get("when"), dict) and "task" in keys["when"]
        self.is_judged_each_turn = not (
            self.is_ward or self.is_for_tasks or "trigger" in keys or "toughness" in keys
        )


class Sheet(dict):
    """What all the combatants of one name have in common."""

    def __init__(self, book, name):
        super().__init__(keys := book.scenario["combatants"][name])
        self.name, self.book = name, book
        weapon = keys.get("weapon", {})
        weapon = {"kind": weapon} if isinstance(weapon, str) else weapon
        self.wields = {weapon.get("kind", "normal"), weapon.get("favorite") and "favorite"}
        self.has_reach = weapon.get("reach", False)
        armors, armor = USUAL_ARMOR | book.rules.get("armor", {}), keys.get("armor", 0)
        self.base_armor = book.whole(armors.get(armor, armor))
        self.base_armor += armors["shield"] * keys.get("shield", 0)
        self.rating = book.whole(keys["dice"])
        names = listed(keys.get("specialties", [])) + listed(keys.get("traits", []))
        self.groups = [self.with_hit_points(g) for each in names for g in book.specialties[each]]
        self.rating = max(self.rating, 1)
        self.toughness = sum(
            group["toughness"]
            for group in self.groups
            if "toughness" in group and self.suits(group)
        )
        if ward := {key: keys[key] for key in sorted(WARD_EFFECTS) if key in keys}:
            self.groups.insert(0, Group(book, ward, " and ".join(ward)))
        if "healing" in keys:
            self.groups.insert(0, self.healing_power(USUAL_HEALING | keys["healing"]))

    def suits(self, group):
        """Whether it has the weapon that the group's conditions ask for."""
        return "weapon" not in group.get("when", {}) or group["when"]["weapon"] in self.wields

    def with_hit_points(self, group):
        """Moves the group's bonus dice into the rating, where `bonus_die: hit_point` says so."""
        book = self.book
        if book.rules.get("bonus_die") != "hit_point" or "bonus_dice" not in group:
            return group
        if {"to", "only", "use_when", "use_on"} & set(group) or not book.is_fixed(
            group["bonus_dice"]
        ):
            return group
        if "uses" in group and "wild" not in group:
            return group
        allowed = {"attacking", *(f"wields({weapon})" for weapon in self.wields)}
        if not allowed.issuperset(book.terms_of(group.get("when", {}))):
            return group
        self.rating += book.whole(group["bonus_dice"])
        others = {key: value for key, value in group.items() if key != "bonus_dice"}
        return Group(book, others, group.source, group.place)

    def healing_power(self, healing):
        power = {"trigger": "action", "uses": healing["uses"], "per": "adventure"}
        power |= {"to": "side" if healing["who"] == "ally" else "self", "up_to": 1}
        power |= {"only": f"it.dice <= ({healing['at']})", "heal": healing["dice"]}
        return Group(self.book, power, "healing")


class Book:
    def __init__(self, scenario):
        self.scenario = scenario
        self.is_adventure = "adventure" in scenario
        self.question = scenario["adventure" if self.is_adventure else "fight"]
        self.rules = USUAL_RULES | scenario.get("rules", {})
        self.die = {face: listed(shows) for face, shows in enumerate(self.rules["faces"], 1)}
        self.definitions = scenario.get("define", {})
        combatants = scenario["combatants"]
        self.counters = {name for each in combatants.values() for name in each.get("counters", {})}
        self.party_size = sum(self.whole(count) for _, count in counted(self.question["heroes"]))
        self.written_specialties = BUILT_IN | scenario.get("specialties", {})
        self.specialties = {
            name: self.groups(groups, name) for name, groups in self.written_specialties.items()
        }
        self.statuses = scenario.get("statuses", {})
        self.effects = {name: self.effects_of(name) for name in self.statuses}
        self.sheets = {name: Sheet(self, name) for name in combatants}
        powers = self.question.get("powers", {}).items()
        self.party_powers = [power for name, each in powers for power in self.groups(each, name)]
        self._step_powers = {}

    def groups(self, written, source, **origin):
        return [Group(self, keys, source, (k,), **origin) for k, keys in enumerate(listed(written))]

    def effects_of(self, status):
        """Its groups, where the name of a specialty stands for the groups of that."""
        written = []
        for entry in listed(self.statuses[status].get("effects", [])):
            written += listed(self.written_specialties[entry] if isinstance(entry, str) else entry)
        return self.groups(written, status, status=status)

    def powers_of(self, step, key, path):
        """A step's `do`, `success` or `failure`."""
        if (source := f"step {path}'s {key}") not in self._step_powers:
            self._step_powers[source] = self.groups(step.get(key, []), source, is_a_steps=True)
        return self._step_powers[source]

    def words_of(self, formula):
        """The words of a formula, with each definition replaced by its own words."""
        words = set()
        for word in words_in(formula):
            words |= self.words_of(self.definitions[word]) if word in self.definitions else {word}
        return words

    def is_fixed(self, formula):
        return self.words_of(formula) <= {"party_size"}

    def whole(self, formula):
        """The value of a fixed formula."""

        def look_up(_prefix, name, _arguments):
            if name in self.definitions:
                return self.whole(self.definitions[name])
            return {"party_size": self.party_size}[name]

        return work_out(formula, look_up)

    def terms_of(self, when):
        """The formulas that must all hold for a `when` to hold."""
        if isinstance(when, dict):
            return [term for key, value in when.items() for term in self.terms_of_key(key, value)]
        terms = []
        for term in terms_joined_by_and(parsed(str(when))):
            terms += self.terms_of(self.definitions[term]) if term in self.definitions else [term]
        return terms

    def terms_of_key(self, key, value):
        if key == "formula":
            return self.terms_of(value)
        wordings = {"weapon": "wields({})", "against": "target.tagged({})", "task": "0"}
        return [wordings.get(key, key if value else f"not {key}").format(value)]
