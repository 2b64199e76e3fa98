"""Matrix products."""

from glarray._algorithms.matmul.route import matmul, steady_matmul

__all__ = ["matmul", "steady_matmul"]
