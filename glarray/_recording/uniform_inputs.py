"""Tiny arrays from the host, which reach kernels as uniforms and so take no texture."""

from glarray._graph.expression import Apply, Parameter
from glarray._graph.layout import Layout
from glarray._graph.makers import memoize
from glarray._graph.node import Host, Thunk
from glarray._graph.operation import Map
from glarray._graph.scalars import PACKERS
from glarray._kernels.primitive import Primitive, Routine
from glarray._recording.creation import position

_CHOOSE = Primitive(
    "uniforms",
    source="""$T element(int index, $T a, $T b, $T c, $T d) {
    return index < 2 ? (index == 0 ? a : b) : (index == 2 ? c : d);
}""",
    size=2,
)


def _choice_of(layout: Layout) -> Map:
    dtype, size = layout.dtype, layout.size
    values = [Parameter(dtype, min(k, size - 1)) for k in range(4)]
    routine = Routine(_CHOOSE, (), (("T", dtype),), 0)
    value = values[0] if size == 1 else Apply(routine, dtype, position((size,), (1,)), *values)
    return Map(layout, value)


def thunk_for(flat: Host, layout: Layout) -> Thunk | None:
    """How to make a node of these elements from uniforms, if it is small enough for that."""
    if not 0 < layout.size <= layout.device.config.max_uniform_elements:
        return None
    # A float goes by its bytes, because a Python float would change a signalling NaN.
    scalars = [x.tobytes() if flat.dtype.kind in "fc" else PACKERS[layout.dtype](x) for x in flat]
    return Thunk(memoize(_choice_of, layout), tuple(scalars))
