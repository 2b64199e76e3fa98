"""Makes each operation once, and quickly again for other sizes.

A *maker* is a pure function from layouts and other hashable arguments to an operation, or to a
tuple that may hold some. Its sizes are those of the layouts and of each ``Late`` among its
arguments, however they are nested in tuples. The rest of them are its structure.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from glarray._graph.cache import Cache
from glarray._graph.families import Family, Sizes
from glarray._graph.layout import Layout, LayoutForm, layout_of
from glarray._graph.operation import Form, Operation


class Late(tuple[int, ...]):
    """Marks an argument of a maker, such as a shape, as sizes. The maker gets a plain tuple."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class _LateForm:
    length: int


class _Maker:
    """A maker with its structure, and so a function of sizes alone."""

    def __init__(self, make: Callable[..., Any], structure: tuple[Any, ...]) -> None:
        self._make, self._structure = make, structure
        self._forms: dict[int, Form] = {}  # of the first operation in a result, the second, ...
        self.templates = Family()

    def __call__(self, sizes: Sizes) -> Any:
        result = self._make(*_joined(self._structure, iter(sizes)))
        for number, operation in enumerate(_operations_in(result)):
            form = self._forms.setdefault(number, partial(self._operation, number))
            operation.form, operation.sizes = form, sizes
        return result

    def _operation(self, number: int, sizes: Sizes) -> Operation:
        return next(islice(_operations_in(self(sizes)), number, None))


def _operations_in(result: Any) -> Iterator[Operation]:
    if isinstance(result, Operation):
        yield result
    elif isinstance(result, tuple | list):
        for item in result:
            yield from _operations_in(item)


def _split(arguments: tuple[Any, ...]) -> tuple[tuple[Any, ...], Sizes]:
    """The structure and the sizes of some arguments."""
    structure: list[Any] = []
    sizes: Sizes = ()
    for argument in arguments:
        if (kind := type(argument)) is Layout:
            structure.append(argument.form)
            sizes += argument.sizes
        elif kind is tuple:
            inner, more = _split(argument)
            structure.append(inner)
            sizes += more
        elif kind is Late:
            structure.append(_LateForm(len(argument)))
            sizes += argument
        else:
            structure.append(argument)
    return tuple(structure), sizes


def _joined(structure: tuple[Any, ...], sizes: Iterator[int]) -> tuple[Any, ...]:
    """The arguments that ``_split`` took apart."""
    arguments: list[Any] = []
    for item in structure:
        if type(item) is LayoutForm:
            shape, strides = tuple(islice(sizes, item.ndim)), tuple(islice(sizes, item.ndim))
            arguments.append(layout_of(shape, strides, item.dtype, item.device, item.writable))
        elif type(item) is _LateForm:
            arguments.append(tuple(islice(sizes, item.length)))
        else:
            arguments.append(_joined(item, sizes) if type(item) is tuple else item)
    return tuple(arguments)


_makers: Cache[tuple[Any, ...], _Maker] = Cache(1 << 12)
_results: Cache[tuple[Any, ...], Any] = Cache(1 << 13)
_known_result = _results.get


def era() -> int:
    """A number that grows whenever the operations so far are forgotten, and will be made anew."""
    return _results.overflows


def made(*call: Any) -> Any:
    """The result of a maker and its arguments, for a caller with a cache of its own."""
    key, sizes = _split(call)
    maker = _makers.get(key) or _makers.remember(key, _Maker(key[0], key[1:]))
    return maker.templates.known(sizes) or maker.templates.learn(maker, sizes)


def memoize(*call: Any) -> Any:
    """``memoize(make, *arguments)`` is ``make(*arguments)``, cached. All operations are made so."""
    return _known_result(call) or _results.remember(call, made(*call))
