"""The exceptions and warnings that have no built-in equivalent, and who raised an error."""

from __future__ import annotations

import re
import sys
import traceback
import warnings
from types import FrameType

import numpy as np

# A log line starts "0:12(3):" on Mesa, "0(12) :" on NVIDIA and "ERROR: 0:12:" elsewhere.
_LOG_LINE = re.compile(r"^(?:ERROR: )?\d+[:(](\d+)[:()](?!.*\bwarning\b)", re.MULTILINE)
_LINES_AROUND = 3
_FAULTS_SHOWN = 5

# What a function raises for arguments that it does not take.
REFUSALS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_OWN_PACKAGES = sys.stdlib_module_names | {"glarray", "numpy", "OpenGL", "glfw"}


class DriverError(RuntimeError):
    """There is no usable OpenGL driver, or the one in use has failed."""


class CompileError(RuntimeError):
    """The driver refused a shader. ``log`` is its answer and ``source`` the whole text."""

    def __init__(self, log: str, source: str = "") -> None:
        super().__init__(log, source)
        self.log = log
        self.source = source

    def __str__(self) -> str:
        faults = [int(number) for number in _LOG_LINE.findall(self.log)][:_FAULTS_SHOWN]
        excerpt = [
            f"{'>' if number in faults else ' '}{number:5} | {line}"
            for number, line in enumerate(self.source.splitlines(), start=1)
            if any(abs(number - fault) <= _LINES_AROUND for fault in faults)
        ]
        return "\n".join(["the driver could not compile a shader:", self.log.strip(), *excerpt])


class LinAlgError(np.linalg.LinAlgError):
    """A matrix is singular or not positive definite, or an iteration did not converge."""


class TraceError(RuntimeError):
    """A compiled function does something that a replay could not, such as reading a value back."""


class TraceWarning(UserWarning):
    """A compiled function gains nothing: it is traced again and again, or cannot be traced."""


class SoftwareRendererWarning(UserWarning):
    """No GPU was found, so kernels run on a driver that emulates one on the CPU."""


class MemoryLimitWarning(UserWarning):
    """The arrays on a device take nearly all that MEMORY_LIMIT allows."""


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def is_internal(frame: FrameType) -> bool:
    """Whether a frame runs glarray's own code."""
    return _package(frame) == "glarray"


def warn(message: str, category: type[Warning]) -> None:
    """Warn at the line that called into glarray."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and is_internal(frame):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def is_interrupt(error: BaseException) -> bool:
    """Whether a signal handler raised ``error``, which must then reach the caller as it is.

    Its type tells nothing: TimeoutError, for one, is an OSError. But a handler is the application's
    code, and glarray's own errors pass through none of that before they are caught.
    """
    frames = traceback.walk_tb(error.__traceback__)
    return not all(_package(frame) in _OWN_PACKAGES for frame, _ in frames)


class ignoring:  # noqa: N801 - used like contextlib.suppress
    """``contextlib.suppress``, except for what a signal handler raises.

    As a generator it would leave a cycle through the traceback on Python 3.12, which keeps the
    locals of every calling frame, and so their arrays, until the collector runs.
    """

    def __init__(self, *types: type[Exception]) -> None:
        self._types = types

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> bool:
        return isinstance(error, self._types) and not is_interrupt(error)


def unsupported(name: str, what: str) -> TypeError:
    """The error for something that NumPy has and glarray lacks."""
    return TypeError(
        f"{name}: glarray does not have {what}; to run it on the CPU, call np.asarray on the"
        " arrays first"
    )


def require_default(name: str, keyword: str, value: object, default: object) -> None:
    """Raise unless a keyword that glarray lacks has its default, which asks for nothing."""
    if not (value is default or (type(value) in (str, int) and value == default)):
        raise unsupported(name, f"the argument {keyword}={value!r}")
