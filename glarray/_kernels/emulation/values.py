"""What each operator, constructor and built-in function becomes when an operand is a double.

A ``double`` is held in a ``uvec2``, and a ``dvec2`` in a ``uvec4``. Nothing else is known of a
type but the name of a struct, since any other value keeps its text.
"""

import re
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

DOUBLE, VECTOR = "double", "dvec2"
SPELLING = {DOUBLE: "f64", VECTOR: "c128"}  # macros for the words

_ARITHMETIC = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide"}
_COMPARISONS = {
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
    "==": "equal",
    "!=": "not_equal",
}
_COMPONENTWISE = {
    **dict.fromkeys(["abs", "ceil", "floor", "fract", "negate", "sign", "trunc"], 1),
    **dict.fromkeys(["inversesqrt", "sqrt"], 1),
    **dict.fromkeys([*_ARITHMETIC.values(), "max", "min"], 2),
    **dict.fromkeys(["clamp", "fma"], 3),
}
_OWN = ("product_error", "quick_sum", "sum_error")  # the library calls them under EMULATED_F64
_NARROWING = {"float": DOUBLE, "int": DOUBLE, "uint": DOUBLE, "bool": DOUBLE, "vec2": VECTOR}
_NUMBER = re.compile(r"(-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(lf|f|u|)", re.IGNORECASE)
_POWERS_OF_TWO = {"0.25": -2, "0.5": -1, "2.0": 1, "4.0": 2}
_WORDS = str.maketrans({"x": "xy", "y": "zw"})


class Value(NamedTuple):
    """An expression's text after translation, and its type before. An array's ends in ``[]``."""

    text: str
    type: str = ""
    lane_of: tuple[str, str] | None = None  # the vector and the subscript, if it is ``v[k]``

    @property
    def is_wide(self) -> bool:
        """Whether it is a double or a vector of them."""
        return self.type in SPELLING


def unsupported(what: str) -> NotImplementedError:
    """The error for a kernel of glarray's own that goes beyond the translator."""
    return NotImplementedError(f"emulated doubles do not support {what}")


def _words(number: float) -> Value:
    low, high = struct.unpack("<2I", struct.pack("<d", number))
    return Value(f"uvec2({low:#x}u, {high:#x}u)", DOUBLE)


def literal(text: str) -> Value:
    """A number's token."""
    return _words(float(text[:-2])) if text.lower().endswith("lf") else Value(text)


def converted(value: Value, kind: str) -> str:
    """The text of a value where one of this type is expected."""
    if kind not in SPELLING or value.type == kind:
        return value.text
    if value.type == VECTOR:
        return f"({value.text}).xy"
    if value.type == DOUBLE:
        return f"({value.text}).xyxy"
    if found := _NUMBER.fullmatch(value.text):
        is_integer = found[1].lstrip("-").isdecimal()
        return converted(_words(int(found[1]) if is_integer else float(np.float32(found[1]))), kind)
    return f"soft_{kind}({value.text})"


def widest(values: Sequence[Value]) -> str:
    """The type to which the operands of one operation convert, if any is wide."""
    types = {value.type for value in values}
    return VECTOR if VECTOR in types else DOUBLE if DOUBLE in types else ""


def _applied(name: str, arguments: Sequence[Value]) -> Value:
    kind = widest(arguments)
    listed = ", ".join(converted(argument, kind) for argument in arguments)
    return Value(f"soft_{name}{'_both' * (kind == VECTOR)}({listed})", kind)


def componentwise(name: str) -> str | None:
    """The definition of a function on vectors that ``_applied`` names."""
    scalar = name.removesuffix("_both")
    letters = "abc"[: _COMPONENTWISE.get(scalar.removeprefix("soft_"), 0)]
    if scalar == name or not letters:
        return None
    x, y = (", ".join(f"{letter}.{words}" for letter in letters) for words in ("xy", "zw"))
    parameters = ", ".join(f"uvec4 {letter}" for letter in letters)
    return f"uvec4 {name}({parameters}) {{ return uvec4({scalar}({x}), {scalar}({y})); }}"


def unary(operator: str, value: Value) -> Value:
    """An operator before its operand."""
    if not value.is_wide:
        return Value(f"{operator}{' ' * value.text.startswith(('+', '-'))}{value.text}")
    if operator != "-":
        raise unsupported(f"a leading {operator}")
    return _applied("negate", [value])


def binary(operator: str, left: Value, right: Value) -> Value:
    """An operator between its operands."""
    if not (left.is_wide or right.is_wide):
        return Value(f"{left.text} {operator} {right.text}")
    if operator in _COMPARISONS:
        return Value(_applied(_COMPARISONS[operator], [left, right]).text)
    for factor, other in ((left, right), (right, left)):
        if operator == "*" and other.type == DOUBLE and (power := _POWERS_OF_TWO.get(factor.text)):
            return Value(f"soft_ldexp({other.text}, {power})", DOUBLE)  # a third of the code
    return _applied(_ARITHMETIC[operator], [left, right])


def assignment(operator: str, target: Value, value: Value) -> Value:
    """``=``, ``+=`` and their kin."""
    if not target.is_wide:
        return Value(f"{target.text} {operator} {value.text}", target.type)
    if operator != "=":
        if "++" in target.text or "--" in target.text:
            raise unsupported(f"a side effect in the target of {operator}")
        value = binary(operator[:-1], target, value)
    text = converted(value, target.type)
    if target.lane_of:
        vector, lane = target.lane_of
        return Value(f"{vector} = soft_with_lane({vector}, {lane}, {text})")
    return Value(f"{target.text} = {text}", target.type)


def swizzle(value: Value, lanes: str) -> Value:
    """``v.x``, ``v.yx`` and so on."""
    if len(lanes) > 2 or lanes.strip("xy"):
        raise unsupported(f"the swizzle .{lanes}")
    return Value(f"{value.text}.{lanes.translate(_WORDS)}", DOUBLE if len(lanes) == 1 else VECTOR)


def subscript(value: Value, index: str) -> Value:
    """An element of an array or a vector."""
    if value.type == VECTOR:
        return Value(f"soft_lane({value.text}, {index})", DOUBLE, (value.text, index))
    element = value.type.removesuffix("[]") if value.type.endswith("[]") else ""
    return Value(f"{value.text}[{index}]", element)


def built_in(name: str, arguments: Sequence[Value]) -> Value:
    """A call of a constructor, or of a function that the kernel does not define."""
    listed = ", ".join(argument.text for argument in arguments)
    if name == VECTOR and len(arguments) == 2:
        return Value(f"uvec4({', '.join(converted(part, DOUBLE) for part in arguments)})", VECTOR)
    if name in SPELLING:
        return Value(f"({converted(arguments[0], name)})", name)
    if name in ("packDouble2x32", "unpackDouble2x32"):
        words = converted(arguments[0], DOUBLE) if name.startswith("un") else listed
        return Value(f"({words})", "" if name.startswith("un") else DOUBLE)
    if not widest(arguments):
        return Value(f"{name}({listed})")
    if name in _COMPONENTWISE or name in _OWN:
        return _applied(name, arguments)
    if name == "dot":
        return Value(f"soft_dot({listed})", DOUBLE)
    if name in ("frexp", "ldexp") and arguments[0].type == DOUBLE:
        return Value(f"soft_{name}({listed})", DOUBLE)
    if name.startswith("subgroupShuffle"):
        return Value(f"{name}({listed})", arguments[0].type)
    if name == "vec2" and len(arguments) == 2:
        parts = [built_in("float", [part]).text for part in arguments]
        return Value(f"vec2({', '.join(parts)})")
    if len(arguments) == 1 and _NARROWING.get(name) == arguments[0].type:
        return Value(f"soft_to_{name}({listed})")
    raise unsupported(f"{name}({', '.join(argument.type or '...' for argument in arguments)})")
