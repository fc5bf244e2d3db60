"""Numbers and lists as they read in a sentence."""

import math
import os
import re
import shlex
from collections.abc import Iterable

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """The text with control characters spelled out, so that a terminal can't act on them."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def percent(share: float, digits: int = 1) -> str:
    """A share as text. It never rounds a rare event to 0%, nor a near certainty to 100%."""
    if share in (0, 1):
        return f"{share:.0%}"
    rarer = min(share, 1 - share)
    if rarer < 1e-6:
        return "<0.0001%" if share < 0.5 else ">99.9999%"
    return f"{share:.{max(digits, -math.floor(math.log10(rarer)) - 2)}%}"


def how_often(share: float, trials: int | None) -> str:
    """A share in a sentence. A sampled 0% or 100% is given as a count: it proves no certainty."""
    if trials and share in (0, 1):
        return f"in {'all' if share else 'none of'} {counted(trials, 'trial')}"
    return f"{percent(share)} of the time"


def points(change: float) -> str:
    """A difference of two shares, in percentage points. Only no change at all has no sign."""
    return f"{100 * change:+.{1 if abs(change) >= 0.001 else 2}f}" if change else "0.0"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun, as in "1 turn" and "2,000 turns"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def dice(count: int) -> str:
    return counted(count, "die", "dice")


def listing(words: Iterable[str], most: int = 6) -> str:
    """Words as a list in a sentence: "a, b and c". Those past `most` are only counted."""
    items = list(words)
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def shell_word(text: str) -> str:
    """An argument as it is typed. Where it can be, it is the same for sh, cmd and PowerShell."""
    if re.fullmatch(r"[\w.=:/+-]+", text):
        return text
    if os.name == "nt":
        return '"' + text.replace('"', '\\"') + '"'
    return shlex.quote(text) if re.search(r'[$`!"\\]', text) else f'"{text}"'
