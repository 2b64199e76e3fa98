"""Contexts with no display, through EGL's device platform or else Mesa's surfaceless one."""

from __future__ import annotations

import functools
import itertools
import os
from ctypes import Array, byref, c_char_p, c_int, c_void_p

from glarray._errors import DriverError
from glarray._gl import machine
from glarray._gl.contexts import binding, egl_vendors
from glarray._gl.contexts.binding import Context, Opener
from glarray._gl.contexts.environment import suggested
from glarray._gl.functions import bind_function

NONE = 0x3038
_EXTENSIONS = 0x3055
_SURFACE_TYPE = 0x3033
_RENDERABLE_TYPE = 0x3040
_PLATFORM_DEVICE = 0x313F
_PLATFORM_SURFACELESS = 0x31DD
MAJOR_VERSION = 0x3098
MINOR_VERSION = 0x30FB
CORE_PROFILE = (0x30FD, 0x1)
API = {"gl": 0x30A2, "gles": 0x30A0}
_RENDERABLE_BIT = {"gl": 0x8, "gles": 0x4}
# Without this attribute, a context that a GPU reset has destroyed reads back as zeros.
LOSE_CONTEXT_ON_RESET = {"gl": (0x31BD, 0x31BF), "gles": (0x3138, 0x31BF)}
_NO_FLUSH_ON_RELEASE = (0x2097, 0)
_MOST_DEVICES = 64
MESA_VARIABLES = ("GALLIUM_DRIVER", "LIBGL_ALWAYS_SOFTWARE", "MESA_LOADER_DRIVER_OVERRIDE")
_WSL_DRIVER = "d3d12"


def _attributes(*values: int) -> Array[c_int]:
    return (c_int * (len(values) + 1))(*values, NONE)


class _Library:
    def __init__(self) -> None:
        library = binding.load_library("EGL")
        if library is None:
            raise DriverError("libEGL is not installed")
        export = functools.partial(binding.export, library)
        self.address_of = export("eglGetProcAddress", c_void_p)
        self.bind_api = export("eglBindAPI")
        self.choose_config = export("eglChooseConfig")
        self.create_context = export("eglCreateContext", c_void_p)
        self.destroy_context = export("eglDestroyContext")
        self.error = export("eglGetError")
        self.initialize = export("eglInitialize")
        self.make_current = export("eglMakeCurrent")
        self.query_api = export("eglQueryAPI")
        with egl_vendors.nvidia_listed(library):
            self.extensions = (export("eglQueryString", c_char_p)(None, _EXTENSIONS) or b"").split()

    def call_extension(self, name: str, result: type, *arguments: object) -> object:
        address = self.address_of(name.encode())
        return bind_function(name, address, result)(*arguments) if address else None

    def devices(self) -> list[c_void_p]:
        if b"EGL_EXT_platform_device" not in self.extensions:
            return []
        handles, count = (c_void_p * _MOST_DEVICES)(), c_int()
        self.call_extension("eglQueryDevicesEXT", c_int, _MOST_DEVICES, handles, byref(count))
        return sorted(map(c_void_p, handles[: count.value]), key=self.is_software)

    def is_software(self, device: c_void_p) -> bool:
        names = self.call_extension("eglQueryDeviceStringEXT", c_char_p, device, _EXTENSIONS)
        return isinstance(names, bytes) and b"EGL_MESA_device_software" in names

    def open(self, platform: int, device: c_void_p | None, api: str) -> Context:
        # The display is never terminated: an application may be using the same one.
        handle = self.call_extension("eglGetPlatformDisplayEXT", c_void_p, platform, device, None)
        display = c_void_p(handle if isinstance(handle, int) else None)
        if not display or not self.initialize(display, None, None):
            raise DriverError(f"a device did not initialise (EGL error {self.error():#x})")
        previous_api = self.query_api()
        try:
            created = self.create(display, api) if self.bind_api(API[api]) else None
        finally:
            self.bind_api(previous_api)
        if created is None:
            raise DriverError(f"a device gave no {api} context")
        context, flushes = created
        self.make_current(display, None, None, context)
        opened = Context("egl", self.address_of, lambda: self.destroy_context(display, context))
        if not flushes:
            opened.flush_by_hand()
        return opened

    def create(self, display: c_void_p, api: str) -> tuple[c_void_p, bool] | None:
        """A context, and whether it flushes when it is released."""
        # With no match the config stays null, which EGL_KHR_no_config_context accepts.
        config = c_void_p()
        wanted = _attributes(_SURFACE_TYPE, 0, _RENDERABLE_TYPE, _RENDERABLE_BIT[api])
        self.choose_config(display, wanted, byref(config), 1, byref(c_int()))
        releases = [_NO_FLUSH_ON_RELEASE, ()] if binding.may_flush_by_hand() else [()]
        for major, minor in binding.VERSIONS[api]:
            core = CORE_PROFILE if api == "gl" and (major, minor) >= binding.OLDEST[api] else ()
            version = (MAJOR_VERSION, major, MINOR_VERSION, minor, *core)
            for reset, release in itertools.product((LOSE_CONTEXT_ON_RESET[api], ()), releases):
                wanted = _attributes(*version, *reset, *release)
                if context := self.create_context(display, config, None, wanted):
                    return c_void_p(context), not release
        return None


def _opener(egl: _Library, platform: int, device: c_void_p | None, api: str | None) -> Opener:
    return lambda: binding.open_with_any_api(functools.partial(egl.open, platform, device), api)


def _through(driver: str, opener: Opener) -> Opener:
    """An opener of a device that Mesa takes for software, with this driver behind it."""

    def open_through() -> Context:
        with suggested({"GALLIUM_DRIVER": driver}):
            return opener()

    return open_through


def _wsl_openers(egl: _Library, devices: list[c_void_p], api: str | None) -> list[Opener]:
    """WSL2's GPU is reached through Mesa's software device, so llvmpipe gets another display."""
    found = []
    for device in devices:
        opener = _opener(egl, _PLATFORM_DEVICE, device, api)
        found.append(_through(_WSL_DRIVER, opener) if egl.is_software(device) else opener)
    return [*found, _through("llvmpipe", _opener(egl, _PLATFORM_SURFACELESS, None, api))]


def openers(api: str | None) -> list[Opener]:
    """One opener for each EGL device, hardware first."""
    egl = _Library()
    surfaceless = b"EGL_MESA_platform_surfaceless" in egl.extensions
    if devices := egl.devices():
        chosen_by_user = any(name in os.environ for name in MESA_VARIABLES)
        if surfaceless and machine.has_wsl_gpu() and not chosen_by_user:
            return _wsl_openers(egl, devices, api)
        return [_opener(egl, _PLATFORM_DEVICE, device, api) for device in devices]
    if surfaceless:
        return [_opener(egl, _PLATFORM_SURFACELESS, None, api)]
    raise DriverError("libEGL is installed, but no driver behind it offers a device")
