"""Families: calls of one pure function that differ only in sizes.

When a family keeps meeting new sizes, it calls the function on symbols, and turns the trace into a
*template*: a short Python function that checks the trace's conditions on other sizes, and fills
those into the result. That takes microseconds, where scheduling takes a millisecond.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any
from weakref import ref

from glarray._errors import ignoring
from glarray._graph.layout import Layout, layout_of
from glarray._graph.operation import Operation, outline
from glarray._graph.symbols import Symbol, Trace, spelled

Sizes = tuple[int, ...]
Template = Callable[[Sizes], Any]  # gives None for sizes that it does not hold for

PATIENCE = 4  # the miss at which a family first traces, which costs as much as several misses
MOST_TEMPLATES = 48
MOST_IN_ALL = 1024  # templates, of which one for a schedule takes tens of kilobytes
_MOST_EXAMPLES = 8
_FREE_TEMPLATES = 8  # that a family may make before any has been of use


class Family:
    """The templates of one function, with the latest in use first."""

    __slots__ = ("__weakref__", "_examples", "_hits", "_misses", "_templates", "_traces")

    def __init__(self) -> None:
        self._templates: tuple[Template, ...] = ()
        self._examples: tuple[Sizes, ...] = ()  # the first sizes that missed, and the latest
        self._hits = self._misses = self._traces = 0

    def known(self, sizes: Sizes) -> Any:
        """The function's result if a template holds for these sizes, or else None."""
        templates = self._templates
        for template in templates:
            if (result := template(sizes)) is not None:
                self._hits += 1
                if template is not templates[0]:
                    self._templates = (template, *[t for t in templates if t is not template])
                return result
        return None

    def learn(self, function: Callable[[Sizes], Any], sizes: Sizes) -> Any:
        """``function(sizes)``, for sizes that no template holds for. May add one that does."""
        self._misses += 1
        examples = (*self._examples[:1], *self._examples[1:][-_MOST_EXAMPLES:], sizes)
        self._examples = examples
        # A function that needs its sizes as plain numbers gives templates that nothing else fits.
        pays = self._traces < _FREE_TEMPLATES + self._hits or self._misses.bit_count() == 1
        if self._misses >= PATIENCE and pays and len(set(examples)) > 1:
            self._traces += 1
            with ignoring(TypeError):  # how Python refuses a symbol where only an int will do
                template = _template_of(function, examples)
                self._templates = (template, *self._templates[: MOST_TEMPLATES - 1])
                _make_room_for(self)
                return template(sizes)
        return function(sizes)


_owners: deque[ref[Family]] = deque()  # the family of each template, oldest first


def _make_room_for(family: Family) -> None:
    """Note a new template. Past the bound, the oldest one's family loses its least used."""
    _owners.append(ref(family))
    if len(_owners) > MOST_IN_ALL and (oldest := _owners.popleft()()) is not None:
        oldest._templates = oldest._templates[:-1]


def _template_of(function: Callable[[Sizes], Any], examples: Sequence[Sizes]) -> Template:
    """Trace on the last example. Sizes that were equal in all of them share a symbol."""
    trace = Trace()
    try:
        columns = list(zip(*examples, strict=True))
        formulas = {c: f"sizes[{k}]" for k, c in enumerate(columns) if len(set(c)) > 1}
        symbols = {column: trace.symbol(text, column[-1]) for column, text in formulas.items()}
        sizes: Any = tuple([symbols.get(column, column[-1]) for column in columns])
        writer = _Writer()
        result = writer.text_of(function(sizes))
        pattern = [formulas.get(column, str(column[-1])) for column in columns]
        lines = [
            f"if sizes != ({', '.join(pattern)},): return None",
            *trace.statements(writer.symbols),
            f"return {result}",
        ]
    finally:
        trace.close()
    # The text holds only numbers, operators and names that were made here.
    exec("def template(sizes):\n " + "\n ".join(lines), writer.scope)
    return writer.scope.pop("template")  # type: ignore[no-any-return]


class _Writer:
    """Spells a result in Python. Its parts without symbols are shared through ``scope``."""

    def __init__(self) -> None:
        self.scope: dict[str, Any] = {}
        self.symbols: list[Symbol] = []
        self._varying = 0  # how many parts so far depend on the sizes

    def text_of(self, value: Any) -> str:
        if isinstance(value, Symbol):
            self.symbols.append(value)
            self._varying += 1
            return value.name
        if isinstance(value, Operation):
            self._varying += 1
            parts = (value.layout, value.positions, value.bulk, value.form)
            return self._call(outline, type(value), *parts, text="sizes")
        before, text = self._varying, self._rebuilt(value)
        return text if self._varying > before else self._constant(value)

    def _rebuilt(self, value: Any) -> str:
        if isinstance(value, Layout):
            fields = value.shape, value.strides, value.dtype, value.device, value.writable
            return self._call(layout_of, *fields)
        if not isinstance(value, tuple | list):
            return ""
        items = "".join(f"{self.text_of(item)}, " for item in value)
        if type(value) is list:
            return f"[{items}]"
        if type(value) is tuple:
            return f"({items})"
        return f"{self._constant(tuple.__new__)}({self._constant(type(value))}, ({items}))"

    def _call(self, function: Callable[..., Any], *arguments: Any, text: str = "") -> str:
        return f"{self._constant(function)}({', '.join([*map(self.text_of, arguments), text])})"

    def _constant(self, value: Any) -> str:
        if type(value) is int:
            return spelled(value)
        name = f"c{id(value)}"
        self.scope[name] = value
        return name
