"""The process's open devices: which is the default, and what becomes of them at a fork or exit."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import os
import threading
from typing import cast

from glarray import _flags
from glarray._errors import DriverError, SoftwareRendererWarning, warn
from glarray._gl import advice, hybrid
from glarray._gl.discovery import Discovery
from glarray._gl.driver import Driver, refusing

_EXIT_PATIENCE_SECONDS = 10
_FORKED = (
    "glarray cannot run in a process that was forked after its first use, because an "
    'OpenGL context does not survive a fork. Use multiprocessing.get_context("spawn")'
)


def _skip_native_exit_handlers() -> None:
    """End this process once Python has shut down, where the C library is glibc.

    A GPU driver's exit handlers belong to the parent of a fork, and NVIDIA's hang in the child.
    """
    libc = ctypes.CDLL(None)
    if hasattr(libc, "on_exit"):
        libc.on_exit(libc._exit, None)  # the latest handler runs first, and is given the status
        libc.__cxa_atexit(libc.fflush, None, None)  # _exit would drop what C code has printed


class _Registry:
    """The process's open devices: glarray's own, and guests in an application's context."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.default: Driver | None = None  # the latest guest, or else the chosen one
        self.drivers: dict[int, Driver] = {}
        self.guests: list[Driver] = []
        self._chosen: Driver | None = None
        self._discovery: Discovery | None = None
        self._hooked = False
        self._told_of_discrete = False

    def open_default(self) -> Driver:
        with self.lock:
            return self.default or self._open_chosen()

    def open_all(self) -> tuple[Driver, ...]:
        with self.lock:
            if self._chosen is None:
                self._open_chosen()
            discovery = cast("Discovery", self._discovery)
            own = [self.drivers.get(k) or self._open(discovery, k) for k, _ in discovery.devices()]
            return (*own, *self.guests)

    def opened(self) -> tuple[Driver, ...]:
        return (*self.drivers.values(), *self.guests)

    def add_guest(self, driver: Driver) -> None:
        with self.lock:
            self._hook()
            driver.on_close = self._forget
            self.guests.append(driver)
            self._choose_default()

    def _forget(self, driver: Driver) -> None:
        with self.lock:
            if self.default is driver:  # first: after an interrupt, shutdown() must still find it
                self.default = None
            self.drivers = {k: other for k, other in self.drivers.items() if other is not driver}
            self.guests = [other for other in self.guests if other is not driver]
            if self._chosen is driver:
                self._chosen = None
            self._choose_default()

    def _choose_default(self) -> None:
        default = self.guests[-1] if self.guests else self._chosen
        _flags.release_device_flags()
        if default is not None:
            _flags.fix_device_flags(_detected_flags(default))
        self.default = default

    def _hook(self) -> None:
        if not self._hooked:
            self._hooked = True
            if hasattr(os, "register_at_fork"):
                os.register_at_fork(after_in_child=self._disown)

    def _open_chosen(self) -> Driver:
        asked = _flags.device_flags()
        self._hook()  # now, as another thread may fork while this opens
        discovery = Discovery(asked)
        try:
            index = discovery.choose()
            driver = self.drivers.get(index) or self._open(discovery, index)
        finally:
            discovery.close_spares()
        # Exit handlers run last to first, and the libraries just loaded may have added their own.
        atexit.unregister(self._quiesce)
        atexit.register(self._quiesce)
        self._discovery, self._chosen = discovery, driver
        self._choose_default()
        if asked.DEVICE is None:
            self._warn_if_slow(driver)
        return driver

    def _warn_if_slow(self, driver: Driver) -> None:
        accept = f"Set GLARRAY_DEVICE={driver.index} to accept this device."
        if driver.config.software:
            warn(
                f"glarray found no GPU and runs on {driver.name}, which is a slow emulation on the "
                f"CPU.\n{advice.for_no_gpu(has_software=True)}\n{accept}",
                SoftwareRendererWarning,
            )
        elif not self._told_of_discrete and (
            way := hybrid.way_to_discrete(driver.name, driver.context.kind)
        ):
            self._told_of_discrete = True
            warn(
                f"glarray runs on {driver.name}, though this machine also has a discrete GPU."
                f"\n{way}\n{accept}",
                RuntimeWarning,
            )

    def _open(self, discovery: Discovery, index: int) -> Driver:
        context = discovery.open(index)
        try:
            driver = Driver(context, index, discovery.asked)
        except BaseException:
            context.close()
            raise
        with driver:
            driver.use_compiler_threads()  # a guest leaves that setting alone
        driver.on_close = self._forget
        self.drivers[index] = driver
        return driver

    def _disown(self) -> None:
        self.lock = forked = refusing(_FORKED)
        for driver in self.opened():
            driver.lock = forked
        atexit.unregister(self._quiesce)
        if any(not driver.config.software for driver in self.opened()):
            _skip_native_exit_handlers()

    def _quiesce(self) -> None:
        """Keep daemon threads out of the driver, which crashes if it unloads while in use."""
        self.lock.acquire(timeout=_EXIT_PATIENCE_SECONDS)
        for driver in self.drivers.values():  # a guest's window may be gone by now
            with contextlib.suppress(DriverError):  # a lost context has no work to wait for
                if driver.lock.acquire(timeout=_EXIT_PATIENCE_SECONDS):
                    with driver:
                        driver.context.gl.Finish()


def _detected_flags(driver: Driver) -> dict[str, object]:
    config = driver.config
    return {
        "API": driver.context.api,
        "CONTEXT": driver.context.kind,
        "DOWNLOAD_FLOAT": config.download_float,
        "MAX_BINDING_BYTES": config.max_binding_bytes,
        "MAX_SHARED_BYTES": config.shared_bytes,
        "MAX_TEXTURE_SIZE": config.max_texture_size,
        "MAX_TEXTURES_IN_SHADER": config.max_textures,
        "MAX_WORK_GROUPS": config.max_work_groups,
        "PIPELINE": config.pipeline,
        "RENDER_FLOAT": config.float_channel == "32F",
        "TEXEL_READS": config.texel_reads,
    }


_registry = _Registry()
_flags.detect_with(_registry.open_default)


def default_driver() -> Driver:
    """The latest guest, the device that DEVICE names, or the best GPU. Opened on first use."""
    return _registry.default or _registry.open_default()


def all_drivers() -> tuple[Driver, ...]:
    """Every usable device, opened, in the order of their indices: hardware first, guests last."""
    return _registry.open_all()


def open_drivers() -> tuple[Driver, ...]:
    """The devices that are open already."""
    return _registry.opened()


def add_guest(driver: Driver) -> None:
    """Make a driver in an application's context the default, until it is closed."""
    _registry.add_guest(driver)
