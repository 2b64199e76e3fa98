"""Ripples on a pond, with the simulation's step compiled.

python docs/examples/waves.py [SIDE]
"""

import sys
import time

import glarray as np

SUBSTEPS = 20


class Pond:
    def __init__(self, side):
        x = np.linspace(-1, 1, side)
        self.height = np.exp(-200 * (x[:, None] ** 2 + x**2))
        self.speed = np.zeros((side, side))

    def step(self, dt):
        h, v = self.height, self.speed
        for _ in range(SUBSTEPS):
            around = h[:-2, 1:-1] + h[2:, 1:-1] + h[1:-1, :-2] + h[1:-1, 2:]
            v[1:-1, 1:-1] += dt * (around - 4 * h[1:-1, 1:-1])
            h += dt * v

    compiled_step = np.compile(step)


def main():
    side = int(sys.argv[1]) if len(sys.argv) > 1 else 128
    for name in ("step", "compiled_step"):
        pond = Pond(side)
        step = getattr(pond, name)
        for _ in range(2):  # the first round traces, and compiles the kernels
            start = time.perf_counter()
            for _ in range(25):
                step(0.2)
            highest = float(pond.height.max())
        print(f"{name}: highest wave {highest:.6f}, in {time.perf_counter() - start:.3f} s")


if __name__ == "__main__":
    main()
