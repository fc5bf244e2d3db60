"""Compile a program's arithmetic to machine code, once it has run for long enough to repay that.

The interpreter reads and writes a row of memory for every line. Here each *stretch* of arithmetic
between two steps with dice becomes one loop over the lanes, whose values stay in the processor's
registers. The dice and all else stay with the interpreter, so the two can't differ on them.

LLVM is given its own language as text, which is several times quicker to write than its objects.
"""

import threading
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from functools import lru_cache
from itertools import groupby
from typing import Any

import llvmlite.binding as llvm

from sim.engine.backends.dice_ops import CELLS
from sim.engine.ir import ops
from sim.engine.ir.assembler import Program
from sim.engine.runtime.arrays import Array
from sim.engine.runtime.jit import Target, register_bytes, target

# Compiling a line takes about as long as the compiled line saves on so many lanes.
WORTH_COMPILING = 10_000_000
_MOST_LINES = 50_000  # of a program. Ctrl-C has to wait for LLVM.
_LONGEST_STRETCH = 256  # LLVM's time grows faster than a stretch's length.

# A caller that has cut a run into pieces says here how many trials it has, over all its cells.
TRIALS_AHEAD = ContextVar("TRIALS_AHEAD", default=0)

_compiling = threading.Lock()


class Tier:
    """How much a program has run, and its machine code once it has any."""

    def __init__(self) -> None:
        self.trials = self.lanes = (
            0  # that it has run. A loop runs a lane for each turn of a trial.
        )
        self._address = 0
        self._engine: Any = None  # owns the code

    def address(self, program: Program, registers: Array) -> int:
        """Of a function like `arithmetic.calculate`, or 0 while the program is interpreted.

        One thread compiles it, while the others go on with the interpreter.
        """
        lanes = max(self.lanes, self.lanes * TRIALS_AHEAD.get() // max(self.trials, 1))
        is_due = lanes >= WORTH_COMPILING and len(program.code) <= _MOST_LINES
        if is_due and not self._address and _compiling.acquire(blocking=False):
            try:
                if not self._address:
                    self._engine = _compiled(source(program, registers))
                    self._address = self._engine.get_function_address("calculate")
            finally:
                _compiling.release()
        return self._address


def tier_of(program: Program) -> Tier:
    """Equal programs share one. Its code lasts as long as somebody holds it."""
    if len(program.code) > _MOST_LINES:
        return Tier()
    return _tier(program.code.tobytes(), program.stores.tobytes(), program.highest)


@lru_cache(maxsize=512)
def _tier(*program: object) -> Tier:
    return Tier()


def machine_for(processor: Target) -> Any:
    """Optimizing beyond the first level takes longer, and gains nothing on code like this."""
    maker = llvm.Target.from_triple(processor.triple)
    return maker.create_target_machine(processor.model, processor.features, opt=1, jit=True)


def _compiled(text: str) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    module = llvm.parse_assembly(text, llvm.create_context())
    engine = llvm.create_mcjit_compiler(module, machine_for(target()))
    engine.finalize_object()
    return engine


def source(program: Program, registers: Array) -> str:
    """The function `calculate(rows, line, lanes)`, for rows that are laid out like `registers`.

    It runs the stretch that starts at `line`, and returns the line after it.
    """
    code, functions, cases, calls = program.code.tolist(), [], [], []
    constants = {line[1]: line for line in code[: program.constants]}
    needed = _needed_after(code, program.stores[:, 0].tolist())
    for lines in _stretches(code, program.constants):
        stretch, first = _Stretch(registers, constants, program.highest), lines[0]
        for k in lines:
            stretch.add(code[k], is_kept=needed[k] > lines[-1])
        functions.append(stretch.function(f"from{first}"))
        cases.append(f"i64 {first}, label %at{first}")
        calls.append(f"at{first}: call void @from{first}(ptr %rows, i64 %lanes)")
        calls.append(f"ret i64 {lines[-1] + 1}")
    head = "define i64 @calculate(ptr %rows, i64 %line, i64 %lanes) nounwind {"
    switch = f"switch i64 %line, label %never [{' '.join(cases)}]"
    return "\n".join([*functions, head, switch, *calls, "never: unreachable", "}"])


def _stretches(code: list[list[int]], first: int) -> Iterator[list[int]]:
    for is_arithmetic, group in groupby(range(first, len(code)), lambda k: code[k][0] < ops.RECORD):
        lines = list(group) if is_arithmetic else []
        for start in range(0, len(lines), _LONGEST_STRETCH):
            yield lines[start : start + _LONGEST_STRETCH]


def _needed_after(code: list[list[int]], results: Sequence[int]) -> list[int]:
    """For each line, the last one that reads its value. A result is read after them all."""
    readers, last = dict.fromkeys(results, len(code)), []
    for k in reversed(range(len(code))):
        op, out, *operands = code[k]
        last.append(readers.pop(out, k))
        for register in operands[: ops.VALUE_OPERANDS[op]]:
            readers.setdefault(register, k)
    return last[::-1]


class _Stretch:
    """The text of one loop over the lanes, a vector at a time."""

    def __init__(self, registers: Array, constants: dict[int, list[int]], highest: int) -> None:
        self._size, self._stride = registers.itemsize, registers.strides[0]
        self._lanes, self._bits = register_bytes() // self._size, 8 * self._size
        self._type, self._mask = f"<{self._lanes} x i{self._bits}>", f"<{self._lanes} x i1>"
        # Before AVX-512, x86 compares only signed numbers in one step.
        self._greater = "sgt" if highest < 1 << self._bits - 1 else "ugt"
        self._constants = constants
        self._values: dict[int, str] = {}  # by register
        self._masks: dict[str, str] = {}  # the comparison that a flag came from
        self._lines: list[str] = []

    def add(self, line: list[int], is_kept: bool) -> None:
        """`is_kept` says whether its value is read after this stretch."""
        op, out, *operands = line
        values = [self._value(register) for register in operands[: ops.VALUE_OPERANDS[op]]]
        self._values[out] = value = self._calculated(op, *values)
        if is_kept:
            self._lines.append(
                f"store {self._type} {value}, ptr {self._place(out, '%here')}, align 1"
            )

    def function(self, name: str) -> str:
        """A constant is read from the first CELLS lanes of its row, as the others repeat those."""
        body = "\n".join(self._lines)
        return f"""
define internal void @{name}(ptr %rows, i64 %lanes) nounwind noinline {{
start: br label %loop
loop: %lane = phi i64 [0, %start], [%next, %loop]
%here = getelementptr i{self._bits}, ptr %rows, i64 %lane
%cell = and i64 %lane, {CELLS - self._lanes}
%first = getelementptr i{self._bits}, ptr %rows, i64 %cell
{body}
%next = add i64 %lane, {self._lanes}
%more = icmp slt i64 %next, %lanes
br i1 %more, label %loop, label %end
end: ret void
}}"""

    def _calculated(self, op: int, a: str, b: str, *more: str) -> str:
        kind, zero = self._type, "zeroinitializer"
        match op:
            case ops.ADD:
                return self._emit(f"add {kind} {a}, {b}")
            case ops.TIMES:
                return self._emit(f"mul {kind} {a}, {b}")
            case ops.MINUS:
                return self._call("usub.sat", a, b)
            case ops.LEAST:
                return self._call("umin", a, b)
            case ops.MOST:
                return self._call("umax", a, b)
            case ops.GREATER:
                return self._flag(self._emit(f"icmp {self._greater} {kind} {a}, {b}"))
            case ops.EQUAL:
                return self._flag(self._emit(f"icmp eq {kind} {a}, {b}"))
            case ops.ONLY:
                return self._select(self._is_set(b), a, zero)
            case ops.WHERE:
                return self._select(self._is_set(a), b, more[0])
            case ops.ADD_MATCHES:
                for key, value in zip(more[::2], more[1::2], strict=True):
                    if value != self._splat(0):
                        matches = self._emit(f"icmp eq {kind} {key}, {b}")
                        a = self._emit(f"add {kind} {a}, {self._select(matches, value, zero)}")
                return a
            case ops.DIVIDE:
                real, b = f"<{self._lanes} x float>", self._call("umax", b, self._splat(1))
                a, b = (self._emit(f"uitofp {kind} {value} to {real}") for value in (a, b))
                return self._emit(f"fptoui {real} {self._emit(f'fdiv {real} {a}, {b}')} to {kind}")
        raise ValueError(f"op {op} has no native code")

    def _value(self, register: int) -> str:
        if register not in self._values:
            line = self._constants.get(register)
            if line and line[0] == ops.FILL:
                return self._splat(line[2])
            place = self._place(register, "%first" if line else "%here")
            self._values[register] = self._emit(f"load {self._type}, ptr {place}, align 1")
        return self._values[register]

    def _place(self, register: int, base: str) -> str:
        return self._emit(f"getelementptr i8, ptr {base}, i64 {register * self._stride}")

    def _splat(self, number: int) -> str:
        return f"splat (i{self._bits} {number})"

    def _flag(self, mask: str) -> str:
        flag = self._emit(f"zext {self._mask} {mask} to {self._type}")
        self._masks[flag] = mask
        return flag

    def _is_set(self, flag: str) -> str:
        if flag not in self._masks:
            self._masks[flag] = self._emit(
                f"icmp {self._greater} {self._type} {flag}, zeroinitializer"
            )
        return self._masks[flag]

    def _select(self, mask: str, yes: str, otherwise: str) -> str:
        return self._emit(
            f"select {self._mask} {mask}, {self._type} {yes}, {self._type} {otherwise}"
        )

    def _call(self, function: str, a: str, b: str) -> str:
        name, kind = f"@llvm.{function}.v{self._lanes}i{self._bits}", self._type
        return self._emit(f"call {kind} {name}({kind} {a}, {kind} {b})")

    def _emit(self, instruction: str) -> str:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"{name} = {instruction}")
        return name
