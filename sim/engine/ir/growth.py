"""How far a field can grow in one run of a program, found by reading the program's tape.

Bounds alone can't tell: a field that may hold 5 and may gain 1 seems to need 6, and then 7.
"""

from typing import NamedTuple

from sim.engine.ir import ops
from sim.engine.ir.tracer import Tape, Traced, Value, highest

_UNLIMITED = float("inf")


class Growth(NamedTuple):
    """The field's new value is at most its old one plus the rise, or else the ceiling."""

    rise: int
    ceiling: int


def growth(tape: Tape, old: Value, new: Value) -> Growth:
    if not (isinstance(old, Traced) and isinstance(new, Traced)):
        return Growth(0, highest(new))
    steps, values = list(tape.steps), list(tape.steps.values())

    def high(operand: int) -> int:
        return values[operand].high if operand >= 0 else ~operand

    found = {old.index: Growth(0, 0)}  # for each value that grows with the field
    guards, known = _Guards(old.index), {old.index}
    for k in range(old.index + 1, new.index + 1):
        if known.isdisjoint(steps[k][1:]):  # Most steps have nothing to do with the field.
            continue
        op, *operands = steps[k]
        guards.add(k, op, operands, [high(v) for v in operands[: ops.VALUE_OPERANDS[op]]])
        known |= {k} if guards.knows(k) else set()
        sources = operands[op == ops.WHERE : 1 if op in (ops.MINUS, ops.ONLY) else None]
        if op not in _FOLLOWED or not (grown := [found[v] for v in sources if v in found]):
            continue
        rise, ceiling = grown[0]
        if op == ops.ADD:
            added = operands[operands[0] in found]
            if added in guards.limits:
                ceiling = max(guards.limits[added] + rise, ceiling) + high(added)
            else:
                rise, ceiling = rise + high(added), ceiling + high(added)
        elif op == ops.MINUS:
            rise -= values[operands[1]].low if operands[1] >= 0 else ~operands[1]
        elif op in (ops.MOST, ops.WHERE):
            others = [high(v) for v in sources if v not in found]
            rise, ceiling = max(r for r, _ in grown), max([*others, *(c for _, c in grown)])
        found[k] = Growth(rise, ceiling)
        known.add(k)
    return found.get(new.index, Growth(0, new.high))


_FOLLOWED = (ops.ADD, ops.MINUS, ops.LEAST, ops.MOST, ops.ONLY, ops.WHERE)


class _Guards:
    """Finds the values that are 0 unless the field is small, as in "when count < 3, add 1"."""

    def __init__(self, field: int) -> None:
        self.limits: dict[int, int] = {}  # by value: the most that the field is, unless that is 0
        self._field = field
        self._opposites: dict[int, int] = {field: 0}  # the same, for where a value is 0

    def knows(self, value: int) -> bool:
        return value in self.limits or value in self._opposites

    def add(self, value: int, op: int, operands: list[int], highs: list[int]) -> None:
        if len(highs) != 2:
            return
        (a, b), (a_high, b_high) = operands, highs
        of_a, of_b = self.limits.get(a, _UNLIMITED), self.limits.get(b, _UNLIMITED)
        limit = _UNLIMITED
        if op in (ops.LEAST, ops.ONLY, ops.TIMES):
            limit = min(of_a, of_b)
        elif op in (ops.ADD, ops.MOST):
            limit = max(of_a, of_b)
        elif op in (ops.GREATER, ops.MINUS):  # Either is 0 unless a > b.
            limit = a_high - 1 if b == self._field else of_a
            limit = min(limit, self._opposites.get(b, _UNLIMITED)) if a_high <= 1 else limit
            if a == self._field:
                self._opposites[value] = b_high
        elif op == ops.EQUAL and self._field in operands:
            limit = b_high if a == self._field else a_high
        elif op == ops.EQUAL and not b_high:
            limit = self._opposites.get(a, _UNLIMITED)
        if limit < _UNLIMITED:
            self.limits[value] = int(limit)
