"""Matrix products."""

from glarray._algorithms.matmul.route import matmul

__all__ = ["matmul"]
