"""Run the tests on real older contexts from Mesa, and on each of TextureConfig's fallbacks.

    python tests/tools/driver_matrix.py [--full] [NAME ...]

Each row first checks that it got the context that it asks for. It then runs its tests, with a
share of tests/ops that differs from the other rows', and gives every shader that they make to
glslangValidator. The exit status is 1 if any row fails.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
STORAGE = ("tests/gl/test_driver.py", "tests/gl/test_storage.py")
FAMILIES = (*STORAGE, "tests/gl/test_kernel_families.py")
NAMESPACE = (*FAMILIES, "tests/benchmarks/test_workloads.py", "tests/ops")
DOUBLES = "emulated_doubles or within_the_bound and float64"
SHARE = 12  # a row runs one in so many cases of tests/ops


class Row(NamedTuple):
    variables: str
    expected: dict[str, object]
    tests: tuple[str, ...] = STORAGE
    prefix: tuple[str, ...] = ()


def desktop(version, *, float64):
    glsl = int(version.replace(".", "")) * 10
    return Row(
        f"MESA_GL_VERSION_OVERRIDE={version} MESA_GLSL_VERSION_OVERRIDE={glsl} "
        "GLARRAY_DISABLE_EXTENSIONS=all",
        {"glsl_version": glsl, "pipeline": "fragment", "float64": float64},
        NAMESPACE,
    )


ROWS = {
    "gl-3.3": desktop("3.3", float64="emulated"),
    "gl-4.1": desktop("4.1", float64="native"),
    "gles-3.0": Row(
        "GLARRAY_API=gles MESA_GLES_VERSION_OVERRIDE=3.0 GLARRAY_DISABLE_EXTENSIONS=all",
        {"glsl_version": 300, "pipeline": "fragment", "float_channel": "32UI"},
        NAMESPACE,
    ),
    "emulated-doubles": Row(
        "GLARRAY_API=gles MESA_GLES_VERSION_OVERRIDE=3.0 GLARRAY_DISABLE_EXTENSIONS=all "
        "GLARRAY_DEFAULT_FLOAT=float64",
        {"glsl_version": 300, "float64": "emulated", "default_float": "float64"},
        ("tests/gl/test_emulated_doubles.py", "tests/accuracy/test_error_bounds.py", "-k", DOUBLES),
    ),
    "gles-3.1": Row(
        "GLARRAY_API=gles MESA_GLES_VERSION_OVERRIDE=3.1",
        {"glsl_version": 310, "pipeline": "compute", "buffer_textures": False},
        NAMESPACE,
    ),
    "gles-3.2": Row("GLARRAY_API=gles", {"glsl_version": 320, "pipeline": "compute"}, NAMESPACE),
    # Storage blocks are what discrete GPUs read, where llvmpipe would read texels.
    "gl-4.3": Row(
        "MESA_GL_VERSION_OVERRIDE=4.3 MESA_GLSL_VERSION_OVERRIDE=430 GLARRAY_TEXEL_READS=0",
        {"glsl_version": 430, "multi_bind": False, "staged_transfers": False, "texel_reads": False},
        FAMILIES,
    ),
    "softpipe": Row("GALLIUM_DRIVER=softpipe GLARRAY_DEVICE=softpipe", {"renderer": "softpipe"}),
    "glfw": Row("GLARRAY_CONTEXT=glfw", {"context": "glfw"}, prefix=("xvfb-run", "-a")),
    "floats-read-as-words": Row(
        "GLARRAY_PIPELINE=fragment GLARRAY_DOWNLOAD_FLOAT=0 GLARRAY_MAX_UNIFORM_ELEMENTS=0",
        {"float_channel": "32F", "download_float": False, "max_uniform_elements": 0},
    ),
    "unpacked": Row("GLARRAY_PIPELINE=fragment GLARRAY_PACK=0", {"pack": False}, FAMILIES),
    "small-textures": Row(
        "GLARRAY_PIPELINE=fragment GLARRAY_MAX_TEXTURE_SIZE=2048 GLARRAY_MAX_TEXTURES_IN_SHADER=4 "
        "GLARRAY_MAX_WORK_GROUPS=100",
        {"max_texture_size": 2048, "max_textures": 4, "max_work_groups": 100},
        FAMILIES,
    ),
}


def run(name, full):
    """Whether the row passes, and its output."""
    row = ROWS[name]
    variables = dict(pair.split("=") for pair in row.variables.split())
    path = os.pathsep.join([str(ROOT), str(ROOT / "tests"), *sys.path])
    environment = {"GLARRAY_DEVICE": "llvmpipe", **os.environ, "PYTHONPATH": path, **variables}

    def python(*arguments):
        command = [*row.prefix, sys.executable, "-m", *arguments]
        return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)

    info = python("glarray", "info", "--json")
    if info.returncode:
        return False, info.stdout + info.stderr
    found = {key: json.loads(info.stdout)[key] for key in row.expected}
    if found != row.expected:
        return False, f"expected {row.expected}, but got {found}"
    share = [] if full else [f"--share={SHARE}", f"--turn={list(ROWS).index(name)}"]
    tests = NAMESPACE if full else row.tests
    done = python("pytest", "-q", "--tb=short", "-p", "matrix_plugin", *share, *tests)
    return not done.returncode, done.stdout + done.stderr


def passes(name, full):
    start = time.monotonic()
    passed, output = run(name, full)
    seconds = time.monotonic() - start
    print(f"== {name} ({seconds:.0f} s): {ROWS[name].variables}\n{output}", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(ROWS))
    parser.add_argument("--full", action="store_true", help="run all of tests/ops in each row")
    options = parser.parse_args()
    names = options.names or list(ROWS)
    if unknown := [name for name in names if name not in ROWS]:
        parser.error(f"no row {', '.join(unknown)}; choose from {', '.join(ROWS)}")
    with ThreadPoolExecutor(int(os.environ.get("JOBS", "2"))) as pool:
        outcomes = list(pool.map(lambda name: passes(name, options.full), names))
    failed = [name for name, passed in zip(names, outcomes, strict=True) if not passed]
    print(f"Failed: {', '.join(failed)}" if failed else f"All {len(names)} rows passed")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
