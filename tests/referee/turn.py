"""One turn of a fight, step by step."""

from collections import Counter

from tests.referee.book import FOES, HEROES, PLENTY, listed
from tests.referee.chance import Why
from tests.referee.harm import Blow
from tests.referee.landing import blows_of, flee_and_heal, land_at_once, put_under, settle, wound
from tests.referee.names import Scope
from tests.referee.powers import Deed, deeds_of, fire, fire_all, fire_first, of_kind
from tests.referee.rolls import Roll, acts_without_wilds, take_wilds, wilds_for
from tests.referee.table import standing


def when_judged(group):
    if "hidden" in group:
        return "first of all"
    return "before step 1" if {"cannot_act", "threat", "prefer"} & set(group) else "after step 2"


def front_rank(bodies):
    return [body for body in bodies if body.sheet.get("rank") != "back"]


class Turn:
    """`tactics` are the heroes' and the foes'."""

    def __init__(self, table, tactics):
        self.table, self.rules, self.tactics = table, table.rules, tactics
        self.active = {}  # whom each active group without a trigger reaches, by owner and group
        self.fired = []  # the powers that land after step 4
        self.deeds = []  # all that is yet to land

    def play(self):
        self.start()
        self.aim(self.act())
        self.roll()
        self.wound()
        flee_and_heal(self.table, self.deeds)
        self.end()

    def start(self):
        """Step 0."""
        table = self.table
        absent = [foe for foe in table.sides[FOES] if foe.absent]
        latecomers = [foe for foe in absent if Scope(table).holds(foe.sheet["arrives"])]
        for foe in latecomers:
            foe.arrive()
        put_under(table, latecomers)
        self.hide(self.reached("first of all"))
        land_at_once(
            table, deeds_of(table, fire_all(table, "turn_start", standing(table.everyone)))
        )
        self.present = standing(table.everyone)
        self.in_force = [each for body in table.everyone for each in body.statuses.values()]

    def reached(self, moment):
        """Whom each group that is judged at this moment reaches, if it is active."""
        found = {}
        for owner in standing(self.table.everyone):
            for group in owner.groups():
                if group.is_judged_each_turn and when_judged(group) == moment:
                    scope = Scope(self.table, owner, group)
                    if ("wild" in group or owner.uses_left(group)) and scope.group_holds():
                        found[owner, group] = list(filter(scope.admits, scope.within_reach()))
        return {key: bodies for key, bodies in found.items() if bodies}

    def hide(self, reached):
        hidden = [body for (_, g), bodies in reached.items() if g["hidden"] for body in bodies]
        for body in self.table.everyone:
            body.hidden = body in hidden

    def activate(self, moment):
        reached = self.reached(moment)
        self.active |= reached
        for owner, group in reached:
            if "wild" not in group:
                owner.spend(group)
            if acts_without_wilds(group):
                self.table.note_use(owner, group)
        return reached

    def active_groups(self, body):
        return [group for group in body.groups() if (body, group) in self.active]

    def sum_of(self, key):
        """An effect's sum for each recipient, over all the active groups."""
        sums = Counter()
        for (owner, group), bodies in self.active.items():
            for body in bodies if key in group else ():
                sums[body] += Scope(self.table, owner, group).value(key, body)
        return sums

    def act(self):
        """Step 1. Returns those who attack."""
        self.hide(self.activate("first of all"))
        self.activate("before step 1")
        self.idle, attackers = set(+self.sum_of("cannot_act")), []
        for body in self.table.everyone:
            if body.has_fallen or body in self.idle:
                body.counts["turns_out"] += 1
            elif body.dice:
                actions = sorted(body.powers("action"), key=lambda power: not power.status)
                self.fired += (action := fire_first(self.table, actions, body))
                attackers += [] if action else [body]
        return attackers

    def within_reach(self, body):
        """The enemies that its weapon reaches, in their side's order."""
        table = self.table
        enemies = [enemy for enemy in table.around(body, "enemies") if not enemy.hidden]
        if "ranged" in body.sheet.wields:
            return enemies
        is_behind = body not in (front := front_rank(table.around(body, "side"))) and front
        if table.turn <= table.volleys or (is_behind and not body.sheet.has_reach):
            return []
        return front_rank(enemies) or enemies

    def aim(self, attackers):
        """Step 2. The foes aim first."""
        threats = self.sum_of("threat")
        for body in sorted(attackers, key=lambda body: body.side == HEROES):
            free = [
                b for b in self.within_reach(body) if len(b.attackers) != self.rules.get("engage")
            ]
            scores = {enemy: threats[enemy] + self.liking(body, enemy) for enemy in free}
            if best := [enemy for enemy in free if scores[enemy] == max(scores.values())]:
                body.target = self.choose(body, best)
                body.target.attackers.append(body)
        self.activate("after step 2")

    def liking(self, body, enemy):
        groups = [group for group in self.active_groups(body) if "prefer" in group]
        return sum(Scope(self.table, body, g).value("prefer", enemy) for g in groups)

    def choose(self, body, enemies):
        match body.sheet.get("target", self.tactics[body.side].get("target", "spread")):
            case "spread":
                return min(enemies, key=lambda enemy: len(enemy.attackers))
            case "weakest":
                return min(enemies, key=lambda enemy: enemy.dice)
            case "strongest":
                return max(enemies, key=lambda enemy: enemy.dice)
            case "first":
                return min(enemies, key=lambda enemy: enemy.position)
            case "random":
                return self.table.chance.pick(Why("target", body), enemies)

    def roll(self):
        """Steps 3 and 4, and the working out of all the powers that land after them."""
        table, bonus, armor = self.table, self.sum_of("bonus_dice"), self.sum_of("armor")
        for body in self.present:
            body.armor = max(body.base_armor + armor[body], 0)
            body.roll = Roll(table, body, self.active_groups(body), bonus[body], Why("turn", body))
        self.read_the_dice()
        self.deeds += deeds_of(table, fire_all(table, "on_roll", self.present))
        if rerolls := of_kind(self.deeds, "reroll"):
            self.reroll(rerolls)
            self.read_the_dice()
        for body in self.present:
            self.take_wilds(body)
        self.deeds += deeds_of(table, self.fired + fire_all(table, "after_roll", self.present))

    def read_the_dice(self):
        for body in self.present:
            body.faces, body.shows = [die.face for die in body.roll.dice], body.roll.shows()

    def reroll(self, deeds):
        for body in self.present:
            taken = []
            for deed in sorted(deeds, key=lambda deed: self.table.precedence(deed.owner, body)):
                if deed.to is body:
                    wanted, most = deed.what
                    taken += [die for die in body.roll.matching(wanted) if die not in taken][:most]
            body.roll.throw_again("power's reroll", taken)

    def take_wilds(self, body):
        shows = body.shows
        for group in body.groups():
            if "wild" in group and (body, group) in self.active:
                room = {
                    "defend": body.armor - shows["defend"] if body.attackers else 0,
                    "heal": body.rating - body.dice - shows["heal"],
                }.get(group["wild"], PLENTY if body.target else 0)
                if taken := take_wilds(group, shows, body.uses_left(group), room):
                    body.spend(group, taken)
                    self.table.note_use(body, group)
            elif group.get("trigger") == "wild" and body not in self.idle:
                wilds = wilds_for(group, shows, body.uses_left(group))
                if fired := fire(self.table, group, body, wilds):
                    self.fired += fired
                    shows["wild"] -= wilds
        if shows["heal"]:
            self.deeds.append(Deed("heal", body, body, shows["heal"]))

    def total(self, kind, body):
        return sum(deed.what for deed in of_kind(self.deeds, kind) if deed.to is body)

    def attack(self, body):
        """The blows of its attack. The first is the one on its target."""
        active, enemies = self.active_groups(body), self.within_reach(body)
        kinds = {
            "attack",
            *body.own_kinds(),
            *(k for g in active for k in listed(g.get("deals", []))),
        }
        start, most = enemies.index(body.target), max([1, *(g.get("targets", 1) for g in active)])
        victims = (enemies[start:] + enemies[:start])[:most]
        blows = [Blow(body, victim, 0, 0, kinds) for victim in victims]
        for hit in range(body.shows["hit"] - self.total("weaken", body)):
            blows[hit % len(blows)].hits += 1
        for blow in blows if any(group.get("pierce") for group in active) else ():
            blow.hits, blow.wounds = 0, blow.hits
        blows[0].wounds += body.shows["unblockable"]
        body.counts["hits"] += body.shows["hit"] + body.shows["unblockable"]
        return blows

    def wound(self):
        """Step 5."""
        table = self.table
        attacks = {body: self.attack(body) for body in self.present if body.target}
        blows = [blow for attack in attacks.values() for blow in attack]
        for blow in blows_of(self.deeds):
            blow.source.counts["hits"] += blow.hits
            blows.append(blow)
        taken_before = {body: body.counts["wounds_taken"] for body in self.present}
        for body in self.present:
            body.blocks = self.total("block", body)
        in_turn = {"heroes": [[FOES], [HEROES]], "foes": [[HEROES], [FOES]]}
        for sides in in_turn.get(self.rules.get("first_strike"), [[HEROES, FOES]]):
            landing = [blow for blow in blows if blow.victim.side in sides and blow.source.dice]
            self.deeds += wound(table, landing, in_step_5=True)
        for body in self.present:
            body.wounds_taken = body.counts["wounds_taken"] - taken_before[body]
            body.blow = attacks[body][0].force if body in attacks else 0
            body.just_felled = not body.dice

    def end(self):
        """Step 7."""
        table, firings = self.table, []
        for body in table.everyone:
            for power in body.powers("turn_end"):
                if body.dice or (body.just_felled and power.get("even_if_felled")):
                    firings += fire(table, power, body)
        closing = deeds_of(table, firings)
        borne = [(b, *pair) for b in table.everyone for pair in b.statuses.items()]
        borne = [(body, name, each) for body, name, each in borne if each in self.in_force]
        over = [each for body, name, each in borne if self.is_over(body, name)]
        for body in table.everyone:
            body.took = set()
        closing += wound(table, blows_of(closing))
        flee_and_heal(table, closing)
        for body, name, each in borne:
            if each.turns is not None:
                each.turns -= 1
            if (each in over or each.turns == 0) and body.statuses.get(name) is each:
                del body.statuses[name]
        settle(table, self.deeds + closing)

    def is_over(self, body, status):
        written = self.table.book.statuses[status]
        until = written.get("until", 0) if body.dice or written.get("lasts") == "forever" else 0
        return Scope(self.table, body).but(status=status).number(until, key=f"until of {status}")
