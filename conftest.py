"""Keeps tests out of the user's kernel cache, and leaves out dtypes that the device lacks."""

import os
from pathlib import Path

import numpy as np
import pytest

import glarray as xp
from glarray import _dtypes
from glarray._gl.registry import default_driver

CACHE = Path(__file__).parent / ".pytest_cache" / "programs"
CACHE.mkdir(parents=True, exist_ok=True)  # or Mesa keeps no machine code, and each process compiles
os.environ["XDG_CACHE_HOME"] = str(CACHE)
os.environ.pop("GLARRAY_CACHE_DIR", None)

DOUBLES = {dtype.name for dtype in _dtypes.NEEDS_DOUBLES}


@pytest.fixture(params=[True, False], ids=["tuned", "portable"])
def form(request):
    with xp.flags.override(TUNED=request.param):
        yield


def needs_doubles(item):
    dtype = item.callspec.params.get("dtype") if hasattr(item, "callspec") else None
    if isinstance(dtype, type) and issubclass(dtype, np.generic):
        dtype = dtype.__name__
    return str(dtype) in DOUBLES


def pytest_collection_modifyitems(config, items):
    lacking = [item for item in items if needs_doubles(item)]
    if lacking and not default_driver().config.doubles:
        config.hook.pytest_deselected(items=lacking)
        items[:] = [item for item in items if not needs_doubles(item)]
