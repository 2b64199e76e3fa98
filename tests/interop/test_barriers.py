"""The calls obey section 7.13.2 of OpenGL 4.6, which a driver may forgive.

What a shader stored is visible to an operation only after a barrier with that operation's bit. A
shader's stores wait for earlier reads only after a barrier with the storage bit.
"""

import functools
import os

import application
import numpy as np
import pytest
from isolation import isolated
from OpenGL import GL

import glarray as xp
from glarray import interop

STORE = GL.GL_SHADER_STORAGE_BARRIER_BIT
NEEDED = {
    "DispatchCompute": STORE | GL.GL_TEXTURE_FETCH_BARRIER_BIT,
    "BufferSubData": GL.GL_BUFFER_UPDATE_BARRIER_BIT,
    "CopyBufferSubData": GL.GL_BUFFER_UPDATE_BARRIER_BIT,
    "GetBufferSubData": GL.GL_BUFFER_UPDATE_BARRIER_BIT,
    "MapBufferRange": GL.GL_BUFFER_UPDATE_BARRIER_BIT,
    "GetTexImage": GL.GL_PIXEL_BUFFER_BARRIER_BIT | GL.GL_TEXTURE_UPDATE_BARRIER_BIT,
    "ReadPixels": GL.GL_PIXEL_BUFFER_BARRIER_BIT | GL.GL_FRAMEBUFFER_BARRIER_BIT,
    "TexSubImage2D": GL.GL_PIXEL_BUFFER_BARRIER_BIT,
}


class Audit:
    """Follows one context's calls. ``owed`` has the bits that no barrier has issued yet."""

    def __init__(self, gl):
        self.owed, self.faults, self.seen = 0, [], set()
        self.bound, self.stages = {}, set()
        for name in (*NEEDED, "MemoryBarrier", "BindBuffer", "ClientWaitSync"):
            setattr(gl, name, functools.partial(self.call, name, getattr(gl, name)))

    def call(self, name, function, *arguments):
        if self.owed & NEEDED.get(name, 0):
            self.faults.append(name)
        self.seen.add(name)
        result = function(*arguments)
        if name == "DispatchCompute":
            self.owed = -1
        elif name == "MemoryBarrier":
            self.owed &= ~arguments[0]
        elif name == "BindBuffer":
            self.bound[arguments[0]] = getattr(arguments[1], "value", arguments[1])
        elif name == "MapBufferRange" and arguments[3] & GL.GL_MAP_PERSISTENT_BIT:
            self.stages.add(self.bound[arguments[0]])
        elif name == "ClientWaitSync" and result != GL.GL_TIMEOUT_EXPIRED:
            self.owed &= ~STORE
        elif self.queues_a_read(name):
            self.owed |= STORE
        return result

    def queues_a_read(self, name):
        if name == "CopyBufferSubData":
            return self.bound[GL.GL_COPY_READ_BUFFER] not in self.stages
        return name in ("GetTexImage", "TexSubImage2D")


@pytest.mark.parametrize("mode, api", [("share", "gl"), ("adopt", "gl"), ("adopt", "gles")])
@isolated
def test_each_access_follows_its_barrier(mode, api):
    with application.context(api), application.connect(mode, "compute") as connection:
        audit = Audit(connection.device.driver.context.gl)
        for size in (8, 8, 600, 600):  # direct and staged transfers; new and repeated plans
            x = xp.asarray(np.ones((size, size), np.float32)) + 1
            earlier, pending = x.copy(), xp.read_async(x)
            x[0] = 5
            xp.evaluate(x)
            for write, read in [
                (interop.to_buffer, lambda name: interop.from_buffer(name, xp.float32)),
                (interop.to_texture, interop.from_texture),
            ]:
                assert float(xp.sum(read(write(x + 1)))) == 3 * size * (size + 1)
            assert np.all(pending.result() == 2) and np.all(np.asarray(earlier * 2) == 4)
        assert audit.faults == []
        assert {"DispatchCompute", "CopyBufferSubData", "TexSubImage2D"} <= audit.seen


@isolated
def test_an_exchange_is_fenced_from_the_shaders_of_a_context_too_old_to_compute_in():
    os.environ["MESA_GLES_VERSION_OVERRIDE"] = "3.1"
    with application.context("gles"), application.connect("adopt", "fragment") as connection:
        name = application.new_buffer(np.arange(4, dtype=np.float32))
        audit = Audit(connection.device.driver.context.gl)
        audit.owed = -1  # the application's shaders wrote the buffer
        x = interop.from_buffer(name, xp.float32)
        assert (audit.faults, audit.owed) == ([], 0)  # and may write it again
        assert x.tolist() == [0, 1, 2, 3]
