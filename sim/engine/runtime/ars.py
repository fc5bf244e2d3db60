"""ARS-7, the random number generator: it turns a key and a counter into 128 random bits.

ARS is from Salmon, Moraes, Dror and Shaw (2011). It is some rounds of the AES cipher with a simpler
schedule of keys. Five rounds pass the BigCrush tests, and its authors advise seven. Most processors
do a round in one instruction. For the others it is spelled out here, and gives the same bits.

A key and a counter are each a pair of 64-bit numbers, the low one first. Their result is a *block*,
which we read as eight 16-bit *halves*.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils

from sim.engine.runtime.jit import Target, register_bytes, target
from sim.engine.runtime.simd import VectorType, joined, pointer_to, primitive, riffled, shuffled

Pair: TypeAlias = tuple[Any, Any]

ROUNDS = 7
DRAWN = register_bytes() // 2  # that a kernel draws for at a time

_KEY_STEPS = (0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B)  # added to the key for each round
_SHIFTED = [5 * byte % 16 for byte in range(16)]  # AES's ShiftRows
_ROTATED = [[byte & 12 | byte + by & 3 for byte in range(16)] for by in (1, 2, 3)]  # in columns
_BYTE, _HALF, _WORD, _LONG = map(ir.IntType, (8, 16, 32, 64))
_BLOCK, _BYTES = ir.VectorType(_LONG, 2), ir.VectorType(_BYTE, 16)
_PAIR = types.UniTuple(types.uint64, 2)


def _doubled(byte: int) -> int:
    """Times two, in the finite field of AES."""
    return byte << 1 ^ (byte >> 7) * 0x11B


def _substitutes() -> bytes:
    """The S-box of AES: each byte's inverse in the field, mixed with four rotations of itself."""
    powers = [1]
    for _ in range(254):
        powers.append(powers[-1] ^ _doubled(powers[-1]))
    inverses = {0: 0} | {power: powers[-k] for k, power in enumerate(powers)}
    twice = (inverses[byte] * 0x101 for byte in range(256))
    return bytes((x ^ x >> 4 ^ x >> 5 ^ x >> 6 ^ x >> 7 ^ 0x63) & 0xFF for x in twice)


_SUBSTITUTES = _substitutes()
_DOUBLES = bytes(map(_doubled, range(256)))


@lru_cache(maxsize=256)
def block(key: Pair, counter: Pair, rounds: int = ROUNDS) -> int:
    """One block by plain arithmetic, for replays. The first half is its lowest 16 bits."""

    def key_of(round_: int) -> int:
        low, high = (int(k) + round_ * step for k, step in zip(key, _KEY_STEPS, strict=True))
        return low % 2**64 | high % 2**64 << 64

    state = (int(counter[0]) | int(counter[1]) << 64) ^ key_of(0)
    for round_ in range(1, rounds + 1):
        old = state.to_bytes(16, "little").translate(_SUBSTITUTES)
        new = [old[byte] for byte in _SHIFTED]
        if round_ < rounds:
            columns = enumerate(zip(*_ROTATED, strict=True))
            new = [_DOUBLES[new[a] ^ new[b]] ^ new[b] ^ new[c] ^ new[d] for a, (b, c, d) in columns]
        state = int.from_bytes(new, "little") ^ key_of(round_)
    return state


def _function(builder: Any, name: str, kind: Any, operands: int) -> Any:
    declared = ir.FunctionType(kind, [kind] * operands)
    return cgutils.get_or_insert_function(builder.module, declared, name)


def _portable_round(outer: Any, is_last: bool) -> Any:
    """A function for a round of one block, without its key, on a processor that lacks AES."""
    function = _function(outer, f"ars.round.{is_last}", _BYTES, 1)
    if not function.is_declaration:
        return function
    function.linkage = "internal"
    function.attributes.add("noinline")
    builder, new = ir.IRBuilder(function.append_basic_block()), ir.Constant(_BYTES, None)
    table = cgutils.global_constant(
        outer.module, function.name + ".box", cgutils.make_bytearray(_SUBSTITUTES)
    )
    for place, byte in enumerate(_SHIFTED):
        old = builder.zext(builder.extract_element(function.args[0], _WORD(byte)), _WORD)
        new = builder.insert_element(
            new, builder.load(builder.gep(table, [_WORD(0), old])), _WORD(place)
        )
    if not is_last:
        b, c, d = (shuffled(builder, new, new, order) for order in _ROTATED)
        both = builder.xor(new, b)
        carry = builder.and_(builder.ashr(both, _BYTES([7] * 16)), _BYTES([0x1B] * 16))
        doubled = builder.xor(builder.add(both, both), carry)
        new = builder.xor(builder.xor(doubled, b), builder.xor(c, d))
    builder.ret(new)
    return function


def _blocks_at_once(processor: Target) -> int:
    """How many blocks one AES instruction takes, or 0 if there is no such instruction."""
    if processor.has("vaes"):
        return 4 if processor.has("avx512bw") else 2
    # LLVM may list no features for Apple's processors, which all have AES.
    return int(processor.has("aes") or processor.has("crypto") or "apple-" in processor.model)


def _round(builder: Any, state: Any, key: Any, is_last: bool, processor: Target) -> Any:
    if _blocks_at_once(processor) and processor.triple.startswith("x86"):
        bits = 64 * state.type.count
        name = f"llvm.x86.aesni.aesenc{'last' * is_last}" + f".{bits}" * (bits > 128)
        return builder.call(_function(builder, name, state.type, 2), [state, key])
    state = builder.bitcast(state, _BYTES)
    if _blocks_at_once(processor) and processor.triple.startswith(("aarch64", "arm64")):
        substitute = _function(builder, "llvm.aarch64.crypto.aese", _BYTES, 2)
        state = builder.call(substitute, [state, _BYTES(None)])
        if not is_last:
            state = builder.call(
                _function(builder, "llvm.aarch64.crypto.aesmc", _BYTES, 1), [state]
            )
    else:
        state = builder.call(_portable_round(builder, is_last), [state])
    return builder.xor(builder.bitcast(state, _BLOCK), key)


def _repeated(builder: Any, pair: Sequence[Any], blocks: int) -> Any:
    vector = _BLOCK(None)
    for place, number in enumerate(pair):
        vector = builder.insert_element(vector, number, _WORD(place))
    return shuffled(builder, vector, vector, [0, 1] * blocks)


def emit_blocks(
    builder: Any, key: Sequence[Any], counters: Any, processor: Target, rounds: int = ROUNDS
) -> Any:
    """Emit the code of `block` for a vector of counters. It gives a vector of their halves."""
    size = 2 * max(_blocks_at_once(processor), 1)
    keys = [_repeated(builder, key, size // 2)]
    for _ in range(rounds):
        keys.append(builder.add(keys[-1], keys[0].type(list(_KEY_STEPS) * (size // 2))))
    parts = []
    for first in range(0, counters.type.count, size):
        state = shuffled(builder, counters, counters, range(first, first + size))
        state = builder.xor(state, keys[0])
        for round_ in range(1, rounds + 1):
            state = _round(builder, state, keys[round_], round_ == rounds, processor)
        parts.append(state)
    return builder.bitcast(joined(builder, parts), ir.VectorType(_HALF, 4 * counters.type.count))


def _emit_from(builder: Any, key: Any, counter: Any, offsets: Any) -> Any:
    """The blocks of a counter plus each of some offsets."""
    start = _repeated(builder, cgutils.unpack_tuple(builder, counter), DRAWN // 8)
    counters = builder.add(start, offsets)
    return emit_blocks(builder, cgutils.unpack_tuple(builder, key), counters, target())


@primitive
def blocks_in_order(_: Any, key: Any, counter: Any) -> Any:
    """In a kernel: a vector of DRAWN halves, from the blocks of this counter and the next few."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        offsets = [number for k in range(DRAWN // 8) for number in (k, 0)]
        return _emit_from(
            builder, values[0], values[1], ir.VectorType(_LONG, len(offsets))(offsets)
        )

    return VectorType(types.uint16, DRAWN)(_PAIR, _PAIR), emit


@primitive
def store_blocks(_: Any, halves: Any, at: Any, key: Any, counter: Any, offsets: Any) -> Any:
    """In a kernel: draw a block for each of DRAWN lanes, from the counter plus the lane's offset.

    Each block goes down a column of `halves`, in the eight rows from `at`, a row and a lane.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        size, zeros, blocks = 128 // offsets.dtype.bitwidth, values[4].type(None), []
        for k in range(8):  # The riffles will bring block n of vector k to lane 8 n + k.
            lanes = [DRAWN if i else n for n in range(k, DRAWN, 8) for i in range(size)]
            spaced = shuffled(builder, values[4], zeros, lanes)
            spaced = builder.bitcast(spaced, ir.VectorType(_LONG, DRAWN // 4))
            blocks.append(_emit_from(builder, values[2], values[3], spaced))
        row, lane = cgutils.unpack_tuple(builder, values[1])
        for k, half in enumerate(riffled(builder, blocks, 3)):
            index = builder.add(row, row.type(k)), lane
            builder.store(
                half, pointer_to(context, builder, halves, values[0], index, half.type), 1
            )

    return types.void(halves, types.UniTuple(types.intp, 2), _PAIR, _PAIR, offsets), emit
