"""From a scheduled kernel to its launches."""

from collections.abc import Iterator, Sequence

from glarray._gl.texture_config import TextureConfig
from glarray._graph.steps import (
    Extent,
    FusedKernel,
    HandWrittenKernel,
    MatmulKernel,
    PrimitiveKernel,
    ReduceKernel,
)
from glarray._kernels import elementwise, hand_written, reduction, splitter
from glarray._kernels.launch import Launch


def lower(
    config: TextureConfig, extents: Sequence[Extent], kernel: FusedKernel | HandWrittenKernel
) -> Iterator[Launch]:
    """Its launches: none if it stores nothing, and several if one would not reach its operands."""
    if isinstance(kernel, HandWrittenKernel):
        yield hand_written.lower(config, extents, kernel)
    elif not kernel.writes():
        return
    elif isinstance(kernel, PrimitiveKernel):
        yield hand_written.lower(config, extents, kernel.call, kernel.statements)
    elif isinstance(kernel, MatmulKernel):
        yield kernel.method.lower(config, extents, kernel)
    elif isinstance(kernel, ReduceKernel):
        yield elementwise.with_traffic(reduction.lower(config, extents, kernel), kernel.statements)
    else:
        for piece in splitter.pieces(config, kernel):
            launch = elementwise.lower(config, extents, piece)
            yield elementwise.with_traffic(launch, piece.statements)
