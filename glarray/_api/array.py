"""The array object: what it holds, and the declarations of its methods.

Every function needs ``Array``, and its methods need the functions. So the class only declares
those methods, for editors and type checkers, and ``operators`` and ``methods`` bind them to it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from glarray._algorithms.selection import Selection
from glarray._dtypes import DType
from glarray._graph.access import Shape
from glarray._recording.tensor import Tensor
from glarray._runtime.device import Device

if TYPE_CHECKING:
    from glarray._api import (
        elementwise,
        indexing,
        joining,
        manipulation,
        methods,
        raw_memory,
        searching,
        sorting,
    )
    from glarray._api.array_parts import Flags, Flat
    from glarray._api.linalg import diagonals
    from glarray._api.statistics import cumulative, moments, reductions
    from glarray._composed import methods as composed

    def _unary_operator(self: Array, /) -> Array: ...
    def _binary_operator(self: Array, other: Any, /) -> Array: ...


class Array:
    """An n-dimensional array on a GPU. Make one with ``asarray`` or a creation function.

    Operations on it are recorded, and run when a value is needed.
    """

    __slots__ = ("__weakref__", "_scalar_if_0d", "_value")
    __module__ = "glarray"
    __array_priority__ = 100.0

    _value: Tensor | Selection
    _scalar_if_0d: bool  # see ``conventions.scalars``

    @property
    def _tensor(self) -> Tensor:
        """The elements. Those of ``x[mask]`` are compacted when they are first asked for."""
        value = self._value
        if type(value) is Tensor:
            return value
        with value.layout.device.driver.lock:  # `+=` in another thread may replace the value
            value = self._value
            self._value = tensor = value.compacted() if isinstance(value, Selection) else value
        return tensor

    @property
    def dtype(self) -> DType:
        """The data type."""
        return self._value.layout.dtype

    @property
    def device(self) -> Device:
        """The device that holds the elements."""
        return self._value.layout.device  # type: ignore[no-any-return]

    @property
    def shape(self) -> Shape:
        """The size of each axis."""
        return self._tensor.layout.shape

    @shape.setter
    def shape(self, shape: int | Sequence[int]) -> None:
        self._set_shape(shape)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._tensor.layout.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._tensor.layout.size

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes of all the elements."""
        return self.size * self.itemsize

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len: a 0-d array has no length")
        return self.shape[0]

    def __sizeof__(self) -> int:
        return object.__sizeof__(self) + self.nbytes

    if TYPE_CHECKING:

        def __init__(self, *arguments: Any, **keywords: Any) -> None: ...

        @property
        def T(self) -> Array:  # noqa: N802
            """The view with its axes reversed."""

        @property
        def mT(self) -> Array:  # noqa: N802
            """The view with its last two axes swapped."""

        @property
        def real(self) -> Array:
            """The view of the real parts."""

        @real.setter
        def real(self, value: Any) -> None: ...

        @property
        def imag(self) -> Array:
            """The view of the imaginary parts."""

        @imag.setter
        def imag(self, value: Any) -> None: ...

        @property
        def strides(self) -> Shape:
            """The bytes between neighbours along each axis of ``np.asarray(x)``."""

        @property
        def flags(self) -> Flags:
            """Whether it is ``c_contiguous``, ``f_contiguous`` and ``writeable``."""

        @property
        def flat(self) -> Flat:
            """The elements in C order, for indexing, assignment and iteration."""

        @flat.setter
        def flat(self, value: Any) -> None: ...

        __neg__ = __pos__ = __abs__ = __invert__ = _unary_operator
        __add__ = __radd__ = __iadd__ = _binary_operator
        __sub__ = __rsub__ = __isub__ = _binary_operator
        __mul__ = __rmul__ = __imul__ = _binary_operator
        __truediv__ = __rtruediv__ = __itruediv__ = _binary_operator
        __floordiv__ = __rfloordiv__ = __ifloordiv__ = _binary_operator
        __mod__ = __rmod__ = __imod__ = _binary_operator
        __pow__ = __rpow__ = __ipow__ = _binary_operator
        __matmul__ = __rmatmul__ = __imatmul__ = _binary_operator
        __and__ = __rand__ = __iand__ = _binary_operator
        __or__ = __ror__ = __ior__ = _binary_operator
        __xor__ = __rxor__ = __ixor__ = _binary_operator
        __lshift__ = __rlshift__ = __ilshift__ = _binary_operator
        __rshift__ = __rrshift__ = __irshift__ = _binary_operator
        __lt__ = __le__ = __gt__ = __ge__ = _binary_operator
        __eq__ = __ne__ = _binary_operator  # type: ignore[assignment]

        _set_shape = methods._set_shape

        __array__ = methods.__array__
        __array_function__ = methods.__array_function__
        __array_namespace__ = methods.__array_namespace__
        __array_ufunc__ = methods.__array_ufunc__
        __bool__ = methods.__bool__
        __bytes__ = methods.__bytes__
        __complex__ = methods.__complex__
        __contains__ = methods.__contains__
        __copy__ = methods.__copy__
        __deepcopy__ = methods.__deepcopy__
        __divmod__ = methods.__divmod__
        __dlpack__ = methods.__dlpack__
        __dlpack_device__ = methods.__dlpack_device__
        __float__ = methods.__float__
        __format__ = methods.__format__
        __getitem__ = methods.__getitem__
        __hash__ = methods.__hash__
        __index__ = methods.__index__
        __int__ = methods.__int__
        __iter__ = methods.__iter__
        __rdivmod__ = methods.__rdivmod__
        __reduce__ = methods.__reduce__
        __repr__ = methods.__repr__
        __round__ = methods.__round__
        __setitem__ = methods.__setitem__
        __str__ = methods.__str__

        astype = methods.astype
        conj = methods.conj
        conjugate = methods.conjugate
        copy = methods.copy
        dot = methods.dot
        dump = methods.dump
        dumps = methods.dumps
        fill = methods.fill
        flatten = methods.flatten
        item = methods.item
        ravel = methods.ravel
        reshape = methods.reshape
        to_device = methods.to_device
        to_numpy = methods.to_numpy
        tobytes = methods.tobytes
        tofile = methods.tofile
        tolist = methods.tolist
        transpose = methods.transpose

        byteswap = raw_memory.byteswap
        getfield = raw_memory.getfield
        resize = raw_memory.resize
        setfield = raw_memory.setfield
        setflags = raw_memory.setflags
        view = raw_memory.view

        choose = composed.choose
        compress = composed.compress
        partition = composed.partition
        put = composed.put
        sort = composed.sort

        all = reductions.all
        any = reductions.any
        argmax = searching.argmax
        argmin = searching.argmin
        argsort = sorting.argsort
        clip = elementwise.clip
        cumsum = cumulative.cumsum
        max = reductions.max
        mean = moments.mean
        min = reductions.min
        prod = reductions.prod
        round = elementwise.round
        squeeze = manipulation.squeeze
        std = moments.std
        sum = reductions.sum
        var = moments.var
        argpartition = sorting.argpartition
        cumprod = cumulative.cumprod
        diagonal = diagonals.diagonal
        nonzero = searching.nonzero
        repeat = joining.repeat
        searchsorted = searching.searchsorted
        swapaxes = manipulation.swapaxes
        take = indexing.take
        trace = diagonals.trace
