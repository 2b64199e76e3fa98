"""Neural-network functions for inference, with PyTorch's argument names and NCHW layout."""

from glarray._api.nn import activations as _activations
from glarray._api.nn import images as _images
from glarray._api.nn import normalization as _normalization
from glarray._api.nn.activations import *
from glarray._api.nn.images import *
from glarray._api.nn.normalization import *

__all__: list[str] = []
__all__ += _activations.__all__
__all__ += _images.__all__
__all__ += _normalization.__all__
