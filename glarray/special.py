"""Special functions, under the names that ``scipy.special`` gives them."""

from glarray._api import special as _special
from glarray._api.special import *

__all__: list[str] = []
__all__ += _special.__all__
