"""Runs GLSL that has doubles on a device that has none.

Kernels are written once, for native doubles. Here a finished kernel's text is translated, so that
a ``double`` is two words and each operation on one is a call into ``glsl/lib/binary64.glsl``.
"""

from glarray._kernels.emulation.program import without_doubles

__all__ = ["without_doubles"]
