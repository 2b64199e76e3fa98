"""Write docs/support.md and tests/public_names.txt from the code.

python tests/make_reference.py
"""

import inspect
import re
import warnings
from pathlib import Path

import numpy as np
from calls import (
    ARRAYS,
    DTYPES,
    SEQUENCES,
    array_functions,
    call,
    is_function,
    namespaces,
    valid_arguments,
)

import glarray as xp
from glarray._composed.absent import ARRAY_REASONS, REASONS

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs" / "support.md"
PINNED = ROOT / "tests" / "public_names.txt"

INTRODUCTION = """\
# Reference

Every public name, with its signature and the dtypes it takes. `help(name)` has the whole docstring.
`python tests/make_reference.py` writes this page from the code.

| Takes | Dtypes |
|---|---|
| bool | `bool` |
| integer | `int8` to `int64`, `uint8` to `uint64` |
| real | `float32`, `float64` |
| complex | `complex64`, `complex128` |
| all | all 13 |

A function of floats converts the integers and booleans that it takes. Every function runs on both
pipelines. A device without doubles [emulates them](devices.md#doubles).
"""

KINDS = {"bool": xp.bool, "integer": xp.int32, "real": xp.float32, "complex": xp.complex64}
_NUMPYS_OBJECTS = ("ScalarType", "dtypes", "exceptions", "sctypeDict", "typecodes")
SHAPES = [(0, 3, 3), (3,), (0, 0), (3, 3), (0, 3, 3, 3)]  # an empty array runs no kernel


def members(cls):
    """The public attributes that glarray's own code gives a class, and its special methods."""
    found = {}
    for base in () if cls is xp.Device else reversed(cls.__mro__):  # a device is only a token
        if base.__module__.startswith("glarray"):
            found |= vars(base)
    return {
        name: member
        for name, member in sorted(found.items())
        if not name.startswith("_")
        or (cls is xp.Array and name.endswith("__") and inspect.isfunction(member))
        if cls is not xp.Array or name not in ARRAY_REASONS
    }


def is_numpys(value):
    owners = getattr(value, "__module__", None), type(value).__module__
    is_same = any(value is getattr(np, name) for name in _NUMPYS_OBJECTS)
    return is_same or any(str(x).startswith("numpy") for x in owners)


def signature(name, value, *, is_member=False):
    """The name and, for a function, its parameters without their types."""
    if is_numpys(value) or not is_function(value):
        return name
    given = list(inspect.signature(value).parameters.values())
    if is_member and not isinstance(value, staticmethod):
        del given[0]  # self
    bare = [p.replace(annotation=p.empty) for p in given]
    return f"{name}{inspect.Signature(bare)}"


def summary(value):
    if is_numpys(value):
        return "NumPy's own."
    if isinstance(value, xp.DType):
        return "A dtype."
    if value is None or isinstance(value, float | str | bool):
        return f"`{value!r}`"
    lines = (value.__doc__ or "").strip().splitlines() or [""]
    return lines[0].replace("``", "`").replace("|", r"\|")


def accepts(function, dtype):
    for shape in SHAPES:
        arguments = valid_arguments(function, xp.ones(shape, dtype=dtype))
        if not arguments.keys() & {*ARRAYS, *SEQUENCES, *DTYPES}:
            if "dtype" not in inspect.signature(function).parameters:
                return False
            arguments["dtype"] = dtype
        try:
            call(function, arguments)
        except (ValueError, IndexError):  # the shape may be to blame
            continue
        except TypeError:
            return False
        return True
    return False


def takes(value):
    if value not in list(array_functions().values()):
        return ""
    with warnings.catch_warnings(action="ignore"):
        kinds = [kind for kind, dtype in KINDS.items() if accepts(value, dtype)]
    return "all" if len(kinds) == len(KINDS) else ", ".join(kinds)


def chapters(module):
    """The module's names. Those of the main one are grouped by the subjects that it gathers."""
    if module is not xp:
        return {"": module.__all__}
    groups = {"Array": ["Array"]}
    for subject in re.findall(r"__all__ \+= _(\w+)\.", inspect.getsource(xp)):
        title = (
            subject.replace("_", " ")
            .capitalize()
            .replace("Nan", "NaN")
            .replace("Numpys", "NumPy's")
        )
        groups[title] = getattr(xp, f"_{subject}").__all__
    return groups


def coverage():
    """The functions, methods and attributes of NumPy's that glarray has, and those it lacks."""
    pairs = {
        "numpy": (np, xp),
        "numpy.linalg": (np.linalg, xp.linalg),
        "numpy.fft": (np.fft, xp.fft),
        "numpy.random": (np.random, xp.random),
        "numpy.emath": (np.emath, xp.emath),
        "ndarray": (np.ones((1, 1)), xp.ones((1, 1))),
        "Generator": (np.random.default_rng(), xp.random.default_rng()),
        "RandomState": (np.random.RandomState(), xp.random.RandomState()),
    }
    found = {}
    for title, (theirs, ours) in pairs.items():
        names = [name for name in getattr(theirs, "__all__", dir(theirs)) if name[0] != "_"]
        if inspect.ismodule(theirs):
            values = {name: getattr(theirs, name) for name in names}
            names = [k for k, v in values.items() if callable(v) and not inspect.isclass(v)]
        present = [name for name in names if hasattr(ours, name)]
        found[title] = present, sorted(set(names) - set(present))
    return found


def reference():
    """The text of docs/support.md."""
    lines, classes = [INTRODUCTION], []
    for path, module in namespaces().items():
        lines.append(f"## `{path}`\n")
        for title, names in chapters(module).items():
            lines += [f"### {title}\n"] * bool(title) + ["| Name | Takes | |", "|---|---|---|"]
            for name in names:
                value = getattr(module, name)
                lines.append(f"| `{signature(name, value)}` | {takes(value)} | {summary(value)} |")
                classes += [(f"{path}.{name}", value)] * inspect.isclass(value)
            lines.append("")
    for path, cls in dict(classes).items():
        rows = [
            f"| `{signature(name, member, is_member=True)}` | {summary(member)} |"
            for name, member in members(cls).items()
            if (is_function(member) or isinstance(member, property)) and member.__doc__
        ]
        if rows and path.endswith(f".{cls.__name__}"):
            lines += [f"## `{path}`\n", "| Member | |", "|---|---|", *rows, ""]
    lines += ["## What glarray cannot have\n", "| Names | Why, and what to use |", "|---|---|"]
    for reason in dict.fromkeys(REASONS.values()):
        names = ", ".join(f"`{name}`" for name in REASONS if REASONS[name] == reason)
        lines.append(f"| {names} | {reason} |")
    lines += [f"| `x.{name}` | {reason} |" for name, reason in ARRAY_REASONS.items()]
    lines += ["| `Generator.bit_generator` | its state is on the device; pickle the generator |"]
    lines += [
        "",
        "## Beside NumPy\n",
        "| NumPy's | Names | Here | Absent |",
        "|---|---:|---:|---:|",
    ]
    for title, (present, absent) in coverage().items():
        lines.append(f"| `{title}` | {len(present + absent)} | {len(present)} | {len(absent)} |")
    lines += ["", "Only functions, methods and attributes are counted, as of NumPy 2.4.", ""]
    return "\n".join(lines)


def public_names():
    """The text of tests/public_names.txt."""
    lines = []
    for path, module in namespaces().items():
        for name in module.__all__:
            value = getattr(module, name)
            lines.append(signature(f"{path}.{name}", value))
            if inspect.isclass(value) and value.__name__ == name:
                lines += [
                    signature(f"{path}.{name}.{k}", v, is_member=True)
                    for k, v in members(value).items()
                ]
    return "".join(f"{line}\n" for line in sorted(set(lines)))


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
    PINNED.write_text(public_names(), encoding="utf-8")
