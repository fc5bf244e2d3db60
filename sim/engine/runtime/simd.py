"""Vectors for kernels: a few lanes of one dtype, which each operator works on all at once.

LLVM can vectorize plain loops, but it compiles several versions of each, and widens small integers
unless told not to at every step. These vectors compile sooner and run faster. They are LLVM's own,
so it fits them to any processor.

The operators are `+ - * & | ^ << >>` and the comparisons, which give a *mask*. Results wrap within
the dtype, and a plain number beside a vector stands in every lane. All this exists only in kernels.
"""

import operator
from collections.abc import Callable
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


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"vector({lanes} x {dtype})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


def _primitive(typer: Callable[..., Any]) -> Callable[..., Any]:
    """`typer` takes the types of the arguments, and gives a signature and a way to emit code."""
    made: Callable[..., Any] = intrinsic(prefer_literal=True)(typer)
    return made


def _vector_among(*kinds: Any) -> Any:
    """The type of the vectors among some operands, if they agree."""
    found = {kind for kind in kinds if isinstance(kind, _VectorType)}
    return found.pop() if len(found) == 1 else None


def _spread(context: Any, builder: Any, value: Any, kind: Any, wanted: _VectorType) -> Any:
    """A vector as it is, or a number in every lane of one."""
    if isinstance(kind, _VectorType):
        return value
    blank = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    number = context.cast(builder, value, kind, wanted.dtype)
    first = builder.insert_element(blank, number, cgutils.int32_t(0))
    zeros = ir.Constant(ir.VectorType(cgutils.int32_t, wanted.lanes), None)
    return builder.shuffle_vector(first, blank, zeros)


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> tuple[Any, list[Any]]:
    wanted, pairs = _vector_among(*kinds), zip(values, kinds, strict=True)
    return wanted, [_spread(context, builder, value, kind, wanted) for value, kind in pairs]


def _compare(builder: Any, symbol: str, kind: _VectorType, a: Any, b: Any) -> Any:
    return (builder.icmp_signed if kind.dtype.signed else builder.icmp_unsigned)(symbol, a, b)


def _define_operator(function: Any) -> None:
    def typer(a: Any, b: Any) -> Any:
        kind = _vector_among(a, b)
        return _VectorType(types.boolean, kind.lanes) if kind and function in _COMPARISONS else kind

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, (a, b) = _operands(context, builder, signature.args, values)
        if function in _COMPARISONS:
            return _compare(builder, _COMPARISONS[function], kind, a, b)
        if function is operator.rshift and kind.dtype.signed:
            return builder.ashr(a, b)
        return getattr(builder, _INSTRUCTIONS[function][kind.dtype in types.real_domain])(a, b)

    type_callable(function)(lambda context: typer)
    for kinds in ((_VectorType,) * 2, (_VectorType, types.Number), (types.Number, _VectorType)):
        lower_builtin(function, *kinds)(emit)


for _function in (*_INSTRUCTIONS, *_COMPARISONS):
    _define_operator(_function)


def _address(context: Any, builder: Any, kinds: Any, values: Any, lanes: Any) -> Any:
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


@_primitive
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """A vector of the elements from `index` on. `lanes` must be a constant."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    kind = _VectorType(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        at = _address(context, builder, signature.args, values, cgutils.intp_t(kind.lanes))
        return builder.load(builder.bitcast(at, context.get_value_type(kind).as_pointer()), align=1)

    return kind(array, index, lanes), emit


@_primitive
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector from `index` on, converted to the array's dtype."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        at = _address(context, builder, signature.args, values, cgutils.intp_t(vector.lanes))
        stored = _converted(context, builder, values[2], vector, array.dtype)
        builder.store(stored, builder.bitcast(at, stored.type.as_pointer()), align=1)

    return types.void(array, index, vector), emit


@_primitive
def copy_lanes(_: Any, source: Any, start: Any, target: Any, at: Any, count: Any) -> Any:
    """Copy any number of elements, above 0, between two arrays of one dtype."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kinds, lanes = signature.args, context.cast(builder, values[4], count, types.intp)
        first = _address(context, builder, kinds[:2], values[:2], lanes)
        cgutils.raw_memcpy(
            builder,
            _address(context, builder, kinds[2:], values[2:], lanes),
            first,
            lanes,
            source.dtype.bitwidth // 8,
        )

    return types.void(source, start, target, at, count), emit


def _converted(context: Any, builder: Any, value: Any, kind: _VectorType, dtype: Any) -> Any:
    wanted = context.get_value_type(_VectorType(dtype, kind.lanes))
    if wanted == value.type:
        return value
    if dtype in types.real_domain or kind.dtype in types.real_domain:
        return (builder.uitofp if dtype in types.real_domain else builder.fptosi)(value, wanted)
    if wanted.element.width < value.type.element.width:
        return builder.trunc(value, wanted)
    return (builder.sext if kind.dtype in types.signed_domain else builder.zext)(value, wanted)


@_primitive
def convert(_: Any, vector: Any, like: Any) -> Any:
    """To a NumPy type, or to the dtype of an array. A mask gives 1 where it is set, and else 0."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _converted(context, builder, values[0], vector, like.dtype)

    return _VectorType(like.dtype, vector.lanes)(vector, like), emit


@_primitive
def view(_: Any, vector: Any, like: Any) -> Any:
    """The same bits as lanes of another NumPy type."""
    kind = _VectorType(like.dtype, vector.lanes * vector.dtype.bitwidth // like.dtype.bitwidth)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(kind))

    return kind(vector, like), emit


@_primitive
def filled(_: Any, number: Any, like: Any, lanes: Any) -> Any:
    """A number in every lane, as a NumPy type or as the dtype of an array."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    kind = _VectorType(like.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(context, builder, values[0], number, kind)

    return kind(number, like, lanes), emit


@_primitive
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

    return _primitive(typer)


least, most = _extreme("<"), _extreme(">")


@_primitive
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

    return _primitive(typer)


# Each gives one number for all the lanes of a vector. The sum wraps within the vector's dtype.
least_lane, most_lane = _reduction("umin", "smin"), _reduction("umax", "smax")
lane_sum = _reduction("add", "add")


@_primitive
def bits(_: Any, mask: Any) -> Any:
    """A mask of 64 lanes as one word, with the first lane in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], ir.IntType(64))

    return types.uint64(mask), emit
