"""Arrays to and from an application's OpenGL textures and buffers, without leaving the GPU."""

from glarray._api.interop import (
    Connection,
    adopt_context,
    from_buffer,
    from_texture,
    share_context,
    to_buffer,
    to_texture,
)

__all__ = [
    "share_context",
    "adopt_context",
    "Connection",
    "from_texture",
    "to_texture",
    "from_buffer",
    "to_buffer",
]
