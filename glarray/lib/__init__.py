"""The part of ``numpy.lib`` that works on arrays."""

from glarray.lib import stride_tricks

__all__ = ["stride_tricks"]
