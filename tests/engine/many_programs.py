"""Runs many long random programs in parallel processes, and fails if any disagrees with NumPy.

python tests/engine/many_programs.py PROGRAMS JOBS [--first SEED]

The seeds take turns over the device as it is and the variants of it in ``DEVICES``.
"""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

# Each shrinks a limit, or takes a path, that a device would not reach by itself.
DEVICES = {
    "small bindings": {"MAX_BINDING_BYTES": "32768", "MAX_WORK_GROUPS": "7"},
    "storage blocks": {"MAX_BINDING_BYTES": "65536", "TEXEL_READS": "0"},
    "few textures": {"MAX_TEXTURES_IN_SHADER": "4", "MAX_SHARED_BYTES": "16384"},
    "fragment": {"PIPELINE": "fragment"},
}
TURNS = [turn for flags in DEVICES.values() for turn in ({}, flags)]
SCRIPT = Path(__file__).resolve().with_name("random_programs.py")
PATIENCE = 1800  # seconds before a program counts as hung


class Outcome(NamedTuple):
    statements: int  # that agree
    failure: str | None  # what went wrong, and the command that repeats it


def run_seed(seed, flags, *options):
    """Run one program in a process of its own, so that a crash is a failure like any other."""
    variables = {f"GLARRAY_{flag}": value for flag, value in flags.items()}
    path = os.pathsep.join([str(SCRIPT.parents[2]), *sys.path])
    arguments = [str(SCRIPT), str(seed), *options]
    settings = [f"{name}={value}" for name, value in variables.items()]
    again = " ".join([*settings, "python", *arguments, "--shrink"])
    try:
        done = subprocess.run(
            [sys.executable, *arguments],
            env={**os.environ, **variables, "PYTHONPATH": path},
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
    except subprocess.TimeoutExpired:
        return Outcome(0, f"no answer in {PATIENCE} s: {again}")
    agreed = re.search(r"(\d+) statements agree", done.stdout)
    if done.returncode or not agreed:
        return Outcome(0, f"{done.stdout}{done.stderr}exit status {done.returncode}: {again}")
    return Outcome(int(agreed[1]), None)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("programs", type=int)
    parser.add_argument("jobs", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.programs)
    statements = failures = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        runs = [pool.submit(run_seed, seed, TURNS[seed % len(TURNS)]) for seed in seeds]
        for count, run in enumerate(as_completed(runs), start=1):
            outcome = run.result()
            statements += outcome.statements
            if outcome.failure:
                failures += 1
                print(outcome.failure, flush=True)
            if count % 10 == 0 or count == len(runs):
                print(f"{count} programs, {statements} statements, {failures} failed", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
