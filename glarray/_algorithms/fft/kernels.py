"""Assembles the Fourier kernels from the GLSL beside it, and writes the stages of the tuned one.

A tuned kernel is a Stockham transform within a work group. In each stage an invocation holds whole
butterflies in named variables. The first stage reads the array, the last writes it, and the others
meet in one shared tile, with a barrier between its reads and writes and another after the writes.
"""

import functools
from collections.abc import Iterable, Iterator
from math import isqrt, prod
from typing import Literal, NamedTuple

from glarray._algorithms.fft.butterflies import butterfly
from glarray._integers import ceil_div
from glarray._kernels.library import extend_library, read_glsl
from glarray._kernels.primitive import Primitive

extend_library(__package__, "roots.glsl")

# The suffixes of the functions in read.glsl and finish.glsl.
Read = Literal["plain", "pairs", "mirrored", "folded"]
Write = Literal["plain", "half", "unfolded", "pairs", "real"]

ROOTS = Primitive(
    "fft_roots",
    source="$C element(int row, int column) { return unit_root_$C((row + 1) * column, $period); }",
    size=60,
)
CHIRP = Primitive(
    "fft_chirp",
    source="""$C element(int square) {
    $C root = unit_root_$C(square, $period);
    return $inverse != 0 ? $C(root.x, -root.y) : root;
}""",
    size=60,
)
FINISH = Primitive("fft_finish", read_glsl(__package__, "finish.glsl"), size=80)

_COMPUTED_TURN = "$C half_turn(int index) { return unit_root_$C(index, 2 * $length); }\n"
_PREPARE = "$C element(int outer, int index, int inner) { return read_$READ(outer, index, inner); }"
_BARRIER = "memoryBarrierShared(); barrier();"
_STORE_COMPLEX = "$store_y(outer, index, inner, $inverse_output != 0 ? value.yx : value);"
_STORES: dict[Write, str] = {
    "plain": _STORE_COMPLEX,
    "half": f"if (index <= $length - index) {_STORE_COMPLEX}",
    "unfolded": (
        "if ($inverse_output != 0) value.y = -value.y; $store_y(outer, index, inner, value);"
    ),
    "pairs": (
        "$store_y(outer, 2 * index, inner, value.x);"
        " $store_y(outer, 2 * index + 1, inner, value.y);"
    ),
    "real": "$store_y(outer, index, inner, value.x);",
}


@functools.cache
def prepare() -> Primitive:
    """The portable kernel that turns a real transform's input into a complex transform's."""
    source = _COMPUTED_TURN + read_glsl(__package__, "padded.glsl", "read.glsl")
    return Primitive("fft_prepare", source=source + _PREPARE, size=80)


@functools.cache
def stockham() -> Primitive:
    """The portable pass, of any radix."""
    source = read_glsl(__package__, "padded.glsl", "stockham.glsl")
    return Primitive("fft_pass", source=source, size=60)


class TiledPass(NamedTuple):
    """Everything that a tuned pass is compiled for, apart from its dtypes."""

    radices: tuple[int, ...]  # of the stages
    lines: int
    threads: int
    pitch: int  # from one line to the next in shared memory
    spaced: bool  # the first stage leaves a gap after each butterfly, to spread over the banks
    read_across: bool  # neighbouring invocations read neighbouring lines, not positions
    write_across: bool
    read: Read
    write: Write
    first_pass: bool
    only_pass: bool
    last_axis: bool
    doubles: bool

    @property
    def factor(self) -> int:
        """The length of a line."""
        return prod(self.radices)

    @property
    def tables(self) -> tuple[tuple[int, int, int], ...]:
        """The rows, columns and period of each ``ROOTS`` table, as they follow in ``$roots``."""
        sizes = [(radix, prod(self.radices[:k])) for k, radix in enumerate(self.radices)]
        half_turns = self.only_pass and (self.read == "folded" or self.write == "unfolded")
        first = (1, self.factor, 2 * self.factor) if half_turns else (1, 1, 1)
        return (first, *((radix - 1, done, radix * done) for radix, done in sizes[1:]))


class _Round(NamedTuple):
    """Expressions for whether an invocation has a job, for its line, and for its number there."""

    busy: str
    member: str
    job: str

    def around(self, body: Iterable[str]) -> list[str]:
        statements = [f"int member = {self.member}, job = {self.job};", *body]
        return [f"if ({self.busy}) {{", *(f"    {statement}" for statement in statements), "}"]


def _rounds(tile: TiledPass, count: int, *, across: bool) -> Iterator[_Round]:
    """Deal ``count`` jobs for each line to the invocations."""
    total = count * tile.lines
    for first in range(0, total, tile.threads):
        number = f"(gl_LocalInvocationID.x + {first}u)"
        busy = f"{number} < {total}u" if first + tile.threads > total else "true"
        if across:
            yield _Round(busy, f"int({number} % {tile.lines}u)", f"int({number} / {tile.lines}u)")
        else:
            yield _Round(busy, f"int({number} / {count}u)", f"int({number} % {count}u)")


def _from_array(tile: TiledPass, names: list[str]) -> Iterator[str]:
    """Load the first stage's butterfly. After an earlier pass, twiddle it by computed roots."""
    step = tile.factor // len(names)
    yield "Line line = locate(member);"
    for k, name in enumerate(names):
        yield f"{name} = take(line, job + {k * step});"
    if tile.first_pass:
        return
    # Each root is a product of two, so that few need computing.
    width = isqrt(len(names))
    for low in range(1, width):
        yield f"$C fine{low} = pass_root(line, {low * step});"
    for k, name in enumerate(names):
        high, low = divmod(k, width)
        if not low:
            yield f"$C coarse{high} = pass_root(line, job + {k * step});"
        root = f"turned_$C(coarse{high}, fine{low})" if low else f"coarse{high}"
        yield f"{name} = turned_$C({name}, {root});"


def _from_tile(tile: TiledPass, stage: int, names: list[str]) -> Iterator[str]:
    """Load a later stage's butterfly from shared memory, and twiddle it by tabled roots."""
    done, step = prod(tile.radices[:stage]), tile.factor // len(names)
    table = sum(rows * columns for rows, columns, _ in tile.tables[:stage])
    start = "job"
    if stage == 1 and tile.spaced:
        start, step = f"job + int(uint(job) / {done}u)", step + step // done
    yield f"int start = member * PITCH + {start};"
    yield f"int frequency = int(uint(job) % {done}u);"
    yield f"{names[0]} = tile[start];"
    for k, name in enumerate(names[1:]):
        root = f"$roots(frequency + {table + k * done})"
        yield f"{name} = turned_$C(tile[start + {(k + 1) * step}], {root});"


def _to_tile(tile: TiledPass, stage: int, names: list[str]) -> Iterator[str]:
    done = prod(tile.radices[:stage])
    block = done * len(names) + (stage == 0 and tile.spaced)
    start = f"uint(job) / {done}u * {block}u + uint(job) % {done}u"
    yield f"int start = member * PITCH + int({start});"
    for k, name in enumerate(names):
        yield f"tile[start + {k * done}] = {name};"


def _to_array(tile: TiledPass, names: list[str]) -> Iterator[str]:
    yield "Line target = locate(member);"
    yield "if (target.exists) {"
    for k, name in enumerate(names):
        yield f"    put(target, job + {k * tile.factor // len(names)}, {name});"
    yield "}"


def _stage(tile: TiledPass, stage: int) -> Iterator[str]:
    """The statements of one stage: load, twiddle, butterfly and store.

    An invocation may take several butterflies, one in each round. Every round loads before any
    stores to the tile, because a stage overwrites what it reads.
    """
    radix = tile.radices[stage]
    stores = stage == len(tile.radices) - 1 and tile.write != "unfolded"
    across = tile.write_across if stores and stage else tile.read_across
    writes = []
    for turn, jobs in enumerate(_rounds(tile, tile.factor // radix, across=across)):
        names = [f"stage{stage}_round{turn}_{k}" for k in range(radix)]
        body = [*(_from_tile(tile, stage, names) if stage else _from_array(tile, names))]
        body.append(f"butterfly{radix}({', '.join(names)});")
        if stores:
            body += _to_array(tile, names)
        else:
            writes += jobs.around(_to_tile(tile, stage, names))
        yield f"$C {', '.join(names)};"
        yield from jobs.around(body)
    if writes:
        yield from [_BARRIER] * (stage > 0) + writes + [_BARRIER]


@functools.lru_cache(maxsize=256)
def tiled(tile: TiledPass) -> Primitive:
    """The tuned pass for ``tile``."""
    body = [line for stage in range(len(tile.radices)) for line in _stage(tile, stage)]
    if tile.write == "unfolded":
        for jobs in _rounds(tile, tile.factor // 2 + 1, across=tile.write_across):
            body += jobs.around(["put_unfolded(member, job);"])
    tabled_turn = "$C half_turn(int index) { return $roots(index); }\n"
    parts = [
        tabled_turn if tile.only_pass else _COMPUTED_TURN,
        read_glsl(__package__, "padded.glsl", "read.glsl"),
        "void write_entry(int outer, int index, int inner, $C value) {\n",
        f"    {_STORES[tile.write]}\n}}\n",
        read_glsl(__package__, "tile.glsl"),
        *(butterfly(radix, doubles=tile.doubles) for radix in sorted(set(tile.radices))),
        "\n    ".join(["void main() {", *body]) + "\n}\n",
    ]
    each = ceil_div(tile.lines * tile.factor, tile.threads)  # entries of an invocation
    reads_twice = tile.read in ("mirrored", "folded")
    return Primitive(
        "fft_tile",
        source="".join(parts),
        size=100,
        prologue=() if reads_twice else ("x",),
        epilogue=True,
        copies=each * (2 if "pairs" in (tile.read, tile.write) else 1),
    )


@functools.lru_cache(maxsize=256)
def constants_of(tile: TiledPass) -> dict[str, int | str]:
    """The constants of ``tile.glsl``. Callers must not change the result."""
    switches = {
        "ONLY_PASS": tile.only_pass,
        "FIRST_PASS": tile.first_pass,
        "LAST_AXIS": tile.last_axis,
    }
    return {
        "THREADS": tile.threads,
        "FACTOR": tile.factor,
        "LINES": tile.lines,
        "PITCH": tile.pitch,
        "READ": tile.read,
        **{name: str(value).lower() for name, value in switches.items()},
    }
