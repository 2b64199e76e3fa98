import itertools

import pytest
from gl_support import ROOT

from glarray import _dtypes
from glarray._flags import _FLAGS, Flags


@pytest.fixture
def flags(monkeypatch):
    for name in _FLAGS:
        monkeypatch.delenv(f"GLARRAY_{name}", raising=False)
    fresh = Flags()
    vars(fresh)["_open_device"] = lambda: fresh._detected.update(PIPELINE="compute")
    return fresh


@pytest.mark.parametrize(
    "name, text, value",
    [
        ("FUSE", "", True),
        ("FUSE", "Off", False),
        ("DEBUG", "2", 2),
        ("DEVICE", "1", 1),
        ("DEVICE", "RTX 4090", "RTX 4090"),
        ("PIPELINE", "fragment", "fragment"),
        ("DISABLE_EXTENSIONS", "GL_a, GL_b,", {"GL_a", "GL_b"}),
        ("MEMORY_LIMIT", "1_000", 1000),
    ],
)
def test_a_flag_is_read_from_the_environment_once(flags, monkeypatch, name, text, value):
    monkeypatch.setenv(f"GLARRAY_{name}", text)
    assert getattr(flags, name) == value
    assert vars(flags)[name] == value


def test_a_bad_value_names_the_valid_ones(flags, monkeypatch):
    monkeypatch.setenv("GLARRAY_PIPELINE", "vertex")
    with pytest.raises(ValueError, match="GLARRAY_PIPELINE must be 'compute' or 'fragment', got"):
        _ = flags.PIPELINE
    bad = {"FUSE": 2, "DEBUG": 1.5, "DEVICE": -1, "MAX_WORK_GROUPS": 0, "DISABLE_EXTENSIONS": 3}
    for name, value in bad.items():
        with pytest.raises(ValueError, match=f"flags.{name} must be"):
            setattr(flags, name, value)


def test_an_unknown_name_lists_the_flags(flags):
    with pytest.raises(AttributeError, match=r"'FUZE'.*FUSE"):
        flags.FUZE = False
    with pytest.raises(AttributeError, match=r"'fuse'.*FUSE"):
        _ = flags.fuse


def test_the_default_float_may_be_given_as_a_dtype(flags):
    assert flags.DEFAULT_FLOAT is None
    flags.DEFAULT_FLOAT = _dtypes.float32
    assert flags.DEFAULT_FLOAT == "float32"


def test_override_restores_even_when_one_of_its_values_is_bad(flags):
    with flags.override(FUSE=False, DEBUG=3):
        assert (flags.FUSE, flags.DEBUG) == (False, 3)
    with pytest.raises(ValueError), flags.override(FUSE=False, DEBUG=-1):
        pass
    assert (flags.FUSE, flags.DEBUG) == (True, 0)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
def test_overlapping_overrides_may_end_in_any_order(flags, order):
    """As those of several threads or asyncio tasks do."""
    flags.DEBUG = 9
    blocks = {level: flags.override(DEBUG=level) for level in range(3)}
    for block in blocks.values():
        block.__enter__()
    for level in order:
        assert max(blocks) == flags.DEBUG
        blocks.pop(level).__exit__(None, None, None)
    assert flags.DEBUG == 9


def test_an_assignment_inside_an_override_ends_with_it(flags):
    with flags.override(DEBUG=1):
        flags.DEBUG = 2
        assert flags.DEBUG == 2
    assert flags.DEBUG == 0


def test_a_device_keeps_the_flags_of_the_block_that_it_opened_in(flags):
    with flags.override(PACK=False):
        assert flags.PIPELINE == "compute"
    assert flags.PACK is False


def test_device_flags_are_detected_and_then_fixed(flags):
    assert flags.PIPELINE == "compute"
    flags.PIPELINE = "compute"
    flags.TUNED = False
    with pytest.raises(RuntimeError, match=r"already open.*GLARRAY_PIPELINE"):
        flags.PIPELINE = "fragment"


def test_every_flag_is_typed_and_documented():
    manual = (ROOT / "docs/devices.md").read_text()
    assert set(_FLAGS) == {name for name in Flags.__annotations__ if name.isupper()}
    assert [name for name in _FLAGS if f"| `{name}` |" not in manual] == []
