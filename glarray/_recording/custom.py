"""Records a user's kernel, after a trial compilation, so that a mistake raises at the call."""

from collections.abc import Sequence

from glarray._dtypes import Scalar
from glarray._errors import CompileError
from glarray._graph.access import Shape
from glarray._graph.makers import memoize
from glarray._kernels import custom
from glarray._kernels.custom import Definition
from glarray._kernels.primitive import Primitive
from glarray._recording.primitives import Value, compute
from glarray._recording.tensor import Tensor
from glarray._runtime.device import Device


def _tried(definition: Definition, device: Device) -> Primitive:
    if device.config.float64 == "emulated" and custom.has_doubles(definition):
        raise TypeError(
            f"{definition.name}: {device.driver.name} has no double precision, and glarray emulates"
            " it only in its own functions. Write the kernel in float, for float32 arrays, or use"
            " glarray's functions on the float64 ones"
        )
    try:
        device.driver.run(device.driver.programs, [custom.trial_source(device.config, definition)])
    except CompileError as error:
        raise custom.blamed(error, definition) from None
    return custom.primitive_of(definition)


def record_custom(
    definition: Definition,
    shape: Shape,
    device: Device,
    *,
    operands: Sequence[Tensor] = (),
    arrays: Sequence[Tensor] = (),
    uniforms: Sequence[Scalar] = (),
    loops: int = 0,
) -> Tensor:
    """The kernel's result. An expression is passed ``operands``, and a body its index."""
    most = device.config.abilities.most_inputs
    if (count := len(operands) + len(arrays)) > most:
        raise ValueError(
            f"{definition.name}: it has {count} inputs, and this device binds at most {most}"
        )
    values: dict[str, Value] = {
        custom.size_key(number, axis): size
        for number, x in enumerate(arrays)
        for axis, size in enumerate(x.shape)
    }
    for number, (value, (_, dtype)) in enumerate(zip(uniforms, definition.uniforms, strict=True)):
        values[custom.uniform_key(number)] = value, dtype
    return compute(
        memoize(_tried, definition, device),
        shape,
        definition.dtype,
        operands=operands,
        axes=() if definition.is_expression else None,
        arrays={custom.array_key(number): x for number, x in enumerate(arrays)},
        values=values,
        loops=loops,
        device=device,
    )
