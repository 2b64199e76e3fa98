"""NumPy's own generators, whose large draws can go to the device or be made there."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

import glarray as xp
from glarray._flags import flags
from glarray._offload import dispatch
from glarray._offload.dispatch import PLAIN
from glarray._offload.kinds import HostArray
from glarray._offload.on_host import adopted
from glarray._offload.table import Entry

_BY_DIMENSIONS = ("rand", "randn")
_NO_DRAWS = ("bytes", "get_state", "seed", "set_state", "shuffle", "spawn")


@functools.cache
def _size(name: str, ours: Callable[..., Any]) -> Callable[..., int]:
    """The elements of a draw, from its arguments, of which the first is the generator."""
    signature = inspect.signature(ours)

    def size(*arguments: Any, **keywords: Any) -> int:
        if name in _BY_DIMENSIONS:
            return math.prod(arguments[1:])
        shape = signature.bind(*arguments, **keywords).arguments.get("size")
        return 0 if shape is None else int(np.prod(shape))

    return size


def draw(theirs: type, name: str) -> Callable[..., Any]:
    """The method that stands for one of NumPy's ``Generator`` or ``RandomState``."""
    host = getattr(theirs, name)
    kind = getattr(xp.random, theirs.__name__)
    ours = None if name in _NO_DRAWS else getattr(kind, name, None)

    @functools.wraps(host, assigned=("__name__", "__doc__"))
    def method(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if not flags.DEVICE_RANDOM and PLAIN.issuperset(
            map(type, (*arguments, *keywords.values()))
        ):
            drawn = host(self, *arguments, **keywords)
            return adopted(drawn, (), is_private=True) if type(drawn) is np.ndarray else drawn
        if type(out := keywords.get("out")) is HostArray:  # NumPy may want its own class
            method(self, *arguments, **keywords | {"out": out.view(np.ndarray)})
            return out
        entry = Entry(name, functools.partial(host, self), checks_dtypes=False)
        if ours is not None and flags.DEVICE_RANDOM:
            entry.work = functools.partial(_size(name, ours), self)
            entry.device = lambda *given, **named: ours(_seeded(kind, self), *given, **named)
        elif name != "shuffle":
            entry.is_numpys_part = True
        return dispatch.call(entry, arguments, keywords)

    return method


def _seeded(kind: type, source: Any) -> Any:
    """A device generator whose seed is NumPy's next draw, so that a seeded script repeats."""
    seed = int.from_bytes(getattr(np.random, kind.__name__).bytes(source, 4), "little")
    return xp.random.default_rng(seed) if kind is xp.random.Generator else kind(seed)


class _AlsoNumpys(type):
    """Its classes count NumPy's own generators, which libraries make, as their instances."""

    def __instancecheck__(cls, value: object) -> bool:
        is_ours = cls in (Generator, RandomState)
        return isinstance(value, cls.__mro__[1]) if is_ours else super().__instancecheck__(value)


class Generator(np.random.Generator, metaclass=_AlsoNumpys):
    """NumPy's ``Generator``."""


class RandomState(np.random.RandomState, metaclass=_AlsoNumpys):
    """NumPy's ``RandomState``."""


for _ours in (Generator, RandomState):
    _theirs = _ours.__mro__[1]
    for _name in dir(_theirs):
        if _name[0] != "_" and callable(getattr(_theirs, _name)):
            setattr(_ours, _name, draw(_theirs, _name))


@functools.wraps(np.random.default_rng, assigned=("__doc__",))
def default_rng(seed: Any = None) -> np.random.Generator:
    made = np.random.default_rng(seed)
    return made if made is seed else Generator(made.bit_generator)


def module_function(theirs: Any) -> Callable[..., Any] | None:
    """What stands for a method of NumPy's global ``RandomState``, if ``theirs`` is one."""
    owner = getattr(theirs, "__self__", None)
    if not isinstance(owner, np.random.RandomState):
        return None
    return getattr(RandomState, theirs.__name__).__get__(owner)  # type: ignore[no-any-return]
