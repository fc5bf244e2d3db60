"""One fight: who joins it, how it ends, and what is left of it afterwards."""

from tests.referee.book import FOES, HEROES, SIDES, counted, listed
from tests.referee.chance import Why
from tests.referee.landing import put_under
from tests.referee.names import Scope
from tests.referee.turn import Turn


def lasts_one_fight(group):
    is_outside = group.get("trigger") in ("before_fight", "after_fight") or group.is_a_steps
    return group.get("per", "fight") == "fight" and not is_outside


class Fight:
    """`how` is the step, with the adventure's tactics and volleys unless it has its own."""

    def __init__(self, table, how):
        self.table, self.how = table, how
        self.tactics = [how.get("tactics", {}).get(side, {}) for side in SIDES]

    def play(self):
        """Returns the outcome."""
        self.begin()
        outcome = self.play_turns() if self.table.sides[FOES] else "win"
        self.end()
        return outcome

    def begin(self):
        table, how = self.table, self.how
        counts = [(name, Scope(table).number(n, key="foes")) for name, n in counted(how["foes"])]
        for name, count in counts:
            for _ in range(count):
                table.seat(name, FOES, "foe")
        for foe in table.sides[FOES]:
            if "arrives" in foe.sheet:
                foe.absent, foe.dice = True, 0
        summoned = [body for body in table.sides[HEROES] if body.role == "summoned"]
        table.sides[HEROES] = [body for body in table.sides[HEROES] if body not in summoned]
        for name, count in counted(how.get("allies", [])):
            for _ in range(table.book.whole(count)):
                table.seat(name, HEROES, "ally")
        for side, tactic in enumerate(self.tactics):
            if tactic.get("order", "shuffled") == "shuffled":
                table.sides[side] = table.chance.shuffled(
                    Why(f"order of the {SIDES[side]}"), table.sides[side]
                )
        for body in summoned:
            body.position = len(table.sides[HEROES])
            table.sides[HEROES].append(body)
        for body in table.everyone:
            body.renew(lasts_one_fight)
            body.took = set()
        table.volleys, table.may_summon = how.get("volleys", 0), True
        table.under = [listed(how.get("under", {}).get(side, [])) for side in SIDES]
        put_under(table, table.everyone)

    def play_turns(self):
        while not (outcome := self.play_turn()):
            pass
        return outcome

    def play_turn(self):
        """Returns the outcome, if the fight is over."""
        table = self.table
        table.turn += 1
        table.warded.clear()
        Turn(table, self.tactics).play()
        table.count_uses()
        table.chance.look_at(table)
        for body in table.everyone:
            body.forget_the_turn()
        return self.outcome()

    def outcome(self):
        table, scope = self.table, Scope(self.table)
        dice = [sum(body.dice for body in side) for side in table.sides]
        gives_up = [dice[side] <= self.tactics[side].get("flee_at", 0) for side in (HEROES, FOES)]
        if not dice[HEROES]:
            return "loss" if dice[FOES] else "both_fall"
        if gives_up[FOES] and "win_when" not in self.how:
            return "win"
        if scope.holds(self.how.get("lose_when", 0)):
            return "loss"
        if scope.holds(self.how.get("win_when", 0)):
            return "win"
        if gives_up[HEROES]:
            return "retreat"
        return "unfinished" if table.turn == table.rules["max_turns"] else None

    def end(self):
        table = self.table
        self.turns, self.foe_dice_left = table.turn, sum(foe.dice for foe in table.sides[FOES])
        party = [body for body in table.sides[HEROES] if body.role in ("hero", "companion")]
        self.guests = [body for body in table.everyone if body not in party]
        table.sides = [sorted(party, key=lambda body: body.position), []]
        table.turn, table.volleys, table.under, table.may_summon = 0, 0, [[], []], False
        table.party.summoned.clear()
        for body in party:
            body.toughness, body.took = body.sheet.toughness, set()
            body.summoned.clear()
            body.end_statuses(but=["adventure", "forever"])
            for status in body.statuses.values():
                status.giver = status.giver if status.giver in party else None
