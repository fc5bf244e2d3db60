"""What can be wrong with a whole plan, though each of its parts is right."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from sim.engine.ir.formula import Name, Operation, names_in
from sim.engine.oracle.compile.programs import programs_for, trace
from sim.engine.oracle.compile.recording import FACTS
from sim.engine.oracle.compile.shape import shape_of
from sim.engine.oracle.plan import (
    Adventure,
    CombatantPlan,
    Effect,
    Face,
    Fight,
    Header,
    LimitError,
    Rest,
    Step,
    Task,
    side_of,
)
from sim.errors import quoted
from sim.scenario.planning.effects import conditions, keys_set
from sim.scenario.schema.powers import FLAG_CONDITIONS
from sim.scenario.schema.sites import is_a_foes_aim
from sim.scenario.syntax import limits

# The specialty, status or power that is to blame, if any is, and the cause.
Blame = tuple[str | None, str]

_FEW_PAIRS = 20_000  # Plain fights with no more pairs of combatants than this are quick to trace.
# The size of a side of more than _CROWD is foreseen from samples of _UNIT of its members. That
# saves time only if the side is _FEWEST_TIMES as large as a sample.
_CROWD, _UNIT, _FEWEST_TIMES = 12, 6, 8

# A plain plan has no other keys and conditions than these.
_PLAIN_STEP = {"header", "foes", "tactics", "volleys", "dice", "revive", "refresh"}
_PLAIN_EFFECT = {
    *("source", "part", "when", "task", "uses", "per", "per_turn", "bonus_dice", "armor"),
    *("wild", "faces", "reroll", "ignore_wounds"),
}
_FLAGS = [Name(word) for word in FLAG_CONDITIONS]
_PLAIN_CONDITIONS = {*_FLAGS, *(Operation("not", (flag,)) for flag in _FLAGS)}


def faults_of(plan: Adventure | Task) -> Iterator[Blame]:
    """Why the plan can't be played. Unless it is small and plain, this traces it."""
    if isinstance(plan, Task):
        return
    if pairs_in(plan) <= _FEW_PAIRS and is_plain(plan):
        return
    if faults := list(_on_the_wrong_side(plan)):
        yield from faults
        return
    if any(_least_steps(plan, fight) > limits.SETUP for fight in plan.fights):
        cause = f"setting this up would take over the limit of {limits.SETUP:,} steps of arithmetic"
        yield None, f"{cause}; try fewer combatants, or fewer with powers"
        return
    try:
        programs_for(shape_of(plan), exact=False)
    except LimitError as error:
        cause, effect = error.args
        yield effect.source if effect else None, cause


def pairs_in(plan: Adventure) -> int:
    """The pairs of combatants in all its fights, by which the time to trace it grows."""
    return sum((len(plan.heroes) + len(fight.foes)) ** 2 for fight in plan.fights)


def _least_steps(plan: Adventure, fight: Fight) -> int:
    """About the fewest steps that a crowded fight could be traced into, or 0 for any other fight.

    Tracing as far as the limit takes a minute. So this traces three small fights of the same mix,
    and extends the parabola through their sizes. Real sizes grow about that fast, or faster.
    """
    sides = [
        Counter(who for who in side if not who.is_companion) for side in (plan.heroes, fight.foes)
    ]
    crowds = [side for side in sides if side.total() > _CROWD]
    times = min((min(side.total() // _UNIT, max(side.values())) for side in crowds), default=0)
    if times < _FEWEST_TIMES:
        return 0

    def scaled(side: Counter[CombatantPlan], units: int) -> tuple[CombatantPlan, ...]:
        unit = [who for who, count in side.most_common() for _ in range(count // times)]
        return side_of(unit[:_UNIT] * units if side in crowds else side.elements())

    sizes = []
    for units in (1, 2, 3):
        heroes, foes = (scaled(side, units) for side in sides)
        small = fight._replace(foes=foes, header=Header(tags=fight.header.tags))
        sizes.append(_traced_steps(plan._replace(heroes=heroes, steps=(small,))))
    if not all(sizes):
        return 0
    rise, bend = sizes[1] - sizes[0], sizes[2] - 2 * sizes[1] + sizes[0]
    return sizes[0] + rise * (times - 1) + bend * (times - 1) * (times - 2) // 2


@lru_cache(maxsize=64)
def _traced_steps(plan: Adventure) -> int:
    """The size of its trace, or 0 if it has a fault. The real plan's trace will report that."""
    try:
        return sum(recording.steps for recording, _ in trace(plan, FACTS).recordings)
    except LimitError:
        return 0


def _on_the_wrong_side(plan: Adventure) -> Iterator[Blame]:
    for hero in (*plan.heroes, *(ally for fight in plan.fights for ally in fight.allies)):
        if hero.arrives is not None:
            yield None, f"{quoted(hero.name)} has `arrives`, which is only for foes"
    for fight in plan.fights:
        if fight.foes and all(foe.arrives is not None for foe in fight.foes):
            late = quoted(fight.foes[0].name)
            yield (
                None,
                f"some foe must be there from the start, but {late} and any others have `arrives`",
            )
        for effect in (effect for foe in fight.foes for effect in foe.effects):
            if any(map(is_a_foes_aim, names_in(effect.prefer))):
                cause = "the foes aim first, so a foe's `prefer` can't know whom the heroes attack"
                yield effect.source, cause


def is_plain(plan: Adventure) -> bool:
    """Whether it has only simple numbers and conditions, so that the limits on its parts bound it.

    Such a plan needs no trace to be checked, which matters in a sweep of many shapes.
    """
    if plan.powers or not all(map(_is_plain_step, plan.steps)):
        return False
    return all(map(_is_plain_combatant, plan.combatants))


def _is_plain_step(step: Step) -> bool:
    is_plain_kind = isinstance(step, Fight | Rest) and keys_set(step) <= _PLAIN_STEP
    return is_plain_kind and keys_set(step.header) <= {"name"}


@lru_cache(maxsize=4096)
def _is_plain_combatant(who: CombatantPlan) -> bool:
    return who.arrives is who.count is None and all(map(is_plain_effect, who.effects))


def is_plain_effect(effect: Effect) -> bool:
    if effect.innate and effect.power:  # healing
        return True
    numbers = isinstance(effect.bonus_dice, int) and isinstance(effect.armor, int)
    others = conditions(effect.when) - _PLAIN_CONDITIONS
    tags = all(isinstance(part, Name) and part.word == "tagged" for part in others)
    return keys_set(effect) <= _PLAIN_EFFECT and numbers and tags


def faults_of_side(side: Sequence[CombatantPlan], die: tuple[Face, ...]) -> Iterator[str]:
    """A cause for each limit that the side is over."""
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
