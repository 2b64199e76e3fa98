"""Short reductions as elementwise work, which fuses with whatever surrounds it.

sum(p * p, axis=1), for p of shape (n, 3)    ->    p[:, 0]**2 + p[:, 1]**2 + p[:, 2]**2
"""

from functools import reduce
from itertools import product

from glarray._graph.access import count, footprint, separate
from glarray._graph.expression import Apply, Expression, Load, loads_of, with_loads
from glarray._graph.operation import Reduce
from glarray._kernels.calls import from_zero

MAX_UNROLLED = 8


def is_short(operation: Reduce) -> bool:
    """Whether each result combines few enough elements to write them out."""
    return count(operation.output_map) <= MAX_UNROLLED * footprint(operation.output_map)


def unrolled(operation: Reduce, value: Expression) -> Expression:
    """A reduction of ``value`` as one expression over its rows."""
    length = count(operation.output_map) // footprint(operation.output_map)
    columns: list[dict[Load, Load]] = [{} for _ in range(length)]
    for load in loads_of(value):
        walks = separate(load.access, operation.output_map)
        if walks is None:
            raise AssertionError(f"{load} does not separate")
        across_rows, along_row = walks
        steps = product(*([k * stride for k in range(size)] for size, stride in along_row))
        for column, step in zip(columns, steps, strict=True):
            column[load] = load._replace(access=across_rows, shift=load.shift + sum(step))
    terms = [with_loads(value, column) for column in columns]
    if operation.combine.name == "add":
        terms[0] = from_zero(terms[0])
    return reduce(lambda a, b: Apply(operation.combine, value.dtype, a, b), terms)
