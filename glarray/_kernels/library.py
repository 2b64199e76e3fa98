"""A linker for the GLSL library in ``glsl/math`` and ``glsl/lib``.

A kernel gets only the definitions that it needs, because compile time grows with the source.
Functions that only one algorithm calls lie beside it, and join through ``extend_library``.
The library's files keep to these rules:

- A definition (function, constant or struct) starts in column 0, and nothing else but ``}``,
  ``)`` and ``#`` does. ``#if`` appears only inside a function's body.
- Names are unique, so there are no overloads, and no local variable takes a definition's name.
- A definition that contains ``$`` is generic in width, and exists once for each of ``_WIDTHS``.
"""

import functools
import re
import struct
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from string import Template

_ROOT = Path(__file__).parent / "glsl"
_FOLDERS = ("math", "lib")
_EXTENSIONS: list[Path] = []
_WIDTHS = (
    {"F": "f32", "C": "c64", "W": "F32", "real": "float", "complex": "vec2"},
    {"F": "f64", "C": "c128", "W": "F64", "real": "double", "complex": "dvec2"},
)

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_START = re.compile(r"^(?=[A-Za-z_$])", re.MULTILINE)
_NAME = re.compile(r"(\w+)\s*(?:\[\w*\]\s*)?[({=;]")
_IDENTIFIER = re.compile(r"(?<![\w.])[A-Za-z_]\w*")


@functools.cache
def read_source(name: str) -> str:
    """Return the text of the file ``name``, a path under ``glsl/``."""
    return (_ROOT / name).read_text(encoding="utf-8")


def read_glsl(package: str | None, *names: str) -> str:
    """Return the joined texts of files beside a module: ``read_glsl(__package__, "rows.glsl")``."""
    folder = _folder_of(package)
    return "".join((folder / name).read_text(encoding="utf-8") for name in names)


def extend_library(package: str | None, name: str) -> None:
    """Let kernels link the definitions in a file beside a module. Call it once, on import."""
    _EXTENSIONS.append(_folder_of(package) / name)
    definitions.cache_clear()


def _folder_of(package: str | None) -> Path:
    return Path(sys.modules[str(package)].__path__[0])


def literal(value: float, *, doubles: bool) -> str:
    """Return GLSL for ``value``, as a float or exactly as a double."""
    if not doubles:
        return f"{value:.8e}"
    # NVIDIA's compiler reads a long decimal literal up to an ulp off, so give it the bits.
    low, high = struct.unpack("<2I", struct.pack("<d", value))
    return f"packDouble2x32(uvec2({low:#010x}u, {high:#010x}u))"


def link(source: str, generate: Callable[[str], str | None]) -> str:
    """Return the definitions that ``source`` needs, each after those that it uses.

    ``generate`` is asked once about each identifier that the library does not define. It returns
    a definition, which is linked in the same way, or None.
    """
    library = definitions()
    seen: set[str] = set()
    linked: list[str] = []

    def visit(text: str) -> None:
        for name in _identifiers(text):
            if name in seen:
                continue
            seen.add(name)
            definition = library.get(name) or generate(name)
            if definition is not None:
                visit(definition)
                linked.append(definition.rstrip() + "\n")

    visit(source)
    return "".join(linked)


@functools.cache
def definitions() -> dict[str, str]:
    """Return every definition of the library by name. Callers must not change the result."""
    library: dict[str, str] = {}
    for path in _paths():
        for name, definition in parse(path.read_text(encoding="utf-8")):
            if name in library:
                raise ValueError(f"{path}: {name} is defined twice")
            library[name] = definition
    return library


def parse(text: str) -> Iterator[tuple[str, str]]:
    """Yield the name and text of each definition in a library file, without its comments."""
    lines = (line.rstrip() for line in _COMMENT.sub("", text).splitlines())
    for chunk in _START.split("\n".join(line for line in lines if line)):
        if not chunk:
            continue
        generic = "$" in chunk
        for definition in map(Template(chunk).substitute, _WIDTHS) if generic else [chunk]:
            name = _NAME.search(definition)
            if name is None:
                raise ValueError(f"not a GLSL definition: {definition!r}")
            yield name[1], definition


def _paths() -> list[Path]:
    shared = (path for folder in _FOLDERS for path in (_ROOT / folder).glob("*.glsl"))
    return sorted({*shared, *_EXTENSIONS})


@functools.lru_cache(maxsize=1024)
def _identifiers(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_IDENTIFIER.findall(_COMMENT.sub("", text))))
