"""Run glarray on other systems and drivers, each set up on first use.

    python tests/platforms/run.py [ROW ...]             the tests of these rows, or of all
    python tests/platforms/run.py --row ROW -- COMMAND  any command, where `python` is the row's

A row fails unless it gets the driver that it names. It needs Debian on x86-64, and all rows but
angle need root. PLATFORMS_CACHE moves the cache from ~/.cache/glarray-platforms.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time

from provision import HERE, ROOT, SetupError
from rows import ROWS


def enter(name):
    """The words that run a command in a row. Raises SetupError unless the driver is the row's."""
    row = ROWS[name]
    prefix, variables, search_first = row.prepare()
    paths = {key: [str(first), os.environ.get(key)] for key, first in search_first.items()}
    paths["PYTHONPATH"] = [os.environ.get("PYTHONPATH"), str(ROOT)]
    variables |= {key: os.pathsep.join(filter(None, parts)) for key, parts in paths.items()}
    words = [*prefix, "env", *(f"{key}={value}" for key, value in variables.items())]
    driver = output_of(words, HERE / "identify.py").strip()
    if not re.search(row.driver, driver):
        raise SetupError(f"expected a driver that matches {row.driver!r}, but got {driver!r}")
    print(f"== {name}: {driver}", file=sys.stderr, flush=True)
    return words


def output_of(words, *arguments):
    command = [*words, "python", *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise SetupError(f"glarray did not start:\n{done.stdout}{done.stderr}")
    return done.stdout


def failures_of(name):
    """Run all the steps of a row, and return what went wrong."""
    row = ROWS[name]
    try:
        words = enter(name)
        info = json.loads(output_of(words, "-m", "glarray", "info", "--json")) if row.facts else {}
    except SetupError as error:
        print(f"== {name}: {error}", file=sys.stderr, flush=True)
        return ["setting up"]
    failures = [
        f"{key} is {info[key]!r}, not {value!r}" for key, value in row.facts if info[key] != value
    ]
    for step in row.steps:
        print(f"== {name}: python {step}", flush=True)
        if subprocess.run([*words, "python", *step.split()], cwd=ROOT).returncode:
            failures.append(f"python {step}")
    return failures


def run_rows(names):
    os.environ.pop("GALLIVM_PERF", None)  # without LLVM's optimizer, its faults stay hidden
    lines, failed = [], False
    for name in names:
        start = time.monotonic()
        failures = failures_of(name)
        failed |= bool(failures)
        verdict = f"FAILED: {'; '.join(failures)}" if failures else "passed"
        lines.append(f"{name:8} {time.monotonic() - start:4.0f} s  {verdict}")
    print("\n".join(lines))
    return int(failed)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--row", choices=ROWS, help="run the command after -- in this row")
    parser.add_argument("words", nargs="*", metavar="ROW", help=", ".join(ROWS))
    options = parser.parse_args()
    if options.row:
        try:
            words = enter(options.row)
        except SetupError as error:
            return f"{options.row}: {error}"
        return subprocess.run([*words, *(options.words or ["true"])]).returncode
    if unknown := [name for name in options.words if name not in ROWS]:
        parser.error(f"no row {', '.join(unknown)}; choose from {', '.join(ROWS)}")
    return run_rows(options.words or list(ROWS))


if __name__ == "__main__":
    sys.exit(main())
