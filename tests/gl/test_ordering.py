"""A texture is read only after the draws into it, however many others came between."""

import numpy as np
import pytest
from gl_support import params, program, shared_driver

from glarray._dtypes import uint32

SIZE = 2**18
STEPS = 200  # enough that the draws are still under way when the read begins
SLOW = f"""
uniform highp usampler2D input0;
uniform uvec4 params[1];
layout(location = 0) out uvec4 result;
void main() {{
    uvec4 value = texelFetch(input0, ivec2(gl_FragCoord.xy), 0);
    for (int i = 0; i < {STEPS}; i++) value = value * value + params[0].x;
    result = value;
}}
"""


def slow(values, step):
    for _ in range(STEPS):
        values = values * values + np.uint32(step)
    return values


@pytest.mark.parametrize("copied", [False, True], ids=["read", "copied"])
def test_a_texture_that_one_draw_reads_and_the_next_writes(copied):
    with shared_driver("fragment") as driver:
        kernel = program(driver, fragment=SLOW)
        data = np.arange(SIZE, dtype=np.uint32)
        for step in (1, 3, 5):
            source, first, second, third, copy = (driver.upload(data, uint32) for _ in range(5))
            commands, rows = driver.commands(), first.storage.height
            commands.draw(kernel, params(step), [first], second, 0, rows)
            commands.draw(kernel, params(step), [source], first, 0, rows)
            commands.draw(kernel, params(step), [source], third, 0, rows)
            if copied:
                commands.copy(first, copy)
            commands.submit()
            found = driver.download(copy if copied else first, uint32, 0, SIZE)
            np.testing.assert_array_equal(found, slow(data, step))
