"""From groups, powers and statuses to their plans: formulas are parsed, and names looked up."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from sim.engine.ir.formula import Formula, Name, Operation, substitute
from sim.engine.oracle import plan
from sim.engine.oracle.names import COUNTER, PARTY_COUNTER, WITH_AN_ARGUMENT
from sim.engine.oracle.plan import Effect, Face
from sim.errors import quoted, suggestion
from sim.scenario.schema import hints
from sim.scenario.schema.definitions import Rules
from sim.scenario.schema.formulas import BUILT_IN_NAMES, SUBJECTS, WEAPONS, tree
from sim.scenario.schema.groups import Group, Status
from sim.scenario.schema.powers import AMOUNTS, Power, When
from sim.scenario.schema.validation import Steps
from sim.scenario.syntax.formulas import name_text
from sim.scenario.syntax.names import fold, match

_LIST_IT = "a counter must be listed under `counters`, of the adventure or a combatant"


class PlanningError(ValueError):
    """Its arguments are the path of what is at fault, and the cause."""


class CounterNames(NamedTuple):
    of_combatants: tuple[str, ...] = ()
    of_party: tuple[str, ...] = ()


def face_of(symbols: Sequence[str]) -> Face:
    return Face(symbols.count("hit"), symbols.count("defend"), symbols.count("wild"))


class EffectPlanner(NamedTuple):
    """In each method, `at` is the path of what is being planned."""

    rules: Rules
    statuses: Mapping[str, Status]
    status_names: tuple[str, ...]  # those with problems too, in the order of their definitions
    counters: CounterNames

    def group(self, source: str, group: Group, at: Steps) -> Effect:
        face = max([0, *group.faces, *group.reroll])
        if face and face > (sides := len(self.rules.faces)):
            raise PlanningError(at, f"this names face {face}, but the die has {sides} faces")
        numbers = {
            key: self.formula(getattr(group, key) or 0, (*at, key))
            for key in ("bonus_dice", "armor", "threat", "prefer")
        }
        outside = not group.timing.in_fights
        return self.power(source, group, group.trigger, at)._replace(
            task=None if group.when.task is None else fold(group.when.task),
            uses=group.uses,
            per_adventure=group.uses is not None and (outside or group.per == "adventure"),
            wild=group.wild,
            per_turn=group.per_turn,
            faces=tuple((n, face_of(symbols)) for n, symbols in sorted(group.faces.items())),
            reroll=frozenset(group.reroll),
            ignore_wounds=group.ignore_wounds,
            cannot_act=bool(group.cannot_act),
            bonus_dice=numbers["bonus_dice"],
            armor=numbers["armor"],
            threat=numbers["threat"],
            prefer=numbers["prefer"],
        )

    def power(self, source: str, power: Power, trigger: str | None, at: Steps) -> Effect:
        """Without a trigger, only its conditions and recipients."""
        return Effect(
            source=source,
            when=self._when(power.when, (*at, "when"), power.has_owner),
            to=power.to or ("self" if power.has_owner else "side"),
            only=1 if power.only is None else self._part(power, "only", at),
            power=None if trigger is None else self._deeds(power, trigger, at),
        )

    def statuses_given_by(self, effects: Iterable[Effect]) -> tuple[plan.Status, ...]:
        """With all that those statuses can give in turn."""
        found: dict[str, plan.Status] = {}
        waiting = list(effects)
        while waiting:
            power = waiting.pop().power
            for name in power.give if power else ():
                if name not in found and name in self.statuses:
                    found[name] = self._status(name)
                    waiting += found[name].effects
        return tuple(sorted(found.values(), key=lambda status: status.number))

    def formula(self, value: int | str, at: Steps, has_owner: bool = True) -> Formula:
        def looked_up(name: Name) -> Name:
            try:
                return self._name(name, has_owner)
            except ValueError as error:
                cause, hint = error.args
                within = "" if name_text(name) == value else f" in {quoted(value)}"
                raise PlanningError(at, f"{cause}{within}{hint}") from None

        return substitute(tree(value), looked_up)

    def _part(self, power: Power, key: str, at: Steps) -> Formula:
        return self.formula(getattr(power, key), (*at, key), power.has_owner)

    def _status(self, name: str) -> plan.Status:
        status, at = self.statuses[name], ("statuses", name)
        groups = enumerate(status.effects)
        return plan.Status(
            number=self.status_names.index(name),
            name=name,
            effects=tuple(self.group(name, group, (*at, "effects", k)) for k, group in groups),
            turns=status.turns,
            until=self.formula(status.until or 0, (*at, "until")),
            lasts_adventure=status.lasts == "adventure",
        )

    def _when(self, when: When, at: Steps, has_owner: bool) -> Formula:
        """A mapping means the same as a formula that joins its conditions with `and`."""
        parts: list[Formula] = [] if when.weapon is None else [Name("wields", "", when.weapon)]
        for word in ("attacking", "wounded", "first_turn", "outnumbered"):
            if (wanted := getattr(when, word)) is not None:
                parts.append(Name(word) if wanted else Operation("not", (Name(word),)))
        if when.against is not None:
            parts.append(Name("tagged", "target", fold(when.against)))
        if when.formula is not None:
            parts.append(self.formula(when.formula, at, has_owner))
        return reduce(lambda a, b: Operation("and", (a, b)), parts) if parts else 1

    def _deeds(self, power: Power, trigger: str, at: Steps) -> plan.Power:
        additions = []
        for text, amount in (power.add or {}).items():
            here = (*at, "add", text)
            counter = self._counter_to_add_to(text, here, power.has_owner)
            additions.append((counter, self.formula(amount, here, power.has_owner)))
        return plan.Power(
            trigger=trigger,
            amounts=tuple((deed, self._part(power, deed, at)) for deed in power.given(*AMOUNTS)),
            give=tuple(power.give or ()),
            cure=tuple(power.cure or ()),
            add=tuple(additions),
            pick=power.pick or "weakest",
            up_to=None if power.up_to is None else self._part(power, "up_to", at),
            roll=None if power.roll is None else self._part(power, "roll", at),
            repeat=power.repeat or 1,
            even_if_felled=isinstance(power, Group) and bool(power.even_if_felled),
        )

    def _counter_to_add_to(self, text: str, at: Steps, has_owner: bool) -> Name:
        subject, _, word = text.rpartition(".")
        if subject and fold(subject) != "it":
            raise PlanningError(at, "write the counter alone, or it.COUNTER for each recipient's")
        try:
            return self._counter(Name(word, "it" if subject else ""), has_owner, ())
        except ValueError as error:
            raise PlanningError(at, "".join(error.args)) from None

    def _name(self, name: Name, has_owner: bool) -> Name:
        """Raises ValueError with a cause and a hint."""
        subject, word = match(name.subject, SUBJECTS) or "", match(name.word, BUILT_IN_NAMES)
        if word is None:
            return self._counter(name._replace(subject=subject), has_owner, BUILT_IN_NAMES)
        if word not in ("has", "wields"):
            return Name(word, subject, fold(name.argument))
        choices = self.status_names if word == "has" else WEAPONS
        if (argument := match(name.argument, choices)) is None:
            hint = suggestion(name.argument, choices)
            if not hint.endswith("?"):
                hint += f"; for a tag, write tagged({name.argument})"
            raise ValueError(f"unknown status {quoted(name.argument)}", hint)
        return Name(word, subject, argument)

    def _counter(self, name: Name, has_owner: bool, others: Sequence[str]) -> Name:
        written = quoted(name_text(name))
        if counter := match(name.word, self.counters.of_party):
            if name.subject:
                raise ValueError(f"{written} is the party's counter", f"; write {counter} alone")
            return Name(PARTY_COUNTER, "", counter)
        if counter := match(name.word, self.counters.of_combatants):
            if not (has_owner or name.subject):
                raise ValueError(f"{written} is a combatant's counter", ", but this has no owner")
            return Name(COUNTER, name.subject, counter)
        counters = [*self.counters.of_party, *self.counters.of_combatants]
        if not others:
            hint = _nearest(name.word, counters)
            raise ValueError(f"unknown counter {written}", f"; {hint or _LIST_IT}")
        hint = self._instead_of(name) or _nearest(name.word, [*counters, *others])
        as_a_tag = name_text(Name("tagged", name.subject, name.word))
        hint = hint or f"a tag is asked for as {as_a_tag}, and {_LIST_IT}"
        raise ValueError(f"unknown name {written}", f"; {hint}")

    def _instead_of(self, name: Name) -> str | None:
        """For a name that is no misspelling, but another way to put it."""
        if status := match(name.word, self.status_names):
            return f"for the status, write {name_text(Name('has', name.subject, status))}"
        first, _, rest = name.word.partition(" ")
        if rest and (subject := match(first, SUBJECTS)):
            return f"write {subject}.{rest}"
        if rest and (function := match(first, WITH_AN_ARGUMENT)):
            return f"write {name_text(Name(function, name.subject, rest))}"
        return hints.hint_for(name.word, hints.NAMES)


def _nearest(word: str, names: Sequence[str]) -> str | None:
    """Stricter than `suggestion`, since the word may well be a tag or a counter of the user's."""
    folded = {fold(name): name for name in names}
    alike = [key for key in folded if key[0] == fold(word)[0]]
    near = difflib.get_close_matches(fold(word), alike, n=1, cutoff=0.72)
    near += [key for key, name in folded.items() if fold(word) in name.split("_")]
    return f"did you mean {quoted(folded[near[0]])}?" if near else None
