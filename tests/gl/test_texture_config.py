"""TextureConfig on devices that are not present."""

from dataclasses import replace

import pytest
from described_devices import BOARD, H100, LLVMPIPE, MAC, OLD_LAPTOP, PHONE, RASPBERRY_PI, config_of

from glarray import _dtypes as dtypes
from glarray._errors import DriverError
from glarray._gl.capabilities import ComputeLimits


@pytest.mark.parametrize(
    "device, pipeline, glsl, doubles, shader5, texel_reads, binding_bytes",
    [
        (H100, "compute", 460, True, True, False, 2**31 - 256),
        (LLVMPIPE, "compute", 450, True, True, True, 2**27),
        (MAC, "fragment", 410, True, True, False, 2**32),
        (OLD_LAPTOP, "fragment", 330, False, False, False, 2**30),
        (PHONE, "compute", 320, False, True, True, 2**27),
        (BOARD, "fragment", 300, False, False, False, 2**28),
        (RASPBERRY_PI, "compute", 310, False, False, False, 2**27),
    ],
    ids=lambda value: getattr(value, "renderer", None),
)
def test_each_device(device, pipeline, glsl, doubles, shader5, texel_reads, binding_bytes):
    config = config_of(device)
    assert (config.pipeline, config.glsl_version) == (pipeline, glsl)
    assert (config.float64 == "native", config.gpu_shader5) == (doubles, shader5)
    assert (config.texel_reads, config.max_binding_bytes) == (texel_reads, binding_bytes)
    assert config.doubles and config.dtypes == dtypes.ALL
    assert config.default_float is (dtypes.float64 if doubles else dtypes.float32)
    assert config.default_int is (dtypes.int64 if doubles else dtypes.int32)
    assert config.software == config.ieee_divide_sqrt == (device is LLVMPIPE)


@pytest.mark.parametrize(
    "flag, field",
    [
        ("MAX_BINDING_BYTES", "max_binding_bytes"),
        ("MAX_SHARED_BYTES", "shared_bytes"),
        ("MAX_TEXTURE_SIZE", "max_texture_size"),
        ("MAX_TEXTURES_IN_SHADER", "max_textures"),
        ("MAX_WORK_GROUPS", "max_work_groups"),
    ],
)
def test_a_flag_lowers_a_limit_and_never_raises_it(flag, field):
    detected = getattr(config_of(LLVMPIPE), field)
    lower = (detected + 1) // 2
    assert getattr(config_of(LLVMPIPE, **{flag: lower}), field) == lower
    assert getattr(config_of(LLVMPIPE, **{flag: 2 * detected}), field) == detected


def test_hiding_all_extensions_leaves_core_features():
    config = config_of(H100, DISABLE_EXTENSIONS=frozenset({"all"}))
    assert config == replace(config_of(H100), subgroup_size=0) != config_of(H100)


@pytest.mark.parametrize(
    "extension, field",
    [
        ("GL_ARB_buffer_storage", "staged_transfers"),
        ("GL_ARB_compute_shader", "max_blocks"),
        ("GL_ARB_gpu_shader5", "fused_fma_f32"),
        ("GL_ARB_gpu_shader_fp64", "fused_fma_f64"),
        ("GL_ARB_multi_bind", "multi_bind"),
        ("GL_KHR_shader_subgroup", "subgroup_size"),
    ],
)
def test_hiding_an_extension_by_name_hides_its_feature(extension, field):
    assert getattr(config_of(H100), field)
    assert not getattr(config_of(H100, DISABLE_EXTENSIONS=frozenset({extension})), field)


def test_texel_reads_never_shrink_a_binding_unasked():
    short = replace(LLVMPIPE, compute=ComputeLimits(block_bytes=2**30, buffer_texels=2**16))
    assert (config_of(short).texel_reads, config_of(short).max_binding_bytes) == (False, 2**30)
    assert config_of(short, TEXEL_READS=True).max_binding_bytes == 2**20


def test_es_31_has_no_buffer_textures_and_keeps_its_fragment_pipeline():
    assert not config_of(RASPBERRY_PI, TEXEL_READS=True).texel_reads
    fragment = config_of(RASPBERRY_PI, PIPELINE="fragment")
    assert (fragment.pipeline, fragment.glsl_version) == ("fragment", 300)


def test_emulated_doubles_exist_but_are_no_default():
    for device in (replace(MAC, renderer="Apple M2"), replace(H100, emulates_float64=True)):
        config = config_of(device)
        assert (config.float64, config.doubles, len(config.dtypes)) == ("emulated", True, 13)
        assert (config.default_float, config.default_int) == (dtypes.float32, dtypes.int64)
        assert config_of(device, DEFAULT_FLOAT="float64").default_float is dtypes.float64
        assert config_of(replace(device, computes_float64=False)).default_int is dtypes.int32
    assert [config_of(each).float64 for each in (H100, PHONE)] == ["native", "emulated"]
    assert config_of(H100, EMULATE_FLOAT64=True).float64 == "emulated"
    asked = config_of(PHONE, DEFAULT_FLOAT="float64")
    assert (asked.default_float, asked.default_int) == (dtypes.float64, dtypes.int64)


def test_only_the_fragment_pipeline_takes_tiny_inputs_as_uniforms():
    assert [config_of(each).max_uniform_elements for each in (H100, MAC)] == [0, 4]
    assert [config_of(MAC, MAX_UNIFORM_ELEMENTS=n).max_uniform_elements for n in (1, 9)] == [1, 4]


def test_asking_for_what_the_device_lacks_names_it():
    with pytest.raises(DriverError, match=r"5500M OpenGL Engine \(version 4.1\)"):
        config_of(MAC, PIPELINE="compute")


def test_float32_may_be_the_default_beside_doubles():
    config = config_of(H100, DEFAULT_FLOAT="float32")
    assert config.default_float is dtypes.float32 and dtypes.float64 in config.dtypes


def test_floats_are_kept_as_bits_unless_they_can_be_rendered():
    assert config_of(BOARD).storage(dtypes.float32, 9).sampler == "sampler2D"
    for config in (
        config_of(replace(BOARD, renders_float32=False)),
        config_of(BOARD, DISABLE_EXTENSIONS=frozenset({"all"})),
        config_of(MAC, RENDER_FLOAT=False),
    ):
        assert config.storage(dtypes.float32, 9) == config.storage(dtypes.uint32, 9)


def test_floats_are_read_directly_only_where_that_works():
    reader = replace(MAC, reads_float32=True)
    assert config_of(reader).download_float
    assert not config_of(MAC).download_float
    assert not config_of(reader, DOWNLOAD_FLOAT=False).download_float


def test_only_a_flag_chooses_half_floats():
    half = config_of(H100, FORCE_F16=True)
    assert (half.pipeline, half.float_precision, half.float_epsilon) == ("fragment", 16, 2**-10)
    assert half.storage(dtypes.float32, 64).nbytes == 128
    assert half.storage(dtypes.int32, 64).nbytes == 256
    only_halves = replace(BOARD, extensions=frozenset({"GL_EXT_color_buffer_half_float"}))
    assert config_of(only_halves).float_precision == 32
    assert config_of(only_halves, FORCE_F16=True).float_channel == "16F"
    with pytest.raises(DriverError, match="cannot draw to half-float"):
        config_of(replace(BOARD, extensions=frozenset()), FORCE_F16=True)
    with pytest.raises(DriverError, match="fragment pipeline"):
        config_of(H100, FORCE_F16=True, PIPELINE="compute")


SIZES = [0, 1, 5, 255, 257, 4097, 70_001, 2_000_000, 16_777_259]


def test_buffers_waste_at_most_an_eighth():
    for size in [*SIZES, 2**33 + 1]:
        nbytes = config_of(H100).storage(dtypes.uint8, size).nbytes
        assert nbytes % 256 == 0 and max(size, 256) <= nbytes <= size * 9 // 8 + 288


def test_textures_are_squarish_and_dense():
    for dtype in dtypes.ALL:
        for size in SIZES:
            storage = config_of(MAC).storage(dtype, size)
            assert storage.lanes == {8: 2, 16: 1}.get(dtype.itemsize, 4)
            assert storage.width.bit_count() == 1
            assert storage.height <= storage.width <= 4 * storage.height
            assert storage.width * storage.height * storage.lanes >= size
            assert storage.nbytes == storage.width * storage.height * storage.lanes * dtype.itemsize


@pytest.mark.parametrize(
    "name, packed, unpacked",
    [
        ("bool", "RGBA8UI", "R8UI"),
        ("int16", "RGBA16UI", "R16UI"),
        ("uint32", "RGBA32UI", "R32UI"),
        ("float32", "RGBA32F", "R32F"),
        ("complex64", "RGBA32UI", "RG32UI"),
        ("complex128", "RGBA32UI", "RGBA32UI"),
    ],
)
def test_formats_with_and_without_packing(name, packed, unpacked):
    dtype = dtypes.BY_NAME[name]
    assert config_of(MAC).storage(dtype, 64).format == packed
    single = config_of(MAC, PACK=False).storage(dtype, 64)
    assert (single.format, single.lanes, single.nbytes) == (unpacked, 1, 64 * dtype.itemsize)


@pytest.mark.parametrize("side, most", [(2048, 2048 * 2048 * 4), (3000, 2048 * 3000 * 4)])
def test_an_array_past_the_texture_size_names_the_limit(side, most):
    config = config_of(MAC, MAX_TEXTURE_SIZE=side)
    assert config.storage(dtypes.float32, most)[1:3] == (2048, side)
    with pytest.raises(MemoryError, match=f"MAX_TEXTURE_SIZE={side}"):
        config.storage(dtypes.float32, most + 1)
