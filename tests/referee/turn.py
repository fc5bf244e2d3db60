"""One turn of a fight, step by step."""

from collections import Counter
from functools import partial

from tests.referee.bodies import PLENTY, acts_without_wilds, standing, take_wilds
from tests.referee.table import Deed, of_kind

EARLY = {"cannot_act", "threat", "prefer"}


def is_for_tasks(group):
    return isinstance(group.get("when"), dict) and "task" in group["when"]


class Turn:
    """`told` is the replay's record of it, and `tactics` are the heroes' and the foes'."""

    def __init__(self, table, tactics, told):
        self.table, self.rules, self.tactics, self.told = table, table.rules, tactics, told
        self.active = {}  # the recipients of each active group without a trigger, by its id
        self.fired = []  # the powers that land after step 4: owner, power, line, wilds used
        self.deeds = []  # and what they and the healers do

    def play(self):
        table = self.table
        for body in table.everyone:
            body.forget_the_turn()
        for body in [b for b in table.foes if b.absent and table.holds(b.sheet["arrives"])]:
            body.arrive()
        table.land_at_once(self.moment("turn_start"))
        self.groups = {body: list(body.groups()) for body in standing(table.everyone)}
        self.activate(early=True)
        self.idle = {body for _, _, body in self.effects("cannot_act")}
        attackers = [b for b in self.groups if b not in self.idle and not self.heals_or_acts(b)]
        for body in attackers:
            self.aim(body)
        self.activate(early=False)
        wild_lines = {
            id(power): table.recipients(power, body)
            for body, groups in self.groups.items()
            for power in groups
            if power.get("trigger") == "wild" and body not in self.idle
        }
        self.bonus, self.armor = self.sum_of("bonus_dice"), self.sum_of("armor")
        for body in self.groups:
            self.roll(body, wild_lines)
        self.land_after_rolling()
        first = {"heroes": table.heroes, "foes": table.foes}.get(self.rules.get("first_strike"))
        for side in sorted((table.heroes, table.foes), key=lambda side: side is first):
            self.wound(side, has_struck=side is first)
        for body in self.groups:
            body.just_felled = not body.dice
        table.flee_and_heal(self.deeds)
        self.end()
        table.count_uses()

    def thrower(self, body, trigger):
        return partial(self.told.throw, body.seat, trigger)

    def moment(self, trigger):
        """The deeds of all the powers with this trigger, worked out on one state."""
        table, deeds = self.table, []
        for body in table.everyone:
            for power in (group for group in body.groups() if group.get("trigger") == trigger):
                line = table.fire(power, body)
                deeds += table.deeds(power, body, line, self.thrower(body, trigger))
        return deeds

    def activate(self, early):
        for body, groups in self.groups.items():
            for group in groups:
                if "trigger" in group or "toughness" in group or is_for_tasks(group):
                    continue
                if early == bool(EARLY & set(group)):
                    self.active[id(group)] = reached = self.table.recipients(group, body)
                    group["left"] -= bool(reached) and "wild" not in group
                    if reached and acts_without_wilds(group):
                        self.table.acted.add((body, group["source"]))

    def effects(self, key):
        """Each owner, value and recipient of an effect that is active."""
        for owner, groups in self.groups.items():
            for group in (group for group in groups if key in group):
                for body in self.active.get(id(group), []):
                    yield owner, group[key], body

    def sum_of(self, key):
        sums = Counter()
        for owner, formula, body in self.effects(key):
            sums[body] += self.table.number(formula, owner, body)
        return sums

    def heals_or_acts(self, body):
        healing = body.healing
        near = standing(self.table.side(body)) if healing["who"] == "ally" else [body]
        needy = [b for b in near if b.dice < b.rating and b.dice <= healing["at"]]
        if healing["uses"] and needy:
            healing["uses"] -= 1
            self.deeds.append(Deed("heal", body, min(needy, key=lambda b: b.dice), healing["dice"]))
            return True
        for power in self.groups[body]:
            if power.get("trigger") == "action" and (line := self.table.fire(power, body)):
                self.fired.append((body, power, line, 0))
                return True
        return False

    def aim(self, body):
        table, enemies = self.table, self.table.enemies(body)
        front = [enemy for enemy in enemies if enemy.sheet.get("rank") != "back"]
        if "ranged" not in body.wields:
            enemies = (front or enemies) if table.turn > table.volleys else []
        free = [enemy for enemy in enemies if len(enemy.attackers) != self.rules.get("engage")]
        if not free:
            return
        threats = self.sum_of("threat")
        likings = [formula for owner, formula, _ in self.effects("prefer") if owner is body]
        draw = {b: threats[b] + sum(table.number(f, body, b) for f in likings) for b in free}
        preference = {
            "spread": lambda b: len(b.attackers),
            "weakest": lambda b: b.dice,
            "strongest": lambda b: -b.dice,
            "first": lambda b: 0,
            "random": lambda b: b.seat != self.told.targets.get(body.seat),
        }[body.sheet.get("target", self.tactics[body in table.foes].get("target", "spread"))]
        body.target = min(free, key=lambda b: (-draw[b], preference(b)))
        body.target.attackers.append(body)

    def roll(self, body, wild_lines):
        target = body.target.seat if body.target else None
        assert self.told.targets.get(body.seat) == target, f"the target of {body.seat}"
        active = [g for g in self.groups[body] if self.active.get(id(g)) or wild_lines.get(id(g))]
        shows = body.shows = body.read(active, self.bonus[body], self.told.own.pop(body.seat))
        body.armor = max(body.base_armor + self.armor[body], 0)
        for group in active:
            if "wild" in group:
                room = {
                    "defend": body.armor - shows["defend"] if body.attackers else 0,
                    "heal": body.rating - body.dice - shows["heal"],
                }.get(group["wild"], PLENTY if body.target else 0)
                if take_wilds(group, shows, room):
                    self.table.acted.add((body, group["source"]))
            elif "trigger" in group and (taken := take_wilds(group, shows, PLENTY)):
                self.fired.append((body, group, wild_lines[id(group)], taken))
        self.deeds.append(Deed("heal", body, body, shows["heal"]))
        body.counts["hits"] += shows["hit"] + shows["unblockable"] if body.target else 0

    def land_after_rolling(self):
        for body, power, line, taken in self.fired:
            throw = self.thrower(body, power["trigger"])
            self.deeds += self.table.deeds(power, body, line, throw, wilds_used=taken)
        self.deeds += self.moment("after_roll")
        for deed in of_kind(self.deeds, "hit"):
            deed.owner.counts["hits"] += deed.what

    def wound(self, side, has_struck):
        """Step 5 for one side. If it `has_struck` first, those whom it felled deal nothing."""
        void = [body for body in self.groups if has_struck and not body.dice]

        def amounts(kind, body, but=()):
            deeds = of_kind(self.deeds, kind)
            return [deed.what for deed in deeds if deed.to is body and deed.owner not in but]

        for body in standing(side):
            hits, sure = amounts("hit", body, void), sum(amounts("wound", body, void))
            for attacker in (each for each in body.attackers if each not in void):
                hits.append(max(attacker.shows["hit"] - sum(amounts("weaken", attacker)), 0))
                sure += attacker.shows["unblockable"]
                attacker.blow = hits[-1] + attacker.shows["unblockable"]
            blows = hits if self.rules.get("defends") == "per_attacker" else [sum(hits)]
            through = sum(max(blow - min(body.shows["defend"], body.armor), 0) for blow in blows)
            through = max(through - sum(amounts("block", body)), 0)
            body.counts["blocked"] += sum(hits) - through
            wounds = through + sure
            body.excess = body.take(wounds)
            body.wounds_taken = wounds - body.excess
        spilled = sum(body.excess for body in side)
        for body in standing(side) if self.rules.get("excess_hits") == "spill" else ():
            left = body.take(spilled)
            body.wounds_taken, spilled = body.wounds_taken + spilled - left, left

    def end(self):
        table, statuses = self.table, self.table.scenario.get("statuses", {})
        closing = self.moment("turn_end")
        borne = [(body, name) for body in table.everyone for name in body.statuses]
        over = [table.number(statuses[name].get("until", 0), body) for body, name in borne]
        table.wound(closing)
        table.flee_and_heal(closing)
        for (body, name), is_over in zip(borne, over, strict=True):
            body.statuses[name] -= "turns" in statuses[name]
            if is_over or not body.statuses[name]:
                del body.statuses[name]
        table.settle(self.deeds + closing)
