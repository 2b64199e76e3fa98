"""The translation of GLSL with doubles into GLSL without."""

import re
import shutil

import pytest
from described_devices import BOARD, H100, OLD_LAPTOP
from glsl_validator import errors_in

from glarray._flags import DeviceFlags
from glarray._gl.programs import COVERING_TRIANGLE, ShaderSource
from glarray._gl.texture_config import configure
from glarray._kernels.emulation import without_doubles
from glarray._kernels.emulation.preprocessor import tokens_of
from glarray._kernels.library import definitions
from glarray._kernels.prelude import complete

HALF, ONE = "uvec2(0x0u, 0x3fe00000u)", "uvec2(0x0u, 0x3ff00000u)"


def translated(statement):
    source = f"void main() {{ double a, b; dvec2 z; float f; int k;\n{statement} }}"
    return without_doubles("", source).splitlines()[-2].strip()


@pytest.mark.parametrize(
    "statement, wanted",
    [
        ("a = b - a * b - 1;", f"a = soft_subtract(soft_subtract(b, soft_multiply(a, b)), {ONE});"),
        ("a /= f + 1.0;", "a = soft_divide(a, soft_double(f + 1.0));"),
        ("a = 0.1;", "a = uvec2(0xa0000000u, 0x3fb99999u);"),  # a float's, as GLSL has it
        ("a = 0.1lf;", "a = uvec2(0x9999999au, 0x3fb99999u);"),
        ("a = k > 0 ? -b : 0.5;", f"a = k > 0 ? soft_negate(b) : {HALF};"),
        ("z.yx += a;", "z.zwxy = soft_add_both(z.zwxy, (a).xyxy);"),
        ("z[k] = z[1 - k];", "z = soft_with_lane(z, k, soft_lane(z, 1 - k));"),
        ("k = int(a) - -k;", "k = soft_to_int(a) - -k;"),
        ("if (a <= b) k++;", "if (soft_less_equal(a, b)) k++;"),
        ("{ float a; } a = 1;", f"a = {ONE};"),
        ("for (int a = 0; a < 2; a += 1) ;", "for (int a = 0; a < 2; a += 1) ;"),
    ],
)
def test_statement(statement, wanted):
    assert translated(statement) == wanted


@pytest.mark.parametrize("statement", ["dvec3 v;", "a = mod(a, b);", "a++;", "z.xyx;", "a = @;"])
def test_what_it_does_not_cover_is_an_error(statement):
    with pytest.raises(NotImplementedError, match="emulated doubles"):
        translated(statement)


def test_macros_and_conditionals():
    source = """
        #define ON 1
        #define AT(v, k) v[k]
        #if !ON || ON == 2
        first
        #elif ON && 1
        #if 0
        second
        #endif
        AT(f(a, b), ON) // third
        #else
        fourth
        #endif
    """
    assert "".join(tokens_of(source)) == "f(a,b)[1]"


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslangValidator")
@pytest.mark.parametrize("device", [BOARD, OLD_LAPTOP, H100], ids=lambda device: device.renderer)
def test_the_whole_library_translates_to_valid_glsl(device):
    config = configure(device, DeviceFlags(EMULATE_FLOAT64=True))
    names = [name for name in definitions() if re.search("_(f64|c128)$", name) and name.islower()]
    calls = []
    for name in names:
        parameters = re.search(r"\((.*?)\)", definitions()[name], re.DOTALL)[1]
        declared = [p.split()[-2:] for p in parameters.split(",") if p.strip()]
        variables = "".join(f"{kind} {variable}; " for kind, variable in declared)
        calls.append(f"{{ {variables}{name}({', '.join(variable for _, variable in declared)}); }}")
    source = complete(config, f"void main() {{ {' '.join(calls)} }}")
    assert len(names) > 150 and all(f" {name}(" in source for name in names)
    assert not errors_in([ShaderSource("", complete(config, COVERING_TRIANGLE), source)])
