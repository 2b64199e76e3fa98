"""A launch: a shader, and how to feed it from a tape's parameters and a plan's buffers."""

from typing import NamedTuple

from glarray._gl.programs import ShaderSource


class Binding(NamedTuple):
    """A node's buffer. One too large to bind whole is bound around the elements in use.

    Those are ``length`` elements, from ``low`` past the run's offset of that number, if any.
    """

    node: int
    length: int = 0  # 0 binds the whole buffer
    low: int = 0
    offset: int | None = None
    itemsize: int = 0


class Start(NamedTuple):
    """A word of parameters that holds where a view starts, which is known only at run time."""

    word: int
    offset: int | None  # the number of one of the run's offsets
    shift: int
    binding: Binding


class Launch(NamedTuple):
    """The shader's parameters are ``words`` and then the tape's ``scalars``.

    Word 0 is the first work group or point, and word 1 the lane that a masked draw writes.
    ``units`` is the number of work groups, of rows of ``target``, or of points, and ``work`` the
    operations that each takes.
    """

    name: str
    ops: tuple[str, ...]
    source: ShaderSource
    words: tuple[int, ...]
    starts: tuple[Start, ...]
    scalars: tuple[int, ...]
    padding: bytes
    textures: tuple[Binding, ...]
    blocks: tuple[Binding, ...]
    units: int
    work: int
    target: int | None = None  # the node that a draw renders to
    points: bool = False
    by_lane: bool = False  # a draw that is repeated for each lane of a texel, under its mask
    dispatches: tuple[int, ...] = ()  # runs of the units, each of which waits for the one before
    vectors: int = 0  # of parameters
    member: str = ""  # the kernel as a part of a sequence, if it can be one
    outputs: int = 0  # how many of the first blocks it writes, unless it is a sequence
    binds_in_part: bool = False
    doubles: bool = False
    tiled_product: bool = False  # arithmetic sets its time, where memory sets that of other kernels
