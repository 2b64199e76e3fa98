"""``python -m glarray run``: runs a program as ``python`` does, with its NumPy on the GPU."""

from __future__ import annotations

import argparse
import atexit
import builtins
import contextlib
import functools
import importlib.machinery
import runpy
import sys
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType, TracebackType

from glarray._errors import is_internal
from glarray._flags import flags

_SWITCHES = ("--report", "--float32", "--device-random")


def parser() -> argparse.ArgumentParser:
    """The options, which come before the program."""
    result = argparse.ArgumentParser(
        prog="python -m glarray run",
        usage="%(prog)s [options] (script.py | -m module) [argument ...]",
        description="Run a program unchanged, with its large NumPy arrays on the GPU.",
        allow_abbrev=False,
    )
    for switch, meaning in zip(
        _SWITCHES,
        (
            "print what ran where and what was moved, by line",
            "compute large float64 arrays in float32",
            "draw large random arrays on the GPU, which gives other numbers than NumPy's",
        ),
        strict=True,
    ):
        result.add_argument(switch, action="store_true", help=meaning)
    result.add_argument("--offload-size", metavar="N", help="the fewest elements for the GPU")
    result.add_argument("-m", dest="is_module", action="store_true", help="run a module")
    result.add_argument("program", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return result


def _users_part(traceback: TracebackType | None) -> TracebackType | None:
    """A traceback without the frames of glarray and of the launch."""
    kept = []
    while traceback is not None:
        names = traceback.tb_frame.f_globals
        is_launch = names is vars(runpy) or names.get("__package__") == "glarray"
        if not (is_launch or is_internal(traceback.tb_frame)):
            kept.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(kept):
        entry.tb_next, traceback = traceback, entry
    return traceback


def _trim(error: BaseException | None, seen: set[int]) -> None:
    if error is not None and id(error) not in seen:
        seen.add(id(error))
        error.__traceback__ = _users_part(error.__traceback__)
        _trim(error.__cause__, seen)
        _trim(error.__context__, seen)


def _report(hook: Callable[..., object], kind: type, error: BaseException, _: object) -> None:
    _trim(error, set())
    hook(kind, error, error.__traceback__)


def _execute(program: str, *, is_module: bool) -> None:
    """Run it in a new ``__main__`` that stays, as exit handlers and other threads may need it."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    path = Path(program).absolute()
    is_package = not is_module and (path.is_dir() or zipfile.is_zipfile(path))
    if not (is_module or sys.flags.safe_path):
        sys.path[0] = str(path if is_package else path.resolve().parent)
    if is_module or is_package:
        run_as_main = vars(runpy)["_run_module_as_main"]  # what `python` itself calls
        run_as_main(program if is_module else "__main__", alter_argv=is_module)
        return
    loader = importlib.machinery.SourceFileLoader("__main__", str(path))
    vars(main).update(__file__=str(path), __loader__=loader, __cached__=None)
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(main))


def main(arguments: Sequence[str]) -> int:
    """Run the program. Its exceptions, and its exit, pass through."""
    options = (described := parser()).parse_args(arguments)
    if not options.program:
        described.error("name a script, or a module after -m")
    program = options.program[0]
    if not (options.is_module or Path(program).exists()):
        described.error(f"there is no file {program!r}")
    try:
        flags.OFFLOAD_SIZE = options.offload_size or flags.OFFLOAD_SIZE
    except ValueError as error:
        described.error(str(error))
    flags.OFFLOAD_FLOAT32 |= options.float32
    flags.DEVICE_RANDOM |= options.device_random

    from glarray._offload import redirect, report  # noqa: PLC0415 - the other commands need neither

    redirect.Redirection()
    if options.report:
        block = contextlib.ExitStack()  # open until the exit, for the program's threads
        atexit.register(print, block.enter_context(report.reporting()), file=sys.stderr)
        atexit.register(block.close)
    sys.argv[:] = options.program
    try:
        _execute(program, is_module=options.is_module)
    except BaseException:
        sys.excepthook = functools.partial(_report, sys.excepthook)  # Python then ends as usual
        raise
    return 0
