"""The arithmetic steps of a program, each a loop without branches that LLVM vectorizes."""

import numpy as np

from sim.engine.arrays import Array
from sim.engine.jit import helper, inline
from sim.engine.vm import ops
from sim.engine.vm.assembler import Program


@inline
def calculate(step: Array, rows: Array, lanes: int) -> None:
    """Do one step that needs no dice. Casting back to `narrow` keeps the vectors full."""
    op, out, a = step[0], rows[step[1]], rows[step[2]]
    b, c = rows[0 if op == ops.DIVIDE else step[3]], rows[step[4]]
    narrow = rows.dtype.type
    if op == ops.ADD_MATCHES:
        _add_matches(step, rows, lanes)
    elif op == ops.ADD:
        for i in range(lanes):
            out[i] = a[i] + b[i]
    elif op == ops.MINUS:
        for i in range(lanes):
            out[i] = a[i] - min(a[i], b[i])
    elif op == ops.LEAST:
        for i in range(lanes):
            out[i] = min(a[i], b[i])
    elif op == ops.MOST:
        for i in range(lanes):
            out[i] = max(a[i], b[i])
    elif op == ops.GREATER:
        for i in range(lanes):
            out[i] = a[i] > b[i]
    elif op == ops.EQUAL:
        for i in range(lanes):
            out[i] = a[i] == b[i]
    elif op == ops.ONLY:
        for i in range(lanes):
            out[i] = a[i] & narrow(-b[i])
    elif op == ops.WHERE:
        for i in range(lanes):
            out[i] = c[i] ^ ((b[i] ^ c[i]) & narrow(-a[i]))
    elif op == ops.TIMES:
        for i in range(lanes):
            out[i] = a[i] * b[i]
    else:
        # Vectors can't divide whole numbers. In 16 bits, rounding can't move this half a step.
        inverse = np.float32(1 / step[3])
        for i in range(lanes):
            out[i] = np.int32((np.float32(a[i]) + np.float32(0.5)) * inverse)


@inline
def _add_matches(step: Array, rows: Array, lanes: int) -> None:
    narrow = rows.dtype.type
    out, so_far, key = rows[step[1]], rows[step[2]], rows[step[3]]
    k1, v1, k2, v2 = rows[step[4]], rows[step[5]], rows[step[6]], rows[step[7]]
    k3, v3, k4, v4 = rows[step[8]], rows[step[9]], rows[step[10]], rows[step[11]]
    for i in range(lanes):
        found = narrow(so_far[i] + (v1[i] & narrow(-narrow(k1[i] == key[i]))))
        found = narrow(found + (v2[i] & narrow(-narrow(k2[i] == key[i]))))
        found = narrow(found + (v3[i] & narrow(-narrow(k3[i] == key[i]))))
        out[i] = found + (v4[i] & narrow(-narrow(k4[i] == key[i])))


@inline
def _constant(line: Array, numbers: Array, turn: int) -> int:
    value: int = line[2] if line[0] == ops.FILL else numbers[line[2]]
    return min(max(turn - value, 0), line[3]) if line[0] == ops.TURN else value


def turn_inputs(program: Program, numbers: Array, turns: int) -> list[list[int]]:
    """For each turn from the first, all that the program is told about which turn it is."""
    lines = program.code[program.code[:, 0] == ops.TURN].tolist()
    return [[_constant(line, numbers, turn) for line in lines] for turn in range(1, turns + 1)]


@helper
def fill_constants(code: Array, numbers: Array, turn: int, rows: Array) -> None:
    """Run the lines that give the same value in every lane."""
    for k in range(len(code)):
        value, row = _constant(code[k], numbers, turn), rows[code[k, 1]]
        for i in range(len(row)):
            row[i] = value


@helper
def copy(source: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = source[i]


@helper
def gather(source: Array, chosen: Array, out: Array) -> None:
    """Safe in place, as long as `chosen` ascends."""
    for i in range(len(chosen)):
        out[i] = source[chosen[i]]
