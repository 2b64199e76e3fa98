import contextlib
import sys

import numpy as np
import pytest
from calls import array_functions, call, valid_arguments
from support import ALL, agree, sample

import glarray as xp

each = pytest.mark.parametrize

VIEWS = {
    "expand_dims": lambda xp, x: xp.expand_dims(x, axis=(0, -2)),
    "squeeze": lambda xp, x: xp.squeeze(x[:, :1, None], axis=1),
    "squeeze all": lambda xp, x: x[:1, :, 2:3].squeeze(),
    "flip": lambda xp, x: xp.flip(x, axis=(0, 2)),
    "moveaxis": lambda xp, x: xp.moveaxis(x, (0, 1), (-1, 0)),
    "permute_dims": lambda xp, x: xp.permute_dims(x, (1, -1, 0)),
    "transpose": lambda xp, x: x.transpose(2, 0, 1).transpose().T.mT,
    "matrix_transpose": lambda xp, x: xp.matrix_transpose(x),
    "reshape": lambda xp, x: xp.reshape(x[:, :, ::2], (-1, 2), copy=False),
    "ravel": lambda xp, x: x.reshape(4, 6).ravel(),
    "unstack": lambda xp, x: xp.unstack(x, axis=1)[2],
    "iteration": lambda xp, x: next(iter(x)),
}
COPIES = {
    "copy": lambda xp, x: x.copy(),
    "flatten": lambda xp, x: x.flatten(),
    "reshape": lambda xp, x: xp.reshape(x, (24,), copy=True),
    "reshape a transpose": lambda xp, x: x.T.reshape((6, 4)),
    "ravel a slice": lambda xp, x: x[0, 0, ::2].ravel(),
    "concat": lambda xp, x: xp.concat([x]),
    "stack": lambda xp, x: xp.stack([x]),
    "roll": lambda xp, x: xp.roll(x, 0),
    "tile": lambda xp, x: xp.tile(x, 1),
    "positive": lambda xp, x: +x,
    "sum": lambda xp, x: xp.sum(x, axis=()),
    "max": lambda xp, x: xp.max(x[None], axis=0),
}


@each("make", [*VIEWS.values(), *COPIES.values()], ids=[*VIEWS, *(f"copy: {n}" for n in COPIES)])
def test_a_write_reaches_what_it_does_in_numpy(make):
    def program(xp, x):
        y = make(xp, x)
        before = y + 1
        y[-1] = 7
        x[0, 1] = 9
        return [x, y, before]

    agree(program, sample("float32", (2, 3, 4)))


def test_views_run_no_kernel():
    x = xp.asarray(sample("float32", (2, 3, 4)))
    with xp.profile() as profile:
        xp.evaluate(*[make(xp, x) for make in VIEWS.values()])
    assert not profile.kernels


@each("dtype", ALL)
def test_moving_elements_of_every_dtype(dtype):
    def program(xp, x):
        return [
            xp.concat([x, x[:, :2], x[:, :0]], axis=1),
            xp.roll(x, 2, axis=1),
            xp.tile(x.T[::-1], (2, 1)),
        ]

    agree(program, sample(dtype, (3, 5)))


def test_joining_rolling_and_tiling():
    def program(xp, x, y):
        return [
            xp.concat([x, y]),
            xp.concat((x, y[0]), axis=None),
            xp.stack([x, y, x], axis=-1),
            xp.stack([x[0, 0], y[0, 0]]),
            xp.roll(x, -4),
            xp.roll(x[0], 10**12 + 1),
            xp.roll(x, (1, -7), axis=(0, 1)),
            xp.roll(x, 1, axis=(1, 1)),
            xp.tile(x, (2, 1, 3)),
            xp.tile(x, 0),
            xp.tile(x[0, 0], 3),
        ]

    agree(program, sample("int16", (3, 5)), sample("float32", (3, 5)))


def test_broadcasts_follow_their_source_and_are_read_only():
    def program(xp, x, y):
        views = [xp.broadcast_to(x, (2, 4, 3)), *xp.broadcast_arrays(x, y)]
        x[0] = 5
        with pytest.raises(ValueError, match="read-only"):
            views[0][0] = 1
        return views

    agree(program, sample("int32", 3), sample("int32", (2, 1)))
    assert xp.broadcast_shapes((3, 1), 4, (2, 1, 1)) == (2, 3, 4)
    assert xp.broadcast_shapes() == ()


def test_empty_and_0_d_arrays():
    def program(xp, empty, scalar):
        return [
            *(f(x) for x in (empty, scalar) for f in (xp.flip, xp.squeeze, lambda x: x.ravel())),
            *(xp.roll(x, 1) for x in (empty, scalar)),
            xp.reshape(empty, (3, -1)),
            xp.reshape(scalar[None], ()),
            xp.concat([empty, empty], axis=1),
        ]

    agree(program, sample("int8", (0, 3)), sample("int8", ()))


def test_sizes():
    x = xp.zeros((2, 3), dtype=xp.int16)
    assert (x.shape, x.ndim, x.size, x.itemsize, x.nbytes, len(x)) == ((2, 3), 2, 6, 2, 12, 2)
    assert sys.getsizeof(xp.zeros(1000, dtype=xp.int16)) - sys.getsizeof(x) == 1988
    np.testing.assert_array_equal([row.shape for row in x], [(3,), (3,)])


def test_a_write_to_a_result_never_reaches_a_scalar_argument():
    written, reached = [], []
    for path, function in array_functions().items():
        scalar = xp.sum(xp.ones(1, dtype=xp.float32))
        with contextlib.suppress(TypeError, ValueError, IndexError):  # not defined for a scalar
            results = call(function, valid_arguments(function, scalar))
            for result in results if isinstance(results, tuple | list) else [results]:
                if isinstance(result, xp.Array) and result is not scalar:
                    result[...] = 0
                    written.append(path)
        if float(scalar) != 1:
            reached.append(path)
    assert not reached and {"glarray.reshape", "glarray.broadcast_arrays"} <= set(written)
