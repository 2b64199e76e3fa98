"""``python -m glarray``: runs a program, or reports on the device for a bug report."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Sequence

from glarray._command_line import check, info, run
from glarray._errors import DriverError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m glarray")
    commands = parser.add_subparsers(dest="command", required=True)
    described = commands.add_parser("info", help="describe the device that glarray would use")
    checked = commands.add_parser(
        "check", help="compare every maths function and family of kernels with NumPy"
    )
    commands.add_parser("run", help="run a NumPy program with its large arrays on the GPU")
    for command in (described, checked):
        command.add_argument("--json", action="store_true", help="print JSON in place of a table")
    checked.add_argument(
        "--thorough",
        action="store_true",
        help="give every function a kernel of its own in every shape, which takes minutes",
    )
    checked.add_argument(
        "--only", nargs="+", metavar="NAME", choices=check.NAMES, help="functions or families"
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return the exit status."""
    given = sys.argv[1:] if arguments is None else list(arguments)
    if given[:1] == ["run"]:  # what follows the program's name is not for this parser
        return run.main(given[1:])
    options = _parser().parse_args(given)
    try:
        facts = info.facts()
    except (DriverError, ValueError) as error:
        print(error, file=sys.stderr)
        return 1
    if options.command == "info":
        _write(json.dumps(facts, indent=2) if options.json else info.table(facts))
        return 0
    report = check.run(options.only or check.NAMES, thorough=options.thorough)
    if options.json:
        _write(json.dumps({**report.as_json(), "device": facts}, indent=2))
    else:
        _write(f"{info.table(facts)}\n\n{report}")
    return int(bool(report.failures))


def _write(text: str) -> None:
    sys.stdout.write(text + "\n")  # at once, as a reader such as `head` may leave early
