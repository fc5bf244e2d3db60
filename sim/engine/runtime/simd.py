"""Vectors for kernels: a few lanes of one dtype, which each operator works on all at once.

LLVM can vectorize plain loops, but it compiles several versions of each, and widens small integers
unless told not to at every step. These vectors compile sooner and run faster. They are LLVM's own,
so it fits them to any processor.

The operators are `+ - * / & | ^ << >>` and the comparisons, which give a *mask*. Results wrap
within the dtype, and a plain number beside a vector stands in every lane. Vectors exist only in
kernels: plain Python can't call these functions.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Vector: TypeAlias = Any  # for annotations

_INSTRUCTIONS = {  # for integers, and for floats
    operator.add: ("add", "fadd"),
    operator.sub: ("sub", "fsub"),
    operator.mul: ("mul", "fmul"),
    operator.truediv: ("", "fdiv"),
    operator.and_: ("and_", ""),
    operator.or_: ("or_", ""),
    operator.xor: ("xor", ""),
    operator.lshift: ("shl", ""),
    operator.rshift: ("lshr", ""),
}
_COMPARISONS = {
    operator.lt: "<",
    operator.le: "<=",
    operator.eq: "==",
    operator.ne: "!=",
    operator.ge: ">=",
    operator.gt: ">",
}


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"vector({lanes} x {dtype})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: VectorType) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


def primitive(typer: Callable[..., Any]) -> Callable[..., Any]:
    """`typer` takes the types of the arguments, and gives a signature and a way to emit code."""
    made: Callable[..., Any] = intrinsic(prefer_literal=True)(typer)
    return made


def _vector_among(*kinds: Any) -> Any:
    """The type of the vectors among some operands, if they agree."""
    found = {kind for kind in kinds if isinstance(kind, VectorType)}
    return found.pop() if len(found) == 1 else None


def _spread(context: Any, builder: Any, value: Any, kind: Any, wanted: VectorType) -> Any:
    """A vector as it is, or a number in every lane of one."""
    if isinstance(kind, VectorType):
        return value
    blank = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    number = context.cast(builder, value, kind, wanted.dtype)
    first = builder.insert_element(blank, number, cgutils.int32_t(0))
    zeros = ir.Constant(ir.VectorType(cgutils.int32_t, wanted.lanes), None)
    return builder.shuffle_vector(first, blank, zeros)


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> tuple[Any, list[Any]]:
    wanted, pairs = _vector_among(*kinds), zip(values, kinds, strict=True)
    return wanted, [_spread(context, builder, value, kind, wanted) for value, kind in pairs]


def _compare(builder: Any, symbol: str, kind: VectorType, a: Any, b: Any) -> Any:
    return (builder.icmp_signed if kind.dtype.signed else builder.icmp_unsigned)(symbol, a, b)


def _define_operator(function: Any) -> None:
    def typer(a: Any, b: Any) -> Any:
        kind = _vector_among(a, b)
        return VectorType(types.boolean, kind.lanes) if kind and function in _COMPARISONS else kind

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, (a, b) = _operands(context, builder, signature.args, values)
        if function in _COMPARISONS:
            return _compare(builder, _COMPARISONS[function], kind, a, b)
        if function is operator.rshift and kind.dtype.signed:
            return builder.ashr(a, b)
        return getattr(builder, _INSTRUCTIONS[function][kind.dtype in types.real_domain])(a, b)

    type_callable(function)(lambda context: typer)
    for kinds in ((VectorType,) * 2, (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(function, *kinds)(emit)


for _function in (*_INSTRUCTIONS, *_COMPARISONS):
    _define_operator(_function)


def address_of(context: Any, builder: Any, kinds: Any, values: Any, lanes: Any) -> Any:
    """Of an array's element at an index or a tuple of them, with `lanes` elements from there on."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    several = isinstance(kinds[1], types.BaseTuple)
    pairs = zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True) if several else []
    index = [context.cast(builder, *pair, types.intp) for pair in pairs or [(values[1], kinds[1])]]
    if context.enable_boundscheck:
        last = builder.add(index[-1], builder.sub(lanes, lanes.type(1)))
        for each in (index, [*index[:-1], last]):
            cgutils.get_item_pointer(context, builder, kinds[0], array, each, boundscheck=True)
    return cgutils.get_item_pointer(context, builder, kinds[0], array, index)


@primitive
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """A vector of the elements from `index` on. `lanes` must be a constant."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    kind = VectorType(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        at = address_of(context, builder, signature.args, values, cgutils.intp_t(kind.lanes))
        return builder.load(builder.bitcast(at, context.get_value_type(kind).as_pointer()), align=1)

    return kind(array, index, lanes), emit


@primitive
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector from `index` on, converted to the array's dtype."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        at = address_of(context, builder, signature.args, values, cgutils.intp_t(vector.lanes))
        stored = _converted(context, builder, values[2], vector, array.dtype)
        builder.store(stored, builder.bitcast(at, stored.type.as_pointer()), align=1)

    return types.void(array, index, vector), emit


@primitive
def copy_lanes(_: Any, source: Any, start: Any, target: Any, at: Any, count: Any) -> Any:
    """Copy any number of elements, above 0, between two arrays of one dtype."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kinds, lanes = signature.args, context.cast(builder, values[4], count, types.intp)
        first = address_of(context, builder, kinds[:2], values[:2], lanes)
        cgutils.raw_memcpy(
            builder,
            address_of(context, builder, kinds[2:], values[2:], lanes),
            first,
            lanes,
            source.dtype.bitwidth // 8,
        )

    return types.void(source, start, target, at, count), emit


def _converted(context: Any, builder: Any, value: Any, kind: VectorType, dtype: Any) -> Any:
    wanted = context.get_value_type(VectorType(dtype, kind.lanes))
    if wanted == value.type:
        return value
    if dtype in types.real_domain or kind.dtype in types.real_domain:
        return (builder.uitofp if dtype in types.real_domain else builder.fptosi)(value, wanted)
    if wanted.element.width < value.type.element.width:
        return builder.trunc(value, wanted)
    return (builder.sext if kind.dtype in types.signed_domain else builder.zext)(value, wanted)


@primitive
def convert(_: Any, vector: Any, like: Any) -> Any:
    """To a NumPy type, or to the dtype of an array. A mask gives 1 where it is set, and else 0."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _converted(context, builder, values[0], vector, like.dtype)

    return VectorType(like.dtype, vector.lanes)(vector, like), emit


@primitive
def view(_: Any, vector: Any, like: Any) -> Any:
    """The same bits as lanes of another NumPy type."""
    kind = VectorType(like.dtype, vector.lanes * vector.dtype.bitwidth // like.dtype.bitwidth)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(kind))

    return kind(vector, like), emit


@primitive
def filled(_: Any, number: Any, like: Any, lanes: Any) -> Any:
    """A number in every lane, as a NumPy type or as the dtype of an array."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    kind = VectorType(like.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(context, builder, values[0], number, kind)

    return kind(number, like, lanes), emit


@primitive
def where(_: Any, mask: Any, yes: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(
            values[0], *_operands(context, builder, (yes, otherwise), values[1:])[1]
        )

    return _vector_among(yes, otherwise)(mask, yes, otherwise), emit


def _extreme(symbol: str) -> Callable[..., Any]:
    def typer(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kind, both = _operands(context, builder, (a, b), values)
            return builder.select(_compare(builder, symbol, kind, *both), *both)

        return _vector_among(a, b)(a, b), emit

    return primitive(typer)


least, most = _extreme("<"), _extreme(">")


@primitive
def high_product(_: Any, a: Any, b: Any) -> Any:
    """The high half of the full product of two unsigned numbers, which `*` drops."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, both = _operands(context, builder, (a, b), values)
        return _call(
            builder, "umul.fix", both[0].type, [*both, cgutils.int32_t(kind.dtype.bitwidth)]
        )

    return _vector_among(a, b)(a, b), emit


def _call(builder: Any, name: str, result: Any, arguments: Any) -> Any:
    """Call one of LLVM's own functions, whose first argument is a vector."""
    vector, declared = arguments[0].type, ir.FunctionType(result, [each.type for each in arguments])
    name = f"llvm.{name}.v{vector.count}{vector.element}"
    return builder.call(cgutils.get_or_insert_function(builder.module, declared, name), arguments)


def _reduction(unsigned: str, signed: str) -> Callable[..., Any]:
    def typer(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operation = signed if vector.dtype.signed else unsigned
            found = _call(builder, f"vector.reduce.{operation}", values[0].type.element, values)
            return context.cast(builder, found, vector.dtype, types.int64)

        return types.int64(vector), emit

    return primitive(typer)


# Each gives one number for all the lanes of a vector. The sum wraps within the vector's dtype.
least_lane, most_lane = _reduction("umin", "smin"), _reduction("umax", "smax")
lane_sum = _reduction("add", "add")


@primitive
def bits(_: Any, mask: Any) -> Any:
    """A mask of 64 lanes as one word, with the first lane in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], ir.IntType(64))

    return types.uint64(mask), emit


def shuffled(builder: Any, a: Any, b: Any, lanes: Sequence[int]) -> Any:
    """Emit a vector of these lanes of `a` and `b`. Those of `b` are numbered after those of `a`."""
    mask = ir.Constant(ir.VectorType(cgutils.int32_t, len(lanes)), list(lanes))
    return builder.shuffle_vector(a, b, mask)


def joined(builder: Any, vectors: Sequence[Any]) -> Any:
    """Emit one vector with the lanes of all these, whose number is a power of two."""
    if len(vectors) == 1:
        return vectors[0]
    half = len(vectors) // 2
    a, b = joined(builder, vectors[:half]), joined(builder, vectors[half:])
    return shuffled(builder, a, b, range(2 * a.type.count))


def riffled(builder: Any, vectors: Sequence[Any], times: int) -> list[Any]:
    """Emit a perfect shuffle of eight vectors, as of a deck of cards, so many times over.

    It is done within each 16-byte piece of the vectors, where processors shuffle quickly. Three
    riffles bring the eight values of each lane next to each other.
    """
    lanes, piece = vectors[0].type.count, 128 // vectors[0].type.element.width
    low = [i - i % piece + i % piece // 2 + i % 2 * lanes for i in range(lanes)]
    high = [lane + piece // 2 for lane in low]
    for _ in range(times):
        pairs = zip(vectors[:4], vectors[4:], strict=True)
        vectors = [shuffled(builder, a, b, half) for a, b in pairs for half in (low, high)]
    return list(vectors)


def pointer_to(context: Any, builder: Any, array: Any, value: Any, index: Any, kind: Any) -> Any:
    """Emit a pointer to a vector of LLVM's type `kind`, at an index of an array."""
    kinds = array, types.UniTuple(types.intp, len(index))
    values = value, cgutils.pack_array(builder, index)
    at = address_of(context, builder, kinds, values, cgutils.intp_t(kind.count))
    return builder.bitcast(at, kind.as_pointer())


@primitive
def call_at(_: Any, function: Any, array: Any, first: Any, second: Any) -> Any:
    """Call the machine code at an address with an array's data and two numbers, for a number."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data, number = context.make_array(array)(context, builder, values[1]).data, ir.IntType(64)
        kind = ir.FunctionType(number, [data.type, number, number])
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), [data, *values[2:]])

    return types.int64(types.int64, array, types.int64, types.int64), emit


@primitive
def narrowed(_: Any, vector: Any) -> Any:
    """From 16 bits to signed bytes, as `convert` does, but in one shuffle on more processors."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes, halves = vector.lanes, []
        for start in (0, lanes // 2):
            half = shuffled(builder, values[0], values[0], range(start, start + lanes // 2))
            halves.append(builder.bitcast(half, ir.VectorType(ir.IntType(8), lanes)))
        return shuffled(builder, halves[0], halves[1], range(0, 2 * lanes, 2))

    return VectorType(types.int8, vector.lanes)(vector), emit
