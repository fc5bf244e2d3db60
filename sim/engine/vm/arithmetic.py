"""The sums of a program, each a loop without branches that LLVM turns into vector code."""

from sim.engine.arrays import Array
from sim.engine.jit import helper, inline
from sim.engine.vm.ops import Op


@inline
def calculate(step: Array, rows: Array, lanes: int) -> None:
    """Do one step that needs no dice. Casting back to `narrow` keeps the vectors full."""
    op, out, a = step[0], rows[step[1]], rows[step[2]]
    b, c = rows[step[3]], rows[step[4]]
    narrow = rows.dtype.type
    if op == Op.ADD_MATCHES:
        _add_matches(step, rows, lanes)
    elif op == Op.ADD:
        for i in range(lanes):
            out[i] = a[i] + b[i]
    elif op == Op.MINUS:
        for i in range(lanes):
            out[i] = a[i] - min(a[i], b[i])
    elif op == Op.LEAST:
        for i in range(lanes):
            out[i] = min(a[i], b[i])
    elif op == Op.MOST:
        for i in range(lanes):
            out[i] = max(a[i], b[i])
    elif op == Op.GREATER:
        for i in range(lanes):
            out[i] = a[i] > b[i]
    elif op == Op.EQUAL:
        for i in range(lanes):
            out[i] = a[i] == b[i]
    elif op == Op.ONLY:
        for i in range(lanes):
            out[i] = a[i] & narrow(-b[i])
    elif op == Op.WHERE:
        for i in range(lanes):
            out[i] = c[i] ^ ((b[i] ^ c[i]) & narrow(-a[i]))
    elif op == Op.TIMES:
        for i in range(lanes):
            out[i] = a[i] * b[i]
    else:
        copy(a, out[:lanes])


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


@helper
def fill_constants(code: Array, numbers: Array, rows: Array) -> None:
    for k in range(len(code)):
        row = rows[code[k, 1]]
        value = code[k, 2] if code[k, 0] == Op.FILL else numbers[code[k, 2]]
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
