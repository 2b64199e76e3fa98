"""The shaders that only a discrete GPU is given, generated for one and checked without it."""

import dataclasses
import shutil

import numpy as np
import pytest
from gl_support import open_driver
from glsl_validator import errors_in

import glarray as xp
from glarray._gl.programs import ShaderSource
from glarray._runtime import canary

IDLE = ShaderSource("#version 430\nlayout(local_size_x = 1) in;\nvoid main() {}")


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslang-tools")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_kernels_with_subgroups_and_storage_blocks_are_valid_glsl(dtype, monkeypatch):
    driver, sources = open_driver(PIPELINE="compute", TEXEL_READS=False), []
    driver.config = dataclasses.replace(
        driver.config,
        software=False,
        family="nvidia",
        subgroup_size=32,
        ieee_divide_sqrt=False,
        fused_fma_f32=True,
        fused_fma_f64=True,
    )
    programs = driver.programs

    def record(wanted):
        sources.extend(wanted)
        return programs([IDLE] * len(wanted))

    monkeypatch.setattr(driver, "programs", record)
    x = xp.asarray(np.ones((256, 512), dtype), device=xp.Device(driver))
    flat = xp.reshape(x, (-1,))
    monkeypatch.setattr(canary, "require_sound", lambda _: None)  # this fma is not really fused
    xp.evaluate(
        xp.exp(x) / xp.sum(xp.sqrt(x), axis=1, keepdims=True),
        xp.argmax(x, axis=0),
        xp.tanh(x @ x.T),
        xp.cumulative_sum(flat),
        xp.cumulative_sum(x, axis=0),
        xp.sort(flat),
        xp.argsort(x),
        xp.fft.rfft(x),
    )
    assert any("subgroupShuffle" in source.compute for source in sources)
    assert not errors_in(sources)


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslang-tools")
def test_the_validator_shows_the_line_that_a_dialect_forbids():
    body = "highp float x = 1;\nvoid main() {}"
    assert not errors_in([ShaderSource(vertex=f"#version 330\n{body}")])
    assert "highp float x = 1;" in errors_in([ShaderSource(vertex=f"#version 300 es\n{body}")])
