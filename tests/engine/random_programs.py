"""Runs seeded random programs in this process, and fails if glarray and NumPy disagree on one.

python tests/engine/random_programs.py SEED... [--length N] [--show] [--shrink]
"""

import argparse
import contextlib
import random
import sys
import textwrap
import time
import warnings
from unittest import mock

from program_model import Model
from program_writer import write_program

import glarray as xp
import glarray.numpy
from glarray._runtime import runner

LENGTHS = [150, 150, 300, 300, 300, 600, 600, 1500]  # in statements
MODES = {
    "default": contextlib.nullcontext,
    "unfused": lambda: xp.flags.override(FUSE=False),
    "portable": lambda: xp.flags.override(TUNED=False),
    "short tape": lambda: mock.patch.multiple(runner, SOFT_CAP=7, HARD_CAP=11),
}
MODE_WEIGHTS = [5, 1, 1, 1]
SHRINKING_SECONDS = 60


@contextlib.contextmanager
def program_of(seed, length=None):
    """A seed's program and the name of its mode, which is in force within the block."""
    chooser = random.Random(f"settings {seed}")
    (mode,), usual_length = chooser.choices(list(MODES), MODE_WEIGHTS), chooser.choice(LENGTHS)
    with warnings.catch_warnings(action="ignore"), MODES[mode]():
        yield write_program(seed, length or usual_length), mode


def shrunk(model):
    """A shorter program that still disagrees, found by leaving out ever smaller runs."""
    deadline, chunk = time.monotonic() + SHRINKING_SECONDS, len(model.statements) // 2
    while chunk:
        before = len(model.statements)
        for start in reversed(range(0, before, chunk)):
            if time.monotonic() > deadline:
                return model
            trial = Model(model.statements[:start] + model.statements[start + chunk :])
            if len(trial.statements) < len(model.statements) and trial.disagreement():
                model = trial
        if chunk > 1 or len(model.statements) == before:
            chunk //= 2
    return model


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--length", type=int, help="statements in each; by default 150 to 1,500")
    parser.add_argument("--show", action="store_true", help="print each program")
    parser.add_argument("--shrink", action="store_true", help="print a short form of each failure")
    parser.add_argument("--drop-in", type=int, metavar="SIZE", help="glarray.numpy's threshold")
    options = parser.parse_args()
    xp.flags.OFFLOAD_SIZE, failed = options.drop_in, False
    for seed in options.seeds:
        with program_of(seed, options.length) as (model, mode):
            if options.show:
                print(model)
            problem = model.disagreement(glarray.numpy if options.drop_in else xp)
            outcome = problem or f"{len(model.statements)} statements agree"
            print(f"seed {seed} ({mode}): {outcome}", flush=True)
            if problem and options.shrink:
                model = shrunk(model)
                print(textwrap.indent(f"{model}\n# {model.disagreement()}", "    "), flush=True)
        failed |= problem is not None
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
