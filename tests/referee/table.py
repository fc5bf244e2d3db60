"""Who is at the table, what names mean there, and what powers do to it."""

from collections import Counter
from typing import NamedTuple

from tests.referee.bodies import USUAL_FACES, Body, listed, standing
from tests.referee.formulas import work_out

AMOUNTS = ("wound", "heal", "flee", "hit", "block", "weaken")


class Deed(NamedTuple):
    kind: str
    owner: Body | None
    to: Body | None
    what: object  # an amount, a status, or a counter and an amount
    revives: bool = False


def of_kind(deeds, kind):
    return [deed for deed in deeds if deed.kind == kind]


class Table:
    """`heroes` and `foes` are in their sides' present order."""

    def __init__(self, scenario, heroes, counters):
        self.scenario, self.rules = scenario, scenario["rules"]
        self.heroes, self.foes, self.counters = heroes, [], dict(counters)
        self.turn = self.volleys = 0
        self.acted, self.uses = set(), Counter()  # by owner and source

    def count_uses(self):
        """A source counts once for a turn, a try, or a firing outside fights."""
        self.uses.update(self.acted)
        self.acted.clear()

    @property
    def everyone(self):
        return self.heroes + self.foes

    def side(self, body):
        return self.foes if body in self.foes else self.heroes

    def enemies(self, body):
        return standing(self.heroes if body in self.foes else self.foes)

    def allies(self, body):
        return [other for other in self.side(body) if other is not body]

    def number(self, formula, owner=None, it=None, **extra):
        ownerless = {
            "turn": self.turn,
            "first_turn": self.turn == self.volleys + 1,
            "heroes": len(standing(self.heroes)),
            "foes": len(standing(self.foes)),
            "hero_dice": sum(body.dice for body in self.heroes),
            "foe_dice": sum(body.dice for body in self.foes),
            **self.counters,
            **extra,
        }

        def look_up(prefix, name, argument):
            if name in ownerless:
                return ownerless[name]
            body = {None: owner, "it": it, "target": owner and owner.target}[prefix]
            return self.about(body, name, argument, owner) if body else 0

        return work_out(formula, look_up)

    def about(self, body, name, argument, owner):
        target = body.target
        return {
            "dice": body.dice,
            "rating": body.rating,
            "wounded": body.dice < body.rating,
            "base_armor": body.base_armor,
            "allies": len(standing(self.allies(body))),
            "fallen_allies": sum(not (ally.dice or ally.absent) for ally in self.allies(body)),
            "enemies": len(self.enemies(body)),
            "outnumbered": len(self.enemies(body)) > len(standing(self.side(body))),
            "tagged": argument in body.sheet.get("tags", []),
            "has": argument in body.statuses,
            "wields": argument in body.wields,
            "attacking": target is not None,
            "attackers": len(body.attackers),
            "attacks_me": target is not None and target is owner,
            "hits": body.shows["hit"],
            "defends": body.shows["defend"],
            "spare_wilds": body.shows["wild"],
            "incoming": sum(attacker.shows["hit"] for attacker in body.attackers),
            "wounds_taken": body.wounds_taken,
            "wounds_dealt": min(target.wounds_taken, body.blow) if target else 0,
            "overkill": min(target.excess, body.blow) if target else 0,
        }.get(name, body.counters[name])

    def holds(self, when, owner=None):
        if not isinstance(when, dict):
            lacks_a_target = "target." in str(when) and not owner.target
            return not lacks_a_target and bool(self.number(when, owner))
        as_formulas = {"weapon": "wields({})", "against": "target.tagged({})"}
        return all(
            self.holds(as_formulas[key].format(value), owner)
            if key in as_formulas
            else self.holds(key, owner) == value
            for key, value in when.items()
            if key != "task"
        )

    def recipients(self, group, owner):
        """Nobody, unless the group is active or can fire."""
        needs_a_use = "wild" not in group
        is_there = not owner or owner.dice or (owner.just_felled and group.get("even_if_felled"))
        if not is_there or (needs_a_use and not group["left"]):
            return []
        if not self.holds(group.get("when", {}), owner):
            return []
        to, side = group.get("to", "self" if owner else "side"), self.side(owner)
        if to == "fallen":
            reached = [body for body in side if not body.dice]
        elif to == "side":
            reached = standing(side)
        else:
            reach = {
                "self": [owner],
                "target": [owner.target],
                "attackers": owner.attackers,
                "allies": self.allies(owner),
                "enemies": self.enemies(owner),
            }[to]
            reached = [body for body in standing(self.everyone) if body in reach]
        if [deed for deed in (*AMOUNTS, "give", "cure") if deed in group] == ["heal"]:
            reached = [body for body in reached if body.dice < body.rating]
        reached = [body for body in reached if self.number(group.get("only", 1), owner, body)]
        sign = {"weakest": 1, "strongest": -1, "first": 0}[group.get("pick", "weakest")]
        return sorted(reached, key=lambda body: sign * body.dice)

    def fire(self, power, owner):
        """Its line of recipients, for a use."""
        line = self.recipients(power, owner)
        power["left"] -= bool(line)
        return line

    def deeds(self, power, owner, line, throw, **extra):
        """What a power that has fired will do. `throw(count)` gives the faces of its roll."""
        if not line:
            return []
        self.acted.add((owner, power["source"]))
        die = self.rules.get("faces", USUAL_FACES)
        count = max(self.number(power.get("roll", 0), owner, **extra), 0)
        extra["roll_hits"] = sum(die[face - 1].count("hit") for face in throw(count))
        line = line[: max(self.number(power.get("up_to", len(line)), owner, **extra), 0)]
        deeds, revives = [], power.get("to") == "fallen"
        for body in line:
            for kind in (kind for kind in AMOUNTS if kind in power):
                amount = max(self.number(power[kind], owner, body, **extra), 0)
                deeds.append(Deed(kind, owner, body, amount, revives))
            for kind in ("cure", "give"):
                deeds += [Deed(kind, owner, body, name) for name in listed(power.get(kind, []))]
        for counter, formula in power.get("add", {}).items():
            name = counter.removeprefix("it.")
            for body in line if name != counter else [None if name in self.counters else owner]:
                amount = self.number(formula, owner, body, **extra)
                deeds.append(Deed("add", owner, body, (name, amount)))
        return deeds

    def land_at_once(self, deeds):
        self.wound(deeds)
        self.flee_and_heal(deeds)
        self.settle(deeds)

    def wound(self, deeds):
        for deed in of_kind(deeds, "wound"):
            if deed.to.dice:
                deed.to.take(deed.what)

    def flee_and_heal(self, deeds):
        for deed in of_kind(deeds, "flee"):
            if deed.what:
                deed.to.dice = 0
                deed.to.fell = True
        for healer in (None, *self.everyone):  # The dice go to the credit of the first in order.
            for deed in of_kind(deeds, "heal"):
                if deed.owner is healer and (deed.to.dice or deed.revives):
                    regained = deed.to.regain(deed.what)
                    if healer:
                        healer.counts["healed"] += regained

    def settle(self, deeds):
        """Cures, gives and adds. The fallen lose their statuses."""
        for deed in of_kind(deeds, "cure"):
            deed.to.statuses.pop(deed.what, None)
        for deed in of_kind(deeds, "give"):
            deed.to.statuses[deed.what] = self.scenario["statuses"][deed.what].get("turns", 1)
        for body in self.everyone:
            if not body.dice:
                body.statuses.clear()
        sums = Counter()
        for deed in of_kind(deeds, "add"):
            sums[deed.to, deed.what[0]] += deed.what[1]
        for (body, name), amount in sums.items():
            counters = body.counters if body else self.counters
            counters[name] = min(max(counters[name] + amount, 0), 100)
