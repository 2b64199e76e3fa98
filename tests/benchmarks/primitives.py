"""Time single operations on glarray and its peers, interleaved in one process.

    python primitives.py --xp glarray --xp cupy [--doubles]

Each case is run several times between two waits for the device, and the median of five such
batches counts. A ratio is the fastest peer's time over glarray's, so above 1 glarray is faster.
Every result is checked against the first peer's. The exit status is 1 after any failure.
"""

import argparse
import gc
import json
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from run import compare_array, load_library
from workloads import softmax

LARGE = 1 << 26
SQUARE = (8192, 8192)
BATCH_SECONDS = 0.01


@dataclass(frozen=True)
class Case:
    """``inputs`` are shapes of normal random numbers, or functions of a generator."""

    name: str
    function: Callable
    inputs: tuple
    dtype: str = "float32"
    passes: float = 0  # the least bytes moved, in multiples of the first input
    flops: float = 0
    tolerance: float = 1e-3


def layer_norm(xp, x):
    mean, variance = xp.mean(x, axis=-1, keepdims=True), xp.var(x, axis=-1, keepdims=True)
    return (x - mean) / xp.sqrt(variance + 1e-5)


def chain(xp, x):
    for _ in range(250):
        x = xp.abs(x * 0.5 - 1) + 0.25
    return x


def positive_definite(*shape):
    def make(rng):
        a = rng.standard_normal((*shape, shape[-1]), dtype=np.float32)
        return a @ a.mT / shape[-1] + np.eye(shape[-1], dtype=np.float32)

    return make


def reductions(name):
    shapes = {
        "full": ((LARGE,), None),
        "rows": (SQUARE, 1),
        "columns": (SQUARE, 0),
        "short axis": ((LARGE // 16, 16), 1),
    }
    for label, (shape, axis) in shapes.items():

        def function(xp, x, axis=axis):
            return getattr(xp, name)(x, axis=axis)

        yield Case(f"{name}, {label}", function, (shape,), passes=1)


def product(name, left, right, function=lambda xp, a, b: a @ b):
    flops = 2 * np.prod(left, dtype=float) * (right[-1] if len(right) > 1 else 1)
    passes = float(len(right) == 1)
    return Case(f"matmul {name}", function, (left, right), passes=passes, flops=flops)


SMALL_MATRICES = positive_definite(100_000, 4)
CASES = [
    Case("a + b", lambda xp, a, b: a + b, ((LARGE,), (LARGE,)), passes=3),
    *reductions("sum"),
    *reductions("argmax"),
    Case("softmax", softmax, ((65536, 1024),), passes=2),
    Case("layer norm", layer_norm, ((65536, 1024),), passes=2),
    Case("transposed copy", lambda xp, x: xp.reshape(x.T, (-1,)), (SQUARE,), passes=2),
    Case(
        "gather",
        lambda xp, x, i: x[i],
        ((LARGE,), lambda rng: rng.integers(LARGE, size=LARGE, dtype=np.int32)),
        passes=3,
    ),
    product("4096", (4096, 4096), (4096, 4096)),
    product("4001", (4001, 4001), (4001, 4001)),
    product("a.T @ b", (4096, 4096), (4096, 4096), lambda xp, a, b: a.T @ b),
    product("a @ b.T", (4096, 4096), (4096, 4096), lambda xp, a, b: a @ b.T),
    product("batched 64 x 64", (8192, 64, 64), (8192, 64, 64)),
    product("skinny", (1 << 20, 32), (32, 64)),
    product("split", (64, 1 << 20), (1 << 20, 32)),
    product("by vector", SQUARE, (8192,)),
    Case(
        "cumulative sum", lambda xp, x: xp.cumulative_sum(x), ((LARGE,),), passes=2, tolerance=0.02
    ),
    Case("sort", lambda xp, x: xp.sort(x), ((LARGE,),), passes=2),
    Case("argsort", lambda xp, x: xp.argsort(x), ((LARGE,),), passes=3),
    Case("fft 2^24", lambda xp, x: xp.fft.fft(x), ((1 << 24,),), "complex64", passes=2),
    Case("fft 4096 x 4096", lambda xp, x: xp.fft.fftn(x), ((4096, 4096),), "complex64", passes=2),
    Case("fft 1120 x 1960", lambda xp, x: xp.fft.fftn(x), ((1120, 1960),), "complex64", passes=2),
    Case("cholesky 2048", lambda xp, a: xp.linalg.cholesky(a), (positive_definite(2048),)),
    Case(
        "solve 2048",
        lambda xp, a, b: xp.linalg.solve(a, b),
        (positive_definite(2048), (2048, 16)),
    ),
    Case("qr 2048", lambda xp, a: xp.abs(xp.linalg.qr(a)[0]), (positive_definite(2048),)),
    Case("eigh 512", lambda xp, a: xp.linalg.eigh(a)[0], (positive_definite(512),)),
    Case("svd 512", lambda xp, a: xp.linalg.svd(a)[1], ((512, 512),)),
    Case("inv 100,000 x 4 x 4", lambda xp, a: xp.linalg.inv(a), (SMALL_MATRICES,)),
    Case("cholesky 100,000 x 4 x 4", lambda xp, a: xp.linalg.cholesky(a), (SMALL_MATRICES,)),
    Case("solve 100,000 x 4 x 4", lambda xp, a: xp.linalg.solve(a, a + 1), (SMALL_MATRICES,)),
    Case("svd 100,000 x 4 x 4", lambda xp, a: xp.linalg.svd(a)[1], (SMALL_MATRICES,)),
    Case("1,000 ops on 1,000 elements", chain, ((1000,),)),
]


def make_inputs(case, cache):
    arrays = []
    for number, given in enumerate(case.inputs):
        rng = np.random.default_rng(number)
        if callable(given):
            arrays.append(given(rng))
            continue
        size = int(np.prod(given))
        if number not in cache or cache[number].size < size:
            cache[number] = rng.standard_normal(size, dtype=np.float32)
        arrays.append(cache[number][:size].reshape(given).astype(case.dtype, copy=False))
    return arrays


def batch(library, function, count):
    library.finish([])
    start = time.perf_counter()
    for _ in range(count):
        result = function()
        if library.name == "glarray" and not isinstance(result, np.ndarray):
            library.xp.evaluate(result)
    library.finish([])
    return (time.perf_counter() - start) / count


def compete(functions):
    """The median seconds of each library's function."""
    counts = {
        library: max(1, min(100, int(BATCH_SECONDS / min(batch(library, f, 1) for _ in range(5)))))
        for library, f in functions.items()
    }
    rounds = [
        {library: batch(library, f, counts[library]) for library, f in functions.items()}
        for _ in range(5)
    ]
    return {library.name: statistics.median(r[library] for r in rounds) for library in functions}


def measure(case, libraries, cache, doubles):
    host = make_inputs(case, cache)
    if doubles:
        host = [
            x if x.dtype.kind == "i" else x.astype(np.promote_types(x.dtype, float)) for x in host
        ]
    functions = {}
    for library in libraries:
        inputs = library.upload(host)
        functions[library] = lambda xp=library.xp, inputs=inputs: case.function(xp, *inputs)
    if len(libraries) > 1:
        got, reference = (library.download(functions[library]()) for library in libraries[:2])
        compare_array(got, reference, case.tolerance, outliers=0)
    return {
        "seconds": compete(functions),
        "bytes": case.passes * host[0].nbytes,
        "flops": case.flops,
    }


def measure_transfers(libraries):
    host = np.random.default_rng(0).random(LARGE, dtype=np.float32)
    uploads, downloads = {}, {}
    for library in libraries:
        (x,) = library.upload([host])
        np.testing.assert_array_equal(library.download(x), host)
        uploads[library] = lambda lib=library: lib.xp.asarray(host, device=lib.device, copy=True)
        plain = {"glarray": np.asarray, "torch": lambda x: x.cpu().numpy()}
        downloads[library] = partial(plain.get(library.name, library.download), x)
    for name, functions in (("upload 256 MiB", uploads), ("download 256 MiB", downloads)):
        yield name, {"seconds": compete(functions), "bytes": host.nbytes, "flops": 0}


def report(name, row):
    ours, *peers = row["seconds"].values()
    rate = f"{row['flops'] / ours / 1e12:.1f} TFLOP/s" if row["flops"] else ""
    rate = f"{row['bytes'] / ours / 1e9:.0f} GB/s" if row["bytes"] else rate
    times = "".join(f"{seconds * 1e3:>10.3f}" for seconds in (ours, *peers))
    print(f"{name:<30}{times}{min(peers, default=ours) / ours:>8.2f}x{rate:>16}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xp", action="append", required=True, help="glarray first; repeatable")
    parser.add_argument("--only", action="append", metavar="TEXT", help="part of a case's name")
    parser.add_argument("--doubles", action="store_true", help="float64 and complex128")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    args = parser.parse_args()
    libraries = [load_library(name) for name in args.xp]
    print(f"{'ms':<30}" + "".join(f"{name:>10}" for name in args.xp))
    rows, cache, failures = {}, {}, 0

    def chosen(name):
        return not args.only or any(text in name for text in args.only)

    for case in (case for case in CASES if chosen(case.name)):
        try:
            rows[case.name] = measure(case, libraries, cache, args.doubles)
            report(case.name, rows[case.name])
        except Exception as error:  # noqa: BLE001 (one case's failure must not hide the others)
            failures += 1
            print(f"{case.name:<30}FAILED {type(error).__name__}: {error}", flush=True)
        gc.collect()
    moves_bytes = chosen("upload download") and not args.doubles
    for name, row in measure_transfers(libraries) if moves_bytes else ():
        rows[name] = row
        report(name, row)
    if args.json:
        args.json.write_text(json.dumps(rows, indent=2) + "\n")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
