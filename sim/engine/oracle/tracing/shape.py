"""A plan's *shape*: all that its programs depend on. Many cells of a sweep share one."""

from functools import lru_cache

from sim.engine.oracle.plan import FOES, HEROES, Adventure, CombatantPlan, Fight, Rulings, Task


def shape_of(plan: Adventure | Task) -> Adventure | Task:
    """In a shape, the numbers that programs take as input are upper bounds, in coarse steps."""
    if isinstance(plan, Task):
        return Task(_rulings(plan.rulings), _combatant(plan.who, False), plan.successes)
    steps, shuffled = [], False
    for step in plan.steps:
        if isinstance(step, Fight):
            shuffled |= step.tactics[HEROES].shuffled
            foes = _side(step.foes, step.tactics[FOES].shuffled)
            step = Fight(foes, step.tactics, min(step.volleys, 1), None, step.when)
        steps.append(step)
    return Adventure(_rulings(plan.rulings), _side(plan.heroes, shuffled), tuple(steps), *plan[3:])


@lru_cache(maxsize=1024)
def _rulings(rulings: Rulings) -> Rulings:
    turns = rulings.max_turns
    return rulings._replace(max_turns=100 if turns <= 100 else -(-turns // 250) * 250)


def _side(side: tuple[CombatantPlan, ...], shuffled: bool) -> tuple[CombatantPlan, ...]:
    return tuple([_combatant(who, shuffled) for who in side])


@lru_cache(maxsize=4096)
def _combatant(who: CombatantPlan, shuffled: bool) -> CombatantPlan:
    """Names matter only to a shuffle, which they tell who is alike."""
    rating = next((bound for bound in (3, 5, 15) if who.rating <= bound), who.rating)
    name, armor = who.name if shuffled else "", max(who.armor, 15)
    return who._replace(name=name, rating=rating, wounds=0, armor=armor, companions=())
