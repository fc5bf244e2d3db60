"""Fights, and all that happens between them."""

from collections import Counter
from functools import partial

from tests.referee.bodies import (
    PLENTY,
    acts_without_wilds,
    copies,
    listed,
    side_of,
    standing,
    take_wilds,
)
from tests.referee.table import Table
from tests.referee.turn import Turn, is_for_tasks


class Referee:
    def __init__(self, scenario, record):
        self.scenario, self.record = scenario, record
        self.question = scenario.get("fight") or scenario["adventure"]
        self.heroes = self.seated(self.question["heroes"], 0)
        self.table = Table(scenario, self.heroes, self.question.get("counters", {}))
        powers = self.question.get("powers", {}).items()
        self.powers = [power for name, each in powers for power in copies(each, name)]
        self.steps = self.question.get("steps", [self.question])
        self.foes = [self.seated(step.get("foes", []), 1) for step in self.steps]
        self.combatants = self.heroes + [foe for foes in self.foes for foe in foes]
        self.turns = self.steps_passed = self.foe_dice_left = 0
        self.hero_dice = []  # after each step, or as the adventure ended before it

    def seated(self, names, side):
        bodies = side_of(names, self.scenario)
        for position, body in enumerate(bodies):
            body.seat = side, position
        return bodies

    def measures(self):
        """Plays it all."""
        outcome = self.outcome()
        self.hero_dice += [self.table.number("hero_dice")] * (len(self.steps) - self.steps_passed)
        assert self.record.unused() == []
        return {
            "outcome": outcome,
            "turns": self.turns,
            "unhurt": outcome == "win" and not any(hero.hurt for hero in self.heroes),
            "heroes_fallen": sum(hero.fell for hero in self.heroes),
            "hero_dice_left": sum(hero.dice for hero in self.heroes),
            "foe_dice_left": self.foe_dice_left,
        } | ({"steps_passed": self.steps_passed} if "adventure" in self.scenario else {})

    def counts(self):
        """Once it is played: by what is counted, and the index of a combatant or of a step."""
        seats, counts = {None: None}, Counter()
        for seat, body in enumerate(self.combatants):
            seats[body] = seat
            own = {"falls": body.fell, "dice_left": body.dice, **body.counts}
            counts.update({(what, seat): count for what, count in own.items()})
        counts.update({(source, seats[who]): n for (who, source), n in self.table.uses.items()})
        if "adventure" in self.scenario:
            counts.update({("hero_dice", step): dice for step, dice in enumerate(self.hero_dice)})
        return counts

    def outcome(self):
        for number, step in enumerate(self.steps):
            if self.table.holds(step.get("when", 1)) and (ending := self.step(step)) != "win":
                return ending
            self.check(self.record.after_steps[number], f"step {number + 1}")
            self.steps_passed += 1
            self.hero_dice.append(self.table.number("hero_dice"))
        return "win"

    def step(self, step):
        if "retreat" in step:
            return "retreat"
        if "rest" in step:
            for hero in self.heroes if step.get("revive") else standing(self.heroes):
                hero.regain(hero.rating if step["rest"] == "full" else step["rest"])
        elif "task" in step:
            self.task(step)
        else:
            self.camp("before_fight")
            if standing(self.heroes):
                if (ending := self.fight(self.question | step)) != "win":
                    return ending
                self.camp("after_fight")
        return "win" if standing(self.heroes) else "loss"

    def check(self, told, where):
        found = {"party": +Counter(self.table.counters)}
        for body in self.table.everyone:
            found[body.seat] = body.dice, body.statuses, +body.counters
        assert found == told, f"the state after {where}"

    def fight(self, how):
        table, told = self.table, self.record.fights.pop(0)
        tactics = [how.get("tactics", {}).get(side, {}) for side in ("heroes", "foes")]
        sides = [list(self.heroes), list(self.foes[self.steps_passed])]
        for side, tactic in zip(sides, tactics, strict=True):
            assert sorted(told.places[body.seat] for body in side) == list(range(len(side)))
            if tactic.get("order") == "shuffled":
                side.sort(key=lambda body: told.places[body.seat])
        table.heroes, table.foes = sides
        for body in table.everyone:
            body.refresh()
        for body in (foe for foe in table.foes if "arrives" in foe.sheet):
            body.absent, body.dice = True, 0
        table.volleys = how.get("volleys", 0)
        ending = self.play_turns(tactics, told.turns)
        assert told.turns == []
        self.foe_dice_left = table.number("foe_dice")
        for body in (foe for foe in table.foes if foe.absent):
            body.arrive()  # It never came, and so is untouched.
        table.heroes, table.foes, table.turn, table.volleys = self.heroes, [], 0, 0
        for hero in self.heroes:
            hero.forget_the_turn()
            hero.toughness = 0
            for name in list(hero.statuses):
                if self.scenario["statuses"][name].get("lasts") != "adventure":
                    del hero.statuses[name]
        return ending

    def play_turns(self, tactics, turns):
        table = self.table
        while table.turn < table.rules["max_turns"]:
            table.turn, self.turns, told = table.turn + 1, self.turns + 1, turns.pop(0)
            Turn(table, tactics, told).play()
            self.check(told.after, f"turn {self.turns}")
            assert told.unused() == []
            ours, theirs = table.number("hero_dice"), table.number("foe_dice")
            if not ours:
                return "loss" if theirs else "both_fall"
            if theirs <= tactics[1].get("flee_at", 0):
                return "win"
            if ours <= tactics[0].get("flee_at", 0):
                return "retreat"
        return "unfinished"

    def camp(self, trigger):
        for owner in (None, *self.heroes):
            for power in owner.groups() if owner else self.powers:
                if power.get("trigger") == trigger:
                    self.use(power, owner, trigger)

    def use(self, power, owner, trigger):
        throw = partial(self.record.outside.throw, owner and owner.seat, trigger)
        for _ in range(power.get("repeat", 1)):
            line = self.table.fire(power, owner)
            self.table.land_at_once(self.table.deeds(power, owner, line, throw))
            self.table.count_uses()

    def task(self, step):
        task, heroes = step["task"], self.heroes
        if task.get("who", "best") == "best":
            heroes = [max(standing(heroes), key=lambda hero: self.task_dice(hero, task))]
        for hero in heroes:
            for _ in range(task.get("tries", 1)):
                if not hero.dice:
                    break
                result = "success" if self.succeeds(hero, task) else "failure"
                for power in copies(
                    step.get(result, []), f"step {self.steps_passed + 1}'s {result}"
                ):
                    self.use(power, hero, result)
                if result == "success":
                    break

    def task_groups(self, hero, task):
        """Copies, since a try spends nothing."""
        tags = ("any", *listed(task.get("tags", [])))
        groups = [g for g in hero.groups() if is_for_tasks(g) and g["when"]["task"] in tags]
        return [dict(group) for group in groups if self.table.holds(group["when"], hero)]

    def task_dice(self, hero, task):
        active = self.task_groups(hero, task)
        return max(hero.own_dice(active) + sum(g.get("bonus_dice", 0) for g in active), 1)

    def succeeds(self, hero, task):
        active = self.task_groups(hero, task)
        seat, throw = self.record.tries.pop(0)
        assert seat == hero.seat, "who tries"
        shows = hero.read(active, sum(group.get("bonus_dice", 0) for group in active), throw)
        for group in active:
            rooms = {"defend": 0, "heal": hero.rating - hero.dice - shows["heal"]}
            took = "wild" in group and take_wilds(group, shows, rooms.get(group["wild"], PLENTY))
            if took or acts_without_wilds(group):
                self.table.acted.add((hero, group["source"]))
        self.table.count_uses()
        return shows["hit"] + shows["unblockable"] >= task.get("successes", 1)
