"""Translates a whole shader, and links the arithmetic that it then calls."""

import re
from collections.abc import Iterator

from glarray._kernels.emulation import values
from glarray._kernels.emulation.parser import Translator
from glarray._kernels.emulation.preprocessor import NESTING, tokens_of
from glarray._kernels.library import link, parse, read_glsl

_SOFT_NAME = re.compile(r"\bsoft_\w+")
_DOUBLE_LITERAL = re.compile(r"[\d.].*(?:lf|LF)")
_TYPES = "#define f64 uvec2\n#define c128 uvec4\n"


def without_doubles(macros: str, source: str) -> str:
    """``source``, which follows the ``#define`` lines in ``macros``, with doubles as words."""
    translator, texts = Translator(), []
    for name, tokens in _reachable(list(_definitions(tokens_of(macros + source)))):
        is_wide = not translator.wide_names.isdisjoint(tokens)
        if is_wide or any(map(_DOUBLE_LITERAL.fullmatch, tokens)):
            texts.append((name, translator.definition(tokens)))
        else:  # which spares the parser users' code, and most of the rest
            texts.append((name, _spaced(tokens)))
    called = " ".join(_SOFT_NAME.findall(" ".join(text for _, text in texts)))
    converts = "soft_double" in called or "soft_dvec2" in called
    conversions = read_glsl(__package__, "conversions.glsl") if converts else ""
    arithmetic = link(conversions + called, values.componentwise)
    linked = dict(parse(arithmetic))
    own = "\n".join(text for name, text in texts if name not in linked)
    return f"{_TYPES}{arithmetic}{conversions}{own}\n"


def _definitions(tokens: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each top-level definition's tokens, with its name if it is a function."""
    start = depth = 0
    name = ""
    for at, token in enumerate(tokens):
        if token == "{" and not depth and tokens[at - 1] == ")":
            name = tokens[tokens.index("(", start) - 1]
        depth += NESTING.get(token, 0)
        if not depth and (token == ";" or token.startswith("#") or (name and token == "}")):
            yield name, tokens[start : at + 1]
            start, name = at + 1, ""


def _reachable(definitions: list[tuple[str, list[str]]]) -> list[tuple[str, list[str]]]:
    """Drop the functions that only the untaken side of an ``#if`` called."""
    bodies = {name: tokens for name, tokens in definitions if name}
    used, waiting = {""}, ["main"]
    while waiting:
        if (name := waiting.pop()) not in used:
            used.add(name)
            waiting += bodies.keys() & bodies[name]
    return [(name, tokens) for name, tokens in definitions if name in used]


def _spaced(tokens: list[str]) -> str:
    return " ".join(f"\n{token}\n" if token.startswith("#") else token for token in tokens).strip()
