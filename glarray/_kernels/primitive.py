"""Hand-written kernels, and how their source is filled in.

The source is GLSL with ``$`` placeholders. It never sees how arrays are stored, and it may call
any library function or op by its GLSL name, such as ``add_$T(a, b)``, ``cast_${T}_f32(a)``,
``zero_$T()`` or ``one_$T()``. A dtype constant gives a short name, which is also a type.

A **portable** primitive defines ``element``, which returns one element of the result. It is GLSL
ES 3.00 and runs in both pipelines. It may define helper functions, but no globals.

A **tuned** primitive is a compute shader with its own ``layout(local_size_x = ...) in;`` and
``main``. ``$group`` is the number of its work group; never use ``gl_WorkGroupID``. It reads an
output or update as ``$name(i, ...)`` and writes it with ``$store_name(i, ..., value)``; there are
also ``$add_name`` (int32, uint32) and ``$max_name`` (uint32): atomic, giving the old value.
To read what another invocation of the group wrote, call ``memoryBarrierBuffer(); barrier();``.
Only a kernel that calls the first of those reads past the caches.

Index a local array only by literals and in ``for (const int k = ...)`` loops: see ``unrolling``.
Reads outside an array give some element of it, but writes outside one are not caught.
"""

import functools
from dataclasses import dataclass
from string import Template
from typing import Literal

from glarray._dtypes import DType
from glarray._kernels.types import SHORT
from glarray._kernels.unrolling import unroll


@dataclass(frozen=True, eq=False)
class Primitive:
    """A kernel's name and source, which comes from ``read_glsl`` unless it is short.

    ``size`` is its code size where an addition is 1. It limits what the kernel is fused with.
    ``reads`` promises how little it reads of its arrays, which then need not be stored for it.

    A tuned primitive may take in elementwise work. ``prologue`` names the arrays whose elements it
    reads about once, and ``epilogue`` says that it has one output, whose elements it stores once
    and never reads. ``copies`` is how often its unrolled text repeats such a read or store.
    """

    name: str
    source: str
    size: int = 30
    reads: Literal["any", "each once", "one a call"] = "any"
    prologue: tuple[str, ...] = ()
    epilogue: bool = False
    copies: int = 1

    @functools.cached_property
    def template(self) -> Template:
        """The source with its placeholders."""
        return Template(self.source)

    @functools.cached_property
    def placeholders(self) -> frozenset[str]:
        """The names that the source uses."""
        return frozenset(self.template.get_identifiers())


@dataclass(frozen=True)
class Routine:
    """A primitive with its constants. ``names`` are those of its last arguments."""

    primitive: Primitive
    names: tuple[str, ...]
    constants: tuple[tuple[str, int | str | DType], ...]
    iterations: int
    dispatches: tuple[int, ...] = ()  # the work groups of each, for a tuned primitive

    @property
    def name(self) -> str:
        """The name shown in profiles."""
        return self.primitive.name

    def cost(self, dtype: DType) -> int:
        """Its code size."""
        return self.primitive.size

    def loops(self, dtype: DType) -> int:
        """The most loop iterations that one call runs."""
        return self.iterations

    def fill(self, arguments: dict[str, str]) -> str:
        """The source, with these texts for its arguments."""
        constants = {
            name: SHORT[value] if isinstance(value, DType) else value
            for name, value in self.constants
        }
        if missing := self.primitive.placeholders - constants.keys() - arguments.keys():
            listed = ", ".join(f"${name}" for name in sorted(missing))
            raise ValueError(
                f"{self.name}: its GLSL uses {listed}, but no array, value or constant has that"
                f" name. It was given {', '.join([*self.names, *constants]) or 'none'}"
            )
        return unroll(self.primitive.template.substitute(constants, **arguments))
