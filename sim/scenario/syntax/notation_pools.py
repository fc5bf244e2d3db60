"""Read one pool of dice notation: `7k4`, or dice with their options, as in `4d6ro1kh3`.

Options come in the order in which they act: reroll, explode, keep or drop, count. A form that dice
tools read in different ways is refused, with a spelling for each meaning.
"""

import re
from typing import NoReturn

from sim.engine.kannagara.plan import Counted, Pool, kannagara
from sim.errors import quoted
from sim.scenario.syntax import limits

_TYPESET = str.maketrans({"≤": "<=", "≥": ">="})
_TEST = r" ?(<=|>=|[<>=]|) ?([0-9]+)"


class Scanner:
    """A place in some notation. Spaces between its parts don't count."""

    def __init__(self, text: str) -> None:
        self.text, self.at = text.translate(_TYPESET), 0

    @property
    def rest(self) -> str:
        return self.text[self.at :].lstrip()

    def sees(self, pattern: str) -> re.Match[str] | None:
        """Whether this comes next."""
        return re.match(pattern, self.rest)

    def take(self, pattern: str) -> re.Match[str] | None:
        """Moves past this, if it comes next."""
        if found := self.sees(pattern):
            self.at = len(self.text) - len(self.rest) + found.end()
        return found

    def since(self, start: int) -> str:
        """What has been read from there on."""
        return self.text[start : self.at].replace(" ", "")

    def refuse(self, cause: str, at: int | None = None) -> NoReturn:
        """Points at the next part, or else at an earlier place."""
        rest = self.text[self.at if at is None else at :].lstrip()
        character = len(self.text) - len(rest) + 1
        where = f"{quoted(rest[:12])} (character {character})" if rest else "its end"
        raise ValueError(f"cannot read {quoted(self.text)} as dice, at {where}: {cause}")


def read_pool(scanner: Scanner) -> Pool | None:
    """The pool that comes next, if one does."""
    start = scanner.at
    if found := scanner.take("([0-9]+) ?k ?([0-9]+)"):
        if scanner.sees("[!rkc]|d[0-9lh]"):
            scanner.refuse(
                f"{scanner.since(start)} takes no options in notation; give `sides`, `explode` or "
                "`reroll` beside it (--sides, --explode, --reroll)"
            )
        return kannagara(int(found[1]), int(found[2]))
    if found := scanner.take("([0-9]*) ?d ?([0-9]+|%|f)"):
        dice, sides = int(found[1] or 1), {"%": 100, "f": 3}.get(found[2]) or int(found[2])
        return _with_options(scanner, Pool(dice, dice, sides=sides, fudge=found[2] == "f"), start)
    if scanner.take(r"[0-9]+ ?d(?![a-z])"):
        scanner.refuse(f"expected the number of sides, as in {scanner.since(start)}6")
    return None


def _with_options(scanner: Scanner, pool: Pool, start: int) -> Pool:
    if pool.fudge and scanner.sees("[!rc<>=]"):
        scanner.refuse("dF dice can only be kept or dropped")
    reroll = _reroll(scanner, pool.sides, start)
    bangs = _bangs(scanner, "")
    reroll |= _reroll(scanner, pool.sides, start)
    kept = _kept(scanner, pool)
    bangs = _bangs(scanner, bangs)
    counted = _counted(scanner, start)
    if bangs == "!" and (kept or counted):
        scanner.refuse(
            f"a single ! beside a {'keep' if kept else 'count'} means different things in "
            "different tools; write '!!' to add each extra roll to its own die "
            "(in a shell, keep the quotes)",
            scanner.text.index("!", start),
        )
    if scanner.sees("[!rk]|cs|d[lh]"):
        scanner.refuse("write each option once, in the order ro, '!!', keep or drop, cs")
    return (kept or pool)._replace(reroll=frozenset(reroll), explode=bool(bangs), counted=counted)


def _reroll(scanner: Scanner, sides: int, start: int) -> set[int]:
    faces = set[int]()
    while scanner.sees("r"):
        before, at = scanner.since(start), scanner.at
        found = scanner.take(f"(r[ro]?){_TEST}")
        if not found:
            scanner.refuse(f"say which faces are rerolled, as in {before}ro1 or {before}ro<=2")
        word, test, face = found[1], found[2], int(found[3])
        if word != "ro" or test in ("<", ">"):
            scanner.refuse(_reroll_advice(before, word, test, face), at)
        if not 1 <= face <= min(sides, limits.SIDES):
            scanner.refuse(f"cannot reroll a {face} on a die with {sides} sides", at)
        last = min(sides, limits.SIDES) if test == ">=" else face
        faces.update(range(1 if test == "<=" else face, last + 1))
    return faces


def _reroll_advice(before: str, word: str, test: str, face: int) -> str:
    doubts = {
        "r": ["tools disagree on whether r rerolls once or until the face changes"],
        "rr": ["a die can be rerolled only once here"],
        "ro": [],
    }[word]
    if test in ("<", ">"):
        doubts.append(f"tools disagree on whether {test}{face} includes {face}")
    return f"{', and '.join(doubts)}; to reroll once write {_spellings(before + 'ro', test, face)}"


def _spellings(before: str, test: str, bound: int) -> str:
    """Each thing that the test may mean, written so that it can't be mistaken."""
    if test not in ("<", ">"):
        return _for_a_shell(f"{before}{test}{bound}")
    without = bound - 1 if test == "<" else bound + 1
    return " or ".join(_for_a_shell(f"{before}{test}={each}") for each in (without, bound))


def _for_a_shell(notation: str) -> str:
    return f"'{notation}'" if re.search("[!<>]", notation) else notation


def _bangs(scanner: Scanner, earlier: str) -> str:
    if earlier and scanner.sees("!"):
        scanner.refuse("write '!!' once, straight after the die")
    found = scanner.take("!!?")
    if found and scanner.sees("[0-9<>=p]"):
        scanner.refuse(
            "a die explodes only on its top face, and each extra roll adds in full; "
            "to count dice write cs, as in '5d10!!cs>=8'"
        )
    return found[0] if found else earlier


def _kept(scanner: Scanner, pool: Pool) -> Pool | None:
    """The pool with fewer dice kept, if it says so."""
    at = scanner.at
    # After a space, d4 is more likely another die than a drop.
    bare_drop = "|d(?=[0-9])" if scanner.text[at : at + 1] == "d" else ""
    found = scanner.take(f"(kh|kl|k|dh|dl{bare_drop}) ?([0-9]*)")
    if not found:
        return None
    count, drops = int(found[2] or 1), found[1].startswith("d")
    if count > pool.dice:
        hint = "" if drops else f"; for Kannagara's rule write {pool.dice}k{count}"
        scanner.refuse(
            f"cannot {'drop' if drops else 'keep'} {count} of {pool.dice} dice{hint}", at
        )
    keep = pool.dice - count if drops else count
    return pool._replace(keep=keep, lowest=found[1] in ("kl", "dh"))


def _counted(scanner: Scanner, start: int) -> Counted | None:
    before, at = scanner.since(start), scanner.at
    if found := scanner.take("(<=|>=|[<>]) ?([0-9]+)"):
        test, bound = found[1], int(found[2])
        total = f"{_for_a_shell(before)} with difficulty {bound + (test in ('>', '<='))}"
        scanner.refuse(
            "some tools count the dice that pass this, and others test the total; to count write "
            f"{_spellings(before + 'cs', test, bound)}, and to test the total write {total}"
            + (" and read the chance of failing" if test.startswith("<") else ""),
            at,
        )
    if not scanner.take("cs"):
        return None
    found = scanner.take(_TEST)
    if not found:
        scanner.refuse(f"say which dice count, as in '{before}cs>=5'")
    test, bound = found[1], int(found[2])
    if test in ("<", ">"):
        doubt = f"tools disagree on whether {test}{bound} includes {bound}"
        scanner.refuse(f"{doubt}; write {_spellings(before + 'cs', test, bound)}", at)
    if test not in ("<=", ">="):
        scanner.refuse(f"write '{before}cs>={bound}' or '{before}cs<={bound}'", at)
    return Counted(bound, at_most=test == "<=")
