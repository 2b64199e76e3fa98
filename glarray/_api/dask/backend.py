"""Registers arrays as Dask chunks, and "glarray" as a backend of ``dask.array``."""

from __future__ import annotations

from functools import partial
from math import prod
from typing import Any

import dask.array as da
import numpy as np
from dask.array import dispatch
from dask.array.backends import ArrayBackendEntrypoint, array_creation_dispatch
from dask.base import normalize_token
from dask.utils import Dispatch

from glarray._api import creation
from glarray._api.array import Array
from glarray._api.conventions.arguments import axes_of, tensor_of
from glarray._api.elementwise import isnan
from glarray._api.statistics import reductions
from glarray._recording.reductions import reduced_shape
from glarray._recording.transfer import to_host

_to_glarray = Dispatch("to_glarray")


class _Seeds(np.random.SeedSequence):
    """Stands in for a bit generator: Dask spawns one a chunk, and passes it to ``default_rng``."""

    def __init__(self, seed: Any = None) -> None:
        plain = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
        super().__init__(plain.entropy, spawn_key=plain.spawn_key)
        self._seed_seq = plain


def _like(block: Any, value: Any) -> Array:
    return creation.full(block.shape, value, block.dtype)


def _meta(x: Any) -> Array:
    return creation.empty((0,) * x.ndim, x.dtype)


class Backend(ArrayBackendEntrypoint):
    """Makes glarray chunks under ``dask.config.set({"array.backend": "glarray"})``."""

    @classmethod
    def to_backend_dispatch(cls) -> Any:
        """What converts one chunk."""
        return _to_glarray

    @classmethod
    def to_backend(cls, data: Any, **kwargs: Any) -> Any:
        """``data`` with glarray chunks."""
        if isinstance(data._meta, Array):
            return data
        return data.map_blocks(_to_glarray, meta=_meta(data), **kwargs)

    @property
    def RandomState(self) -> Any:  # noqa: N802
        """NumPy's legacy generator has no counterpart."""
        raise NotImplementedError("glarray has no RandomState; use dask.array.random.default_rng")

    @property
    def default_bit_generator(self) -> Any:
        """What ``dask.array.random.default_rng`` seeds each chunk with."""
        return _Seeds

    @staticmethod
    def full(
        shape: Any, fill_value: Any, *, dtype: Any = None, meta: Any = None, **kwargs: Any
    ) -> Any:
        """Chunks whose every element is ``fill_value``."""
        # Dask's own constant chunks take no memory, and only lend their shapes.
        shapes = array_creation_dispatch.dispatch("numpy").empty(
            shape, dtype=dtype or float, **kwargs
        )
        return shapes.map_blocks(partial(_like, value=fill_value), meta=_meta(shapes))

    @staticmethod
    def ones(shape: Any, **kwargs: Any) -> Any:
        """Chunks of ones."""
        return Backend.full(shape, 1, **kwargs)

    @staticmethod
    def zeros(shape: Any, **kwargs: Any) -> Any:
        """Chunks of zeros."""
        return Backend.full(shape, 0, **kwargs)

    empty = zeros

    @staticmethod
    def arange(*arguments: Any, like: Any = None, meta: Any = None, **kwargs: Any) -> Any:
        """Chunks of evenly spaced values."""
        backend = array_creation_dispatch.dispatch("numpy")
        return backend.arange(*arguments, like=creation.empty(0, bool), **kwargs)


def _count(x: Array, axis: Any = None, keepdims: bool = False, dtype: Any = float) -> Array:
    """How many elements a reduction combines, in the shape of its result."""
    axes = axes_of("mean", axis, x.ndim)
    shape = reduced_shape(x.shape, axes, keepdims=keepdims)
    return creation.full(shape, prod(x.shape[k] for k in axes), dtype, device=x.device)


def _count_numbers(x: Array, **options: Any) -> Array:
    return reductions.sum(~isnan(x), **options)


def _token(x: Array) -> object:
    return "glarray", normalize_token(_to_numpy(x))


def _to_numpy(x: Array) -> Any:
    return to_host(tensor_of("to_backend", x))


_to_glarray.register((np.ndarray, np.generic), creation.asarray)
da.register_chunk_type(Array)
dispatch.empty_lookup.register(Array, creation.empty)
dispatch.numel_lookup.register(Array, _count)
dispatch.nannumel_lookup.register(Array, _count_numbers)
dispatch.to_numpy_dispatch.register(Array, _to_numpy)
normalize_token.register(Array, _token)
array_creation_dispatch.register_backend("glarray", Backend())
