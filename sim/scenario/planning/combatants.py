"""From a combatant to its plan: settle all that can't change once the dice are rolling."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from sim.engine.oracle.plan import CombatantPlan, Effect, Face, Healing
from sim.scenario.loading.reads import Part, Reads
from sim.scenario.planning.effects import CounterNames, EffectPlanner, PlanningError
from sim.scenario.schema import questions
from sim.scenario.schema.definitions import Combatant, Rules, Weapon
from sim.scenario.schema.groups import Group, Status
from sim.scenario.schema.validation import Steps
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold, match


class Challenge(NamedTuple):
    """All that a combatant's plan needs to know of the question, and of the other combatants."""

    fights: bool
    task_tags: frozenset[str]  # of all its tasks, and `any`; empty if it has none
    is_task: bool  # whether the question is one task
    counters: CounterNames = CounterNames()
    status_names: tuple[str, ...] = ()

    def suits(self, group: Group) -> bool:
        """Only groups with `task` apply to tasks, and they never apply to fights."""
        return self.fights if group.when.task is None else fold(group.when.task) in self.task_tags


def challenge_of(question: object) -> Challenge:
    """Without the names of counters and statuses."""
    steps = question.steps if isinstance(question, questions.Adventure) else []
    is_task = isinstance(question, questions.Task)
    tasks = (
        [question] if isinstance(question, questions.Task) else [s.task for s in steps if s.task]
    )
    tags = frozenset(fold(tag) for task in tasks for tag in ("any", *task.tags))
    return Challenge(
        isinstance(question, questions.Fight) or any(s.foes for s in steps), tags, is_task
    )


def specialties_of(who: Combatant) -> list[str]:
    """Its traits follow its specialties."""
    return list(dict.fromkeys([*who.specialties, *who.traits]))


def wields(weapon: Weapon, wanted: str | None) -> bool:
    return weapon.favorite if wanted == "favorite" else wanted in (None, weapon.kind)


def plan_combatant(
    name: str,
    who: Combatant,
    rules: Rules,
    specialties: Mapping[str, list[Group]],
    statuses: Mapping[str, Status],
    challenge: Challenge,
) -> tuple[CombatantPlan, Part]:
    """Its plan without its companions, and what was read for it.

    A PlanningError's path is a key of the combatant, or else a path from the top of the file.
    """
    reads = Reads({})
    who, rules = reads.watch(who, "combatants", name), reads.watch(rules, "rules")
    specialties = reads.watch(specialties, "specialties")
    statuses = reads.watch(statuses, "statuses")
    planner = EffectPlanner(rules, statuses, challenge.status_names, challenge.counters)
    with reads.part():
        plan = _with_effects(
            name, who, list(_applicable(who, specialties, challenge)), planner, challenge
        )
    with reads.part():
        rating, wounds = who.dice, who.wounds
        if rules.bonus_die == "hit_point":
            groups = (group for _, group, _ in _applicable(who, specialties, challenge))
            rating = max(rating + sum(int(g.bonus_dice) for g in groups if joins_rating(g)), 1)
        if wounds >= rating:
            raise PlanningError(
                "wounds", f"must be fewer than its rating of {rating}, not {wounds}"
            )
    with reads.part():
        armor = _armor(who.armor, rules) + (_armor("shield", rules) if who.shield else 0)
    return plan._replace(rating=rating, wounds=wounds, armor=armor), reads.whole


def _with_effects(
    name: str,
    who: Combatant,
    groups: list[tuple[str, Group, Steps]],
    planner: EffectPlanner,
    challenge: Challenge,
) -> CombatantPlan:
    """All of its plan except its rating, wounds and armor."""
    if len(groups) > limits.GROUPS:
        raise PlanningError("specialties", f"over the limit of {limits.GROUPS} groups of effects")
    effects = []
    for source, group, at in groups:
        effect = planner.group(source, _for_its_weapon(group), at)
        if joins_rating(group) and planner.rules.bonus_die == "hit_point":
            effect = effect._replace(bonus_dice=0)
        if _does_something(effect):
            effects.append(effect._replace(task="any") if challenge.is_task else effect)
    counters = ((match(n, challenge.counters.of_combatants), v) for n, v in who.counters.items())
    healing, arrives = who.healing, None if challenge.is_task else who.arrives
    return CombatantPlan(
        name=name,
        rating=0,
        toughness=sum(group.toughness for _, group, _ in groups),
        wields=(who.weapon.kind, "favorite") if who.weapon.favorite else (who.weapon.kind,),
        tags=tuple(sorted(set(map(fold, who.tags)))),
        healing=Healing(healing.uses, healing.dice, healing.at, healing.who == "ally")
        if healing
        else Healing(),
        effects=tuple(effects),
        statuses=planner.statuses_given_by(effects),
        counters=tuple(sorted((str(counter), start) for counter, start in counters if start)),
        back_rank=who.rank == "back",
        target=who.target,
        arrives=None
        if arrives is None
        else planner.formula(arrives, ("combatants", name, "arrives"), False),
    )


def _applicable(
    who: Combatant, specialties: Mapping[str, list[Group]], challenge: Challenge
) -> Iterator[tuple[str, Group, Steps]]:
    for name in specialties_of(who):
        for number, group in enumerate(specialties[name]):
            if challenge.suits(group) and wields(who.weapon, group.when.weapon):
                yield name, group, ("specialties", name, number)


def _for_its_weapon(group: Group) -> Group:
    """The group without its `weapon` condition, which is known to hold."""
    if group.when.weapon is None:
        return group
    return group.model_copy(update={"when": group.when.model_copy(update={"weapon": None})})


def joins_rating(group: Group) -> bool:
    """Whether its bonus dice are hit points, under `bonus_die: hit_point`."""
    when = group.when
    always = not when.model_fields_set - {"weapon", "attacking"} and when.attacking is not False
    limited = bool(group.given("to", "only")) or (group.uses is not None and group.wild is None)
    return always and not limited and isinstance(group.bonus_dice, int)


def _does_something(effect: Effect) -> bool:
    changes_rolls = effect.bonus_dice or effect.armor or effect.faces or effect.reroll
    others = effect.wild or effect.ignore_wounds or effect.is_early or effect.power
    return bool(changes_rolls or others)


def _armor(armor: int | str, rules: Rules) -> int:
    return armor if isinstance(armor, int) else rules.armor[match(armor, rules.armor) or armor]


def faults_of_side(side: Sequence[CombatantPlan], die: tuple[Face, ...]) -> Iterator[str]:
    """Each limit that it is over."""
    if len(side) > limits.COMBATANTS:
        yield f"with companions, {len(side):,} is over the limit of {limits.COMBATANTS} a side"
    if sum(_most_hits(who, die) for who in side) > limits.HITS:
        dice, hits = f"{limits.POOL_DICE:,} dice in one roll", f"{limits.HITS:,} hits"
        yield f"over the limit of {dice}, or of {hits} by one side in one turn"


@lru_cache(maxsize=4096)
def _most_hits(who: CombatantPlan, die: tuple[Face, ...]) -> int:
    """An upper bound on the hits that this combatant can add to one turn, formulas aside."""
    faces = [*die, *(face for effect in who.effects for _, face in effect.faces)]
    bonuses = [effect.bonus_dice for effect in who.effects if isinstance(effect.bonus_dice, int)]
    pool = max(who.rating, 15) + sum(max(bonus, 0) for bonus in bonuses)
    kinds = len({effect.wild for effect in who.effects} & {"hit", "unblockable"})
    if pool > limits.POOL_DICE:
        return limits.HITS + 1
    return pool * max(max(f.hits for f in faces) + kinds * max(f.wilds for f in faces), 1)
