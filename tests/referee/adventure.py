"""A whole trial: the steps of an adventure, or a lone fight."""

from collections import Counter

from tests.referee.book import HEROES, SIDES, Book, counted, listed, row_for
from tests.referee.chance import Why
from tests.referee.fight import Fight
from tests.referee.landing import land_at_once
from tests.referee.names import Scope
from tests.referee.powers import deeds_of, fire
from tests.referee.rolls import successes, task_dice
from tests.referee.table import Table, standing


def most_fights(step, after, times=None):
    """The most fights from this step on, before a refresh or the end. `after` may follow it."""
    most = after
    for _ in range(step.get("repeat", 1) if times is None else times):
        played = most_fights_inside(step, max(most, after) if "until" in step else most)
        most = max(played, most) if "when" in step else played
    return most


def most_fights_inside(step, after):
    if "steps" in step:
        for inner in reversed(step["steps"]):
            after = most_fights(inner, after)
        return after
    if "rows" in step:
        return max(after, *(most_fights(row, after) for row in step["rows"].values()))
    if "choose" in step:
        return max(most_fights(option, after) for option in step["choose"])
    return 0 if step.get("refresh") or step.get("retreat") else after + ("foes" in step)


class Referee:
    def __init__(self, book: Book, chance):
        self.book, self.table = book, Table(book, chance)
        for name, count in counted(book.question["heroes"]):
            for _ in range(book.whole(count)):
                self.table.seat(name, HEROES, "hero")
        self.party = list(self.table.sides[HEROES])
        self.fights = []  # the path and the `Fight` of each that was played
        self.steps_passed, self.ending = 0, None

    def measures(self):
        """Plays the trial."""
        self.play()
        outcome = self.ending or "win"
        heroes = [body for body in self.party if body.role == "hero"]
        return {
            "outcome": outcome,
            "turns": sum(fight.turns for _, fight in self.fights),
            "unhurt": outcome == "win" and not any(hero.hurt for hero in heroes),
            "heroes_fallen": sum(hero.fell for hero in heroes),
            "hero_dice_left": sum(body.dice for body in self.party),
            "foe_dice_left": self.fights[-1][1].foe_dice_left if self.fights else 0,
        } | ({"steps_passed": self.steps_passed} if self.book.is_adventure else {})

    def totals(self):
        """Once it is played: by what is counted, and by a side, a name and the path of a fight."""
        paths = dict.fromkeys(self.party)
        paths |= {guest: path for path, fight in self.fights for guest in fight.guests}
        rows, totals = {None: (None, None, None)}, Counter()
        for body, path in paths.items():
            rows[body] = row = SIDES[body.side], body.sheet.name, path
            totals.update({(what, *row): count for what, count in body.counts.items()})
            totals.update({("falls", *row): body.fell, ("dice_left", *row): body.dice})
        for (owner, source), uses in self.table.uses.items():
            totals[source, *rows[owner]] += uses
        return totals

    def play(self):
        question = self.book.question
        if self.book.is_adventure:
            self.play_list(question["steps"], "", 0)
            return
        self.table.tags = listed(question.get("tags", []))
        self.fight(question, "1")
        self.table.chance.look_at(self.table)

    def play_list(self, steps, path, after):
        for number, step in enumerate(steps, 1):
            later = most_fights_inside({"steps": steps[number:]}, after)
            self.play_step(step, f"{path}.{number}".lstrip("."), later)
            self.steps_passed += not (path or self.ending)

    def is_open(self, step, key, default):
        """A step's `when` or `until`, which see its tags."""
        around = self.table.tags
        self.table.tags = around + listed(step.get("tags", []))
        holds = Scope(self.table).holds(step.get(key, default), key)
        self.table.tags = around
        return holds

    def play_step(self, step, path, after, is_chosen=False):
        """`after` is the most fights that could follow it."""
        table, around, times = self.table, self.table.tags, step.get("repeat", 1)
        for time in range(times):
            later = most_fights(step, after, times - time - 1)
            table.fights_left = later = max(later, after) if "until" in step else later
            if self.ending or not ((is_chosen and time == 0) or self.is_open(step, "when", 1)):
                continue
            table.tags = around + listed(step.get("tags", []))
            self.play_once(step, path, later)
            table.tags, table.fights_left = around, later
            if not (self.ending or standing(self.party)):
                self.ending = "loss"
            table.chance.look_at(table)
            if self.ending or time == times - 1 or self.is_open(step, "until", 0):
                return

    def play_once(self, step, path, after):
        if "retreat" in step:
            self.ending = "retreat"
        elif "foes" in step:
            self.fight(step, path)
        elif "rest" in step:
            self.rest(step)
        elif "task" in step:
            self.task(step, path)
        elif "do" in step:
            self.use_all(step, "do", path)
        elif "steps" in step:
            self.play_list(step["steps"], path, after)
        elif "table" in step:
            rows = list(step["rows"].values())
            if row := row_for(Scope(self.table).number(step["table"], key="table"), step["rows"]):
                number = next(n for n, each in enumerate(rows, 1) if each is row)
                self.play_step(row, f"{path}.{number}", after)
        else:
            for number, option in enumerate(step["choose"], 1):
                if self.is_open(option, "when", 1):
                    self.play_step(option, f"{path}.{number}", after, is_chosen=True)
                    break

    def fight(self, step, path):
        table, question = self.table, self.book.question
        table.may_summon = True
        self.camp("before_fight")
        if not standing(table.everyone):
            self.ending = "loss"
            return
        usual = {key: question[key] for key in ("tactics", "volleys") if key in question}
        self.fights.append((path, fight := Fight(table, usual | step)))
        outcome = fight.play()
        table.last |= {"won": int(outcome == "win"), "turns": fight.turns}
        if outcome == "win":
            stood = standing(self.party)
            self.camp("after_fight")
            if stood and not standing(self.party):
                self.ending = "loss"
                return
            self.use_all(step, "success", path)
        elif "failure" in step:
            self.use_all(step, "failure", path)
        else:
            self.ending = outcome

    def camp(self, trigger):
        """The party's powers and then each hero's. A status is looked at as its turn comes."""
        for power in self.book.party_powers:
            if power["trigger"] == trigger:
                self.use(power, None)
        lent = [group for groups in self.book.effects.values() for group in groups]
        for hero in self.party:
            for power in hero.sheet.groups + lent:
                if power.get("trigger") == trigger:
                    self.use(power, hero)

    def use_all(self, step, key, path, owner=None):
        for power in self.book.powers_of(step, key, path):
            self.use(power, owner)

    def use(self, power, owner):
        """Fires and lands a power outside a fight. Each landing is like a turn of its own."""
        table = self.table
        for _ in range(power.get("repeat", 1)):
            if owner and not (owner.dice and (power.is_a_steps or power in owner.groups())):
                return
            table.warded.clear()
            land_at_once(table, deeds_of(table, fire(table, power, owner)))
            for body in table.everyone:
                body.took = set()

    def rest(self, step):
        scope = Scope(self.table)
        resting = [hero for hero in self.party if scope.number(step.get("only", 1), hero, "rest")]
        if step.get("refresh"):
            for spender in (self.table.party, *resting):
                spender.renew(lambda group: group.get("per") != "campaign")
            for hero in resting:
                hero.end_statuses(but=["forever"])
                hero.rate(hero.rating + hero.drained)
                hero.drained = 0
        for hero in resting if step.get("revive") else standing(resting):
            hero.regain(hero.rating if step["rest"] == "full" else step["rest"])

    def task(self, step, path):
        who, tags = step["task"].get("who", "best"), listed(step["task"].get("tags", []))
        if who == "together":
            self.tries(step, path, self.party, None, True)
        elif who == "best":
            best = max(standing(self.party), key=lambda hero: task_dice(hero, tags))
            self.tries(step, path, [best], best, True)
        else:
            all_won = True
            for hero in self.party:
                if hero.dice:
                    all_won = self.tries(step, path, [hero], hero, all_won)

    def tries(self, step, path, team, owner, others_won):
        """The team's tries at a task. Returns whether they, and all before them, succeeded."""
        table, task = self.table, step["task"]
        for _ in range(task.get("tries", 1)):
            if not standing(team):
                break
            tags = listed(task.get("tags", []))
            total = sum(successes(table, hero, tags, Why("try", hero)) for hero in standing(team))
            succeeded = total >= task.get("successes", 1)
            table.last |= {"won": int(succeeded and others_won), "successes": total}
            self.use_all(step, "success" if succeeded else "failure", path, owner)
            if succeeded:
                break
        return bool(table.last["won"])
