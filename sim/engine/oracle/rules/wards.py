"""Wards: what `immune`, `takes`, `vulnerable` and `resists` do to blows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sim.engine.ir import signed
from sim.engine.ir.formula import names_in
from sim.engine.ir.tracer import Value, any_of, least, minus, never, total, where
from sim.engine.oracle.plan import Effect, Ward
from sim.engine.oracle.rules.events import Event, Warded
from sim.engine.oracle.rules.groups import (
    candidates,
    groups_in,
    is_held,
    is_suitable,
    is_wanted,
    spend,
)
from sim.engine.oracle.rules.order import in_order, is_ahead, shared_out
from sim.engine.oracle.rules.scope import About, Scope
from sim.engine.oracle.rules.state import Fighter, Group, Key
from sim.engine.oracle.vocabulary import NAMES, TRIGGERS


class Blow(NamedTuple):
    """An attack on one enemy, or a power's hits and wounds on one recipient."""

    dealer: Key | None
    group: Group | None  # None for an attack
    hits: Value
    wounds: Value
    kinds: Mapping[str, Value]

    @property
    def source(self) -> Key | None:
        """A step's powers have no source, even if a hero owns them."""
        trigger = self.group.effect.trigger if self.group else None
        return None if trigger and TRIGGERS[trigger].phase == "step" else self.dealer

    def is_of(self, kinds: Sequence[str]) -> Value:
        return any_of(self.kinds.get(kind, 0) for kind in kinds)


def shared_by_blows(
    stock: Value, wants: Sequence[Value], blows: Sequence[Blow], scope: Scope
) -> list[Value]:
    """Hand a stock out to the blows on one victim, which are listed in their order.

    Only the order among the dealers of one side can still depend on a shuffle.
    """

    def comes_first(one: int, other: int) -> Value:
        a, b = blows[one].dealer, blows[other].dealer
        if a is None or b is None or a == b or a[0] != b[0]:
            return int(one < other)
        return is_ahead(scope.state.fighter(a), scope.state.fighter(b))

    return shared_out(stock, wants, comes_first)


class _Cover(NamedTuple):
    """A ward on one victim."""

    group: Group
    ward: Ward
    holds: Value  # whether its owner stands and has it, and its `to` names that victim

    @property
    def name(self) -> tuple[Key | None, str]:
        return self.group.owner, self.group.name

    @property
    def is_limited(self) -> bool:
        effect = self.group.effect
        return self.ward.takes is not None and not (effect.uses is effect.per_turn is None)


class Passed(NamedTuple):
    """What the wards have made of one landing's blows."""

    amounts: dict[Key, list[Value]]  # by victim, for each of its blows
    absorbed: dict[Key, Value]  # by the owner of the ward


def wards_in(scope: Scope) -> "Wards":
    # With a scope of their own, they form no cycle that would keep a whole trace for the GC.
    scope.wards = scope.wards or Wards(Scope(scope.scene, scope.state))
    return scope.wards


class Wards:
    """All the wards in force at one moment."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._events = scope, scope.scene.events
        self._covers: dict[Key, list[_Cover]] = {}
        has_any = scope.scene.game.mentions.wards
        for group in groups_in(scope, lambda effect: effect.ward) if has_any else ():
            assert group.owner and group.effect.ward
            held = is_held(group, scope) & scope.state.fighter(group.owner).stands
            for victim, flag in () if never(held) else candidates(group, scope):
                cover = _Cover(group, group.effect.ward, held & flag)
                self._covers.setdefault(victim.key, []).append(cover)

    def cover(self, victim: Key) -> bool:
        """Whether any ward might act on the blows on this victim."""
        wards = (cover.ward for cover in self._covers.get(victim, ()))
        return any(w.takes is not None or any(w._replace(immune_statuses=())) for w in wards)

    def keep_off(self, status: str, victim: Key, offered: Value) -> Value:
        """Whether the victim is immune to a status."""
        immune: Value = 0
        for cover in self._covers.get(victim, ()):
            if status in cover.ward.immune_statuses and not _asks_about_blows(cover.group.effect):
                acts = self._acts(cover, victim)
                self._events.append(Warded(cover.group, acts & offered, victim, None))
                immune |= acts
        return immune

    def drop(self, blow: Blow, victim: Key) -> Value:
        """Whether the victim is immune to a blow."""
        dropped: Value = 0
        for cover in self._covers[victim]:
            named = 1 if cover.ward.immune_to_all else blow.is_of(cover.ward.immune)
            if not never(named):
                acts, size = named & self._acts(cover, victim, blow), blow.hits + blow.wounds
                self._events.append(Warded(cover.group, acts & (size > 0), victim, blow, size))
                dropped |= acts
        return dropped

    def pass_through(
        self, blows: Mapping[Key, Sequence[Blow]], amounts: Mapping[Key, Sequence[Value]]
    ) -> Passed:
        """Take each victim's amounts through `takes`, `vulnerable` and `resists`."""
        passed, state = Passed({}, {}), self._scope.state
        limited = [c.name for victim in blows for c in self._covers[victim] if c.is_limited]
        shared = {name for name in limited if limited.count(name) > 1}
        rivals = [key for key in blows if any(c.name in shared for c in self._covers[key])]
        others = [(state.fighter(key), 1) for key in blows if key not in rivals]
        for victim, now in [*others, *in_order(map(state.fighter, rivals))]:
            key = victim.key
            after = self._takes(victim, blows[key], amounts[key], now, passed.absorbed)
            so_far = passed.amounts.get(key, after)
            passed.amounts[key] = [where(now, a, b) for a, b in zip(after, so_far, strict=True)]
        for key, taken in passed.amounts.items():
            taken[:] = (self._scaled(key, *pair) for pair in zip(blows[key], taken, strict=True))
        return passed

    def _takes(
        self,
        victim: Fighter,
        blows: Sequence[Blow],
        amounts: Sequence[Value],
        now: Value,
        absorbed: dict[Key, Value],
    ) -> list[Value]:
        """The victim's own wards act first, and then those of the others in their order."""
        covers = [cover for cover in self._covers[victim.key] if cover.ward.takes is not None]
        others = dict.fromkeys(cover.group.owner for cover in covers)
        fighters = [self._scope.state.fighter(key) for key in others if key and key != victim.key]
        after = list(amounts)
        for owner, its_turn in [(victim, 1), *in_order(fighters)]:
            for cover in (cover for cover in covers if cover.group.owner == owner.key):
                before = after
                after = self._one_takes(cover, victim.key, blows, before, now & its_turn)
                if cover.ward.absorbs:
                    taken = map(minus, before, after)
                    absorbed[owner.key] = _sum([absorbed.get(owner.key, 0), *taken])
        return after

    def _one_takes(
        self,
        cover: _Cover,
        victim: Key,
        blows: Sequence[Blow],
        amounts: Sequence[Value],
        now: Value,
    ) -> list[Value]:
        scope, scene, group = self._scope, self._scope.scene, cover.group
        assert cover.ward.takes is not None and group.owner
        wanted, changes = [], []
        for blow, amount in zip(blows, amounts, strict=True):
            acts = (amount > 0) & self._acts(cover, victim, blow, amount)
            about = self._about(cover, victim, blow, amount)
            wanted.append(amount if never(acts) else scope.amount(cover.ward.takes, about))
            changes.append(acts & now & (wanted[-1] != amount))
        if cover.is_limited:
            used = scene.warded.get(cover.name, 0)
            left: Value = len(blows)
            if group.effect.uses is not None:
                left = least(left, scene.state.fighter(group.owner).uses.get(group.slot, 0))
            if group.effect.per_turn is not None:
                left = least(left, minus(group.effect.per_turn, used))
            changes = shared_by_blows(left, changes, blows, scope)
            scene.warded[cover.name] = used + total(changes)
            spend(scene, [(group, total(changes))])
        told: list[Event] = [
            Warded(group, change, victim, blow, amount, new)
            for blow, amount, new, change in zip(blows, amounts, wanted, changes, strict=True)
        ]
        self._events += told
        return list(map(where, changes, wanted, amounts))

    def _scaled(self, victim: Key, blow: Blow, amount: Value) -> Value:
        """Twice as much if it is vulnerable, and then half if it resists. Each acts only once."""
        for key in ("vulnerable", "resists"):
            found: Value = 0
            changed: Value | None = None
            for cover in self._covers[victim]:
                if not never(named := blow.is_of(getattr(cover.ward, key))):
                    acts = minus(named & self._acts(cover, victim, blow, amount), found)
                    changed = amount // 2 if key == "resists" else _sum([amount, amount])
                    told = acts & (amount > 0)
                    self._events.append(Warded(cover.group, told, victim, blow, amount, changed))
                    found |= acts
            amount = amount if changed is None else where(found, changed, amount)
        return amount

    def _acts(
        self, cover: _Cover, victim: Key, blow: Blow | None = None, amount: Value = 0
    ) -> Value:
        if blow and blow.source == victim and not blow.kinds:  # A price in blood is always paid.
            return 0
        about = self._about(cover, victim, blow, amount)
        wanted = cover.holds & is_wanted(cover.group, self._scope, about)
        return 0 if never(wanted) else wanted & is_suitable(cover.group, self._scope, about)

    def _about(self, cover: _Cover, victim: Key, blow: Blow | None, amount: Value) -> About:
        source, kinds = (blow.source, blow.kinds) if blow else (None, {})
        return About(cover.group, victim, given={"amount": amount}, source=source, kinds=kinds)


def _sum(values: Sequence[Value]) -> Value:
    return signed.at_least_zero(signed.total(values))


def _asks_about_blows(effect: Effect) -> bool:
    formulas = (effect.when, effect.only, effect.use_when, effect.use_on)
    names = (name for formula in formulas for name in names_in(formula))
    return any(n.subject == "source" or NAMES[n.word].only_in in ("ward", "amount") for n in names)
