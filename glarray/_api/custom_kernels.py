"""Array functions that users write in GLSL."""

import inspect
import keyword
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._api.array import Array
from glarray._api.conventions.arguments import DTypeLike, dtype_of, integer_of, tensors_of
from glarray._api.conventions.conversion import SCALAR_TYPES, device_among, has_doubles, operand
from glarray._api.conventions.scalars import wrap
from glarray._api.marker import composite
from glarray._dtypes import DType, Scalar
from glarray._graph.layout import broadcast_shapes
from glarray._graph.scalars import PACKERS
from glarray._kernels.custom import Definition, Snippet, is_reserved, snippet
from glarray._recording.custom import record_custom
from glarray._recording.signatures import common_dtype
from glarray._recording.tensor import Tensor, full
from glarray._runtime.device import default_device

__all__ = ["elementwise", "kernel"]

Size = int | str
Sizes = Size | Sequence[Size]

_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
# llvmpipe ends a shader's loops silently at 65,535 iterations, which four elements may share.
_MOST_LOOPS = 16_000
_SCALARS = {"bool": (bool,), "real": (bool, int, float), "complex": (bool, int, float, complex)}


def _check_names(function: str, name: str, variables: Iterable[str]) -> None:
    variables = list(variables)
    for each in (name, *variables):
        if not isinstance(each, str) or not _IDENTIFIER.fullmatch(each):
            raise ValueError(
                f"{function}: a name must be a letter and up to 63 letters, digits and"
                f" underscores, got {each!r}"
            )
    for each, count in Counter(variables).items():
        if is_reserved(each) or keyword.iskeyword(each):
            raise ValueError(f"{function}: the name {each!r} is reserved; choose another")
        if count > 1:
            raise ValueError(f"{function}: the name {each!r} is used twice")


def _snippets(function: str, header: str, body: str, loops: object) -> tuple[Snippet, Snippet]:
    for text in (header, body):
        if not isinstance(text, str):
            raise TypeError(f"{function}: GLSL must be given as a str, got {text!r}")
    parts = snippet(function, header, is_header=True), snippet(function, body)
    if not loops and any(part.has_loop for part in parts):
        raise ValueError(
            f"{function}: the code has a loop, so loops= must say how often it runs at most."
            " Drivers end a shader that runs too long, and some do so silently"
        )
    return parts


def _glsl_dtype(name: str, given: object) -> DType:
    dtype = dtype_of(name, given)
    if dtype in (dtypes.int64, dtypes.uint64):
        raise TypeError(f"{name}: GLSL has no {dtype}; use int32 or uint32, converting with astype")
    return dtype


def _sizes(function: str, label: str, given: Any) -> tuple[Size, ...]:
    listed = given if isinstance(given, tuple | list) else [given]
    sizes = tuple(n if isinstance(n, str) else integer_of(function, label, n) for n in listed)
    if any(isinstance(size, int) and size < 0 for size in sizes):
        raise ValueError(f"{function}: {label} cannot be negative, got {given!r}")
    return sizes


def _iterations(name: str, counts: Sequence[int]) -> int:
    """The tests of their conditions that nested loops of these lengths make."""
    total = 0
    for count in reversed(counts):
        total = count * (1 + total) + bool(count)
    if total > _MOST_LOOPS:
        raise ValueError(
            f"{name}: its loops may take {total:,} steps for one element, and the limit is"
            f" {_MOST_LOOPS:,}. Work on the arrays in pieces"
        )
    return total


def _scalar(name: str, label: str, given: Any, dtype: DType) -> Scalar:
    value: Scalar = given.item() if isinstance(given, np.generic) else given
    if not isinstance(value, _SCALARS.get(dtype.category, (bool, int))):
        raise TypeError(f"{name}: {label} must be a Python scalar that fits {dtype}, got {given!r}")
    try:
        PACKERS[dtype](value)
    except OverflowError as error:
        raise OverflowError(f"{name}: {label}: {error}") from None
    return value


def _require_dtype(name: str, label: str, x: Tensor, dtype: DType) -> Tensor:
    if x.dtype is not dtype:
        raise TypeError(f"{name}: {label} must be {dtype}, got {x.dtype}; convert it with astype")
    return x


def _function(
    name: str, labels: Sequence[str], run: Callable[[Sequence[Any]], Tensor]
) -> Callable[..., Array]:
    """A function with these parameters, which hands their values to ``run``."""
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(label, kind) for label in labels])

    def call(*arguments: Any, **keywords: Any) -> Array:
        if keywords or len(arguments) != len(labels):
            try:
                arguments = signature.bind(*arguments, **keywords).args
            except TypeError as error:
                raise TypeError(f"{name}{signature}: {error}") from None
        return wrap(run(arguments))

    call.__name__ = call.__qualname__ = name
    vars(call)["__signature__"] = signature
    return composite(call)


def elementwise(
    expression: str,
    /,
    inputs: Sequence[str] | Mapping[str, DTypeLike | None],
    *,
    dtype: DTypeLike | None = None,
    header: str = "",
    loops: int | Sequence[int] = 0,
    name: str = "elementwise",
) -> Callable[..., Array]:
    """Make a function from a GLSL expression. It broadcasts, and fuses like a built-in one.

    ``inputs`` are its parameters: names, or a mapping from names to dtypes. Those with no dtype
    are promoted to a common one, which GLSL calls ``T``, and which the result has unless ``dtype``
    is given. ``header`` holds helper functions, and ``loops`` bounds the loops in them.
    """
    if isinstance(inputs, str) or not isinstance(inputs, Sequence | Mapping) or not inputs:
        raise TypeError(f"elementwise: inputs must be a list or a dict of names, got {inputs!r}")
    _check_names("elementwise", name, inputs)
    parts = _snippets("elementwise", header, expression, loops)
    given = inputs if isinstance(inputs, Mapping) else dict.fromkeys(inputs)
    declared = {
        label: None if each is None else _glsl_dtype("elementwise", each)
        for label, each in given.items()
    }
    result = None if dtype is None else _glsl_dtype("elementwise", dtype)
    counts = [integer_of("elementwise", "loops", n) for n in _sizes("elementwise", "loops", loops)]
    iterations = _iterations("elementwise", counts)

    def run(arguments: Sequence[Any]) -> Tensor:
        device = device_among(arguments) or default_device()
        wide = has_doubles(arguments)
        values = {
            k: operand(name, x, device, wide=wide) for k, x in zip(declared, arguments, strict=True)
        }
        free = [values[label] for label, fixed in declared.items() if fixed is None]
        kinds = [type(x) if type(x) in SCALAR_TYPES else x.layout for x in free]
        kinds = kinds or [device.layout(name, (), fixed) for fixed in declared.values() if fixed]
        generic = common_dtype(device, kinds)
        if free or not result:
            _glsl_dtype(name, generic)
        if free and generic in dtypes.COMPLEX:
            raise TypeError(
                f"{name}: a complex input is a GLSL vector, whose * and / are not complex"
                " arithmetic. To accept that, give the input's dtype in inputs"
            )
        operands = []
        for (label, fixed), given in zip(declared.items(), arguments, strict=True):
            x, wanted = values[label], fixed or generic
            if type(x) in SCALAR_TYPES or isinstance(given, np.generic):
                x = full((), _scalar(name, label, given, wanted), wanted, device)
            operands.append(_require_dtype(name, label, x, fixed) if fixed else x.astype(generic))
        passed = tuple((label, fixed or generic) for label, fixed in declared.items())
        definition = Definition(name, *parts, True, result or generic, passed, generic=generic)
        shape = broadcast_shapes(name, *(x.shape for x in operands))
        return record_custom(definition, shape, device, operands=operands, loops=iterations)

    return _function(name, list(declared), run)


def _declared_input(label: str, given: object) -> tuple[DType, tuple[Size, ...]]:
    if not isinstance(given, tuple) or len(given) != 2:
        raise TypeError(f"kernel: input {label!r} must be given as (dtype, shape), got {given!r}")
    return _glsl_dtype("kernel", given[0]), _sizes("kernel", f"the shape of {label}", given[1])


def _match(name: str, label: str, x: Tensor, sizes: Sequence[Size], known: dict[Any, Any]) -> None:
    """Learn the named sizes from the shape of ``x``, which must agree with those known so far."""
    if x.ndim != len(sizes) or any(
        actual != (known.setdefault(size, actual) if isinstance(size, str) else size)
        for size, actual in zip(sizes, x.shape, strict=True)
    ):
        wanted = ", ".join(f"{n}={known[n]}" if n in known else str(n) for n in sizes)
        raise ValueError(f"{name}: {label} must have shape ({wanted}), got {x.shape}")


def kernel(
    body: str,
    /,
    inputs: Mapping[str, tuple[DTypeLike, Sizes]],
    *,
    shape: Sizes,
    index: str | Sequence[str],
    dtype: DTypeLike,
    uniforms: Mapping[str, DTypeLike] | None = None,
    header: str = "",
    loops: Sizes = 0,
    name: str = "kernel",
) -> Callable[..., Array]:
    """Make a function from GLSL statements that return one element of its result.

    ``inputs`` maps names to (dtype, shape), and the body reads one as ``name(i, j, ...)``. A size
    is a number or a name, which each call checks and the body can use. The result has ``shape``
    and ``dtype``, and ``index`` names its coordinates. ``uniforms`` maps the names of scalar
    parameters, which follow the inputs, to their dtypes. ``header`` holds helper functions.
    ``loops`` is how often the code loops for one element at most, or a tuple for nested loops.
    """
    uniforms = {} if uniforms is None else uniforms
    for label, mapping in (("inputs", inputs), ("uniforms", uniforms)):
        if not isinstance(mapping, Mapping):
            raise TypeError(f"kernel: {label} must be a dict, got {mapping!r}")
    arrays = {label: _declared_input(label, given) for label, given in inputs.items()}
    scalars = {label: _glsl_dtype("kernel", given) for label, given in uniforms.items()}
    sizes, counts = _sizes("kernel", "shape", shape), _sizes("kernel", "loops", loops)
    coordinates: list[Any] = list(index) if isinstance(index, tuple | list) else [index]
    named = {n: dtypes.int32 for _, axes in arrays.values() for n in axes if isinstance(n, str)}
    _check_names("kernel", name, [*arrays, *scalars, *named, *coordinates])
    if len(coordinates) != len(sizes):
        raise ValueError(f"kernel: index must name each axis of shape {sizes}, got {index!r}")
    for size in (*sizes, *counts):
        if isinstance(size, str) and (scalars | named).get(size) is not dtypes.int32:
            raise ValueError(f"kernel: {size!r} is neither a size of an input nor an int32 uniform")
    parts = _snippets("kernel", header, body, loops)
    if not re.search(r"\breturn\b", parts[1].code):
        raise ValueError("kernel: the body must return the element at its index")
    definition = Definition(
        name,
        *parts,
        False,
        _glsl_dtype("kernel", dtype),
        tuple((label, dtypes.int32) for label in coordinates),
        tuple((scalars | named).items()),
        tuple((label, kind, len(axes)) for label, (kind, axes) in arrays.items()),
    )

    def run(arguments: Sequence[Any]) -> Tensor:
        tensors = tensors_of(name, arguments[: len(arrays)])
        known: dict[Any, Any] = {
            label: _scalar(name, label, given, kind)
            for (label, kind), given in zip(scalars.items(), arguments[len(arrays) :], strict=True)
        }
        for (label, (kind, axes)), x in zip(arrays.items(), tensors, strict=True):
            _match(name, label, _require_dtype(name, label, x, kind), axes, known)
        for size in (*sizes, *counts):
            if known.get(size, 0) < 0:
                raise ValueError(f"{name}: {size} cannot be negative, got {known[size]}")
        return record_custom(
            definition,
            tuple(int(known.get(size, size)) for size in sizes),
            tensors[0].device if tensors else default_device(),
            arrays=tensors,
            uniforms=list(known.values()),
            loops=_iterations(name, [known.get(count, count) for count in counts]),
        )

    return _function(name, [*arrays, *scalars], run)
