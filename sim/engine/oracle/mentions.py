"""What a plan's rules ask about, so that a trial keeps track of nothing that no rule will read.

This only looks for words. It never judges whether a rule can act: that is left to the tracer.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from sim.engine.ir.formula import Name
from sim.engine.oracle.plan import Adventure, CombatantPlan, Effect, Power, Status, Tactic, Task
from sim.engine.oracle.vocabulary import CHANGEABLE, COUNTER, GIVER, NAMES, PARTY_COUNTER
from sim.engine.runtime.columns import by_identity

Mention = tuple[str, str]  # a name with its argument, or a key with its value


class Mentions(NamedTuple):
    triggers: frozenset[str] = frozenset()
    kinds: frozenset[str] = frozenset()  # that `took` asks about
    givers: frozenset[str] = frozenset()  # statuses whose giver is asked for
    faces: frozenset[int] = frozenset()  # that some rule tells from their neighbours
    last: frozenset[str] = frozenset()  # the names about the last task or fight
    tags: frozenset[str] = frozenset()  # that `here` asks about
    wards: bool = False
    raises: bool = False  # whether a power can reach the fallen in a turn
    grows: bool = False  # whether a power changes a rating or toughness
    first: bool = False  # whether anyone goes for the first as listed
    fights_left: bool = False
    musters: bool = False  # whether counts or summons decide how many take part in a fight


def mentions_of(plan: Adventure | Task) -> Mentions:
    found = _mentions(plan)

    def arguments(*words: str) -> frozenset[str]:
        return frozenset(argument for word, argument in found if word in words)

    faces = frozenset(map(int, arguments("rolled")))
    return Mentions(
        triggers=arguments("trigger:"),
        kinds=arguments("took"),
        givers=arguments("gave", "has_mine"),
        faces=frozenset(range(1, len(plan.rulings.faces) + 1)) if arguments("matches") else faces,
        last=frozenset(w for w, _ in found if w in NAMES and NAMES[w].only_in == "step"),
        tags=arguments("here"),
        wards=bool(arguments("ward:")),
        raises=("to:", "fallen") in found,
        grows=bool(arguments("add:")),
        first="first" in arguments("pick:"),
        fights_left=bool(arguments("fights_left")),
        musters=bool(arguments("count:")),
    )


def counters_in(parts: Iterable[Any]) -> set[str]:
    """The counters that these parts of a plan read or change."""
    found = (mention for part in parts for mention in _mentions(part))
    return {argument for word, argument in found if word in (COUNTER, PARTY_COUNTER)}


def words_in(parts: Iterable[Any]) -> set[str]:
    """The names and keys that these parts of a plan use."""
    return {word for part in parts for word, _ in _mentions(part)}


def _mentions(part: Any) -> frozenset[Mention]:
    """All that is mentioned anywhere in a part of a plan."""
    if isinstance(part, CombatantPlan | Status):
        return _remembered(part)
    return frozenset(_search(part))


@by_identity
@lru_cache(maxsize=4096)
def _remembered(part: CombatantPlan | Status) -> frozenset[Mention]:
    found = frozenset(_search(part))
    if isinstance(part, Status) and (GIVER, "") in found:
        return found | {("gave", part.name)}
    return found


def _search(part: Any) -> Iterator[Mention]:
    if isinstance(part, tuple):
        yield from _of_one(part)
        for inner in part:
            if isinstance(inner, tuple) and inner:
                yield from _mentions(inner)


def _of_one(part: tuple[Any, ...]) -> Iterator[Mention]:
    match part:
        case Name():
            yield part.word, part.argument
            if part.subject == GIVER:
                yield GIVER, ""
        case Effect():
            if part.ward:
                yield "ward:", ""
            if part.to == GIVER:
                yield GIVER, ""
            if part.in_fights:
                yield "to:", part.to
        case Power():
            yield "trigger:", part.trigger
            yield "pick:", part.pick
            if part.summon:
                yield "count:", ""
            yield from (("rolled", str(face)) for face in part.reroll if isinstance(face, int))
            changed = (name.word for name, _ in part.add + part.set)
            yield from (("add:", word) for word in changed if word in CHANGEABLE)
        case Tactic() | CombatantPlan():
            yield "pick:", "first" if part.dialed_aim else part.target or ""
            if isinstance(part, CombatantPlan) and part.count is not None:
                yield "count:", ""
