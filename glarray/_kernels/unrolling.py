"""Writes out the loops of a hand-written kernel that are marked ``for (const int k = ...)``.

A local array stays in registers only if every subscript is a literal. Drivers cannot be trusted to
get there by themselves: NVIDIA's does not fold a loop counter that feeds a ``precise`` result, and
then keeps the array in local memory, **where it rounds doubles to float32**. So a local array of
doubles may only be indexed by literals and by the counters of marked loops.

A marked loop has the form ``for (const int k = A; k < B; k++)`` or ``k += C``, and no ``break`` or
``continue``. Its bounds are made of literals, outer counters and global ``const int`` values.
"""

import ast
import operator
import re
from collections.abc import Callable, Mapping

_LOOP = re.compile(r"for \(const int (\w+) = ([^;]+); \1 < ([^;]+); \1(?:\+\+| \+= ([^)]+))\)\s*")
_CONSTANT = re.compile(r"^const int (\w+) = ([^;]+);", re.MULTILINE)
_COMMENT = re.compile(r"//[^\n]*")
_SUBSCRIPT = re.compile(r"\[([^\[\]]+)\]")
_DELIMITER = re.compile(r"[{};]")
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
    ast.RShift: operator.rshift,
    ast.BitXor: operator.xor,
}


def _value(expression: str, constants: Mapping[str, int]) -> int:
    """Raises ``LookupError`` or ``SyntaxError`` unless this is arithmetic on known integers."""

    def visit(node: ast.expr) -> int:
        match node:
            case ast.Constant(int(number)):
                return number
            case ast.Name(name):
                return constants[name]
            case ast.BinOp(left, op, right):
                return _OPERATORS[type(op)](visit(left), visit(right))
        raise LookupError(f"{expression} is not a constant")

    return visit(ast.parse(expression.strip(), mode="eval").body)


def _folded(expression: str, constants: Mapping[str, int]) -> str:
    try:
        return str(_value(expression, constants))
    except (LookupError, SyntaxError):
        return expression


def _statement_end(text: str, start: int) -> int:
    depth = 0
    for match in _DELIMITER.finditer(text, start):
        depth += {"{": 1, "}": -1, ";": 0}[match[0]]
        if not depth:
            return match.end()
    raise ValueError(f"a loop has no end: {text[start:]}")


def unroll(source: str) -> str:
    """``source`` with a copy of each marked loop's body for each turn, and literal subscripts."""
    if not _LOOP.search(source):
        return source
    text = _COMMENT.sub("", source)
    constants: dict[str, int] = {}
    for name, expression in _CONSTANT.findall(text):
        if (folded := _folded(expression, constants)).isdecimal():
            constants[name] = int(folded)
    while loop := _LOOP.search(text):
        name, *bounds = loop.groups("1")
        end = _statement_end(text, loop.end())
        pieces = re.split(rf"(?<![\w.]){name}\b", text[loop.end() : end])
        turns = range(*(_value(bound, constants) for bound in bounds))
        copies = "".join(f"\n    {str(turn).join(pieces)}" for turn in turns)
        text = f"{text[: loop.start()]}{{{copies}\n    }}{text[end:]}"
    return _SUBSCRIPT.sub(lambda match: f"[{_folded(match[1], constants)}]", text)
