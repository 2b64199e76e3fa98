"""Views with strides of the user's choice. They are read-only, since their elements may overlap."""

from __future__ import annotations

from collections.abc import Sequence

from glarray._api.array import Array
from glarray._api.conventions.arguments import (
    Axes,
    ShapeLike,
    axis_of,
    integers_of,
    shape_of,
    viewed,
)
from glarray._api.conventions.scalars import wrap_mutable
from glarray._api.marker import composite
from glarray._errors import require_default
from glarray._graph.access import dense_strides


@composite
def sliding_window_view(
    x: Array,
    window_shape: ShapeLike,
    axis: Axes = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Array:
    """Every window of this shape along ``axis``, or along all axes. Its own axes come last.

    >>> lib.stride_tricks.sliding_window_view(arange(4), 2).tolist()
    [[0, 1], [1, 2], [2, 3]]
    """
    name = "sliding_window_view"
    require_default(name, "writeable", writeable, False)
    source, window = viewed(name, x), shape_of(name, window_shape)
    given = range(source.ndim) if axis is None else integers_of(name, "axis", axis)
    axes, shape, strides = (
        [axis_of(name, k, source.ndim) for k in given],
        [*source.shape],
        source.layout.strides,
    )
    if len(axes) != len(window):
        raise ValueError(f"{name}: {len(axes)} axes need as many sizes, got {window}")
    for k, size in zip(axes, window, strict=True):
        if size > shape[k]:
            raise ValueError(f"{name}: a window of {window} does not fit shape {source.shape}")
        shape[k] -= size - 1
    view = source.strided((*shape, *window), (*strides, *[strides[k] for k in axes]))
    return wrap_mutable(view.read_only())


@composite
def as_strided(
    x: Array,
    shape: ShapeLike | None = None,
    strides: Sequence[int] | None = None,
    subok: bool = False,
    writeable: bool = True,
    *,
    check_bounds: bool | None = None,
) -> Array:
    """The view with these strides, in bytes. It must always stay inside the array that ``x`` views.

    Like ``x.strides``, they are over ``x`` in C order. An ``x`` in another order is copied first.
    """
    name = "as_strided"
    source = viewed(name, x)
    source = source if source.layout.dense else source.copy()
    sizes, itemsize = (
        source.shape if shape is None else shape_of(name, shape),
        source.dtype.itemsize,
    )
    if strides is None:
        steps = dense_strides(sizes)
    else:
        given = integers_of(name, "strides", strides)
        if len(given) != len(sizes) or any(stride % itemsize for stride in given):
            raise ValueError(f"{name}: shape {sizes} needs strides of whole elements, got {given}")
        steps = tuple([stride // itemsize for stride in given])
    spans = [(size - 1) * step for size, step in zip(sizes, steps, strict=True)]
    low, high = (source.offset + sum(side(span, 0) for span in spans) for side in (min, max))
    if all(sizes) and not 0 <= low <= high < source.cell.node.layout.size:
        raise ValueError(f"{name}: shape {sizes} with strides {strides} reaches outside the array")
    return wrap_mutable(source.strided(sizes, steps).read_only())
