"""Expressions that call the ops of the table."""

from glarray import _dtypes as dtypes
from glarray._dtypes import DType
from glarray._graph.expression import Apply, Constant, Expression
from glarray._kernels.ops import CAST, OPS


def call(name: str, *arguments: Expression) -> Apply:
    """The op ``name`` on expressions that already have one dtype."""
    op = OPS[name]
    return Apply(op, op.result_dtype(arguments[0].dtype), *arguments)


def cast(value: Expression, dtype: DType) -> Expression:
    """``value`` as ``dtype``."""
    return value if value.dtype is dtype else Apply(CAST, dtype, value)


def from_zero(term: Expression) -> Expression:
    """The first term of a sum. Sums start from +0, so that one of negative zeros is +0."""
    return call("add", Constant(term.dtype, 0), term) if term.dtype in dtypes.FLOATING else term
