"""Fills in hand-written kernels, with an accessor for each array that they name."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from glarray._gl.texture_config import TextureConfig
from glarray._graph.expression import Computed, Expression, Parameter, RandomAccess
from glarray._graph.steps import Extent, HandWrittenKernel
from glarray._kernels.launch import Launch
from glarray._kernels.primitive import Routine
from glarray._kernels.shader import FIRST, Shader, view_reach
from glarray._kernels.types import SHORT

GROUP = f"({FIRST} + int(gl_WorkGroupID.x))"

Compute = Callable[[Computed, str], str]  # gives the GLSL for the element at a place

_COMMENT = re.compile(r"//[^\n]*")
_DEFINED = re.compile(r"^(?:const\s+|precise\s+)?\w+[ \t]+(\w+)\s*[(={\[]", re.MULTILINE)


def _place(shader: Shader, view: RandomAccess, key: object) -> tuple[str, str]:
    """An accessor's parameters, and the place that they name."""
    terms = [shader.start(view)]
    for axis, stride in enumerate(view.strides):
        last = axis == len(view.shape) - 1
        if last and (stride == 1 or view.shape[axis] == 1):
            terms.append(f"at{axis}")
        else:
            terms.append(f"at{axis} * {shader.integer((key, axis), stride)}")
    return ", ".join(f"int at{axis}" for axis in range(len(view.shape))), " + ".join(terms)


def _reader(shader: Shader, name: str, view: RandomAccess, load: Callable[[str], str]) -> str:
    parameters, place = _place(shader, view, name)
    # A read outside a buffer can crash a driver. One unsigned minimum guards both ends.
    low, high = view_reach(view)
    lowest, last = shader.start(view, low), shader.integer((name, "last"), high - low)
    inside = f"{lowest} + int(min(uint({place} - {lowest}), uint({last})))"
    shader.definitions.append(
        f"{SHORT[view.dtype]} {name}({parameters}) {{ return {load(inside)}; }}"
    )
    return name


def _arguments(
    shader: Shader,
    routine: Routine,
    named: Sequence[Expression],
    prefix: str,
    compute: Compute | None = None,
) -> dict[str, str]:
    used = routine.primitive.placeholders
    texts = {}
    for name, argument in zip(routine.names, named, strict=False):
        if name in used and isinstance(argument, RandomAccess):
            texts[name] = _reader(
                shader, f"{prefix}read_{name}", argument, partial(shader.load, argument)
            )
        elif name in used and isinstance(argument, Computed) and compute:
            texts[name] = _reader(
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
        text = _COMMENT.sub("", routine.fill(_arguments(shader, routine, key[1], prefix, compute)))
        # A kernel may hold several primitives, so each one's own names get a prefix.
        own = "|".join(_DEFINED.findall(text))
        shader.definitions.append(re.sub(rf"(?<![\w.])({own})\b", rf"{prefix}\1", text))
    return f"{shader.routines[key]}element", arguments[:passed]


def lower(config: TextureConfig, extents: Sequence[Extent], call: HandWrittenKernel) -> Launch:
    """The launch of a tuned primitive."""
    routine, shader = call.function, Shader(config, extents)
    if not isinstance(routine, Routine):
        raise AssertionError(f"{routine} is not a primitive")
    texts = {"group": GROUP, **_arguments(shader, routine, call.arguments, "")}
    used = routine.primitive.placeholders
    for name, view in zip(routine.names[len(call.arguments) :], call.outputs, strict=True):
        if name in used:
            texts[name] = _reader(
                shader, f"read_{name}", view, partial(shader.load, view, output=True)
            )
        for verb in ("store", "add", "max"):
            if (placeholder := f"{verb}_{name}") not in used:
                continue
            parameters, place = _place(shader, view, name)
            kind = SHORT[view.dtype]
            if verb == "store":
                result, body = "void", shader.store(view, place, "value")
            else:
                result, body = kind, f"return {shader.atomic(view, place, verb, 'value')};"
            function = texts[placeholder] = f"{placeholder}_element"
            listed = ", ".join(filter(None, [parameters, f"{kind} value"]))
            shader.definitions.append(f"{result} {function}({listed}) {{ {body} }}")
    shader.ops[routine.name] = None
    launch = shader.finish(routine.name, routine.fill(texts), call.groups, call.work)
    return launch._replace(dispatches=routine.dispatches)
