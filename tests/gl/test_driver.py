"""Transfers, launches, programs and memory, on each route through the layer."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from gl_support import VARIANTS, open_driver, params, program, shader, shared_driver

from glarray import _dtypes, _flags
from glarray._dtypes import uint32
from glarray._errors import CompileError, DriverError
from glarray._flags import flags
from glarray._gl import pool, programs, transfers
from glarray._gl.contexts.binding import current_binding, switch
from glarray._gl.texture_config import configure
from glarray._gl.textures import FORMATS, BufferRange

ADD = """
layout(local_size_x = 4) in;
uniform uvec4 params[2];
uniform highp usamplerBuffer input0, input1;
layout(std430, binding = 0) readonly buffer Addend { uvec4 addend[]; };
layout(std430, binding = 1) writeonly buffer Result { uvec4 result[]; };
void main() {
    int i = int(gl_GlobalInvocationID.x);
    result[i] = texelFetch(input0, i) + 2u * texelFetch(input1, i) + addend[i] + params[0].y;
}"""
ADD_BLOCKS = """
layout(local_size_x = 4) in;
uniform uvec4 params[2];
layout(std430, binding = 0) readonly buffer Addend { uvec4 addend[]; };
layout(std430, binding = 1) writeonly buffer Result { uvec4 result[]; };
layout(std430, binding = 2) readonly buffer First { uvec4 input0[]; };
layout(std430, binding = 3) readonly buffer Second { uvec4 input1[]; };
void main() {
    int i = int(gl_GlobalInvocationID.x);
    result[i] = input0[i] + 2u * input1[i] + addend[i] + params[0].y;
}"""
ADD_TEXELS = """
uniform uvec4 params[3];
uniform highp usampler2D input0, input1;
layout(location = 0) out uvec4 result;
void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    result = texelFetch(input0, at, 0) + 2u * texelFetch(input1, at, 0) + params[1].x;
}"""
WORDS = np.arange(1024, dtype=np.uint32)


def dispatch_add(driver, commands, words, inputs, blocks, groups):
    """ADD, whose inputs are storage blocks too on OpenGL ES 3.1, which has no buffer textures."""
    if driver.config.buffer_textures:
        commands.dispatch(program(driver, compute=ADD), words, inputs, blocks, groups)
    else:
        commands.dispatch(program(driver, compute=ADD_BLOCKS), words, [], blocks + inputs, groups)


def constant(value):
    return f"layout(location = 0) out uvec4 result;\nvoid main() {{ result = uvec4({value}); }}"


@pytest.fixture(params=VARIANTS)
def driver(request):
    with shared_driver(request.param) as driver:
        yield driver
        driver.finish()


@pytest.fixture(params=["default", "no_optional_calls"])
def compute(request):
    with shared_driver(request.param) as driver:
        if driver.config.pipeline != "compute":
            pytest.skip("needs compute shaders")
        yield driver


@pytest.fixture
def fragment():
    with shared_driver("fragment") as driver:
        yield driver


def test_a_few_elements_of_a_large_buffer_are_read_through_a_stage(compute, monkeypatch):
    words = np.arange(transfers.MOST_DIRECT_BYTES, dtype=np.uint32)
    monkeypatch.delattr(transfers.Transfers, "download_directly")
    assert compute.download(compute.upload(words, uint32), uint32, 5, 2).tolist() == [5, 6]


def test_every_bit_of_every_dtype_survives_upload_copy_and_download(driver):
    rng = np.random.default_rng(0)
    for dtype in _dtypes.BY_NAME.values():
        for size in (0, 1, 7, 64, 4099):
            host = rng.integers(0, 256, size * dtype.itemsize, np.uint8).view(dtype.dtype)
            source = driver.upload(host, dtype)
            target = driver.allocate(source.storage)
            commands = driver.commands()
            commands.copy(source, target)
            commands.submit()
            for start, count in ((0, size), (size // 3, size // 2)):
                got = driver.download(target, dtype, start, count)
                assert got.dtype == host.dtype and got.flags.writeable
                assert got.tobytes() == host[start : start + count].tobytes()


@pytest.mark.parametrize("variant", VARIANTS)
def test_transfers_in_many_pieces(variant, monkeypatch):
    monkeypatch.setattr(transfers, "PIECE_BYTES", 1000)
    monkeypatch.setattr(transfers, "STAGE_BYTES", 768)
    with open_driver(**VARIANTS[variant]) as driver:
        for dtype in (_dtypes.int16, _dtypes.float32):
            host = np.arange(10_001, dtype=dtype.dtype)
            buffer = driver.upload(host, dtype)
            for start, count in ((0, 10_001), (383, 384), (777, 9000)):
                got = driver.download(buffer, dtype, start, count)
                np.testing.assert_array_equal(got, host[start : start + count])


@pytest.mark.parametrize("pack", [True, False])
def test_half_floats_round_once_and_refuse_what_they_cannot_hold(pack):
    host = np.array([0.1, -0.0, 65504, 6e-8, np.inf, np.nan, 2049] * 99, np.float32)
    with open_driver(
        PIPELINE="fragment", PACK=pack, FORCE_F16=True, DISABLE_EXTENSIONS=frozenset()
    ) as driver:
        buffer = driver.upload(host, _dtypes.float32)
        got = driver.download(buffer, _dtypes.float32, 3, 690)
        np.testing.assert_array_equal(got, host[3:].astype(np.float16))
        assert buffer.storage.nbytes < host.nbytes * 0.6
        for value in (70_000, -1e-9):
            with pytest.raises(ValueError, match=f"FORCE_F16.*cannot hold {value:g}"):
                driver.upload(np.array([1, value], np.float32), _dtypes.float32)


@pytest.mark.parametrize("fault", ["read", "render"])
def test_the_probes_find_a_route_around_a_driver_that_fails_on_floats(fault, monkeypatch):
    if fault == "read":  # a read that writes nothing
        real = transfers.Transfers._read_rows
        monkeypatch.setattr(
            transfers.Transfers,
            "_read_rows",
            lambda self, buffer, *rows: (
                real(self, buffer, *rows) * (buffer.storage.format != "RGBA32F")
            ),
        )
    else:  # a format that is refused
        monkeypatch.setitem(FORMATS, "RGBA32F", (0, 0, 0))
    host = WORDS.astype(np.float32)
    with open_driver(PIPELINE="fragment") as driver:
        assert not driver.capabilities.reads_float32 and not driver.config.download_float
        assert fault == "read" or driver.config.float_channel == "32UI"
        got = driver.download(driver.upload(host, _dtypes.float32), _dtypes.float32, 0, 1024)
    np.testing.assert_array_equal(got, host)


def test_transfers_refuse_a_wrong_range_or_dtype(driver):
    with pytest.raises(IndexError):
        driver.download(driver.upload(WORDS, uint32), uint32, 1000, 100)
    with pytest.raises(TypeError):
        driver.upload(WORDS, _dtypes.uint8)


def test_each_dispatch_sees_the_one_before(compute):
    commands = compute.commands()
    first = buffer = compute.upload(WORDS, uint32)
    want = WORDS
    for step in range(5):
        result = compute.allocate(buffer.storage)
        words = params(0, step, 0, 0, 9)
        dispatch_add(compute, commands, words, [first, buffer], [buffer, result], 64)
        buffer, want = result, WORDS + 3 * want + step
    commands.submit()
    np.testing.assert_array_equal(compute.download(buffer, uint32, 0, 1024), want)


def test_ranges_are_bound_and_clamped_to_the_buffer(compute):
    commands = compute.commands()
    source, result = compute.upload(WORDS, uint32), compute.upload(WORDS * 0, uint32)
    for start in (0, 2048):
        inputs = [BufferRange(source, start, 2047), BufferRange(source, 2048 - start, 10**9)]
        blocks = [source, BufferRange(result, start, 2048)]
        dispatch_add(compute, commands, params(0), inputs, blocks, 32)
    commands.submit()
    want = WORDS + 2 * np.roll(WORDS, 512) + np.tile(WORDS[:512], 2)
    np.testing.assert_array_equal(compute.download(result, uint32, 0, 1024), want)


def test_a_buffer_past_the_binding_limit_binds_its_start(compute):
    with open_driver(MAX_BINDING_BYTES=2048) as driver:
        source, result = driver.upload(WORDS, uint32), driver.upload(WORDS, uint32)
        commands = driver.commands()
        dispatch_add(driver, commands, params(0), [source, source], [source, result], 32)
        commands.submit()
        got = driver.download(result, uint32, 0, 1024)
    np.testing.assert_array_equal(got, np.where(WORDS < 512, 4 * WORDS, WORDS))


def test_a_draw_covers_only_its_rows(fragment):
    left, right, target = (fragment.upload(WORDS * k, uint32) for k in (1, 10, 0))
    commands = fragment.commands()
    add = program(fragment, fragment=ADD_TEXELS)
    commands.draw(add, params(0, 0, 0, 0, 5, 0, 0, 0, 0), [left, right], target, 3, 2)
    commands.submit()
    row = WORDS // (4 * target.storage.width)
    want = np.where((row == 3) | (row == 4), 21 * WORDS + 5, 0)
    np.testing.assert_array_equal(fragment.download(target, uint32, 0, 1024), want)


def test_points_write_only_the_masked_channels(fragment):
    diagonal = """void main() {
        gl_Position = vec4(vec2((float(gl_VertexID) + 0.5) / 8.0 - 1.0), 0.0, 1.0);
        gl_PointSize = 1.0;
    }"""
    target, commands = fragment.upload(WORDS, uint32), fragment.commands()
    points = program(fragment, vertex=diagonal, fragment=constant(7))
    commands.draw_points(points, b"", [], target, 10, (False, True, False, False))
    commands.draw(program(fragment, fragment=constant(9)), b"", [], target, 15, 1)
    commands.submit()
    want = WORDS.reshape(16, 16, 4).copy()
    want[range(10), range(10), 1] = 7
    want[15] = 9
    np.testing.assert_array_equal(fragment.download(target, uint32, 0, 1024), want.ravel())


def test_a_batch_holds_its_buffers_until_it_has_run(driver):
    source, target = driver.upload(WORDS, uint32), driver.upload(WORDS * 0, uint32)
    commands, lease = driver.commands(), weakref.ref(source)
    commands.copy(source, target)
    del source
    driver.upload(WORDS + 1, uint32)
    commands.submit()
    assert lease() is None
    np.testing.assert_array_equal(driver.download(target, uint32, 0, 1024), WORDS)


def test_programs_are_compiled_once_and_outlive_the_cache(fragment, monkeypatch):
    monkeypatch.setattr(programs, "MOST_CACHED", 1)
    first, second = (shader(fragment, fragment=constant(value)) for value in (101, 102))
    (kept, other, again), compiled = fragment.programs([first, second, first])
    assert kept is again and kept is not other and compiled == 2
    assert fragment.programs([first]) == ([kept], 0)
    assert fragment.programs([second])[1] == 1
    target, commands = fragment.upload(WORDS, uint32), fragment.commands()
    commands.draw(kept, b"", [], target, 0, 1)
    commands.submit()
    assert fragment.download(target, uint32, 0, 1)[0] == 101


def test_a_compile_error_shows_the_line_and_work_goes_on(fragment):
    with pytest.raises(CompileError, match=r"> +25 \| void main.*misspelt") as caught:
        program(fragment, fragment="\n" * 20 + constant("misspelt"))
    assert "#version" not in str(caught.value) and "#version" in caught.value.source
    assert program(fragment, fragment=constant(9))


def test_a_dropped_buffer_is_reused_even_from_a_cycle(driver):
    storage = driver.config.storage(uint32, 12_345)
    cycle = [driver.allocate(storage)]
    texture = cycle[0].texture
    other = driver.allocate(storage)
    assert other.texture is not texture
    cycle.append(cycle)
    del cycle
    gc.collect(1)
    assert driver.allocate(storage).texture is texture


def test_the_pool_is_bounded(driver, monkeypatch):
    monkeypatch.setattr(pool, "_MOST_POOLED_TEXTURES", 5)
    buffers = [driver.upload(WORDS[:size], uint32) for size in range(1, 1024, 50)]
    del buffers
    driver.finish()
    assert driver.pool.pooled_textures == 5
    driver.pool.trim(0)
    assert driver.pool.pooled == driver.pool.pooled_textures == 0


def test_the_budget_empties_the_pool_before_it_refuses():
    with open_driver() as driver, flags.override(MEMORY_LIMIT=2**20):
        kept = driver.upload(WORDS, uint32)
        for size in (2**17, 2**17 + 2**15, 2**17 + 2**16):
            driver.allocate(driver.config.storage(uint32, size))
            assert driver.pool.allocated <= driver.budget == 2**20
        with pytest.raises(MemoryError, match=r"1,048,576 bytes.*hold 4,096 and 1,048,576 are"):
            driver.allocate(driver.config.storage(uint32, 2**18))
        np.testing.assert_array_equal(driver.download(kept, uint32, 0, 1024), WORDS)


def test_a_refusal_by_the_driver_is_a_memory_error_and_work_goes_on(fragment):
    too_wide = 2 * fragment.capabilities.max_texture_size
    storage = fragment.config.storage(uint32, 1)._replace(width=too_wide, nbytes=16 * too_wide)
    with pytest.raises(MemoryError, match="the driver refused"):
        fragment.allocate(storage)
    assert fragment.download(fragment.upload(WORDS, uint32), uint32, 5, 1)[0] == 5


def test_after_a_failed_call_no_read_back_succeeds():
    with open_driver() as driver:
        buffer, commands = driver.upload(WORDS, uint32), driver.commands()
        commands.calls.append((driver.context.gl.Viewport, 0, 0, -1, -1))
        with flags.override(DEBUG=0):
            commands.submit()
        for _ in range(2):
            with pytest.raises(DriverError, match="GL_INVALID_VALUE"):
                driver.download(buffer, uint32, 0, 1)


def test_debug_names_the_call_that_failed():
    with open_driver() as driver, flags.override(DEBUG=1):
        commands = driver.commands()
        commands.calls.append((driver.context.gl.Viewport, 0, 0, -1, -1))
        with pytest.raises(DriverError, match="glViewport"):
            commands.submit()


def test_a_reset_is_reported_in_place_of_values():
    with open_driver() as driver:
        buffer, gl = driver.upload(WORDS, uint32), driver.context.gl
        gl.reports_resets, gl.GetGraphicsResetStatus = True, lambda: 0x8255
        with pytest.raises(DriverError, match="context was lost"):
            driver.download(buffer, uint32, 0, 1)


def test_nested_drivers_each_get_their_own_context_back():
    first, second = shared_driver("default"), shared_driver("fragment")
    with first:
        with second:
            with first, first:
                assert current_binding().handle == first.context.binding.handle
            assert current_binding().handle == second.context.binding.handle
        assert current_binding().handle == first.context.binding.handle
    assert current_binding() is None


def test_an_interrupt_while_binding_leaves_the_context_and_the_lock_free(monkeypatch):
    def interrupted(old, new):
        monkeypatch.undo()
        switch(old, new)
        raise KeyboardInterrupt

    driver = shared_driver("default")
    monkeypatch.setattr("glarray._gl.driver.switch", interrupted)
    with pytest.raises(KeyboardInterrupt), driver:
        pass
    assert current_binding() is None
    with pytest.raises(RuntimeError, match="un-acquired"):
        driver.lock.release()


def test_any_thread_may_use_a_driver():
    driver = shared_driver("default")

    def round_trip(value):
        with driver:
            buffer = driver.upload(WORDS + value, uint32)
        with driver:
            return int(driver.download(buffer, uint32, 0, 1)[0])

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(round_trip, range(100))) == list(range(100))


def test_the_config_follows_from_the_capabilities_and_the_flags_alone():
    driver = shared_driver("default")
    assert driver.config == configure(
        driver.capabilities, replace(_flags.device_flags(), PACK=True)
    )
