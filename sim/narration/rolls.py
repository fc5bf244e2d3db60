"""A combatant's turn in words: what it means to do, its faces, and what each specialty did."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias, cast

from sim.engine.oracle.plan import MOST_EXPLOSIONS
from sim.engine.oracle.replay import KnownDice
from sim.engine.oracle.rules.dice import EXPLODING, REROLLING
from sim.engine.oracle.rules.events import Aimed, Rerolled
from sim.engine.oracle.rules.rolling import Reading, Throw, explodes, rerolls
from sim.engine.oracle.rules.state import Clock, Fighter, Group, Key, standing
from sim.engine.oracle.vocabulary import TRIGGERS
from sim.narration.typed_dice import Die, faces_text
from sim.wording import counted, dice, listing

Names: TypeAlias = Mapping[Key, str]

_WILDS = {
    "hit": "a hit",
    "defend": "a defend",
    "unblockable": "an unblockable hit",
    "heal": "healing",
}


def as_int(value: Any) -> int:
    """The rules' values may be traced, but in a replay each is a plain number."""
    return cast(int, value)


def whose(group: Group, names: Names) -> str:
    """Such as `Odo's bless`."""
    effect, owner = group.effect, names[group.owner] if group.owner else None
    if effect.trigger and TRIGGERS[effect.trigger].phase == "step":
        return f"{owner}'s {effect.trigger}" if owner else effect.source
    source = f"status {group.status.name}" if group.status else effect.source
    return f"{owner or 'the party'}'s {source}"


def intent_line(who: Fighter, aimed: Aimed, clock: Clock, names: Names) -> str:
    rank = ["back rank"] if who.plan.back_rank else []
    hidden = ["hidden"] if aimed.hidden.get(who.key) else []
    statuses = [name for name, left in who.statuses.items() if left]
    condition = ", ".join(dict.fromkeys([dice(as_int(who.dice)), *rank, *hidden, *statuses]))
    return f"{names[who.key]} ({condition}) {_intent(who, aimed, clock, names)}"


def _intent(who: Fighter, aimed: Aimed, clock: Clock, names: Names) -> str:
    for group, active, _ in aimed.actions:
        if active and group.owner == who.key:
            return f"uses {group.effect.source}"
    enemies = aimed.state.sides[1 - who.side]
    for enemy in enemies:
        if aimed.aims[who.side].at(who.position, enemy.position):
            return f"attacks {names[enemy.key]}"
    if not aimed.can_act[who.key]:
        return f"cannot act, because of {listing(_hindrances(who, aimed, names))}"
    if not any(enemy.stands for enemy in enemies):
        return "has no enemy left"
    if clock.volley and not who.plan.ranged:
        return "has no ranged weapon, and only defends"
    front = (ally for ally in aimed.state.sides[who.side] if not ally.plan.back_rank)
    if who.plan.back_rank and not (who.plan.ranged or who.plan.reach) and standing(list(front)):
        return "can't reach past its own front rank, and only defends"
    return "finds no enemy free, and only defends"


def _hindrances(who: Fighter, aimed: Aimed, names: Names) -> Iterator[str]:
    for group, active, recipients in aimed.early:
        if active and group.effect.cannot_act and any(f.key == who.key for f, _ in recipients):
            yield whose(group, names)


def steering_lines(who: Fighter, aimed: Aimed) -> Iterator[str]:
    for group, active, _ in aimed.early:
        effect = group.effect
        if active and group.owner == who.key:
            if effect.hidden:
                yield f"{effect.source}: hides {'it' if effect.to == 'self' else 'others'}"
            if effect.threat != 0:
                yield f"{effect.source}: its threat sways whom enemies attack"
            if effect.prefer != 0:
                yield f"{effect.source}: sways whom it attacks"


def dice_rolled(thrown: Throw, known: KnownDice) -> list[Die]:
    """Each die with its own reroll, and the dice that it added by exploding."""
    stream, own = thrown.stream, thrown.roller.own
    again = iter(known.rolled.get(stream._replace(purpose=REROLLING), ()))
    rolled = [
        Die(face, next(again) if rerolls(face, own) else None) for face in known.rolled[stream]
    ]
    for round_ in range(MOST_EXPLOSIONS):
        added = iter(known.rolled.get(stream._replace(purpose=EXPLODING, round=round_), ()))
        for k, die in enumerate(rolled):
            if len(die.extra) == round_ and explodes((die.face, *die.extra)[-1], own):
                rolled[k] = die._replace(extra=(*die.extra, next(added)))
    return rolled


def faces_line(thrown: Throw, rolled: Sequence[Die]) -> str:
    bonus_dice = len(thrown.hands) > 1
    words = (
        _read(thrown, face, bonus_dice and number >= as_int(thrown.own_dice))
        for number, die in enumerate(rolled)
        for face in (die.face, *die.extra)
    )
    return f"rolls {' '.join(map(str, rolled))}: {', '.join(words)}"


def _read(thrown: Throw, face: int, cannot_defend: bool = False) -> str:
    shown = next(shows for run, shows in zip(thrown.runs, thrown.faces, strict=True) if face in run)
    hits, defends, wilds = map(as_int, shown)
    blunt = cannot_defend and defends
    symbols = ["hit"] * hits + ["defend"] * (0 if blunt else defends) + ["wild"] * wilds
    word = "+".join(symbols) or "miss"
    return f"{word} (a bonus die can't defend)" if blunt else word


def rerolled_faces(event: Rerolled, known: KnownDice) -> list[int]:
    """The faces that on_roll powers took back: the lowest, among faces that show the same."""
    faces = sorted(die.face for die in dice_rolled(event.before, known))
    runs = zip(event.before.runs, event.taken, strict=True)
    return [face for run, taken in runs for face in [f for f in faces if f in run][: as_int(taken)]]


def reroll_line(event: Rerolled, known: KnownDice) -> str:
    old, new = rerolled_faces(event, known), known.rolled[event.stream]
    words = ", ".join(_read(event.before, face) for face in new)
    return f"takes back {faces_text(old)} and rolls {faces_text(new)}: {words}"


def reading_lines(reading: Reading, rolled: Sequence[Die], names: Names) -> Iterator[str]:
    for (group, active, _), taken in zip(reading.roller.own, reading.wilds_taken, strict=True):
        if active and (deeds := list(_deeds(group, reading, rolled, as_int(taken)))):
            yield f"{group.effect.source}: {', '.join(deeds)}"
    for group in (boost.group for boost in reading.roller.boosts):
        if group.owner != reading.roller.fighter.key and (deeds := list(_boosts(group, reading))):
            yield f"{whose(group, names)}: {', '.join(deeds)}"
    if missed := as_int(reading.spare_wilds):
        yield f"{counted(missed, 'wild')} {'is a miss' if missed == 1 else 'are misses'}"


def _deeds(group: Group, reading: Reading, rolled: Sequence[Die], taken: int) -> Iterator[str]:
    effect, roller = group.effect, reading.roller
    if effect.ignore_wounds and roller.fighter.wounded:
        yield "rolls its full rating"
    yield from _boosts(group, reading)
    if again := sorted(effect.reroll & {die.first for die in rolled}):
        yield f"rerolls each {listing(map(str, again))}"
    shown = {face for die in rolled for face in (die.face, *die.extra)}
    if exploded := sorted(effect.explode & shown):
        yield f"each {listing(map(str, exploded))} adds a die"
    if read := sorted(dict(effect.faces).keys() & shown):
        yield f"changes what {listing(map(str, read))} shows"
    if roller.attacking:
        if effect.deals:
            yield f"its attack deals {listing(effect.deals)}"
        if effect.pierce:
            yield "its hits pierce"
        if effect.targets > 1:
            yield f"shares its hits among up to {effect.targets}"
    if taken and effect.wild:
        wilds = "1 wild" if taken == 1 else f"{taken} wilds, each"
        yield f"takes {wilds} as {_WILDS[effect.wild]}"
    elif taken:
        yield f"takes {counted(taken, 'wild')}"


def _boosts(group: Group, reading: Reading) -> Iterator[str]:
    for boost in (boost for boost in reading.roller.boosts if boost.group is group):
        if boost.dice:
            yield f"{as_int(boost.dice):+}D"
        if boost.armor:
            yield f"{as_int(boost.armor):+} armor"
