"""Linear algebra on matrices and stacks of matrices, real and complex."""

from glarray._api.linalg import factorizations as _factorizations
from glarray._api.linalg import namesakes as _namesakes
from glarray._api.linalg import norms as _norms
from glarray._api.linalg import spectral as _spectral
from glarray._api.linalg.contractions import cross, matmul, matrix_transpose, tensordot, vecdot
from glarray._api.linalg.factorizations import *
from glarray._api.linalg.namesakes import *
from glarray._api.linalg.norms import *
from glarray._api.linalg.spectral import *
from glarray._composed import linear_algebra as _linear_algebra
from glarray._composed.linear_algebra import *
from glarray._errors import LinAlgError

__all__ = ["cross", "matmul", "matrix_transpose", "tensordot", "vecdot", "LinAlgError"]
__all__ += _factorizations.__all__
__all__ += _namesakes.__all__
__all__ += _linear_algebra.__all__
__all__ += _norms.__all__
__all__ += _spectral.__all__
