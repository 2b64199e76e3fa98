"""Collects a kernel's uniforms and bindings, and hides storage behind accessors.

Sizes, strides, offsets and scalars are all uniforms, so the text depends only on a kernel's
structure. This is the one module that knows how each pipeline lays elements out.
"""

from __future__ import annotations

import struct
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import cast

from glarray import _dtypes as dtypes
from glarray._dtypes import DType, Scalar
from glarray._gl.programs import ShaderSource
from glarray._gl.texture_config import TextureConfig
from glarray._graph.access import reach
from glarray._graph.expression import ALIGNMENT, Load, Parameter, RandomAccess
from glarray._graph.scalars import PACKERS
from glarray._graph.steps import Extent
from glarray._integers import ceil_div, ceil_log2, floor_log2
from glarray._kernels import splitter
from glarray._kernels.launch import Binding, Launch, Start
from glarray._kernels.prelude import complete, has_doubles
from glarray._kernels.sequence import MOST_BUFFERS
from glarray._kernels.types import SHORT, WORDS, decode, encode, representation, width

View = Load | RandomAccess

FIRST = "int(params[0].x)"
LANE = "int(params[0].y)"
_CHANNELS = "xyzw"


def is_aligned(view: View) -> bool:
    """Whether a view starts where a run of elements may be moved as one."""
    shift = view.shift if isinstance(view, Load) else 0
    return shift % ALIGNMENT == 0 and (view.offset is None or view.offset.aligned)


def view_reach(view: View) -> tuple[int, int]:
    """The lowest and the highest element of a view, counted from its offset."""
    if isinstance(view, RandomAccess):
        return reach(zip(view.shape, view.strides, strict=True))
    low, high = reach(view.access)
    return view.shift + low, view.shift + high


@dataclass
class _Port:
    """A bound buffer. ``units`` are the sizes, in bytes, of the pieces that the kernel moves."""

    binding: Binding
    dtype: DType
    name: str
    units: set[int] = field(default_factory=set)
    functions: dict[str, str] = field(default_factory=dict)
    coherent: bool = False


class Shader:
    """One kernel in the making."""

    def __init__(self, config: TextureConfig, extents: Sequence[Extent]) -> None:
        self.config = config
        self.extents = extents
        self.in_textures = not config.abilities.buffers  # arrays lie in 2-D textures
        self.definitions: list[str] = []  # shared arrays and functions, which come before main
        self.ops: dict[str, None] = {}
        self.routines: dict[Hashable, str] = {}  # the prefix of each primitive's names
        self.aliased = False  # an output shares its buffer with an input
        self.shares_stores = True  # an invocation may read what another has stored
        self._words: list[int] = [0, 0]
        self._starts: list[Start] = []
        self._names: dict[Hashable, str] = {}
        self._values: dict[Hashable, tuple[DType, tuple[int, ...]]] = {}
        self._uniforms: list[tuple[str, DType, int]] = []
        self._parameters: list[tuple[str, Parameter]] = []
        self._inputs: dict[Binding, _Port] = {}
        self._outputs: dict[Binding, _Port] = {}

    # Uniforms. Those with equal keys are one uniform, and must have equal values.

    def constant(self, key: Hashable, value: Scalar, dtype: DType) -> str:
        """A uniform with a value that the plan fixes."""
        if dtype in (dtypes.int32, dtypes.int64):  # by arithmetic, since it may be a symbol
            number = cast("int", value)
            words = [number >> shift & 0xFFFFFFFF for shift in range(0, 8 * dtype.itemsize, 32)]
            return self._uniform(key, dtype, tuple(words))
        packed = PACKERS[dtype](value)
        return self._uniform(key, dtype, struct.unpack(f"<{len(packed) // 4}I", packed))

    def integer(self, key: Hashable, value: int) -> str:
        """An ``int`` uniform. The value wraps, as index arithmetic does."""
        return self._uniform(key, dtypes.int32, (value & 0xFFFFFFFF,))

    def _uniform(self, key: Hashable, dtype: DType, words: tuple[int, ...]) -> str:
        first = self._values.setdefault(key, (dtype, words))
        if first != (dtype, words):
            raise AssertionError(f"the uniform {key!r} is both {first} and {(dtype, words)}")
        if key not in self._names:
            name = self._names[key] = f"u{len(self._names)}_"
            self._uniforms.append((name, dtype, len(self._words)))
            self._words += words
        return self._names[key]

    def parameter(self, parameter: Parameter) -> str:
        """A uniform that holds one of the tape's scalars."""
        if parameter not in self._names:
            name = self._names[parameter] = f"scalar{len(self._parameters)}"
            self._parameters.append((name, parameter))
        return self._names[parameter]

    def divide(self, index: str, divisor: int, key: Hashable = None) -> str:
        """A non-negative ``int`` divided by a number that the plan fixes.

        Where it can, it multiplies by a reciprocal and shifts (Granlund and Montgomery's method).
        """
        key = ("divisor", key or divisor)
        if not self.config.gpu_shader5:
            return f"({index}) / {self.integer(key, divisor)}"
        shift = ceil_log2(divisor)
        multiplier = (((1 << shift) - divisor) << 32) // divisor + 1
        names = self.integer((key, 0), multiplier), self.integer((key, 1), shift)
        return f"divide_index({index}, {names[0]}, {names[1]})"

    def start(self, view: View, low: int = 0) -> str:
        """A uniform with the place in its binding of ``low`` past the view's first element."""
        binding = self._binding(view)
        offset = None if view.offset is None else view.offset.number
        shift = low + (view.shift if isinstance(view, Load) else 0)
        key = ("start", binding, offset, shift)
        if key not in self._names and (offset is not None or binding.length):
            self._starts.append(Start(len(self._words), offset, shift, binding))
        return self.integer(key, shift)

    # Bindings.

    def _binding(self, view: View) -> Binding:
        if not splitter.is_bound_in_part(self.config, self.extents[view.source]):
            return Binding(view.source)
        low, high = view_reach(view)
        offset = None if view.offset is None else view.offset.number
        return Binding(view.source, high - low + 1, low, offset, view.dtype.itemsize)

    def _port(self, view: View, *, output: bool) -> _Port:
        ports, binding = self._outputs if output else self._inputs, self._binding(view)
        if binding not in ports:
            ports[binding] = _Port(
                binding, view.dtype, f"{'output' if output else 'input'}{len(ports)}"
            )
        return ports[binding]

    def load(self, view: View, place: str, *, output: bool = False) -> str:
        """The element at ``place`` in a view's binding."""
        port = self._port(view, output=output)
        name, per_word = f"load_{port.name}", representation(view.dtype).per_word
        if name not in port.functions:
            port.units.add(width(view.dtype))
            port.coherent = output and self.shares_stores
            unit = f"{port.name}_data[{{}}]" if output else f"{port.name}_{width(view.dtype)}({{}})"
            if self.in_textures:
                body = self._fetch(port)
            elif per_word == 1:
                body = f"return {decode(view.dtype, unit.format('place'))};"
            else:
                word = f"({unit.format(_word_index(per_word))} >> {_bit_offset(per_word)})"
                body = f"return {decode(view.dtype, word)};"
            port.functions[name] = f"{SHORT[view.dtype]} {name}(int place) {{ {body} }}"
        return f"{name}({place})"

    def load_texel(self, view: View, at: str) -> str:
        """The words of a 2-D texture's texel number ``at``."""
        return self._texel(self._port(view, output=False), at)

    def _texel(self, port: _Port, at: str) -> str:
        storage = self.config.storage(*self.extents[port.binding.node])
        shift = self.integer(("width", port.name), floor_log2(storage.width))
        texel = f"texelFetch({port.name}, ivec2({at} & ((1 << {shift}) - 1), {at} >> {shift}), 0)"
        return f"floatBitsToUint({texel})" if storage.sampler == "sampler2D" else texel

    def _fetch(self, port: _Port) -> str:
        storage = self.config.storage(*self.extents[port.binding.node])
        words = {4: "word_of(texel, place)", 2: "half_of(texel, place)", 1: "texel"}[storage.lanes]
        if storage.channels < 4:
            words += "." + _CHANNELS[: storage.channels]
        shift = floor_log2(storage.lanes)
        return (
            f"int at = place >> {shift}; uvec4 texel = {self._texel(port, 'at')};"
            f" return {decode(port.dtype, words)};"
        )

    def load_run(self, view: View, place: str, lanes: int) -> tuple[list[str], list[str]]:
        """Read ``lanes`` elements from a multiple of that, as few wide pieces.

        Returns the pieces, and each element in terms of pieces ``{0}``, ``{1}`` and so on.
        """
        port, size = self._port(view, output=False), representation(view.dtype).storage_bytes
        unit = min(lanes * size, 16)
        port.units.add(unit)
        first = f"({place}) >> {floor_log2(unit // size)}"
        pieces = [f"{port.name}_{unit}(({first}) + {k})" for k in range(lanes * size // unit)]
        values = []
        for lane in range(lanes):
            piece, byte = divmod(lane * size, unit)
            words = f"{{{piece}}}"
            if unit > 4:
                words += "." + _CHANNELS[byte // 4 :][: width(view.dtype) // 4]
            if representation(view.dtype).per_word > 1:
                words = f"({words} >> {byte % 4 * 8})"
            values.append(decode(view.dtype, words))
        return pieces, values

    def store(self, view: View, place: str, value: str) -> str:
        """The statement that writes one element."""
        port, per_word = self._port(view, output=True), representation(view.dtype).per_word
        name, words = f"store_{port.name}", encode(view.dtype, "value")
        port.units.add(width(view.dtype))
        if per_word == 1:
            body = f"{port.name}_put(place, {words});"
        else:  # other invocations own the rest of the word
            word, bits = f"{port.name}_data[{_word_index(per_word)}]", _bit_offset(per_word)
            body = (
                f"atomicAnd({word}, ~({(1 << (32 // per_word)) - 1}u << {bits}));"
                f" atomicOr({word}, {words} << {bits});"
            )
        port.functions[name] = f"void {name}(int place, {SHORT[view.dtype]} value) {{ {body} }}"
        return f"{name}({place}, {value});"

    def store_run(self, view: View, place: str, values: Sequence[str]) -> list[str]:
        """The statements that write consecutive elements, from a multiple of their number."""
        port, row = self._port(view, output=True), representation(view.dtype)
        size, per_word = row.storage_bytes, row.per_word
        unit = min(len(values) * size, 16)
        port.units.add(unit)
        words = [encode(view.dtype, value) for value in values]
        if per_word > 1:
            shifted = [f"({word} << {k * size % 4 * 8})" for k, word in enumerate(words)]
            words = [" | ".join(shifted[k : k + per_word]) for k in range(0, len(words), per_word)]
        each = unit // width(view.dtype)
        first = f"({place}) >> {floor_log2(unit // size)}"
        return [
            f"{port.name}_put(({first}) + {k // each}, "
            f"{WORDS[unit]}({', '.join(words[k : k + each])}));"
            for k in range(0, len(words), each)
        ]

    def atomic(self, view: View, place: str, name: str, value: str) -> str:
        """The expression that combines ``value`` into an element, and gives the old element."""
        if view.dtype is not dtypes.uint32 and (name, view.dtype) != ("add", dtypes.int32):
            raise TypeError(f"there is no atomic {name} for {view.dtype}")
        port = self._port(view, output=True)
        port.units.add(4)
        return (
            f"{SHORT[view.dtype]}(atomic{name.title()}({port.name}_data[{place}], uint({value})))"
        )

    # Assembly.

    def _declare_input(self, port: _Port, number: int) -> list[str]:
        """An input's sampler or block, and a function that reads each of its ``units``."""
        name, config = port.name, self.config
        if self.in_textures:
            sampler = config.storage(*self.extents[port.binding.node]).sampler
            return [f"uniform {sampler} {name};"]
        if config.texel_reads:
            lines = [f"uniform usamplerBuffer {name};"]
            readers = {
                16: f"texelFetch({name}, at)",
                8: f"half_of(texelFetch({name}, at >> 1), at)",
                4: f"word_of(texelFetch({name}, at >> 2), at)",
            }
        else:
            least = min(port.units)
            qualifiers = "readonly" if self.aliased else "readonly restrict"
            lines = [_block(name, len(self._outputs) + number, qualifiers, least)]
            readers = {
                unit: f"{WORDS[unit]}("
                + ", ".join(
                    f"{name}_data[at * {unit // least} + {k}]" for k in range(unit // least)
                )
                + ")"
                for unit in port.units
            }
        return lines + [
            f"{WORDS[unit]} {name}_{unit}(int at) {{ return {readers[unit]}; }}"
            for unit in sorted(port.units)
        ]

    def _uniform_macros(self, first_vector: str = "") -> tuple[list[str], int]:
        """The names of the uniforms, and the words of parameters that they take."""
        uniforms, total = list(self._uniforms), len(self._words)
        for name, parameter in self._parameters:
            uniforms.append((name, parameter.dtype, total))
            total += width(parameter.dtype) // 4
        lines = []
        for name, dtype, first in uniforms:
            words = [
                f"params[{first_vector}{k // 4}].{_CHANNELS[k % 4]}"
                for k in range(first, first + width(dtype) // 4)
            ]
            joined = words[0] if len(words) == 1 else f"{WORDS[width(dtype)]}({', '.join(words)})"
            lines.append(f"#define {name} {decode(dtype, joined)}")
        return lines, total

    def _declarations(self) -> tuple[list[str], int]:
        """What goes before the kernel's own code, and the words of parameters."""
        macros, total = self._uniform_macros()
        lines = [f"uniform uvec4 params[{ceil_div(total, 4)}];", *macros]
        for number, port in enumerate(self._outputs.values()):
            qualifiers = "coherent" if port.coherent else "" if self.aliased else "restrict"
            (unit,) = port.units
            store = f"{port.name}_data[at] = words;"
            put = f"void {port.name}_put(int at, {WORDS[unit]} words) {{ {store} }}"
            lines += [_block(port.name, number, qualifiers, unit), put, *port.functions.values()]
        for number, port in enumerate(self._inputs.values()):
            lines += [*self._declare_input(port, number), *port.functions.values()]
        return lines, total

    def as_member(self, main: str) -> str:
        """The kernel for a sequence, in which every buffer is one of ``memory``, word by word."""
        ports = [*self._outputs.values(), *self._inputs.values()]
        # OpenGL ES cannot choose a block at run time. Users' macros and types might clash.
        foreign = any("#" in text or "struct" in text for text in self.definitions)
        too_many = len(ports) > min(self.config.max_blocks, MOST_BUFFERS)
        if self.config.es or foreign or too_many or any(port.binding.length for port in ports):
            return ""
        lines = self._uniform_macros("member_params + ")[0]
        for number, port in enumerate(ports):
            name = port.name
            lines.append(f"#define {name}_data memory[member_buffer({number})].data")
            for unit in sorted(port.units):
                kind = WORDS[unit]
                words = [f"{name}_data[at * {unit // 4} + {k}]" for k in range(unit // 4)]
                if number < len(self._outputs):
                    parts = [f"words.{c}" for c in _CHANNELS] if unit > 4 else ["words"]
                    stores = " ".join(f"{a} = {b};" for a, b in zip(words, parts, strict=False))
                    lines.append(f"void {name}_put(int at, {kind} words) {{ {stores} }}")
                else:
                    lines.append(
                        f"{kind} {name}_{unit}(int at) {{ return {kind}({', '.join(words)}); }}"
                    )
            lines += port.functions.values()
        return "\n".join([*lines, *self.definitions, main])

    def finish(
        self,
        name: str,
        main: str,
        count: int,
        work: int,
        *,
        other_stage: str = "",
        target: int | None = None,
        points: bool = False,
        by_lane: bool = False,
    ) -> Launch:
        """The launch. A draw also needs ``other_stage``: the stage that ``main`` is not."""
        config = self.config
        lines, words = self._declarations()
        text = complete(config, "\n".join([*lines, *self.definitions, main]))
        if self.in_textures:
            stages = text, complete(config, other_stage)
            source = ShaderSource("", *(stages if points else reversed(stages)))
        else:
            source = ShaderSource(text)
        inputs, outputs = tuple(self._inputs), tuple(self._outputs)
        textures = inputs if self.in_textures or config.texel_reads else ()
        blocks = outputs if textures else outputs + inputs
        if len(textures) > config.max_textures or len(blocks) > config.max_blocks:
            raise ValueError(
                f"{name}: the kernel reads {len(inputs)} arrays and writes {len(outputs)},"
                " more than this device can bind"
            )
        return Launch(
            name,
            tuple(self.ops),
            source,
            tuple(self._words),
            tuple(self._starts),
            tuple(parameter.number for _, parameter in self._parameters),
            bytes(-words % 4 * 4),
            textures,
            blocks,
            count,
            work,
            target,
            points,
            by_lane,
            vectors=ceil_div(words, 4),
            outputs=len(outputs),
            binds_in_part=any(binding.length for binding in (*inputs, *outputs)),
            doubles=has_doubles(text),
        )


def _word_index(per_word: int) -> str:
    """Which word holds the narrow element at ``place``."""
    return f"place >> {floor_log2(per_word)}"


def _bit_offset(per_word: int) -> str:
    """Where in its word the narrow element at ``place`` begins."""
    return f"((place & {per_word - 1}) * {32 // per_word})"


def _block(name: str, binding: int, qualifiers: str, unit: int) -> str:
    layout = f"layout(std430, binding = {binding}) {qualifiers} buffer"
    return f"{layout} {name}_block {{ {WORDS[unit]} {name}_data[]; }};"
