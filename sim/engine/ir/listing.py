"""A program as text, for people who study or debug the engine."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

from sim.engine.ir import ops
from sim.engine.ir.assembler import Program

_NUMBERS = {name: op for name, op in vars(ops).items() if isinstance(op, int)}
_NAMES = {op: name.lower() for name, op in _NUMBERS.items() if name != "WIDTH"}
_PLAIN_OPERANDS = {ops.TURN: 2, ops.COUNT: 3, ops.BINOMIAL: 2} | dict.fromkeys(
    (ops.FILL, ops.NUMBER, ops.RECORD, ops.PICK), 1
)


def listing(program: Program, fields: Sequence[str]) -> Iterator[str]:
    """A line for each load, step and store. `fields` has a name for each row of the table."""
    for register, field in sorted(program.loads.tolist(), key=itemgetter(1)):
        yield f"r{register} = load {fields[field]}"
    for op, out, *operands in program.code.tolist():
        values = ops.VALUE_OPERANDS[op]
        plain = operands[values : values + _PLAIN_OPERANDS.get(op, 0)]
        words = [f"r{register}" for register in operands[:values]] + list(map(str, plain))
        yield f"r{out} = {_NAMES[op]} {', '.join(words)}"
    for register, field in program.stores.tolist():
        yield f"store r{register} as {fields[field]}"
