"""Run NumPy's own tests of ``lib``, ``linalg`` and ``fft`` through ``glarray.numpy``.

    python tests/consumers/numpy_suite.py [PYTEST ARGUMENT ...]

Their imports of NumPy's public modules are redirected, and every array goes to the device.
This file is also the pytest plugin that does that.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from glarray import _callers
from glarray._offload import redirect

HERE = Path(__file__).resolve().parent
FOLDERS = [Path(np.__file__).parent / name / "tests" for name in ("fft", "lib", "linalg")]


def pytest_configure():
    def is_users(names):
        return Path(names.get("__file__") or "").parent in FOLDERS

    _callers.is_users = is_users
    redirect.Redirection()


def main():
    path = os.pathsep.join([str(HERE), str(HERE.parents[1]), *sys.path])
    variables = {"PYTHONPATH": path, "GALLIVM_PERF": "nopt", "GLARRAY_OFFLOAD_SIZE": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "numpy_suite", "-p", "no:cacheprovider"]
    command += ["-m", "not slow", "--timeout", "60", "-c", os.devnull, *map(str, FOLDERS)]
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, **variables}
        return subprocess.call([*command, *sys.argv[1:]], cwd=folder, env=environment)


if __name__ == "__main__":
    sys.exit(main())
