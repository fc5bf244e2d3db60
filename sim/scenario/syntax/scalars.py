"""Numbers, flags and ranges, as people type them. A bad one raises ValueError with the cause."""

import math
import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from sim.errors import quoted, suggestion
from sim.scenario.syntax.names import match

_NUMBER = r"[+-]?(?:[0-9]{1,30}(?:\.[0-9]{1,30})?|\.[0-9]{1,30})(?:e[+-]?[0-9]{1,2})?"
_WHOLE = re.compile(rf"({_NUMBER}) ?([kmb]?)")
_GROUPED = re.compile(r"[+-]?[0-9]{1,3}(?:[, ][0-9]{3})+")
_PLAIN = re.compile("[0-9]{1,18}")
_LOOKS_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")
_DICE = re.compile(r"(.+?) ?(?:dice|die|d([0-9]{1,4})?)")
_RANGE = re.compile(r"([+-]?[0-9][\w+]*) ?\.{2,3} ?([+-]?[0-9][\w+]*)(?: step ([+-]?\w+))?")
_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}
FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def simplified(value: object) -> str:
    """The text in lower case, with single spaces and plain digits and hyphens."""
    text = unicodedata.normalize("NFKC", str(value)).lower()
    return re.sub("[\u2010-\u2015\u2212]", "-", " ".join(text.split()))


def described(value: object) -> str:
    """A value as an error names it."""
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    return "nothing" if value is None else quoted(value)


def whole(value: object, low: int, high: int) -> int:
    """A whole number in this range, written as 1500, 1,500, 1_500, 1.5k or 15e2."""
    number = _whole_number(value)
    if number < low:
        raise ValueError(f"must be at least {low:,}, not {quoted(value)}")
    if number > high:
        raise ValueError(f"{quoted(value)} is over the limit of {high:,}")
    return int(number)


def _whole_number(value: object) -> int | Decimal:
    if isinstance(value, str) and _PLAIN.fullmatch(value):  # A sweep may have thousands of these.
        return int(value)
    text = simplified(value).replace("_", "")
    found = _WHOLE.fullmatch(re.sub("[, ]", "", text) if _GROUPED.fullmatch(text) else text)
    if _LOOKS_GROUPED.fullmatch(text):
        raise ValueError(f"{quoted(value)} could mean two things; write it without the dot")
    number = Decimal(found[1]) * _MULTIPLES[found[2]] if found else None
    if number is None or number != number.to_integral_value():
        raise ValueError(f"expected a whole number, not {described(value)}")
    return number


def dice_count(value: object, low: int, high: int, sides: int) -> int:
    """3, 3D, 3d6 or 3 dice."""
    found = _DICE.fullmatch(simplified(value)) if isinstance(value, str) else None
    if found and found[2] and int(found[2]) != sides:
        raise ValueError(f"the die has {sides} faces, not {found[2]}; rules.faces can change that")
    return whole(found[1] if found else value, low, high)


def flag(value: object) -> bool:
    """True, yes or on; false, no or off."""
    if (text := simplified(value)) not in FLAGS:
        raise ValueError(f"expected true or false, not {described(value)}")
    return FLAGS[text]


def choice(value: object, choices: tuple[str, ...], what: str = "value") -> str:
    """The choice that the value spells. Errors call it a `what`."""
    if not isinstance(value, str):
        raise ValueError(f"expected one {what}, not {described(value)}{suggestion('', choices)}")
    if (known := match(value, choices)) is None:
        hint = _list_hint(value, choices) or suggestion(value, choices)
        raise ValueError(f"unknown {what} {quoted(value)}{hint}")
    return known


def _list_hint(text: str, choices: tuple[str, ...]) -> str | None:
    """For several choices without brackets, such as `hit hit`, say how a list is written."""
    words = [match(word, choices) for word in re.split("," if "," in text else " +", text[:200])]
    if len(words) > 1 and all(words):
        return f"; a list is written [{', '.join(map(str, words))}]"
    return None


def real(value: object) -> float:
    """A number, or a percentage."""
    found = re.fullmatch(rf"({_NUMBER}) ?(%?)", simplified(value))
    if not found:
        raise ValueError(f"expected a number or a percentage, not {described(value)}")
    return float(Decimal(found[1]) / (100 if found[2] else 1))


def whole_range(value: object) -> range | None:
    """1..5 or 10..30 step 5, with both ends included; None for anything else."""
    found = _RANGE.fullmatch(simplified(value)) if isinstance(value, str) else None
    if not found:
        return None
    first, last, step = (dice_count(part or 1, -(10**12), 10**12, 6) for part in found.groups())
    if not step or (last - first) * step < 0:
        raise ValueError(f"the range {quoted(value)} is empty; write it from low to high")
    return range(first, last + (1 if step > 0 else -1), step)


class Percentage(float):
    """A range's end that was written with %. A bare 1 may have meant 1%, but 100% is clear."""


class Span(NamedTuple):
    """The values that a figure should lie between. Either end may be open."""

    low: float
    high: float


def span(value: object) -> Span:
    """70%..95%, 3..5, or with an open end: 70%.. and ..5%."""
    text = re.sub(r"^>=? ?(.*)", r"\1..", re.sub(r"^<=? ?", "..", simplified(value)))
    ends = [end.strip() for end in re.split(r"\.{2,3}", text)]
    if len(ends) != 2 or not any(ends) or not isinstance(value, str):
        raise ValueError(f"expected a range such as 70%..95% or 3..5, not {described(value)}")
    if ends[1].endswith("%") and ends[0] and not ends[0].endswith("%"):
        ends[0] += "%"
    low, high = (
        (Percentage if end.endswith("%") else float)(real(end)) if end else open_end
        for end, open_end in zip(ends, (-math.inf, math.inf), strict=True)
    )
    if low > high:
        raise ValueError(f"the range {quoted(value)} is empty; write it from low to high")
    return Span(low, high)
