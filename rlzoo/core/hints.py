"""Hints to the compiler, for code that runs at every step. They change no result."""

from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from .kernel import kernel

Number = TypeVar("Number", int, float)
_INLINE = {"_nrt": False, "forceinline": True}


def short_loop() -> None:
    """Leave the enclosing loop as it is: setting up vectors would take longer than running it."""


def pick(condition: bool, one: Number, other: Number) -> Number:
    """`one if condition else other`, with no jump, for a condition that is hard to predict."""
    return one if condition else other


def prefetch(array: np.ndarray, index: Any) -> None:
    """Start loading `array[index]` into the cache. An index out of range does no harm."""


@kernel
def larger(one: float, other: float) -> float:
    """The maximum in one instruction, or `one` if either is NaN."""
    return pick(other > one, other, one)


@kernel
def smaller(one: float, other: float) -> float:
    """The minimum in one instruction, or `other` if either is NaN."""
    return pick(one < other, one, other)


@intrinsic
def _opaque(context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
        builder.call(nothing, [], attrs=("convergent", "nounwind", "readnone"))
        return context.get_dummy_value()

    return types.none(), generate


@intrinsic
def _select(context: Any, condition: Any, one: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    kind = context.unify_types(one, other)
    return kind(types.boolean, kind, kind), generate


@intrinsic
def _fetch(context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # read, keep, data

    return types.void(array, index), generate


@overload(prefetch, jit_options=_INLINE)
def _compiled_prefetch(array, index):  # type: ignore[no-untyped-def]
    return lambda array, index: _fetch(array, index)


@overload(short_loop, jit_options=_INLINE)
def _compiled_short_loop() -> Any:
    return lambda: _opaque()


@overload(pick, jit_options=_INLINE)
def _compiled_pick(condition, one, other):  # type: ignore[no-untyped-def]
    return lambda condition, one, other: _select(condition, one, other)
