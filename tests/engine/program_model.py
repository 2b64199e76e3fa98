"""A program as a list of Python statements, which NumPy runs first and glarray must then match.

NumPy's side drops any statement that it refuses, or whose floats would stop being small whole
numbers. No order of evaluation can then change a value, so results are compared exactly.
"""

import contextlib
import re
from typing import NamedTuple

import numpy as np

import glarray as xp

LARGEST = 500  # of a float's magnitude
LARGEST_FACTOR = 16  # in a long sum of products
MOST_ELEMENTS = 300_000
MOST_AXES = 5

_NARROW = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "complex64"]
_WIDE = ["int64", "uint64", "float64", "complex128"]
_GENERATOR = re.compile("full|zeros|eye|arange")


class RefusedError(Exception):
    """NumPy's answer to this statement is unspecified or inexact."""


# A turn of a loop may find a name unbound, or bound to a scalar.
_REFUSALS = (
    RefusedError,
    TypeError,
    ValueError,
    LookupError,
    OverflowError,
    NameError,
    AttributeError,
)


class Statement(NamedTuple):
    text: str
    bound: str | None = None  # the name that it binds
    written: str | None = None  # the name that it writes through


def has_numpys_defaults():
    return xp.__array_namespace_info__().default_dtypes()["real floating"] == xp.float64


def usable_dtypes():
    """Those for which the device promotes as NumPy does."""
    return _NARROW + _WIDE if has_numpys_defaults() else _NARROW


def require(condition):
    if not condition:
        raise RefusedError


# What statements call on both sides.


def data(seed, shape, dtype):
    rng, kind = np.random.default_rng(seed), np.dtype(dtype).kind
    values = rng.integers(0 if kind in "ub" else -9, 2 if kind == "b" else 10, shape)
    if kind == "c":
        values = values + 1j * rng.integers(-9, 10, shape)
    return np.asarray(values).astype(dtype)


def places(seed, shape, size):
    return np.random.default_rng(seed).integers(-size, size, shape)


def axes(x, axis):
    """NumPy lets a 0-d array be reduced along axis 0 or -1, and the standard does not."""
    require(x.ndim or axis is None)
    return axis


# Guards, which refuse an operand on NumPy's side, and pass it on as it is on glarray's.


def new(x):
    """A result in C order, as glarray's are."""
    return np.array(x, order="C") if np.ndim(x) else np.asarray(x)[()]


def storable(value, dtype):
    """NumPy gets a copy, because it mishandles some overlapping assignments itself."""
    value, dtype = np.array(value, order="C"), np.dtype(dtype)
    require(value.dtype.kind != "c" or dtype.kind == "c")
    if value.dtype.kind == "f" and dtype.kind in "iu" and value.size:
        require(np.iinfo(dtype).min <= value.min() and value.max() <= np.iinfo(dtype).max)
    return value


def tame(x):
    """An operand whose long sums of products are exact."""
    require(x.dtype.kind in "iub" or np.all(abs(x) <= LARGEST_FACTOR))
    return x


def summable(x):
    require(x.dtype.kind in "iub" or np.sum(abs(x), dtype=float) < 2**23)
    return x


def ordered(x):
    require(x.dtype.kind != "c")
    return x


def paired(x, y):
    """The right operand, unless the pair would lose digits or be huge."""
    require(np.prod(np.broadcast_shapes(x.shape, y.shape)) <= MOST_ELEMENTS)
    if np.result_type(x, y).kind in "fc":
        require(all(np.all(abs(each.astype(complex)) <= LARGEST) for each in (x, y)))
    return y.copy()


def starve(x):
    """Make a run fail, so that all pending work is deferred."""
    limit = max(xp.memory().in_use, 1) + 2048
    with xp.flags.override(MEMORY_LIMIT=limit), contextlib.suppress(MemoryError):
        xp.evaluate(x)


def _by_name(*functions):
    return {function.__name__: function for function in functions}


_SHARED = {"np": np, **_by_name(data, places, axes)}
_GUARDS = _by_name(new, storable, tame, summable, ordered, paired)
_CONTROLS = _by_name(starve, xp.evaluate, xp.synchronize, xp.empty_cache)  # change no value


class Model:
    """The statements that NumPy has accepted, and what each ``look`` among them saw."""

    def __init__(self, statements=()):
        self.statements = []
        self.seen = []  # (the statement's number, its array)
        self.dtypes = usable_dtypes()
        self.names = {
            "xp": np,
            **_SHARED,
            **_GUARDS,
            **dict.fromkeys(_CONTROLS, lambda *_: None),
            **dict.fromkeys(["look", "look_later"], self._look),
        }
        for statement in statements:
            self.attempt(statement)

    def __str__(self):
        return "\n".join(statement.text for statement in self.statements)

    def _look(self, x):
        self.seen.append((len(self.statements), np.array(x)))

    def attempt(self, statement):
        """Run a statement and keep it, or else undo it. Returns whether it was kept."""
        before, target = dict(self.names), self.names.get(statement.written)
        if statement.written and not (isinstance(target, np.ndarray) and target.flags.writeable):
            return False
        saved = None if target is None else target.copy()
        try:
            exec(statement.text, self.names)
            for name in filter(None, (statement.bound, statement.written)):
                self._require_telling(np.asarray(self.names[name]), statement.text)
        except _REFUSALS:
            self.names.clear()
            self.names.update(before)
            if target is not None:
                target[...] = saved
            return False
        self.statements.append(statement)
        return True

    def _require_telling(self, x, text):
        require(x.size <= MOST_ELEMENTS and x.ndim <= MOST_AXES and x.dtype.name in self.dtypes)
        if x.dtype.kind in "fc":
            require(np.all(abs(x) <= LARGEST) and np.all(x == np.round(x)))
        # Equal elements would hide a wrong index, so only generators may make them.
        require(x.size < 4 or np.any(x != x.flat[0]) or _GENERATOR.search(text))

    def disagreement(self, module=xp):
        """What differs when glarray, or ``glarray.numpy``, runs the statements, or None."""
        seen = []
        names = {
            "xp": module,
            **_SHARED,
            **dict.fromkeys(_GUARDS, lambda x, *_: x),
            **_CONTROLS,
            "paired": lambda _, y: y,
            "look": lambda x: seen.append(np.asarray(x)),
            "look_later": lambda x: seen.append(xp.read_async(x)),
        }
        if module is not xp:  # whose arrays `asarray` shares, and glarray's functions do not take
            names |= dict.fromkeys(["look", "look_later"], lambda x: seen.append(np.array(x)))
            names |= dict.fromkeys(["starve", "evaluate"], lambda *_: None)
            names |= {"new": lambda x: module.array(x, order="C") if np.ndim(x) else x[()]}
            names |= {"storable": lambda x, _: module.array(x, order="C")}
        xp.synchronize()  # so that the tape is cut at the same places, whatever ran before
        for number, statement in enumerate(self.statements):
            try:
                exec(statement.text, names)
            except Exception as error:  # noqa: BLE001 - NumPy raised nothing, so any is a finding
                return f"statement {number}, {statement.text}: {error!r:.400}"
        for (number, want), read in zip(self.seen, seen, strict=True):
            got = read if isinstance(read, np.ndarray) else read.result()
            place = f"statement {number}, {self.statements[number].text}"
            if (got.shape, got.dtype) != (want.shape, want.dtype):
                return f"{place}: {got.dtype}{got.shape}, where NumPy has {want.dtype}{want.shape}"
            if not np.array_equal(got, want):
                return f"{place}: {np.sum(got != want)} of {got.size} values differ"
        return None
