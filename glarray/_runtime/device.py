"""A device: one GPU, with the work that waits for it and the plans made for it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from weakref import ref

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._errors import warn
from glarray._gl.driver import Driver
from glarray._gl.registry import all_drivers, default_driver
from glarray._gl.texture_config import TextureConfig as TextureConfig  # noqa: PLC0414 - for _api
from glarray._graph.access import Shape
from glarray._graph.cache import Cache
from glarray._graph.layout import Layout, dense_layout
from glarray._graph.node import Node
from glarray._graph.operation import Form
from glarray._graph.tape import Tape
from glarray._runtime.schedules import ScheduleCache
from glarray._runtime.sharing import Sequences

if TYPE_CHECKING:
    from glarray._runtime.plan import Plan
    from glarray._runtime.tracing import Trace

_MOST_TABLES = 64
_MOST_RECORDINGS = 128


class Device:
    """A GPU that arrays live on. There is one object for each, so ``is`` and ``==`` agree."""

    __slots__ = (
        "_costly",
        "config",
        "deferred",
        "driver",
        "last_cut",
        "listed_mask",
        "misses",
        "plans",
        "recordings",
        "schedules",
        "selections",
        "sequences",
        "tables",
        "tape",
        "trace",
        "warned",
    )

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.config = driver.config
        is_accepted = self.widens or self.config.default_float is dtypes.float64
        self._costly = frozenset() if is_accepted else dtypes.NEEDS_DOUBLES
        self.warned = False  # of those
        self.tape = Tape()
        self.trace: Trace | None = None  # while `compile` traces a function, whose tape it has
        self.plans: dict[Any, Plan] = {}
        self.misses: Cache[int, None] = Cache(1 << 13)  # the keys' hashes, since the last hit
        self.schedules = ScheduleCache(driver.config)
        self.sequences = Sequences(driver.config)
        self.last_cut: list[Form] = []
        self.deferred: set[ref[Node]] = set()  # live nodes that were once taken off the tape
        self.selections: list[ref[Any]] = []  # those of `_algorithms.selection` that may wait
        self.listed_mask: ref[Node] | None = None  # the one that has its `true_places`
        # Tensors that algorithms keep from call to call. empty_cache drops them.
        self.tables: Cache[object, Any] = Cache(_MOST_TABLES)
        self.recordings: Cache[object, Any] = Cache(_MOST_RECORDINGS)  # which may hold tables

    def __repr__(self) -> str:
        state = ", shut down" if self.driver.closed else ""
        return f"glarray.Device({self.driver.index}, {self.driver.name!r}{state})"

    def require(self, name: str, dtype: DType) -> None:
        """Note that ``dtype`` is wanted. The first use of emulated doubles gets a warning."""
        if dtype in self._costly and not self.warned:
            self.warned = True
            warn(
                f"{name}: {self.driver.name} has no double precision, so glarray emulates {dtype}."
                " The results are right, but arithmetic takes about 100 times the work of float32,"
                " and kernels compile slowly. Convert NumPy's arrays and scalars to float32, or set"
                " GLARRAY_DEFAULT_FLOAT=float64 to accept this",
                RuntimeWarning,
            )

    def layout(self, name: str, shape: Shape, dtype: DType) -> Layout:
        """The layout of a new array, refused at once if the device could never hold it."""
        self.driver.require_open()
        self.require(name, dtype)
        layout = dense_layout(shape, dtype, self)
        asked, allowed = layout.size * dtype.itemsize, self.driver.budget
        # An array far larger than memory is still useful while it only feeds a reduction.
        if asked > max(64 * allowed, 1 << 36):
            raise MemoryError(
                f"{name}: a {dtype} array of shape {shape} needs {asked:,} bytes, and"
                f" {self.driver.name} holds at most {allowed:,}"
            )
        return layout

    def emulates(self, dtype: DType) -> bool:
        """Whether each operation on this dtype takes a hundred instructions or more."""
        return dtype in dtypes.NEEDS_DOUBLES and not self.widens

    def is_weak(self, dtype: DType) -> bool:
        """Whether NumPy's scalars of this dtype act as Python's, and so widen nothing."""
        return self.config.weak_doubles and dtype in dtypes.NEEDS_DOUBLES

    def promote_scalar(self, dtype: DType, scalar: type) -> DType:
        """The dtype of an array mixed with a Python scalar of this type."""
        config = self.config
        return dtypes.promote_scalar(dtype, scalar, config.default_float, config.default_int)

    def promote(self, first: DType, second: DType) -> DType:
        """Promote as NumPy does, but let integers force doubles only if those are the default."""
        dtype = dtypes.promote(first, second)
        forced = dtype in dtypes.NEEDS_DOUBLES and not {first, second} & dtypes.NEEDS_DOUBLES
        if forced and self.config.default_float is dtypes.float32:
            return dtypes.complex64 if dtype.category == "complex" else dtypes.float32
        return dtype

    @property
    def widens(self) -> bool:
        """Whether work on other dtypes may use doubles inside."""
        return self.config.float64 == "native"

    def widest(self, dtype: DType) -> DType:
        """A floating dtype in double precision, if that is cheap enough to use unasked."""
        return dtypes.promote(dtype, dtypes.float64) if self.widens else dtype

    def promote_to_compare(self, first: DType, second: DType) -> DType:
        """Promote as NumPy does if the device can: a comparison has no float result to narrow."""
        return dtypes.promote(first, second) if self.widens else self.promote(first, second)


_devices: dict[Driver, Device] = {}


def device_for(driver: Driver) -> Device:
    """The one device object of an open driver."""
    return _devices.get(driver) or _devices.setdefault(driver, Device(driver))


def default_device() -> Device:
    """The device of arrays that name none. Opens it on first use."""
    return device_for(default_driver())


def all_devices() -> tuple[Device, ...]:
    """Every usable device, hardware first."""
    return tuple(map(device_for, all_drivers()))


def used_devices() -> list[Device]:
    """The devices that have been used so far, and are still open."""
    return [device for device in _devices.copy().values() if not device.driver.closed]


def forget(device: Device) -> None:
    """Drop the work, the plans and the object of a device whose driver has been closed."""
    _devices.pop(device.driver, None)
    device.tape = Tape()
    for cache in (
        device.plans,
        device.schedules,
        device.deferred,
        device.tables,
        device.recordings,
    ):
        cache.clear()
