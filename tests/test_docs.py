"""Every example in the README, the manual and the docstrings runs."""

import doctest
import importlib
import itertools
import os
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import glarray as xp

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


def run_page(page):
    """Run the blocks in order, in one namespace. The output after a >>> is checked."""
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(1))
        if block[1].startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(block[1], {}, page.name, str(page), line)
            test.globs = namespace
            assert not runner.run(test, clear_globs=False).failed
        else:
            exec(compile("\n" * line + block[1], page, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page(page, tmp_path):
    # A page may set flags that are fixed once a device is open, so each has its own interpreter.
    done = subprocess.run(
        [sys.executable, __file__, page],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])},
        text=True,
        capture_output=True,
    )
    assert not done.returncode, done.stdout + done.stderr


def test_the_examples_in_docstrings(monkeypatch, tmp_path):
    attempted = 0
    packages = [
        pkgutil.walk_packages([str(ROOT / "glarray" / x)], f"glarray.{x}.")
        for x in ("_api", "_composed")
    ]
    monkeypatch.chdir(tmp_path)  # some write files
    for found in itertools.chain(*packages):
        results = doctest.testmod(importlib.import_module(found.name), globs={"xp": xp, **vars(xp)})
        assert not results.failed, found.name
        attempted += results.attempted
    assert attempted


if __name__ == "__main__":
    run_page(Path(sys.argv[1]))
