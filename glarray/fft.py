"""Discrete Fourier transforms: the standard's ``fft`` extension."""

from glarray._api import fft as _fft
from glarray._api.fft import *

__all__: list[str] = []
__all__ += _fft.__all__
