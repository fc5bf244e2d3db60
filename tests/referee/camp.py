"""What happens between fights: powers that land one by one, rests and tasks."""

from tests.referee.book import HEROES, listed
from tests.referee.chance import Why
from tests.referee.landing import land_at_once
from tests.referee.names import Scope
from tests.referee.powers import deeds_of, fire
from tests.referee.rolls import successes, task_dice
from tests.referee.table import standing


def use(table, power, owner):
    """Fires and lands a power outside a fight. Each landing is like a turn of its own."""
    for _ in range(power.get("repeat", 1)):
        if owner and not (owner.dice and (power.is_a_steps or power in owner.groups())):
            return
        table.warded.clear()
        land_at_once(table, deeds_of(table, fire(table, power, owner)))
        for body in table.everyone:
            body.took = set()


def use_the_steps(table, step, key, path, owner=None):
    """A step's `do`, `success` or `failure`."""
    for power in table.book.powers_of(step, key, path):
        use(table, power, owner)


def use_everyones(table, trigger):
    """The party's powers and then each hero's. A status is looked at as its turn comes."""
    lent = [group for groups in table.book.effects.values() for group in groups]
    powers = [(power, None) for power in table.book.party_powers]
    powers += [(power, hero) for hero in table.sides[HEROES] for power in hero.sheet.groups + lent]
    for power, owner in powers:
        if power.get("trigger") == trigger:
            use(table, power, owner)


def rest(table, step):
    only = step.get("only", 1)
    resting = [hero for hero in table.sides[HEROES] if Scope(table).number(only, hero, "rest")]
    if step.get("refresh"):
        for spender in (table.party, *resting):
            spender.renew(lambda group: group.get("per") != "campaign")
        for hero in resting:
            hero.end_statuses(but=["forever"])
            hero.rate(hero.rating + hero.drained)
            hero.drained = 0
    for hero in resting if step.get("revive") else standing(resting):
        hero.regain(hero.rating if step["rest"] == "full" else step["rest"])


def task(table, step, path):
    """Returns whether all who tried succeeded."""
    party, tags = table.sides[HEROES], listed(step["task"].get("tags", []))
    match step["task"].get("who", "best"):
        case "together":
            teams = [(party, None)]
        case "best":
            best = max(standing(party), key=lambda hero: task_dice(hero, tags))
            teams = [([best], best)]
        case "each":
            teams = [([hero], hero) for hero in party]
    all_won = True
    for team, owner in teams:
        others_won = all_won
        for _ in range(step["task"].get("tries", 1)):
            if not standing(team):
                break
            total = sum(successes(table, hero, tags, Why("try", hero)) for hero in standing(team))
            succeeded = total >= step["task"].get("successes", 1)
            all_won = others_won and succeeded
            table.last |= {"won": int(all_won), "successes": total}
            use_the_steps(table, step, "success" if succeeded else "failure", path, owner)
            if succeeded:
                break
    return all_won
