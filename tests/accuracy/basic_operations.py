"""Compare the basic operations on doubles with NumPy's, bit for bit, on edge cases.

    GLARRAY_EMULATE_FLOAT64=1 python tests/accuracy/basic_operations.py [COUNT] [SEED]

Any NaN counts as equal to any other. The exit status is 1 if a result differs.
"""

import sys
import warnings

import numpy as np

import glarray as xp

BATCH = 1_000_000
EXPONENTS = np.array([0, 1, 2, 52, 53, 54, 511, 873, 874, 896, 897, 970, 1022, 1023, 1024])
EXPONENTS = np.concatenate([EXPONENTS, 2047 - EXPONENTS, [1054, 1055, 1075, 1086, 1150, 1151]])


def fractions(rng, count):
    """52 bits each: random, runs of ones, short, or next to a tie of float32's."""
    full = np.uint64(2**52 - 1)
    noise = rng.integers(0, 2**52, count, dtype=np.uint64)
    first, second = rng.integers(0, 53, (2, count), dtype=np.uint64)
    run = (full >> first) ^ (full >> second)
    tie = (noise >> 29 << 29 | 1 << 28) + rng.integers(0, 3, count, dtype=np.uint64) - 1
    kinds = [noise, noise, run, run ^ full, noise >> first << first, noise >> first, tie, noise * 0]
    return np.choose(rng.integers(0, len(kinds), count), kinds)


def doubles(rng, exponents):
    signs = rng.integers(0, 2, exponents.size, dtype=np.uint64) << 63
    fields = np.clip(exponents, 0, 2047).astype(np.uint64) << 52
    return (signs | fields | fractions(rng, exponents.size)).view(np.float64)


def operands(rng, count):
    """Pairs that cancel, tie, overflow, underflow or have an exact result, among others."""
    plain = [rng.integers(0, 2048, count), rng.integers(990, 1090, count)]
    first = np.choose(rng.integers(0, 3, count), [rng.choice(EXPONENTS, count), *plain])
    limit = np.choose(rng.integers(0, 2, count), [rng.integers(-56, 3, count), 2046])
    seconds = [first, first + rng.integers(-66, 67, count), rng.permutation(first)]
    seconds += [1023 + limit - first, 1023 + first - limit]
    a, b = doubles(rng, first), doubles(rng, np.choose(rng.integers(0, 5, count), seconds))
    step = rng.integers(-2, 3, count)
    related = [(x.view(np.int64) + step).view(np.float64) for x in (b, -b, a * b, a * a)]
    return np.choose(rng.integers(0, 10, count), [*related, *[a] * 6]), b


def inside(m, a, dtype):
    """Casts are defined only in the dtype's range."""
    limits = np.iinfo(dtype)
    return m.where((a >= float(limits.min)) & (a < float(limits.max + 1)), a, 0.0).astype(dtype)


OPERATIONS = {
    **{
        name: lambda m, a, b, name=name: getattr(m, name)(a, b)
        for name in [
            *["add", "subtract", "multiply", "divide"],
            *["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"],
        ]
    },
    **{
        name: lambda m, a, b, name=name: getattr(m, name)(a)
        for name in ["sqrt", "floor", "ceil", "trunc", "round"]
    },
    "to float32": lambda m, a, b: a.astype("float32"),
    **{
        f"to {name}": lambda m, a, b, name=name: inside(m, a, name)
        for name in ["int32", "uint32", "int64", "uint64"]
    },
    **{
        f"from {name}": lambda m, a, b, name=name: a.view(name).astype("float64")
        for name in ["float32", "int32", "uint32", "int64", "uint64"]
    },
}


def differences(count, seed):
    """Yield a description of the first wrong result of each operation in each batch."""
    rng = np.random.default_rng(seed)
    for start in range(0, count, BATCH):
        with np.errstate(all="ignore"):
            host = operands(rng, min(BATCH, count - start))
            wanted = {name: operation(np, *host) for name, operation in OPERATIONS.items()}
        a, b = map(xp.asarray, host)
        for name, want in wanted.items():
            got, bits = np.asarray(OPERATIONS[name](xp, a, b)), f"u{want.itemsize}"
            wrong = (got.view(bits) != want.view(bits)) & ~(np.isnan(got) & np.isnan(want))
            for at in np.flatnonzero(wrong)[:1]:
                given = [x[at * x.size // want.size].hex() for x in host]
                yield f"{name}{given}: {got[at]!r}, not {want[at]!r}; {wrong.sum()} differ"


def main(count="10000000", seed="19"):
    warnings.simplefilter("ignore", RuntimeWarning)
    faults = list(differences(int(count), int(seed)))
    print(*faults, sep="\n")
    device, kind = xp.asarray(0).device, xp.texture_config().float64
    print(
        f"{device}, {kind}: {len(faults)} faults in {len(OPERATIONS)} operations on {count} pairs"
    )
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
