"""Makes a call with glarray, and gives its results the types that NumPy's have."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

import glarray as xp
from glarray._flags import flags
from glarray._offload import memory, policy, rehearsal, uploads
from glarray._offload.corrections import DeclinedError
from glarray._offload.kinds import DeviceArray, HostArray, of_device
from glarray._offload.policy import note_device_work, state
from glarray._offload.rehearsal import UNKNOWN
from glarray._offload.table import Entry

_PYTHON_NUMBERS = (bool, int, float, complex)


def scalar_of(x: xp.Array) -> Any:
    """NumPy's scalar for a 0-d result, which is read back."""
    state.streak += policy.READ_BACK_COST
    if state.is_reporting:
        return memory.download(x)[()]
    return x.dtype.type(x.item())


def quick_result(found: xp.Array, operand: xp.Array) -> Any:
    """The result of an op on ``operand`` that is new and has NumPy's dtype, so needs no check."""
    layout = found._value.layout
    note_device_work(max(layout.size, operand._value.layout.size))
    if not layout.shape:
        return scalar_of(found)
    result = DeviceArray()
    result._device = found
    return result


def _dtype_argument(value: Any) -> Any:
    """A dtype as glarray must be told it. Any other argument stays as it is."""
    is_named = type(value) is str and value.startswith(("<", ">", "float64", "complex128"))
    if not (is_named or isinstance(value, np.dtype | type)):
        return value
    dtype = np.dtype(value)
    if not dtype.isnative:
        raise DeclinedError(f"the device has no {dtype}")
    return policy.DOUBLES.get(dtype, dtype) if flags.OFFLOAD_FLOAT32 else dtype


class _Call:
    """The operands of one call on the device, by which its results are told from new arrays."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.resident: list[tuple[xp.Array, DeviceArray]] = []
        self.copies: list[xp.Array] = []
        self.are_booleans = True

    def operand(self, value: Any) -> Any:
        kind = type(value)
        if kind is DeviceArray:
            if not value._memory.on_device and (
                value._memory.is_lent or value._most_elements() < policy.threshold()
            ):
                return self.operand(value._on_host())
            x = value._on_device()
            self.resident.append((x, value))
        elif kind is HostArray or kind is np.ndarray:
            narrows = flags.OFFLOAD_FLOAT32 and self.entry.name != "assignment"
            narrow = policy.DOUBLES.get(value.dtype) if narrows else None
            x = uploads.copy_of(np.asarray(value, narrow))
            self.copies.append(x)
        elif kind is list or kind is tuple:
            return kind(map(self.operand, value))
        else:
            return (
                value if kind is slice or isinstance(value, np.generic) else _dtype_argument(value)
            )
        self.are_booleans &= x.dtype is xp.bool
        return x

    def result(self, found: Any, expected: Any) -> Any:
        if type(found) is xp.Array:
            return self._array(self._in_dtype(found, expected), expected)
        if not isinstance(found, list | tuple):
            return found
        is_known = isinstance(expected, list | tuple) and len(expected) == len(found)
        models = expected if is_known else [UNKNOWN] * len(found)
        items = [self.result(*pair) for pair in zip(found, models, strict=True)]
        kind = type(expected if isinstance(expected, list | tuple) else found)
        return getattr(kind, "_make", kind)(items)

    def _in_dtype(self, x: xp.Array, expected: Any) -> xp.Array:
        own = x.dtype.dtype
        if flags.OFFLOAD_FLOAT32 and own in policy.DOUBLES:
            x = x.astype(own := policy.DOUBLES[own])
        if expected is UNKNOWN:
            if self.entry.checks_dtypes and not (policy.follows_numpy() or flags.OFFLOAD_FLOAT32):
                raise DeclinedError("the device has no float64, which the result may need")
            wanted = own
        else:
            wanted = np.asarray(expected).dtype
        if flags.OFFLOAD_FLOAT32:
            wanted = policy.DOUBLES.get(wanted, wanted)
        if wanted not in policy.device_dtypes():
            raise DeclinedError(f"the device has no {wanted}")
        if own == wanted:
            return x
        name = self.entry.name
        is_index = "arg" in name or "nonzero" in name or (name == "sum" and self.are_booleans)
        if own.kind == wanted.kind == "i" and is_index:
            return x.astype(wanted)
        raise DeclinedError(f"NumPy gives {wanted}, and the device {own}")

    def _array(self, x: xp.Array, expected: Any) -> Any:
        for operand, original in self.resident:
            if x is operand:
                return original
        cell = memory.cell_of(x)
        if cell is None:
            return of_device(x)
        if xp.isscalar(x):
            value = scalar_of(x)
            return value.item() if type(expected) in _PYTHON_NUMBERS else value
        if any(memory.cell_of(copy) is cell for copy in self.copies):
            raise DeclinedError("the result is a view of an array on the host")
        result = of_device(x)
        for operand, original in self.resident:
            if memory.cell_of(operand) is cell:
                return original._viewed_by(result)
        self.resident.append((x, result))  # a later result may be a view of the same elements
        return result


def _swapped(value: Any, by_id: dict[int, Any]) -> Any:
    if type(value) is tuple:
        return tuple([_swapped(item, by_id) for item in value])
    return by_id.get(id(value), value)


def _call_on_copies(
    entry: Entry, arguments: tuple[Any, ...], keywords: dict[str, Any], written: Sequence[Any]
) -> Any:
    """Make a call that writes to small NumPy arrays: on copies, which are then read back."""
    originals = [x for x in written if type(x) is not DeviceArray]
    copies = {id(x): of_device(memory.upload(np.array(x))) for x in originals}
    named = {name: _swapped(value, copies) for name, value in keywords.items()}
    targets = _swapped(tuple(written), copies)
    result, _ = call_with_glarray(entry, _swapped(arguments, copies), named, targets)
    for original in originals:
        original[...] = copies[id(original)]._snapshot()
    state.streak += policy.READ_BACK_COST
    return _swapped(result, {id(copies[id(x)]): x for x in originals})


def call_with_glarray(
    entry: Entry, arguments: tuple[Any, ...], keywords: dict[str, Any], written: Sequence[Any]
) -> tuple[Any, bool]:
    """The result, and whether it is one new array or scalar that needed no change.

    Raises ``DeclinedError``, or what glarray does, before anything is written.
    """
    if entry.device is None:
        raise DeclinedError("the device lacks this function")
    if any(type(x) is not DeviceArray for x in written):
        return _call_on_copies(entry, arguments, keywords, written), False
    is_checked = entry.checks_dtypes and not written
    expected = rehearsal.sample(entry, arguments, keywords) if is_checked else UNKNOWN
    call = _Call(entry)
    for target in written:
        target._on_device()
    named = {name: call.operand(value) for name, value in keywords.items()}
    found = entry.device(*map(call.operand, arguments), **named)
    for target in written:
        target._memory.on_host = False
    if written:
        outputs = {id(x): original for x, original in call.resident}
        if type(found) is tuple and all(id(x) in outputs for x in found):
            return tuple([outputs[id(x)] for x in found]), False
        if found is None or id(found) in outputs:
            return outputs.get(id(found)), False
    is_given = any(found is x for x, _ in call.resident)
    result = call.result(found, expected)
    if type(result) is not DeviceArray:
        return result, isinstance(result, np.generic) and result.dtype == found.dtype
    is_new = not is_given and result._base is None and result._most_elements() > 1
    return result, is_new and result._device is found
