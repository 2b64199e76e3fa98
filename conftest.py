"""Keeps tests out of the user's kernel cache."""

import os
from pathlib import Path

import pytest

import glarray as xp

CACHE = Path(__file__).parent / ".pytest_cache" / "programs"
CACHE.mkdir(parents=True, exist_ok=True)  # or Mesa keeps no machine code, and each process compiles
os.environ["XDG_CACHE_HOME"] = str(CACHE)
os.environ.pop("GLARRAY_CACHE_DIR", None)


@pytest.fixture(params=[True, False], ids=["tuned", "portable"])
def form(request):
    with xp.flags.override(TUNED=request.param):
        yield
