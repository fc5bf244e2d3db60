"""How blows become wounds: attacks, defends, wards and spill. This is step 5 of a turn.

The wounds of powers at any other moment go the same way, only without attacks or defends.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from sim.engine.ir.tracer import (
    Value,
    any_of,
    highest,
    least,
    minus,
    most,
    never,
    no,
    total,
    where,
)
from sim.engine.oracle.rules.aiming import within_reach
from sim.engine.oracle.rules.groups import any_active
from sim.engine.oracle.rules.order import by_position, lined_up, numbered
from sim.engine.oracle.rules.powers import Deed, Firing, deeds
from sim.engine.oracle.rules.scope import Scope
from sim.engine.oracle.rules.state import Fighter, Key, Side
from sim.engine.oracle.rules.wards import Blow, shared_by_blows, wards_in
from sim.engine.oracle.vocabulary import DEEDS, check_played

check_played(DEEDS, "harm", ["wound", "hit", "block", "weaken"])


class Attack(NamedTuple):
    """One fighter's attack. Wounds are its unblockable hits, and all its hits if it pierces."""

    hits: Value  # on its target
    wounds: Value
    kinds: Mapping[str, Value]
    shares: Sequence[tuple[Value, Value]] = ()  # by enemy: the hits and wounds on the others


class Harm(NamedTuple):
    """What one fighter suffers in one landing."""

    before: Fighter
    toughness: Value  # what it can take the wounds with, which outside turns is nothing
    hits: Value = 0  # of attacks and of powers, except those that it is immune to
    unblocked: Value = 0  # of those hits
    unblockable: Value = 0  # of attacks
    wounds: Value = 0  # of powers
    through: Value = 0  # all those, as the wards have left them
    absorbed: Value = 0  # for others
    spilled: Value = 0
    attacks: Mapping[Key, Value] = {}  # the size of each attack on it, where wards may change that
    took: Mapping[str, Value] = {}

    @property
    def aimed(self) -> Value:
        return self.through + self.absorbed

    @property
    def stamina(self) -> Value:
        """The wounds that it takes to fell it."""
        return self.before.dice + self.toughness * self.before.stands

    @property
    def taken(self) -> Value:
        """The wounds that cost it toughness or dice."""
        return least(self.aimed + self.spilled, self.stamina)

    @property
    def overkill(self) -> Value:
        return minus(self.aimed, self.stamina)

    def suffered_by(self, fighter: Fighter) -> Fighter:
        """Toughness goes first, and then dice."""
        wounds, took = self.aimed + self.spilled, fighter.took
        if self.took:
            took = {**took, **{kind: took.get(kind, 0) | flag for kind, flag in self.took.items()}}
        left = fighter.toughness if never(self.toughness) else minus(self.toughness, wounds)
        dice = minus(fighter.dice, minus(wounds, self.toughness))
        return fighter._replace(dice=dice, toughness=left, took=took)


@dataclass
class Toll:
    """What step 5 has cost everyone, for the names that ask about it."""

    attacks: dict[Key, Attack] = field(default_factory=dict)
    strikes: list[Mapping[Key, Harm]] = field(default_factory=list)
    bursts: list[Mapping[Key, Harm]] = field(default_factory=list)  # by `falls` powers
    got_up: dict[Key, Value] = field(default_factory=dict)  # by a would_fall power
    felled: Mapping[Key, Value] = field(default_factory=dict)

    def taken(self, who: Key) -> Value:
        return total(harms[who].taken for harms in self.strikes + self.bursts if who in harms)

    def overkill(self, who: Key) -> Value:
        beyond = total(harms[who].overkill for harms in self.strikes if who in harms)
        return beyond * no(self.got_up.get(who, 0))

    def blocked(self, who: Key) -> Value:
        return total(minus(h[who].hits, h[who].unblocked) for h in self.strikes if who in h)

    def blow(self, attacker: Key, target: Key) -> Value:
        """The size of an attack, if that one was its target."""
        for harms in self.strikes:
            if target in harms and attacker in harms[target].attacks:
                return harms[target].attacks[attacker]
        return self.attacks[attacker].hits + self.attacks[attacker].wounds


def attacks_of(
    scope: Scope, attackers: Side, firings: Sequence[Firing], in_time: Mapping[Key, Value]
) -> dict[Key, Attack]:
    """`in_time` is 0 for one whom a first strike has felled."""
    weakened, found = deeds(firings, "weaken"), {}
    for attacker in attackers:
        key, reading = attacker.key, scope.scene.readings[attacker.key]
        own, lands = reading.roller.own, in_time.get(key, 1)
        hits = minus(reading.thrown, _sum(weakened.get(key, ()))) * lands
        kinds: dict[str, Value] = dict.fromkeys(("attack", *attacker.plan.deals), 1)
        for group, active, _ in own:
            kinds |= {kind: kinds.get(kind, 0) | active for kind in group.effect.deals}
        wide = (
            group.effect.targets * active for group, active, _ in own if group.effect.targets > 1
        )
        hits, *shares = _dealt_out(scope, attacker, hits, reduce(most, [1, *wide]))
        pierces = any_active(own, lambda effect: effect.pierce)
        parts = [(part * no(pierces), part * pierces) for part in (hits, *shares)]
        found[key] = Attack(
            parts[0][0], parts[0][1] + reading.unblockable * lands, kinds, parts[1:]
        )
    return found


def _dealt_out(scope: Scope, attacker: Fighter, hits: Value, targets: Value) -> list[Value]:
    """An attack's hits on its target, and then, if it is shared, those on each other enemy."""
    if highest(targets) == 1 or never(hits):
        return [hits]
    aim = scope.scene.aims[attacker.side]
    assert aim
    enemies = [scope.scene.readings[e.key].roller.fighter for e in scope.enemies_of(attacker)]
    reached = within_reach(enemies, scope.scene.hidden, attacker.plan.ranged)
    numbers, length = by_position(numbered(lined_up(reached, enemies)), enemies), total(reached)
    start, among = aim.of_target(attacker.position, numbers), most(least(targets, length), 1)
    each = hits // among
    spare = minus(hits, each * among, highest(among) - 1)
    shares = []
    for number, is_reached in zip(numbers, reached, strict=True):
        later = where(number < start, minus(number + length, start), minus(number, start))
        shares.append(
            least(each + (later < spare), hits) * (is_reached & (later > 0) & (later < among))
        )
    return [least(each + (spare > 0), hits), *shares]


class Strike:
    """The blows of one landing. Making one changes nothing: `harms` works them out."""

    def __init__(
        self,
        scope: Scope,
        firings: Sequence[Firing],
        attacks: Mapping[Key, Attack] = {},
        in_time: Mapping[Key, Value] = {},
    ) -> None:
        self._scope, self._scene, self._wards = scope, scope.scene, wards_in(scope)
        self._attacks, self._blocks = attacks, deeds(firings, "block")
        self._powers: dict[Key, list[Blow]] = {}
        for firing in sorted(firings, key=lambda firing: firing.group.order):
            owner, kinds = firing.group.owner, dict.fromkeys(firing.kinds, 1)
            for share in firing.shares:
                lands = in_time.get(owner, 1) if owner else 1
                if firing.reaches_fallen:
                    lands &= scope.state.fighter(share.recipient).stands
                hits, wounds = (share.amounts.get(deed, 0) * lands for deed in ("hit", "wound"))
                if not (never(hits) and never(wounds)):
                    blow = Blow(owner, firing.group, hits, wounds, kinds)
                    self._powers.setdefault(share.recipient, []).append(blow)

    def harms(self, victims: Iterable[Fighter] | None = None) -> dict[Key, Harm]:
        """What these suffer, or all whom a power wounds; and those who absorb some of that."""
        state = self._scope.state
        victims = (
            [f for f in state.everyone if f.key in self._powers] if victims is None else victims
        )
        harms: dict[Key, Harm] = {}
        blows: dict[Key, list[Blow]] = {}
        amounts: dict[Key, list[Value]] = {}
        for victim in victims:
            key, warded = victim.key, self._wards.cover(victim.key)
            if warded or self._scene.game.mentions.kinds:
                blows[key] = self._blows_on(victim, warded)
                amounts[key] = self._past_defends(victim, blows[key])
            harms[key] = self._summed(victim, blows[key]) if warded else self._plain(victim)
        warded_blows = {key: own for key, own in blows.items() if self._wards.cover(key)}
        passed = self._wards.pass_through(warded_blows, amounts)
        for key, own in blows.items():
            harms[key] = self._warded(harms[key], own, amounts[key], passed.amounts.get(key))
        for key, absorbed in passed.absorbed.items():
            harm = harms.get(key) or self._unharmed(state.fighter(key))
            harms[key] = harm._replace(absorbed=absorbed)
        return harms

    def _unharmed(self, victim: Fighter) -> Harm:
        return Harm(victim, victim.toughness if self._scene.in_turn else 0)

    def _guard(self, victim: Fighter) -> Value:
        return self._scene.readings[victim.key].guard if self._attacks else 0

    def _plain(self, victim: Fighter) -> Harm:
        """Without wards, the blows needn't be told apart, and attacks add up a few at a time."""
        position, aim = victim.position, self._scene.aims[1 - victim.side]
        attacks = [a for key, a in self._attacks.items() if key[0] != victim.side]
        powers, guard = self._powers.get(victim.key, []), self._guard(victim)
        shares = [attack.shares[position] for attack in attacks if attack.shares]
        other_hits = [hits for hits, _ in shares] + [blow.hits for blow in powers]

        def of_attacks(amounts: list[Value]) -> Value:
            return 0 if aim is None or all(map(never, amounts)) else aim.aimed_at(position, amounts)

        if attacks and aim and self._scene.dice.merges and all(map(never, other_hits)):
            guard *= aim.attackers[position] > 0  # The defends of the unattacked don't matter.
        hits = total([of_attacks([attack.hits for attack in attacks]), *other_hits])
        if self._scene.game.rulings.per_attacker:
            past = of_attacks([minus(attack.hits, guard) for attack in attacks])
            past += total(minus(amount, guard) for amount in other_hits)
        else:
            past = minus(hits, guard)
        unblockable = of_attacks([a.wounds for a in attacks]) + total(
            wounds for _, wounds in shares
        )
        return self._harm(victim, hits, past, unblockable, total(blow.wounds for blow in powers))

    def _summed(self, victim: Fighter, blows: Sequence[Blow]) -> Harm:
        hits, guard = total(blow.hits for blow in blows), self._guard(victim)
        past = minus(hits, guard)
        if self._scene.game.rulings.per_attacker:
            past = total(minus(blow.hits, guard) for blow in blows)
        unblockable = total(blow.wounds for blow in blows if blow.group is None)
        return self._harm(
            victim, hits, past, unblockable, total(b.wounds for b in blows if b.group)
        )

    def _harm(
        self, victim: Fighter, hits: Value, past: Value, unblockable: Value, wounds: Value
    ) -> Harm:
        """`past` are the hits that got past its defends."""
        unblocked = minus(past, _sum(self._blocks.get(victim.key, ())))
        through = unblocked + unblockable + wounds
        return Harm(*self._unharmed(victim)[:2], hits, unblocked, unblockable, wounds, through)

    def _blows_on(self, victim: Fighter, warded: bool) -> list[Blow]:
        """Its enemies' blows and then its own side's, each dealer's attack before its powers."""
        aim, blows = self._scene.aims[1 - victim.side], []
        for key, attack in self._attacks.items():
            if aim and key[0] != victim.side:
                at = aim.at(key[1], victim.position)
                hits, wounds = attack.shares[victim.position] if attack.shares else (0, 0)
                hits, wounds = where(at, attack.hits, hits), where(at, attack.wounds, wounds)
                blows.append(Blow(key, None, hits, wounds, attack.kinds))
        blows += self._powers.get(victim.key, ())
        blows.sort(key=lambda b: (b.dealer[0] == victim.side, b.dealer[1]) if b.dealer else (0, 0))
        for k, blow in enumerate(blows) if warded else ():
            lands = minus(victim.stands, self._wards.drop(blow, victim.key))
            blows[k] = blow._replace(hits=blow.hits * lands, wounds=blow.wounds * lands)
        return blows

    def _past_defends(self, victim: Fighter, blows: Sequence[Blow]) -> list[Value]:
        """Each blow's amount, once defends and blocks have cancelled hits in the blows' order."""
        hits, stock = [blow.hits for blow in blows], _sum(self._blocks.get(victim.key, ()))
        if self._scene.game.rulings.per_attacker:
            hits = [minus(amount, self._guard(victim)) for amount in hits]
        else:
            stock += self._guard(victim)
        cancelled = shared_by_blows(stock, hits, blows, self._scope)
        return [minus(h, c) + b.wounds for h, c, b in zip(hits, cancelled, blows, strict=True)]

    def _warded(
        self, harm: Harm, blows: Sequence[Blow], before: Sequence[Value], after: list[Value] | None
    ) -> Harm:
        """`after` has the amounts that the wards left, or is None if the victim has none."""
        amounts = list(zip(blows, before, after or before, strict=True))
        took = {
            kind: any_of(b.kinds[kind] & (left > 0) for b, _, left in amounts if kind in b.kinds)
            for kind in sorted(self._scene.game.mentions.kinds)
        }
        if after is None:
            return harm._replace(took=took)
        attacks = {
            blow.dealer: minus(blow.hits + blow.wounds + left, was)
            for blow, was, left in amounts
            if blow.dealer and blow.group is None
        }
        return harm._replace(took=took, through=total(after), attacks=attacks)


def _sum(found: Iterable[Deed]) -> Value:
    return total(amount for _, amount in found)


def spilled(harms: Mapping[Key, Harm], side: Side) -> dict[Key, Harm]:
    """The wounds beyond what felled their victims go down the line, and each takes all it can."""
    own = [harms[member.key] for member in side]
    room = [minus(harm.stamina, harm.aimed) for harm in own]
    at_most = sum(highest(harm.stamina) for harm in own)
    excess: Value = 0
    for harm in own:
        excess = least(excess + harm.overkill, at_most)
    shares = []
    for space in lined_up(room, side):
        shares.append(least(excess, space))
        excess = minus(excess, space)
    return {
        harm.before.key: harm._replace(spilled=share)
        for harm, share in zip(own, by_position(shares, side), strict=True)
    }
