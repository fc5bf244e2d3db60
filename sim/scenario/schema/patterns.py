"""JSON Schema's words for the many ways in which the loader lets a key or a value be written."""

from collections.abc import Iterable
from typing import Any

from sim.scenario.syntax.names import spellings

JsonSchema = dict[str, Any]

_GAP = "[ _-]*"
_NUMBER = r"[+\-\u2212]?(?:[0-9][0-9_]*(?:[, ][0-9]{3})*(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_WHOLE = rf"{_NUMBER} ?[kKmMbB]?"
_SHARE = rf"{_NUMBER} ?%?"

TEXT: JsonSchema = {"type": ["string", "number", "boolean"]}  # YAML reads the name `no` as false.
SPAN: JsonSchema = {
    "type": "string",
    "pattern": rf"^(?:[<>]=? ?{_SHARE}|{_SHARE} ?\.{{2,3}} ?(?:{_SHARE})?|\.{{2,3}} ?{_SHARE})$",
}


def any_spelling(words: Iterable[str]) -> str:
    """A pattern for these words in any letter case. JSON Schema has no flag for that."""
    forms = (form for word in words for form in spellings(word))
    return f"^{_GAP}(?:{'|'.join(map(_any_case, forms))}){_GAP}$"


def _any_case(word: str) -> str:
    return _GAP.join(f"[{char}{char.upper()}]" if char.isalpha() else char for char in word)


def choice(*words: str) -> JsonSchema:
    """One of these words. Editors offer the `enum`, and the pattern allows other spellings."""
    return {"anyOf": [{"enum": list(words)}, {"type": "string", "pattern": any_spelling(words)}]}


def flag(words: Iterable[str]) -> JsonSchema:
    """True or false, or one of these words for them."""
    return {"anyOf": [{"type": "boolean"}, {"type": "string", "pattern": any_spelling(words)}]}


def whole(low: int, high: int, *others: JsonSchema, suffix: str = "") -> JsonSchema:
    """A whole number in this range. Only the loader checks the range of text such as `1M`."""
    number = {"type": "integer", "minimum": low, "maximum": high}
    return {"anyOf": [number, {"type": "string", "pattern": f"^{_WHOLE}{suffix}$"}, *others]}


def dice(low: int, high: int) -> JsonSchema:
    """3, 3D, 3d6 or 3 dice."""
    return whole(low, high, suffix="(?: ?[dD](?:[0-9]*|[iI][cC]?[eE]))?")
