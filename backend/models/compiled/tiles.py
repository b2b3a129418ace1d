"""The innermost loop of a matrix product, in the processor's vector instructions.

A BLAS library is built for large products. For a few tokens it either reads the weights once a
token, or wants a second, packed copy of them. A tile reads them once, where they lie. Its sums are
always taken in one order, so a token's result does not depend on the tokens beside it.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_FEATURES = binding.get_host_cpu_features()
LANES = 16 if _FEATURES.get("avx512f") else 8 if _FEATURES.get("avx") else 4
"""How many float32 values a vector register holds."""
UNITS = 4
"""How many rows of the weights a tile takes."""
MOST_TOKENS = 2 if LANES == 8 else 4
"""AVX2 has too few registers for the sums of four tokens."""
_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)


def _load(builder: Any, pointer: Any) -> Any:
    """A vector of float32 from `pointer`. A bfloat16 is the upper half of its float32."""
    stored = ir.VectorType(pointer.type.pointee, LANES)
    values = builder.load(builder.bitcast(pointer, stored.as_pointer()), align=2)
    if stored == _FLOATS:
        return values
    return builder.bitcast(builder.shl(builder.zext(values, _WORDS), _WORDS([16] * LANES)), _FLOATS)


def _prefetch(builder: Any, pointer: Any) -> None:
    word = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
    prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(prefetch, [builder.bitcast(pointer, cgutils.voidptr_t), word(0), word(2), word(1)])


def _totals(builder: Any, sums: list[Any]) -> Any:
    """One vector that holds the total of each of `sums`, by adding neighbours in pairs."""

    def paired(first: Any, second: Any, count: int) -> Any:
        picks = (
            ir.VectorType(ir.IntType(32), count)(list(range(at, 2 * count, 2))) for at in (0, 1)
        )
        return builder.fadd(*(builder.shuffle_vector(first, second, pick) for pick in picks))

    while len(sums) > 1:
        sums = [paired(sums[at], sums[at + 1], LANES) for at in range(0, len(sums), 2)]
    (totals,) = sums
    while totals.type.count > UNITS:
        totals = paired(totals, totals, totals.type.count // 2)
    return totals


def tile(tokens: int) -> Any:
    """A compiled `f(out, x, weight, token, unit)`, for C-ordered matrices.

    It sets `out[token : token + tokens, unit : unit + UNITS]` to that part of `x @ weight.T`.
    The weights are float32, or the bits of bfloat16 as uint16. Their width is a multiple of `LANES`.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        out, x, weight = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:3], arguments, strict=False)
        )
        token, unit = arguments[3:]

        def at(matrix: Any, first: Any, row: int, column: Any) -> Any:
            start = builder.mul(
                builder.add(first, first.type(row)), builder.extract_value(matrix.shape, 1)
            )
            return builder.gep(matrix.data, [builder.add(start, column)])

        kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
        fma = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
        sums = [
            [cgutils.alloca_once_value(builder, _FLOATS(None)) for _ in range(UNITS)]
            for _ in range(tokens)
        ]
        width = builder.extract_value(x.shape, 1)
        with cgutils.for_range_slice(builder, unit.type(0), width, unit.type(LANES)) as (column, _):
            weights = [_load(builder, at(weight, unit, row, column)) for row in range(UNITS)]
            for row in range(UNITS):
                _prefetch(builder, at(weight, unit, UNITS + row, column))
            for row, own in enumerate(sums):
                inputs = _load(builder, at(x, token, row, column))
                for weights_row, total in zip(weights, own, strict=True):
                    builder.store(
                        builder.call(fma, [inputs, weights_row, builder.load(total)]), total
                    )
        for row, own in enumerate(sums):
            totals = _totals(builder, [builder.load(total) for total in own])
            place = builder.bitcast(at(out, token, row, unit), totals.type.as_pointer())
            builder.store(totals, place, align=4)

    @intrinsic
    def typed(_context: Any, out: Any, x: Any, weight: Any, token: Any, unit: Any) -> Any:
        return types.void(out, x, weight, types.intp, types.intp), emit

    return typed


def _pointer(_context: Any, address: Any) -> Any:
    """An integer `address` as a pointer, for `numba.carray`."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], cgutils.voidptr_t)

    return types.voidptr(address), emit


pointer: Any = intrinsic(_pointer)
