"""Run NPBench's NumPy programs with only the import changed, beside NumPy, CuPy and JAX.

    python npbench.py CHECKOUT --xp glarray --xp cupy --xp jax --size gpu --json results.json

CHECKOUT is a checkout of spcl/npbench (f2d7f27). glarray runs each ``*_numpy.py`` file as it is,
with ``np`` bound to it. CuPy and JAX run the ports that NPBench ships for them; JAX's are rewritten
by hand around ``jax.jit``. Inputs are uploaded before the clock starts, and it stops on an idle
device. Results are checked against NumPy's by NPBench's own rule, and the Mandelbrot sets in 99% of
their points.

Programs that work on whole arrays run at NPBench's size L. Those that loop over elements or short
rows in Python run at size S. ``--size cpu`` runs all at S.
"""

import argparse
import copy
import importlib
import json
import multiprocessing
import pickle
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

ELEMENT_LOOPS = frozenset(
    [
        "cholesky",
        "crc16",
        "gramschmidt",
        "lu",
        "ludcmp",
        "nussinov",
        "scattering_self_energies",
        "seidel_2d",
        "spmv",
        "symm",
        "syr2k",
        "syrk",
        "trmm",
    ]
)
# At L these take NumPy over ten seconds, or gigabytes of input.
MEDIUM = frozenset(
    ["atax", "azimint_naive", "bicg", "cholesky2", "doitgen", "go_fast", "mlp", "mvt"]
)
LIBRARIES = ("glarray", "glarray.numpy", "glarray.compile", "cupy", "jax")
LIBRARIES += ("glarray+cuda", "glarray.compile+cuda")


@dataclass(frozen=True)
class Library:
    source_suffix: str
    namespace: Any
    upload: Callable[[Any], Any]
    finish: Callable[[Any], object]
    download: Callable[[Any], Any]


def load_library(name: str) -> Library:
    if name == "numpy":
        return Library("numpy", np, np.copy, lambda result: None, np.asarray)
    if name.endswith("+cuda"):  # a CUDA context keeps an NVIDIA card at its full clock
        importlib.import_module("cupy").zeros(1)
        return load_library(name.removesuffix("+cuda"))
    module = importlib.import_module(name.removesuffix(".compile"))
    if name in ("glarray", "glarray.compile"):
        return Library("numpy", module, module.array, lambda _: module.synchronize(), np.asarray)
    if name == "glarray.numpy":
        wait = importlib.import_module("glarray").synchronize
        # A product puts a large input on the device before the clock starts, as for the others.
        return Library(
            "numpy",
            module,
            lambda x: module.multiply(module.array(x), x.dtype.type(1)),
            lambda _: wait(),
            np.array,
        )
    if name == "cupy":
        wait = module.cuda.Device().synchronize
        return Library("cupy", None, module.asarray, lambda _: wait(), module.asnumpy)
    module.config.update("jax_enable_x64", True)
    module.config.update("jax_default_matmul_precision", "highest")
    return Library("jax", None, module.numpy.array, module.block_until_ready, np.asarray)


def describe(checkout: Path, name: str) -> dict[str, Any]:
    return json.loads((checkout / "bench_info" / f"{name}.json").read_text())["benchmark"]


def load_function(checkout: Path, info: dict, suffix: str, function: str, xp: Any = None) -> Any:
    folder = checkout / "npbench" / "benchmarks" / info["relative_path"]
    path = folder / f"{info['module_name']}{suffix}.py"
    scope: dict[str, Any] = {"__name__": path.stem}
    exec(compile(path.read_text(), str(path), "exec"), scope)
    if xp is not None:
        scope["np"] = xp
    return scope[function]


def preset(name: str, size: str) -> str:
    if size == "cpu" or name in ELEMENT_LOOPS:
        return "S"
    return "M" if name in MEDIUM else "L"


def make_inputs(checkout: Path, info: dict, size: str) -> dict[str, Any]:
    values = dict(info["parameters"][size])
    if init := info.get("init"):
        function = load_function(checkout, info, "", init["func_name"])
        made = function(*(values[argument] for argument in init["input_args"]))
        names = init["output_args"]
        values.update(zip(names, made if len(names) > 1 else [made], strict=True))
    return values


def run_once(library: Library, function: Any, info: dict, inputs: dict) -> tuple[float, list]:
    arguments = {
        key: library.upload(inputs[key]) if key in info["array_args"] else copy.copy(inputs[key])
        for key in info["input_args"]
    }
    library.finish(list(arguments.values()))
    start = time.perf_counter()
    result = function(*arguments.values())
    library.finish(result)
    seconds = time.perf_counter() - start
    returned = [] if result is None else list(result) if isinstance(result, tuple) else [result]
    return seconds, returned + [arguments[key] for key in info.get("output_args", ())]


def agrees(info: dict, got: Any, expected: Any) -> bool:
    if got.shape != expected.shape:
        return False
    if info["module_name"].startswith("mandelbrot"):  # points near the edge amplify rounding
        return np.isclose(expected, got).mean() >= 0.99
    if np.allclose(expected, got, info.get("rtol", 1e-5), info.get("atol", 1e-8), equal_nan=True):
        return True
    return np.linalg.norm(expected - got) / np.linalg.norm(expected) < info.get("norm_error", 1e-5)


def prepare(checkout: Path, name: str, size: str, folder: Path) -> dict[str, Any]:
    """Store a program's inputs and NumPy's outputs, and return NumPy's time."""
    info = describe(checkout, name)
    inputs = make_inputs(checkout, info, preset(name, size))
    function = load_function(checkout, info, "_numpy", info["func_name"])
    seconds, outputs = run_once(load_library("numpy"), function, info, inputs)
    with (folder / name).open("wb") as file:
        pickle.dump((inputs, [np.asarray(output) for output in outputs]), file, protocol=5)
    return {"status": "ok", "seconds": seconds}


def out_of_time(*_: object) -> None:
    raise TimeoutError


def measure(checkout: Path, name: str, xp: str, folder: Path, limit: float) -> dict[str, Any]:
    """Time a first and up to three warm runs. A slow program counts as taking just the limit."""
    library, info = load_library(xp), describe(checkout, name)
    with (folder / name).open("rb") as file:
        inputs, expected = pickle.load(file)
    signal.signal(signal.SIGALRM, out_of_time)
    times: list[float] = []
    try:
        suffix = f"_{library.source_suffix}"
        function = load_function(checkout, info, suffix, info["func_name"], library.namespace)
        if xp.startswith("glarray.compile"):
            function = library.namespace.compile(function)
        while len(times) < 2 or (len(times) < 4 and sum(times[1:]) < 0.3):
            signal.setitimer(signal.ITIMER_REAL, limit if times else 4 * limit)
            seconds, outputs = run_once(library, function, info, inputs)
            times.append(seconds)
        signal.setitimer(signal.ITIMER_REAL, 0)
        # JAX's ports return what the others write in place, so only their times are used.
        right = xp == "jax" or all(
            agrees(info, library.download(got), want)
            for got, want in zip(outputs, expected, strict=True)
        )
    except TimeoutError:
        return {"status": "slow", "seconds": limit}
    except Exception as error:  # noqa: BLE001 - one program's failure is a result
        return {"status": "error", "message": f"{type(error).__name__}: {error}"[:160]}
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    status = "ok" if right else "wrong"
    return {"status": status, "first": times[0], "seconds": statistics.median(times[1:])}


def cell(result: dict[str, Any]) -> str:
    if result["status"] == "slow":
        return f"> {result['seconds'] * 1e3:.0f}"
    if result["status"] != "ok":
        return result["status"].upper()
    first = f" ({result['first'] * 1e3:.0f})" if "first" in result else ""
    return f"{result['seconds'] * 1e3:.2f}{first}"


def report(results: dict[str, dict[str, dict]], libraries: list[str]) -> None:
    first, others = libraries[0], [*libraries[1:], "numpy"]
    print(f"{'ms (first call)':26}" + "".join(f"{xp:>20}" for xp in (first, *others)))
    for name, row in results.items():
        print(f"{name:26}" + "".join(f"{cell(row[xp]):>20}" for xp in (first, *others)))
    for name, row in results.items():
        if "message" in row[first]:
            print(f"{name}: {row[first]['message']}")
    for label, loops in (("whole arrays", False), ("element loops", True)):
        rows = [row for name, row in results.items() if (name in ELEMENT_LOOPS) == loops]
        for xp in others:
            timed = [r for r in rows if "seconds" in r[xp] and "seconds" in r[first]]
            if ratios := [r[xp]["seconds"] / r[first]["seconds"] for r in timed]:
                mean = statistics.geometric_mean(ratios)
                print(f"{label}: {first} at {mean:.3g}x {xp} over {len(ratios)} programs")
    right = sum(row[first]["status"] == "ok" for row in results.values())
    print(f"{right} of {len(results)} right on {first} within the limit")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--xp", action="append", required=True, choices=LIBRARIES)
    parser.add_argument("--size", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--limit", type=float, default=5, help="seconds for a warm run")
    parser.add_argument("--jobs", type=int, default=1, help="processes that prepare the inputs")
    parser.add_argument("--inputs", type=Path, help="a folder that keeps the inputs between runs")
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()
    names = args.only or sorted(path.stem for path in args.checkout.glob("bench_info/*.json"))
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.inputs or Path(scratch)) / args.size
        folder.mkdir(parents=True, exist_ok=True)
        index = folder / "numpy.json"
        known = json.loads(index.read_text()) if index.is_file() else {}
        with ProcessPoolExecutor(args.jobs, spawn) as pool:
            missing = [name for name in names if name not in known]
            jobs = {n: pool.submit(prepare, args.checkout, n, args.size, folder) for n in missing}
            known |= {name: job.result() for name, job in jobs.items()}
        index.write_text(json.dumps(known))
        results = {name: {"numpy": known[name]} for name in names}
        for xp in [*args.xp, "numpy"]:
            with ProcessPoolExecutor(1, spawn) as pool:
                # NumPy's loops are short enough to time again, warm and alone.
                for name in sorted(ELEMENT_LOOPS & {*names}) if xp == "numpy" else names:
                    job = pool.submit(measure, args.checkout, name, xp, folder, args.limit)
                    results[name][xp] = job.result()
                    if args.json:
                        args.json.write_text(json.dumps(results, indent=1) + "\n")
    report(results, args.xp)
    return int(any(row[args.xp[0]]["status"] != "ok" for row in results.values()))


if __name__ == "__main__":
    sys.exit(main())
