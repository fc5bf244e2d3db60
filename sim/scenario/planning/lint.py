"""Warnings about input that is valid, but can never act or is seldom what its writer meant."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from sim.engine.ir.formula import Name
from sim.engine.oracle.plan import Adventure, CombatantPlan, Effect, Task, statuses_in, walk
from sim.engine.oracle.vocabulary import GIVER, NAMES
from sim.engine.plans import Plan
from sim.errors import quoted
from sim.scenario.loading.axes import SweptPath
from sim.scenario.loading.paths import Change
from sim.scenario.loading.resolving import Scenario
from sim.scenario.planning.checking import pairs_in
from sim.scenario.planning.combatants import specialties_of
from sim.scenario.planning.effects import folded, names_within, with_summoned
from sim.scenario.planning.idle import idle_warnings
from sim.scenario.planning.slips import slips_in_groups, slips_in_steps
from sim.scenario.syntax.names import fold, match
from sim.scenario.syntax.yaml_tree import written

_NEARLY = 0.8  # A library may ask about tags that nobody has yet, so only near misses are named.
_FEW_PAIRS = 600  # of combatants in all the fights. With more, a second trace takes seconds.


def warnings_about(scenario: Scenario, plan: Plan, traced: bool | None = None) -> list[str]:
    """The warnings about one cell. Some need it `traced`, which by default it is if it is small."""
    if not isinstance(plan, Adventure | Task):
        return []
    if traced is None:
        traced = isinstance(plan, Task) or pairs_in(plan) <= _FEW_PAIRS
    found = list(idle_warnings(scenario, plan, traced))
    if isinstance(plan, Adventure):
        found += _Lint(scenario, plan).warnings()
    return list(dict.fromkeys(found))


def warnings_about_changes(set: Sequence[Change], columns: Sequence[SweptPath]) -> Iterator[str]:
    """Say how --set and the sweep combine, where one changes a part of the other's setting."""
    for swept in (column.path for column in columns):
        in_the_file = swept.place is None or swept.place.file != "--sweep"
        for path, value in set:
            setting = f"--set {path.text}={written(value)}"
            if path.lies_within(swept):
                yield f"{setting} also applies within every swept value of {swept.text}."
            elif swept.lies_within(path) and in_the_file:
                yield f"The file's sweep of {swept.text} still applies within {setting}."


class _Lint:
    """Looks for likely mistakes in the wording of what takes part in a plan."""

    def __init__(self, scenario: Scenario, plan: Adventure) -> None:
        self.scenario, self.plan, self.statuses = scenario, plan, statuses_in(plan)
        self.everybody = list({who.name: who for who in plan.combatants}.values())
        self.groups: dict[str, list[Effect]] = {}  # by what a warning calls them
        for who in self.everybody:
            own: dict[str, list[Effect]] = {}
            for effect in who.effects:
                what = who.name if effect.innate else f"the specialty {quoted(effect.source)}"
                own.setdefault(what, []).append(effect)
            self.groups |= own
        for name, status in self.statuses.items():
            self.groups[f"the status {quoted(name)}"] = list(status.effects)
        for effect in plan.effects:
            what = f"the power {quoted(effect.source)}" if effect in plan.powers else effect.source
            self.groups.setdefault(what, []).append(effect)

    def warnings(self) -> Iterator[str]:
        for what, effects in self.groups.items():
            slips, names = _read_through(tuple(effects))
            found = list(slips)
            for effect in (each for first in effects for each in first.with_followers()):
                found += self._of_the_ward(effect)
            found += self._of_the_names(names)
            yield from (f"In {what}, {mistake}." for mistake in found)
        of_powers = set(names_within(tuple(self.plan.effects)))
        of_steps = (name for name in names_within(self.plan.steps) if name not in of_powers)
        for mistake in (*self._of_the_names(of_steps), *self._of_the_fights()):
            yield f"In this {self.scenario.kind}, {mistake}."
        yield from slips_in_steps(self.plan)
        for name, status in self.statuses.items():
            if isinstance(status.until, int) and status.until > 1:
                slip = f"`until` is a condition, which holds at once; write `turns: {status.until}`"
                yield f"In the status {quoted(name)}, {slip}."
        for who in self.everybody:
            yield from self._of_the_immunities(who)

    def _of_the_fights(self) -> Iterator[str]:
        """A tag that decides a fight is no library's spare, so somebody must have it."""
        effects = with_summoned(effect for effects in self.groups.values() for effect in effects)
        summoned = [who for e in effects if e.power for who, _ in e.power.summon]
        tags = {tag for who in (*self.everybody, *summoned) for tag in who.tags}
        for fight in self.plan.fights:
            for name in names_within((fight.win_when, fight.lose_when)):
                if name.word == "tagged" and name.argument not in tags:
                    yield (
                        f"nobody here has the tag {quoted(name.argument)}, on which a fight's end "
                        f"depends; give somebody `tags: {name.argument}`"
                    )
        powers = (each.power for first in self.plan.effects for each in first.with_followers())
        given = {name for power in powers if power for name in power.give}
        given.update(name for fight in self.plan.fights for side in fight.under for name in side)
        for status in sorted(given):
            if any(
                n.subject == GIVER or n.word == "gave" for n in names_within(self.statuses[status])
            ):
                yield f"the status {quoted(status)} asks who gave it, but from a room has no giver"

    def _of_the_names(self, names: Iterable[Name]) -> Iterator[str]:
        for name in dict.fromkeys(names):
            if name.word == "tagged":
                yield from self._of_a_tag(name.argument)
            elif name.word == "here":
                tags = {tag for _, step in walk(self.plan.steps) for tag in step.header.tags}
                if name.argument not in tags and (near := _nearly(name.argument, tags)):
                    tag = quoted(name.argument)
                    yield f"no step has the tag {tag}, which is nearly {quoted(near)}"
            elif NAMES[name.word].argument == "kind":
                yield from self._of_a_kind(name.argument)

    def _of_a_tag(self, tag: str) -> Iterator[str]:
        tags = {fold(tag): tag for who in self.scenario.combatants.values() for tag in who.tags}
        if tag in tags:
            return
        if status := match(tag, self.scenario.statuses):
            yield f"nobody has the tag {quoted(tag)}; for the status, write has({status})"
        elif near := _nearly(tag, tags):
            yield f"nobody has the tag {quoted(tag)}, which is nearly {quoted(tags[near])}"

    def _of_the_ward(self, effect: Effect) -> Iterator[str]:
        if ward := effect.ward:
            statuses = folded(ward.immune_statuses)
            kinds = [k for k in ward.immune if k not in statuses and not self._status_like(k)]
            for kind in dict.fromkeys([*kinds, *ward.resists, *ward.vulnerable]):
                yield from self._of_a_kind(kind)
            asked = names_within((effect.when, effect.only))
            if statuses and any(n.word == "deals" or n.subject == "source" for n in asked):
                yield "`immune` can't keep off a status, because its condition asks about a blow"

    def _of_a_kind(self, kind: str) -> Iterator[str]:
        if kind in (dealt := self._kinds_in_the_file()):
            return
        hint = f"give some combatant or power `deals: {kind}`"
        if near := _nearly(kind, dealt, 0.7):
            hint = f"the nearest kind is {quoted(near)}"
        elif status := match(kind, self.scenario.statuses):
            hint = f"{status} is a status, which only `immune` and has({status}) can name"
        elif kind in ("heavy", "ranged", "normal", "favorite"):
            hint = f"a weapon is no kind of blow; for that, write `when: source.wields({kind})`"
        yield f"nothing deals {quoted(kind)}; {hint}"

    def _kinds_in_the_file(self) -> set[str]:
        """Those of this plan, and those of the combatants who stay out of it."""
        effects = with_summoned(effect for effects in self.groups.values() for effect in effects)
        kinds = {k for e in effects for k in (*e.deals, *(e.power.deals if e.power else ()))}
        for who in self.scenario.combatants.values():
            groups = (g for name in specialties_of(who) for g in self.scenario.specialties[name])
            kinds.update(folded(who.deals), *(folded(group.deals) for group in groups))
        return kinds | {"attack"}

    def _status_like(self, word: str) -> str | None:
        """A status in play whose name is another form of this word, as poisoned is of poison."""
        for name in self.statuses:
            if fold(name) != word and (
                fold(name).startswith(word.removesuffix("e")) or _nearly(word, [fold(name)])
            ):
                return name
        return None

    def _of_the_immunities(self, who: CombatantPlan) -> Iterator[str]:
        wards = [effect.ward for effect in who.effects if effect.ward]
        statuses = {name for ward in wards for name in ward.immune_statuses}
        for kind in (kind for ward in wards for kind in ward.immune if not match(kind, statuses)):
            if (status := self._status_like(kind)) and status not in statuses:
                yield (
                    f"{who.name} is immune to {kind}, a kind of blow, but can still be given the "
                    f"status {quoted(status)}; for both, write `immune: [{kind}, {status}]`."
                )


@lru_cache(maxsize=1024)
def _read_through(effects: tuple[Effect, ...]) -> tuple[list[str], list[Name]]:
    """The slips and the names of some groups. The cells of a sweep have most groups in common."""
    return list(slips_in_groups(effects)), list(dict.fromkeys(names_within(effects)))


def _nearly(word: str, known: Iterable[str], likeness: float = _NEARLY) -> str | None:
    return next(iter(difflib.get_close_matches(word, sorted(known), n=1, cutoff=likeness)), None)
