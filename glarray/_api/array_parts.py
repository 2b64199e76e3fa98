"""The objects behind an array's ``flags`` and ``flat``."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from glarray._api.array import Array
from glarray._api.conventions.keywords import writing_to
from glarray._api.creation import arange, asarray
from glarray._recording.lenses import is_contiguous

_SHORT_NAMES = {"C": "c_contiguous", "F": "f_contiguous", "W": "writeable", "A": "aligned"}


class Flags:
    """How a view lies over its elements. ``flags["C_CONTIGUOUS"]`` works too."""

    __slots__ = ("_array",)
    aligned = True

    def __init__(self, array: Array) -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        """Whether the last axis runs fastest, with no gaps."""
        return is_contiguous(self._array._tensor)

    contiguous = c_contiguous

    @property
    def f_contiguous(self) -> bool:
        """Whether the first axis runs fastest, with no gaps."""
        return self._array.T.flags.c_contiguous

    @property
    def writeable(self) -> bool:
        """Whether the array can be written to. It can be set."""
        return self._array._tensor.layout.writable

    @writeable.setter
    def writeable(self, value: bool) -> None:
        self._array.setflags(write=bool(value))

    def __getitem__(self, key: str) -> bool:
        try:
            return getattr(self, _SHORT_NAMES.get(key, key.lower()))  # type: ignore[no-any-return]
        except AttributeError:
            raise KeyError(key) from None

    def __setitem__(self, key: str, value: bool) -> None:
        setattr(self, _SHORT_NAMES.get(key, key.lower()), value)

    def __repr__(self) -> str:
        names = ("C_CONTIGUOUS", "F_CONTIGUOUS", "WRITEABLE")
        return "\n".join(f"  {name} : {self[name]}" for name in names)


def _one_index(key: Any) -> Any:
    items = key if isinstance(key, tuple) else (key,)
    if len(items) > 1 or any(item is None for item in items):
        raise IndexError(f"flat: the elements have one axis, and take one index, got {key!r}")
    return key


class Flat:
    """An array's elements in C order, to be indexed, assigned to or iterated over."""

    def __init__(self, base: Array) -> None:
        self.base, self.index = base, 0

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Array]:
        return self

    def __next__(self) -> Array:
        if self.index >= len(self):
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.copy().__array__(dtype, copy)

    def __eq__(self, other: object) -> Array:  # type: ignore[override]
        return self.copy() == other

    def __ne__(self, other: object) -> Array:  # type: ignore[override]
        return self.copy() != other

    def __getitem__(self, key: Any) -> Array:
        return self.base.ravel()[_one_index(key)].copy()

    def __setitem__(self, key: Any, value: Any) -> None:
        with writing_to(self.base):
            elements = self.copy()
            values, shape = (
                asarray(value, elements.dtype, device=elements.device).ravel(),
                elements[_one_index(key)].shape,
            )
            if values.size > 1 and shape:  # as in NumPy, they repeat as often as is needed
                value = values[
                    arange(math.prod(shape), device=values.device) % values.size
                ].reshape(shape)
            elements[key] = value
            self.base[...] = elements.reshape(self.base.shape)

    def copy(self) -> Array:
        """The elements, as a new vector."""
        return self.base.flatten()
