"""How many elements a call makes, where that can be far more than any operand has.

Each takes the function's arguments. They are estimates, which choose a place and change no result.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from glarray._offload.kinds import DeviceArray, HostArray


def shape_of(x: Any) -> tuple[int, ...]:
    """The shape of an array, or of nested sequences as their first items tell it."""
    if type(x) in (list, tuple, range):
        return (len(x), *(shape_of(x[0]) if x else ()))
    return getattr(x, "shape", ())


def size_of(x: Any) -> int:
    """The elements of an operand."""
    kind = type(x)
    if kind is DeviceArray:
        return x._most_elements()  # type: ignore[no-any-return]
    return x.size if kind is HostArray else math.prod(shape_of(x))


def _count(shape: Any) -> int:
    if type(shape) is int:
        return shape
    return math.prod(map(int, shape)) if type(shape) is tuple or np.iterable(shape) else int(shape)


def of_broadcast(*operands: Any, **_: Any) -> int:
    """Of an elementwise function."""
    if DeviceArray not in map(type, operands):
        return np.broadcast(*[x for x in operands if x is not None]).size
    sizes = [size for size in map(size_of, operands) if size != 1]
    if len(sizes) < 2 or any(type(x) is DeviceArray and x._may_be_masked() for x in operands):
        return max(sizes, default=1)
    shapes = {shape_of(x) for x in operands} - {()}
    return sizes[0] if len(shapes) == 1 else math.prod(np.broadcast_shapes(*shapes))


def of_product(a: Any, b: Any, *_: Any, **__: Any) -> int:
    """Of a matrix product."""
    first, second = shape_of(a), shape_of(b)
    result = math.prod(first[:-1]) * math.prod(second[-1:] if len(second) > 1 else ())
    return max(size_of(a), size_of(b), result)


def of_key(x: Any, key: Any, *_: Any) -> int:
    """Of reading or writing ``x[key]``."""
    items = key if type(key) is tuple else (key,)
    arrays = [item for item in items if shape_of(item) or type(item) is DeviceArray]
    if not arrays:
        return np.broadcast_to(False, x.shape)[key].size  # type: ignore[no-any-return]
    used = sum(item.ndim if getattr(item, "dtype", None) == np.bool else 1 for item in arrays)
    return of_broadcast(*arrays) * math.prod(x.shape[used:])


def _of_shape(shape: Any = (), *_: Any, **__: Any) -> int:
    return _count(shape)


def _of_like(a: Any, *_: Any, shape: Any = None, **__: Any) -> int:
    return size_of(a) if shape is None else _count(shape)


def _of_length(*arguments: Any, **keywords: Any) -> int:
    return int(arguments[0] if arguments else keywords.get("n", keywords.get("M", 0)))


def _of_matrix(N: Any = 0, M: Any = None, *_: Any, **__: Any) -> int:  # noqa: N803
    return int(N) * int(N if M is None else M)


def _of_range(start: Any = 0, stop: Any = None, step: Any = 1, *_: Any, **__: Any) -> int:
    return int(start if stop is None else (stop - start) / (step or 1))


def _of_steps(start: Any, stop: Any, num: Any = 50, *_: Any, **__: Any) -> int:
    return int(num) * of_broadcast(start, stop)


def _of_all_pairs(*operands: Any, sparse: bool = False, **_: Any) -> int:
    return (max if sparse else math.prod)([size_of(x) for x in operands] or [0])


def _of_parts(parts: Any, *_: Any, **__: Any) -> int:
    return sum(map(size_of, parts)) if type(parts) in (list, tuple) else size_of(parts)


def _of_repeats(a: Any, repeats: Any, *_: Any, **__: Any) -> int:
    return size_of(a) * (1 if shape_of(repeats) else int(repeats))


def of_grid(key: Any) -> int:
    """Of ``mgrid[key]``."""
    count = 1
    for item in key if type(key) is tuple else (key,):
        is_count = isinstance(item.step, complex)
        count *= (
            int(abs(item.step)) if is_count else _of_range(item.start or 0, item.stop, item.step)
        )
    return count


_GROUPS: dict[str, Callable[..., int]] = {
    "empty full ones zeros": _of_shape,
    "empty_like full_like ones_like zeros_like": _of_like,
    "bartlett blackman hamming hanning kaiser fft.fftfreq fft.rfftfreq": _of_length,
    "eye tri": _of_matrix,
    "geomspace linspace logspace": _of_steps,
    "kron linalg.outer meshgrid outer": _of_all_pairs,
    "column_stack concatenate dstack hstack stack vstack": _of_parts,
    "clip isclose where": of_broadcast,
    "dot linalg.matmul": of_product,
    "arange": _of_range,
    "identity": lambda n, *_, **__: int(n) ** 2,
    "indices": lambda dimensions, *_, **__: _count(dimensions),
    "repeat": _of_repeats,
    "tile": lambda a, reps: size_of(a) * _count(reps),
    "diag diagflat": lambda v, *_, **__: size_of(v) ** (2 if len(shape_of(v)) == 1 else 1),
}
BY_NAME = {name: function for names, function in _GROUPS.items() for name in names.split()}
# No call of theirs is larger than the product of its operands' sizes.
BOUNDED = (of_broadcast, of_product, _of_all_pairs, _of_parts)
