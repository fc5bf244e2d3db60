"""Step 5 of a turn: hits become wounds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sim.engine.ir.tracer import Value, highest, least, minus, never, total
from sim.engine.oracle.plan import HEROES, Rulings
from sim.engine.oracle.rules.aiming import Aim
from sim.engine.oracle.rules.order import by_position, lined_up
from sim.engine.oracle.rules.powers import Deed, Firing, deeds
from sim.engine.oracle.rules.rolling import Reading
from sim.engine.oracle.rules.state import Fighter, Key, Side, State


class Harm(NamedTuple):
    """What one fighter suffered in step 5."""

    before: Fighter
    hits: Value  # of attacks and of powers
    unblocked: Value  # of those hits
    unblockable: Value
    wounds: Value  # of powers
    spilled: Value = 0

    @property
    def aimed(self) -> Value:
        """All the wounds aimed at it."""
        return self.unblocked + self.unblockable + self.wounds

    @property
    def after(self) -> Fighter:
        return suffer(self.before, self.aimed + self.spilled)

    @property
    def taken(self) -> Value:
        """The wounds that cost it toughness or dice."""
        return least(self.aimed + self.spilled, _stamina(self.before))

    @property
    def overkill(self) -> Value:
        return minus(self.aimed, _stamina(self.before))


def suffer(fighter: Fighter, wounds: Value) -> Fighter:
    """Toughness goes first, then dice."""
    dice = minus(fighter.dice, minus(wounds, fighter.toughness))
    return fighter._replace(dice=dice, toughness=minus(fighter.toughness, wounds))


def _stamina(fighter: Fighter) -> Value:
    """The wounds that it takes to fell it."""
    return fighter.dice + fighter.toughness * fighter.stands


class Exchange:
    """The blows of both sides. `merges` is that of the dice."""

    def __init__(
        self,
        aims: Sequence[Aim],
        readings: Mapping[Key, Reading],
        firings: Sequence[Firing],
        rulings: Rulings,
        merges: bool,
    ) -> None:
        self._aims, self._readings, self._rulings, self._merges = aims, readings, rulings, merges
        self._deeds = {deed: deeds(firings, deed) for deed in ("hit", "wound", "block", "weaken")}
        self._in_time: dict[Key | None, Value] = {}  # whether it outlived a first strike
        self.harms: dict[Key, Harm] = {}
        self.blows: dict[Key, Value] = {}  # each one's hits after `weaken`, unblockable ones too

    def land(self, state: State) -> State:
        first = HEROES if self._rulings.first_strike is None else self._rulings.first_strike
        after: dict[Key, Fighter] = {}
        for us in (first, 1 - first):
            for harm in self._strike(self._aims[us], state.sides[us], state.sides[1 - us]):
                fighter = after[harm.before.key] = harm.after
                self.harms[fighter.key] = harm
                if self._rulings.first_strike is not None:
                    self._in_time[fighter.key] = fighter.stands
        return state.with_each(lambda fighter: after[fighter.key])

    def _strike(self, aim: Aim, attackers: Side, targets: Side) -> list[Harm]:
        hits, unblockable = [], []
        for key in (attacker.key for attacker in attackers):
            reading, in_time = self._readings[key], self._in_time.get(key, 1)
            hits.append(minus(reading.thrown, self._sum("weaken", key)) * in_time)
            unblockable.append(reading.unblockable * in_time)
            self.blows[key] = hits[-1] + unblockable[-1]
        harms = [self._harm(aim, target, hits, unblockable) for target in targets]
        if not self._rulings.spill or len(targets) == 1:
            return harms
        powers = (
            d.amount for kind in ("hit", "wound") for t in targets for d in self._on(kind, t.key)
        )
        return _spilled(harms, targets, sum(map(highest, [*hits, *unblockable, *powers])))

    def _harm(self, aim: Aim, target: Fighter, hits: list[Value], unblockable: list[Value]) -> Harm:
        key, position = target.key, target.position
        guard, by_powers = self._readings[key].guard, self._in_time_only("hit", key)
        if self._merges and not by_powers:  # The defends of one who isn't attacked don't matter.
            guard *= aim.attackers[position] > 0
        all_hits = total([aim.aimed_at(position, hits), *by_powers])
        if self._rulings.per_attacker:
            unblocked = aim.aimed_at(position, [minus(amount, guard) for amount in hits])
            unblocked += total(minus(amount, guard) for amount in by_powers)
        else:
            unblocked = minus(all_hits, guard)
        return Harm(
            before=target,
            hits=all_hits,
            unblocked=minus(unblocked, self._sum("block", key)),
            unblockable=0 if all(map(never, unblockable)) else aim.aimed_at(position, unblockable),
            wounds=total(self._in_time_only("wound", key)),
        )

    def _on(self, deed: str, recipient: Key) -> list[Deed]:
        return self._deeds[deed].get(recipient, [])

    def _sum(self, deed: str, recipient: Key) -> Value:
        return total(amount for _, amount in self._on(deed, recipient))

    def _in_time_only(self, deed: str, recipient: Key) -> list[Value]:
        """A power's hits and wounds are void if a first strike has felled its owner."""
        found = self._on(deed, recipient)
        return [amount * self._in_time.get(firing.group.owner, 1) for firing, amount in found]


def _spilled(harms: list[Harm], side: Side, at_most: int) -> list[Harm]:
    """The wounds beyond what felled their targets go down the line, and each takes all it can."""
    excess, spilled = total((harm.overkill for harm in harms), at_most), []
    for room in lined_up([minus(_stamina(harm.before), harm.aimed) for harm in harms], side):
        spilled.append(least(excess, room))
        excess = minus(excess, room)
    shares = zip(harms, by_position(spilled, side), strict=True)
    return [harm._replace(spilled=share) for harm, share in shares]
