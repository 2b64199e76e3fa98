"""A short run with every bound lowered, so that each cache fills and turns over."""

import functools
import gc
import random

import long_run
from isolation import isolated

import glarray as xp
from glarray._gl import pool
from glarray._graph import families
from glarray._graph.cache import Cache
from glarray._runtime import runner

LRU_CACHE = type(functools.cache(print))


def census():
    for found in gc.get_objects():
        if type(found) is LRU_CACHE and found.cache_parameters()["maxsize"] is not None:
            found.cache_clear()  # it is bounded, but far from full
    return long_run.census()


@isolated
def test_ever_changing_shapes_leave_everything_bounded():
    runner.MAX_PLANS, pool._MOST_POOLED_TEXTURES = 8, 16
    families.MOST_IN_ALL = 16
    xp.asarray(0)  # the device has caches too
    for cache in gc.get_objects():
        if type(cache) is Cache:
            cache.capacity = min(cache.capacity, 128)
    rng = random.Random(0)
    with xp.flags.override(FUSE=False):  # the same few programs serve every shape
        long_run.run(60, rng)
        early = census()
        long_run.run(140, rng)
        late = census()
    assert late["in use"] == 0 and late["textures"] <= 16 and late["plans"] == 8
    programs = late["programs"] - early["programs"]
    assert programs <= 12
    assert late["GL objects"] <= early["GL objects"] + programs + 4
    assert late["python blocks"] < early["python blocks"] + 8000
