"""What each name in an Oracle formula means: a definition, a counter or a word of the vocabulary.

Every formula is looked up twice. Validation does it for all definitions, used or not, and lets
unknown names pass, since a library may name a counter that only some scenarios have. Planning does
it again for those in play, and then every name must be known.
"""

import difflib
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from sim.engine.ir.formula import Formula, Name, Operation, evaluate, names_in
from sim.engine.oracle import vocabulary as words
from sim.engine.oracle.vocabulary import EACH, NAMES, SUBJECTS
from sim.errors import quoted, suggestion
from sim.scenario.schema import hints
from sim.scenario.schema.sites import Site, misuse
from sim.scenario.syntax import limits
from sim.scenario.syntax.formulas import PLAIN_DICE, applied, name_text, parse_formula
from sim.scenario.syntax.names import fold, match

WEAPONS = ("normal", "heavy", "ranged", "favorite")
# Each built-in name as a file spells it, with the words of the vocabulary that are spelled so.
BUILT_IN_NAMES: dict[str, list[str]] = {}
for _word, _entry in NAMES.items():
    if _entry.written != "":
        BUILT_IN_NAMES.setdefault(_entry.written or _word, []).append(_word)
FUNCTIONS = [word for word, entry in NAMES.items() if entry.argument]
_OF_KINDS = [word for word, entry in NAMES.items() if entry.argument == "kind"]

LIST_IT = "a counter must be listed under `counters`, of the adventure or a combatant"
_EXAMPLES = {
    "tag": "undead",
    "status": "poisoned",
    "weapon": "heavy",
    "kind": "fire",
    "face": "6",
    "tags": "poison",
    "whom": "allies, it.wounded",
}


class Glossary(NamedTuple):
    """The names that a scenario gives. Only the planner knows them all, and `party_size`.

    Without `party_size`, an unknown name is let through, as it may turn out to be a counter.
    """

    definitions: Mapping[str, int | str | None]  # None for one that can't be read
    definition_names: tuple[str, ...] = ()
    of_combatants: tuple[str, ...] = ()  # the names of their counters
    of_party: tuple[str, ...] = ()  # and of the party's
    statuses: tuple[str, ...] = ()
    sides: Callable[[], int] = lambda: 6
    party_size: Callable[[], int] | None = None

    def look_up(self, value: int | str, site: Site) -> Formula:
        """The formula as a plan has it. Raises ValueError with the cause if it can't stand here."""
        if isinstance(value, int):
            return value
        return _LookUp(self, site, value).formula(parse_formula(value, oracle=True), _Inside())

    def counter(self, name: Name, has_owner: bool) -> Name | None:
        """The counter that this names, if there is one. Raises ValueError if it is misused."""
        if counter := match(name.word, self.of_party):
            if name.subject:
                raise ValueError(f"is the party's counter; write {counter} alone")
            return Name(words.PARTY_COUNTER, "", counter)
        if counter := match(name.word, self.of_combatants):
            if not (has_owner or name.subject):
                hint = f"write it.{counter} for a recipient's"
                raise ValueError(f"is a combatant's counter, but this has no owner; {hint}")
            return Name(words.COUNTER, name.subject, counter)
        return None


class _Inside(NamedTuple):
    """What surrounds a part of a formula."""

    subject: str = ""  # of the definition that it is in: whom its bare names are about
    definitions: tuple[str, ...] = ()
    in_count: bool = False
    depth: int = 0


class _LookUp:
    """Looks up the names of one formula."""

    def __init__(self, glossary: Glossary, site: Site, text: str) -> None:
        self.glossary, self.site, self.text = glossary, site, text
        self._size, self._throws = 0, dict[int, int]()
        self._written_out: dict[tuple[str, str, bool], tuple[Formula, int]] = {}  # with its size

    def _grow(self, terms: int, inside: _Inside) -> None:
        self._size += terms
        if self._size > limits.FORMULA_TERMS or inside.depth > limits.FORMULA_LENGTH // 2:
            raise ValueError(f"with its definitions, {quoted(self.text)} is over the limit on size")

    def formula(self, node: Formula, inside: _Inside) -> Formula:
        self._grow(1, inside)
        if isinstance(node, int):
            return node
        inside = inside._replace(depth=inside.depth + 1)
        if isinstance(node, Name):
            return self._name(node, inside)
        operands = []
        for operand in node.operands:  # A plain loop keeps a long sum within Python's stack.
            operands.append(self.formula(operand, inside))
        if node.operator in ("/", "%") and not _could_divide(operands[1]):
            cause = f"what follows {node.operator} must be a fixed number above 0"
            raise ValueError(f"in {quoted(self.text)}, {cause}")
        return applied(node.operator, operands, self.text)

    def _name(self, written: Name, inside: _Inside) -> Formula:
        glossary, subject = self.glossary, match(written.subject, SUBJECTS)
        if written.subject and subject is None:
            choices = "target.NAME, it.NAME or the name alone"
            self._refuse(written, inside, f"has an unknown name before its dot; write {choices}")
        subject = EACH if subject == "it" and inside.in_count else subject
        name = written._replace(subject=subject or inside.subject)
        if not name.argument:
            if definition := match(name.word, glossary.definition_names):
                return self._definition(definition, written, name.subject, inside)
            if match(name.word, (*glossary.of_party, *glossary.of_combatants)):
                return self._counter(written, name, inside)
        if "," in name.argument and match(name.word, _OF_KINDS):
            kind, _, rest = (part.strip() for part in name.argument.partition(","))
            if kind and rest:
                either = (written._replace(argument=each) for each in (kind, rest))
                return self.formula(Operation("or", tuple(either)), inside)
        if dice := PLAIN_DICE.fullmatch(name.word.lower()):
            word, name = words.PLAIN_DICE, name._replace(argument=self._dice(written, dice, inside))
        elif spelling := match(name.word, BUILT_IN_NAMES):
            word = _word_meant(name, BUILT_IN_NAMES[spelling])
            name = name._replace(argument=self._argument(written, word, inside))
        else:
            return self._unknown(written, name, inside)
        return self._built_in(written, name._replace(word=word), inside)

    def _built_in(self, written: Name, name: Name, inside: _Inside) -> Formula:
        """`name` has the vocabulary's spelling of its word and its argument."""
        entry, party_size = NAMES[name.word], self.glossary.party_size
        if not entry.of_combatant:
            if written.subject:
                alone = name_text(written._replace(subject=""))
                self._refuse(written, inside, f"is about nobody in particular; write {alone} alone")
            name = name._replace(subject="")
        self._check(written, name, inside)
        if name.word == "party_size" and party_size:
            return party_size()
        if entry.is_chance:  # `1 < d6 < 5` has one written name in two places, and throws once.
            return name._replace(inner=self._throws.setdefault(id(written), len(self._throws)))
        if name.inner is None:
            return name
        condition = self.formula(name.inner, inside._replace(in_count=True))
        if name.argument != "fallen" and asks_for_the_fallen(condition, EACH):
            instead = hints.hint_for(name.argument, hints.COUNTING_THE_FALLEN)
            self._refuse(written, inside, f"counts only those who stand; {instead}")
        return name._replace(inner=condition)

    def _definition(self, called: str, written: Name, subject: str, inside: _Inside) -> Formula:
        """A definition's own faults are reported where it is defined, and not at each use."""
        text = self.glossary.definitions.get(called)
        if called in inside.definitions and "definition" in self.site.within:
            circle = " -> ".join([*inside.definitions[inside.definitions.index(called) :], called])
            raise ValueError(f"a circle of definitions: {circle}")
        if text is None or called in inside.definitions:
            return 1
        if (use := (called, subject, inside.in_count)) not in self._written_out:
            within = inside._replace(subject=subject, definitions=(*inside.definitions, called))
            node, before = parse_formula(text, True) if isinstance(text, str) else text, self._size
            self._written_out[use] = self.formula(node, within), self._size - before
        else:
            self._grow(self._written_out[use][1], inside)
        value = self._written_out[use][0]
        if not written.subject:
            return value
        exists = Name(words.EXISTS, subject)
        self._check(written, exists, inside)
        return value if subject in ("it", EACH) else Operation("*", (exists, value))

    def _counter(self, written: Name, name: Name, inside: _Inside) -> Name:
        if self.glossary.party_size is None:
            return self._unknown(written, name, inside)
        is_partys = match(name.word, self.glossary.of_party) and not written.subject
        try:
            counter = self.glossary.counter(written if is_partys else name, self.site.has_owner)
        except ValueError as error:
            self._refuse(written, inside, str(error))
        assert counter is not None
        self._check(written, counter, inside)
        return counter

    def _unknown(self, written: Name, name: Name, inside: _Inside) -> Name:
        glossary = self.glossary
        if name.argument and match(name.word, glossary.definition_names):
            self._refuse(written, inside, "takes no brackets")
        if name.argument:
            hint = suggestion(name.word, ("min", "max", *FUNCTIONS))
            self._refuse(written, inside, f"is not a function{hint}")
        own = [*glossary.of_party, *glossary.of_combatants, *glossary.definition_names]
        subject = match(name.word, SUBJECTS)
        if subject and not written.subject and not match(name.word, own):
            self._refuse(written, inside, f"needs a name after it, as in {subject}.dice")
        if glossary.party_size is None:  # It may turn out to be a counter.
            kind = words.COUNTER if written.subject else words.PARTY_COUNTER
            counter = Name(kind, name.subject if written.subject else "", name.word)
            self._check(written, counter, inside)
            return counter
        other = _other_wording(written, glossary) or nearest(name.word, [*own, *BUILT_IN_NAMES])
        as_a_tag = name_text(Name("tagged", written.subject, name.word))
        hint = other or f"a tag is asked for as {as_a_tag}, and {LIST_IT}"
        raise ValueError(f"unknown name {self._quoted(written, inside)}; {hint}")

    def _dice(self, written: Name, dice: re.Match[str], inside: _Inside) -> str:
        count, sides = int(dice[1] or 1), int(dice[2])
        if written.argument:
            self._refuse(written, inside, "takes no brackets")
        if not dice[1] and sides == 66:
            both = "10 * d6 + d6 for tens and units, or 1d66 for one die of 66 sides"
            self._refuse(written, inside, f"could mean two things: write {both}")
        if not (1 <= count <= limits.PLAIN_DICE and 1 <= sides <= limits.PLAIN_SIDES):
            most = f"1 to {limits.PLAIN_DICE} dice of 1 to {limits.PLAIN_SIDES} sides"
            self._refuse(written, inside, f"is outside the limit of {most}")
        return f"{count}d{sides}"

    def _argument(self, written: Name, word: str, inside: _Inside) -> str:
        """What stands in the brackets, in its one spelling."""
        kind, text = NAMES[word].argument, written.argument
        if bool(kind) != bool(text):
            example = f"needs brackets, as in {word}({_EXAMPLES[kind]})" if kind else None
            self._refuse(written, inside, example or "takes no brackets")
        if kind == "tags":
            tags = [fold(tag.strip(" '\"")) for tag in text.split(",") if tag.strip(" '\"")]
            return ",".join(sorted(set(tags))) or "any"
        if kind == "kind" and "," in text:
            self._refuse(written, inside, "has a comma with no kind beside it")
        if kind == "face":
            sides = self.glossary.sides()
            if not (text.isascii() and text.isdecimal() and 1 <= int(text) <= sides):
                self._refuse(written, inside, f"needs the number of a face, from 1 to {sides}")
            return str(int(text))
        if kind == "status" and self.glossary.party_size:
            if status := match(text, self.glossary.statuses):
                return status
            hint = suggestion(text, self.glossary.statuses)
            hint += "" if hint.endswith("?") else f"; for a tag, write tagged({text})"
            raise ValueError(f"unknown status {quoted(text)} in {quoted(self.text)}{hint}")
        if kind in ("weapon", "whom"):
            choices = WEAPONS if kind == "weapon" else words.COUNTABLE
            if chosen := match(text, choices):
                return chosen
            what = "no kind of weapon" if kind == "weapon" else "nobody who can be counted"
            self._refuse(written, inside, f"names {what}{suggestion(text, choices)}")
        return fold(text) if text else ""

    def _check(self, written: Name, name: Name, inside: _Inside) -> None:
        if cause := misuse(name, self.site, inside.in_count):
            self._refuse(written, inside, cause)

    def _refuse(self, written: Name, inside: _Inside, cause: str) -> NoReturn:
        raise ValueError(f"{self._quoted(written, inside)} {cause}")

    def _quoted(self, written: Name, inside: _Inside) -> str:
        """The name in quotes, with the formula or the definition in which it stands."""
        text = quoted(name_text(written))
        if inside.definitions:
            return f"{text}, in the definition of {inside.definitions[-1]},"
        return text if name_text(written) == self.text else f"{text} in {quoted(self.text)}"


def _word_meant(name: Name, alike: list[str]) -> str:
    """Which of the words that are spelled alike is meant: `successes` or `successes(TAG)`."""
    if name.subject and not name.argument:  # `it.successes` only lacks its brackets.
        return max(alike, key=lambda word: NAMES[word].of_combatant)
    return max(alike, key=lambda word: bool(NAMES[word].argument) == bool(name.argument))


def asks_for_the_fallen(condition: Formula, subject: str) -> bool:
    """Whether a condition demands that its subject has no dice, as `it.dice == 0` does."""
    if isinstance(condition, Operation) and condition.operator == "and":
        return any(asks_for_the_fallen(part, subject) for part in condition.operands)
    if set(names_in(condition)) != {Name("dice", subject)}:
        return False
    holds = evaluate(condition, lambda _: np.arange(limits.DICE + 1))
    return np.flatnonzero(holds).tolist() == [0]


def _could_divide(divisor: Formula) -> bool:
    """Whether it is a fixed number above 0, or may become one once party_size is known."""
    if isinstance(divisor, int):
        return divisor > 0
    return all(name.word == "party_size" for name in names_in(divisor))


def _other_wording(name: Name, glossary: Glossary) -> str | None:
    """Advice for a name that is not misspelled, but says something in words that we lack."""
    if status := match(name.word, glossary.statuses):
        return f"for the status, write {name_text(Name('has', name.subject, status))}"
    first, _, rest = name.word.partition(" ")
    if rest and (subject := match(first, SUBJECTS)):
        return f"write {subject}.{rest}"
    if rest and (function := match(first, FUNCTIONS)):
        return f"write {name_text(Name(function, name.subject, rest))}"
    return hints.hint_for(name.word, hints.NAMES)


def nearest(word: str, names: Sequence[str]) -> str | None:
    """Suggest a name only if it is very near, since the word may be the user's tag or counter."""
    folded = {fold(name): name for name in names}
    alike = [key for key in folded if key[:1] == fold(word)[:1]]
    near = difflib.get_close_matches(fold(word), alike, n=1, cutoff=0.72)
    near += [key for key, name in folded.items() if fold(word) in name.split("_")]
    return f"did you mean {quoted(folded[near[0]])}?" if near else None
