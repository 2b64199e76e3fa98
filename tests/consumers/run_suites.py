"""Run other libraries' own array-API tests on glarray.

    python tests/consumers/run_suites.py [SUITE ...] [-- PYTEST ARGUMENT ...]

The exit status is 1 if a suite has more failures than docs/libraries.md accounts for.
"""

import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree as ET

HERE = Path(__file__).resolve().parent

# It calls Python's max on 524,288 elements, which is a launch and a read-back for each.
TOO_SLOW = "TestMinimumPhase and test_hilbert"


class Suite(NamedTuple):
    modules: list[str]
    known_failures: int


class Outcome(NamedTuple):
    passed: int
    failed: list[str]


SUITES = {
    "array-api-extra": Suite(["array_api_extra.tests.main"], 1),
    "scikit-learn": Suite(["sklearn"], 0),
    "scipy": Suite(
        [f"scipy.{name}" for name in ("fft", "cluster", "special", "stats", "signal")], 6
    ),
}


def run(modules, options=()):
    """Run pytest on installed modules, from a folder where it finds no settings of ours."""
    variables = {
        "PYTHONPATH": os.pathsep.join([str(HERE), str(HERE.parents[1]), *sys.path]),
        "GALLIVM_PERF": "nopt",  # on llvmpipe, compiling outweighs running such small arrays
    }
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        command = [sys.executable, "-m", "pytest", "-q", "-p", "consumer_plugin"]
        command += ["-p", "no:cacheprovider", "--rootdir", sysconfig.get_path("purelib")]
        command += ["-m", "not slow and not xslow", "--junitxml", report, "--disable-warnings"]
        command += ["-W", "error:`xpx:DeprecationWarning"]  # array-api-extra's tests expect that
        command += ["-k", f"not ({TOO_SLOW})"]
        done = subprocess.run(
            [*command, *options, "--pyargs", *modules], cwd=folder, env=os.environ | variables
        )
        if done.returncode not in (0, 1):
            raise SystemExit(f"pytest ended with status {done.returncode}")
        cases = [
            (f"{case.get('classname')}::{case.get('name')}", {child.tag for child in case})
            for case in ET.parse(report).iter("testcase")
        ]
    passed = sum(not tags & {"failure", "error", "skipped"} for _, tags in cases)
    return Outcome(passed, [name for name, tags in cases if tags & {"failure", "error"}])


def main(arguments):
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    names = arguments[:cut] or list(SUITES)
    if not set(names) <= set(SUITES):
        raise SystemExit(f"{__doc__}\nThe suites are {', '.join(SUITES)}.")
    outcomes = {name: run(SUITES[name].modules, arguments[cut + 1 :]) for name in names}
    for name, (passed, failed) in outcomes.items():
        print(
            f"{name}: {passed} passed, {len(failed)} failed ({SUITES[name].known_failures} known)"
        )
    return int(any(len(outcomes[name].failed) > SUITES[name].known_failures for name in names))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
