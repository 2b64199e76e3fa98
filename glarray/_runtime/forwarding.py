"""CPU_FORWARD: computing tiny instructions with NumPy when their operands are on the host.

This happens when a tape is about to run, so recording costs the same with the flag on or off. An
instruction that is computed here turns into an input, and the rest are left for the device.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from glarray import _dtypes as dtypes
from glarray._graph.access import count
from glarray._graph.expression import POSITIONS, Apply, Constant, Expression, Load, Parameter
from glarray._graph.node import Host
from glarray._graph.operation import Input, Map, Reduce
from glarray._graph.program import Instruction
from glarray._graph.tape import Tape
from glarray._kernels.ops import CAST, OPS
from glarray._runtime.device import Device

MOST_ELEMENTS = 1024

_NOT_UFUNCS: dict[str, Callable[..., Any]] = {
    "imag": np.imag,
    "radicand": lambda x: np.where((x == 0) | np.isinf(x), np.abs(x), x),
    "real": np.real,
    "round": np.round,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "where": lambda if_true, if_false, condition: np.where(condition, if_true, if_false),
}


class _NeedsDeviceError(Exception):
    """NumPy has no such function, or would not give the device's answer."""


def forward(device: Device) -> None:
    """Compute every instruction that qualifies, and give the live nodes their elements."""
    if device.config.float_precision < 32:  # NumPy would not round as the textures do
        return
    tape = device.tape
    live = tape.live()
    known: dict[int, Host] = {}
    for index, operation in enumerate(tape.operations()):
        node = live.get(index)
        if node is not None and node.host is not None:
            known[index] = node.host
        elif type(operation) is Input:
            if isinstance(tape.inputs[index], np.ndarray):
                known[index] = tape.inputs[index]
        elif isinstance(operation, Map | Reduce) and _is_tiny(operation):
            instruction = tape.decode(index)
            if not known.keys() >= set(instruction.sources):
                continue
            try:
                with np.errstate(all="ignore"):
                    known[index] = _Interpreter(tape, known, instruction).run(operation)
            except _NeedsDeviceError:
                continue
            if node is not None:
                node.host = known[index]
            tape.resolve(index, known[index])


def _is_tiny(operation: Map | Reduce) -> bool:
    size = count(operation.output_map) if isinstance(operation, Reduce) else operation.layout.size
    return size <= MOST_ELEMENTS


def _function_of(call: Apply) -> Any:
    name, given = call.function.name, call.arguments[0].dtype if call.arguments else call.dtype
    if call.function is CAST:
        # What a float out of an integer's range becomes depends on the processor.
        if given in dtypes.FLOATING and call.dtype in dtypes.INTEGER:
            raise _NeedsDeviceError
        return np.real if call.dtype in dtypes.REAL_FLOATING else np.asarray
    # NumPy raises for a negative power of an integer.
    if call.function is not OPS.get(name) or (name == "pow" and given in dtypes.INTEGER):
        raise _NeedsDeviceError
    function = _NOT_UFUNCS.get(name) or getattr(np, name, None)
    if name not in _NOT_UFUNCS and not isinstance(function, np.ufunc):
        raise _NeedsDeviceError
    return function


class _Interpreter:
    """Evaluates one instruction's expression at all of its positions."""

    def __init__(self, tape: Tape, known: dict[int, Host], instruction: Instruction) -> None:
        self._tape = tape
        self._known = known
        self._instruction = instruction

    def run(self, operation: Map | Reduce) -> Host:
        value, dtype = self._evaluate(operation.value), operation.layout.dtype.dtype
        if isinstance(operation, Map):
            return np.full(operation.layout.size, value, dtype)
        output_map = operation.output_map
        terms = np.broadcast_to(value, count(output_map)).reshape([size for size, _ in output_map])
        axes = tuple([axis for axis, (_, stride) in enumerate(output_map) if not stride])
        return np.asarray(getattr(np, operation.combine.name).reduce(terms, axes, dtype)).ravel()

    def _evaluate(self, expression: Expression) -> Host:
        dtype = expression.dtype.dtype
        if isinstance(expression, Apply):
            function = _function_of(expression)
            try:
                value = function(*map(self._evaluate, expression.arguments))
            except TypeError:  # NumPy lacks the function for this dtype
                raise _NeedsDeviceError from None
            return np.asarray(value).astype(dtype, copy=False)
        if isinstance(expression, Constant):
            return np.array([expression.value], dtype)
        if isinstance(expression, Parameter):
            return np.frombuffer(
                self._tape.scalars[self._instruction.scalar(expression.number)], dtype, 1
            )
        if isinstance(expression, Load):
            return self._load(expression).astype(dtype, copy=False)
        raise _NeedsDeviceError

    def _load(self, load: Load) -> Host:
        places = np.array([load.shift])
        for size, stride in load.access:
            places = (places[:, None] + np.arange(size) * stride).ravel()
        if load.source == POSITIONS:
            return places
        source, offset = self._instruction.array(load.source)
        start = 0 if offset is None else self._tape.offsets[offset.number]
        values: Host = self._known[source][places + start]
        return values
