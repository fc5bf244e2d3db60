"""Field types for keys that take a formula. Each holds a plain number, or the formula's text."""

import re
from typing import Annotated, Any

from sim.engine.ir.formula import Formula
from sim.errors import quoted
from sim.scenario.schema.fields import DefinedNames, Reads
from sim.scenario.syntax import limits, scalars
from sim.scenario.syntax.formulas import parse_formula

_PLAIN_NUMBER = re.compile(r"[+-]?[0-9.][0-9._, ]*(e[+-]?[0-9]+|[kmb]|d[0-9]*|dice|die)?")
_A_ROLL = re.compile(r"[+-]?[0-9]* ?d[0-9]+")


def tree(value: int | str) -> Formula:
    """The parsed form of what one of these fields holds."""
    return value if isinstance(value, int) else parse_formula(value)


def number_or_formula(low: int, high: int, flags: bool = False, is_dice: bool = True) -> Reads:
    """With `flags`, true and false stand for 1 and 0. Only a number of dice may be written 3d6."""

    def read(value: Any, known: DefinedNames) -> int | str:
        if not isinstance(value, str) or not value.strip():
            raise ValueError(f"expected a number or a formula, not {scalars.described(value)}")
        text = scalars.simplified(value)
        if text in scalars.FLAGS:
            if not flags:
                raise ValueError(f"expected an amount, such as 1, not {quoted(value)}")
            return int(scalars.FLAGS[text])
        if _A_ROLL.fullmatch(text) and not is_dice:
            instead = "write a number, or give the power a `roll` and use roll_hits"
            raise ValueError(f"an amount isn't rolled, so it can't be {quoted(value)}; {instead}")
        if _PLAIN_NUMBER.fullmatch(text):
            return scalars.dice_count(value, low, high, known.sides)
        parse_formula(str(value))
        return str(value).strip()

    kinds = ["integer", "string", "boolean"] if flags else ["integer", "string"]
    return Reads(read, {"type": kinds, "minimum": low, "maximum": high})


CONDITION = number_or_formula(-limits.TOTAL, limits.TOTAL, flags=True)
Condition = Annotated[int | str, CONDITION]
