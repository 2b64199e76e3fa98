import itertools
import math

import numpy as np
import pytest
from support import REAL_FLOATING, assert_same, sample, small

import glarray as xp
from glarray import nn


def pair(value):
    return (value, value) if isinstance(value, int) else value


def reference_conv2d(x, weight, bias=None, stride=1, padding=0, dilation=1, groups=1):
    stride, dilation = pair(stride), pair(dilation)
    spans = [(n - 1) * gap for n, gap in zip(weight.shape[2:], dilation, strict=True)]
    if padding == "same":
        margins = [(span // 2, span - span // 2) for span in spans]
    else:
        margins = [(side, side) for side in pair(0 if padding == "valid" else padding)]
    x = np.pad(x, [(0, 0), (0, 0), *margins])
    sizes = [(x.shape[2 + k] - spans[k] - 1) // stride[k] + 1 for k in (0, 1)]
    result = np.zeros((len(x), len(weight), *sizes), x.dtype)
    for number, channel, i, j in np.ndindex(weight.shape):
        source = number // (len(weight) // groups) * weight.shape[1] + channel
        taken = x[:, source, i * dilation[0] :: stride[0], j * dilation[1] :: stride[1]]
        result[:, number] += taken[:, : sizes[0], : sizes[1]] * weight[number, channel, i, j]
    return result if bias is None else result + bias[:, None, None]


def windows(size, taps, stride, padding, dilation, ceil_mode):
    """The coordinates that each window of an axis covers."""
    room = (size + 2 * padding - (taps - 1) * dilation - 1) / stride
    starts = [k * stride - padding for k in range((math.ceil if ceil_mode else int)(room) + 1)]
    return [range(start, start + taps * dilation, dilation) for start in starts if start < size]


def reference_pool(combine, x, kernel_size, stride=None, padding=0, dilation=1, ceil_mode=False):
    options = map(pair, (kernel_size, stride or kernel_size, padding, dilation))
    axes = [windows(*axis, ceil_mode) for axis in zip(x.shape[2:], *options, strict=True)]
    result = np.zeros((*x.shape[:2], *map(len, axes)), x.dtype)
    for (i, rows), (j, columns) in itertools.product(*map(enumerate, axes)):
        inside = x[:, :, [y for y in rows if 0 <= y < x.shape[2]]]
        inside = inside[..., [y for y in columns if 0 <= y < x.shape[3]]]
        padded = zip((rows, columns), x.shape[2:], pair(padding), strict=True)
        area = math.prod(sum(y < size + side for y in axis) for axis, size, side in padded)
        result[:, :, i, j] = combine(inside, area)
    return result


def maximum(pixels, _area):
    return pixels.max((2, 3))


CONVOLUTIONS = {
    "plain": ((2, 3, 7, 6), (4, 3, 3, 3), {}),
    "uneven": (
        (2, 3, 9, 8),
        (2, 3, 2, 3),
        {"stride": (2, 3), "padding": (1, 2), "dilation": (3, 1)},
    ),
    "same_even": ((1, 2, 6, 7), (3, 2, 2, 4), {"padding": "same", "dilation": (1, 3)}),
    "depthwise": ((2, 5, 8, 8), (10, 1, 3, 3), {"padding": 1, "groups": 5, "stride": 2}),
    "wide_depthwise": ((1, 2, 6, 7), (2, 1, 5, 3), {"padding": 2, "groups": 2}),
    "groups": ((1, 6, 5, 5), (4, 3, 3, 3), {"groups": 2, "padding": "valid"}),
    "tiled": ((2, 5, 12, 11), (16, 5, 3, 3), {"padding": 1}),
    "tiled_groups": ((2, 8, 21, 19), (18, 4, 3, 2), {"groups": 2, "stride": 2, "dilation": (1, 2)}),
    "pointwise": ((2, 12, 12, 12), (16, 12, 1, 1), {}),
    "only_padding": ((1, 2, 1, 2), (8, 2, 1, 1), {"padding": 3, "stride": 9}),
    "long_sum": ((1, 420, 4, 3), (2, 420, 3, 3), {"padding": (0, 1)}),
}


@pytest.mark.parametrize("case", CONVOLUTIONS)
def test_conv2d(case):
    shape, filters, options = CONVOLUTIONS[case]
    arrays = [small("float32", s, k, -4, 5) for k, s in enumerate([shape, filters, filters[:1]])]
    got = nn.conv2d(*map(xp.asarray, arrays), **options)
    np.testing.assert_array_equal(
        np.asarray(got), reference_conv2d(*arrays, **options), strict=True
    )


@pytest.mark.parametrize("dtype", REAL_FLOATING)
@pytest.mark.parametrize("filters", [2, 16])
def test_conv2d_of_a_view_without_a_batch_axis(dtype, filters):
    image, weight = sample(dtype, (13, 12, 5)), sample("float32", (filters, 5, 3, 3), 1)
    got = nn.conv2d(xp.permute_dims(xp.asarray(image)[::-1], (2, 0, 1)), weight, padding=1)
    want = reference_conv2d(image[::-1].transpose(2, 0, 1)[None].astype(float), weight, padding=1)
    assert_same(got, want[0].astype(dtype), atol=200 * np.finfo(dtype).eps)


@pytest.mark.parametrize("case", ["tiled", "depthwise"])
def test_bias_and_activation_add_no_kernel(case):
    shape, filters, options = CONVOLUTIONS[case]
    x, weight, bias = (xp.asarray(sample("float32", s)) for s in (shape, filters, filters[:1]))
    with xp.profile() as bare:
        plain = np.asarray(nn.conv2d(x, weight, **options))
    with xp.profile() as fused:
        got = nn.leaky_relu(nn.conv2d(x, weight, bias, **options), 0.5)
        xp.evaluate(got)
    assert len(fused.kernels) == len(bare.kernels)
    plain += np.asarray(bias)[:, None, None]
    assert_same(got, np.maximum(plain, plain / 2), atol=1e-5)


def test_conv2d_copies_patches_in_pieces_when_memory_is_short():
    x, weight = small("float32", (2, 8, 48, 48)), small("float32", (8, 8, 3, 3), 1)
    xp.empty_cache()
    with xp.flags.override(MEMORY_LIMIT=xp.memory().allocated + (6 << 20)):
        got = np.asarray(nn.conv2d(xp.asarray(x), weight))
    np.testing.assert_array_equal(got, reference_conv2d(x, weight))


POOLS = {
    "halving": {"kernel_size": 2},
    "overlapping": {"kernel_size": 3, "stride": 2, "padding": 1},
    "ceil": {"kernel_size": (3, 2), "stride": (2, 4), "padding": (1, 0), "ceil_mode": True},
    "ceil_drops_a_window": {"kernel_size": 2, "stride": 3, "padding": 1, "ceil_mode": True},
    "looped": {"kernel_size": (4, 3), "stride": 1, "padding": 1},
    "large": {"kernel_size": 7, "stride": 3, "padding": (3, 1), "ceil_mode": True},
    "global": {"kernel_size": (10, 11)},
}


@pytest.mark.parametrize("case", POOLS)
def test_pooling(case):
    options, x = POOLS[case], sample("float32", (2, 3, 10, 11)) - 1
    x[0, 0, 4, 4] = np.nan
    on_device = xp.asarray(x)
    assert_same(nn.max_pool2d(on_device, **options), reference_pool(maximum, x, **options))
    for extra, combine in [
        ({}, lambda pixels, area: pixels.sum((2, 3)) / area),
        ({"count_include_pad": False}, lambda pixels, _: pixels.mean((2, 3))),
        ({"divisor_override": 50}, lambda pixels, _: pixels.sum((2, 3)) / 50),
    ]:
        got = nn.avg_pool2d(on_device, **options, **extra)
        assert_same(got, reference_pool(combine, x, **options), atol=1e-6)


@pytest.mark.parametrize("dtype", ["int8", "int64", "float64"])
def test_dilated_max_pool2d(dtype):
    x, options = sample(dtype, (1, 2, 9, 9)), {"stride": 1, "padding": 1, "dilation": (2, 3)}
    got = nn.max_pool2d(xp.asarray(x[0]), 2, **options)
    assert_same(got, reference_pool(maximum, x, 2, **options)[0])


@pytest.mark.parametrize("dtype", REAL_FLOATING)
@pytest.mark.parametrize("align_corners", [False, True])
def test_bilinear_resize(dtype, align_corners):
    x = sample(dtype, (2, 2, 5, 9))
    for options, size, steps in [
        ({"size": (12, 4)}, (12, 4), (5 / 12, 9 / 4)),
        ({"size": 1}, (1, 1), (5, 9)),
        ({"scale_factor": (1.5, 0.7)}, (7, 6), (1 / 1.5, 1 / 0.7)),
    ]:
        want = x.astype(float)
        for axis, new, step in zip((2, 3), size, steps, strict=True):
            old = np.arange(x.shape[axis])
            at = (np.arange(new) + 0.5) * step - 0.5
            if align_corners:
                at = np.arange(new) * old[-1] / max(new - 1, 1)
            want = np.apply_along_axis(lambda y, at=at, old=old: np.interp(at, old, y), axis, want)
        got = nn.resize(xp.asarray(x), mode="bilinear", align_corners=align_corners, **options)
        assert_same(got, want.astype(dtype), atol=32 * np.finfo(dtype).eps)


def test_a_bilinear_resize_to_the_same_size_keeps_a_finite_pixel():
    image = xp.asarray([[[1.0, np.inf]]], dtype=xp.float32)
    assert float(xp.nn.resize(image, size=(1, 2), mode="bilinear")[0, 0, 0]) == 1


def test_a_bilinear_resize_leaves_out_a_neighbour_that_has_no_share():
    image = xp.asarray([[[1, 3], [np.inf, np.inf]]], dtype=xp.float32)
    wider = nn.resize(image, size=(2, 3), mode="bilinear", align_corners=True)
    assert wider.tolist() == [[[1, 2, 3], [np.inf] * 3]]


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_nearest_resize(dtype):
    x = sample(dtype, (2, 3, 5))
    assert_same(nn.resize(xp.asarray(x), scale_factor=(2, 2.1)), x.repeat(2, 1).repeat(2, 2))
    assert_same(nn.resize(xp.asarray(x), (5, 2)), x[:, [0, 0, 1, 1, 2]][..., [0, 2]])
    got = nn.resize(xp.asarray(x), (5, 2), mode="nearest-exact")
    assert_same(got, x[:, [0, 0, 1, 2, 2]][..., [1, 3]])


def logistic(x):
    return 1 / (1 + np.exp(-x))


ACTIVATIONS = [
    ("relu", {}, lambda x: np.maximum(x, 0)),
    ("relu6", {}, lambda x: np.clip(x, 0, 6)),
    ("leaky_relu", {}, lambda x: np.maximum(x, x / 100)),
    ("elu", {"alpha": 2}, lambda x: np.where(x > 0, x, 2 * np.expm1(x))),
    (
        "selu",
        {},
        lambda x: np.where(x > 0, x * 1.0507009873554805, np.expm1(x) * 1.7580993408473766),
    ),
    ("gelu", {}, lambda x: x * (1 + np.vectorize(math.erf)(x / 2**0.5)) / 2),
    (
        "gelu",
        {"approximate": "tanh"},
        lambda x: x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2,
    ),
    ("sigmoid", {}, logistic),
    ("logsigmoid", {}, lambda x: -np.log1p(np.exp(-x))),
    ("silu", {}, lambda x: x * logistic(x)),
    ("tanh", {}, np.tanh),
    (
        "softplus",
        {"beta": 2, "threshold": 5},
        lambda x: np.where(x > 2.5, x, np.log1p(np.exp(2 * x)) / 2),
    ),
    ("mish", {}, lambda x: x * np.tanh(np.log1p(np.exp(x)))),
    ("hardtanh", {"max_val": 2}, lambda x: np.clip(x, -1, 2)),
    ("hardsigmoid", {}, lambda x: np.clip(x / 6 + 0.5, 0, 1)),
    ("hardswish", {}, lambda x: x * np.clip(x / 6 + 0.5, 0, 1)),
]


@pytest.mark.parametrize("dtype", REAL_FLOATING)
def test_activations(dtype):
    x = np.array([*sample(dtype, 60) * 3, 0, 200, -200, np.nan], dtype)
    for name, options, reference in ACTIVATIONS:
        got, want = getattr(nn, name)(xp.asarray(x), **options), reference(x.astype(float))
        assert_same(got, want.astype(dtype), 4, 4 * np.finfo(dtype).eps, name)


@pytest.mark.parametrize("dim", [0, -1])
def test_softmax(dim):
    x = sample("float32", (12, 37)) + 1000
    x[1, 2], x[3, 4] = -np.inf, 700
    wide = x.astype(float)
    want = wide - np.logaddexp.reduce(wide, dim, keepdims=True)
    assert_same(nn.log_softmax(xp.asarray(x), dim), want.astype("float32"), 4, 1e-6)
    assert_same(nn.softmax(xp.asarray(x), dim), np.exp(want).astype("float32"), 8, 1e-9)


def standardized(x, axes, eps=1e-5):
    x = x.astype(float)
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + eps)


def test_layer_norm():
    x, weight, bias = (sample("float32", s, k) for k, s in enumerate([(3, 4, 9), (4, 9), (4, 9)]))
    got = nn.layer_norm(xp.asarray(x), (4, 9), weight, bias, eps=0.5)
    assert_same(got, (standardized(x, (1, 2), 0.5) * weight + bias).astype("float32"), atol=2e-6)
    far = small("float32", (3, 16)) + 100_000
    assert_same(nn.layer_norm(xp.asarray(far), 16), standardized(far, 1).astype("float32"), 4)


@pytest.mark.parametrize("shape", [(6, 3), (4, 3, 5, 2)])
def test_batch_norm(shape):
    x, (mean, weight, bias) = sample("float32", shape), sample("float32", (3, 3), 1)
    variance, axes = np.float32([0.5, 1, 2]), (0, *range(2, len(shape)))
    running = xp.asarray(mean), xp.asarray(variance)

    def channels(values):
        return np.expand_dims(values, axes)

    want = (x - channels(mean)) / np.sqrt(channels(variance) + 1e-5) * channels(weight)
    assert_same(nn.batch_norm(x, *running, weight, bias), want + channels(bias), atol=2e-6)
    assert_same(running[0], mean)
    want = standardized(x, axes).astype("float32")
    assert_same(nn.batch_norm(x, None, None, training=True), want, atol=2e-6)
    assert_same(nn.batch_norm(x, *running, training=True, momentum=0.25), want, atol=2e-6)
    assert_same(running[0], 0.75 * mean + 0.25 * x.mean(axes), atol=1e-6)
    assert_same(running[1], 0.75 * variance + 0.25 * x.var(axes, ddof=1), atol=1e-6)


def ones(*shape):
    return xp.ones(shape, dtype=xp.float32)


def test_empty_arrays():
    none = ones(0, 2, 8, 8)
    assert nn.conv2d(none, ones(4, 2, 3, 3), ones(4)).shape == (0, 4, 6, 6)
    assert nn.max_pool2d(none, 2).shape == (0, 2, 4, 4)
    assert nn.avg_pool2d(none, 7, padding=1).shape == (0, 2, 1, 1)
    assert nn.resize(none, 3, mode="bilinear").shape == (0, 2, 3, 3)
    assert nn.softmax(none, 0).shape == nn.layer_norm(none, 8).shape == none.shape
    assert_same(nn.conv2d(ones(0, 1, 1), ones(2, 0, 1, 1), ones(2)), np.ones((2, 1, 1), "float32"))
    assert_same(nn.softmax(ones(), -1), np.float32(1))


@pytest.mark.parametrize(
    "error, message, call",
    [
        (ValueError, "takes 3 channels", lambda x: nn.conv2d(x, ones(4, 3, 1, 1))),
        (ValueError, "weight must have shape", lambda x: nn.conv2d(x, ones(3, 3))),
        (ValueError, "input must have shape", lambda x: nn.conv2d(x[0, 0], ones(1, 1, 1, 1))),
        (ValueError, "bias must have shape", lambda x: nn.conv2d(x, ones(4, 2, 1, 1), ones(1))),
        (ValueError, "groups", lambda x: nn.conv2d(x, ones(3, 1, 1, 1), groups=2)),
        (ValueError, "spans 5 pixels", lambda x: nn.conv2d(x, ones(1, 2, 3, 3), dilation=2)),
        (ValueError, "stride", lambda x: nn.conv2d(x, ones(1, 2, 1, 1), stride=0)),
        (ValueError, "'same'", lambda x: nn.conv2d(x, ones(1, 2, 1, 1), None, 2, "same")),
        (TypeError, "int32", lambda x: nn.conv2d(xp.astype(x, xp.int32), ones(1, 2, 1, 1))),
        (ValueError, "half of kernel_size", lambda x: nn.max_pool2d(x, 2, padding=2)),
        (TypeError, "kernel_size", lambda x: nn.avg_pool2d(x, 2.0)),
        (ValueError, "divisor_override", lambda x: nn.avg_pool2d(x, 2, divisor_override=0)),
        (ValueError, "either size or", lambda x: nn.resize(x, 2, 2.0)),
        (ValueError, "scale_factor", lambda x: nn.resize(x, scale_factor=0.1)),
        (ValueError, "scale_factor", lambda x: nn.resize(x, scale_factor=(1, 2, 3))),
        (ValueError, "mode", lambda x: nn.resize(x, 2, mode="cubic")),
        (ValueError, "align_corners", lambda x: nn.resize(x, 2, align_corners=True)),
        (ValueError, "normalized_shape", lambda x: nn.layer_norm(x, 2)),
        (ValueError, "running_mean", lambda x: nn.batch_norm(x, None, None)),
        (ValueError, "one value", lambda x: nn.batch_norm(x[..., 0, 0], None, None, training=True)),
        (TypeError, "in place", lambda x: nn.batch_norm(x, [0, 0], [1, 1], training=True)),
        (IndexError, "softmax", lambda x: nn.softmax(x, 4)),
        (ValueError, "approximate", lambda x: nn.gelu(x, "fast")),
        (TypeError, "negative_slope", lambda x: nn.leaky_relu(x, "0.1")),
    ],
)
def test_bad_arguments_raise_at_the_call(error, message, call):
    with pytest.raises(error, match=message):
        call(ones(1, 2, 4, 4))
