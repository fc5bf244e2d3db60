"""Parse a formula such as `target.attacking and dice >= 2`, by recursive descent.

Operators bind and chain as in Python. The parser doesn't know which names exist: it keeps them as
they were typed, and each game checks them. To the parser, plain dice such as `2d6` are a name too.
A bad formula raises ValueError with the cause.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple, NoReturn

from sim.engine.ir.formula import WHOLE_NUMBERS, Formula, Name, Operation
from sim.errors import quoted
from sim.scenario.syntax import limits

_TYPESET = str.maketrans(
    {"≤": "<=", "≥": ">=", "≠": "!=", "×": "*", "÷": "/"} | dict.fromkeys("‐‑‒–—−", "-")
)
_TOKEN = re.compile(r"\s*([0-9][\w.]*|\w+|[<>=!]=|=[<>]|<>|&&|\|\||\*\*|//|\S|\Z)")
_NUMBER = re.compile(r"([0-9]+)d?")  # 2D is two dice
PLAIN_DICE = re.compile(r"([0-9]*)d([0-9]+)")
BARE_ALTERNATIVE = re.compile(r"([\w.]+) *== *([0-9]+) +or +([1-9][0-9]*) *(?:$|\)|or\b|and\b)")
_COMPARISONS = ("<", "<=", "==", "!=", ">=", ">")
_KEYWORDS = ("and", "or", "not")
_NO_BRANCHES = "there is no `if`; multiply by the condition, as in 2 * wounded"
_INSTEAD = {
    "=": "write == to compare",
    "is": "write == to compare, or ask as in target.tagged(undead) and has(poisoned)",
    "=>": "write >=",
    "=<": "write <=",
    "<>": "write !=",
    "&&": "write `and`",
    "&": "write `and`",
    "||": "write `or`",
    "|": "write `or`",
    "!": "write `not`",
    "//": "write /, which rounds down",
    "**": "there are no powers; multiply instead",
    "^": "there are no powers; multiply instead",
    "if": _NO_BRANCHES,
    "else": _NO_BRANCHES,
    "true": "a formula has numbers only, so write 1 for true",
    "false": "a formula has numbers only, so write 0 for false",
    ",": "a comma belongs only in brackets, as in min(a, b); join conditions with `and`",
    "$": "a blank such as $wounds needs a value under `with`",
}
_FOR_OPERATORS = {
    **dict.fromkeys(("x", "times", "per"), "write * to multiply"),
    "plus": "write +",
    "minus": "write -",
    "equals": "write == to compare",
    "'": "write a dot, as in target.dice",
}
_NO_FRACTIONS = "a formula has whole numbers only; for a half, write rating / 2"
_UNCLOSED = "a ) is missing. Inside { } or [ ], put a formula that has a comma in quotes"


@lru_cache(maxsize=4096)
def parse_formula(text: str, oracle: bool = False) -> Formula:
    """The tree of a formula. Parts that have no names are worked out, so `2 * 3` gives 6.

    An `oracle` formula may have plain dice and `count`, and may divide by a name.
    """
    if len(text) > limits.FORMULA_LENGTH:
        raise ValueError(f"a formula is over the limit of {limits.FORMULA_LENGTH} characters")
    if oracle and (found := BARE_ALTERNATIVE.search(text)):
        name, first, second = found.groups()
        cause = f"a number alone after `or` is always true; write {name} == {first}"
        raise ValueError(f"in {quoted(text)}, {cause} or {name} == {second}")
    return _Parser(unicodedata.normalize("NFKC", text).translate(_TYPESET).strip(), oracle).whole()


def applied(operator: str, operands: Sequence[Formula], text: str) -> Formula:
    """An operation, or its value if all its operands are numbers. `text` is only for errors."""
    if not all(isinstance(operand, int) for operand in operands):
        return Operation(operator, tuple(operands))
    value = int(WHOLE_NUMBERS[operator](*operands))
    if abs(value) > limits.TOTAL:
        raise ValueError(f"a part of {quoted(text)} is over the limit of {limits.TOTAL:,}")
    return value


def name_text(name: Name) -> str:
    """A name as it is written in a formula."""
    text = f"{name.subject}.{name.word}" if name.subject else name.word
    rest = "" if name.inner is None else ", ..."
    return f"{text}({name.argument}{rest})" if name.argument else text


class _Token(NamedTuple):
    text: str  # empty at the end
    start: int
    end: int


class _Parser:
    def __init__(self, text: str, oracle: bool) -> None:
        self.text, self.oracle, self.depth = text, oracle, 0
        self.token = self._token_at(0)

    def whole(self) -> Formula:
        formula = self._any_of()
        if self.token.text == ")":
            self._refuse("this ) closes nothing")
        if self.token.text:
            self._refuse_as_no_operator("expected an operator here, such as == or +")
        return formula

    def _any_of(self) -> Formula:
        return self._joined(("or",), self._all_of)

    def _all_of(self) -> Formula:
        return self._joined(("and",), self._negation)

    def _negation(self) -> Formula:
        if self._take("not"):
            return self._apply("not", self._nested(self._negation))
        return self._comparison()

    def _comparison(self) -> Formula:
        """`a < b < c` means `a < b and b < c`."""
        left, links = self._sum(), []
        while operator := self._take(*_COMPARISONS):
            right = self._sum()
            links.append(self._apply(operator, left, right))
            left = right
        return reduce(lambda a, b: self._apply("and", a, b), links) if links else left

    def _sum(self) -> Formula:
        return self._joined(("+", "-"), self._product)

    def _product(self) -> Formula:
        return self._joined(("*", "/", "%"), self._signed)

    def _signed(self) -> Formula:
        if sign := self._take("+", "-"):
            operand = self._nested(self._signed)
            return operand if sign == "+" else self._apply("-", 0, operand)
        return self._atom()

    def _atom(self) -> Formula:
        if self._take("("):
            inside = self._nested(self._any_of)
            self._close()
            return inside
        if function := self._take("min", "max"):
            return self._extreme(function)
        return self._number() if self.token.text[:1].isdecimal() else self._name()

    def _extreme(self, function: str) -> Formula:
        if not self._take("("):
            self._refuse(f"write {function}(a, b)")
        operands = [self._nested(self._any_of)]
        while self._take(","):
            operands.append(self._nested(self._any_of))
        if len(operands) < 2 and self.token.text == ")":
            self._refuse(f"{function} needs two numbers or more")
        self._close()
        return reduce(lambda a, b: self._apply(function, a, b), operands)

    def _number(self) -> Formula:
        if self.oracle and PLAIN_DICE.fullmatch(dice := self.token.text.lower()):
            self._advance()
            return Name(dice)
        found = _NUMBER.fullmatch(self.token.text.lower().replace("_", ""))
        if not found:
            if re.fullmatch(r"[0-9]+[dk][0-9]+", self.token.text.lower()):
                plain = "a formula's dice are plain ones, such as 2d6"
                self._refuse(plain if self.oracle else "a formula rolls no dice")
            self._refuse(_NO_FRACTIONS if "." in self.token.text else "expected a whole number")
        if int(found[1]) > limits.TOTAL:
            self._refuse(f"this is over the limit of {limits.TOTAL:,}")
        self._advance()
        return int(found[1])

    def _name(self) -> Name:
        name = Name(self._word())
        if self._take("."):
            name = Name(self._word(), subject=name.word)
        if self.token.text == ".":
            self._refuse("a name has one dot at most")
        if self.token.text != "(":
            return name
        if self.oracle and name.word.lower() == "count":
            return self._count(name)
        return name._replace(argument=self._argument())

    def _count(self, name: Name) -> Name:
        """The brackets of `count(WHO)` or `count(WHO, CONDITION)`."""
        self._advance()
        name = name._replace(argument=self._word())
        if self._take(","):
            name = name._replace(inner=self._nested(self._any_of))
        elif self.token.text not in (")", ""):
            self._refuse("write count(WHO, CONDITION), as in count(allies, it.wounded)")
        self._close()
        return name

    def _word(self) -> str:
        """As elsewhere, a name may have spaces for its underscores."""
        if not self._at_a_word():
            is_a_percentage = not self.token.text and self.text.endswith("%")
            self._refuse(_NO_FRACTIONS if is_a_percentage else "expected a number or a name")
        words = [self.token.text]
        self._advance()
        while self._at_a_word() and self.token.text.lower() not in _FOR_OPERATORS:
            words.append(self.token.text)
            self._advance()
        return " ".join(words)

    def _at_a_word(self) -> bool:
        word = self.token.text
        return word.isidentifier() and word.lower() not in (*_KEYWORDS, *_INSTEAD)

    def _argument(self) -> str:
        """The name of a tag or a status, which may have spaces or hyphens in it."""
        end = self.text.find(")", self.token.end)
        if end < 0:
            self._refuse(_UNCLOSED)
        argument = self.text[self.token.end : end].strip(" '\"")
        if not argument:
            self._refuse("there is nothing in these brackets")
        self.token = self._token_at(end + 1)
        return argument

    def _joined(self, operators: tuple[str, ...], operand: Callable[[], Formula]) -> Formula:
        left = operand()
        while operator := self._take(*operators):
            start, right = self.token, operand()
            may_divide = right > 0 if isinstance(right, int) else self.oracle
            if operator in ("/", "%") and not may_divide:
                self.token = start
                self._refuse(f"what follows {operator} must be a fixed number above 0")
            left = self._apply(operator, left, right)
        return left

    def _apply(self, operator: str, *operands: Formula) -> Formula:
        return applied(operator, operands, self.text)

    def _nested(self, parse: Callable[[], Formula]) -> Formula:
        self.depth += 1
        if self.depth > limits.FORMULA_DEPTH:
            raise ValueError(
                f"a formula is nested deeper than the limit of {limits.FORMULA_DEPTH} levels"
            )
        inside = parse()
        self.depth -= 1
        return inside

    def _close(self) -> None:
        if not self._take(")"):
            self._refuse_as_no_operator(
                "expected an operator or a )" if self.token.text else _UNCLOSED
            )

    def _take(self, *wanted: str) -> str | None:
        text = self.token.text.lower()
        if text not in wanted:
            return None
        self._advance()
        return text

    def _advance(self) -> None:
        self.token = self._token_at(self.token.end)

    def _token_at(self, start: int) -> _Token:
        found = _TOKEN.match(self.text, start)
        assert found  # The pattern matches any character, and the end.
        return _Token(found[1], found.start(1), found.end(1))

    def _refuse_as_no_operator(self, cause: str) -> NoReturn:
        self._refuse(_FOR_OPERATORS.get(self.token.text.lower(), cause))

    def _refuse(self, cause: str) -> NoReturn:
        word = self.token.text
        where = f"{quoted(word)} (character {self.token.start + 1})" if word else "its end"
        cause = _INSTEAD.get(word.lower(), cause)
        raise ValueError(f"cannot read the formula {quoted(self.text)} at {where}: {cause}")
