"""Softmax and its logarithm. Both subtract the maximum first, so that no exponential overflows."""

from collections.abc import Sequence

from glarray._recording.reductions import reduce
from glarray._recording.tensor import Tensor, apply


def softmax_over(x: Tensor, axes: Sequence[int]) -> Tensor:
    """``exp(x)``, scaled to sum to 1 over ``axes``."""
    powers = apply("exp", x - reduce("maximum", x, axes, keepdims=True))
    return powers / reduce("add", powers, axes, keepdims=True)


def log_softmax_over(x: Tensor, axes: Sequence[int]) -> Tensor:
    """The logarithm of ``softmax_over``, which stays finite where that underflows."""
    shifted = x - reduce("maximum", x, axes, keepdims=True)
    return shifted - apply("log", reduce("add", apply("exp", shifted), axes, keepdims=True))
