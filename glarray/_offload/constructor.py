"""``np.ndarray(shape)``, which is ``np.empty`` by another name.

The name must stay NumPy's class, for ``type(x) is np.ndarray``, ``x.view(np.ndarray)`` and
subclasses. So only code that calls it on the spot gets anything else.
"""

from __future__ import annotations

import dis
from types import CodeType, FrameType
from typing import Any

import numpy as np

from glarray._offload import dispatch, policy, table

_EMPTY = table.of_function("empty", np.empty)
_CALLS = ("CALL", "CALL_KW", "KW_NAMES", "PRECALL")
_MOST_SITES = 1024
# By id, as code is slow to hash. Holding it keeps the id its own.
_sites: dict[tuple[int, int], tuple[CodeType, bool]] = {}


def _is_called(code: CodeType, offset: int) -> bool:
    """Whether the next wider expression around the attribute loaded there is a call of it."""
    start = end = None
    for step in dis.get_instructions(code):
        at = step.positions
        if at is None or None in at:
            continue
        first, last = (at.lineno, at.col_offset), (at.end_lineno, at.end_col_offset)
        if step.offset == offset and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            start, end = (first, last) if step.argval == "ndarray" else (None, None)
        elif start and end and first <= start and last >= end and (first, last) != (start, end):
            return first == start and step.opname in _CALLS
    return False


def _ndarray(*arguments: Any, **keywords: Any) -> Any:
    is_empty = len(arguments) <= 2 and keywords.keys() <= {"shape", "dtype"}
    if is_empty and dispatch.work_of(_EMPTY, arguments, keywords) >= policy.threshold():
        return dispatch.call(_EMPTY, arguments, keywords)
    return np.ndarray(*arguments, **keywords)


def ndarray_for(frame: FrameType) -> Any:
    """What ``np.ndarray`` is to the code that is looking it up."""
    code, offset = frame.f_code, frame.f_lasti
    site = _sites.get((id(code), offset))
    if site is None:
        if len(_sites) >= _MOST_SITES:
            _sites.clear()
        site = _sites[id(code), offset] = code, _is_called(code, offset)
    return _ndarray if site[1] else np.ndarray
