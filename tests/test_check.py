"""``python -m glarray check`` and the canary find a miscompilation, and pass a sound driver."""

import json
import textwrap

import numpy as np
import pytest
from isolation import output_of, run_code

import glarray as xp
from glarray._command_line import check, main
from glarray._command_line.functions import FUNCTIONS
from glarray._kernels import reference
from glarray._kernels.ops import OPS

# A driver that reads something else than it was given.
MISCOMPILE = """
import glarray as xp
from glarray._gl.programs import ProgramCache, ShaderSource
start = ProgramCache._start

def miscompile(self, source):
    wrong = ShaderSource(*(text.replace({right!r}, {wrong!r}) for text in source))
    started = start(self, wrong)
    started.program.source = source
    return started

ProgramCache._start = miscompile
"""
LOSES_SIGNS = MISCOMPILE.format(right="(0x80000000u ^ opaque_zero)", wrong="0u")
SKIPS_A_PRODUCT = MISCOMPILE.format(right="first += DEPTH", wrong="first += 2 * DEPTH")
CHECK = "from glarray._command_line import main; raise SystemExit(main({!r}))"
TANH = "import glarray as xp; print(round(float(xp.tanh(xp.asarray(-0.25))), 4))"
COUNT_CANARIES = f"""
from glarray._runtime import canary
runs, faults = [], canary._faults
canary._faults = lambda bench: runs.append(1) or faults(bench)
{TANH}
print(float(xp.asarray(1.0) + 1), len(runs))
"""


def test_every_elementwise_function_is_checked():
    assert set(OPS) - set(FUNCTIONS) == {"where", "rsqrt", "radicand"}  # no functions of their own
    assert len(check.NAMES) == len(set(check.NAMES))


def test_a_sound_driver_passes(capsys):
    assert main(["check", "--only", "tanh", "equal", "gather"]) == 0
    report = capsys.readouterr().out
    assert xp.asarray(0).device.driver.name in report and " passed, 0 failed in " in report


def test_check_names_a_miscompiled_function(tmp_path):
    command = CHECK.format(["check", "--json", "--only", "tanh", "exp"])
    done = run_code(LOSES_SIGNS + command, GLARRAY_CACHE_DIR=str(tmp_path))
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"]) == (1, False)
    assert report["passed"] > 0 and report["device"]["version"]
    first = report["failures"][0]
    assert (first["name"], first["dtype"]) == ("tanh", "float32")
    assert "tanh(-0.25) in float32 gave 0.2449" in first["fault"]


def test_check_names_a_miscompiled_family():
    command = CHECK.format(["check", "--only", "matmul", "gather"])
    done = run_code(SKIPS_A_PRODUCT + command, GLARRAY_CACHE_DIR="off", GLARRAY_PIPELINE="compute")
    assert done.returncode == 1
    assert "FAILED matmul (float32, family)" in done.stdout and "FAILED gather" not in done.stdout


def test_check_goes_on_after_a_kernel_that_does_not_compile():
    broken = MISCOMPILE.format(right=" bitwise_xor_i32(", wrong=" syntax error(")
    done = run_code(broken + CHECK.format(["check", "--only", "bitwise_xor", "bitwise_or"]))
    assert "FAILED bitwise_xor (int32, strided): CompileError" in done.stdout
    assert done.returncode == 1 and " passed, 1 failed" in done.stdout


def test_the_canary_refuses_a_bad_driver_every_time(tmp_path):
    program = LOSES_SIGNS + textwrap.dedent("""
        for attempt in range(2):
            try:
                print(float(xp.asarray(1.0) + 1))
            except xp.DriverError as error:
                print(error)
        xp.flags.CANARY = False
        print(float(xp.asarray(1.0) + 2))
    """)
    for _ in range(2):
        output = output_of(program, GLARRAY_CACHE_DIR=str(tmp_path))
        assert output.count("tanh(-0.25) in float32 gave 0.2449") == 2
        assert "python -m glarray check" in output and "GLARRAY_CANARY=0" in output
        assert output.endswith("3.0")


def test_the_canary_runs_once_for_each_driver(tmp_path):
    def runs(before="", **variables):
        output = output_of(before + COUNT_CANARIES, GLARRAY_CACHE_DIR=str(tmp_path), **variables)
        return int(output.removeprefix("-0.2449\n2.0 "))

    update = "from glarray._gl.capabilities import Capabilities; Capabilities.fingerprint = 'newer'"
    assert [runs(GLARRAY_CANARY="0"), runs(), runs(), runs(update)] == [0, 1, 0, 1]


@pytest.mark.parametrize("wrong", [np.nan, np.inf, 1.00001, 1e-38, -1])
def test_the_comparison_sees_each_kind_of_wrong_number(wrong):
    wanted = np.float32([1, 1, np.nan, np.inf, 1e-40])
    got = np.float32([wrong, 1.0000001, np.nan, np.inf, 0])
    assert reference.differences(got, wanted, 8).tolist() == [True, False, False, False, False]
    assert reference.differences(np.float32([1, -np.inf]), wanted[2:4], 8).all()
