"""Dice notation, such as 3d6+2, 4d6kh3, 4d6dl1 and 7d10!!kh5, and Kannagara's 7k4."""

import re

from sim.engine.kannagara.plan import Pool, kannagara
from sim.errors import quoted
from sim.scenario.syntax import limits
from sim.scenario.syntax.scalars import simplified, whole

_MODIFIERS = r"(?P<modifiers>(?:[+-][0-9]{1,9}){0,10})"
_KANNAGARA = re.compile(r"(?P<roll>[0-9]{1,9})k(?P<keep>[0-9]{1,9})" + _MODIFIERS)
_USUAL = re.compile(
    r"(?P<dice>[0-9]{0,9})d(?P<sides>[0-9]{1,9}|%)(?P<bangs>!{0,2})"
    r"(?:(?P<select>kh|kl|k|dh|dl)(?P<count>[0-9]{0,9})(?P<late_bangs>!{0,2}))?" + _MODIFIERS
)


def parse_notation(text: str) -> Pool:
    """Raises ValueError with the cause."""
    if re.search("[0-9] +[0-9]", simplified(text)):
        raise ValueError(f"cannot read {quoted(text)} as dice: is a + missing?")
    compact = simplified(text).replace(" ", "")
    if found := _KANNAGARA.fullmatch(compact):
        pool = kannagara(int(found["roll"]), int(found["keep"]))
    elif found := _USUAL.fullmatch(compact):
        pool = _usual(found)
    else:
        examples = "3d6+2, 4d6kh3, 2d20kl1, 4d6dl1, 7d10!!kh5 or 7k4"
        raise ValueError(f"cannot read {quoted(text)} as dice; write it like {examples}")
    modifier = sum(map(int, re.findall("[+-][0-9]+", found["modifiers"])))
    return checked(pool._replace(modifier=whole(modifier, -1_000_000, 1_000_000)))


def checked(pool: Pool) -> Pool:
    if pool.dice > limits.POOL_DICE:
        raise ValueError(f"{pool.dice:,} dice is over the limit of {limits.POOL_DICE:,}")
    if not 2 <= pool.sides <= limits.SIDES:
        raise ValueError(
            f"a die has from 2 to the limit of {limits.SIDES:,} sides, not {pool.sides:,}"
        )
    if any(face > pool.sides for face in pool.reroll):
        raise ValueError(f"cannot reroll a {max(pool.reroll)} on a die with {pool.sides} sides")
    return pool


def _usual(found: re.Match[str]) -> Pool:
    dice, sides = int(found["dice"] or 1), 100 if found["sides"] == "%" else int(found["sides"])
    select, bangs = found["select"], found["bangs"] + (found["late_bangs"] or "")
    if found["bangs"] and found["late_bangs"]:
        raise ValueError("write !! once, straight after the die")
    if not select:
        return Pool(dice, dice, sides=sides, explode=bool(bangs))
    if bangs == "!":
        raise ValueError(
            "a single ! beside a keep means different things in different tools; "
            "write !! to add each extra roll to its own die"
        )
    count, drops = int(found["count"] or 1), select.startswith("d")
    if count > dice:
        hint = "" if drops else f"; for Kannagara's rule write {dice}k{count}"
        raise ValueError(f"cannot {'drop' if drops else 'keep'} {count} of {dice} dice{hint}")
    keep = dice - count if drops else count
    return Pool(dice, keep, select in ("kl", "dh"), sides, explode=bool(bangs))
