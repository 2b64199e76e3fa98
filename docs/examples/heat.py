"""Heat spreading through a plate, in plain NumPy. Time it both ways:

python docs/examples/heat.py
python -m glarray run docs/examples/heat.py
"""

import sys
import time

import numpy as np

side = int(sys.argv[1]) if len(sys.argv) > 1 else 2048
start = time.perf_counter()
x = np.linspace(-1, 1, side)
u = np.exp(-50 * (x[:, None] ** 2 + x**2))
for _ in range(500):
    u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
print(f"hottest point {u.max():.6f}, after {time.perf_counter() - start:.2f} s")
