"""CHECK_NUMERICS and CPU_FORWARD."""

import operator

import numpy as np
import pytest
from support import ALL, agree, assert_same, small, special

import glarray as xp
from glarray._runtime.forwarding import MOST_ELEMENTS

INF, NAN = float("inf"), float("nan")


def floats(*values):
    return xp.asarray(values, dtype=xp.float32)


@pytest.fixture
def checking():
    with xp.flags.override(CHECK_NUMERICS=True):
        yield


@pytest.fixture
def forwarding():
    xp.empty_cache()
    with xp.flags.override(CPU_FORWARD=True), xp.profile() as profile:
        yield profile


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: xp.sqrt(floats(1, -1)), r"sqrt: the float32 result of shape \(2,\) has a NaN"),
        (lambda: 1 / floats(1, 0), "divide: .* an infinity"),
        (lambda: floats(1, 3e38) * 2, "multiply: .* an infinity"),
        (lambda: floats(1, -1) ** 0.5, "pow: .* a NaN"),
        (lambda: floats(1, INF) - INF, "subtract: .* a NaN"),
        (lambda: floats(3e38, 3e38).sum(), "sum: .* an infinity"),
        (lambda: xp.add(floats(3e38), 3e38), "add: .* an infinity"),
        (lambda: np.sqrt(floats(1, -1)), "sqrt: .* a NaN"),
        (lambda: xp.linalg.vector_norm(floats(3e38, 3e38), ord=1), "vector_norm: .* an infinity"),
        (lambda: xp.mean(floats()), "mean: .* a NaN"),
    ],
)
def test_the_call_that_makes_a_nan_or_infinity_raises(checking, call, message):
    with pytest.raises(FloatingPointError, match=f"^{message}"):
        call()


def test_an_update_that_raises_leaves_its_array_alone(checking):
    x = floats(1, 2)
    with pytest.raises(FloatingPointError, match="divide"):
        x /= 0
    assert_same(x, np.float32([1, 2]))


@pytest.mark.parametrize("dtype", ["float64"])
@pytest.mark.parametrize("write", [operator.iadd, lambda x, y: operator.setitem(x, ..., y)])
def test_a_write_that_overflows_raises(checking, dtype, write):
    with pytest.raises(FloatingPointError, match="an infinity"):
        write(floats(1, 2), xp.asarray([1, 1e300], dtype=dtype))


def test_values_that_were_given_or_are_only_intermediate_pass(checking):
    x = floats(1, 0)
    assert_same(floats(NAN, INF) * 2, np.float32([NAN, INF]))
    assert_same(xp.where(x > 0, x, -INF), np.float32([1, -INF]))
    assert_same(x + np.float32([NAN, 0]), np.float32([NAN, 0]))
    assert_same(xp.concat([x, xp.full(1, INF, dtype=xp.float32)]), np.float32([1, 0, INF]))
    assert_same(xp.max(x), np.float32(1))


def test_nothing_is_checked_or_forwarded_by_default():
    with xp.profile() as profile:
        assert_same(1 / floats(1, 0), np.float32([1, INF]))
    assert profile.kernels


@pytest.mark.parametrize("dtype", ALL)
def test_tiny_work_on_host_data_launches_nothing(forwarding, dtype):
    def program(m, x, y):
        mixed = x[1:, ::-1] * y[2:5] + x.T[:, 0]
        picked = m.where(mixed == 0, mixed, y[:3])
        return [picked, m.sum(mixed, axis=0), m.any(x, axis=1), m.astype(x, "complex64") / 2]

    agree(program, small(dtype, (4, 3)), small(dtype, 5, seed=1))
    assert not forwarding.kernels


@pytest.mark.parametrize(
    "name", ["divide", "floor_divide", "remainder", "maximum", "copysign", "less", "logaddexp"]
)
def test_special_values_are_forwarded_without_warnings(forwarding, name):
    values = special("float32")
    with np.errstate(all="raise"):
        agree(lambda m, x: getattr(m, name)(x[:, None], x), values)
    assert not forwarding.kernels


def test_a_loop_of_scalar_reads_stays_on_the_host(forwarding):
    x = xp.arange(4, dtype=xp.float32)
    for step in range(1, 300):
        x = x + 1
        assert float(xp.max(x**2)) == (3 + step) ** 2
    assert not forwarding.kernels and not forwarding.upload_ms


def test_large_work_writes_and_what_follows_them_go_to_the_device(forwarding):
    def program(m, tiny, large):
        doubled = tiny * 2
        result = large + m.sum(doubled, dtype=large.dtype)
        doubled[1:] = tiny[:-1]
        return [result, doubled + 1]

    agree(program, small("int32", 4), small("int32", MOST_ELEMENTS + 1))
    assert forwarding.kernels
    assert all("multiply" not in kernel.ops for kernel in forwarding.kernels)


def test_where_numpy_would_differ_the_device_answers():
    def results():
        return [xp.astype(floats(NAN, 1e20, -1e20), xp.int32).tolist()]

    on_device = results()
    with xp.flags.override(CPU_FORWARD=True):
        assert results() == on_device


def test_a_write_through_out_or_at_is_checked(checking):
    x = floats(-1, 1e38)
    for write in (lambda: xp.sqrt(x, out=x), lambda: xp.multiply.at(x, [1, 1], 10.0)):
        with pytest.raises(FloatingPointError):
            write()
        assert_same(x, np.float32([-1, 1e38]))
    xp.multiply.at(x, [0, 0], 2.0)
    assert float(x[0]) == -4
