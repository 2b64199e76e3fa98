"""Scans, sorts and searches on a device that binds and shares little, in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import agree, assert_same, sample, small

import glarray as xp

BINDING_BYTES = 1 << 16


def beyond_a_binding():
    def program(m, x, rows, counts):
        return [
            m.cumulative_sum(x, include_initial=True),
            m.cumulative_sum(rows, axis=0),
            m.sort(x),
            m.argsort(x, stable=True),
            m.argsort(rows, stable=True),
            m.searchsorted(m.sort(x), x[:99], side="right"),
            *m.nonzero(x),
            *m.unique_counts(x),
            m.repeat(x, counts),
            m.bincount(counts),
        ]

    x, counts = small("float32", 40_001, low=-99, high=99), small("int32", 40_001, high=3)
    agree(program, x, x[1:].reshape(80, 500), counts)
    assert_same(xp.argsort(xp.asarray(x), descending=True), np.argsort(-x, stable=True))
    weights = np.ones_like(x)
    agree(lambda m, c, w: [m.bincount(c[::9]), m.bincount(c[::9], w[::9]) > 1400], counts, weights)
    agree(lambda m, c: m.bincount(c[:5000] * 9000), counts)
    agree(lambda m, x, w: m.histogram(x, 3, weights=w)[0], x, weights)


def in_little_shared_memory():
    x = sample("uint64", 70_001)
    agree(lambda m, x: [m.argsort(x), m.sort(x[:2000]), m.cumulative_sum(x)], x)


@pytest.mark.parametrize(
    "check, flag, value",
    [
        (beyond_a_binding, "MAX_BINDING_BYTES", BINDING_BYTES),
        (in_little_shared_memory, "MAX_SHARED_BYTES", 16384),
    ],
)
def test_limits(check, flag, value):
    here = Path(__file__)
    paths = os.pathsep.join([*map(str, here.parents[:3]), *sys.path])
    environment = {**os.environ, f"GLARRAY_{flag}": str(value), "PYTHONPATH": paths}
    code = f"import {here.stem}; {here.stem}.{check.__name__}()"
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
