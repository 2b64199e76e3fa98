"""Einstein summation, as a sequence of matrix products."""

from __future__ import annotations

import string
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import combinations
from math import prod
from typing import Any, NamedTuple

from glarray import _dtypes as dtypes
from glarray._algorithms.matmul.route import matmul
from glarray._api.arguments import DTypeLike, all_viewed, dtype_of, integer_of
from glarray._api.array import Array, wrap
from glarray._recording.reductions import reduce
from glarray._recording.signatures import common_dtype, device_of
from glarray._recording.tensor import Tensor

# A letter, or for an axis under an ellipsis its place from the ellipsis's end: -1, -2, ...
Label = str | int
_LETTERS = string.ascii_uppercase + string.ascii_lowercase


class Term(NamedTuple):
    """A tensor with a distinct label on each axis."""

    tensor: Tensor
    labels: list[Label]

    def arranged(self, labels: Sequence[Label]) -> Tensor:
        """The view with its axes in this order, and one of size 1 for each label that it lacks."""
        own = self.tensor.permute([self.labels.index(k) for k in labels if k in self.labels])
        return own[tuple([slice(None) if k in self.labels else None for k in labels])]

    def keeping(self, wanted: Collection[Label]) -> Term:
        """The sum over every other label."""
        axes = [axis for axis, label in enumerate(self.labels) if label not in wanted]
        kept = [label for label in self.labels if label in wanted]
        return Term(reduce("add", self.tensor, axes), kept) if axes else self


def _spelled(sublist: Any) -> str:
    if not isinstance(sublist, list | tuple):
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


def _term(x: Tensor, labels: Sequence[Label], sizes: dict[Label, int]) -> Term:
    """The diagonal of each repeated label, without the axes that only broadcast."""
    strides: dict[Label, int] = {}
    for label, size, stride in zip(labels, x.shape, x.layout.strides, strict=True):
        if size == sizes[label]:
            strides[label] = strides.get(label, 0) + stride
    shape = tuple([sizes[label] for label in strides])
    return Term(x.strided(shape, tuple(strides.values())), list(strides))


def _product(first: Term, second: Term, wanted: Collection[Label], sizes: dict[Label, int]) -> Term:
    first = first.keeping({*wanted, *second.labels})
    second = second.keeping({*wanted, *first.labels})
    summed = [k for k in first.labels if k not in wanted]
    batch = [k for k in first.labels if k in wanted and k in second.labels]
    rows = [k for k in first.labels if k not in second.labels]
    columns = [k for k in second.labels if k not in first.labels]
    labels = batch + rows + columns
    if not summed:
        return Term(first.arranged(labels) * second.arranged(labels), labels)

    def stack(term: Term, *groups: list[Label]) -> Tensor:
        shape = [sizes[k] for k in batch] + [prod(sizes[k] for k in group) for group in groups]
        return term.arranged(batch + groups[0] + groups[1]).reshape(tuple(shape))

    result = matmul(stack(first, rows, summed), stack(second, summed, columns))
    return Term(result.reshape(tuple([sizes[k] for k in labels])), labels)


def _contract(terms: list[Term], output: list[Label], sizes: dict[Label, int]) -> Term:
    """Multiply pairs until one term is left, each time the pair that shrinks the data most."""

    def needed(pair: tuple[int, int]) -> set[Label]:
        return set(output).union(*[term.labels for k, term in enumerate(terms) if k not in pair])

    def growth(pair: tuple[int, int]) -> int:
        first, second = terms[pair[0]], terms[pair[1]]
        kept = needed(pair) & {*first.labels, *second.labels}
        return prod(sizes[k] for k in kept) - first.tensor.size - second.tensor.size

    while len(terms) > 1:
        i, j = pair = min(combinations(range(len(terms)), 2), key=growth)
        terms[i] = _product(terms[i], terms[j], needed(pair), sizes)
        del terms[j]
    return terms[0].keeping(output)


def einsum(*operands: Any, dtype: DTypeLike | None = None, optimize: Any = False) -> Array:
    """Sum products by Einstein's convention. The order is chosen whatever ``optimize`` says.

    >>> einsum("bij,bj->bi", ones((5, 2, 3)), ones((5, 3))).shape
    (5, 2)
    """
    subscripts, arrays = _subscripts_and_arrays(operands)
    left, arrow, right = subscripts.partition("->")
    tensors, texts = all_viewed("einsum", arrays), left.split(",")
    if len(texts) != len(tensors):
        raise ValueError(f"einsum: {subscripts!r} takes {len(texts)} arrays, got {len(tensors)}")
    inputs = [_labels(text, x.ndim) for text, x in zip(texts, tensors, strict=True)]
    output, sizes = _output(right if arrow else None, inputs), _sizes(tensors, inputs)
    layouts = [x.layout for x in tensors]
    natural = common_dtype(device_of("einsum", layouts), layouts)
    wanted = natural if dtype is None else dtype_of("einsum", dtype)
    if dtypes.promote(natural, wanted) is not wanted:
        raise TypeError(f"einsum: cannot compute in {wanted} on {natural} input")
    terms = [_term(x.astype(wanted), k, sizes) for x, k in zip(tensors, inputs, strict=True)]
    return wrap(_contract(terms, output, sizes).arranged(output))
