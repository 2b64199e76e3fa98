"""Sequences: kernels in which one work group runs several tiny launches, one after another.

A launch takes a large GPU about 3 us, however little it does, and a barrier much less. A sequence's
text depends only on the set of its *members*, which are generated kernels turned into functions.
Its parameters are a record for each launch: which member, on which buffers, and its parameters.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Sequence
from string import Template

from glarray._gl.programs import ShaderSource
from glarray._gl.texture_config import TextureConfig
from glarray._kernels.launch import Binding, Launch
from glarray._kernels.library import read_source
from glarray._kernels.prelude import complete

VECTORS = 240  # of parameters, which every device has room for
MOST_BUFFERS = 16  # and as many ports: a record has four bits for each
# llvmpipe's budget of loop iterations is for the whole sequence. Each counts as 8 * 128 or more.
MOST_WORK = 1 << 25
_MOST_WORK_IN_TURN = 1 << 20  # of a launch with several work groups

_BINDINGS = tuple(map(Binding, range(MOST_BUFFERS)))

_SHARED = re.compile(r"^shared .*$", re.MULTILINE)  # a reduction's scratch, which members share
# The names that generated kernels define.
_OWN_NAME = re.compile(
    r"(?<![\w.])(u\d+_|scalar\d+|r\d+_\w+|computed\d+|(?:load_|store_)?(?:in|out)put\d+\w*"
    r"|team_\w+|main)\b"
)


def if_tiny(launch: Launch) -> Launch:
    """The launch, without its member's form unless it is small enough for a sequence."""
    most = MOST_WORK // 8 if launch.units == 1 else _MOST_WORK_IN_TURN
    is_tiny = launch.member and launch.units * launch.work <= most and launch.vectors < VECTORS // 2
    return launch if is_tiny else launch._replace(member="")


def record_header(kind: int, groups: int, vectors: int, buffers: Sequence[int]) -> bytes:
    """The vector ahead of a launch's parameters. ``buffers`` has the binding of each port."""
    ports = 0
    for binding in reversed(buffers):
        ports = ports << 4 | binding
    return struct.pack("<IIQ", kind, vectors << 8 | groups, ports)


def source_of(config: TextureConfig, members: Sequence[str], invocations: int) -> ShaderSource:
    """The kernel that can run these members, which a record names by their position."""
    texts, cases = sorted({line for member in members for line in _SHARED.findall(member)}), []
    for kind, member in enumerate(members):
        texts.append(_OWN_NAME.sub(rf"member{kind}_\1", _SHARED.sub("", member)))
        cases.append(f"case {kind}u: member{kind}_main(); break;")
    text = Template(read_source("stages/sequence.comp.glsl")).substitute(
        VECTORS=VECTORS,
        BUFFERS=min(config.max_blocks, MOST_BUFFERS),
        INVOCATIONS=invocations,
        members="\n".join(texts),
        cases="\n".join(cases),
    )
    return ShaderSource(complete(config, text))


def launch_of(
    source: ShaderSource, records: int, buffers: int, work: int, *, doubles: bool
) -> Launch:
    """A sequence's launch. Its records follow ``words``, and its nodes are its bindings."""
    blocks = _BINDINGS[:buffers]
    return Launch(
        "sequence",
        (),
        source,
        (0, 0, records, 0),
        (),
        (),
        b"",
        (),
        blocks,
        1,
        work,
        doubles=doubles,
    )
