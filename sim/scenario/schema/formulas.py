"""Types for the keys that take a formula. Each holds a plain number, or the formula's text."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, TypeAlias

from sim.engine.ir.formula import Formula
from sim.errors import quoted
from sim.scenario.schema.fields import DefinedNames, Reads
from sim.scenario.schema.meanings import Glossary
from sim.scenario.schema.sites import FIXED, Site
from sim.scenario.schema.validation import Fault, Steps
from sim.scenario.syntax import limits, scalars
from sim.scenario.syntax.formulas import parse_formula
from sim.scenario.syntax.names import match

Sited: TypeAlias = tuple[Steps, int | str | None, Site]  # a formula's path, value and site

_PLAIN_NUMBER = re.compile(r"[+-]?[0-9.][0-9._, ]*(e[+-]?[0-9]+|[kmb]|d[0-9]*|dice|die)?")
_A_FORMULA = {"type": "string", "pattern": "^[^0-9]|[-+*/%(]"}
A_ROLL = re.compile(r"[+-]?([0-9]*) ?d[0-9]+")


def tree(value: int | str) -> Formula:
    """The parsed form of a Kannagara formula."""
    return value if isinstance(value, int) else parse_formula(value)


def glossary_of(known: DefinedNames) -> Glossary:
    """All that validation knows of the scenario's own names."""
    definitions = dict(zip(known.definition, known.meanings, strict=True))
    return Glossary(definitions, known.definition, known.hiding, sides=lambda: known.sides)


def misused_names(formulas: Iterable[Sited], known: DefinedNames | None) -> Iterator[Fault]:
    """A fault for each of these formulas that names what can't be known at its site."""
    for path, value, site in formulas:
        if isinstance(value, str):
            try:
                glossary_of(known or DefinedNames()).look_up(value, site)
            except ValueError as error:
                yield path, str(error)


def number_or_formula(
    low: int, high: int, flags: bool = False, is_dice: bool = True, oracle: bool = False
) -> Reads:
    """With `flags`, true and false stand for 1 and 0. With `is_dice`, 3d6 is three dice."""

    def read(value: Any, known: DefinedNames) -> int | str:
        if not isinstance(value, str) or not value.strip():
            raise ValueError(f"expected a number or a formula, not {scalars.described(value)}")
        text = scalars.simplified(value)
        if text in scalars.FLAGS:
            if not flags:
                raise ValueError(f"expected an amount, such as 1, not {quoted(value)}")
            return int(scalars.FLAGS[text])
        if A_ROLL.fullmatch(text) and not is_dice:
            if not oracle:
                raise ValueError(f"an amount isn't rolled, so it can't be {quoted(value)}")
            return text.replace(" ", "")
        if _PLAIN_NUMBER.fullmatch(text):
            return scalars.dice_count(value, low, high, known.sides)
        parse_formula(str(value), oracle)
        return str(value).strip()

    kinds = ["integer", "string", "boolean"] if flags else ["integer", "string"]
    return Reads(read, {"type": kinds, "minimum": low, "maximum": high})


def oracle_formula(low: int, high: int, flags: bool = False) -> Reads:
    """An Oracle formula, in which 2d6 is the sum of two plain dice."""
    return number_or_formula(low, high, flags, is_dice=False, oracle=True)


class FixedFormula(str):
    """A formula of numbers, definitions and party_size, with the range that it must come to."""

    span: tuple[int, int]

    def worked_out(self, glossary: Glossary) -> Formula:
        """Raises ValueError if it is out of its range. It is a number once party_size is known."""
        value, (low, high) = glossary.look_up(str(self), FIXED), self.span
        if isinstance(value, int) and not low <= value <= high:
            wanted = f"at least {low:,}" if value < low else f"within the limit of {high:,}"
            raise ValueError(f"must be {wanted}, but {quoted(self)} comes to {value:,}")
        return value


def or_fixed(plain: Reads, low: int, high: int) -> Reads:
    """What `plain` reads, or else a fixed formula that comes to a number in this range."""

    def read(value: Any, known: DefinedNames) -> Any:
        try:
            return plain.read(value, known)
        except ValueError:
            if not isinstance(value, str) or not _could_be_fixed(value, known):
                raise
        formula = FixedFormula(value.strip())
        formula.span = low, high
        formula.worked_out(glossary_of(known))
        return formula

    return Reads(read, {"anyOf": [plain.schema, _A_FORMULA]}, plain.names)


def fixed(kind: Callable[[int, int], Reads], low: int, high: int) -> Reads:
    """A number of this kind, such as `whole` or `dice`, or a fixed formula."""
    return or_fixed(kind(low, high), low, high)


def _could_be_fixed(text: str, known: DefinedNames) -> bool:
    """Whether the text looks like a formula. If it doesn't, errors treat it as a plain value."""
    has_an_operator = re.search(r"\w\)?\s*[-+*/%]\s*\(?\w|^\s*(min|max)\(", text)
    return bool(match(text.strip(), (*known.definition, "party_size")) or has_an_operator)


# A condition for Kannagara, and one for the Oracle System, which may throw plain dice.
Condition = Annotated[int | str, number_or_formula(-limits.TOTAL, limits.TOTAL, flags=True)]
ORACLE_CONDITION = oracle_formula(-limits.TOTAL, limits.TOTAL, flags=True)
OracleCondition = Annotated[int | str, ORACLE_CONDITION]
