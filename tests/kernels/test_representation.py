"""The table of how each dtype is stored and computed agrees with NumPy and with itself."""

import numpy as np
import pytest

from glarray import _dtypes as dtypes
from glarray._gl.representation import REPRESENTATIONS
from glarray._kernels import types

each_dtype = pytest.mark.parametrize("dtype", dtypes.BY_NAME.values(), ids=str)


def test_every_dtype_has_a_row_and_a_short_name_of_its_own():
    assert REPRESENTATIONS.keys() == dtypes.ALL
    assert len(types.BY_SHORT) == len(dtypes.ALL)


@each_dtype
def test_storage_is_laid_out_as_in_numpy(dtype):
    row = REPRESENTATIONS[dtype]
    assert row.storage_bytes == dtype.itemsize
    assert row.per_word * row.storage_bytes == 4 * row.words
    assert row.channel == f"{32 // row.per_word}UI"


@each_dtype
def test_a_dtype_is_computed_and_sorted_as_one_that_holds_its_values(dtype):
    row = REPRESENTATIONS[dtype]
    assert np.can_cast(dtype.dtype, row.computed_as.dtype)
    assert np.can_cast(dtype.dtype, row.sorted_as.dtype)
    assert REPRESENTATIONS[row.computed_as].register_type == row.register_type
    assert REPRESENTATIONS[row.sorted_as].per_word == 1
    assert (row.normalize == "{0}") == (row.computed_as is dtype)


@pytest.mark.parametrize("ask", [types.width, types.glsl_type, types.is_pair])
def test_a_dtype_with_no_row_is_not_taken_for_another(ask):
    with pytest.raises(KeyError, match="float16"):
        ask(dtypes.DType("float16", "real"))
