"""From a combatant to its seat: settle all that can't change once the dice are rolling."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from sim.engine.oracle.plan import CombatantPlan, Effect, Face, Healing, When
from sim.errors import quoted
from sim.scenario.schema.definitions import Combatant, Group, Rules, Weapon
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold, match


class CombatantError(ValueError):
    """Its arguments are the combatant's key that is at fault, and the cause."""


def face_of(symbols: Sequence[str]) -> Face:
    return Face(symbols.count("hit"), symbols.count("defend"), symbols.count("wild"))


def plan_combatant(
    name: str,
    who: Combatant,
    rules: Rules,
    specialties: Mapping[str, list[Group]],
    task: Sequence[str] | None,
) -> CombatantPlan:
    """`task` is the tags of the task that it tries, or None in a fight."""
    groups = list(_applicable(who, specialties, task))
    if len(groups) > limits.GROUPS:
        raise CombatantError("specialties", f"over the limit of {limits.GROUPS} groups of effects")
    hit_points = rules.bonus_die == "hit_point" and task is None
    joining = [hit_points and _joins_rating(group) for _, group in groups]
    gained = sum(
        group.bonus_dice for (_, group), joins in zip(groups, joining, strict=True) if joins
    )
    rating = max(who.dice + gained, 1)
    if who.wounds >= rating:
        raise CombatantError(
            "wounds", f"must be fewer than its rating of {rating}, not {who.wounds}"
        )
    effects = (_effect(*named, joins, rules) for named, joins in zip(groups, joining, strict=True))
    healing = who.healing
    return CombatantPlan(
        name=name,
        rating=rating,
        wounds=who.wounds,
        armor=_armor(who.armor, rules) + _armor("shield", rules) * who.shield,
        toughness=sum(group.toughness for _, group in groups),
        ranged=who.weapon.kind == "ranged",
        tags=tuple(sorted(set(map(fold, who.tags)))),
        healing=Healing(healing.uses, healing.dice, healing.at, healing.who == "ally")
        if healing
        else Healing(),
        effects=tuple(
            effect for effect in effects if effect != Effect(effect.specialty, effect.when)
        ),
    )


def wields(weapon: Weapon, wanted: str | None) -> bool:
    return weapon.favorite if wanted == "favorite" else wanted in (None, weapon.kind)


def suits(group: Group, task: Iterable[str] | None) -> bool:
    """Only groups with `task` apply to tasks, and they never apply to fights."""
    if task is None or group.when.task is None:
        return task is None and group.when.task is None
    return fold(group.when.task) in ("any", *map(fold, task))


def _applicable(
    who: Combatant, specialties: Mapping[str, list[Group]], task: Sequence[str] | None
) -> Iterator[tuple[str, Group]]:
    for name in who.specialties:
        for group in specialties[name]:
            if suits(group, task) and wields(who.weapon, group.when.weapon):
                yield name, group


def _joins_rating(group: Group) -> bool:
    when = group.when
    return not when.model_fields_set - {"weapon", "attacking"} and when.attacking is not False


def _armor(armor: int | str, rules: Rules) -> int:
    return armor if isinstance(armor, int) else rules.armor[match(armor, rules.armor) or armor]


def _effect(specialty: str, group: Group, joins_rating: bool, rules: Rules) -> Effect:
    if (face := max([0, *group.faces, *group.reroll])) > len(rules.faces):
        cause = f"{quoted(specialty)} names face {face}, but the die has {len(rules.faces)} faces"
        raise CombatantError("specialties", cause)
    when = group.when
    against = None if when.against is None else fold(when.against)
    return Effect(
        specialty=specialty,
        when=When(when.attacking, when.wounded, when.first_turn, when.outnumbered, against),
        bonus_dice=0 if joins_rating else group.bonus_dice,
        armor=group.armor,
        wild=group.wild,
        per_turn=group.per_turn,
        uses=group.uses,
        faces=tuple((number, face_of(symbols)) for number, symbols in sorted(group.faces.items())),
        reroll=frozenset(group.reroll),
        ignore_wounds=group.ignore_wounds,
    )


def most_hits(seat: CombatantPlan, die: Sequence[Face]) -> int:
    """More than any sum that this seat adds to in a turn can gain from it."""
    faces = [*die, *(face for effect in seat.effects for _, face in effect.faces)]
    pool = max(seat.rating, 15) + sum(max(effect.bonus_dice, 0) for effect in seat.effects)
    kinds = len({effect.wild for effect in seat.effects} & {"hit", "unblockable"})
    if pool > limits.POOL_DICE:
        return limits.HITS + 1
    return pool * max(max(f.hits for f in faces) + kinds * max(f.wilds for f in faces), 1)
