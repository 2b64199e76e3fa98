"""NumPy's ways to find elements and to write to chosen ones."""

from __future__ import annotations

from typing import Any

from glarray import _dtypes as dtypes
from glarray._api.arguments import array_of, tensor_of
from glarray._api.array import Array, wrap
from glarray._api.counting import nonzero
from glarray._api.indexing import along_axis
from glarray._api.manipulation import stack
from glarray._api.searching import count_nonzero
from glarray._api.sets import unique_all, unique_counts, unique_values
from glarray._api.subscripts import assigned
from glarray._recording.indexing import scatter
from glarray._recording.tensor import apply, exclusive, require_writable


def flatnonzero(a: Array) -> Array:
    """The flat indices of the non-zero elements. Waits for their number."""
    return nonzero(array_of("flatnonzero", a).reshape(-1))[0]


def argwhere(a: Array) -> Array:
    """A row of indices for each non-zero element. Waits for their number."""
    return stack(nonzero(array_of("argwhere", a)[None]), axis=1)[:, 1:]


def put_along_axis(arr: Array, indices: Array, values: Any, axis: int | None) -> None:
    """Write ``values`` to the elements that ``take_along_axis`` reads. The last value wins."""
    if not isinstance(arr, Array):
        raise TypeError(f"put_along_axis: arr must be a glarray array, got {arr!r}")
    require_writable(arr._tensor)
    if axis is None:
        flat, coordinates, shape = along_axis("put_along_axis", arr.flatten(), indices, 0)
        source = assigned("put_along_axis", flat, values, shape)
        with exclusive(flat):
            flat = arr._tensor.copy().reshape(flat.shape)  # another thread may have written
            scatter(flat, coordinates, shape, source)
            arr._tensor[...] = flat.reshape(arr.shape)
        return
    target, coordinates, shape = along_axis("put_along_axis", arr, indices, axis)
    scatter(target, coordinates, shape, assigned("put_along_axis", target, values, shape))


def unique(
    ar: Array,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    equal_nan: bool = True,
) -> Any:
    """The distinct values in order, alone or in a tuple with what else is asked for."""
    x = wrap(tensor_of("unique", ar))
    wanted = {"indices": return_index, "inverse_indices": return_inverse, "counts": return_counts}
    if return_index or return_inverse:
        found = unique_all(x)._asdict()
    else:
        found = unique_counts(x)._asdict() if return_counts else {"values": unique_values(x)}
    if equal_nan and x.dtype in dtypes.FLOATING:
        _merge_nans(found)
    others = [found[key] for key, is_wanted in wanted.items() if is_wanted]
    return (found["values"], *others) if others else found["values"]


def _merge_nans(found: dict[str, Array]) -> None:
    """The standard's set functions list each NaN on its own, at the end."""
    count = int(count_nonzero(wrap(apply("isnan", found["values"]._tensor))))
    if count > 1:
        last = found["values"].size - count
        for key, part in found.items():
            found[key] = part.clip(max=last) if key == "inverse_indices" else part[: last + 1]
        if "counts" in found:
            found["counts"][last] = count
