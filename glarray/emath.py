"""Roots, logarithms and inverse sines that turn complex where a real result would be NaN."""

from glarray._composed import any_domain as _any_domain
from glarray._composed.any_domain import *

__all__ = []
__all__ += _any_domain.__all__
