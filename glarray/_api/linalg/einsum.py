"""Einstein summation: reads the subscripts, and checks them against the shapes."""

from __future__ import annotations

import string
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from glarray._algorithms.contraction import Label, contract_terms, term_of
from glarray._api.array import Array
from glarray._api.conventions.arguments import DTypeLike, all_viewed, dtype_of, integer_of
from glarray._api.conventions.conversion import cast
from glarray._api.conventions.keywords import Out, call_into, in_order
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._dtypes import DType
from glarray._recording.replay import replayed
from glarray._recording.signatures import common_dtype, device_of
from glarray._recording.tensor import Tensor, full

__all__ = ["einsum"]

_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _spelled(sublist: Any) -> str:
    if not isinstance(sublist, list | tuple | np.ndarray):
        raise TypeError(f"einsum: subscripts must be a string or lists, got {sublist!r}")
    numbers = [k if k is ... else integer_of("einsum", "a subscript", k) for k in sublist]
    if any(k is not ... and not 0 <= k < len(_LETTERS) for k in numbers):
        raise ValueError(f"einsum: subscripts go from 0 to {len(_LETTERS) - 1}, got {sublist!r}")
    return "".join("..." if k is ... else _LETTERS[k] for k in numbers)


def _subscripts_and_arrays(operands: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    if len(operands) < 2:
        raise ValueError("einsum: needs subscripts and at least one array")
    if isinstance(operands[0], str):
        return operands[0].replace(" ", ""), operands[1:]
    paired = len(operands) // 2 * 2
    output = "".join(f"->{_spelled(sublist)}" for sublist in operands[paired:])
    return ",".join(map(_spelled, operands[1:paired:2])) + output, operands[:paired:2]


def _labels(text: str, ndim: int) -> list[Label]:
    before, ellipsis, after = text.partition("...")
    spare = ndim - len(before + after)
    if not set(before + after) <= set(_LETTERS):
        raise ValueError(f"einsum: subscripts are letters and one '...', got {text!r}")
    if spare < 0 or (spare and not ellipsis):
        raise ValueError(f"einsum: subscripts {text!r} do not fit {ndim} axes")
    return [*before, *range(-spare, 0), *after]


def _output(text: str | None, inputs: Sequence[Sequence[Label]]) -> list[Label]:
    counts = Counter(label for labels in inputs for label in labels)
    spare = sum(isinstance(label, int) for label in counts)
    if text is None:
        text = "..." + "".join(letter for letter in _LETTERS if counts[letter] == 1)
    labels = _labels(text, len(text.replace("...", "", 1)) + spare)
    if len(set(labels)) < len(labels) or not all(label in counts for label in labels):
        raise ValueError(f"einsum: the output {text!r} must name distinct subscripts of the input")
    return labels


def _sizes(tensors: Sequence[Tensor], inputs: Sequence[Sequence[Label]]) -> dict[Label, int]:
    sizes: dict[Label, int] = {}
    for x, labels in zip(tensors, inputs, strict=True):
        own = dict(zip(labels, x.shape, strict=True))
        for label, size in zip(labels, x.shape, strict=True):
            known = sizes.get(label, 1)
            if size != own[label] or (size != known and 1 not in (size, known)):
                shapes = ", ".join(str(x.shape) for x in tensors)
                which = label if isinstance(label, str) else "..."
                raise ValueError(f"einsum: subscript {which!r} has different sizes in {shapes}")
            sizes[label] = known if size == 1 else size
    return sizes


@composite
def einsum(
    *operands: Any,
    dtype: DTypeLike | None = None,
    optimize: Any = False,
    out: Out = None,
    casting: str = "safe",
    order: str | None = "K",
) -> Array:
    """Sum products by Einstein's convention. The order is chosen whatever ``optimize`` says.

    >>> einsum("bij,bj->bi", ones((5, 2, 3)), ones((5, 3))).shape
    (5, 2)
    """
    if out is not None:
        return call_into("einsum", out, einsum, *operands, dtype=dtype, casting=casting)
    subscripts, arrays = _subscripts_and_arrays(operands)
    tensors, count = all_viewed("einsum", arrays), subscripts.partition("->")[0].count(",") + 1
    if count != len(tensors):
        raise ValueError(f"einsum: {subscripts!r} takes {count} arrays, got {len(tensors)}")
    given = None if dtype is None else dtype_of("einsum", dtype)
    return wrap(in_order("einsum", _contracted(subscripts, given, casting, *tensors), order))


@replayed
def _contracted(subscripts: str, dtype: DType | None, casting: str, *tensors: Tensor) -> Tensor:
    left, arrow, right = subscripts.partition("->")
    texts = left.split(",")
    inputs = [_labels(text, x.ndim) for text, x in zip(texts, tensors, strict=True)]
    output, sizes = _output(right if arrow else None, inputs), _sizes(tensors, inputs)
    layouts = [x.layout for x in tensors]
    natural = common_dtype(device_of("einsum", layouts), layouts)
    is_view = len(tensors) == 1 and len(output) == len(sizes)  # which, as in NumPy, keeps its dtype
    wanted = natural if dtype is None or is_view else dtype
    if not np.can_cast(natural.dtype, wanted.dtype, casting):  # type: ignore[arg-type]
        raise TypeError(f"einsum: cannot compute in {wanted} on {natural} input")
    if len(tensors) > 1 and not all(sizes.values()):  # no term, even beside an infinity
        return full(tuple([sizes[label] for label in output]), 0, wanted, tensors[0].device)
    terms = [
        term_of(cast("einsum", x, wanted), k, sizes) for x, k in zip(tensors, inputs, strict=True)
    ]
    return contract_terms(terms, output, sizes).arranged(output)
