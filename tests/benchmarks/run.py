"""Time and check the workloads on several array libraries, interleaved in one process.

    python tests/benchmarks/run.py --xp glarray --xp numpy --xp cupy --xp torch --size cpu

With no ``--xp`` it runs glarray beside whichever of NumPy, CuPy and PyTorch is installed,
leaving out NumPy at the ``gpu`` size if there is another to check against.
``glarray.compile`` and ``jax.jit`` trace each whole workload.

Inputs are uploaded before the clock starts. The clock stops when every output is computed
and the device is idle. The first and the last run are both checked: against NumPy, or at the
``gpu`` size against the most established of the libraries named. A ratio is a library's
median over the first library's, so above 1 means that the first library is faster.
The exit status is 1 after any wrong result or exception.
"""

import argparse
import functools
import gc
import importlib
import importlib.util
import json
import logging
import math
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

# isort: split
from workloads import WORKLOADS, Array, Namespace, Values, Workload, heat

REFERENCE_ORDER = ("numpy", "array_api_strict", "cupy", "torch")
TRACING = ("glarray.compile", "jax.jit")
CHUNK = 1 << 20
logger = logging.getLogger(__name__)


def to_host(x: Array) -> Array:
    """Copy an array to NumPy by DLPack, or by ``__array__`` where DLPack is not offered."""
    try:
        return np.from_dlpack(x, device="cpu", copy=True)
    except (AttributeError, BufferError, TypeError):
        return np.asarray(x).copy()


@dataclass(frozen=True)
class Library:
    """An Array API namespace and the few operations that the standard leaves out."""

    name: str
    xp: Namespace
    version: str
    device: Any = None
    finish: Callable[[Sequence[Array]], object] = lambda arrays: None
    download: Callable[[Array], Array] = to_host
    release: Callable[[], object] = lambda: None
    reset_peak: Callable[[], object] = lambda: None
    peak: Callable[[], int | None] = lambda: None
    # Gives the function to time, from a workload's and the places of its constant arguments.
    prepare: Callable[[Any, tuple[int, ...]], Any] = lambda function, constants: function

    def upload(self, inputs: Values) -> Values:
        moved = {
            i: self.xp.asarray(x, device=self.device, copy=True)
            for i, x in enumerate(inputs)
            if isinstance(x, np.ndarray)
        }
        self.finish(list(moved.values()))
        return tuple(moved.get(i, x) for i, x in enumerate(inputs))


def heat_for_jax(xp: Namespace, start: Array, steps: int) -> Values:
    """``heat`` with no writes in place, which JAX lacks."""
    u = start.at[0, :].set(1.0)
    for _ in range(steps):
        around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
        u = u.at[1:-1, 1:-1].add(0.2 * (around - 4 * u[1:-1, 1:-1]))
        u = u.at[:, -1].set(u[:, -2])
    return (u,)


def load_library(name: str) -> Library:
    """Import a library and say how to wait for it."""
    module = importlib.import_module(name.removesuffix(".compile").removesuffix(".jit"))
    version = str(getattr(module, "__version__", "unknown"))
    if name == "jax.jit":
        module.config.update("jax_enable_x64", True)
        module.config.update("jax_default_matmul_precision", "highest")
        module.core.Tracer.device = None  # which the standard's functions pass on
        return Library(
            name,
            module.numpy,
            version,
            finish=module.block_until_ready,
            download=np.array,
            prepare=functools.cache(
                lambda f, constants: module.jit(
                    heat_for_jax if f is heat else f, static_argnums=constants
                )
            ),
        )
    if name in ("glarray", "glarray.compile"):
        decorate = module.compile if name == "glarray.compile" else lambda function: function

        def finish(arrays: Sequence[Array]) -> None:
            if arrays:
                module.evaluate(*arrays)
            module.synchronize()

        return Library(
            name,
            module,
            version,
            finish=finish,
            release=module.empty_cache,
            reset_peak=module.reset_peak_memory,
            peak=lambda: module.memory().peak,
            prepare=functools.cache(lambda function, _: decorate(function)),
        )
    if name == "cupy":
        return Library(
            name,
            importlib.import_module("array_api_compat.cupy"),
            version,
            finish=lambda arrays: module.cuda.Device().synchronize(),
            download=module.asnumpy,
            release=module.get_default_memory_pool().free_all_blocks,
        )
    if name == "torch":
        module.set_float32_matmul_precision("highest")  # no TF32
        cuda = module.cuda.is_available()
        return Library(
            name,
            importlib.import_module("array_api_compat.torch"),
            version,
            device="cuda" if cuda else "cpu",
            finish=lambda arrays: module.cuda.synchronize() if cuda else None,
            download=lambda x: x.cpu().numpy().copy(),
            release=module.cuda.empty_cache,
            reset_peak=lambda: module.cuda.reset_peak_memory_stats() if cuda else None,
            peak=lambda: module.cuda.max_memory_allocated() if cuda else None,
        )
    if name == "numpy":
        return Library(name, module, version, download=np.array)
    return Library(name, module, version)


def installed_libraries(size: str) -> list[str]:
    peers = [name for name in ("cupy", "torch") if importlib.util.find_spec(name)]
    return ["glarray", *peers] if peers and size == "gpu" else ["glarray", "numpy", *peers]


def load_workloads(path: Path) -> list[Workload]:
    spec = importlib.util.spec_from_file_location("other_workloads", path)
    if spec is None or spec.loader is None or not path.is_file():
        raise SystemExit(f"not a Python file: {path}")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return list(module.WORKLOADS)


class WrongResultError(Exception):
    """An output differs from the reference."""


def compare_array(got: Array, ref: Array, tol: float, outliers: float) -> float:
    """Return the share of its allowance that ``got`` uses, or raise if it is wrong."""
    # The standard lets a library choose int32 as its default integer and index type.
    default_integer = ref.dtype == np.int64 and got.dtype == np.int32
    if got.shape != ref.shape or (got.dtype != ref.dtype and not default_integer):
        raise WrongResultError(f"{got.dtype}{got.shape}, expected {ref.dtype}{ref.shape}")
    if not (np.isfinite(got).all() and np.isfinite(ref).all()):
        raise WrongResultError("has NaN or infinity")
    got, ref = got.reshape(-1), ref.reshape(-1)
    if ref.dtype.kind in "fc":
        parts = [slice(i, i + CHUNK) for i in range(0, ref.size, CHUNK)]
        squares = sum(np.square(np.abs(ref[part]), dtype=np.float64).sum() for part in parts)
        rms = math.sqrt(squares / max(ref.size, 1)) or 1.0
        misses, worst = 0, 0.0
        for part in parts:
            error = np.abs(got[part] - ref[part]) / (np.abs(ref[part]) + rms)
            misses += int(np.count_nonzero(error > tol))
            worst = max(worst, float(error.max()))
        detail = f" (worst error {worst:.1e}, tolerance {tol:.0e})"
    else:
        misses, worst, detail = int(np.count_nonzero(got != ref)), 0.0, ""
    allowed = int(outliers * ref.size)
    if misses > allowed:
        raise WrongResultError(f"{misses} of {ref.size} elements differ{detail}")
    if misses:
        return misses / allowed
    return worst / tol if worst else 0.0


def compare(workload: Workload, outputs: Values, reference: Values) -> float:
    """Check NumPy copies of a workload's outputs; see ``compare_array``."""
    if len(outputs) != len(reference):
        raise WrongResultError(f"{len(outputs)} outputs, expected {len(reference)}")
    used = 0.0
    for i, (got, ref) in enumerate(zip(outputs, reference, strict=True)):
        try:
            used = max(used, compare_array(got, ref, workload.tol, workload.outliers))
        except WrongResultError as error:
            raise WrongResultError(f"output {i}: {error}") from None
    return used


@dataclass
class Result:
    """One library on one workload. Times are in seconds."""

    status: str = "ok"  # ok, unchecked (nothing independent to compare with), wrong or error
    message: str = ""
    reference: str | None = None
    allowance_used: float = 0.0
    first: float | None = None
    median: float | None = None
    peak_bytes: int | None = None  # of device memory in use during a warm run, inputs included
    warm: list[float] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return self.status in ("wrong", "error")

    @contextmanager
    def recording_failure(self) -> Iterator[None]:
        try:
            yield
        except WrongResultError as error:
            self.status, self.message = "wrong", str(error)
        except Exception as error:
            logger.exception("A workload failed:")
            self.status, self.message = "error", f"{type(error).__name__}: {error}"


def timed(library: Library, workload: Workload, inputs: Values, keep: bool) -> tuple[float, Values]:
    """Run once. No device output outlives the call, so no later run can reuse one."""
    constants = [k for k, x in enumerate(inputs, 1) if not hasattr(x, "shape")]
    function = library.prepare(workload.run, (0, *constants))
    library.finish([])
    start = time.perf_counter()
    outputs = function(library.xp, *inputs)
    library.finish(outputs)
    seconds = time.perf_counter() - start
    if library.name != "numpy" and any(isinstance(x, np.ndarray | np.generic) for x in outputs):
        raise WrongResultError("an output is a NumPy array")
    return seconds, tuple(library.download(x) for x in outputs) if keep else ()


def measure(
    workload: Workload, libraries: Sequence[Library], size: str, repeats: int
) -> dict[str, Result]:
    """Time and check one workload. A library that fails drops out; the others go on."""
    host = workload.inputs(size)
    results = {library.name: Result() for library in libraries}
    inputs: dict[str, Values] = {}
    source: str | None = None
    reference: Values = ()
    if size != "gpu":
        numpy = load_library("numpy")
        source, reference = "numpy", timed(numpy, workload, numpy.upload(host), keep=True)[1]

    rank = {name: i for i, name in enumerate(REFERENCE_ORDER)}
    order = sorted(libraries, key=lambda library: rank.get(library.name, len(rank)))
    for library in order:
        result = results[library.name]
        with result.recording_failure():
            inputs[library.name] = library.upload(host)
            result.first, outputs = timed(library, workload, inputs[library.name], keep=True)
            result.reference = source
            result.allowance_used = compare(workload, outputs, reference or outputs)
            if source is None:
                source, reference = library.name, outputs

    for repeat in range(repeats):
        order = order[1:] + order[:1]
        last = repeat == repeats - 1
        for library in order:
            result = results[library.name]
            if result.failed:
                continue
            with result.recording_failure():
                library.reset_peak()
                seconds, outputs = timed(library, workload, inputs[library.name], keep=last)
                result.peak_bytes = library.peak()
                result.warm.append(seconds)
                if last:
                    used = compare(workload, outputs, reference)
                    result.allowance_used = max(result.allowance_used, used)
                    result.median = statistics.median(result.warm)

    passed = [result for result in results.values() if not result.failed]
    if size == "gpu" and len(passed) == 1:
        passed[0].status = "unchecked"
    return results


def ratio(row: dict[str, Result], name: str, first: str) -> float | None:
    median, base = row[name].median, row[first].median
    return median / base if median and base else None


def table_line(label: str, cells: Sequence[str], ratios: Sequence[str]) -> str:
    return f"{label:<20}" + "".join(f"{c:>26}" for c in cells) + "".join(f"{r:>18}" for r in ratios)


def time_cell(result: Result) -> str:
    if result.median is None or result.first is None:
        return result.status.upper()
    mark = "?" if result.status == "unchecked" else ""
    return f"{mark}{result.median * 1e3:.2f} ({result.first * 1e3:.1f})"


def ratio_cell(value: float | None) -> str:
    return "-" if value is None else f"{value:.3g}x"


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = ("glarray", *TRACING, *REFERENCE_ORDER)
    parser.add_argument("--xp", action="append", choices=names, help="repeatable")
    parser.add_argument("--size", choices=("tiny", "cpu", "gpu"), default="cpu")
    parser.add_argument("--only", action="append", metavar="NAME", help="a workload; repeatable")
    parser.add_argument("--repeats", type=int, default=5, help="warm runs (default: 5)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    parser.add_argument("--workloads", type=Path, metavar="FILE", help="a module with WORKLOADS")
    args = parser.parse_args(argv)
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    workloads = load_workloads(args.workloads) if args.workloads else WORKLOADS
    known = [workload.name for workload in workloads]
    if unknown := [name for name in args.only or () if name not in known]:
        parser.error(f"no workload {', '.join(unknown)}; choose from {', '.join(known)}")
    args.selected = [workload for workload in workloads if workload.name in (args.only or known)]
    names = args.xp or installed_libraries(args.size)
    try:
        args.libraries = [load_library(name) for name in dict.fromkeys(names)]
    except ImportError as error:
        parser.error(str(error))
    return args


def main(argv: Sequence[str] | None = None) -> int:
    args = parse_arguments(argv)
    libraries: list[Library] = args.libraries
    first, *others = names = [library.name for library in libraries]
    versions = {
        lib.name: lib.version + (f" on {lib.device}" if lib.device else "") for lib in libraries
    }
    print(", ".join(f"{name} {version}" for name, version in versions.items()))
    print(f"size {args.size}; ms, median of {args.repeats} (first call); ratios to {first}")
    print(table_line("workload", names, others))

    rows: dict[str, dict[str, Result]] = {}
    for workload in args.selected:
        setup = Result()
        row = dict.fromkeys(names, setup)  # stands if the inputs or the reference fail
        with setup.recording_failure():
            row = measure(workload, libraries, args.size, args.repeats)
        rows[workload.name] = row
        cells = [time_cell(row[name]) for name in names]
        ratios = [ratio_cell(ratio(row, name, first)) for name in others]
        print(table_line(workload.name, cells, ratios), flush=True)
        gc.collect()
        for library in libraries:
            with row[library.name].recording_failure():
                library.release()

    means, summary = {}, []
    for name in others:
        values = [value for row in rows.values() if (value := ratio(row, name, first))]
        means[name] = statistics.geometric_mean(values) if values else None
        summary.append(f"{ratio_cell(means[name])} ({len(values)}/{len(rows)})")
    if others:
        print(table_line("geometric mean", [""] * len(names), summary))
    outcomes = [(title, name, row[name]) for title, row in rows.items() for name in names]
    for title, name, result in outcomes:
        if result.failed:
            against = f" against {result.reference}" if result.reference else ""
            print(f"{result.status.upper()} {title} on {name}{against}: {result.message}")
    if any(result.status == "unchecked" for *_, result in outcomes):
        print("? unchecked: no second library agreed with this result")
    if args.json:
        report = {
            "size": args.size,
            "libraries": versions,
            "results": {t: {n: asdict(r) for n, r in row.items()} for t, row in rows.items()},
            "ratios_to": first,
            "geometric_mean": means,
        }
        args.json.write_text(json.dumps(report, indent=2) + "\n")
    return int(any(result.failed for *_, result in outcomes))


if __name__ == "__main__":
    sys.exit(main())
