"""The objects behind an array's ``flags`` and ``flat``."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from glarray._api.array import Array
from glarray._api.conventions.keywords import writing_to
from glarray._api.creation import arange, asarray

_SHORT_NAMES = {"C": "c_contiguous", "F": "f_contiguous", "W": "writeable"}


class Flags(NamedTuple):
    """How a view lies over its elements. ``flags["C_CONTIGUOUS"]`` works too."""

    c_contiguous: bool
    f_contiguous: bool
    writeable: bool

    def __getitem__(self, key: str) -> bool:  # type: ignore[override]
        return self._asdict()[_SHORT_NAMES.get(key, key.lower())]  # type: ignore[no-any-return]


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
        return self.base.ravel()[key].copy()

    def __setitem__(self, key: Any, value: Any) -> None:
        with writing_to(self.base):
            elements = self.copy()
            values, shape = (
                asarray(value, elements.dtype, device=elements.device).ravel(),
                elements[key].shape,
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
