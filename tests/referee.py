"""The Oracle rules once more, one combatant at a time, straight from docs/rules.md.

It shares no code with the engine. Given a replay's faces and random targets, it works out the rest.
"""

import re
from collections import Counter

USUAL_FACES = [["wild"], ["defend"], ["defend"], ["hit"], ["hit"], ["hit"]]


class Body:
    def __init__(self, name, scenario):
        sheet = self.sheet = scenario["combatants"][name]
        weapon = sheet.get("weapon", {})
        self.kind = weapon.get("kind", "normal")
        wielded = (None, self.kind, weapon.get("favorite") and "favorite")
        groups = [dict(g) for name in sheet["specialties"] for g in scenario["specialties"][name]]
        self.groups = [g for g in groups if g.get("when", {}).get("weapon") in wielded]
        self.rating = sheet["dice"]
        for group in self.groups if scenario["rules"].get("bonus_die") == "hit_point" else ():
            others = {k: v for k, v in group.get("when", {}).items() if k != "weapon"}
            if others in ({}, {"attacking": True}):
                self.rating += group.pop("bonus_dice", 0)
        self.rating = max(self.rating, 1)
        self.dice = self.rating - sheet["wounds"]
        self.healing = {"uses": int("healing" in sheet), "dice": 1, "at": 1, "who": "self"}
        self.healing |= sheet.get("healing", {})
        self.hurt = self.fell = False

    def refresh(self):
        self.toughness = sum(group.get("toughness", 0) for group in self.groups)
        for group in self.groups:
            group["left"] = group.get("uses", 999)

    def take(self, wounds):
        """Returns those beyond what felled it."""
        shrugged = min(wounds, self.toughness)
        lost = min(wounds - shrugged, self.dice)
        self.toughness, self.dice = self.toughness - shrugged, self.dice - lost
        self.hurt, self.fell = self.hurt or lost > 0, self.fell or not self.dice
        return wounds - shrugged - lost

    def regain(self, dice):
        self.dice = min(self.dice + dice, self.rating)


def standing(side):
    return [body for body in side if body.dice]


class Referee:
    def __init__(self, scenario, story):
        self.scenario, self.rules, self.turns = scenario, scenario["rules"], list(story.turns)
        self.aimed = iter(re.findall(r"^  \S.* \(\d+ di\w+\) attacks (.+)$", story.text, re.M))
        self.question = scenario.get("fight") or scenario["adventure"]
        self.heroes = [Body(name, scenario) for name in self.question["heroes"]]

    def outcome(self):
        for step in self.question.get("steps", [self.question]):
            if "foes" in step and (ending := self.fight(self.question | step)) != "win":
                return ending
            for hero in self.heroes if "rest" in step else ():
                if hero.dice or step["revive"]:
                    hero.regain(hero.rating if step["rest"] == "full" else step["rest"])
        return "win"

    def fight(self, how):
        self.sides = self.heroes, [Body(name, self.scenario) for name in how["foes"]]
        self.tactics = [how.get("tactics", {}).get(side, {}) for side in ("heroes", "foes")]
        for body in (*self.heroes, *self.sides[1]):
            body.refresh()
        for number in range(1, self.rules["max_turns"] + 1):
            self.turn(self.turns.pop(0), number - how.get("volleys", 0))
            ours, theirs = (sum(body.dice for body in side) for side in self.sides)
            if not ours:
                return "loss" if theirs else "both_fall"
            if theirs <= self.tactics[1].get("flee_at", 0):
                return "win"
            if ours <= self.tactics[0].get("flee_at", 0):
                return "retreat"
        return "unfinished"

    def turn(self, told, after_volleys):
        everyone = [*self.sides[0], *self.sides[1]]
        for body, label in zip(everyone, told.dice_left, strict=True):
            body.label, body.target, body.patient, body.attackers = label, None, None, []
        for side in (0, 1):
            for body in standing(self.sides[side]):
                self.choose(body, side, after_volleys)
        for side in (0, 1):
            for body in standing(self.sides[side]):
                self.read(body, side, told.faces[body.label], after_volleys)
        first = {"heroes": 0, "foes": 1}.get(self.rules.get("first_strike"))
        for side in (0, 1) if first == 1 else (1, 0):
            self.wound(self.sides[side], struck_first=side == first)
        for body in standing(everyone):
            body.regain(body.shows["heal"])
        for healer in everyone:
            if healer.patient and healer.patient.dice:
                healer.patient.regain(healer.healing["dice"])
        assert [body.dice for body in everyone] == list(told.dice_left.values())

    def choose(self, body, side, after_volleys):
        healing = body.healing
        near = standing(self.sides[side]) if healing["who"] == "ally" else [body]
        needy = [b for b in near if b.dice < b.rating and b.dice <= healing["at"]]
        if healing["uses"] and needy:
            body.patient, healing["uses"] = min(needy, key=lambda b: b.dice), healing["uses"] - 1
            return
        most = self.rules.get("engage", "any")
        free = [b for b in standing(self.sides[1 - side]) if len(b.attackers) != most]
        if not free or (after_volleys < 1 and body.kind != "ranged"):
            return
        told = next(self.aimed)
        preference = {
            "spread": lambda b: len(b.attackers),
            "weakest": lambda b: b.dice,
            "strongest": lambda b: -b.dice,
            "first": lambda b: 0,
            "random": lambda b: b.label != told,
        }
        body.target = min(free, key=preference[self.tactics[side].get("target", "spread")])
        body.target.attackers.append(body)
        assert body.target.label == told

    def active(self, body, side, after_volleys):
        state = {
            "attacking": body.target is not None,
            "wounded": body.dice < body.rating,
            "first_turn": after_volleys == 1,
            "outnumbered": len(standing(self.sides[1 - side])) > len(standing(self.sides[side])),
            "against": next(iter(body.target.sheet.get("tags", [])), None) if body.target else None,
        }
        return [
            g
            for g in body.groups
            if all(state.get(k, v) == v for k, v in g.get("when", {}).items())
        ]

    def read(self, body, side, faces, after_volleys):
        active = self.active(body, side, after_volleys)
        full = self.rules.get("wounds") == "keep_dice" or any("ignore_wounds" in g for g in active)
        own = body.rating if full else body.dice
        assert len(faces) == max(own + sum(g.get("bonus_dice", 0) for g in active), 1)
        die = dict(enumerate(self.rules.get("faces", USUAL_FACES), 1))
        for group in active:
            die |= group.get("faces", {})
        shows = body.shows = Counter(symbol for face in faces for symbol in die[face])
        if self.rules.get("bonus_die") == "hits_only":
            shows["defend"] = sum(die[face].count("defend") for face in faces[:own])
        worn = body.sheet.get("armor", 0) + body.sheet.get("shield", 0)
        body.armor = max(worn + sum(g.get("armor", 0) for g in active), 0)
        for group in (group for group in active if "wild" in group):
            room = {
                "defend": max(body.armor - shows["defend"], 0) if body.attackers else 0,
                "heal": body.rating - body.dice - shows["heal"],
            }.get(group["wild"], 999 if body.target else 0)
            taken = min(shows["wild"], group.get("per_turn", 999), group["left"], room)
            shows.update({"wild": -taken, group["wild"]: taken})
            group["left"] -= taken

    def wound(self, side, struck_first):
        excess = 0
        for body in standing(side):
            attackers = standing(body.attackers) if struck_first else body.attackers
            hits = [attacker.shows["hit"] for attacker in attackers]
            blows = hits if self.rules.get("defends") == "per_attacker" else [sum(hits)]
            wounds = sum(max(blow - min(body.shows["defend"], body.armor), 0) for blow in blows)
            excess += body.take(wounds + sum(each.shows["unblockable"] for each in attackers))
        for body in standing(side) if self.rules.get("excess_hits") == "spill" else ():
            excess = body.take(excess)
