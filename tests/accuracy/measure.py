"""Measure each function's worst error on the current driver, or render docs/accuracy.md's table.

python tests/accuracy/measure.py --json docs/data/accuracy-DRIVER.json
python tests/accuracy/measure.py --render
"""

import argparse
import json
import multiprocessing
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import points
import reference

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/accuracy.md"
TABLE = re.compile(r"(<!-- table -->\n).*(<!-- end of table -->)", re.DOTALL)


def worst(name, arguments, results, flushes):
    """Return the largest error, and print its point if it is over the bound."""
    errors = reference.errors(name, arguments, results, flushes)
    place, dtype = errors.argmax(), arguments[0].dtype.name
    if errors[place] > reference.bound(name, dtype):
        point = ", ".join(str(x[place]) for x in arguments)
        print(f"{dtype}: {name}({point}) = {results[place]}, off by {errors[place]:.4g} ulp")
    return round(float(errors[place]), 4)


def measure(count, workers):
    """Return the report on ``count`` points for each function and dtype."""
    # Imported here, so that the workers, which import this module, do without.
    from device import compute, flushes  # noqa: PLC0415

    from glarray._gl.registry import default_driver  # noqa: PLC0415

    driver = default_driver()
    pending = {dtype: {} for dtype in reference.DTYPES}
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        for dtype in reference.DTYPES:
            for name in reference.names(dtype):
                arguments = points.sample(name, dtype, count, reference.arity(name))
                pending[dtype][name] = pool.submit(
                    worst, name, arguments, compute(name, *arguments), flushes(dtype)
                )
        errors = {
            dtype: {name: job.result() for name, job in jobs.items()}
            for dtype, jobs in pending.items()
        }
    return {
        "renderer": driver.capabilities.renderer,
        "pipeline": driver.config.pipeline,
        "float64": driver.config.float64,
        "points": count,
        "flushes_float32": flushes("float32"),
        "errors": errors,
    }


def is_within_bounds(report):
    return all(
        error <= reference.bound(name, dtype)
        for dtype, row in report["errors"].items()
        for name, error in row.items()
    )


def reports():
    paths = sorted((ROOT / "docs/data").glob("accuracy-*.json"))
    return [json.loads(path.read_text(encoding="utf-8")) for path in paths]


def render():
    """Return the page with its table made afresh from the reports in docs/data."""
    measured = reports()
    lines = ["Each cell gives one figure for each driver, in this order:", ""]
    for place, report in enumerate(measured, 1):
        subnormals = "flushed" if report["flushes_float32"] else "kept"
        emulated = "emulated doubles, " * (report.get("float64") == "emulated")
        lines.append(
            f"{place}. {report['renderer']}: {report['pipeline']} pipeline, {emulated}"
            f"{report['points']:,} points a cell, float32 subnormals {subnormals}."
        )
    lines += ["", f"| function | {' | '.join(reference.DTYPES)} |", "|---" * 5 + "|"]
    for name in sorted(reference.FUNCTIONS):
        cells = [cell(measured, name, dtype) for dtype in reference.DTYPES]
        lines.append(f"| `{name}` | {' | '.join(cells)} |")
    table = "\n".join(lines) + "\n"
    return TABLE.sub(lambda match: match[1] + table + match[2], PAGE.read_text(encoding="utf-8"))


def cell(measured, name, dtype):
    if name not in reference.names(dtype):
        return ""
    errors = (report["errors"].get(dtype, {}).get(name) for report in measured)
    return " / ".join("-" if error is None else f"{error:.2f}" for error in errors)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--json", type=Path, metavar="FILE", help="measure, and write the report")
    mode.add_argument("--render", action="store_true", help="update the table from docs/data")
    parser.add_argument("--points", type=int, default=10_000, help="for each function and dtype")
    parser.add_argument("--workers", type=int, help="processes for mpmath; one a core by default")
    options = parser.parse_args()
    if options.render:
        PAGE.write_text(render(), encoding="utf-8")
        return
    report = measure(options.points, options.workers)
    options.json.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
    if not is_within_bounds(report):
        sys.exit("Some errors are over their bounds.")


if __name__ == "__main__":
    main()
