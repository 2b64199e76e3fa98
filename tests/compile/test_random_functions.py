"""Random functions with views and writes, each called on other data, offsets and aliases.

python tests/compile/test_random_functions.py COUNT
"""

import random
import sys
import warnings

import numpy as np
import pytest

import glarray as xp

SIDE = 6
CALLS = 6
# Each name holds a square of integers, which wrap alike on both sides. `t` is a whole float.
STATEMENTS = """
{new} = {a}.T
{new} = {a}[::-1]
{new} = {a}.copy()
{new} = {a} + {b} * {k}
{new} = m.roll({a}, {k}, 1) - {b}[{i}]
{new} = {a} @ {b}
{new} = {a} - {b}.max(0) + {c}[{i}, {j}]
{new} = {a}[{b}[{i}] % 6]
{new} = m.where({a} % 7 > t, {b}, {c})
{new} = m.sort({a}, {axis}) ^ m.cumsum({b}, 0, dtype="int32")
{a}[{i}] = {b}[:, {j}].copy()
{a}[{i}:, {j}] += {b}[{j}, {i}:]
{a}[{i}, {j}] = {b}[{j}, {i}]
{a}[...] = {b} + {k}
{a} -= {b}
{a}[{b} % 3 == 0] += {k}
{a}[{i}, {j}:] = t
{a}[:, {j}] *= ({b}[{i}] % 5 * t).astype("int32")
for k in range(1, 6): {a}[k, :k] += {b}[k - 1, :k] * 3
for k in range(1, 6): {a}[k] = {b}[k - 1] + {c}[:, k]
for k in range(6): {a}[:, k] = {b}[k] - {c}[k - 1, ::-1]
"""


def source_of(rng):
    names, lines = ["x", "y", "z"], []
    for number in range(rng.choice([8, 30, 30, 400])):
        a, b, c = rng.choices(names[:3] + names[-4:], k=3)
        i, j, k = (rng.randrange(SIDE) for _ in range(3))
        template = rng.choice(STATEMENTS.strip().splitlines())
        lines.append(template.format(new=f"v{number}", a=a, b=b, c=c, i=i, j=j, k=k, axis=k % 2))
        names += [f"v{number}"] * ("{new}" in template)
    lines.append(f"return {', '.join(rng.choices(names, k=3))}")
    return "def f(x, y, t):\n    z = closed\n" + "".join(f"    {line}\n" for line in lines)


def outcomes(m, source, seed, decorate):
    rng, data = random.Random(seed), np.random.default_rng(seed)
    pools = [m.asarray(data.integers(-99, 99, (9, 9), np.int32)) for _ in range(3)]
    pools.append(m.asarray(data.integers(-99, 99, (SIDE, SIDE), np.int32)))
    names = {"m": m, "closed": pools[0][1:7, 2:8]}
    exec(source, names)
    function, seen = decorate(names["f"]), []

    def square():
        pool = rng.choice(pools)
        row, column = (rng.randrange(len(pool) - SIDE + 1) for _ in range(2))
        return pool[row : row + SIDE, column : column + SIDE]

    for call in range(CALLS):
        arguments = (square(), square()) if call % 2 == 0 else arguments  # noqa: F821
        results = function(*arguments, float(rng.randrange(SIDE)))
        results[0][0, 1] = call  # which shows what it is a view of
        seen += [np.array(x) for x in (*results, *pools)]
        rng.choice(pools)[...] += 1
    return seen


@pytest.mark.parametrize("seed", range(6))
def test_a_random_function_agrees_with_numpy(seed):
    source = source_of(random.Random(seed))
    with warnings.catch_warnings(action="error", category=xp.TraceWarning):
        got = outcomes(xp, source, seed, xp.compile)
    for pair in zip(got, outcomes(np, source, seed, lambda f: f), strict=True):
        np.testing.assert_array_equal(*pair, err_msg=f"seed {seed}:\n{source}")


if __name__ == "__main__":
    for number in range(int(sys.argv[1])):
        test_a_random_function_agrees_with_numpy(number)
    print("all agree")
