"""Weighs a call, and makes it with glarray or with NumPy."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from time import perf_counter_ns
from types import EllipsisType, NoneType
from typing import Any

import numpy as np

import glarray as xp
from glarray import _errors
from glarray._errors import is_interrupt
from glarray._flags import flags
from glarray._offload import memory, policy, repeats, report, sizes, table, uploads
from glarray._offload.corrections import DeclinedError
from glarray._offload.kinds import DeviceArray, HostArray
from glarray._offload.on_device import call_with_glarray, quick_result
from glarray._offload.on_host import as_small, call_with_numpy, substituted
from glarray._offload.policy import state
from glarray._offload.table import Entry
from glarray._runtime import profile

NUMBERS = frozenset({bool, int, float, complex, *(np.dtype(code).type for code in "?bBhHiIlLfFdD")})
PLAIN = NUMBERS | {str, NoneType, EllipsisType, slice, type, range, type(np.dtype)}
PLAIN |= {type(np.dtype(code)) for code in np.typecodes["All"]}
_FLAT = PLAIN | {HostArray, np.ndarray}
_FLOATS = (np.float32, np.float64)
_MOST_NESTED = 64
_NO_KEYWORDS: dict[str, Any] = {}
# What glarray raises for a call that NumPy may still take, or refuse in its own words.
REFUSALS = (*_errors.REFUSALS, MemoryError)


def _collect(values: Iterable[Any], arrays: list[Any], depth: int = 0) -> type | None:
    """Append the arrays among nested values. Returns the type of any other kind of object."""
    foreign = None
    for value in values:
        kind = type(value)
        if kind is DeviceArray or kind is HostArray or kind is np.ndarray:
            arrays.append(value)
        elif (kind is list or kind is tuple) and depth < _MOST_NESTED:
            if not PLAIN.issuperset(map(type, value)):
                foreign = _collect(value, arrays, depth + 1) or foreign
        elif kind not in PLAIN:
            foreign = kind
    return foreign


def arrays_among(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any]:
    """The arrays of a call, in its lists and tuples too."""
    arrays: list[Any] = []
    _collect((*arguments, *keywords.values()), arrays)
    return arrays


def product_of_sizes(values: Iterable[Any]) -> int:
    """Of the NumPy arrays among nested values. It is 0 if there is anything to be weighed."""
    product = 1
    for value in values:
        kind = type(value)
        if kind is HostArray or kind is np.ndarray:
            product *= value.size or 1
        elif kind is list or kind is tuple:
            if PLAIN.issuperset(map(type, value)):
                product *= len(value) or 1
            elif len(value) > _MOST_NESTED or not _FLAT.issuperset(map(type, value)):
                return 0
            else:
                product *= product_of_sizes(value)
        elif kind not in PLAIN:
            return 0
    return product


def _written(entry: Entry, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any]:
    if entry.role == "write":
        return [*arguments[:1]] or [*keywords.values()]
    if entry.name == "nan_to_num" and not keywords.get("copy", (*arguments[1:], True)[0]):
        return [*arguments[:1]]
    out = keywords.get("out")
    if out is None and len(arguments) > 1 and (place := entry.place_of_out) is not None:
        out = (
            arguments[place:] if isinstance(entry.host, np.ufunc) else arguments[place : place + 1]
        )
    return [x for x in (out if type(out) is tuple else (out,)) if x is not None]


def work_of(
    entry: Entry,
    arguments: tuple[Any, ...],
    keywords: dict[str, Any] = _NO_KEYWORDS,
    arrays: Sequence[Any] | None = None,
) -> int:
    """The elements that a call reads or makes."""
    if entry.work is not None:
        try:
            return entry.work(*arguments, **keywords)  # type: ignore[no-any-return]
        except REFUSALS as error:  # NumPy is to say what is wrong
            if is_interrupt(error):
                raise
    arrays = arrays_among(arguments, keywords) if arrays is None else arrays
    return max(map(sizes.size_of, arrays), default=0)


def ready_on_device(value: Any) -> Any:
    """An operand as glarray can take it at once, or None."""
    if type(value) is DeviceArray:
        return value._device if value._memory.on_device else None
    return value if type(value) in NUMBERS else None


def ready_beside(value: Any, x: xp.Array) -> Any:
    """The same for an operand that is only read beside ``x``, so a small one can be a copy."""
    kind = type(value)
    if kind is DeviceArray:
        if value._memory.on_device:
            return value._device
        value = value._host
    elif kind in NUMBERS:
        # Python's numbers are quicker to record, and beside their own dtype mean the same.
        return float(value) if kind in _FLOATS and kind is x.dtype.dtype.type else value
    elif kind is not HostArray and kind is not np.ndarray:
        return None
    is_small = value is not None and value.ndim and value.size < policy.threshold()
    return uploads.copy_of(value) if is_small and value.dtype in policy.device_dtypes() else None


def small_on_host(value: Any) -> Any:
    """An operand as NumPy can read it at once, or None."""
    kind = type(value)
    if kind is DeviceArray:
        value = value._host if value._memory.on_host else None
    elif kind is not HostArray and kind is not np.ndarray:
        return value if kind in NUMBERS else None
    return value if value is not None and value.size < (flags.OFFLOAD_SIZE or state.size) else None


def attempt(function: Callable[..., Any], *operands: Any) -> Any:
    """glarray's result, or ``NotImplemented`` if ``call`` is to see to the error."""
    try:
        return function(*operands)
    except (DeclinedError, *REFUSALS) as error:
        if is_interrupt(error):
            raise
        return NotImplemented


def _stays_on_device(arrays: Sequence[Any], *, is_large: bool) -> bool:
    """Whether a view or a small op is better made there than its operands are fetched."""
    memories = [x._memory for x in arrays if type(x) is DeviceArray and not x._memory.on_host]
    if is_large:
        return any(type(x) is DeviceArray and x._memory.on_device for x in arrays)
    if not memories or not policy.is_worth_moving(0):
        return bool(memories)
    owners = {id(x._own_memory()): x._memory for x in arrays if type(x) is DeviceArray}
    nbytes = sum(own.nbytes for own in owners.values() if not own.on_host)
    return not policy.is_worth_moving(nbytes)


def _may_need_doubles(entry: Entry, given: Sequence[Any], arrays: Sequence[Any]) -> bool:
    """Whether NumPy might compute in float64, even if the result does not show it."""
    if entry.only_moves:
        return False
    types = set(map(type, given))
    listed = {type(x) for value in given if type(value) in (list, tuple) for x in value}
    is_wide = listed & {float, complex} or types & {np.float64, np.complex128}
    if is_wide or entry.name in table.IN_DOUBLES:
        return True
    kinds = {x.dtype.kind for x in arrays}
    if kinds & {"f", "c"}:
        return bool(kinds & {"i", "u"}) and entry.name not in ("take", "take_along_axis")
    has_casting = str in types
    is_ufunc = isinstance(getattr(np, entry.name, None), np.ufunc) and not has_casting
    is_exact = is_ufunc or entry.name in table.EXACT_ON_INTEGERS
    return not is_exact or bool(arrays and types & {float, complex})


def _can_write(entry: Entry, target: Any, arrays: Sequence[Any]) -> bool:
    """A small NumPy array goes there and back, if that saves fetching a large operand."""
    if type(target) is DeviceArray:
        return not target._memory.is_lent
    if small_on_host(target) is None or type(target) in NUMBERS or not target.flags.writeable:
        return False
    if entry.role == "write" and not entry.name.endswith(".at"):
        return False
    distant = [x for x in arrays if type(x) is DeviceArray and not x._memory.on_host]
    return target.dtype in policy.device_dtypes() and any(
        x._most_elements() >= policy.threshold() for x in distant
    )


def _obstacle(
    entry: Entry, given: Sequence[Any], arrays: Sequence[Any], written: Sequence[Any]
) -> str:
    """Why the device cannot make a call, if that shows beforehand."""
    if entry.device is None:
        return "the device lacks this function"
    if state.is_strict and not entry.only_moves:
        return "errstate asks for floating-point errors"
    dtypes = policy.device_dtypes()
    for x in arrays:
        if x.dtype not in dtypes and not (flags.OFFLOAD_FLOAT32 and x.dtype in policy.DOUBLES):
            return f"the device has no {x.dtype}"
    is_narrow = not (policy.follows_numpy() or flags.OFFLOAD_FLOAT32)
    if is_narrow and _may_need_doubles(entry, given, arrays):
        return "the device has no float64"
    if not all(_can_write(entry, x, arrays) for x in written):
        return "it writes to memory that other code holds"
    if entry.may_compute_in_out and any(x.dtype != arrays[0].dtype for x in written):
        return "NumPy may compute in the dtype of out"
    return ""


def _read_on_host(entry: Entry, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """The result of a small call on a view that is on the host, or else ``NotImplemented``.

    It saves the loan, which is needless where NumPy only reads, and returns something new.
    """
    view, *options = small_on_host(arguments[0]), *arguments[1:]
    is_plain = view is not None and product_of_sizes((*options, *keywords.values()))
    if not is_plain or _written(entry, arguments, keywords):
        return NotImplemented
    return as_small(entry.host(view, *options, **keywords))


def call(
    entry: Entry, arguments: tuple[Any, ...], keywords: dict[str, Any], *, is_users: bool = True
) -> Any:
    """The result of a call. One by a library gets NumPy's own arrays."""
    key = None
    if is_users and entry.device:
        is_quick = state.streak < state.quick_until
        first = arguments[0] if arguments else None
        result = NotImplemented
        if type(first) is DeviceArray:
            if first._memory.on_host and entry.name in table.REDUCTIONS:
                result = _read_on_host(entry, arguments, keywords)
            elif is_quick and entry.role == "view":
                result = attempt(repeats.view, entry, first, arguments[1:], keywords)
        if result is NotImplemented and is_quick and entry.role == "new":
            key = repeats.key_of(arguments, keywords)
            if (known := entry.repeats.get(key)) is not None:
                result = attempt(repeats.call_again, entry, known, arguments, keywords)
        if result is not NotImplemented:
            return result
    arrays: list[Any] = []
    foreign = _collect(arguments, arrays)
    foreign = _collect(keywords.values(), arrays) or foreign
    written = _written(entry, arguments, keywords) if entry.device else None
    work = work_of(entry, arguments, keywords, arrays)
    # Scalars are NumPy's, however low the threshold.
    is_large = work >= policy.threshold() and (work > 1 or any(x.ndim for x in arrays))
    reason = ""
    if not is_users or entry.is_numpys_part:
        reason = "a library asked"
    elif (is_large and entry.role != "view") or _stays_on_device(arrays, is_large=is_large):
        reason = f"an argument is a {foreign.__name__}" if foreign else ""
        given = [*arguments, *keywords.values()]
        with memory.lock:
            reason = reason or _obstacle(entry, given, arrays, written or ())
            if not reason and policy.device_dtypes():
                try:
                    result, is_plain = call_with_glarray(entry, arguments, keywords, written or ())
                except DeclinedError as error:
                    reason = str(error)
                except REFUSALS as error:
                    if is_interrupt(error):
                        raise
                    reason = f"the device refused it ({error})"
                else:
                    policy.note_device_work(1 if entry.role == "view" else work)
                    report.computed(entry.name)
                    if key is not None and is_plain and arrays:
                        repeats.remember(entry, key, work)
                    return result
    start = perf_counter_ns()
    if entry.is_reader:
        arguments = substituted(arguments, DeviceArray._snapshot)
        keywords = {key: substituted(x, DeviceArray._snapshot) for key, x in keywords.items()}
    result = call_with_numpy(
        entry.host,
        arguments,
        keywords,
        [x for x in arrays if type(x) is not DeviceArray],
        written=None if foreign or keywords.get("overwrite_input") else written,
        is_private=not foreign
        or entry.is_fresh
        or (entry.name == "array" and "copy" not in keywords),
        adopts=is_users,
    )
    if reason and is_large and not entry.is_numpys_part and policy.threshold() != policy.NEVER:
        report.fell_back(entry.name, reason)
        if profile.active:
            profile.add_span("fallback", start, 1)
    return result


def call_ufunc(entry: Entry, inputs: tuple[Any, ...]) -> Any:
    """The user's call of a ufunc that the device has, with one result, on a device array."""
    first: Any = inputs[0] if type(inputs[0]) is DeviceArray else inputs[-1]
    if first._memory.on_host:
        views = [*map(small_on_host, inputs)]
        if 0 < product_of_sizes(views) < policy.threshold() and all(x is not None for x in views):
            return as_small(entry.host(*views, subok=False))
    elif state.streak < state.quick_until:
        x = first._device
        if x is not None and x.dtype.kind in "fc":  # which give NumPy's dtype, with no rehearsal
            a = ready_beside(inputs[0], x)
            b = ready_beside(inputs[1], x) if len(inputs) > 1 else a
            if a is not None and b is not None:
                found = attempt(entry.device, *(a, b)[: len(inputs)])  # type: ignore[arg-type]
                if found is not NotImplemented:
                    return quick_result(found, x)
    return call(entry, inputs, {})
