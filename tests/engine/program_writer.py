"""Grows a random program against NumPy, a statement at a time.

Loops are written out. Their statements use ``i``, the turn, so that offsets, scalars and aliases
change from turn to turn while the plan stays the same.
"""

import contextlib
import math
import random
import re

import numpy as np
from program_model import (
    MOST_ELEMENTS,
    Model,
    RefusedError,
    Statement,
    has_numpys_defaults,
    require,
)

SMALL_SIDES = [2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 33]
MIDDLE_SIDES = [
    [32, 64],
    [17, 130],
    [8, 600],
]  # around the size up to which arrays keep a host copy
LARGE_SIDES = [[256], [257, 260], [300, 256], [129, 520], [64, 1030]]  # expansions are deferred
MOST_MULTIPLICATIONS = 10**7
LONGEST_TRANSFORM = 1100  # a longer one may be refused under the smallest binding that is tried
VARIABLE = re.compile(r"v\d+")


def is_array(x):
    return isinstance(x, np.ndarray)


def has_axes(x):
    return x.ndim > 0


def has_elements(x):
    return x.ndim > 0 and x.size > 0


def write_program(seed, length):
    """The model of a program with at least this many statements."""
    return Writer(seed).program(length)


class Writer:
    """Each move proposes statements, and the model keeps those that NumPy computes exactly."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.choice = choice = self.random.choice
        self.model = Model()
        self.body = None  # the statements of the loop that is being written
        self.last = None  # the latest result, which the next move prefers
        self.dtypes = [choice(self.model.dtypes) for _ in range(choice([1, 1, 2, 3]))]
        if set(self.dtypes) == {"bool"}:
            self.dtypes.append("int8")
        self.sides, self.ranks = choice([
            (self.random.choices(SMALL_SIDES, k=1), [0, 1, 1, 2, 2, 2, 2, 3, 3, 4]),
            (self.random.choices(SMALL_SIDES, k=2), [0, 1, 1, 2, 2, 2, 2, 3, 3, 4]),
            (choice(MIDDLE_SIDES), [1, 2, 2, 2, 3]),
            (choice(LARGE_SIDES), [1, 2, 2, 2]),
        ])  # fmt: skip
        self.most_variables = choice([4, 6, 10])
        self.interruptions = choice([0.0, 0.0, 0.003, 0.03])  # the share of moves that cut the tape
        weights = {
            6: [self.view, self.arithmetic, self.write, self.in_place],
            4: [self.stencil, self.masked, self.pending_part],
            3: [self.reduce, self.rename],
            2: [self.create, self.fancy, self.join, self.expand, self.element],
            1: [self.product, self.fourier, self.scan, self.write_out],
        }
        self.moves = {
            move: weight * choice([0.1, 1, 1, 3])
            for weight, moves in weights.items()
            for move in moves
        }

    def program(self, length):
        model, kept = self.model, []
        self.say("i = 0")
        while len(model.statements) < length:
            if sum(model.names[name].size > 1 for name in self.variables()) < 3:
                self.step(self.create)
            elif self.chance(0.06):
                self.loop(length)
            elif self.chance(0.02):
                self.step(self.changing_shapes)
            else:
                self.step()
            # Values are overwritten long before the end, so copies of some are kept for it.
            if self.chance(0.15) and self.variables():
                kept.append(f"kept{len(kept)}")
                self.say(f"{kept[-1]} = {self.pick()[0]}.copy()")
        for name in kept + self.variables():
            self.say(f"look({name})")
        return model

    def loop(self, length):
        self.body = []
        for _ in range(self.choice([2, 4, 8, 14])):
            self.step()
        if self.chance(0.5):
            self.step(self.interrupt)
        body, self.body = self.body, None
        for turn in range(1, min(self.choice([5, 12, 60]), length // (2 * len(body) + 2) + 3)):
            self.say(f"i = {turn}")
            for statement in body:
                self.model.attempt(statement)

    def step(self, move=None):
        if move is None and self.chance(self.interruptions):
            move = self.interrupt
        elif move is None:
            (move,) = self.random.choices(list(self.moves), list(self.moves.values()))
        with contextlib.suppress(RefusedError):
            move()

    # Statements and their parts.

    def chance(self, probability):
        return self.random.random() < probability

    def one_of(self, *options):
        return self.choice(options)

    def say(self, text, *, bound=None, written=None):
        statement = Statement(text, bound, written)
        accepted = self.model.attempt(statement)
        if accepted and self.body is not None:
            self.body.append(statement)
        return accepted

    def let(self, expression, *, view=False, name=None):
        name = name or self.any_name()
        accepted = self.say(f"{name} = {expression if view else f'new({expression})'}", bound=name)
        if accepted:
            self.last = name
        return accepted

    def any_name(self):
        return f"v{self.random.randrange(self.most_variables)}"

    def variables(self):
        return list(filter(VARIABLE.fullmatch, self.model.names))

    def pick(self, suits=lambda x: True):
        """A variable's name, and its value in NumPy."""
        names = [name for name in self.variables() if suits(self.model.names[name])]
        require(names)
        name = self.last if self.last in names and self.chance(0.35) else self.choice(names)
        return name, self.model.names[name]

    def number(self, low=1, high=7):
        """An integer in this closed range, which may change with the turn."""
        k = self.random.randint(low, high)
        return f"({low} + (i + {k}) % {high - low + 1})" if self.chance(0.5) else f"({k})"

    def modulus(self):
        return self.number(5, 13)

    def window(self, size, length):
        """A slice of ``length`` elements on an axis of ``size``."""
        step = self.choice([s for s in (1, 1, 1, 2, 3) if (length - 1) * s < size] or [1])
        reach = max((length - 1) * step + 1, 0)
        start = self.number(0, size - reach)
        return f"{start}:{start} + {reach}:{step}"

    def axes_that_hold(self, x, shape):
        require(x.ndim >= len(shape))
        for _ in range(6):
            axes = self.random.sample(range(x.ndim), len(shape))
            if self.chance(0.6):
                axes.sort()
            if all(x.shape[axis] >= size for axis, size in zip(axes, shape, strict=True)):
                return axes
        raise RefusedError

    def region(self, name, x, shape):
        """A view of ``x`` that has this shape."""
        axes = self.axes_that_hold(x, shape)
        lengths = dict(zip(axes, shape, strict=True))
        require(all(size or axis in lengths for axis, size in enumerate(x.shape)))
        key = [
            self.window(size, lengths[axis]) if axis in lengths else self.number(0, size - 1)
            for axis, size in enumerate(x.shape)
        ]
        text = f"{name}[{', '.join([*key, '...'])}]"
        if axes != sorted(axes):
            text += f".transpose({[sorted(axes).index(axis) for axis in axes]})"
        elif tuple(shape) == x.shape:
            text = name
        if shape and self.chance(0.25):
            text += f"[{', '.join(self.one_of(':', '::-1') for _ in shape)}]"
        return text

    def operand(self, shape, preferred=None):
        """A view of some variable that broadcasts to this shape."""
        if self.chance(0.25):
            dropped = self.random.randint(0, len(shape)) // 2
            shape = [self.one_of(1, size) for size in shape[dropped:]]
        for _ in range(8):
            name = preferred if preferred and self.chance(0.5) else self.pick()[0]
            with contextlib.suppress(RefusedError):
                return self.region(name, self.model.names[name], shape)
        raise RefusedError

    def smaller(self, x):
        """A shape that fits inside that of ``x``."""
        shape = [
            self.one_of(n, n, max(n - 1, 0), max(n - 2, 0), (n + 1) // 2, min(n, 1))
            for n in x.shape
        ]
        return [size for size in shape if self.chance(0.85)]

    def combination(self, left, x, right):
        """Elementwise work on ``left``, which has the dtype of ``x``, and mostly on ``right``."""
        symbols = {"b": "&|^", "f": "++--*", "c": "++-*"}.get(x.dtype.kind, "++--**^^|&")
        if self.chance(0.25):
            return f"({left} {self.choice(symbols + '%%')} {self.number(2, 13)})"
        right = f"paired({left}, {right})"
        plain = f"({left} {self.choice(symbols)} {right})"
        return self.one_of(
            *[plain] * 6,
            f"({plain} % {self.modulus()})",
            f"xp.maximum(ordered({left}), ordered({right}))",
            f"xp.where(ordered({left}) > {self.number()}, {left}, {right})",
            f"(ordered({left}) {self.one_of('!=', '<')} ordered({right}))",
        )

    # Moves.

    def create(self):
        dtype = self.choice(self.dtypes)
        shape = tuple(
            self.choice(self.sides if self.chance(0.93) else [0, 1, 1, 2])
            for _ in range(self.choice(self.ranks))
        )
        require(math.prod(shape) <= MOST_ELEMENTS)
        ramp = f"xp.arange({math.prod(shape)}, dtype='int32') % {self.number(2, 13)}"
        text = self.one_of(
            *[f"xp.asarray(data({self.random.randrange(999)} + i, {shape}, '{dtype}'))"] * 3,
            f"xp.full({shape}, {self.number()}, dtype='{dtype}')",
            f"xp.zeros({shape}, dtype='{dtype}')",
            f"({ramp}).astype('{dtype}').reshape({shape})",
            f"xp.eye({self.choice(self.sides)}, k={self.number(-1, 1)}, dtype='{dtype}')",
        )
        self.let(text, view=True)

    def view(self):
        name, x = self.pick(has_axes)
        rows = self.choice([side for side in (1, *SMALL_SIDES) if x.size % side == 0])
        text = self.one_of(
            *[self.region(name, x, self.smaller(x))] * 3,
            *(f"{name}{end}" for end in (".T", "[::-1]", "[..., ::-1]", "[...]", "[:, None]")),
            *(f"{name}.reshape({shape})" for shape in (-1, x.shape[::-1], (rows, x.size // rows))),
            f"xp.moveaxis({name}, 0, -1)",
            f"xp.broadcast_to({name}, ({self.one_of(1, 2, 5)}, *{name}.shape))",
        )
        self.let(text, view=True)

    def arithmetic(self):
        """A chain whose links die at once."""
        (name, x), result = self.pick(), self.any_name()
        for _ in range(self.one_of(1, 1, 2, 4, 12)):
            dtype = self.choice(self.dtypes)
            text = self.one_of(
                *[self.combination(name, x, self.operand(x.shape))] * 7,
                f"storable({name}, '{dtype}').astype('{dtype}')",
                f"-{name}",
                f"{name}.T * 3",
            )
            if self.let(text, name=result):
                name, x = result, self.model.names[result]

    def write(self):
        name, x = self.pick(is_array)
        shape = x.shape if self.chance(0.25) else self.smaller(x)
        source = self.operand(shape, name)
        source = self.one_of(source, source, self.combination(source, x, self.operand(shape, name)))
        value = self.number() if self.chance(0.25) else f"storable({source}, {name}.dtype)"
        self.say(f"{self.region(name, x, shape)}[...] = {value}", written=name)

    def in_place(self):
        name, x = self.pick(is_array)
        shape = x.shape if self.chance(0.4) else self.smaller(x)
        target = self.region(name, x, shape)
        symbol = self.choice({"b": "&|^", "f": "+-+-*", "c": "+-"}.get(x.dtype.kind, "++--*^"))
        source = f"paired({target}, {self.operand(shape, name)})"
        value = self.number() if self.chance(0.25) else source
        self.say(f"{target}[...] {symbol}= {value}", written=name)
        if x.dtype.kind == "f" and self.chance(0.5):
            self.say(f"{name} %= 11", written=name)

    def write_out(self):
        name, x = self.pick(has_axes)
        shape = self.smaller(x)
        target = self.region(name, x, shape)
        mask = self.one_of("True", f"ordered({self.operand(shape, name)}) > {self.number()}")
        operands = f"{target}, paired({target}, {self.operand(shape, name)})"
        function = self.one_of("np.add", "np.subtract")
        self.say(f"{function}({operands}, out={target}, where={mask})", written=name)

    def stencil(self):
        name, x = self.pick(lambda x: x.ndim and x.dtype.kind in "iuf")
        shape = [max(size - self.one_of(1, 2), 1) for size in x.shape]
        target, *terms = (self.region(name, x, shape) for _ in range(self.random.randint(3, 6)))
        self.say(f"{target}[...] = ({' + '.join(terms)}) % {self.modulus()}", written=name)

    def reduce(self):
        name, x = self.pick(has_axes)
        several = tuple(self.random.sample(range(x.ndim), self.random.randint(1, x.ndim)))
        axis, keepdims = self.one_of(None, -1, -1, 0, several), self.chance(0.6)
        inner = self.one_of(name, name, self.combination(name, x, self.operand(x.shape)))
        options = f"axis=axes({name}, {axis}), keepdims={keepdims}"
        text = self.one_of(
            *[f"xp.sum(summable({inner}), dtype=({inner}).dtype, {options})"] * 2,
            *[f"xp.sum(summable({name}), {options})"] * has_numpys_defaults(),
            f"xp.max(ordered({inner}), {options})",
            f"xp.min(ordered({inner}), {options})",
            f"xp.any({inner}, {options})",
            f"xp.argmax(ordered({inner}), {options}).astype('int32')",
        )
        if x.dtype.kind == "f" or self.chance(0.3):
            text = f"({text} % {self.modulus()})"
        if not keepdims or self.chance(0.3):
            self.let(text)
        elif self.chance(0.4):
            out, y = self.pick(is_array)
            target = self.region(out, y, np.any(x, axis=axis, keepdims=True).shape)
            self.say(f"{target}[...] = storable({text}, {out}.dtype)", written=out)
        elif self.chance(0.3):
            self.say(f"{name} -= paired({name}, {text})", written=name)
        else:
            centred = f"({name} - paired({name}, {text}))"
            again = f"xp.max(ordered({centred}), axis=axes({name}, {self.one_of(axis, 0, -1)}))"
            self.let(again if self.chance(0.4) else centred)

    def index_arrays(self, x, axis):
        """A key with one or two arrays from ``axis`` on, and the shape that it selects."""
        count, size = self.one_of(1, 3, *self.sides), x.shape[axis]
        if self.chance(0.3):
            index = f"(storable({self.operand([count])}, 'int32').astype('int32') % {size})"
        else:
            index = f"xp.asarray(places({self.random.randrange(99)} + i, {count}, {size}))"
        key, rest = ":, " * axis + index, x.shape[axis + 1 :]
        if rest and self.chance(0.3):
            key += f", places({self.random.randrange(99)} + i, {count}, {rest[0]})"
            rest = rest[1:]
        return key, [*x.shape[:axis], count, *rest]

    def fancy(self):
        name, x = self.pick(has_elements)
        axis = self.random.randrange(x.ndim)
        key, shape = self.index_arrays(x, axis)
        require(math.prod(shape) <= MOST_ELEMENTS)
        if self.chance(0.3):
            self.let(f"{name}[{key}]")
            return
        value = f"storable({self.operand(shape, name)}, {name}.dtype)"
        terms = f"xp.broadcast_to(tame({value}.astype({name}.dtype)), {name}[{key}].shape)"
        mask = f"ordered({self.region(name, x, x.shape)}) > {self.number()}"
        text = self.one_of(
            *[f"{name}[{key}] = {value}"] * 2,
            *[f"xp.add.at({name}, ({key},), {terms})"] * (axis == 0 and x.dtype.kind != "b"),
            f"{name}[{key}] += {self.number()}",
            f"{name}[{mask}] = {self.number(0, 3)}",
        )
        self.say(text, written=name)

    def join(self):
        name, x = self.pick(has_axes)
        axis, other = self.random.randrange(x.ndim), f"paired({name}, {self.operand(x.shape)})"
        joined = f"xp.concat([{name}, {other}], axis={axis})"
        text = self.one_of(
            f"{name}.copy()",
            f"xp.roll({name}, {self.number(-3, 3)}, axis={self.one_of(axis, axis, None)})",
            f"{joined}[{':, ' * axis}{self.one_of(':', '::2', '1::2')}].copy()",
            f"xp.concat([{name}[1:], {other}[:1]])",
            f"xp.stack([{name}, {other}])[{self.number(0, 1)}]",
            f"xp.tril(xp.atleast_2d({name}), k={self.number(-1, 1)})",
        )
        self.let(text)

    def masked(self):
        """Work on selections, whose masks are one array, equal expressions, or different."""
        name, x = self.pick(lambda x: is_array(x) and has_elements(x))
        leading = x.shape[: self.one_of(x.ndim, x.ndim, 1)]
        test = f"ordered({self.operand(leading, name)}) > {self.number(0, 5)}"
        mask = f"xp.broadcast_to({test}, {leading}).copy()"
        if self.chance(0.5):
            require(self.say(f"mask = {mask}", bound="mask"))
            mask = "mask"
        other = f"paired({name}, xp.broadcast_to({self.operand(x.shape)}, {x.shape}))"
        second = self.one_of(mask, mask, mask, f"xp.flip({mask})")
        own = f"{name}[{mask}]"
        value = self.combination(own, x, f"{other}[{second}]")
        axis = self.one_of(None, 0)
        if self.chance(0.5):
            text = self.one_of(
                f"{own} = storable({value}, {name}.dtype)",
                f"{own} += {self.number()}",
                f"{own} -= {other}[{second}]",
            )
            self.say(text, written=name)
        else:
            total = f"xp.sum(summable({value}), axis={axis}, dtype=({value}).dtype)"
            extreme = f"xp.max(ordered({value}), axis={axis})"
            self.let(self.one_of(own, value, total, extreme, f"xp.any({value}, axis={axis})"))

    def pending_part(self):
        """Something that reads a value in its own order, before that value is stored."""
        name, x = self.pick(has_elements)
        shape = self.one_of(x.shape, [max(size - 1, 1) for size in x.shape])
        value = self.combination(self.region(name, x, shape), x, self.operand(shape))
        y, axis = np.empty(shape, bool), self.random.randrange(len(shape))
        text = self.one_of(
            *[f"({self.region(value, y, self.smaller(y))} + {self.number()})"] * 3,
            f"xp.diff({value}, axis={axis})",
            f"xp.roll({value}, {self.number(-3, 3)}, axis={axis}) * 2",
            f"{value}[{self.index_arrays(y, axis)[0]}]",
            f"{value}[(xp.arange(9) * {self.number()} - 3) % {shape[0]}]",
            f"xp.pad({value}, ({self.number(0, 2)}, 1), constant_values={self.number()}) * 2",
            f"xp.stack([{value}, {value} * 2, {value}], axis={self.one_of(axis, -1)}) + 1",
            f"xp.concat([{value}, paired({value}, {value}[::-1])], axis={axis})",
        )
        if self.chance(0.75):
            self.let(text)
        else:
            target = self.region(name, x, shape)
            self.say(f"{target}[...] = storable({value}[::-1] * 1, {name}.dtype)", written=name)

    def changing_shapes(self):
        """A loop over a prefix that grows or a suffix that shrinks."""
        name, x = self.pick(lambda x: is_array(x) and x.ndim and x.dtype.kind in "iuf")
        require(self.body is None and x.size)
        size, other = x.shape[0], self.region(*self.pick(lambda y: y.dtype == x.dtype), x.shape)
        part = self.one_of("[:n]", "[n:]", "[:n][::-1]", "[n // 2 : n]", "[:n:2]")
        own, theirs, modulus = f"{name}{part}", f"{other}{part}", self.modulus()
        total = f"xp.sum(summable(tame({own}) * tame({theirs})), axis=0, dtype={name}.dtype)"
        options = [
            f"{name}[n - 1] = ({name}[0] + {total}) % {modulus}",
            f"{own}[...] = ({own} + paired({own}, {theirs})[::-1]) % {modulus}",
            f"{own}[...] = (xp.roll({own} * 2, 1, axis=0) + n) % {modulus}",
            f"{name}[0] = xp.max(xp.concat([{own}, {theirs} + 1]), axis=0) % {modulus}",
            f"look(summable({own}).sum(axis=0, dtype={name}.dtype))",
        ]
        body, step = self.random.sample(options, self.one_of(1, 2, 3)), max(size // 24, 1) | 1
        for n in range(1, min(size, 24 * step), step):
            self.say(f"n = {n}")
            for text in body:
                self.say(text, written=None if text.startswith("look") else name)

    def product(self):
        name, x = self.pick(lambda x: x.ndim and x.dtype.kind != "b")
        if x.ndim > 1 and x.size * x.shape[-2] <= MOST_MULTIPLICATIONS and self.chance(0.3):
            right = f"{name}.mT"
        else:
            right = self.operand([x.shape[-1], min(self.choice(self.sides), 40)])
        left = self.one_of(name, f"({name} - {self.number()})")
        text = f"(tame({left}) @ tame(storable({right}, {name}.dtype).astype({name}.dtype)))"
        self.let(text if x.dtype.kind == "c" else f"({text} + {self.number()}) % {self.modulus()}")

    def fourier(self):
        """Transforms that come back to whole numbers."""
        name, x = self.pick(lambda x: has_elements(x) and x.dtype.kind != "c")
        shape = [self.one_of(size, max(size - 1, 1)) for size in x.shape]
        axis = self.random.randrange(x.ndim)
        require(shape[axis] <= LONGEST_TRANSFORM)
        real = f"tame({self.region(name, x, shape)}.astype('float32', copy=False))"
        text = self.one_of(
            f"xp.fft.fft(xp.fft.fft({real}, axis={axis}), axis={axis}, norm='forward').real",
            f"xp.fft.irfft(xp.fft.rfft({real}, axis={axis}) * 2, n={shape[axis]}, axis={axis})",
        )
        self.let(f"xp.round({text}).astype('int32').astype('{self.choice(self.dtypes)}')")

    def expand(self):
        picked = self.pick(has_axes), self.pick(has_axes)
        column, row = (self.region(name, x, [max(x.shape)]) for name, x in picked)
        left = self.one_of(*[f"{column}[:, None]"] * 3, f"{picked[0][0]}[..., None]")
        self.let(f"{left} {self.choice('+-*')} paired({left}, {row})")

    def rename(self):
        a, b = self.pick()[0], self.pick()[0]
        if self.body is None and len(self.variables()) > 3 and self.chance(0.4):
            self.say(f"del {a}")
            return
        text = self.one_of(
            f"{a}, {b} = {b}, {a}",
            f"{a} = {b} if i % 3 == 1 else {a}",
            f"{a} = {b}.copy() if i % 2 else {a}",
        )
        self.say(text)

    def scan(self):
        name, x = self.pick(has_axes)
        axis = f"axes({name}, {self.random.randrange(x.ndim)})"
        text = self.one_of(
            f"xp.cumulative_sum(summable({name}), axis={axis}, dtype={name}.dtype) % 13",
            f"xp.sort(ordered({name}), axis={axis})",
        )
        self.let(text)

    def element(self):
        name, x = self.pick(has_elements)
        a, b = (f"{name}[{', '.join(self.number(0, n - 1) for n in x.shape)}]" for _ in range(2))
        if self.chance(0.4):
            self.let(self.one_of(a, a, f"xp.asarray({a})[None]"), view=True)
        else:
            self.say(self.one_of(f"{a}, {b} = {b}, {a}", f"{a} += {b}"), written=name)

    def interrupt(self):
        """Something that runs the tape, or makes it fail."""
        name, x = self.pick()
        part = self.region(name, x, self.smaller(x)) if x.ndim else name
        text = self.one_of(
            *(f"{call}({name})" for call in ("look", "evaluate", "starve", "starve")),
            *(f"{call}({part})" for call in ("look", "look_later")),
            "synchronize()",
            "empty_cache()",
        )
        self.say(text)
