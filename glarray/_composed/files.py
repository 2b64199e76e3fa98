"""Reading and writing NumPy's files. Each function takes NumPy's arguments, and calls NumPy's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from glarray._api.array import Array
from glarray._api.conventions.conversion import convert
from glarray._api.conventions.scalars import wrap_mutable
from glarray._api.marker import composite
from glarray._composed.host import on_host
from glarray._dtypes import BY_NAME

__all__ = [
    "fromfile",
    "fromstring",
    "genfromtxt",
    "load",
    "loadtxt",
    "save",
    "savetxt",
    "savez",
    "savez_compressed",
]


def _uploaded(name: str, data: Any, *, is_typed: bool = False) -> Array:
    """``is_typed`` says that the caller has named the dtype, which then holds on every device."""
    if not isinstance(data, np.ndarray) or data.dtype.kind not in "biufc":
        held = getattr(data, "dtype", type(data).__name__)
        raise TypeError(f"{name}: only numbers go to a GPU, got {held}; use numpy.{name} for this")
    return wrap_mutable(
        convert(name, data, BY_NAME.get(data.dtype.name) if is_typed else None, None)
    )


def _parsed(reader: Any, source: Any, options: tuple[Any, ...], named: dict[str, Any]) -> Array:
    """What one of NumPy's readers gives. The first option of each is the dtype."""
    dtype = options[0] if options else named.get("dtype")
    is_typed = dtype is not None and dtype is not float
    return _uploaded(reader.__name__, reader(source, *options, **named), is_typed=is_typed)


class Archive(Mapping[str, Array]):
    """The arrays of an ``.npz`` file, each of which is read when it is asked for."""

    def __init__(self, archive: Any) -> None:
        self._archive = archive
        self.files: list[str] = archive.files

    def __getitem__(self, key: str) -> Array:
        return _uploaded("load", self._archive[key])

    def __contains__(self, key: object) -> bool:
        return key in self._archive

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __enter__(self) -> Archive:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the file."""
        self._archive.close()


@composite
def load(file: Any, mmap_mode: str | None = None, *options: Any, **named: Any) -> Any:
    """The array of an ``.npy`` file, or a mapping of those in an ``.npz`` file.

    >>> save("x", arange(3))
    >>> print(load("x.npy"))
    [0 1 2]
    """
    if mmap_mode not in (None, "r", "c"):
        raise ValueError(f"load: writes would not reach the file, got mmap_mode={mmap_mode!r}")
    data = np.load(file, mmap_mode, *options, **named)  # type: ignore[arg-type]
    return Archive(data) if isinstance(data, np.lib.npyio.NpzFile) else _uploaded("load", data)


@composite
def loadtxt(fname: Any, *options: Any, **named: Any) -> Array:
    """The numbers in a text file whose rows are equally long.

    >>> print(loadtxt(["1 2"]))
    [1. 2.]
    """
    return _parsed(np.loadtxt, fname, options, named)


@composite
def genfromtxt(fname: Any, *options: Any, **named: Any) -> Array:
    """The numbers in a text file, with NaN or a filler for those that are missing.

    >>> print(genfromtxt(["1,", "3,4"], delimiter=",")[0])
    [ 1. nan]
    """
    return _parsed(np.genfromtxt, fname, options, named)


@composite
def fromfile(file: Any, *options: Any, **named: Any) -> Array:
    """A vector of the raw or separated numbers in a file.

    >>> arange(3, dtype=int8).tofile("x.bin")
    >>> print(fromfile("x.bin", int8))
    [0 1 2]
    """
    return _parsed(np.fromfile, file, options, named)


@composite
def fromstring(string: Any, *options: Any, **named: Any) -> Array:
    """A vector of the numbers in a text, between which ``sep`` stands.

    >>> print(fromstring("1 2", sep=" "))
    [1. 2.]
    """
    return _parsed(np.fromstring, string, options, named)


@composite
def save(file: Any, arr: Any, allow_pickle: bool = True) -> None:
    """Write an array to an ``.npy`` file.

    The elements are read back.

    >>> save("x", arange(3))
    >>> print(load("x.npy"))
    [0 1 2]
    """
    np.save(file, on_host(arr), allow_pickle)


@composite
def savez(file: Any, *args: Any, **kwds: Any) -> None:
    """Write arrays to an ``.npz`` file, under their keywords or else as ``arr_0`` and so on.

    The elements are read back.

    >>> savez("x", y=arange(3))
    >>> print(load("x.npz")["y"])
    [0 1 2]
    """
    np.savez(file, *on_host(args), **on_host(kwds))


@composite
def savez_compressed(file: Any, *args: Any, **kwds: Any) -> None:
    """``savez``, with compression.

    The elements are read back.

    >>> savez_compressed("x", y=arange(3))
    >>> print(load("x.npz")["y"])
    [0 1 2]
    """
    np.savez_compressed(file, *on_host(args), **on_host(kwds))


@composite
def savetxt(
    fname: Any,
    X: Any,  # noqa: N803
    fmt: Any = "%.18e",
    delimiter: str = " ",
    newline: str = "\n",
    header: str = "",
    footer: str = "",
    comments: str = "# ",
    encoding: str | None = None,
) -> None:
    """Write a vector or a matrix as text.

    The elements are read back.

    >>> savetxt("x.txt", arange(3))
    >>> print(loadtxt("x.txt"))
    [0. 1. 2.]
    """
    np.savetxt(fname, on_host(X), fmt, delimiter, newline, header, footer, comments, encoding)
