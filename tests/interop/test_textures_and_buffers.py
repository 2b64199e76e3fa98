import application
import numpy as np
import pytest
from application import buffer_bytes, new_buffer, new_texture, rgba8_of
from OpenGL import GL
from support import assert_same, sample

import glarray as xp
from glarray import interop

SETUPS = [
    "share-compute-gl",
    "adopt-compute-gl",
    "share-fragment-gl",
    "adopt-fragment-gl",
    "share-compute-gles",
    "adopt-fragment-gles",
]


@pytest.fixture(scope="module", params=SETUPS, autouse=True)
def connection(request):
    mode, pipeline, api = request.param.split("-")
    with application.context(api), application.connect(mode, pipeline) as opened:
        assert opened.device.config.pipeline == pipeline
        yield opened


@pytest.fixture(autouse=True)
def no_error_is_left():
    yield
    assert GL.glGetError() == GL.GL_NO_ERROR


def test_buffers_hold_the_bytes_of_numpy(connection):
    for dtype in ["bool", "int8", "uint16", "float32", "int64", "complex128"]:
        data = sample(dtype, (7, 3))
        assert_same(interop.from_buffer(new_buffer(data), dtype, (-1, 3)), data)
        assert buffer_bytes(interop.to_buffer(xp.asarray(data).T)) == data.T.tobytes()


def test_a_write_to_a_buffer_changes_only_its_range():
    data = sample("uint8", 40)
    name = new_buffer(data)
    assert interop.to_buffer(xp.arange(5, dtype=xp.uint8), name, offset=3) is name
    data[3:8] = range(5)
    assert buffer_bytes(name) == data.tobytes()
    assert_same(interop.from_buffer(name, xp.uint16, 3, offset=1), data[1:7].view("uint16"))
    assert_same(interop.from_buffer(name, xp.bool), data != 0)
    assert interop.from_buffer(name, xp.float32, offset=40).shape == (0,)
    assert GL.glIsBuffer(interop.to_buffer(xp.zeros(0, dtype=xp.int32)))


def test_an_array_keeps_the_values_of_the_moment_and_its_own_writes():
    data = sample("float32", 30_000)
    name = new_buffer(data)
    x = interop.from_buffer(name, xp.float32)
    pending = x * 2
    x[:5] = 7
    xp.evaluate(x)
    assert buffer_bytes(name) == data.tobytes()
    later = interop.from_buffer(name, xp.float32) + 1
    interop.to_buffer(x, name)
    assert buffer_bytes(name) == np.asarray(x).tobytes()
    GL.glDeleteBuffers(1, [name])
    assert_same(pending, data * 2)
    assert_same(later, data + 1)


@pytest.mark.parametrize(
    "format, channels, kind",
    [
        ("r8", 1, "uint8"),
        ("rgb8", 3, "uint8"),
        ("srgb8_alpha8", 4, "uint8"),
        ("rg16f", 2, "float32"),
        ("rgba32f", 4, "float32"),
        ("r16i", 1, "int16"),
        ("rg32ui", 2, "uint32"),
    ],
)
def test_textures_of_each_kind_go_both_ways(format, channels, kind):
    first, second = (sample(kind, (5, 7, channels), seed) for seed in (0, 1))
    if format.endswith("16f"):
        first, second = (x.astype("float16").astype(kind) for x in (first, second))
    name = new_texture(format, first)
    before = interop.from_texture(name, normalize=False)
    assert interop.to_texture(xp.asarray(second), name) is name
    assert_same(before, first)
    assert_same(interop.from_texture(name, normalize=False), second)


def test_formats_that_only_desktop_opengl_reads(connection):
    depth, wide = np.abs(sample("float32", (3, 4, 1))) / 8, sample("uint16", (3, 4, 2))
    name = new_texture("depth_component32f", depth)
    if connection.device.config.es:
        with pytest.raises(ValueError, match="cannot read the format"):
            interop.from_texture(name)
    else:
        assert_same(interop.from_texture(name), depth)
        assert_same(interop.from_texture(new_texture("rg16", wide)), wide / np.float32(65535), 1)


def test_channels_are_chosen_and_normalized():
    pixels = sample("uint8", (3, 5, 4))
    name = new_texture("rgba", pixels)
    assert_same(interop.from_texture(name), pixels / np.float32(255), ulps=1)
    for channels, picked in {"g": [1], "bgr": [2, 1, 0], "bgra": [2, 1, 0, 3]}.items():
        got = interop.from_texture(name, channels=channels, normalize=False)
        assert_same(got, pixels[..., picked])


def test_floats_are_clipped_and_rounded_and_alpha_is_opaque():
    x = xp.asarray([[[0, 1, 0.25], [-3, 7, np.nan], [0.999, 0.001, 0.6]]], dtype=xp.float32)
    want = [[[0, 255, 64, 255], [0, 255, 0, 255], [255, 0, 153, 255]]]
    np.testing.assert_array_equal(rgba8_of(interop.to_texture(x, format="rgba8"), 1, 3), want)


def test_a_new_texture_takes_its_format_from_the_array_and_is_complete():
    for kind, shape, internal, filtering in [
        ("uint8", (2, 3, 4), GL.GL_RGBA8, GL.GL_LINEAR),
        ("int32", (2, 3), GL.GL_R32I, GL.GL_NEAREST),
        ("float32", (3, 2, 2), GL.GL_RG32F, GL.GL_LINEAR),
    ]:
        pixels = sample(kind, shape)
        name = interop.to_texture(xp.asarray(pixels))
        GL.glBindTexture(GL.GL_TEXTURE_2D, name)
        level = GL.glGetTexLevelParameteriv(GL.GL_TEXTURE_2D, 0, GL.GL_TEXTURE_INTERNAL_FORMAT)
        assert level == internal
        assert GL.glGetTexParameteriv(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER) == filtering
        assert_same(interop.from_texture(name, normalize=False), np.atleast_3d(pixels))


def test_each_side_sees_the_others_latest_frame_with_no_trip_through_the_host():
    source, target = (new_texture("rgba8", np.zeros((512, 512, 4), "uint8")) for _ in range(2))
    for level in (10, 90, 200):
        application.attach(source)
        GL.glClearColor(*[level / 255] * 4)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        with xp.profile() as report:
            interop.to_texture(1 - interop.from_texture(source), target)
        assert report.kernels and report.upload_ms == report.download_ms == 0
        assert (rgba8_of(target, 512, 512) == 255 - level).all()


def test_mistakes_raise_and_harm_nothing():
    x = xp.ones((2, 3, 4), dtype=xp.float32)
    texture, buffer = new_texture("rg8", sample("uint8", (2, 3, 2))), interop.to_buffer(x)
    cube, blank = GL.glGenTextures(2)
    GL.glBindTexture(GL.GL_TEXTURE_CUBE_MAP, cube)
    GL.glBindTexture(GL.GL_TEXTURE_2D, blank)
    mapped = new_buffer(np.zeros(100, "uint8"))
    GL.glMapBufferRange(GL.GL_ARRAY_BUFFER, 0, 100, GL.GL_MAP_READ_BIT)
    wide = xp.zeros((1, 100_000), dtype=xp.float32)
    for error, message, call in [
        (ValueError, "not a texture", lambda: interop.from_texture(999_999)),
        (ValueError, "not a plain 2-D", lambda: interop.from_texture(cube)),
        (ValueError, "at level 0", lambda: interop.from_texture(blank)),
        (
            ValueError,
            "letters from the texture's 'rg'",
            lambda: interop.from_texture(texture, channels="b"),
        ),
        (TypeError, "OpenGL name", lambda: interop.from_texture("1")),
        (ValueError, "got 0", lambda: interop.to_texture(x, 0)),
        (ValueError, r"\(2, 3, 2\), but x", lambda: interop.to_texture(x, texture)),
        (ValueError, "x must have shape", lambda: interop.to_texture(x[0, 0])),
        (ValueError, "format must be", lambda: interop.to_texture(x, format="rgba7")),
        (ValueError, "out has its own", lambda: interop.to_texture(x, texture, format="rg8")),
        (ValueError, "longest side", lambda: interop.to_texture(wide)),
        (TypeError, "takes int32", lambda: interop.to_texture(x, format="rgba32i")),
        (
            TypeError,
            "takes uint8 or floats",
            lambda: interop.to_texture(np.int16([[1]]), format="r8"),
        ),
        (ValueError, "not a buffer", lambda: interop.to_buffer(x, 999_999)),
        (ValueError, "takes 96 bytes", lambda: interop.to_buffer(x, buffer, offset=4)),
        (ValueError, "offset -4", lambda: interop.to_buffer(x, buffer, offset=-4)),
        (ValueError, "mapped", lambda: interop.to_buffer(x, mapped)),
        (ValueError, "do not make", lambda: interop.from_buffer(buffer, xp.float32, (-1, 5))),
        (ValueError, "do not make", lambda: interop.from_buffer(buffer, xp.float32, 25)),
        (ValueError, "one -1", lambda: interop.from_buffer(buffer, xp.float32, (-1, -1))),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert_same(
        interop.from_buffer(buffer, xp.float32, x.shape) + x, np.full(x.shape, 2, "float32")
    )
