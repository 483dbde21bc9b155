"""The ready-made operations, on NumPy's conventions. They take and give device arrays."""
from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arguments import CODES
from ._native import Axis, Batch, kernels

if TYPE_CHECKING:
    from ._wrapper import Array, Context

    Axes = int | tuple[int, ...] | None

REDUCTIONS = ["sum", "min", "max", "argmin", "argmax"]
C_TYPES = {"i1": "char", "u1": "uchar", "i2": "short", "u2": "ushort", "i4": "int", "u4": "uint",
           "i8": "long", "u8": "ulong"}


def _code(operation: str, dtype: np.dtype[Any]) -> int:
    dtype = np.dtype("u1") if dtype.kind == "b" else dtype
    if dtype not in CODES or dtype == np.float16:
        raise TypeError(f"{operation}: needs integers, float32 or float64, not {dtype}")
    return CODES[dtype]


def _summed(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if dtype.kind == "f" else np.dtype("u8" if dtype.kind == "u" else "i8")


def _stack(shape: tuple[int, ...], stack: tuple[int, ...]) -> int:
    """The stride between an operand's matrices: they are the whole stack's, or one for all."""
    if math.prod(shape[:-2]) not in (1, math.prod(stack)):
        raise ValueError(f"matmul: of a stack of {stack}, an operand must have every matrix or "
                         f"one, not {shape[:-2]}")
    return 0 if math.prod(shape[:-2]) == 1 else math.prod(shape[-2:])


def matmul(context: Context, a: Array, b: Array, out: Array | None) -> Array:
    left = (1, *a.shape) if len(a.shape) == 1 else a.shape
    right = (*b.shape, 1) if len(b.shape) == 1 else b.shape
    if not left or not right or left[-1] != right[-2]:
        raise ValueError(f"matmul: cannot multiply the shapes {a.shape} and {b.shape}")
    (m, k), n = left[-2:], right[-1]
    stack = np.broadcast_shapes(left[:-2], right[:-2])
    shape = stack + (m,) * (len(a.shape) > 1) + (n,) * (len(b.shape) > 1)
    c = context.empty(shape, a.dtype) if out is None else out
    if a.dtype not in (np.float32, np.float64) or b.dtype != a.dtype or c.dtype != a.dtype:
        raise TypeError("matmul: needs all float32 or all float64, not "
                        + " and ".join(sorted({str(each.dtype) for each in (a, b, c)})))
    if c.shape != shape:
        raise ValueError(f"matmul: `out` has the shape {c.shape}, not {shape}")
    batch = Batch(math.prod(stack), _stack(left, stack), _stack(right, stack), m * n)
    context._enqueue((a, b, c), kernels.oclap_gemm_with, None, CODES[a.dtype], m, n, k, 1,
                     a.int_ptr, b.int_ptr, 0, c.int_ptr, None, batch)
    return c


def reduce(name: str, a: Array, axis: int | None, keepdims: bool) -> Array:
    code, first, end = _code(name, a.dtype), 0, len(a.shape)
    if axis is not None:
        if not -end <= operator.index(axis) < end:
            raise ValueError(f"{name}: there is no axis {axis} in the shape {a.shape}")
        first = axis % end
        end = first + 1
    before, along, after = a.shape[:first], a.shape[first:end], a.shape[end:]
    if name != "sum" and not math.prod(along):
        raise ValueError(f"{name}: the axis has no elements")
    dtype: Any = _summed(a.dtype) if name == "sum" else "i8" if "arg" in name else a.dtype
    out = a.context.empty(before + (1,) * len(along) * keepdims + after, dtype)
    a.context._enqueue((a,), kernels.oclap_reduce_along, None, REDUCTIONS.index(name), code,
                       Axis(0, *map(math.prod, (before, along, after)), True, True),
                       a.int_ptr, out.int_ptr)
    return out


def reduce_axes(name: str, a: Array, axes: Axes, keepdims: bool) -> Array:
    if not isinstance(axes, tuple):
        return reduce(name, a, axes, keepdims)
    rank = len(a.shape)
    chosen = sorted({axis % rank for axis in axes if -rank <= axis < rank}, reverse=True)
    if not axes or len(chosen) != len(axes):
        raise ValueError(f"{name}: {axes} are not different axes of the shape {a.shape}")
    for axis in chosen:
        a = reduce(name, a, axis, keepdims)
    return a


def dot(a: Array, b: Array) -> Array:
    if max(len(a.shape), len(b.shape)) > 2:
        raise ValueError("dot: takes vectors and matrices; for stacks of them, use matmul")
    if len(a.shape) != 1 or len(b.shape) != 1:
        return matmul(a.context, a, b, None)
    if a.shape != b.shape:
        raise ValueError(f"dot: cannot multiply the shapes {a.shape} and {b.shape}")
    if a.dtype != b.dtype or a.dtype.kind == "b":
        raise TypeError(f"dot: needs numbers of one dtype, not {a.dtype} and {b.dtype}")
    code, out = _code("dot", a.dtype), a.context.empty((), a.dtype)
    a.context._enqueue((a, b), kernels.oclap_dot, None, code, a.shape[0], a.int_ptr, b.int_ptr,
                       out.int_ptr)
    return out


def cumsum(a: Array) -> Array:
    _code("cumsum", a.dtype)
    count, context = math.prod(a.shape), a.context
    out = context.empty(count, _summed(a.dtype))
    if out.dtype != a.dtype:
        names = [C_TYPES.get(each.dtype.str[1:], "uchar") for each in (out, a)]
        context._own_kernel("widen", "{} *y, const {} *x".format(*names), "y[i] = x[i]")(
            count, out, a)
        a = out
    context._enqueue((a,), kernels.oclap_prefix_sum, 0, CODES[out.dtype], count, a.int_ptr,
                     out.int_ptr)
    return out


def transpose(a: Array) -> Array:
    if len(a.shape) > 2:
        raise ValueError(f"transpose: needs a matrix, not the shape {a.shape}")
    if len(a.shape) < 2:
        return a
    (rows, columns), context = a.shape, a.context
    out = context.empty((columns, rows), a.dtype)
    if a.dtype == np.float32:
        context._enqueue((a,), kernels.oclap_transpose, rows, columns, a.int_ptr, out.int_ptr)
    else:
        context._own_kernel("transpose", "item *y, const item *x, ulong rows, ulong columns",
                            "y[i] = x[i % rows * columns + i / rows]",
                            f"typedef struct {{ char bytes[{a.dtype.itemsize}]; }} item;")(
                                rows * columns, out, a, rows, columns)
    return out
