"""The names of NumPy's that glarray cannot have, each with the reason and what to use."""

from typing import NoReturn

_GROUPS = {
    "a GPU array holds only numbers; keep texts, dates, records and objects in NumPy": """
        busday_count busday_offset busdaycalendar bytes_ char character datetime64
        datetime_as_string datetime_data flexible fromregex frompyfunc is_busday isnat object_ rec
        recarray record str_ strings timedelta64 void""",
    "there are no masked arrays; use NaN with nansum and its kin, or a mask with where=": "ma",
    "there is no half precision; use float32": "float16 half",
    "there is no extended precision; use float64 or complex128": """
        clongdouble complex256 float128 longdouble""",
    "there is no matrix class; use arrays, with @ and block": "asmatrix bmat matrix",
    "the elements are not in the host's memory; use NumPy's on np.asarray(x)": """
        ctypeslib memmap nditer nested_iters""",
    "it is about NumPy's own build; import it from NumPy": """
        core f2py get_include getbufsize setbufsize show_config show_runtime test typing""",
    "use help": "info",
    "use polyfit, polyval and poly1d, or NumPy's classes on np.asarray(x)": "polynomial",
}
ARRAY_REASONS = {
    "base": "a view does not know the array that it was taken from; use shares_memory",
    **dict.fromkeys(["ctypes", "data"], "the elements are not in the host's memory; use to_numpy"),
}
REASONS = {name: reason for reason, names in _GROUPS.items() for name in names.split()}


def absent_attribute(name: str) -> property:
    """An attribute of arrays that says why it is missing."""

    def refusal(_array: object) -> NoReturn:
        raise AttributeError(f"'Array' object has no attribute {name!r}: {ARRAY_REASONS[name]}")

    return property(refusal)


def refuse(name: str) -> NoReturn:
    """The main module's ``__getattr__``."""
    reason = f": {REASONS[name]}" if name in REASONS else ""
    raise AttributeError(f"module 'glarray' has no attribute {name!r}{reason}")
