"""Runs a function through the public API, on NumPy arguments."""

import functools

import numpy as np

import glarray as xp
from glarray._runtime.device import default_device


def compute(name, *arguments):
    namespace = xp.special if name in xp.special.__all__ else xp
    return np.asarray(getattr(namespace, name)(*map(xp.asarray, arguments)))


@functools.cache
def flushes(dtype):
    """Whether arithmetic in ``dtype`` may lose subnormals here.

    Doubles may only in a software driver's fragment shaders, which run with the CPU set to flush.
    """
    info, config = np.finfo(dtype), default_device().config
    if info.bits == 64 and not (config.software and config.pipeline == "fragment"):
        return False
    tiny = np.array([info.smallest_subnormal])
    return not compute("add", tiny, tiny).any()
