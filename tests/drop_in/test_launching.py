"""``python -m glarray run`` and ``%load_ext glarray``."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from isolation import PATIENCE, output_of

each = pytest.mark.parametrize
RUN = ["-m", "glarray", "run", "--offload-size", "64"]

PROGRAMS = {
    "arguments": """
        import atexit, sys, helper
        print(sys.argv, __name__, __file__, sys.path[0], sys.modules["__main__"].helper is helper)
        atexit.register(lambda: print(helper.x.sum()))
        sys.exit(3)
    """,
    "traceback": """
        from numpy.linalg import inv
        import helper
        def f():
            helper.x[500]
        try:
            f()
        except IndexError as error:
            raise RuntimeError("é") from error
    """,
    "recursion": "def f(): 1 / 0 if f.n > 600 else setattr(f, 'n', f.n + 1) or f()\nf.n = 0\nf()",
    "syntax": "x = = 1",
    "processes": """
        import multiprocessing, numpy as np, helper
        def total(k):
            return (helper.x * k).sum(), np.ones(100) * k
        if __name__ == "__main__":
            helper.x += 0
            for method in multiprocessing.get_all_start_methods():
                with multiprocessing.get_context(method).Pool(1) as pool:
                    print(pool.map(total, [2, helper.x]))
    """,
}


def python(folder, *arguments):
    path = os.pathsep.join([str(Path(__file__).parents[2]), *sys.path])
    done = subprocess.run(
        [sys.executable, "-W", "ignore::DeprecationWarning", *arguments],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": path},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )
    return done.returncode, done.stdout, done.stderr


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "helper.py").write_text("from numpy import *\nx = arange(100.0) * 2")
    return tmp_path


@each("name", PROGRAMS)
def test_a_script_behaves_as_under_python(name, folder):
    text = textwrap.dedent(PROGRAMS[name])
    (folder / "a b.py").write_text(text, encoding="utf-8-sig", newline="\r\n")
    arguments = ["a b.py", "--report", "-m", "--", "c d"]
    assert python(folder, *RUN, *arguments) == python(folder, *arguments)


def test_a_module_behaves_as_under_python(folder):
    (folder / "tool.py").write_text(textwrap.dedent(PROGRAMS["arguments"]))
    assert python(folder, *RUN, "-m", "tool", "-x") == python(folder, "-m", "tool", "-x")


def test_only_the_users_code_is_redirected_and_reported(folder):
    text = "import numpy.fft as f, pandas.core.frame as p, helper\nprint(f.__name__, p.np.__name__)"
    (folder / "main.py").write_text(text)
    code, output, errors = python(folder, *RUN, "--report", "main.py")
    assert (code, output) == (0, "glarray.numpy.fft numpy\n")
    assert "helper.py:2" in errors and "GPU: arange, multiply" in errors


@each("arguments", [[], ["missing.py"], ["--offload-size", "0", "helper.py"]])
def test_a_bad_command_line_says_why(arguments, folder):
    code, _, errors = python(folder, *RUN, *arguments)
    assert code == 2 and "error: " in errors and "Traceback" not in errors


def test_ipython_redirects_and_reports(tmp_path):
    code = """
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance()
        shell.run_cell("%load_ext glarray")
        shell.run_cell("import numpy as np; print(np.__name__)")
        shell.run_cell("%%glarray_report\\nx = np.ones(99) + 1")
        shell.run_cell("%unload_ext glarray")
        shell.run_cell("import numpy as np; print(np.__name__)")
    """
    # IPython warns if the shell's active environment is not the interpreter's.
    ipython = {"IPYTHONDIR": str(tmp_path), "VIRTUAL_ENV": sys.prefix}
    lines = output_of(code, GLARRAY_OFFLOAD_SIZE="64", **ipython).splitlines()
    assert (lines[0], lines[-1]) == ("glarray.numpy", "numpy") and "    GPU: ones, add" in lines
