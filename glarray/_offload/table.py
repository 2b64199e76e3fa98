"""Which of NumPy's functions the device computes, and how much work a call is.

A name that is not here is NumPy's alone.
"""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

import glarray as xp
from glarray._offload import corrections, sizes
from glarray._offload.kinds import HostArray

Function = Callable[..., Any]
# "new" makes a result, "view" goes where the elements are, and "write" changes its first argument.
Role = Literal["new", "view", "write"]


@dataclass(eq=False)
class Entry:
    """A function of NumPy's, and what stands for it on the device."""

    name: str
    host: Function
    device: Function | None = None
    role: Role = "new"
    work: Function | None = None  # the elements of a call, if its largest operand does not tell
    checks_dtypes: bool = True
    is_bounded: bool = False  # the product of its operands' sizes bounds its work
    is_numpys_part: bool = False  # it is meant to run on the host, and so is no fallback
    is_reader: bool = False  # it only reads its arrays, and keeps no view of them
    is_fresh: bool = False  # nothing else holds its result, whatever it was given
    repeats: dict[object, int] = field(default_factory=dict)  # see ``repeats``
    samples: dict[object, Any] = field(default_factory=dict)  # see ``rehearsal``

    @functools.cached_property
    def place_of_out(self) -> int | None:
        """Where ``out`` stands among the arguments, if it can be given by position."""
        if isinstance(self.host, np.ufunc):
            return self.host.nin
        try:
            parameters = inspect.signature(self.device or self.host).parameters
        except ValueError:
            return None
        names = [name for name, p in parameters.items() if p.kind <= p.POSITIONAL_OR_KEYWORD]
        return names.index("out") if "out" in names else None

    @functools.cached_property
    def quick_inputs(self) -> int | None:
        """The number of inputs, if it is a ufunc that ``dispatch.call_ufunc`` takes."""
        host = self.host
        is_quick = isinstance(host, np.ufunc) and self.device and host.nout == 1 and host.nin <= 2
        return host.nin if is_quick else None  # type: ignore[attr-defined]

    @property
    def may_compute_in_out(self) -> bool:
        """Whether NumPy may keep intermediate results in ``out``, as ``ptp`` and ``mean`` do."""
        has_own_dtype = isinstance(self.host, np.ufunc) or "arg" in self.name or "fft" in self.name
        return self.role == "new" and not has_own_dtype

    @property
    def only_moves(self) -> bool:
        """Whether it views, reads or writes elements, and computes none."""
        return self.role == "view" or self.name in ("indexing", "assignment")


_COMPUTED = """
    all allclose amax amin angle any append arange argmax argmin argpartition argsort argwhere
    around array_equal array_equiv average bartlett bincount blackman block choose clip
    column_stack compress concatenate convolve copy corrcoef correlate count_nonzero cov cross
    cumprod cumsum cumulative_prod cumulative_sum delete diag diagflat diff digitize dot dstack
    ediff1d einsum empty empty_like extract eye fix flatnonzero full full_like geomspace gradient
    hamming hanning histogram histogram2d histogramdd hstack i0 identity indices inner insert
    interp intersect1d isclose iscomplex isin isneginf isposinf isreal kaiser kron lexsort
    linspace logspace max mean median meshgrid min nan_to_num nanargmax nanargmin nancumprod
    nancumsum nanmax nanmean nanmedian nanmin nanpercentile nanprod nanquantile nanstd nansum
    nanvar nonzero ones ones_like outer packbits pad partition percentile polyval prod ptp
    quantile ravel_multi_index repeat resize roll round searchsorted select setdiff1d setxor1d
    sinc sort sort_complex stack std sum take take_along_axis tensordot tile trace trapezoid tri
    tril triu union1d unique unique_all unique_counts unique_inverse unique_values unpackbits
    unravel_index unwrap vander var vdot vstack where zeros zeros_like fft.fft fft.fft2
    fft.fftfreq fft.fftn fft.fftshift fft.hfft fft.ifft fft.ifft2 fft.ifftn fft.ifftshift
    fft.ihfft fft.irfft fft.irfft2 fft.irfftn fft.rfft fft.rfft2 fft.rfftfreq fft.rfftn
    linalg.cholesky linalg.cond linalg.cross linalg.det linalg.eigh linalg.eigvalsh linalg.inv
    linalg.lstsq linalg.matmul linalg.matrix_norm linalg.matrix_power linalg.matrix_rank
    linalg.multi_dot linalg.norm linalg.outer linalg.pinv linalg.qr linalg.slogdet linalg.solve
    linalg.svd linalg.svdvals linalg.tensordot linalg.tensorinv linalg.tensorsolve linalg.trace
    linalg.vecdot linalg.vector_norm
"""
_VIEWS = """
    array array_split asanyarray asarray ascontiguousarray asfortranarray astype atleast_1d
    atleast_2d atleast_3d broadcast_to diagonal dsplit expand_dims flip fliplr flipud hsplit imag
    matrix_transpose moveaxis ravel real reshape rollaxis rot90 split squeeze swapaxes transpose
    unstack vsplit lib.stride_tricks.sliding_window_view linalg.diagonal linalg.matrix_transpose
"""
_READERS = """
    array2string array_repr array_str linalg.eig linalg.eigh linalg.eigvals linalg.qr linalg.svd
    polyfit roots save savetxt savez savez_compressed
"""
_LOADERS = "fromfile fromiter genfromtxt load loadtxt"
# On integers these are exact on a device without doubles too, as are ufuncs that give integers.
_EXACT = """
    all amax amin any append arange argmax argmin argsort astype bincount clip column_stack
    concatenate copy count_nonzero cumsum diff dot empty empty_like eye fill flatnonzero flatten
    full full_like hstack identity max min nonzero ones ones_like pad repeat roll sort stack sum
    take tile unique vstack where zeros zeros_like
"""
EXACT_ON_INTEGERS = frozenset(_EXACT.split())
# NumPy makes their comparisons in float64, even of float32 arrays.
_IN_DOUBLES = "digitize histogram histogram2d histogramdd interp isin searchsorted"
IN_DOUBLES = frozenset(_IN_DOUBLES.split())
# Their results are new, and no larger than the array.
_REDUCTIONS = "all amax amin any argmax argmin linalg.norm max mean min prod std sum var"
REDUCTIONS = frozenset(_REDUCTIONS.split())
_WRITES = "copyto fill_diagonal place put put_along_axis putmask"
_COMPUTED_METHODS = """
    conj conjugate
    all any argmax argmin argpartition argsort astype choose clip compress copy cumprod cumsum dot
    flatten max mean min nonzero prod repeat round searchsorted std sum take trace var
"""
_VIEW_METHODS = "diagonal ravel reshape squeeze swapaxes transpose view"
_WRITE_METHODS = "fill partition put sort"
# They ask only for shapes and dtypes, so they get stand-ins and move nothing.
_DESCRIPTIVE = """
    can_cast common_type diag_indices_from einsum_path iscomplexobj isrealobj isscalar iterable
    ndim result_type shape size tril_indices_from triu_indices_from
"""
DESCRIPTIVE = frozenset(_DESCRIPTIVE.split())
# NumPy's results for them have the dtype of the argument, or one that was asked for.
_UNCHECKED = frozenset({"astype", "resize", "view"})


def _roles(*groups: str) -> dict[str, Role]:
    roles: tuple[Role, ...] = ("new", "view", "write")
    return {name: role for role, names in zip(roles, groups, strict=True) for name in names.split()}


_FUNCTION_ROLES = _roles(_COMPUTED, _VIEWS, _WRITES)
_METHOD_ROLES = _roles(_COMPUTED_METHODS, _VIEW_METHODS, _WRITE_METHODS)
_DIVMOD: Function = divmod  # which `operator` lacks
_ALIASES = {"concat": "concatenate", "permute_dims": "transpose"}


def _entry(name: str, host: Function, device: Function, role: Role) -> Entry:
    device = corrections.BY_NAME.get(name, device)
    is_checked = role == "new" and name not in _UNCHECKED
    work = sizes.BY_NAME.get(name)
    is_bounded = work in sizes.BOUNDED
    is_reader = name in _READERS.split()
    return Entry(name, host, device, role, work, is_checked, is_bounded, is_reader=is_reader)


def of_function(path: str, host: Function) -> Entry:
    """The entry for a name below ``numpy``, such as "linalg.solve"."""
    path = _ALIASES.get(path, path)
    if path not in _FUNCTION_ROLES:
        is_reader = path in _READERS.split() or path.startswith(("testing.assert", "lib.scimath."))
        return Entry(path, host, is_reader=is_reader, is_fresh=path in _LOADERS.split())
    return _entry(path, host, operator.attrgetter(path)(xp), _FUNCTION_ROLES[path])


def of_method(name: str) -> Entry:
    """The entry for a method of arrays."""
    host = getattr(np.ndarray, name)
    if name not in _METHOD_ROLES:
        return Entry(name, host)
    device = corrections.METHODS.get(name) or getattr(xp.Array, name)
    return _entry(name, host, device, _METHOD_ROLES[name])


def of_ufunc(ufunc: np.ufunc, method: str = "__call__") -> Entry:
    """The entry for a ufunc of any library, or for one of its methods."""
    name, host = ufunc.__name__, ufunc if method == "__call__" else getattr(ufunc, method)
    ours = getattr(xp, name, None) if getattr(np, name, None) is ufunc else None
    if ours is None:
        return Entry(name, host)
    if method == "__call__":
        work = sizes.of_product if ufunc.signature else sizes.of_broadcast
        return Entry(name, ufunc, corrections.BY_NAME.get(name, ours), "new", work, is_bounded=True)
    # The others take a pass for each element, or for each time that an index occurs.
    is_quick = method == "outer" or name in ("maximum", "minimum", "fmax", "fmin")
    is_quick |= ufunc.identity is not None if method != "at" else name in ("add", "subtract")
    if not is_quick or name in corrections.BY_NAME:
        return Entry(f"{name}.{method}", host)
    role: Role = "write" if method == "at" else "new"
    outer = sizes.BY_NAME["outer"] if method == "outer" else None
    return Entry(f"{name}.{method}", host, getattr(ours, method), role, outer, method != "at")


def of_operator(stem: str, ufunc: np.ufunc, *, in_place: bool = False) -> Entry:
    """The entry for ``operator.<stem>``, which stands for a ufunc."""
    name = ufunc.__name__
    function: Function = getattr(operator, f"__i{stem}__" if in_place else f"__{stem}__", _DIVMOD)

    def host(*operands: Any) -> Any:
        """A small array's own operator would weigh the call again."""
        return function(*[x.view(np.ndarray) if type(x) is HostArray else x for x in operands])

    work = sizes.of_product if ufunc.signature else sizes.of_broadcast
    corrected = corrections.BY_NAME.get(name)
    if not in_place:
        return Entry(name, host, corrected or function, "new", work)
    device = corrections.in_place(corrected) if corrected else function
    return Entry(name, host, device, "write", work, checks_dtypes=False)


GET_ITEM = Entry("indexing", operator.getitem, operator.getitem, "new", sizes.of_key, False)
SET_ITEM = Entry("assignment", operator.setitem, operator.setitem, "write", sizes.of_key, False)
