"""Names that compute nothing on arrays, and so are NumPy's own or plain spellings of dtypes."""

from numpy import (
    False_,
    ScalarType,
    True_,
    base_repr,
    binary_repr,
    complexfloating,
    dtype,
    dtypes,
    errstate,
    euler_gamma,
    exceptions,
    floating,
    format_float_positional,
    format_float_scientific,
    generic,
    get_printoptions,
    geterr,
    geterrcall,
    index_exp,
    inexact,
    integer,
    issubdtype,
    iterable,
    little_endian,
    ndindex,
    number,
    printoptions,
    s_,
    sctypeDict,
    set_printoptions,
    seterr,
    seterrcall,
    signedinteger,
    typecodes,
    typename,
    unsignedinteger,
)

from glarray._dtypes import BY_NAME

__all__ = [
    "False_",
    "ScalarType",
    "True_",
    "base_repr",
    "binary_repr",
    "byte",
    "cdouble",
    "complexfloating",
    "csingle",
    "double",
    "dtype",
    "dtypes",
    "errstate",
    "euler_gamma",
    "exceptions",
    "floating",
    "format_float_positional",
    "format_float_scientific",
    "generic",
    "get_printoptions",
    "geterr",
    "geterrcall",
    "index_exp",
    "inexact",
    "int_",
    "intc",
    "integer",
    "intp",
    "issubdtype",
    "iterable",
    "little_endian",
    "long",
    "longlong",
    "ndindex",
    "number",
    "printoptions",
    "s_",
    "sctypeDict",
    "set_printoptions",
    "seterr",
    "seterrcall",
    "short",
    "signedinteger",
    "single",
    "typecodes",
    "typename",
    "ubyte",
    "uint",
    "uintc",
    "uintp",
    "ulong",
    "ulonglong",
    "unsignedinteger",
    "ushort",
]

byte = BY_NAME[dtype("byte").name]
cdouble = BY_NAME[dtype("cdouble").name]
csingle = BY_NAME[dtype("csingle").name]
double = BY_NAME[dtype("double").name]
int_ = BY_NAME[dtype("int_").name]
intc = BY_NAME[dtype("intc").name]
intp = BY_NAME[dtype("intp").name]
long = BY_NAME[dtype("long").name]
longlong = BY_NAME[dtype("longlong").name]
short = BY_NAME[dtype("short").name]
single = BY_NAME[dtype("single").name]
ubyte = BY_NAME[dtype("ubyte").name]
uint = BY_NAME[dtype("uint").name]
uintc = BY_NAME[dtype("uintc").name]
uintp = BY_NAME[dtype("uintp").name]
ulong = BY_NAME[dtype("ulong").name]
ulonglong = BY_NAME[dtype("ulonglong").name]
ushort = BY_NAME[dtype("ushort").name]
