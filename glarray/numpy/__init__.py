"""NumPy itself, except that large numeric arrays live on the GPU. See docs/drop-in.md."""

import sys as _sys

from glarray._offload.mirror import install as _install

_install(_sys.modules[__name__])
