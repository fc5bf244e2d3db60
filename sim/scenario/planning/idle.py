"""What can never act in a scenario, and why.

The tracer gives the verdict: see `facts_of`. The code here only puts a verdict into words, so a
mistake in it can give a poor reason, but can't call anything idle that might act.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from sim.engine.ir.formula import Name, Operation
from sim.engine.oracle.compile.facts import Facts, facts_of
from sim.engine.oracle.plan import (
    Adventure,
    Block,
    CombatantPlan,
    Effect,
    Rest,
    Step,
    Task,
    path_text,
    statuses_in,
    walk,
)
from sim.engine.oracle.vocabulary import PLAIN_DICE
from sim.errors import quoted
from sim.scenario.loading.resolving import Scenario
from sim.scenario.planning.checking import is_plain_effect
from sim.scenario.planning.combatants import is_part_of, specialties_of, suits, task_tags, wields
from sim.scenario.planning.effects import conditions, names_within
from sim.scenario.schema import questions
from sim.scenario.schema.definitions import Combatant
from sim.scenario.schema.groups import Group
from sim.scenario.syntax.names import fold

ELSEWHERE = "it is for another kind of roll"  # Lock-picking in a fight is no mistake.
_NEVER_HOLDS = "its conditions never hold here, or it never has a recipient"
# A power that asks about one of these waits for other company, as is common in a library.
_ABOUT_COMPANY = {"tagged", "has", "here", "took", "deals"}


def idle(
    sheet: Combatant, who: CombatantPlan, scenario: Scenario, plans: Sequence[Adventure | Task]
) -> dict[str, str]:
    """Those of its specialties and traits that act in none of the plans, each with the reason."""
    reasons = _left_out(sheet, scenario)
    for name in specialties_of(sheet):
        effects = [e for e in who.effects if is_part_of(e, name)]
        is_settled = any(_is_settled(group, scenario) for group in scenario.specialties[name])
        if not effects or is_settled or any(_seems_to_act(who, e, plans[0]) for e in effects):
            continue
        if not any(_acts(who, effect, _facts(plan)) for plan in plans for effect in effects):
            whys = [_why_idle(who, effect, plans[0]) for effect in effects]
            reasons[name] = next((why for why in whys if why != ELSEWHERE), ELSEWHERE)
    return {name: reasons[name] for name in specialties_of(sheet) if name in reasons}


def _left_out(sheet: Combatant, scenario: Scenario) -> dict[str, str]:
    """The specialties that the planner leaves out, each with the reason. This needs no trace."""
    reasons, tags = {}, task_tags(scenario)
    for name in specialties_of(sheet):
        groups = [group for group in scenario.specialties[name] if suits(group, tags)]
        if not any(wields(sheet.weapon, group.when.weapon) for group in groups):
            is_for_tasks = scenario.kind != "task" and all(group.when.task for group in groups)
            needs = f"it needs a {groups[0].when.weapon} weapon" if groups else ELSEWHERE
            reasons[name] = ELSEWHERE if is_for_tasks else needs
    return reasons


def idle_warnings(scenario: Scenario, plan: Adventure | Task, traced: bool) -> Iterator[str]:
    """Warn of all that can never act. Unless `traced`, give only warnings that need no trace."""
    for who in {who.name: who for who in plan.combatants}.values():
        yield from _idle_in_combatant(who, scenario, plan, traced)
    if isinstance(plan, Adventure):
        for path, step in walk(plan.steps):
            if isinstance(step, Rest) and step.revive and step.dice == 0:
                why = "with `rest: 0`, the fallen regain no dice"
                yield f"Step {path_text(path)} revives nobody: {why}."
        if traced:
            yield from _idle_in_steps(plan)


def _idle_in_combatant(
    who: CombatantPlan, scenario: Scenario, plan: Adventure | Task, traced: bool
) -> Iterator[str]:
    sheet = scenario.combatants[who.name]
    if isinstance(plan, Adventure):  # A specialty for tasks alone gets no warning, so no trace.
        others = {effect.source for effect in who.effects if not effect.task}
        who = who._replace(effects=tuple(e for e in who.effects if e.source in others))
    whys = idle(sheet, who, scenario, [plan]) if traced else _left_out(sheet, scenario)
    # One specialty that is for something else is no mistake, but all of them may be a typo.
    all_elsewhere = whys and list(whys.values()) == [ELSEWHERE] * len(specialties_of(sheet))
    if all_elsewhere and isinstance(scenario.question, questions.Task):
        tags = " or ".join(map(quoted, [*scenario.question.tags, "any"]))
        yield f"None of {who.name}'s specialties acts in this task: none has when.task {tags}."
    for specialty, why in whys.items():
        if why != ELSEWHERE:
            yield f"{who.name}'s specialty {quoted(specialty)} can never act: {why}."
    if traced:
        yield from _idle_powers(who, [e for e in who.effects if e.source not in whys], plan)


@lru_cache(maxsize=16)
def _facts(plan: Adventure | Task) -> Facts:
    """The facts of the plan, whichever way its players go at each fork."""
    if isinstance(plan, Task):
        return facts_of(plan)
    return facts_of(plan._replace(steps=tuple(map(_any_way, plan.steps))))


def _any_way(step: Step) -> Step:
    """The step, with a random table in place of each choice.

    The tracer finds the steps of a table whose `when` never holds, but not those of a choice.
    """
    if not isinstance(step, Block):
        return step
    step, ways = step._replace(steps=tuple(map(_any_way, step.steps))), len(step.steps)
    if step.key != "choose":
        return step
    rows = tuple((way, way) for way in range(1, ways + 1))
    return step._replace(key="table", table=Name(PLAIN_DICE, "", f"1d{ways}"), rows=rows)


def _seems_to_act(who: CombatantPlan, effect: Effect, plan: Adventure | Task) -> bool:
    """Whether it is simple and shows no sign of being idle, so that no trace is spent on it."""
    return is_plain_effect(effect) and not any(_reasons(who, effect, plan))


def _is_settled(group: Group, scenario: Scenario) -> bool:
    """Whether the planner may have applied it already, so that no trace shows it acting."""
    hit_points = scenario.rules.bonus_die == "hit_point" and scenario.kind != "task"
    return bool(group.toughness or group.companion or (hit_points and group.bonus_dice))


def _acts(who: CombatantPlan | None, effect: Effect, facts: Facts) -> bool:
    return (who and who.name, effect.source, effect.part) in facts.acting


def _idle_powers(
    who: CombatantPlan, effects: list[Effect], plan: Adventure | Task
) -> Iterator[str]:
    """Powers that do nothing, in specialties that aren't idle as a whole."""
    for effect in effects:
        asked = {name.word for name in names_within(effect)}
        if effect.power is None or effect.innate or asked & _ABOUT_COMPANY:
            continue
        power = f"In {who.name}'s specialty {quoted(effect.source)}, "
        power += f"a power with `trigger: {effect.trigger}`"
        if not _acts(who, effect, _facts(plan)):
            yield f"{power} never fires: {_why_idle(who, effect, plan)}."
        else:
            yield from (f"{power} {fault}." for fault in _empty_deeds(effect, _facts(plan)))


def _empty_deeds(effect: Effect, facts: Facts) -> Iterator[str]:
    """The deeds that always come to nothing though their power fires, as ends of sentences."""
    assert effect.power
    done = {deed for source, deed, _ in facts.receivers if source == effect.source}
    for deed, amount in effect.power.amounts:
        if deed not in done and amount != 0:
            is_negative = isinstance(amount, int) and amount < 0
            why = ", as an amount below 0 counts as 0" * is_negative
            yield f"fires, but its `{deed}` is never above 0 for anybody{why}"
    for deed in sorted({"give", "cure"}.intersection(effect.power.deeds) - done):
        yield f"fires, but its `{deed}` never reaches anybody"


def _idle_in_steps(plan: Adventure) -> Iterator[str]:
    steps = dict(walk(plan.steps))
    conditional = any(step.header.when not in (0, 1) for step in steps.values())
    late = {foe.name for fight in plan.fights for foe in fight.foes if foe.arrives is not None}
    if not (conditional or late or plan.effects or len(steps) > len(plan.steps)):
        return
    facts = _facts(plan)
    unplayed = [p for p, step in steps.items() if p not in facts.steps and step.header.when != 0]
    for path in unplayed:
        if path[:-1] not in unplayed:
            why = "its `when` never holds, or the way there is never taken"
            yield f"Step {path_text(path)} can never be played: {why}."
    if unplayed:  # What they hold is idle for that reason alone.
        return
    for name in sorted(late - facts.arriving):
        yield f"{name} never arrives: its `arrives` holds in no turn."
    sources_acting = {source for _, source, _ in facts.acting}
    for effect in plan.effects:
        power = f"The power {quoted(effect.source)}"
        if _acts(None, effect, facts):
            yield from (f"{power} {fault}." for fault in _empty_deeds(effect, facts))
        elif effect.source not in sources_acting:
            yield f"{power} can never fire: {_NEVER_HOLDS}."


def _why_idle(who: CombatantPlan, effect: Effect, plan: Adventure | Task) -> str:
    return next(_reasons(who, effect, plan), _NEVER_HOLDS)


def _reasons(who: CombatantPlan, effect: Effect, plan: Adventure | Task) -> Iterator[str]:
    """The likely reasons why an effect is idle, likeliest first."""
    needed, attacking = conditions(effect.when), Name("attacking")
    if effect.uses == 0:
        yield "it has no uses"
    if isinstance(plan, Adventure):
        yield from _reasons_in_fights(who, effect, plan)
    elif (Operation("not", (Name("wounded"),)) if who.wounds else Name("wounded")) in needed:
        yield f"its owner is {'wounded' if who.wounds else 'not wounded'}"
    if Operation("not", (attacking,)) in needed:
        yield "its owner always attacks"
    if effect.takes_wilds:
        faces = [*plan.rulings.faces, *(face for each in who.effects for _, face in each.faces)]
        if not any(face.wilds for face in faces):
            yield "the die has no wild"
        if effect.wild == "defend" and not who.armor:
            yield "defends need armor"
        for earlier in who.effects[: who.effects.index(effect)]:
            unlimited = earlier.per_turn is earlier.uses is None and earlier.task == effect.task
            always = conditions(earlier.when) <= {*needed, attacking}
            if earlier.wild in ("hit", "unblockable") and unlimited and always:
                yield f"{quoted(earlier.source)} comes first and takes every wild"


def _reasons_in_fights(who: CombatantPlan, effect: Effect, plan: Adventure) -> Iterator[str]:
    needed, is_hero = conditions(effect.when), any(hero.name == who.name for hero in plan.heroes)
    if effect.task:
        yield ELSEWHERE
    if not (is_hero or effect.in_fights):
        yield "only heroes act outside fights"
    if effect.in_fights and not plan.fights:
        yield ELSEWHERE
    enemies = [fight.foes for fight in plan.fights] if is_hero else [plan.heroes]
    for name in (part for part in needed if isinstance(part, Name)):
        is_a_tag = (name.subject, name.word) == ("target", "tagged")
        if is_a_tag and not any(name.argument in enemy.tags for side in enemies for enemy in side):
            yield f"no enemy has the tag {quoted(name.argument)}"
    if Name("outnumbered") in needed and all(len(side) == 1 for side in enemies):
        yield "its owner is never outnumbered"
    if ward := effect.ward:
        statuses = set(ward.immune_statuses)
        kinds = {*ward.immune, *ward.resists, *ward.vulnerable} - set(map(fold, statuses))
        given = statuses_in(plan)
        lacking = {"deals": kinds, "gives": statuses}
        if (kinds or statuses) and not (kinds & _facts(plan).kinds or statuses & given.keys()):
            parts = [f"{verb} {' or '.join(sorted(x))}" for verb, x in lacking.items() if x]
            yield f"nothing here {' or '.join(parts)}"
