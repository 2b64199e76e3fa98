"""Keeps tests out of the user's kernel cache, and leaves out what only native doubles do."""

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


def pytest_collection_modifyitems(config, items):
    def needs_them(item):
        marked = item.get_closest_marker("native_doubles") and hasattr(item, "callspec")
        return marked and item.callspec.params.get("dtype") in ("float64", "complex128")

    if any(map(needs_them, items)) and xp.texture_config().float64 != "native":
        config.hook.pytest_deselected(items=list(filter(needs_them, items)))
        items[:] = [item for item in items if not needs_them(item)]
