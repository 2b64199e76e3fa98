"""``%load_ext glarray``."""

from __future__ import annotations

from typing import Any

from glarray._offload.redirect import Redirection
from glarray._offload.report import reporting

_redirections: list[Redirection] = []


def load_ipython_extension(shell: Any) -> None:
    """Redirect later imports of NumPy, and add the cell magic ``%%glarray_report``."""

    def glarray_report(_line: str, cell: str) -> None:
        """Run the cell, and print what ran on the GPU and what was moved, line by line."""
        with reporting() as report:
            shell.run_cell(cell)
        print(report)

    _redirections.append(Redirection())
    shell.register_magic_function(glarray_report, "cell")


def unload_ipython_extension(_shell: Any) -> None:
    """Stop redirecting."""
    while _redirections:
        _redirections.pop().end()
