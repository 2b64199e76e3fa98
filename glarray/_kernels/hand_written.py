"""The launches of tuned primitives, with the elementwise work that they take in."""

from collections.abc import Sequence
from functools import partial

from glarray._gl.texture_config import TextureConfig
from glarray._graph.expression import Computed, cost_of, loops_of
from glarray._graph.steps import Extent, HandWrittenKernel, Statement
from glarray._kernels import routines, stages
from glarray._kernels.elementwise import LOOP_WORK
from glarray._kernels.evaluator import Block, Evaluator, Space
from glarray._kernels.launch import Launch
from glarray._kernels.primitive import Routine
from glarray._kernels.shader import Shader
from glarray._kernels.types import SHORT


def _epilogue(shader: Shader, statements: Sequence[Statement], place: str) -> str:
    """The body that runs ``value``, the output's element at ``place``, through the statements."""
    own, *later = statements
    block, space = Block(), Space(["index"], [""])
    block.lines.append(f"int index = {place};")
    evaluator = Evaluator(shader, block, [space], {own.node: ["value"]})
    results = [(own, ["value"]), *((statement, evaluator.define(statement)) for statement in later)]
    stages.store_results(shader, block, space, [result for result in results if result[0].stored])
    return " ".join(block.lines)


def lower(
    config: TextureConfig,
    extents: Sequence[Extent],
    call: HandWrittenKernel,
    statements: Sequence[Statement] = (),
) -> Launch:
    """The launch of a call. ``statements`` are its own result and its epilogue, if it has one."""
    routine, shader = call.function, Shader(config, extents)
    if not isinstance(routine, Routine):
        raise AssertionError(f"{routine} is not a primitive")
    shader.shares_stores = "memoryBarrierBuffer" in routine.primitive.source
    compute = Evaluator(shader, Block(), [Space(["place"], [""])]).element
    texts = routines.argument_texts(shader, routine, call.arguments, "", compute)
    used = routine.primitive.placeholders
    for name, view in zip(routine.names[len(call.arguments) :], call.outputs, strict=True):
        if name in used:
            load = partial(shader.load, view, output=True)
            texts[name] = routines.reader(shader, f"read_{name}", view, load)
        for verb in ("store", "add", "max"):
            if (placeholder := f"{verb}_{name}") not in used:
                continue
            parameters, place = routines.place_of(shader, view, name)
            kind = SHORT[view.dtype]
            if verb != "store":
                result, body = kind, f"return {shader.atomic(view, place, verb, 'value')};"
            elif len(statements) > 1:
                result, body = "void", _epilogue(shader, statements, place)
            else:
                result, body = "void", shader.store(view, place, "value")
            function = texts[placeholder] = f"{placeholder}_element"
            listed = ", ".join(filter(None, [parameters, f"{kind} value"]))
            shader.definitions.append(f"{result} {function}({listed}) {{ {body} }}")
    shader.ops[routine.name] = None
    fused = [argument.value for argument in call.arguments if isinstance(argument, Computed)]
    fused += [statement.value for statement in statements]
    cost = sum(cost_of(value) + LOOP_WORK * loops_of(value) for value in fused)
    work = call.work + call.work * cost // routine.primitive.size
    main = routine.fill({**texts, "group": routines.GROUP})
    launch = shader.finish(routine.name, main, call.groups, work)
    return launch._replace(dispatches=routine.dispatches)
