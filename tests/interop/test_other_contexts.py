"""The default device stays right while other contexts come and go."""

import subprocess
import sys
from pathlib import Path
from unittest import mock

import application
import numpy as np
from support import assert_same, small

import glarray as xp
from glarray import _dtypes, _flags, interop
from glarray._gl.contexts import binding
from glarray._gl.discovery import Discovery
from glarray._gl.driver import Driver


def connected(mode, data):
    with application.context(), application.connect(mode):
        x = interop.from_buffer(interop.to_buffer(xp.asarray(data) + 1), xp.int32, data.shape)
        assert_same(x, data + 1)
        interop.to_buffer(x * 2)  # still pending when the context goes


def unconnected(data):
    with application.context():
        assert_same(xp.asarray(data) * 3, data * 3)
        application.new_buffer(data)


def second_device(data):
    discovery = Discovery(_flags.device_flags())
    index = discovery.choose()
    driver = Driver(discovery.open(index), index, discovery.asked)
    with driver:
        buffer = driver.upload(data.ravel(), _dtypes.int32)
        np.testing.assert_array_equal(
            driver.download(buffer, _dtypes.int32, 0, data.size), data.ravel()
        )
        driver.upload(data.ravel(), _dtypes.int32)
    driver.close()


def alternate(rounds):
    """Leave work on the default device in flight around each use of another context."""
    steps = [
        lambda d: connected("share", d),
        lambda d: connected("adopt", d),
        unconnected,
        second_device,
    ]
    for seed in range(rounds):
        for number, step in enumerate(steps):
            data = small("int32", (600, 512), 4 * seed + number, high=1000)
            x = xp.asarray(data)
            started = x + 7
            xp.evaluate(started)
            step(data[:40])
            assert_same(x.T + 1, data.T + 1)
            assert_same(started, data + 7)
        xp.evaluate(x * 5)
        xp.shutdown()


def test_contexts_come_and_go():
    code = "import test_other_contexts; test_other_contexts.alternate(2)"
    path = [str(Path(__file__).parent), *sys.path]
    subprocess.run([sys.executable, "-c", f"import sys; sys.path[:0] = {path}; {code}"], check=True)


def test_a_context_without_the_implicit_flush_leaves_nothing_pending():
    calls = mock.Mock()
    interface = mock.Mock(make_current=calls.make_current)
    ours, theirs = (
        binding.ContextBinding(interface, handle, (handle,), (None,)) for handle in (1, 2)
    )
    context = binding.Context.__new__(binding.Context)
    context.binding, context.gl, context._destroy = ours, calls, calls.destroy
    with (
        mock.patch.object(binding, "_flushed_by_hand", {}),
        mock.patch.object(binding, "current_binding", side_effect=[None, ours]),
    ):
        context.flush_by_hand()
        assert not binding.may_flush_by_hand()
        for old, new in [(ours, None), (ours, theirs), (theirs, ours)]:
            binding.switch(old, new)
        context.close()
        assert binding.may_flush_by_hand()
    names = " ".join(call[0] for call in calls.mock_calls)
    assert names == (
        "Flush make_current Finish make_current make_current"
        " make_current Finish Flush make_current destroy"
    )
