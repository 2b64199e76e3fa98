"""The GLSL linker, and the library's validity in each dialect. Needs no device."""

import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

from glarray._kernels.library import definitions, link, parse, read_source


def nothing(name):
    return None


def names(text):
    return [name for name, _ in parse(text)]


def test_parse_finds_each_kind_of_definition_and_drops_comments():
    text = """
// A comment.
const uint WORDS[2] = uint[2](
    1u, 2u
);
struct Pair {
    int first; /* another
comment */
};
float twice(float x) {
#if HAS_GPU_SHADER5
    return x + x; // a third
#endif
}
"""
    parsed = dict(parse(text))
    assert list(parsed) == ["WORDS", "Pair", "twice"]
    assert parsed["twice"].split() == (
        "float twice(float x) { #if HAS_GPU_SHADER5 return x + x; #endif }".split()  # noqa: SIM905
    )
    assert "comment" not in parsed["Pair"]


def test_a_generic_definition_exists_in_both_widths():
    assert dict(parse("$complex lift_$C($real x) { return f_$F(x, A_$W); }")) == {
        "lift_c64": "vec2 lift_c64(float x) { return f_f32(x, A_F32); }",
        "lift_c128": "dvec2 lift_c128(double x) { return f_f64(x, A_F64); }",
    }


def test_parse_rejects_what_is_not_a_definition():
    with pytest.raises(ValueError, match="not a GLSL definition"):
        list(parse("stray words"))


def test_link_gives_only_what_is_needed_once_and_in_order():
    source = "void main() { signbit_f32(abs_f32(point.exp_f32)); /* log_f32 */ }"
    assert names(link(source, nothing)) == [
        *("high_word_f32", "signbit_f32", "with_high_word_f32", "abs_f32")
    ]


def test_generated_definitions_are_linked_like_the_others():
    made = {
        "outer": "bool outer(float x) { return inner(x) || inner(-x); }",
        "inner": "bool inner(float x) { return signbit_f32(x); }",
        "signbit_f32": "never used, because the library comes first",
    }
    assert names(link("outer(1.0)", made.get)) == ["high_word_f32", "signbit_f32", "inner", "outer"]


def test_no_double_is_written_as_a_long_decimal():
    long = [name for name, text in definitions().items() if re.search(r"[\d.e+-]{16}(?i:lf)", text)]
    assert long == []


def test_coefficients_are_what_their_script_makes():
    script = runpy.run_path(str(Path(__file__).parents[1] / "tools/make_coefficients.py"))
    assert read_source("math/coefficients.glsl") == script["render"]()


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslang-tools")
@pytest.mark.parametrize(
    "version, shader5, fused, exact",
    [
        ("300 es", 0, 0, 0),
        ("300 es", 0, 0, 1),
        ("330 core", 0, 0, 0),
        ("320 es", 1, 1, 0),
        ("400 core", 1, 0, 1),
        ("400 core", 1, 1, 0),
    ],
)
def test_maths_library_is_valid_glsl(version, shader5, fused, exact):
    folder = Path(__file__).parents[2] / "glarray/_kernels/glsl/math"
    wanted = [name for path in folder.glob("*.glsl") for name in names(path.read_text())]
    assert set(wanted) <= definitions().keys()
    if version != "400 core":
        wanted = [name for name in wanted if not re.search("_(f64|F64|c128)$", name)]
    switches = {"FUSED_FMA": fused, "EXACT_DIVIDE": exact, "EXACT_SQRT": exact, "EMULATED": 0}
    lines = [
        f"#version {version}",
        "precision highp float; precision highp int; uniform uint opaque_zero;",
        f"#define HAS_GPU_SHADER5 {shader5}",
        "" if shader5 else "#define precise",
        *(f"#define {name}_F{bits} {on}" for name, on in switches.items() for bits in (32, 64)),
        link(" ".join(wanted), nothing),
        "void main() {}",
    ]
    command = ["glslangValidator", "--stdin", "-S", "frag"]
    result = subprocess.run(command, input="\n".join(lines), text=True, capture_output=True)
    assert result.returncode == 0, result.stdout
