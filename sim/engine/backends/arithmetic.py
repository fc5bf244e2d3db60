"""The arithmetic steps of a program, each a loop over a register's lanes, a vector at a time."""

import numpy as np

from sim.engine.ir import ops
from sim.engine.ir.assembler import Program
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.jit import inline, vector_helper
from sim.engine.runtime.simd import Vector, convert, least, load, most, store, where

LANES = 128  # of one vector. A step may run on to the next multiple of this, so rows need the room.


@vector_helper
def calculate(code: Array, first: int, rows: Array, lanes: int) -> int:
    """Do the steps from line `first` on that are only arithmetic. Returns the line after them."""
    for line in range(first, len(code)):
        op, out, a, b = code[line, 0], code[line, 1], code[line, 2], code[line, 3]
        if op == ops.ADD:
            for i in range(0, lanes, LANES):
                store(rows, (out, i), load(rows, (a, i), LANES) + load(rows, (b, i), LANES))
        elif op == ops.MINUS:
            for i in range(0, lanes, LANES):
                x = load(rows, (a, i), LANES)
                store(rows, (out, i), x - least(x, load(rows, (b, i), LANES)))
        elif op == ops.LEAST:
            for i in range(0, lanes, LANES):
                store(rows, (out, i), least(load(rows, (a, i), LANES), load(rows, (b, i), LANES)))
        elif op == ops.MOST:
            for i in range(0, lanes, LANES):
                store(rows, (out, i), most(load(rows, (a, i), LANES), load(rows, (b, i), LANES)))
        elif op == ops.GREATER:
            for i in range(0, lanes, LANES):
                store(rows, (out, i), load(rows, (a, i), LANES) > load(rows, (b, i), LANES))
        elif op == ops.EQUAL:
            for i in range(0, lanes, LANES):
                store(rows, (out, i), load(rows, (a, i), LANES) == load(rows, (b, i), LANES))
        elif op == ops.ONLY:
            for i in range(0, lanes, LANES):
                store(rows, (out, i), load(rows, (a, i), LANES) & 0 - load(rows, (b, i), LANES))
        elif op == ops.TIMES:
            for i in range(0, lanes, LANES):
                store(rows, (out, i), load(rows, (a, i), LANES) * load(rows, (b, i), LANES))
        elif op == ops.WHERE:
            c = code[line, 4]
            for i in range(0, lanes, LANES):
                yes, otherwise = load(rows, (b, i), LANES), load(rows, (c, i), LANES)
                store(rows, (out, i), where(load(rows, (a, i), LANES) == 0, otherwise, yes))
        elif op == ops.ADD_MATCHES:
            _add_matches(code[line], rows, lanes)
        elif op == ops.DIVIDE:
            for i in range(0, lanes, 16):
                store(rows, (out, i), _divided(load(rows, (a, i), 16), load(rows, (b, i), 16)))
        else:
            return line
    return len(code)


@inline
def _add_matches(line: Array, rows: Array, lanes: int) -> None:
    out, so_far, key = line[1], line[2], line[3]
    pairs = ((line[4], line[5]), (line[6], line[7]), (line[8], line[9]), (line[10], line[11]))
    for i in range(0, lanes, LANES):
        found, wanted = load(rows, (so_far, i), LANES), load(rows, (key, i), LANES)
        for other, value in pairs:
            matches = load(rows, (other, i), LANES) == wanted
            found = found + where(matches, load(rows, (value, i), LANES), 0)
        store(rows, (out, i), found)


@inline
def _divided(values: Vector, divisors: Vector) -> Vector:
    """Processors divide only vectors of floats, which is exact enough for 16 bits.

    Spare lanes may hold a divisor of 0, so it is raised to 1.
    """
    return convert(convert(values, np.float32) / convert(most(divisors, 1), np.float32), np.int32)


@inline
def constant_of(line: Array, numbers: Array, turn: int) -> int:
    """The value of a line that is the same in all the trials of a cell."""
    value: int = line[2] if line[0] == ops.FILL else numbers[line[2]]
    return min(max(turn - value, 0), line[3]) if line[0] == ops.TURN else value


def turn_inputs(program: Program, numbers: Array, turns: int) -> list[list[int]]:
    """For each turn from the first, all that the program is told about which turn it is."""
    lines = program.code[program.code[:, 0] == ops.TURN].tolist()
    return [[constant_of(line, numbers, turn) for line in lines] for turn in range(1, turns + 1)]
