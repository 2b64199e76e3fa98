"""Matrix products."""

from glarray._algorithms.matmul import matmul

__all__ = ["matmul"]
