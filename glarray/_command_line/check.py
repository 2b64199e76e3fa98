"""``python -m glarray check``: every maths function and family of kernels, against NumPy."""

from __future__ import annotations

import dataclasses
import sys
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import glarray as xp
from glarray import _dtypes as dtypes
from glarray._command_line.families import FAMILIES, fault_of, serves
from glarray._command_line.functions import FUNCTIONS, SHAPES, faults_of
from glarray._dtypes import DType
from glarray._errors import is_interrupt
from glarray._flags import flags

NAMES = (*FUNCTIONS, *FAMILIES)
_FAMILY = "family"
# The shapes of kernel that a quick check gives each dtype. The other integers share their code.
_QUICK = {
    dtypes.float32: ("small", "wide"),
    dtypes.float64: ("0-d", "wide"),
    dtypes.complex64: ("small",),
    dtypes.complex128: ("small",),
    dtypes.bool: ("wide",),
    dtypes.uint8: ("wide",),
    dtypes.int32: ("strided",),
    dtypes.int64: ("small",),
}


class Case(NamedTuple):
    """A function in one shape of kernel, or a family of kernels."""

    name: str
    dtype: DType
    kernel: str

    def __str__(self) -> str:
        return f"{self.name} ({self.dtype}, {self.kernel})"


@dataclasses.dataclass
class Report:
    """The outcome of a check."""

    passed: int = 0
    failures: dict[Case, str] = dataclasses.field(default_factory=dict)
    not_checked: list[str] = dataclasses.field(default_factory=list)
    seconds: float = 0.0

    def as_json(self) -> dict[str, object]:
        """The report as JSON data."""
        return {
            "ok": not self.failures,
            "passed": self.passed,
            "failures": [
                {"name": name, "dtype": dtype.name, "kernel": kernel, "fault": fault}
                for (name, dtype, kernel), fault in self.failures.items()
            ],
            "not_checked": self.not_checked,
            "seconds": round(self.seconds, 1),
        }

    def __str__(self) -> str:
        lines = [f"FAILED {case}: {fault}" for case, fault in self.failures.items()]
        lines += [f"Not checked: {reason}" for reason in self.not_checked]
        counts = f"{self.passed} passed, {len(self.failures)} failed"
        return "\n".join([*lines, f"{counts} in {self.seconds:.0f} s"])


def _left_out(config: xp.TextureConfig) -> dict[str, frozenset[DType]]:
    """The dtypes that the device has but that are not checked, by reason."""
    reasons = {}
    if config.float64 == "emulated" and config.default_float is not dtypes.float64:
        reason = (
            "float64 and complex128, which are emulated here and take minutes to check."
            " GLARRAY_DEFAULT_FLOAT=float64 includes them"
        )
        reasons[reason] = dtypes.NEEDS_DOUBLES
    if config.float_precision < 32:
        reasons["floats, because FORCE_F16 rounds them"] = dtypes.FLOATING
    return reasons


def _batches(names: Sequence[str], dtype: DType, *, thorough: bool) -> Iterator[list[Case]]:
    """The cases of a dtype, in the groups that share kernels.

    Sharing saves compiling, but the code around a function can also hide its fault.
    """
    functions = [name for name in names if name in FUNCTIONS and dtype in FUNCTIONS[name].dtypes]
    # SwiftShader takes gigabytes to compile a kernel of several complex functions.
    emulated = xp.texture_config().float64 == "emulated"
    alone = dtype in dtypes.FLOATING and (thorough or emulated or dtype is not dtypes.float64)
    for shape in SHAPES if thorough else _QUICK[dtype]:
        cases = [Case(name, dtype, shape) for name in functions]
        yield from ([case] for case in cases) if alone else filter(None, [cases])
    if dtype in dtypes.REAL_FLOATING:
        yield from ([Case(name, dtype, _FAMILY)] for name in names if serves(name, dtype))


def _faults(cases: Sequence[Case]) -> Sequence[str | None]:
    name, dtype, kernel = cases[0]
    try:
        if kernel == _FAMILY:
            return [fault_of(name, dtype)]
        return faults_of([FUNCTIONS[case.name] for case in cases], dtype, SHAPES[kernel])
    except Exception as error:  # a miscompiled index or flag can lead to any error
        if is_interrupt(error):
            raise
        if len(cases) == 1:
            return [f"{type(error).__name__}: {error}"]
    return [fault for case in cases for fault in _faults([case])]


def run(names: Sequence[str], *, thorough: bool = False) -> Report:
    """Check these functions and families on the default device."""
    start, config = time.monotonic(), xp.texture_config()
    left_out = _left_out(config)
    checked = [dtype for dtype in _QUICK if dtype in config.dtypes.difference(*left_out.values())]
    batches = [batch for dtype in checked for batch in _batches(names, dtype, thorough=thorough)]
    report = Report(not_checked=list(left_out))
    # The canary would end the check at its first fault, and the others would hide the device.
    with flags.override(CANARY=False, CHECK_NUMERICS=False, CPU_FORWARD=False):
        for number, cases in enumerate(batches, 1):
            _show_progress(f"{number} of {len(batches)}: {cases[0]}")
            faults = dict(zip(cases, _faults(cases), strict=True))
            report.failures.update({case: fault for case, fault in faults.items() if fault})
            report.passed += sum(not fault for fault in faults.values())
    _show_progress("")
    report.seconds = time.monotonic() - start
    return report


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        sys.stderr.write(f"\r{text:60}\r")
        sys.stderr.flush()
