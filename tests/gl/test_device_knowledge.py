"""Only the modules that describe devices may go by a pipeline's, a family's or a driver's name."""

import ast
import re
from pathlib import Path

import pytest

import glarray

PACKAGE = Path(glarray.__file__).parent
FIELDS = {"pipeline", "software", "family"}
FUNCTIONS = {"family_of", "is_software", "lacks_double_hardware", "is_integrated_radeon"}
NAMES = re.compile(
    r"^(compute|fragment|software)$|nvidia|geforce|\bamd\b|radeon|intel\b|llvmpipe|softpipe|zink",
    re.IGNORECASE,
)
# These find, describe and rank devices, or parse the flag that names a pipeline.
DESCRIBE_DEVICES = (
    "_flags.py",
    "_gl/advice.py",
    "_gl/budget.py",
    "_gl/contexts/",
    "_gl/discovery.py",
    "_gl/families.py",
    "_gl/faults.py",
    "_gl/hybrid.py",
    "_gl/registry.py",
    "_gl/texture_config.py",
)
# These report a device to people, identify a driver's verdict, or choose GPUs for Dask.
REPORTS = ("_api/dask/workers.py", "_runtime/canary.py", "_runtime/explanation.py")


def asks_for_a_name(node):
    """Whether this reads such a field, classifies a renderer, or compares with a name."""
    match node:
        case ast.Attribute(attr=name) if name in FIELDS | FUNCTIONS:
            return True
        case ast.Name(id=name):
            return name in FUNCTIONS
        case ast.Compare() | ast.Call(func=ast.Attribute(attr="startswith" | "endswith")):
            texts = [part.value for part in ast.walk(node) if isinstance(part, ast.Constant)]
            return any(isinstance(text, str) and NAMES.search(text) for text in texts)
    return False


def offending_lines(source):
    return sorted({node.lineno for node in ast.walk(ast.parse(source)) if asks_for_a_name(node)})


def test_code_asks_for_abilities_tuning_and_faults():
    paths = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    found = [
        f"{name}:{line}"
        for name, path in sorted(paths.items())
        if not name.startswith(DESCRIBE_DEVICES + REPORTS)
        for line in offending_lines(path.read_text(encoding="utf-8"))
    ]
    assert found == [], "add an entry to _gl/abilities.py, tuning.py or faults.py, and ask for that"


def test_every_exempt_module_exists():
    assert [name for name in DESCRIBE_DEVICES + REPORTS if not (PACKAGE / name).exists()] == []


@pytest.mark.parametrize(
    "source",
    [
        "draws = device.config.pipeline != wanted",
        "limit = 50 if config.software else 200",
        "sizes[config.family]",
        "'NVIDIA' in driver.name",
        "renderer.startswith('llvmpipe')",
        "kind == 'fragment'",
        "is_software(driver.name)",
    ],
)
def test_each_way_of_asking_is_found(source):
    assert offending_lines(source) == [1]
