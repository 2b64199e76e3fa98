"""When work is worth the device, which dtypes it can take, and whose code is asking."""

from __future__ import annotations

import functools
import sys
import threading
import warnings
from typing import Any

import numpy as np

import glarray as xp
from glarray import _callers
from glarray._errors import ignoring, warn
from glarray._flags import flags

DEFAULT_SIZE = 1 << 15
NEVER = sys.maxsize

# Costs are counted in small launches, of about 5 microseconds each.
READ_BACK_COST = 14
UPLOAD_COST = 4
_BYTES_PER_LAUNCH = 100_000
_LAUNCH_SHARE = 32  # the threshold allows for transfers; a launch alone pays from this part of it
_LEAST_PATIENCE = 256  # enough for the edges of a grid, between two sweeps of it

DOUBLES = {np.dtype("float64"): np.dtype("float32"), np.dtype("complex128"): np.dtype("complex64")}


class State:
    """What the quick paths read. Threads may race on it: it changes places, never results."""

    size = DEFAULT_SIZE  # the threshold, unless OFFLOAD_SIZE is set
    streak = 0  # what small device work has lost, on balance, since the last large op
    quick_until = 0  # the streak from which every call is weighed
    user_globals: dict[str, Any] | None = None  # of the latest caller that was the user's code
    is_reporting = False
    is_strict = False  # NumPy is to raise, or to call back, on a floating-point error
    is_opened = False
    config: xp.TextureConfig | None = None


state = State()
_strict_threads: set[int] = set()


def threshold() -> int:
    """The least number of elements that the device computes."""
    return flags.OFFLOAD_SIZE or state.size


def note_device_work(size: int) -> None:
    """Count an op of so many elements. One that beats NumPy makes up for some that do not."""
    limit = flags.OFFLOAD_SIZE or state.size
    streak = state.streak + 1 - size * _LAUNCH_SHARE // limit
    state.streak = 0 if size >= limit or streak < 0 else streak


def is_worth_moving(nbytes: int) -> bool:
    """Whether small work has cost as much on the device as fetching so many bytes would.

    That wastes at most half of the time, whatever the program does next.
    """
    return state.streak >= _LEAST_PATIENCE + nbytes // _BYTES_PER_LAUNCH


def _open() -> None:
    state.is_opened = True
    quiet = warnings.catch_warnings(action="ignore", category=xp.SoftwareRendererWarning)
    with quiet, ignoring(xp.DriverError):
        state.config = xp.texture_config()
    if state.config is None or not state.config.tuning.outruns_numpy:
        state.size = NEVER
        if state.config is None or not flags.OFFLOAD_SIZE:
            found = (
                "no usable OpenGL driver" if state.config is None else "only a software renderer"
            )
            warn(
                f"glarray.numpy found {found}, so NumPy computes everything."
                " `python -m glarray info` says more.",
                xp.SoftwareRendererWarning,
            )
    refresh()


def close() -> None:
    """Leave all further work to NumPy, as in a forked child, which cannot use the device."""
    state.is_opened, state.config, state.size = True, None, NEVER
    refresh()


def device_dtypes() -> frozenset[np.dtype[Any]]:
    """The dtypes that arrays on the device can have. The first call opens it."""
    if not state.is_opened:
        _open()
    if state.config is None or threshold() == NEVER:
        return frozenset()
    return _dtypes_of(has_doubles=state.config.float64 == "native" and not flags.OFFLOAD_FLOAT32)


@functools.cache
def _dtypes_of(*, has_doubles: bool) -> frozenset[np.dtype[Any]]:
    return frozenset(map(np.dtype, "?bBhHiIqQfF" + "dD" * has_doubles))


def follows_numpy() -> bool:
    """Whether the device has NumPy's default dtypes, so that it promotes as NumPy does."""
    config = state.config
    return bool(config and config.default_float is xp.float64 and not flags.OFFLOAD_FLOAT32)


def refresh() -> None:
    """Open or shut the quick paths, after a change to what they take for granted."""
    is_plain = follows_numpy() and not (state.is_reporting or state.is_strict)
    state.quick_until = _LEAST_PATIENCE if is_plain else 0


def follow_error_modes() -> None:
    """Note whether NumPy has been told to act on floating-point errors, as kernels cannot."""
    is_lenient = {"ignore", "warn"}.issuperset(np.geterr().values())
    (_strict_threads.discard if is_lenient else _strict_threads.add)(threading.get_ident())
    state.is_strict = bool(_strict_threads)
    refresh()


def has_opted_in() -> bool:
    """Whether the caller can take an array that is on the device. A library expects NumPy's."""
    names = _callers.calling_frame().f_globals
    if names is state.user_globals:
        return True
    module = sys.modules.get("glarray.numpy", ...)
    if _callers.is_users(names) or names.get("np") is module or names.get("numpy") is module:
        state.user_globals = names
        return True
    return False
