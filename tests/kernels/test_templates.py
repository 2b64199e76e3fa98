"""Mistakes in filling a kernel's source or its uniforms are errors, not wrong numbers."""

import math

import pytest

import glarray as xp
from glarray._kernels.primitive import Primitive, Routine
from glarray._kernels.shader import Shader

SCALE = Primitive("scale", "$T element($T a) { return a * $factor + $offset; }")


def test_a_placeholder_that_nothing_fills_is_named():
    routine = Routine(SCALE, ("factor", "ofset"), (("T", xp.float32),), 0)
    with pytest.raises(ValueError, match=r"scale: its GLSL uses \$offset, .* factor, ofset, T"):
        routine.fill({"factor": "u0_"})


def test_equal_keys_share_a_uniform():
    shader = Shader(xp.texture_config(), [])
    assert shader.integer("rows", 3) == shader.integer("rows", 3) != shader.integer("columns", 3)
    first, second = (shader.constant("start", math.nan, xp.float32) for _ in range(2))
    assert first == second


@pytest.mark.parametrize("value, dtype", [(1, xp.int32), (0, xp.uint32), (-0.0, xp.float32)])
def test_a_key_cannot_have_two_values(value, dtype):
    shader = Shader(xp.texture_config(), [])
    shader.integer("rows", 0)
    with pytest.raises(AssertionError, match="the uniform 'rows' is both"):
        shader.constant("rows", value, dtype)
    with pytest.raises(AssertionError, match="the uniform 'rows' is both"):
        shader.integer("rows", 4)
