"""Parse dice notation, such as `2d6+1d4+3`, `max(1d8!,1d6!)` or `4k2+3k2`, by recursive descent.

    sum     = product {("+" | "-") product}
    product = factor {"*" factor}             one side of each * has no dice
    factor  = {"+" | "-"} (pool | number | "(" sum ")" | ("min" | "max") "(" sum {"," sum} ")")
    pool    = 7k4, or dice and their options: reroll, explode, keep or drop, count

A form that dice tools read in different ways is refused, with a spelling for each meaning. Such a
spelling is always the whole text with only that form replaced, and it is offered only if all the
rest could be read. So following our advice never loses a part of what was typed.
"""

import re
from functools import lru_cache
from typing import NamedTuple, NoReturn

from sim.engine.kannagara.pool import Counted, DiceSum, Extreme, Pool, kannagara
from sim.errors import quoted
from sim.scenario.syntax import limits
from sim.scenario.syntax.scalars import simplified

_TYPESET = str.maketrans({"≤": "<=", "≥": ">=", "×": "*"})
_TEST = r" ?(<=|>=|[<>=]|) ?([0-9]+)"
_DIGIT_DICE = r"([468])\1{1,2}"  # Tables read such sides as a die for each digit.
_FAILURES = r"- ?[<>=]|(?:f|df ?(?=[<>=])) ?[<>=0-9]"  # after a count: -=1, f1 and df=1
_EXAMPLES = "write it like 2d6+1d4+3, 4d6kh3, 2d20kl1, 5d10cs>=8, 'max(1d8!,1d6!)' or 7k4"
# What other tools would read after a term, and how to ask the same here.
_HINTS = {
    r"[0-9]|d[0-9%f]": "is a + missing?",
    r"\(": "is a + or a * missing?",
    r"\)": "this ) closes nothing",
    r"[/÷]": "dice can't be divided; multiply the difficulty instead",
    r"\.[0-9]|,[0-9]+$": "expected a whole number",
    r"x": "write * to multiply, or '!!' to explode",
    r"adv": "for advantage roll the die twice, and keep the higher with kh1",
    r"dis": "for disadvantage roll the die twice, and keep the lower with kl1",
    r"v": "to oppose two pools use `versus`, or put vs between them in sim pool",
    r"[<>=]|dc": "a total is tested by `difficulty` (--difficulty), which it must meet or beat",
    r"[\[#]": "leave labels and comments out",
    r"[,;]": "to compare pools sweep pool.dice, or put a space between them in sim pool",
}
# How other tools keep and drop dice, and how we write the same.
_FOREIGN_KEEPS = {"b": "kh", "h": "kh", "l": "kl", "-l": "dl", "-h": "dh"}


class Notation(NamedTuple):
    """What some notation says."""

    roll: DiceSum
    is_kannagara: bool  # Every pool is written like 7k4, which leaves its sides open.


@lru_cache(maxsize=4096)
def parse_notation(text: str) -> Notation:
    """Raises ValueError with the cause."""
    if len(text) > limits.NOTATION_LENGTH:
        raise ValueError(f"dice notation is over the limit of {limits.NOTATION_LENGTH} characters")
    scanner = _Scanner(simplified(text).translate(_TYPESET))
    roll = _sum(scanner)
    if scanner.rest:
        scanner.refuse(_hint(scanner.rest))
    if scanner.first_doubt:
        scanner.refuse(*scanner.first_doubt)
    if not roll.pools:
        is_a_count = scanner.text.isdigit() and roll.modifier > 1
        hint = f"; for {roll.modifier} dice write {roll.modifier}d6" if is_a_count else ""
        raise ValueError(f"{quoted(text)} rolls no dice{hint}")
    return Notation(checked(roll), is_kannagara="d" not in scanner.text)


def checked(roll: DiceSum) -> DiceSum:
    """The same roll, if it is within the limits. Raises ValueError with the cause."""
    dice = sum(pool.dice for pool in roll.pools)
    if dice > limits.POOL_DICE:
        raise ValueError(f"{dice:,} dice is over the limit of {limits.POOL_DICE:,}")
    for pool in roll.pools:
        _check_die(pool)
    if abs(roll.modifier) > limits.MODIFIER:
        raise ValueError(f"adding {roll.modifier:,} is over the limit of {limits.MODIFIER:,}")
    largest = max(abs(end) for part in _parts_of(roll) for end in part.span)
    if largest > limits.ROLL_TOTAL:
        raise ValueError(f"a total of {largest:,} is over the limit of {limits.ROLL_TOTAL:,}")
    return roll


def _parts_of(roll: DiceSum) -> list[DiceSum | Pool]:
    """The roll, and every pool and roll within it."""
    inner = (each for term in roll.terms if isinstance(term, Extreme) for each in term.rolls)
    return [roll, *roll.pools, *(part for each in inner for part in _parts_of(each))]


def _check_die(pool: Pool) -> None:
    if not 2 <= pool.sides <= limits.SIDES:
        raise ValueError(
            f"a die has from 2 to the limit of {limits.SIDES:,} sides, not {pool.sides:,}"
        )
    if pool.fudge and pool.reroll:
        raise ValueError("dF dice can't be rerolled")
    if any(face > pool.sides for face in pool.reroll):
        raise ValueError(f"cannot reroll a {max(pool.reroll)} on a die with {pool.sides} sides")


class _Scanner:
    """A place in some notation. Spaces between its parts don't count."""

    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.first_doubt: tuple[str, int] | None = None

    @property
    def rest(self) -> str:
        return self.text[self.at :].lstrip()

    def sees(self, pattern: str) -> re.Match[str] | None:
        """Whether this comes next."""
        return re.match(pattern, self.rest)

    def take(self, pattern: str) -> re.Match[str] | None:
        """Move past this, if it comes next."""
        if found := self.sees(pattern):
            self.at = len(self.text) - len(self.rest) + found.end()
        return found

    def respelled(self, start: int, *replacements: str) -> str:
        """The whole text, with each of these in place of what has been read since `start`."""
        texts = (self.text[:start] + each + self.text[self.at :] for each in replacements)
        return " or ".join(map(_for_a_shell, texts))

    def doubt(self, cause: str, at: int) -> None:
        """Refuse the text at its end, unless something that can't be read at all comes first."""
        self.first_doubt = self.first_doubt or (cause, at)

    def refuse(self, cause: str, at: int | None = None) -> NoReturn:
        """Raise an error that points at the next part, or at an earlier place."""
        rest = self.text[self.at if at is None else at :].lstrip()
        character = len(self.text) - len(rest) + 1
        where = f"{quoted(rest[:12])} (character {character})" if rest else "its end"
        raise ValueError(f"cannot read {quoted(self.text)} as dice, at {where}: {cause}")


def _sum(scanner: _Scanner) -> DiceSum:
    total = _product(scanner)
    while scanner.sees("[+-]"):
        term = _product(scanner)  # Its first factor reads the sign.
        total = DiceSum(total.terms + term.terms, total.modifier + term.modifier)
    return total


def _product(scanner: _Scanner) -> DiceSum:
    product = _factor(scanner)
    while scanner.take(r"\*"):
        start, factor = scanner.at, _factor(scanner)
        if product.terms and factor.terms:
            scanner.refuse("dice can be multiplied only by a whole number", start)
        dice, number = (factor, product) if factor.terms else (product, factor)
        product = _times(dice, number.modifier)
        if any(abs(term.times) > limits.MODIFIER for term in product.terms):
            scanner.refuse(f"a multiplier is over the limit of {limits.MODIFIER:,}", start)
    return product


def _factor(scanner: _Scanner) -> DiceSum:
    if sign := scanner.take("[+-]"):
        return _times(_factor(scanner), -1 if sign[0] == "-" else 1)
    if opening := scanner.take(r"(min|max|) ?\("):
        return _bracketed(scanner, opening[1])
    if pool := _pool(scanner):
        return DiceSum((pool,))
    if not (number := scanner.take("[0-9]+")):
        scanner.refuse(f"expected dice or a whole number; {_EXAMPLES}")
    return DiceSum((), int(number[0]))


def _bracketed(scanner: _Scanner, operator: str) -> DiceSum:
    rolls = [_sum(scanner)]
    while operator and scanner.take(","):
        rolls.append(_sum(scanner))
    if operator and len(rolls) == 1 and scanner.sees(r"\)"):
        scanner.refuse(f"{operator} needs at least two rolls; to keep one die write kh1 or kl1")
    if not scanner.take(r"\)"):
        scanner.refuse(_hint(scanner.rest) if scanner.rest else "a ) is missing")
    if scanner.sees("[dk]"):
        scanner.refuse("brackets can only be added or multiplied; write this on each pool")
    roll = DiceSum((Extreme(operator, tuple(rolls)),)) if operator else rolls[0]
    return roll if roll.pools else DiceSum((), roll.total(()))


def _times(roll: DiceSum, factor: int) -> DiceSum:
    terms = tuple(term._replace(times=term.times * factor) for term in roll.terms)
    return DiceSum(terms, roll.modifier * factor)


def _hint(rest: str) -> str:
    return next((hint for start, hint in _HINTS.items() if re.match(start, rest)), _EXAMPLES)


def _pool(scanner: _Scanner) -> Pool | None:
    """The pool that comes next, if one does."""
    start = len(scanner.text) - len(scanner.rest)
    if found := scanner.take("([0-9]+) ?k ?([0-9]+)"):
        if scanner.sees("[!rkc]|d[0-9lh]"):
            scanner.refuse(
                f"{found[0]} takes no options in notation; give `sides`, `explode` or "
                "`reroll` beside it (--sides, --explode, --reroll)"
            )
        return kannagara(int(found[1]), int(found[2]))
    if not (found := scanner.take(r"([0-9]*) ?([dw]) ?([0-9]+|\([0-9]+\)|%|f)")):
        if found := scanner.take(r"[0-9]+ ?d(?![a-z])"):
            scanner.refuse(
                f"expected the number of sides, as in {scanner.respelled(scanner.at, '6')}"
            )
        return None
    count, letter, faces = found.groups()
    dice, sides = int(count or 1), {"%": 100, "f": 3}.get(faces) or int(faces.strip("()"))
    if letter == "w":
        scanner.doubt(f"write d for dice: {scanner.respelled(start, f'{count}d{faces}')}", start)
    if re.fullmatch(_DIGIT_DICE, faces):
        scanner.doubt(_digit_dice_advice(scanner, start, count, faces), start)
    return _with_options(scanner, Pool(dice, dice, sides=sides, fudge=faces == "f"), start)


def _digit_dice_advice(scanner: _Scanner, start: int, count: str, faces: str) -> str:
    advice = f"for dice of {faces} sides write {scanner.respelled(start, f'{count}d({faces})')}"
    if not scanner.sees(r"$|[-+*),]"):  # Options would belong to no one die of the digits.
        return f"this may be a die for each digit, which takes no options; {advice}"
    digits = "+".join(f"{p}{count or 1}d{faces[0]}" for p in ("100*", "10*", "")[-len(faces) :])
    return f"{advice}, and for a die for each digit write {scanner.respelled(start, f'({digits})')}"


def _with_options(scanner: _Scanner, pool: Pool, start: int) -> Pool:
    if pool.fudge and scanner.sees("[!rc<>=]"):
        scanner.refuse("dF dice can only be kept or dropped")
    reroll = _reroll(scanner, pool.sides)
    _refuse_foreign_added_dice(scanner, pool.sides)
    bangs = _bangs(scanner, "")
    reroll |= _reroll(scanner, pool.sides)
    kept = _kept(scanner, pool)
    bangs = _bangs(scanner, bangs)
    counted = _counted(scanner)
    if bangs == "!" and kept:
        at = scanner.text.index("!", start)
        scanner.doubt(
            "beside a keep or a drop, some tools make the extra roll of a single ! a die of its "
            "own, which can't be done here; to add it to the die that exploded write "
            + scanner.respelled(at, "!" + scanner.text[at : scanner.at]),
            at,
        )
    if scanner.sees("[!rk]|cs|d[lh]"):
        scanner.refuse("write each option once, in the order ro, '!!', keep or drop, cs")
    counted = counted and counted._replace(each_throw=bangs == "!")
    return (kept or pool)._replace(reroll=frozenset(reroll), explode=bool(bangs), counted=counted)


def _reroll(scanner: _Scanner, sides: int) -> set[int]:
    faces = set[int]()
    while scanner.sees("r"):
        at = scanner.at
        if not (found := scanner.take(f"(r[ro]?){_TEST}")):
            scanner.refuse("say which faces are rerolled, as in ro1 or ro<=2")
        word, test, face = found[1], found[2], int(found[3])
        if word == "rr":
            scanner.refuse("a die can be rerolled only once here, and not until it changes", at)
        if not 1 <= face <= min(sides, limits.SIDES):
            scanner.refuse(f"cannot reroll a {face} on a die with {sides} sides", at)
        doubts = ["r rerolls once or until the face changes"] * (word == "r")
        doubts += [f"{test}{face} includes {face}"] * (test in ("<", ">"))
        if doubts:
            cause = f"tools disagree on whether {', and whether '.join(doubts)}"
            spellings = scanner.respelled(at, *_clear_tests("ro", test, face))
            scanner.doubt(f"{cause}; to reroll once write {spellings}", at)
        last = min(sides, limits.SIDES) if test == ">=" else face
        faces.update(range(1 if test == "<=" else face, last + 1))
    return faces


def _refuse_foreign_added_dice(scanner: _Scanner, sides: int) -> None:
    """Other tools' ways to say that a top face adds a die. Our usual advice, '!!', differs."""
    at, count, top = scanner.at, "(cs ?[<>]= ?[0-9]+)", f"(?:>?=)?{sides}"
    found = scanner.take(f"(?:x|[x!]{top}) ?{count}") or scanner.take(
        f"{count} ?[x!](?:{top})?(?![!0-9<>=])"
    )
    if found:
        spelling = scanner.respelled(at, f"!{found[1]}")
        scanner.refuse(f"for each top face to add a die that may count too, write {spelling}", at)


def _bangs(scanner: _Scanner, earlier: str) -> str:
    if earlier and scanner.sees("!"):
        scanner.refuse("write '!!' once, straight after the die")
    found = scanner.take("!!?")
    if found and scanner.sees("[0-9<>=p]"):
        scanner.refuse(
            "a die explodes only on its top face, and each extra roll adds in full; "
            "if this is a test of which dice count, write cs before it"
        )
    return found[0] if found else earlier


def _kept(scanner: _Scanner, pool: Pool) -> Pool | None:
    """The pool with fewer dice kept, if the text says so."""
    at = scanner.at
    # After a space, d4 is more likely another die than a drop.
    bare_drop = "|d(?=[0-9])" if scanner.text[at : at + 1] == "d" else ""
    words = rf"kh|kl|k|dh|dl{bare_drop}|[bhl](?=[0-9])|- ?[lh]\b"
    if not (found := scanner.take(f"({words}) ?([0-9]*)")):
        return None
    word, count = found[1].replace(" ", ""), int(found[2] or 1)
    if word in _FOREIGN_KEEPS:
        word = _FOREIGN_KEEPS[word]
        scanner.doubt(f"this is written {scanner.respelled(at, f'{word}{count}')} here", at)
    drops = word.startswith("d")
    if count > pool.dice:
        cause = f"cannot {'drop' if drops else 'keep'} {count} of {pool.dice} dice"
        if re.fullmatch("[0-9]*d[0-9]+k[0-9]+", scanner.text):
            cause += f"; for Kannagara's rule write {pool.dice}k{count} with sides {pool.sides}"
        scanner.refuse(cause, at)
    return pool._replace(keep=pool.dice - count if drops else count, lowest=word in ("kl", "dh"))


def _counted(scanner: _Scanner) -> Counted | None:
    at = scanner.at
    if not (found := scanner.take(f"(cs){_TEST}") or scanner.take("()(<=|>=|[<>]) ?([0-9]+)")):
        if scanner.take("cs"):
            scanner.refuse("say which dice count, as in cs>=5")
        return None
    word, test, bound = found[1], found[2], int(found[3])
    if scanner.sees(_FAILURES):
        scanner.refuse(
            "a face that takes a success away can't be counted here; each die counts as 1 or 0"
        )
    if test in ("", "="):
        scanner.refuse("dice are counted by cs>= or cs<=, and not by one face alone", at)
    spellings = scanner.respelled(at, *_clear_tests("cs", test, bound))
    if not word:
        cause = "some tools count the dice that pass this, and others test the total; "
        cause += f"to count write {spellings}"
        if not scanner.rest:
            cause += f", and to test the total write {_for_a_shell(scanner.text[:at].strip())} "
            cause += f"with difficulty {bound + (test in ('>', '<='))}"
            cause += " and read the chance of failing" * test.startswith("<")
        scanner.doubt(cause, at)
    elif test in ("<", ">"):
        cause = f"tools disagree on whether {test}{bound} includes {bound}"
        scanner.doubt(f"{cause}; write {spellings}", at)
    return Counted(bound, at_most=test == "<=")


def _clear_tests(word: str, test: str, bound: int) -> list[str]:
    """Each thing that an option's test may mean, written so that it can't be mistaken."""
    if test not in ("<", ">"):
        return [f"{word}{test}{bound}"]
    return [f"{word}{test}={each}" for each in (bound - 1 if test == "<" else bound + 1, bound)]


def _for_a_shell(notation: str) -> str:
    return f"'{notation}'" if re.search("[!<>*( ]", notation) else notation
