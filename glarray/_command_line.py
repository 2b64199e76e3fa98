"""``python -m glarray info``: a report on the device, fit to paste into a bug report."""

from __future__ import annotations

import argparse
import dataclasses
import json
import platform
import sys
import warnings
from collections.abc import Sequence

import numpy as np

import glarray
from glarray import _dtypes
from glarray._errors import DriverError, SoftwareRendererWarning
from glarray._flags import flags
from glarray._gl.registry import all_drivers, default_driver


def report() -> dict[str, object]:
    """The default device, how it is used and the software around it, as JSON data."""
    with warnings.catch_warnings(action="ignore", category=SoftwareRendererWarning):
        driver = default_driver()
    config = driver.config
    return {
        "renderer": driver.name,
        "vendor": driver.capabilities.vendor,
        "version": driver.capabilities.version_text,
        "context": driver.context.kind,
        **{field.name: getattr(config, field.name) for field in dataclasses.fields(config)},
        "dtypes": [name for name, dtype in _dtypes.BY_NAME.items() if dtype in config.dtypes],
        "default_float": config.default_float.name,
        "default_int": config.default_int.name,
        "memory_budget": driver.budget,
        "devices": [f"{other.index}: {other.name}" for other in all_drivers()],
        "flags": repr(flags),
        "glarray": glarray.__version__,
        "numpy": np.__version__,
        "python": platform.python_version(),
        "platform": platform.platform(),
    }


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return the exit status."""
    parser = argparse.ArgumentParser(prog="python -m glarray")
    commands = parser.add_subparsers(dest="command", required=True)
    info = commands.add_parser("info", help="describe the device that glarray would use")
    info.add_argument("--json", action="store_true", help="print JSON in place of a table")
    options = parser.parse_args(arguments)
    try:
        facts = report()
    except (DriverError, ValueError) as error:
        print(error, file=sys.stderr)
        return 1
    if options.json:
        print(json.dumps(facts, indent=2))
    else:
        width = max(map(len, facts))
        rows = [
            f"{name:{width}}  {', '.join(value) if isinstance(value, list) else value}\n"
            for name, value in facts.items()
        ]
        sys.stdout.write("".join(rows))  # at once, as a reader such as `head` may leave early
    return 0
