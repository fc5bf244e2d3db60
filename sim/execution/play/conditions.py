"""The conditions that a search tries for a `use_when`, a `use_on` or a fork.

A condition is one or two *tests*, such as `foe_dice >= 9`. A test is kept as the text that a file
would have, so what is played is what is printed. It is read by the same code as a file's formulas,
which refuses whatever the players can't know at that moment.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

from sim.engine.ir.formula import Formula, Name, Operation, names_in, substitute
from sim.engine.oracle.plan import MOST_COUNT, CombatantPlan, Effect
from sim.engine.oracle.vocabulary import COUNTER, PARTY_COUNTER, RECIPIENTS, TRIGGERS, Moment
from sim.scenario.schema.meanings import Glossary
from sim.scenario.schema.sites import Site

LAST_FIGHT = "fights_left == 0"
_THRESHOLD = "threshold_being_tried"  # stands for a test's number while its text is read
_MOST_THRESHOLDS = 32  # of one test, to start from. A search then tries their neighbours.


class Test(NamedTuple):
    text: str  # with {n} for its number, if it has one
    words: str  # the same for a reader; {dice} is the number with its noun, and so on
    numbers: Sequence[int]
    formula: Formula = 0

    @property
    def top(self) -> int:
        """The most that its number can be. It is coarse, so that plans share programs."""
        return 100 if max(self.numbers) <= 100 else MOST_COUNT

    def at(self, number: Formula) -> Formula:
        def replace(name: Name) -> Formula:
            if name.argument == _THRESHOLD:
                return number
            inner = name.inner
            return name if inner is None else name._replace(inner=substitute(inner, replace))

        return substitute(self.formula, replace)


class Condition(NamedTuple):
    """Up to two parts, joined by `and` or by `or`. With no parts, it always holds."""

    written: bool = False  # whether what the file says is one of its parts
    tests: tuple[tuple[int, int], ...] = ()  # each test's index, and its number
    either: bool = False  # It has two parts, and one is enough.
    never: bool = False

    @property
    def parts(self) -> int:
        return self.written + len(self.tests)


AS_WRITTEN, ALWAYS, NEVER = Condition(written=True), Condition(), Condition(never=True)


def joined(operator: str, parts: Iterable[Formula], otherwise: int) -> Formula:
    listed = list(parts)
    return reduce(lambda a, b: Operation(operator, (a, b)), listed) if listed else otherwise


def names_target(formula: Formula) -> bool:
    return any(name.subject == "target" for name in names_in(formula))


class Table(NamedTuple):
    """How large things get, as one side sees them. It sets the range of each test."""

    ours: Sequence[Sequence[CombatantPlan]]  # by fight
    theirs: Sequence[Sequence[CombatantPlan]]
    our_dice: str  # the name for all the dice of this side
    fights: int  # the most between two refreshes
    counters: dict[str, int]  # the party's, and what they start at
    redefined: Collection[str]  # built-in names that mean something else in this file
    has_days: bool  # whether some rest is a `refresh`
    tags: Sequence[str]  # of the steps

    @property
    def their_dice(self) -> str:
        return "foe_dice" if self.our_dice == "hero_dice" else "hero_dice"

    def usable(self, tests: Iterable[Test]) -> list[Test]:
        """The tests that use no name to which the file gives another meaning."""
        taken = set(self.redefined)
        return [test for test in tests if taken.isdisjoint(re.findall(r"\w+", test.text))]


def _up_to(first: int, last: int) -> Sequence[int]:
    return range(first, min(last, MOST_COUNT) + 1, max((last - first) // _MOST_THRESHOLDS + 1, 1))


def _all_dice(sides: Sequence[Sequence[CombatantPlan]]) -> int:
    return max((sum(who.rating for who in side) for side in sides), default=0)


def _largest(sides: Sequence[Sequence[CombatantPlan]]) -> int:
    return max((who.rating for side in sides for who in side), default=0)


def _armors(sides: Sequence[Sequence[CombatantPlan]]) -> list[int]:
    return sorted({who.armor for side in sides for who in side})


def tests_for_when(effect: Effect, owners: Sequence[CombatantPlan], table: Table) -> list[Test]:
    """Of tests that play alike, the search keeps the first, so the plainest come first."""
    rating, tests = _largest([owners]), list[Test]()
    if effect.uses is None or effect.per != "fight":
        tests += _of_the_day(table, has_spare=(effect.uses or 0) > 1)
    if effect.per == "campaign" and table.has_days:  # `fights_left` can't tell the days apart.
        tests += [Test(f"here({t})", _plain(f"the step is tagged {t}"), [0]) for t in table.tags]
    if effect.in_fights:
        tests += _of_the_fight(table, effect, rating)
    tests += [
        Test("rating - dice >= {n}", "it has lost {dice} or more", _up_to(1, rating - 1)),
        Test("dice >= {n}", "it has {dice} or more", _up_to(2, rating * effect.in_fights)),
        _weak_side(table),
    ]
    for status in effect.power.give if effect.power and effect.to == "self" else ():
        tests.append(Test(f"not has({status})", _plain(f"it is not {status} already"), [0]))
    tests = table.usable(tests)
    for name, amount in effect.power.add if effect.power else ():
        if name.word in (COUNTER, PARTY_COUNTER) and not name.subject:
            starts = (dict(who.counters).get(name.argument, 0) for who in owners)
            stock = max([table.counters.get(name.argument, 0), *starts])
            tests.append(_stock(name.argument, stock, amount if isinstance(amount, int) else 1))
    return _known(tests, effect, owners, table, has_it=False)


def tests_for_whom(effect: Effect, owners: Sequence[CombatantPlan], table: Table) -> list[Test]:
    power = effect.power
    is_enemy = effect.to in RECIPIENTS and "enemy" in RECIPIENTS[effect.to].sides
    if effect.to == "self":
        return []
    sides = table.theirs if is_enemy else table.ours
    rating, armors = _largest(sides), _armors(sides)
    tests = [
        Test("it.rating - it.dice >= {n}", "has lost {dice} or more", _up_to(1, rating - 1)),
        Test("it.dice >= {n}", "has {dice} or more", _up_to(2, rating)),
        Test("it.dice <= {n}", "has {dice} or fewer", _up_to(1, rating - 1)),
        Test("it.base_armor >= {n}", "has armor of {n} or more", armors[1:]),
        Test("it.base_armor <= {n}", "has armor of {n} or less", armors[:-1]),
        Test("it.attackers >= {n}", "has {attackers} or more", _up_to(1, 2)),
        Test("it.incoming >= {n}", "faces {hits} or more", _up_to(1, 3)),
    ]
    for status in power.give if power else ():
        tests.append(Test(f"not it.has({status})", _plain(f"is not {status} already"), [0]))
    for status in power.cure if power else ():
        tests.append(Test(f"it.has({status})", _plain(f"is {status}"), [0]))
    return _known(table.usable(tests), effect, owners, table, has_it=True)


def tests_for_fork(table: Table) -> list[Test]:
    size, dice = max(map(len, table.ours), default=0), _all_dice(table.ours)
    tests = [
        _weak_side(table),
        Test("hero_dice >= {n}", "the heroes have {dice} or more", _up_to(2, dice)),
        Test("heroes <= {n}", "at most {n} of the heroes stand", _up_to(1, size - 1)),
        Test("heroes >= {n}", "at least {n} of the heroes stand", _up_to(2, size)),
        *_of_the_day(table, has_spare=False),
        Test("won", "the last fight or task was won", [0]),
        Test("not won", "the last fight or task was lost", [0]),
    ]
    tests = table.usable(tests)
    for name, start in table.counters.items():
        more = _stock(name, start, 1)
        tests += [more, Test(f"{name} < {{n}}", _plain(name) + " is below {n}", more.numbers)]
    site = Site(has_owner=False, within=("step",))
    return _read_all(tests, site, (), tuple(table.counters), ())


def _of_the_day(table: Table, has_spare: bool) -> Iterator[Test]:
    if table.fights < 2:
        return
    follow = "can follow that day" if table.has_days else "can follow"
    yield Test(LAST_FIGHT, f"no more fights {follow}", [0])
    later = _up_to(1, table.fights - 1)
    yield Test("fights_left <= {n}", "at most {fights} " + follow, later[:-1])
    yield Test("fights_left == {n}", "just {fights} " + follow, later)
    if has_spare:
        yield Test("uses_left > fights_left", "a use is left for each fight to come", [0])


def _of_the_fight(table: Table, effect: Effect, rating: int) -> Iterator[Test]:
    theirs, dice = table.theirs, table.their_dice
    size, largest, armors = max(map(len, theirs), default=0), _largest(theirs), _armors(theirs)
    yield Test("enemies >= {n}", "at least {n} enemies stand", _up_to(2, size))
    yield Test("enemies <= {n}", "at most {n} of the enemy stand", _up_to(1, size - 1))
    all_dice = _up_to(1, _all_dice(theirs))
    yield Test(dice + " >= {n}", "the enemy has {dice} or more in all", all_dice[1:])
    yield Test(dice + " <= {n}", "the enemy has {dice} or fewer in all", all_dice[:-1])
    if size > 1:
        big = "count(enemies, it.dice >= {n}) > 0"
        yield Test(big, "some enemy has {dice} or more", _up_to(2, largest))
        yield Test("target.dice >= {n}", "its target has {dice} or more", _up_to(2, largest))
        yield Test("target.dice <= {n}", "its target has {dice} or fewer", _up_to(1, largest - 1))
    yield Test("target.base_armor >= {n}", "its target has armor of {n} or more", armors[1:])
    yield Test("target.base_armor <= {n}", "its target has armor of {n} or less", armors[:-1])
    yield Test("turn >= {n}", "turn {n} has come", _up_to(2, 4))
    yield Test("turn <= {n}", "it is turn {n} or earlier", _up_to(1, 2))
    yield Test("attacking", "it attacks", [0])
    yield Test("attackers >= {n}", "it has {attackers} or more", _up_to(1, min(size, 3)))
    yield Test("hits <= {n}", "it has rolled {hits} or fewer", _up_to(0, rating - 1))
    yield Test("hits >= {n}", "it has rolled {hits} or more", _up_to(1, rating))
    yield Test("incoming >= {n}", "it faces {hits} or more", _up_to(1, largest))
    yield Test("wounds_taken >= {n}", "it has just taken {wounds} or more", _up_to(1, 2))
    yield Test("amount >= {n}", "the blow is of {wounds} or more", _up_to(2, largest))
    if effect.to == "self":
        yield Test("amount >= dice", "the blow would fell it", [0])


def _weak_side(table: Table) -> Test:
    numbers = _up_to(1, _all_dice(table.ours) - 1)
    is_alone = max(map(len, table.ours), default=0) < 2
    words = "it has {dice} or fewer" if is_alone else "the side is down to {dice} or fewer"
    return Test(table.our_dice + " <= {n}", words, numbers)


def _stock(counter: str, start: int, change: int) -> Test:
    """What a counter can come to isn't known, so its thresholds rise ever faster."""
    step = max(abs(change), 1)
    few = {step * times for times in (1, 2, 3, 4, 6, 10)} | set(_up_to(1, start)[::4])
    numbers = sorted(n for n in few | {start or 1, 20, 50, 100} if n <= MOST_COUNT)
    return Test(counter + " >= {n}", _plain(counter) + " is {n} or more", numbers)


def _plain(words: str) -> str:
    """Users' text, made safe for `str.format`."""
    return words.replace("{", "{{").replace("}", "}}")


def _known(
    tests: Iterable[Test],
    effect: Effect,
    owners: Sequence[CombatantPlan],
    table: Table,
    has_it: bool,
) -> list[Test]:
    """The tests that can be asked at the moment when the group is judged."""
    within = ("uses",) * (effect.uses is not None)
    if effect.power:
        moment = TRIGGERS[effect.power.trigger].judged
    elif effect.ward:
        # A test about a blow would keep a ward from stopping statuses, even while it is off.
        asks = not (effect.ward.immune or effect.ward.immune_to_all)
        moment, within = Moment.START, within + ("ward", "amount") * asks
    else:
        moment = Moment.START if effect.is_early else Moment.AIMED
    power = effect.power
    own = tuple(name.argument for name, _ in (power.add if power else ()) if name.word == COUNTER)
    site = Site(moment, has_owner=bool(owners), has_it=has_it, within=within)
    statuses = power.give + power.cure if power else ()
    return _read_all(tests, site, own, tuple(table.counters), statuses)


def _read_all(tests: Iterable[Test], site: Site, *names: tuple[str, ...]) -> list[Test]:
    read = ((test, _read(test.text, site, *names)) for test in tests if test.numbers)
    return [test._replace(formula=formula) for test, formula in read if formula is not None]


@lru_cache(maxsize=4096)
def _read(
    text: str,
    site: Site,
    counters: tuple[str, ...],
    party_counters: tuple[str, ...],
    statuses: tuple[str, ...],
) -> Formula | None:
    glossary = Glossary({}, (), counters, (*party_counters, _THRESHOLD), statuses, party_size=int)
    try:
        return glossary.look_up(text.replace("{n}", _THRESHOLD), site)
    except ValueError:
        return None
