"""Parse dice notation, such as `2d6+1d4+3`, `(1d6+2)*10` or `4k2+3k2`, by recursive descent.

    sum     = product {("+" | "-") product}
    product = factor {"*" factor}             one side of each * has no dice
    factor  = {"+" | "-"} (pool | number | "(" sum ")")

`notation_pools.py` reads a pool. Bad notation raises ValueError with the cause.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from sim.engine.kannagara.plan import DiceSum, Pool
from sim.errors import quoted
from sim.scenario.syntax import limits
from sim.scenario.syntax.notation_pools import Scanner, read_pool
from sim.scenario.syntax.scalars import simplified

_EXAMPLES = "write it like 2d6+1d4+3, 4d6kh3, 2d20kl1, 5d10cs>=8, '7d10!!kh5' or 7k4"
# What other tools would read after a term, and how to ask the same here.
_SLIPS = {
    r"[0-9]|d[0-9%f]": "is a + missing?",
    r"\(": "is a + or a * missing?",
    r"\)": "this ) closes nothing",
    r"[/÷]": "dice can't be divided; multiply the difficulty instead",
    r"[.,][0-9]": "expected a whole number",
    r"x": "write * to multiply, or '!!' to explode",
    r"adv": "for advantage write 2d20kh1",
    r"dis": "for disadvantage write 2d20kl1",
    r"v": "to oppose two pools use `versus`, or sim pool 7k4 vs 5k5",
    r"w[0-9]": "write d for dice, as in 3d6",
    r"[bh][0-9]": "to keep the highest write kh, as in 4d6kh3",
    r"l[0-9]": "to keep the lowest write kl, as in 2d20kl1",
    r"[<>=]|dc": "a total is tested by `difficulty` (--difficulty), which it must meet or beat",
    r"[\[#]": "leave labels and comments out",
    r"[,;]": "to compare pools sweep pool.dice, or write sim pool 5k4 4k5",
}


class Notation(NamedTuple):
    """What some notation says."""

    roll: DiceSum
    is_kannagara: bool  # Every pool is written like 7k4, which leaves its sides open.


@lru_cache(maxsize=4096)
def parse_notation(text: str) -> Notation:
    """Raises ValueError with the cause."""
    if len(text) > limits.NOTATION_LENGTH:
        raise ValueError(f"dice notation is over the limit of {limits.NOTATION_LENGTH} characters")
    scanner = Scanner(simplified(text).replace("×", "*"))
    roll = _sum(scanner)
    if scanner.rest:
        scanner.refuse(_slip(scanner.rest))
    if not roll.pools:
        hint = f"; for {roll.modifier} dice write {roll.modifier}d6" if roll.modifier > 1 else ""
        raise ValueError(f"{quoted(text)} rolls no dice{hint}")
    return Notation(checked(roll), is_kannagara="d" not in scanner.text)


def checked(roll: DiceSum) -> DiceSum:
    """The same roll, if it is within the limits. Raises ValueError with the cause."""
    dice = sum(pool.dice for pool in roll.pools)
    if dice > limits.POOL_DICE:
        raise ValueError(f"{dice:,} dice is over the limit of {limits.POOL_DICE:,}")
    for pool in roll.pools:
        check_die(pool)
    if abs(roll.modifier) > limits.MODIFIER:
        raise ValueError(f"adding {roll.modifier:,} is over the limit of {limits.MODIFIER:,}")
    largest = max(map(abs, [*roll.span, *(end for pool in roll.pools for end in pool.span)]))
    if largest > limits.ROLL_TOTAL:
        raise ValueError(f"a total of {largest:,} is over the limit of {limits.ROLL_TOTAL:,}")
    return roll


def check_die(pool: Pool) -> None:
    """Raises ValueError unless the pool's die exists, and has the faces that it rerolls."""
    if not 2 <= pool.sides <= limits.SIDES:
        raise ValueError(
            f"a die has from 2 to the limit of {limits.SIDES:,} sides, not {pool.sides:,}"
        )
    if pool.fudge and pool.reroll:
        raise ValueError("dF dice can't be rerolled")
    if any(face > pool.sides for face in pool.reroll):
        raise ValueError(f"cannot reroll a {max(pool.reroll)} on a die with {pool.sides} sides")


def _sum(scanner: Scanner) -> DiceSum:
    total = _product(scanner)
    while scanner.sees("[+-]"):
        term = _product(scanner)  # The sign is its first factor's.
        total = DiceSum(total.pools + term.pools, total.modifier + term.modifier)
    return total


def _product(scanner: Scanner) -> DiceSum:
    product = _factor(scanner)
    while scanner.take(r"\*"):
        start, factor = scanner.at, _factor(scanner)
        if product.pools and factor.pools:
            scanner.refuse("dice can be multiplied only by a whole number", start)
        dice, number = (factor, product) if factor.pools else (product, factor)
        product = _times(dice, number.modifier)
        if any(abs(pool.times) > limits.MODIFIER for pool in product.pools):
            scanner.refuse(f"a multiplier is over the limit of {limits.MODIFIER:,}", start)
    return product


def _factor(scanner: Scanner) -> DiceSum:
    if sign := scanner.take("[+-]"):
        if scanner.sees(r"[lh]\b"):
            scanner.refuse("to drop the lowest die write 4d6dl1, and the highest 4d6dh1")
        return _times(_factor(scanner), -1 if sign[0] == "-" else 1)
    if scanner.take(r"\("):
        inside = _sum(scanner)
        if not scanner.take(r"\)"):
            scanner.refuse(_slip(scanner.rest) if scanner.rest else "a ) is missing")
        if scanner.sees("[dk]"):
            scanner.refuse("brackets can only be added or multiplied; write this on each pool")
        return inside
    if pool := read_pool(scanner):
        return DiceSum((pool,))
    if not (number := scanner.take("[0-9]+")):
        scanner.refuse(f"expected dice or a whole number; {_EXAMPLES}")
    return DiceSum((), int(number[0]))


def _times(roll: DiceSum, factor: int) -> DiceSum:
    pools = tuple(pool._replace(times=pool.times * factor) for pool in roll.pools)
    return DiceSum(pools, roll.modifier * factor)


def _slip(rest: str) -> str:
    return next((hint for start, hint in _SLIPS.items() if re.match(start, rest)), _EXAMPLES)
