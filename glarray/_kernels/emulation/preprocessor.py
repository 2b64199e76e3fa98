"""Splits GLSL into tokens, with its macros expanded and its conditionals resolved.

It covers what glarray's own kernels use; a custom kernel can have no directives.
"""

import re
from typing import NamedTuple

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*(#.*)$", re.MULTILINE)
_DEFINE = re.compile(r"(\w+)(?:\(([^)]*)\))?(.*)")
_TOKEN = re.compile(
    r"[A-Za-z_]\w*|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]\d)?\w*"
    r"|<<=?|>>=?|\+\+|--|&&|\|\||\^\^|[-+*/%&|^<>=!]=|\S"
)
NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class _Macro(NamedTuple):
    parameters: list[str] | None
    body: list[str]


def tokens_of(source: str) -> list[str]:
    """The tokens that the compiler would see. Any other directive is one token."""
    macros: dict[str, _Macro] = {}
    tokens: list[str] = []
    branches: list[list[bool]] = []  # the conditions so far, of each open #if
    for part in _DIRECTIVE.split(_COMMENT.sub(" ", source)):
        keyword, _, rest = part.strip().partition(" ")
        if keyword == "#if":
            branches.append([_holds(rest, macros)])
        elif keyword in ("#elif", "#else"):
            branches[-1].append(not any(branches[-1]) and _holds(rest or "1", macros))
        elif keyword == "#endif":
            branches.pop()
        elif not all(conditions[-1] for conditions in branches):
            continue
        elif keyword == "#define" and (found := _DEFINE.fullmatch(rest)):
            parameters = None if found[2] is None else re.findall(r"\w+", found[2])
            macros[found[1]] = _Macro(parameters, _TOKEN.findall(found[3]))
        elif keyword.startswith("#"):
            tokens.append(part)
        else:
            tokens += _expanded(_TOKEN.findall(part), macros)
    return tokens


def _holds(condition: str, macros: dict[str, _Macro]) -> bool:
    """Evaluate terms of the forms ``n``, ``!n`` and ``n == m``, joined by ``&&`` and ``||``."""

    def is_true(term: str) -> bool:
        left, equals, right = term.partition("==")
        if equals:
            return int(left) == int(right)
        return bool(int(term.removeprefix("!"))) != term.startswith("!")

    alternatives = "".join(_expanded(_TOKEN.findall(condition), macros)).split("||")
    return any(all(map(is_true, terms.split("&&"))) for terms in alternatives)


def _expanded(tokens: list[str], macros: dict[str, _Macro]) -> list[str]:
    result, remaining = [], iter(tokens)
    for token in remaining:
        if token not in macros:
            result.append(token)
            continue
        parameters, body = macros[token]
        if parameters is not None:
            next(remaining)
            arguments: list[list[str]] = [[]]
            depth = 0
            while (inner := next(remaining)) != ")" or depth:
                depth += NESTING.get(inner, 0)
                if inner == "," and not depth:
                    arguments.append([])
                else:
                    arguments[-1].append(inner)
            given = dict(zip(parameters, arguments, strict=True))
            body = [each for name in body for each in given.get(name, [name])]
        result += _expanded(body, macros)
    return result
