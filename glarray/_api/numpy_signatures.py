"""NumPy's signatures, for the functions whose signatures in glarray differ from them.

The standard names most parameters otherwise, and takes fewer by position. A function that has
exactly NumPy's parameters needs no row. A test compares the rows with the installed NumPy.
NumPy's protocol translates each call by them, and so does a call that fits no other way.
"""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from glarray._errors import require_default

RENAMED = {"a_min": "min", "a_max": "max", "newshape": "shape"}
HINTS = frozenset({"kind", "like", "max_work", "subok"})  # they change no result
NOT_GIVEN = vars(np)["_NoValue"]  # the default of such keywords as keepdims


class Signature(NamedTuple):
    """The parameters of one of NumPy's functions, under its names and in its order."""

    leading: tuple[str, ...] | None  # those that ours takes by position; None for ``*arrays``
    named: tuple[str, ...]  # the rest, which ours takes by name
    lacking: Mapping[str, object]  # those of the rest that ours lacks, with their defaults

    def translate(
        self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Our arguments for NumPy's: the leading ones by position, and the rest by name."""
        if self is _SAME:
            return arguments, {k: v for k, v in keywords.items() if k != "like"}
        if self.leading is None:
            leading, given = list(arguments), keywords
        else:
            given = dict(zip(self.leading + self.named, arguments, strict=False))
            if len(given) < len(arguments) or given.keys() & keywords:
                raise TypeError(f"{name}: got too many arguments, or one of them twice")
            given |= keywords
            leading = [given.pop(key) for key in takewhile(given.__contains__, self.leading)]
        named = {}
        for key, value in given.items():
            if key in self.lacking and key not in HINTS and value is not NOT_GIVEN:
                require_default(name, key, value, self.lacking[key])
            elif not (value is NOT_GIVEN or key in self.lacking or key == "like"):
                named[RENAMED.get(key, key)] = value
        return tuple(leading), named


def _row(leading: str | None, named: str = "", **lacking: object) -> Signature:
    names = None if leading is None else tuple(leading.split())
    return Signature(names, tuple(named.split()), lacking)


SIGNATURES: dict[str, dict[str, Signature]] = {
    "numpy": {
        "all": _row("a", "axis out keepdims where"),
        "amax": _row("a", "axis out keepdims initial where"),
        "amin": _row("a", "axis out keepdims initial where"),
        "any": _row("a", "axis out keepdims where"),
        "arange": _row("start_or_stop", "stop step dtype device"),
        "argmax": _row("a", "axis out keepdims"),
        "argmin": _row("a", "axis out keepdims"),
        "argpartition": _row("a kth", "axis kind order descending", order=None),
        "argsort": _row("a", "axis kind order stable", order=None),
        "around": _row("a", "decimals out"),
        "array": _row("object", "dtype copy order subok ndmin ndmax", subok=False, ndmax=0),
        "asanyarray": _row("a", "dtype order device copy"),
        "asarray": _row("a", "dtype order device copy"),
        "average": _row("a", "axis weights returned keepdims"),
        "broadcast_arrays": _row(None, "subok", subok=False),
        "broadcast_to": _row("array shape", "subok", subok=False),
        "can_cast": _row("from_ to", "casting"),
        "clip": _row("a", "a_min a_max out min max where casting dtype"),
        "concatenate": _row("arrays", "axis out dtype casting"),
        "copy": _row("a", "order subok", subok=False),
        "corrcoef": _row("x", "y rowvar dtype"),
        "count_nonzero": _row("a", "axis keepdims"),
        "cov": _row(
            "m",
            "y rowvar bias ddof fweights aweights dtype",
        ),
        "cross": _row("a b", "axisa axisb axisc axis"),
        "cumulative_prod": _row("x", "axis dtype out include_initial"),
        "cumulative_sum": _row("x", "axis dtype out include_initial"),
        "diff": _row("a", "n axis prepend append"),
        "einsum": _row(None, "out optimize dtype casting order"),
        "empty_like": _row("prototype", "dtype order subok shape device", subok=True),
        "expand_dims": _row("a", "axis"),
        "eye": _row("N M", "k dtype order device"),
        "flip": _row("m", "axis"),
        "full_like": _row("a fill_value", "dtype order subok shape device", subok=True),
        "hstack": _row("tup", "dtype casting"),
        "imag": _row("val"),
        "isin": _row("element test_elements", "assume_unique invert kind", kind=None),
        "linspace": _row("start stop", "num endpoint retstep dtype axis device"),
        "max": _row("a", "axis out keepdims initial where"),
        "may_share_memory": _row("a b", "max_work", max_work=0),
        "mean": _row("a", "axis dtype out keepdims where"),
        "meshgrid": _row(None, "copy sparse indexing"),
        "min": _row("a", "axis out keepdims initial where"),
        "moveaxis": _row("a source destination"),
        "nanmax": _row("a", "axis out keepdims initial where"),
        "nanmean": _row("a", "axis dtype out keepdims where"),
        "nanmin": _row("a", "axis out keepdims initial where"),
        "nanprod": _row("a", "axis dtype out keepdims initial where"),
        "nanstd": _row(
            "a",
            "axis dtype out ddof keepdims where mean correction",
        ),
        "nansum": _row("a", "axis dtype out keepdims initial where"),
        "nanvar": _row(
            "a",
            "axis dtype out ddof keepdims where mean correction",
        ),
        "nonzero": _row("a"),
        "ones_like": _row("a", "dtype order subok shape device", subok=True),
        "pad": _row("array pad_width", "mode constant_values stat_length end_values reflect_type"),
        "partition": _row("a kth", "axis kind order descending", order=None),
        "permute_dims": _row("a axes"),
        "prod": _row("a", "axis dtype out keepdims initial where"),
        "real": _row("val"),
        "repeat": _row("a repeats", "axis"),
        "reshape": _row("a shape", "order copy newshape"),
        "roll": _row("a shift", "axis"),
        "round": _row("a", "decimals out"),
        "searchsorted": _row("a v", "side sorter"),
        "shares_memory": _row("a b", "max_work", max_work=-1),
        "sort": _row("a", "axis kind order stable", order=None),
        "squeeze": _row("a", "axis"),
        "stack": _row("arrays", "axis out dtype casting"),
        "std": _row("a", "axis dtype out ddof keepdims where mean correction"),
        "sum": _row("a", "axis dtype out keepdims initial where"),
        "take": _row("a indices", "axis out mode"),
        "take_along_axis": _row("arr indices", "axis"),
        "tensordot": _row("a b", "axes"),
        "tile": _row("A reps"),
        "tril": _row("m", "k"),
        "triu": _row("m", "k"),
        "unique": _row(
            "ar",
            "return_index return_inverse return_counts axis equal_nan sorted",
        ),
        "unique_all": _row("x"),
        "unique_counts": _row("x"),
        "unique_inverse": _row("x"),
        "unique_values": _row("x"),
        "var": _row("a", "axis dtype out ddof keepdims where mean correction"),
        "vstack": _row("tup", "dtype casting"),
        "where": _row("condition x y"),
        "zeros_like": _row("a", "dtype order subok shape device", subok=True),
    },
    "numpy.fft": {
        "fft": _row("a", "n axis norm out"),
        "fft2": _row("a", "s axes norm out"),
        "fftn": _row("a", "s axes norm out"),
        "fftfreq": _row("n", "d device"),
        "fftshift": _row("x", "axes"),
        "hfft": _row("a", "n axis norm out"),
        "ifft": _row("a", "n axis norm out"),
        "ifft2": _row("a", "s axes norm out"),
        "ifftn": _row("a", "s axes norm out"),
        "ifftshift": _row("x", "axes"),
        "ihfft": _row("a", "n axis norm out"),
        "irfft": _row("a", "n axis norm out"),
        "irfft2": _row("a", "s axes norm out"),
        "irfftn": _row("a", "s axes norm out"),
        "rfft": _row("a", "n axis norm out"),
        "rfft2": _row("a", "s axes norm out"),
        "rfftfreq": _row("n", "d device"),
        "rfftn": _row("a", "s axes norm out"),
    },
    "numpy.linalg": {
        "cholesky": _row("a", "upper"),
        "det": _row("a"),
        "eig": _row("a"),
        "eigh": _row("a", "UPLO"),
        "eigvals": _row("a"),
        "eigvalsh": _row("a", "UPLO"),
        "inv": _row("a"),
        "matmul": _row("x1 x2"),
        "matrix_power": _row("a n"),
        "matrix_rank": _row("A", "tol hermitian rtol"),
        "pinv": _row("a", "rcond hermitian rtol"),
        "qr": _row("a", "mode"),
        "slogdet": _row("a"),
        "solve": _row("a b"),
        "svd": _row("a", "full_matrices compute_uv hermitian"),
        "cross": _row("x1 x2", "axis"),
        "tensordot": _row("x1 x2", "axes"),
        "vecdot": _row("x1 x2", "axis"),
    },
}


_SAME = _row(None)
_ALIASES = {"concat": "concatenate"}


def signature_of(name: str) -> Signature:
    """The row for one of our functions. With none, it takes NumPy's arguments as they are."""
    name = _ALIASES.get(name, name)
    return next((rows[name] for rows in SIGNATURES.values() if name in rows), _SAME)
