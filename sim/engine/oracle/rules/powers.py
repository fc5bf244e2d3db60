"""Working out a power that has fired: its roll, whom it picks, and how much it does to each."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sim.engine.ir import signed
from sim.engine.ir.formula import Name
from sim.engine.ir.signed import Number
from sim.engine.ir.tracer import Value, highest, never
from sim.engine.oracle.names import PARTY_COUNTER
from sim.engine.oracle.plan import FOES, Power, Rulings
from sim.engine.oracle.rules.dice import Dice, Occasion, Stream
from sim.engine.oracle.rules.groups import Activity, Group
from sim.engine.oracle.rules.order import first_in_line, places_in_line, sort_keys
from sim.engine.oracle.rules.rolling import add_up, check_pool, face_runs
from sim.engine.oracle.rules.scope import About, Scope
from sim.engine.oracle.rules.state import Key

_PARTY: Key = (FOES, 0)  # Whose dice the party's own powers roll: there are no foes at the time.


class Share(NamedTuple):
    """What a power does to one recipient. Its amounts are 0 where that one isn't chosen."""

    recipient: Key
    chosen: Value
    amounts: Mapping[str, Value]  # by deed


class Addition(NamedTuple):
    holder: Key | None  # None for the party's own counters
    counter: str
    amount: Number


class Firing(NamedTuple):
    group: Group
    power: Power
    fires: Value
    stream: Stream  # of its roll
    roll_hits: Value
    shares: list[Share]
    additions: list[Addition]


class Caster(NamedTuple):
    """Works out the powers of one moment, which all see the same state."""

    scope: Scope
    rulings: Rulings
    dice: Dice
    occasion: Occasion = Occasion()

    def work_out(self, fired: Activity, wilds_used: Value = 0) -> Firing:
        group, power = fired.group, fired.group.effect.power
        assert power is not None
        stream = Stream(group.owner or _PARTY, occasion=self.occasion._replace(power=group.number))
        known = {"wilds_used": wilds_used}
        about = About(group.effect, group.owner, None, known)
        known["roll_hits"] = self._roll(power, fired.active, stream, about)
        shares = [
            Share(key, chosen, self._amounts(power, chosen, about._replace(it=key)))
            for key, chosen in self._chosen(power, fired, about)
            if not never(chosen)
        ]
        additions = list(self._additions(power, fired.active, shares, about))
        return Firing(group, power, fired.active, stream, known["roll_hits"], shares, additions)

    def work_out_all(self, activities: Iterable[Activity]) -> list[Firing]:
        return [self.work_out(fired) for fired in activities if not never(fired.active)]

    def _roll(self, power: Power, fires: Value, stream: Stream, about: About) -> Value:
        if power.roll is None:
            return 0
        pool, faces = self.scope.amount(power.roll, about) * fires, self.rulings.faces
        assert about.effect is not None
        check_pool(pool, about.effect)
        runs = face_runs(tuple(face._replace(defends=0, wilds=0) for face in faces))
        counts = self.dice.roll(stream, 0, pool, runs)
        return add_up(counts, [faces[run.start - 1].hits for run in runs], pool)

    def _chosen(self, power: Power, fired: Activity, about: About) -> list[tuple[Key, Value]]:
        """The first `up_to` of its line of recipients."""
        members = [fighter for fighter, _ in fired.recipients]
        flags, fires = [flag for _, flag in fired.recipients], fired.active
        if power.up_to is not None:
            up_to, keys = self.scope.amount(power.up_to, about), sort_keys(power.pick, members)
            if highest(up_to) <= 1:
                flags, fires = first_in_line(keys, flags, members), fires & up_to
            else:
                places = places_in_line(keys, flags, members)
                flags = [f & (place <= up_to) for f, place in zip(flags, places, strict=True)]
        return [(who.key, flag & fires) for who, flag in zip(members, flags, strict=True)]

    def _amounts(self, power: Power, chosen: Value, about: About) -> dict[str, Value]:
        return {deed: self.scope.amount(amount, about) * chosen for deed, amount in power.amounts}

    def _additions(
        self, power: Power, fires: Value, shares: list[Share], about: About
    ) -> Iterator[Addition]:
        for counter, amount in power.add:
            for holder, flag in _holders(counter, fires, shares, about.owner):
                number = self.scope.number(amount, about._replace(it=holder))
                yield Addition(holder, counter.argument, signed.only_if(flag, number))


def _holders(
    counter: Name, fires: Value, shares: list[Share], owner: Key | None
) -> list[tuple[Key | None, Value]]:
    """Whose counter an `add` changes: that of each recipient chosen, or else one, once a firing."""
    if counter.subject == "it":
        return [(share.recipient, share.chosen) for share in shares]
    return [(None if counter.word == PARTY_COUNTER else owner, fires)]


class Deed(NamedTuple):
    firing: Firing
    amount: Value


def deeds(firings: Iterable[Firing], deed: str) -> dict[Key, list[Deed]]:
    """All the deeds of one kind, by recipient."""
    found: dict[Key, list[Deed]] = {}
    for firing in firings:
        for share in firing.shares:
            if not never(amount := share.amounts.get(deed, 0)):
                found.setdefault(share.recipient, []).append(Deed(firing, amount))
    return found
