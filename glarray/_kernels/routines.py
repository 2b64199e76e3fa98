"""Gives primitives an accessor for each array that they name, and defines portable ones."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from glarray._graph.expression import Computed, Expression, Parameter, RandomAccess
from glarray._kernels.primitive import Routine
from glarray._kernels.shader import FIRST, Shader, view_reach
from glarray._kernels.types import SHORT

GROUP = f"({FIRST} + int(gl_WorkGroupID.x))"

Compute = Callable[[Computed, str], str]  # gives the GLSL for the element at a place

_COMMENT = re.compile(r"//[^\n]*")
_DEFINED = re.compile(r"^(?:const\s+|precise\s+)?\w+[ \t]+(\w+)\s*[(={\[]", re.MULTILINE)


def place_of(shader: Shader, view: RandomAccess, key: object) -> tuple[str, str]:
    """An accessor's parameters, and the place that they name."""
    terms = [shader.start(view)]
    for axis, stride in enumerate(view.strides):
        last = axis == len(view.shape) - 1
        if last and (stride == 1 or view.shape[axis] == 1):
            terms.append(f"at{axis}")
        else:
            terms.append(f"at{axis} * {shader.integer((key, axis), stride)}")
    return ", ".join(f"int at{axis}" for axis in range(len(view.shape))), " + ".join(terms)


def reader(shader: Shader, name: str, view: RandomAccess, load: Callable[[str], str]) -> str:
    """Define the function ``name``, which reads an element of a view by its indices."""
    parameters, place = place_of(shader, view, name)
    # A read outside a buffer can crash a driver. One unsigned minimum guards both ends.
    low, high = view_reach(view)
    lowest, last = shader.start(view, low), shader.integer((name, "last"), high - low)
    inside = f"{lowest} + int(min(uint({place} - {lowest}), uint({last})))"
    shader.definitions.append(
        f"{SHORT[view.dtype]} {name}({parameters}) {{ return {load(inside)}; }}"
    )
    return name


def argument_texts(
    shader: Shader,
    routine: Routine,
    named: Sequence[Expression],
    prefix: str,
    compute: Compute | None = None,
) -> dict[str, str]:
    """The GLSL for each array and value that a primitive's source names."""
    used = routine.primitive.placeholders
    texts = {}
    for name, argument in zip(routine.names, named, strict=False):
        if name in used and isinstance(argument, RandomAccess):
            texts[name] = reader(
                shader, f"{prefix}read_{name}", argument, partial(shader.load, argument)
            )
        elif name in used and isinstance(argument, Computed) and compute:
            texts[name] = reader(
                shader, f"{prefix}read_{name}", argument.view, partial(compute, argument)
            )
        elif name in used and isinstance(argument, Parameter):
            texts[name] = shader.parameter(argument)
    return texts


def define(
    shader: Shader,
    routine: Routine,
    arguments: tuple[Expression, ...],
    compute: Compute | None = None,
) -> tuple[str, tuple[Expression, ...]]:
    """Add a portable primitive to a shader. Returns its function, and that function's arguments."""
    passed = len(arguments) - len(routine.names)
    key = (routine, arguments[passed:])
    if key not in shader.routines:
        prefix = shader.routines[key] = f"r{len(shader.routines)}_"
        text = _COMMENT.sub(
            "", routine.fill(argument_texts(shader, routine, key[1], prefix, compute))
        )
        # A kernel may hold several primitives, so each one's own names get a prefix.
        own = "|".join(_DEFINED.findall(text))
        shader.definitions.append(re.sub(rf"(?<![\w.])({own})\b", rf"{prefix}\1", text))
    return f"{shader.routines[key]}element", arguments[:passed]
