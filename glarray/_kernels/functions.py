"""Writes the small GLSL functions that the library leaves to the op table: ops and casts."""

import re
from string import Template

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._graph.expression import Apply
from glarray._kernels.ops import OPS, Conversion, Op
from glarray._kernels.types import BY_SHORT, SHORT, decode, encode, is_pair, representation, wrap

_SHORT = "|".join(BY_SHORT)
_OP = re.compile(rf"(\w+)_({_SHORT})")
_CONVERSION = re.compile(rf"(cast|bitcast)_({_SHORT})_({_SHORT})")
_ROUNDED = ("add", "subtract", "multiply", "square")
# Keeps a rounded result from being rewritten on drivers that have no `precise`.
_EXACT = {
    dtypes.float32: "exact_f32({0})",
    dtypes.complex64: "c64(exact_f32({0}.x), exact_f32({0}.y))",
}


def name_of(call: Apply) -> str:
    """The GLSL name of an op or a conversion."""
    name = f"{call.function.name}_{SHORT[call.arguments[0].dtype]}"
    return f"{name}_{SHORT[call.dtype]}" if isinstance(call.function, Conversion) else name


def generate(name: str) -> str | None:
    """The definition of the function ``name``, if it is one of these."""
    if match := _CONVERSION.fullmatch(name):
        source, target = BY_SHORT[match[2]], BY_SHORT[match[3]]
        body = _cast(source, target) if match[1] == "cast" else decode(target, encode(source, "a"))
        return _function(name, target, [source], body)
    if match := _OP.fullmatch(name):
        dtype = BY_SHORT[match[2]]
        if match[1] in ("zero", "one"):
            one = int(match[1] == "one")
            parts = f"{one}, 0" if is_pair(dtype) or dtype in dtypes.COMPLEX else one
            return f"{match[2]} {name}() {{ return {match[2]}({parts}); }}"
        if match[1] in OPS:
            return _op(name, OPS[match[1]], dtype)
    return None


def _function(
    name: str, result: DType, parameters: list[DType], body: str, returned: str = "result"
) -> str:
    listed = ", ".join(f"{SHORT[d]} {letter}" for d, letter in zip(parameters, "abc", strict=False))
    # Without `precise`, compilers reassociate sums and assume that nothing is NaN.
    rounds = result in dtypes.FLOATING or parameters[0] in dtypes.FLOATING
    declared = f"{'precise ' * rounds}{SHORT[result]} result = {body};"
    return f"{SHORT[result]} {name}({listed}) {{ {declared} return {returned}; }}"


def _op(name: str, op: Op, dtype: DType) -> str | None:
    """The function for a row of the op table, or None if the library has it or nothing does."""
    body = op.body(dtype)
    if dtype not in op.dtypes:
        return None
    wide = representation(dtype).computed_as
    if not body and wide is not dtype:
        body = f"{op.name}_{SHORT[wide]}({', '.join('ab'[: op.arity])})"
    if not body:
        return None
    if op.name == "subtract" and dtype in _EXACT:  # or x - x would be 0 for NaN too
        body = "a - " + _EXACT[dtype].format("b")
    body = Template(body).substitute(T=SHORT[dtype], R=SHORT[dtypes.real_part(dtype)])
    result = op.result_dtype(dtype)
    # NVIDIA's `precise` does not reach into a call's arguments, so the call comes after it.
    returned = _EXACT.get(result, "{}").format("result") if op.name in _ROUNDED else "result"
    parameters = [dtype, dtype, dtypes.bool][: op.arity]
    return _function(name, result, parameters, wrap(result, body), returned)


def _cast(source: DType, target: DType) -> str:
    """The expression that converts ``a``. Casts to and from pairs of words are in the library."""
    short = SHORT[target]
    part, target_part = SHORT[dtypes.real_part(source)], SHORT[dtypes.real_part(target)]
    if source is target:
        return "a"
    if target is dtypes.bool:
        if source in dtypes.FLOATING:  # by the bits, so that a flushed subnormal is still true
            parts = ["a.x", "a.y"] if source in dtypes.COMPLEX else ["a"]
            return " || ".join(f"is_nonzero_{part}({each})" for each in parts)
        return f"a != zero_{SHORT[source]}()"
    if source in dtypes.COMPLEX:
        return f"{short}(a)" if target in dtypes.COMPLEX else f"cast_{part}_{short}(a.x)"
    if target in dtypes.COMPLEX:
        return f"{short}(cast_{part}_{target_part}(a), 0)"
    if is_pair(target):
        if source in dtypes.FLOATING:
            return f"pair_from_{part}(a)"
        high = "uint(a >> 31)" if source.category == "signed" else "0u"
        return "a" if is_pair(source) else f"uvec2(uint(a), {high})"
    if target in dtypes.FLOATING:
        if is_pair(source):
            return wrap(target, f"{source.category}_pair_to_{short}(a)")
        return wrap(target, f"{short}(uint(a))" if source is dtypes.bool else f"{short}(a)")
    if source in dtypes.FLOATING:
        # Through int, so that a negative number wraps as it does in NumPy.
        word = "a < 0.0 ? uint(int(a)) : uint(a)" if target is dtypes.uint32 else "int(a)"
        return wrap(target, f"{short}({word})")
    return wrap(target, f"{short}(a.x)" if is_pair(source) else f"{short}(a)")
