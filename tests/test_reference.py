import make_reference as tool

HINT = "if the change is meant, run python tests/make_reference.py"


def test_the_public_names_and_signatures_are_the_pinned_ones():
    pinned = tool.PINNED.read_text(encoding="utf-8")
    assert tool.public_names().splitlines() == pinned.splitlines(), HINT


def test_the_reference_is_current():
    written = tool.REFERENCE.read_text(encoding="utf-8")
    assert tool.reference().splitlines() == written.splitlines(), HINT


def test_every_public_function_and_class_has_a_docstring():
    for module in tool.namespaces().values():
        for name in module.__all__:
            assert tool.summary(getattr(module, name)), name


def test_no_name_is_public_by_accident():
    for module in tool.namespaces().values():
        visible = {name for name in vars(module) if not name.startswith("_")}
        assert visible <= {*module.__all__, "dask", "testing"}  # which are imported on demand
