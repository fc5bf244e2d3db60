"""A whole trial: the steps of an adventure, or a lone fight."""

from collections import Counter

from tests.referee import camp
from tests.referee.book import HEROES, SIDES, counted, listed, row_for
from tests.referee.fight import Fight
from tests.referee.names import Scope
from tests.referee.table import Table, standing


def most_fights(step, after, times=None):
    """The most fights from this step on, before a refresh or the end. `after` may follow it."""
    most = after
    for _ in range(step.get("repeat", 1) if times is None else times):
        played = most_fights_inside(step, max(most, after) if "until" in step else most)
        most = max(played, most) if "when" in step else played
    return most


def most_fights_in_a_list(steps, after, may_be_left):
    """A list with a `failure` may be left after any of its steps."""
    most = after
    for step in reversed(steps):
        most = max(most_fights(step, most), after * may_be_left)
    return most


def most_fights_inside(step, after):
    if "steps" in step:
        first, *others = step["steps"]
        return most_fights(first, most_fights_in_a_list(others, after, "failure" in step))
    if "rows" in step:
        return max(after, *(most_fights(row, after) for row in step["rows"].values()))
    if "choose" in step:
        return max(most_fights(option, after) for option in step["choose"])
    return 0 if step.get("refresh") or step.get("retreat") else after + ("foes" in step)


class Referee:
    def __init__(self, book, chance):
        self.book, self.table = book, Table(book, chance)
        for name, count in counted(book.question["heroes"]):
            for _ in range(book.whole(count)):
                self.table.seat(name, HEROES, "hero")
        self.party = list(self.table.sides[HEROES])
        self.fights = []  # the path and the `Fight` of each that was played
        self.steps = Counter()  # by a figure of the table of steps, and a path
        self.steps_passed, self.ending = 0, None

    @property
    def turns(self):
        return sum(fight.turns for _, fight in self.fights)

    @property
    def hero_falls(self):
        return sum(body.falls for body in self.party if body.role == "hero")

    def measures(self):
        """Plays the trial."""
        self.play()
        outcome = self.ending or "win"
        heroes = [body for body in self.party if body.role == "hero"]
        return {
            "outcome": outcome,
            "turns": self.turns,
            "unhurt": outcome == "win" and not any(hero.hurt for hero in heroes),
            "heroes_fallen": sum(hero.falls > 0 for hero in heroes),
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
            totals.update({("falls", *row): body.falls > 0, ("dice_left", *row): body.dice})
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

    def play_list(self, steps, path, after, may_be_left=False):
        for number, step in enumerate(steps, 1):
            later = most_fights_in_a_list(steps[number:], after, may_be_left)
            self.play_step(step, f"{path}.{number}".lstrip("."), later)
            self.steps_passed += not (path or self.ending)

    def ask(self, step, key, default):
        """Works out a step's `when`, `until` or `prefer`, which see its tags."""
        around = self.table.tags
        self.table.tags = around + listed(step.get("tags", []))
        value = Scope(self.table).number(step.get(key, default), key=key)
        self.table.tags = around
        return value

    def play_step(self, step, path, after, is_chosen=False):
        """`after` is the most fights that could follow it."""
        table, around, times = self.table, self.table.tags, step.get("repeat", 1)
        for time in range(times):
            later = most_fights(step, after, times - time - 1)
            table.fights_left = later = max(later, after) if "until" in step else later
            if self.ending or not ((is_chosen and time == 0) or self.ask(step, "when", 1)):
                continue
            table.tags = around + listed(step.get("tags", []))
            self.play_and_count(step, path, later)
            table.tags, table.fights_left = around, later
            if self.ending or time == times - 1 or self.ask(step, "until", 0):
                return

    def play_and_count(self, step, path, after):
        table = self.table
        falls, turns = self.hero_falls, self.turns
        won = self.play_once(step, path, after)
        if not (self.ending or standing(self.party)):
            self.ending = "loss"
        table.chance.look_at(table)
        figures = {
            "played": 1,
            "won": not self.ending and (won is None or won),
            "stopped": self.ending is not None,
            "wiped_out": not standing(self.party),
            "any_hero_falls": self.hero_falls > falls,
            "turns_mean": self.turns - turns,
            "dice_left_mean": sum(body.dice for body in self.party),
        }
        self.steps.update({(what, path): int(value) for what, value in figures.items()})
        self.steps["entered", path] = 1

    def play_once(self, step, path, after):
        """Returns whether it was won, or None for a step that is won by getting through it."""
        if "foes" in step:
            return self.fight(step, path)
        if "task" in step:
            return camp.task(self.table, step, path)
        if "steps" in step:
            self.play_list(step["steps"], path, after, may_be_left="failure" in step)
            return (
                self.judge_list(step, path, after) if {"success", "failure"} & set(step) else None
            )
        if "retreat" in step:
            self.ending = "retreat"
        elif "rest" in step:
            camp.rest(self.table, step)
        elif "do" in step:
            camp.use_the_steps(self.table, step, "do", path)
        else:
            options = step["choose"] if "choose" in step else list(step["rows"].values())
            taken = self.choose(options) if "choose" in step else self.throw_for_a_row(step)
            for number, option in enumerate(options, 1):
                if option is taken:
                    self.play_step(option, f"{path}.{number}", after, is_chosen="choose" in step)
        return None

    def throw_for_a_row(self, step):
        return row_for(Scope(self.table).number(step["table"], key="table"), step["rows"])

    def choose(self, options):
        may = (option for option in options if self.ask(option, "when", 1))
        if any(option.get("prefer") for option in options):
            return max(may, key=lambda option: self.ask(option, "prefer", 0), default=None)
        return next(may, None)

    def judge_list(self, step, path, after):
        won = not self.ending
        self.table.last["won"], self.table.fights_left = int(won), after
        if won or "failure" in step:
            self.ending = None
            camp.use_the_steps(self.table, step, "success" if won else "failure", path)
        return won

    def fight(self, step, path):
        table, question = self.table, self.book.question
        table.may_summon = True
        if not self.survive("before_fight"):
            table.may_summon = False
            return False
        usual = {key: question[key] for key in ("tactics", "volleys") if key in question}
        self.fights.append((path, fight := Fight(table, usual | step)))
        outcome = fight.play()
        table.last |= {"won": int(outcome == "win"), "turns": fight.turns}
        if outcome == "win":
            if self.survive("after_fight"):
                camp.use_the_steps(table, step, "success", path)
        elif "failure" in step:
            camp.use_the_steps(table, step, "failure", path)
        else:
            self.ending = outcome
        return outcome == "win"

    def survive(self, trigger):
        """The powers before or after a fight. If they fell all who stood, the adventure is lost."""
        stood = standing(self.table.everyone)
        camp.use_everyones(self.table, trigger)
        if stood and not standing(self.table.everyone):
            self.ending = "loss"
        return not self.ending
