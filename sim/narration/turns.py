"""What each combatant does in a turn, in words."""

from collections.abc import Iterator, Sequence

from sim.engine.oracle.rules.events import Aimed
from sim.engine.oracle.rules.state import Clock, Fighter, Side, standing
from sim.narration.rolls import Names, plain, whose
from sim.wording import dice, listing


def dice_left_line(sides: Sequence[Side], names: Names) -> str:
    left = ([f"{names[who.key]}: {who.dice}" for who in side if not who.away] for side in sides)
    return f"Dice left. {' / '.join(', '.join(side) for side in left if side)}"


def intent_line(who: Fighter, aimed: Aimed, clock: Clock, names: Names) -> str:
    rank = ["back rank"] if who.plan.back_rank else []
    hidden = ["hidden"] if aimed.hidden.get(who.key) else []
    statuses = [name for name, left in who.statuses.items() if left]
    condition = ", ".join(dict.fromkeys([dice(plain(who.dice)), *rank, *hidden, *statuses]))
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
