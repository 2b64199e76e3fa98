import pytest

import glarray as xp


@pytest.fixture(autouse=True)
def low_threshold():
    with xp.flags.override(OFFLOAD_SIZE=64):
        yield
