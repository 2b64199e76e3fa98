"""Drivers that work in an application's context, or in one that shares its objects.

glarray never makes the application's context current on its own account, because it cannot know
whether that still exists. It only recognises it.
"""

from __future__ import annotations

import ctypes
import itertools
import operator
import os
from collections import deque
from collections.abc import Callable
from typing import Self

from glarray import _flags
from glarray._errors import DriverError
from glarray._gl import constants as c
from glarray._gl.contexts.binding import Context
from glarray._gl.driver import Driver, Result
from glarray._gl.interop import constants as g
from glarray._gl.interop.contexts import WindowSystem, current_system
from glarray._gl.interop.state import ApplicationState, Call
from glarray._gl.registry import add_guest, open_drivers

_indices = itertools.count(-1, -1)  # glarray's own devices count up from 0


def _order_shaders(context: Context) -> None:
    """Keep the stores of shaders on their side of this point, if the context's shaders have any."""
    if context.version >= ((3, 1) if context.api == "gles" else (4, 2)):
        context.gl.MemoryBarrier(g.ALL_BARRIER_BITS)


class Guest(Driver):
    """A driver that sees an application's objects. Construct it with that context current."""

    def __init__(self, context: Context, application: Context) -> None:
        # A new context may get the address of a destroyed one, but not a shader with this text.
        self._application, self._mark = application, os.urandom(16).hex().encode()
        gl = application.gl
        self._marker = gl.CreateShader(c.VERTEX_SHADER)
        gl.ShaderSource(self._marker, 1, ctypes.byref(ctypes.c_char_p(self._mark)), None)
        try:
            super().__init__(context, next(_indices), _flags.device_flags())
        except BaseException:
            gl.DeleteShader(self._marker)
            context.close()
            raise

    def sees_application(self) -> bool:
        """Whether the calling thread's context is one whose objects this driver can use."""
        gl, text = self._application.gl, ctypes.create_string_buffer(len(self._mark) + 1)
        if self._application.binding.interface.current() and gl.IsShader(self._marker) & 0xFF:
            gl.GetShaderSource(self._marker, len(text), None, text)
        return text.value == self._mark

    def exchange(self, work: Callable[[], Result]) -> Result:
        """Call ``work`` after the application's commands so far, and before those that follow.

        Like ``run`` it is proof against interrupts, but ``work`` may itself call ``run``.
        """
        with self.lock:
            depth = len(self._previous)
            try:
                with self:
                    _order_shaders(self.context)
                    try:
                        return work()
                    finally:
                        _order_shaders(self.context)
            finally:
                if len(self._previous) > depth:  # an interrupt came before __exit__ could end
                    self.__exit__()

    def _delete_objects(self) -> None:
        super()._delete_objects()
        self._gl.DeleteShader(self._marker)


class _Adopted(Guest):
    """Works in the application's own context, whose state it sets aside for each batch."""

    def __init__(self, application: Context) -> None:
        self._undo: list[Call] = []
        self._state = ApplicationState(application.gl)
        self.vertex_array = 0
        super().__init__(application, application)

    def sees_application(self) -> bool:
        own = self._application.binding
        return own.interface.current() == own.handle and super().sees_application()

    def __enter__(self) -> Self:
        if not (self.closed or self.sees_application()):
            raise DriverError(
                "this array lives in an adopted OpenGL context, which is not current in this"
                " thread, or is gone. With share_context, any thread can compute at any time"
            )
        super().__enter__()
        if len(self._previous) == 1:
            try:
                self._state.set_aside(self._undo)
                self._gl.BindVertexArray(self.vertex_array)
            except BaseException:
                self.__exit__()
                raise
        return self

    def __exit__(self, *_: object) -> None:
        """If this is interrupted, the batch stays open, and its caller ends it again."""
        try:
            # An error here is ours, and the next check raises it too.
            if len(self._previous) == 1 and (code := self._gl.GetError()):
                self._gl.fail(code, "the end of a batch")
        finally:
            if len(self._previous) == 1:
                deque(itertools.starmap(operator.call, reversed(self._undo)), 0)
                self._undo = []
            super().__exit__()


class _Sharing(Guest):
    """Works in a context of its own, so the application's state is never touched."""

    def __init__(self, system: WindowSystem, application: Context) -> None:
        self._system = system
        super().__init__(system.shared(application.api), application)

    def __enter__(self) -> Self:
        if not self._system.is_open:
            raise DriverError("this array lived on a display that the application has closed")
        return super().__enter__()

    def exchange(self, work: Callable[[], Result]) -> Result:
        theirs, ours = self._application.gl, self._gl
        _order_shaders(self._application)
        ready, done = theirs.FenceSync(c.SYNC_GPU_COMMANDS_COMPLETE, 0), None
        theirs.Flush()

        def between_fences() -> Result:
            nonlocal done
            ours.WaitSync(ready, 0, g.TIMEOUT_IGNORED)
            result = work()
            done = ours.FenceSync(c.SYNC_GPU_COMMANDS_COMPLETE, 0)
            ours.Flush()
            return result

        try:
            result = super().exchange(between_fences)
            theirs.WaitSync(done, 0, g.TIMEOUT_IGNORED)
        finally:
            theirs.DeleteSync(ready)
            theirs.DeleteSync(done)
        return result


def connect(*, share: bool) -> Guest:
    """Open a driver on the current context or beside it, and make it the default."""
    system = current_system()
    application = system.adopted()
    guest = _Sharing(system, application) if share else _Adopted(application)
    add_guest(guest)
    return guest


def current_guests() -> list[Guest]:
    """The open drivers that can use the objects of the calling thread's context, oldest first."""
    return [d for d in open_drivers() if isinstance(d, Guest) and d.sees_application()]
