"""Linear algebra on matrices and stacks of matrices, real and complex."""

from glarray._api.linalg.contractions import cross, matmul, matrix_transpose, tensordot, vecdot
from glarray._api.linalg.factorizations import (
    cholesky,
    det,
    inv,
    matrix_power,
    qr,
    slogdet,
    solve,
    solve_triangular,
)
from glarray._api.linalg.namesakes import diagonal, outer, trace
from glarray._api.linalg.norms import matrix_norm, norm, vector_norm
from glarray._api.linalg.spectral import (
    eig,
    eigh,
    eigvals,
    eigvalsh,
    lstsq,
    matrix_rank,
    pinv,
    svd,
    svdvals,
)
from glarray._errors import LinAlgError

__all__ = [
    # Factorizations
    "cholesky",
    "det",
    "inv",
    "matrix_power",
    "qr",
    "slogdet",
    "solve",
    "solve_triangular",
    # Norms
    "matrix_norm",
    "norm",
    "vector_norm",
    # Products
    "cross",
    "diagonal",
    "matmul",
    "matrix_transpose",
    "outer",
    "tensordot",
    "trace",
    "vecdot",
    # Spectral
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "lstsq",
    "matrix_rank",
    "pinv",
    "svd",
    "svdvals",
    # Errors
    "LinAlgError",
]
