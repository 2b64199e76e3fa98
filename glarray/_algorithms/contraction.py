"""Sums of products over axes or labels, as matrix products."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import combinations
from math import prod
from typing import NamedTuple

from glarray._algorithms.matmul import matmul
from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor

# A letter, or for an axis under an ellipsis its place from the ellipsis's end: -1, -2, ...
Label = str | int


def over_axes(first: Tensor, second: Tensor, axes1: Sequence[int], axes2: Sequence[int]) -> Tensor:
    """The sums of products over pairs of axes of equal sizes, as one matrix product."""
    sizes = [first.shape[axis] for axis in axes1]
    free1 = [axis for axis in range(first.ndim) if axis not in axes1]
    free2 = [axis for axis in range(second.ndim) if axis not in axes2]
    rows, columns = [first.shape[k] for k in free1], [second.shape[k] for k in free2]
    left = first.permute([*free1, *axes1]).reshape((prod(rows), prod(sizes)))
    right = second.permute([*axes2, *free2]).reshape((prod(sizes), prod(columns)))
    return matmul(left, right).reshape((*rows, *columns))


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


def term_of(x: Tensor, labels: Sequence[Label], sizes: dict[Label, int]) -> Term:
    """The diagonal of each repeated label, without the axes that only broadcast."""
    strides: dict[Label, int] = {}
    for label, size, stride in zip(labels, x.shape, x.layout.strides, strict=True):
        if size == sizes[label]:
            strides[label] = strides.get(label, 0) + stride
    shape = tuple([sizes[label] for label in strides])
    return Term(x.strided(shape, tuple(strides.values())), list(strides))


def _product(first: Term, second: Term, wanted: Collection[Label], sizes: dict[Label, int]) -> Term:
    """The product of two terms, summed over each label that is not ``wanted``."""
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


def contract_terms(terms: list[Term], output: list[Label], sizes: dict[Label, int]) -> Term:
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


def repeated_product(base: Tensor, n: int) -> Tensor:
    """Each matrix to a positive power, by repeated squaring."""
    result = base.copy()
    for bit in f"{n:b}"[1:]:
        result = matmul(result, result)
        if bit == "1":
            result = matmul(result, base)
    return result
