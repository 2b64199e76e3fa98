"""Running sums, products and extremes along an axis."""

from glarray._algorithms.scan.levels import scan

__all__ = ["scan"]
