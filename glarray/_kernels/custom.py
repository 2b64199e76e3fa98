"""Turns a user's GLSL into a portable primitive, and a driver's complaints back into their lines.

The text shares a shader with whatever it fuses with, so nothing in it may reach past its own
functions, and each name that it declares gets a prefix. Each of its lines ends in a comment with
its number, which survives assembly.
"""

import functools
import re
import textwrap
from collections.abc import Collection, Sequence
from typing import NamedTuple

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._errors import CompileError
from glarray._gl.programs import COVERING_TRIANGLE, ShaderSource
from glarray._gl.texture_config import TextureConfig
from glarray._graph.expression import Parameter, RandomAccess
from glarray._graph.steps import Extent
from glarray._kernels import routines
from glarray._kernels.prelude import uses_doubles
from glarray._kernels.primitive import Primitive, Routine
from glarray._kernels.shader import Shader
from glarray._kernels.types import BY_SHORT, SHORT, wrap

_FOREIGN = r"uniform|shared|buffer|layout|discard|barrier|main|(?:gl|GL|glarray)_\w*"
_KEYWORDS = """
    active asm atomic_uint attribute bool break case cast centroid class coherent common const
    continue default do double else enum extern external false filter fixed flat float for goto half
    highp if in inline inout input int interface invariant long lowp mediump namespace noinline
    noperspective out output partition patch precise precision public readonly resource restrict
    return sample short sizeof smooth static struct subroutine superp switch template this true
    typedef uint union unsigned using varying void volatile while writeonly
"""
_TYPES = r"[bdfhiu]?vec[234]|d?mat[234](?:x[234])?|[iu]?(?:sampler|image)(?:[123]D|Cube|Buffer)\w*"
_GENERATED = r"T|\w*_T|clamp|element|scalar\d+|\w*_|\w*__\w*"
_RESERVED = re.compile("|".join([_FOREIGN, _TYPES, _GENERATED, *_KEYWORDS.split(), *BY_SHORT]))
_REFUSED = re.compile(rf"\b(?:{_FOREIGN})\b|[^\w \t\n.+\-*/%<>\[\](){{}}^|&~=!:;,?]|/\*", re.ASCII)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_GENERIC = re.compile(r"(?<![\w.])(\w+_)?T\b")
_LOOP = re.compile(r"\b(?:for|while)\b")
_MARK = re.compile(r"/\*([01]) (\d+)\*/$")
_FAULT = re.compile(r"^((?:ERROR: )?\d+[:(])(\d+)(?=[:()])(?!.*\bwarning\b)(.*)", re.MULTILINE)
_DOUBLE_ARRAY = re.compile(r"\b(?:double|dvec\d|dmat\w+|f64|c128)\b(?:[^;]*,)?\s*\w*\s*\[")
_COMPUTED_SUBSCRIPT = re.compile(r"\[(?!\s*\d*\s*\])")
_STATELESS = re.compile(  # a function, a struct or a constant, with its brackets emptied
    r"\s*(?:[^;=(){}]*\(\s*\)\s*(?:\{\s*\}|;)|struct\b[^;{]*\{\s*\}\s*;|const\b[^;]*;|;)"
)
_STRUCT = re.compile(r"\bstruct\s+(\w+)")
_CONSTANT = re.compile(r"(\w+)\s*(?:\[[^\]]*\]\s*)*=(?!=)")
_INITIALIZER = re.compile(r"=[^;]*;")
_FUNCTION = re.compile(r"(\w+)\s*\(")
_MEMBERS = re.compile(r"\bstruct\b[^{]*\{[^}]*")
_MEMBER_END = re.compile(r"\s*(?:\[[^\]]*\]\s*)*[,;]")
_WORD = re.compile(r"(?:\.\s*)?\w+")  # with the dot of a member or a swizzle
_PRIVATE = "glarray_own"  # no underscore at the end, because GLSL reserves two in a row
_OPERATOR = re.compile(r"[-+*/(?]")


class Snippet(NamedTuple):
    """A user's text, and the same lines without their comments."""

    text: str
    code: str

    @property
    def has_loop(self) -> bool:
        """Whether there is a loop in it."""
        return _LOOP.search(self.code) is not None


class Definition(NamedTuple):
    """A custom kernel for one choice of dtypes.

    The body sees ``passed``, which the engine supplies for each element, ``uniforms``, and an
    accessor for each of ``arrays``, which are given as (name, dtype, number of axes).
    """

    name: str
    header: Snippet
    body: Snippet
    is_expression: bool
    dtype: DType
    passed: tuple[tuple[str, DType], ...]
    uniforms: tuple[tuple[str, DType], ...] = ()
    arrays: tuple[tuple[str, DType, int], ...] = ()
    generic: DType | None = None  # what T stands for


def is_reserved(name: str) -> bool:
    """Whether GLSL or the generated code has a use of its own for an identifier."""
    return _RESERVED.fullmatch(name) is not None


def _outline(header: str) -> str:
    """Code whose brackets match, with blanks for all that is inside them."""
    depth, outline = 0, []
    for character in header:
        depth -= character in ")}"
        outline.append(" " if depth else character)
        depth += character in "({"
    return "".join(outline)


def _first_variable(header: str) -> int | None:
    """Where the first declaration ends that is not stateless."""
    outer, position = _outline(header), 0
    while found := _STATELESS.match(outer, position):
        position = found.end()
    return end if (end := outer.find(";", position)) >= 0 else None


def _declared(header: str) -> set[str]:
    """The names of a header's structs, constants and functions."""
    outer = _outline(header)
    functions = _FUNCTION.findall(_INITIALIZER.sub(";", outer))
    return {*_STRUCT.findall(outer), *_CONSTANT.findall(outer), *functions}


def _with_private_names(code: str, names: Collection[str]) -> str:
    """``code`` with a prefix on these names, except where one names a member of a struct."""
    structs = [range(*found.span()) for found in _MEMBERS.finditer(code)]

    def renamed(word: re.Match[str]) -> str:
        if word[0] not in names:
            return word[0]
        in_struct = any(word.start() in struct for struct in structs)
        return word[0] if in_struct and _MEMBER_END.match(code, word.end()) else _PRIVATE + word[0]

    return _WORD.sub(renamed, code)


def snippet(name: str, text: str, *, is_header: bool = False) -> Snippet:
    """A user's text, unless it could affect the code around it or depend on the pipeline."""
    text = textwrap.dedent(text.replace("\r\n", "\n")).strip("\n")
    code = _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text)

    def refusal(problem: str, position: int) -> ValueError:
        number = code.count("\n", 0, position)
        line = text.split("\n")[number].strip()
        return ValueError(f"{name}: {problem}, in line {number + 1}: {line}")

    if found := _REFUSED.search(code):
        raise refusal(f"a custom kernel cannot contain {found[0]!r}", found.start())
    opened = []
    for bracket in re.finditer(r"[(){}]", code):
        if bracket[0] in "({":
            opened.append(bracket)
        elif not opened or opened.pop()[0] + bracket[0] not in ("()", "{}"):
            raise refusal(f"{bracket[0]!r} has no partner", bracket.start())
    if opened:
        raise refusal(f"{opened[-1][0]!r} is never closed", opened[-1].start())
    # One invocation computes several elements, so a variable would carry over from one to the next.
    if is_header and (position := _first_variable(code)) is not None:
        raise refusal("a header may declare only functions, structs and const values", position)
    return Snippet(text, code)


def _specialized(code: str, generic: DType | None) -> str:
    return _GENERIC.sub(lambda found: (found[1] or "") + SHORT[generic], code) if generic else code


def _marked(code: str, part: int) -> list[str]:
    """The lines of the header (0) or the body (1), with their numbers."""
    lines = enumerate(code.split("\n"), start=1)
    return [f"    {line.strip()} /*{part} {number}*/" for number, line in lines]


def _index_of(names: Collection[str]) -> list[str]:
    """A comment from which ``routines.define`` learns what to rename for each use in a shader.

    It takes only plain declarations in column 0 for definitions, and a user's can have any form.
    """
    return ["/*", *(f"void {_PRIVATE}{name}()" for name in sorted(names)), "*/"]


def array_key(number: int) -> str:
    """The name under which the engine is given one of a definition's arrays."""
    return f"array{number}"


def size_key(number: int, axis: int) -> str:
    """The name under which it is given the size of an axis of that array."""
    return f"size{number}_{axis}"


def uniform_key(number: int) -> str:
    """The name under which it is given one of a definition's uniforms."""
    return f"uniform{number}"


def _accessor(number: int, name: str, dtype: DType, ndim: int) -> str:
    listed = ", ".join(f"int glarray_{axis}" for axis in range(ndim))
    inside = ", ".join(f"clamp(glarray_{k}, 0, ${size_key(number, k)} - 1)" for k in range(ndim))
    read = f"${array_key(number)}({inside})"
    return f"{SHORT[dtype]} {_PRIVATE}{name}({listed}) {{ return {read}; }}"


@functools.lru_cache(maxsize=1024)
def primitive_of(definition: Definition) -> Primitive:
    """The primitive that runs a definition."""
    dtype, passed, uniforms = definition.dtype, definition.passed, definition.uniforms
    texts = [_specialized(x.code, definition.generic) for x in (definition.header, definition.body)]
    own = _declared(texts[0]) | {name for name, _, _ in definition.arrays}
    header, body = (_marked(_with_private_names(x, own), part) for part, x in enumerate(texts))
    result = SHORT[dtype]
    if definition.is_expression:
        body = [f"    return {'' if dtype in dtypes.COMPLEX else result}(", *body, "    );"]
    else:
        body = ["    {", *body, "    }", f"    return zero_{result}();"]
    code = "\n".join([*header, *body])
    if _DOUBLE_ARRAY.search(code) and _COMPUTED_SUBSCRIPT.search(code):
        raise ValueError(
            f"{definition.name}: code with an array of doubles may have only numbers as subscripts,"
            " because NVIDIA's compiler otherwise rounds its elements to float32. Use separate"
            " variables, or make the array an input"
        )
    named = ", ".join(
        f"{SHORT[kind]} {_with_private_names(name, own)}" for name, kind in (*passed, *uniforms)
    )
    numbered = ", ".join(f"{SHORT[kind]} glarray_{k}" for k, (_, kind) in enumerate(passed))
    arguments = [f"glarray_{k}" for k in range(len(passed))]
    arguments += [f"${uniform_key(k)}" for k in range(len(uniforms))]
    call = wrap(dtype, f"glarray_body({', '.join(arguments)})")
    lines = [
        *_index_of(own),
        *(_accessor(number, *array) for number, array in enumerate(definition.arrays)),
        *header,
        f"{result} glarray_body({named}) {{",
        *body,
        "}",
        f"{result} element({numbered}) {{ return {call}; }}\n",
    ]
    size = 1 + 2 * len(_OPERATOR.findall(definition.header.code + definition.body.code))
    return Primitive(definition.name, source="\n".join(lines), size=size)


def has_doubles(definition: Definition) -> bool:
    """Whether its code or any of its operands is of double precision."""
    return uses_doubles(primitive_of(definition).source)


def trial_source(config: TextureConfig, definition: Definition) -> ShaderSource:
    """A shader that holds the definition and never calls it, which compiles quickly."""
    named: dict[str, RandomAccess | Parameter] = {}
    for number, (_, dtype, ndim) in enumerate(definition.arrays):
        named[array_key(number)] = RandomAccess(dtype, number, (1,) * ndim, (1,) * ndim)
        named |= {size_key(number, axis): Parameter(dtypes.int32, 0) for axis in range(ndim)}
    for number, (_, dtype) in enumerate(definition.uniforms):
        named[uniform_key(number)] = Parameter(dtype, 0)
    shader = Shader(config, [Extent(dtype, 1) for _, dtype, _ in definition.arrays])
    routine = Routine(primitive_of(definition), tuple(named), (), 0)
    routines.define(shader, routine, tuple(named.values()))
    main = "void main() {}" if shader.in_textures else "layout(local_size_x = 1) in; void main() {}"
    return shader.finish(definition.name, main, 1, 1, other_stage=COVERING_TRIANGLE).source


def _origin(lines: Sequence[str], number: int) -> tuple[int, int]:
    """The part and the line of the user's text that a line of the shader is, or follows."""
    marks = filter(None, map(_MARK.search, reversed(lines[:number])))
    return next(((int(mark[1]), int(mark[2])) for mark in marks), (1, 1))


def blamed(error: CompileError, definition: Definition) -> CompileError:
    """The error of a trial, with the text and the line numbers that the user wrote."""
    lines, log = error.source.split("\n"), re.sub(rf"\br0_(?:{_PRIVATE})?", "", error.log)
    faults = [(_origin(lines, int(found[2])), found) for found in _FAULT.finditer(log)]
    part = faults[0][0][0] if faults else 1
    reworded = [f"{found[1]}{line}{found[3]}" for (at, line), found in faults if at == part]
    text = (definition.header, definition.body)[part].text
    result = CompileError("\n".join(reworded) or log, text)
    result.add_note(f"That is the {('header', 'body')[part]} of the kernel {definition.name!r}.")
    if definition.generic is dtypes.float64:
        result.add_note("T is double here, for which GLSL has no exp, log or sin: write exp_T(x).")
    return result
