"""The scheduler's rules, and the plans that an H100 gets for the workloads. Nothing runs."""

from collections import Counter

import numpy as np
import pytest
from benchmarks.workloads import WORKLOADS
from described_devices import H100, OLD_LAPTOP, config_of
from dry_run import dry_device, largest_stored, launches_of, steps_of

import glarray as xp
from glarray._graph.steps import FusedKernel, ReduceKernel

# Launches by kernel, and the elements of the largest array that is stored. A change that lowers a
# figure is welcome to rewrite it.
PLANS = {
    "black_scholes": ({"elementwise": 1}, 25_000_000),
    "heat": ({"elementwise": 5, "update": 121}, 4096 * 4096),
    "nbody": ({"elementwise": 4, "reduce": 3}, 6000 * 6000),
    "mandelbrot": ({"elementwise": 18}, 2048 * 2048),
    "kmeans": ({"reduce": 64, "matmul": 20, "elementwise": 1}, 1_000_000 * 64),
    "transformer": ({"reduce": 3, "matmul": 6, "elementwise": 2}, 16 * 16 * 1024 * 1024),
    "mlp_training": ({"matmul": 80, "reduce": 91, "elementwise": 20, "update": 10}, 8192 * 1024),
    "fft_convolution": ({"update": 6, "fft_tile": 6}, 96 * 1120 * 1960),
    "analytics": (
        {"reduce": 8, "elementwise": 12, "compact": 2, "update": 2, "bin_sums": 1}
        | {"radix_count": 12, "radix_ends": 12, "radix_distribute": 12}
        | {"scan_rows": 9, "scan_columns": 1},
        30_000_001,
    ),
    "conjugate_gradient": ({"reduce": 19, "elementwise": 4}, 1024 * 1024),
    "pca_regression": (
        {"reduce": 23, "elementwise": 33, "matmul": 16, "update": 9, "copy": 3, "sort_rows": 2}
        | {"jacobi_blocks": 14, "cholesky": 3, "substitute": 4, "eliminate": 2},
        12_800_000,
    ),
    "small_ops": ({"reduce": 180, "elementwise": 20}, 1000),
}
KEY_RANGE = [0, 3_749_999]
ANSWERS = {  # to the read-backs that choose a program's path
    "analytics": [*KEY_RANGE, 3_000_000, *KEY_RANGE, *KEY_RANGE, 0, 99_999, 300_000],
    "conjugate_gradient": [1] * 5,  # three iterations
}


@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload.name)
def test_the_plan_of_a_workload_on_an_h100(workload, monkeypatch):
    device = dry_device(monkeypatch, config_of(H100), ANSWERS.get(workload.name, ()))
    inputs = [
        xp.asarray(x, device=device) if isinstance(x, np.ndarray) else x
        for x in workload.inputs("gpu")
    ]
    xp.evaluate(*workload.run(xp, *inputs))
    assert (Counter(launches_of(device)), largest_stored(device)) == PLANS[workload.name]


def scheduled(monkeypatch, program, *shapes, described=H100):
    device = dry_device(monkeypatch, config_of(described))
    arrays = [xp.asarray(np.zeros(shape, np.float32), device=device) for shape in shapes]
    xp.evaluate(*program(*arrays))
    return device


def outline(device):
    """The type of each step, or for a fused kernel those of its statements."""
    return [
        [type(statement).__name__ for statement in step.statements]
        if isinstance(step, FusedKernel)
        else type(step).__name__
        for step in steps_of(device)
    ]


def in_place(x):
    x[2:5] = x[2:5] * 2
    return [x]


def staged(x):
    x[1:3] = x[:2]
    return [x]


def copied(x):
    old = x.copy()
    x[2:5] = 1
    return [x, old]


def overlaid(x):
    x[1:-1] += x[2:]
    return [x]


def scattered(x):
    x[xp.arange(0, 10, 3, device=x.device)] = 1
    return [x]


@pytest.mark.parametrize(
    "program, steps",
    [
        (in_place, ["TakeOver", ["RegionWrite"]]),
        (staged, [["Assign"], "TakeOver", ["RegionWrite"]]),
        (copied, ["Copy", ["RegionWrite"]]),
        (overlaid, [["Overlay"]]),
        (scattered, ["TakeOver", ["Scatter"]]),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_each_way_to_write(program, steps, monkeypatch):
    assert outline(scheduled(monkeypatch, program, 20_000)) == steps


def test_a_draw_never_reads_its_own_target(monkeypatch):
    device = scheduled(monkeypatch, in_place, 20_000, described=OLD_LAPTOP)
    assert outline(device) == [["Assign"], "TakeOver", ["RegionWrite"]]


@pytest.mark.parametrize(
    "program, steps",
    [
        (lambda x: [(x * 2).T + 1], [["Assign"]]),
        (lambda x: [(x * 2)[1:] + 1], [["Assign"]]),
        (lambda x: [y := x + 1, y * y], [["Assign", "Assign"]]),
        (lambda x: [xp.sum(x[:, :8], axis=1)], [["Assign"]]),
        (lambda x: [xp.sqrt(xp.sum(x, axis=1))], [["Accumulate", "RowAssign"]]),
        (lambda x: [x - xp.max(x, axis=1, keepdims=True)], [["Accumulate", "Assign"]]),
        (lambda x: [xp.tanh(x[:, :256] @ x[:256])], [["OwnResult", "Assign"]]),
    ],
    ids=["transpose", "slice", "two outputs", "unrolled", "total", "broadcast", "epilogue"],
)
def test_each_rule_of_fusion(program, steps, monkeypatch):
    assert outline(scheduled(monkeypatch, program, (2048, 1024))) == steps


def test_a_long_sum_is_recorded_whole_and_split_by_the_scheduler(monkeypatch):
    device = dry_device(monkeypatch, config_of(H100))
    total = xp.sum(xp.asarray(np.zeros(1 << 22, np.float32), device=device))
    assert [type(each).__name__ for each in device.tape.operations()] == ["Input", "Reduce"]
    xp.evaluate(total)
    first, second = steps_of(device)
    assert isinstance(first, ReduceKernel) and first.splits > 1
    assert (second.size, second.splits) == (first.splits, 1)


def test_an_expansion_that_nobody_asked_for_is_deferred(monkeypatch):
    held = []

    def program(x):
        held.append(x[:, None] - x)
        return [xp.max(held[0], axis=1)]

    device = scheduled(monkeypatch, program, 20_000)
    assert largest_stored(device) < 20_000 * 100
    assert held[0]._tensor.cell.node.thunk is not None


@pytest.mark.parametrize(
    "size, launches",
    [
        (10_000, ["reduce"]),
        (30_000, ["reduce", "elementwise"]),
        (1_000_000, ["reduce", "reduce", "elementwise"]),
    ],
)
def test_a_broadcast_consumer_adds_up_a_few_partial_sums(size, launches, monkeypatch):
    device = dry_device(monkeypatch, config_of(H100))
    x = xp.asarray(np.ones(size), device=device)
    xp.evaluate(x / x.sum())
    assert launches_of(device) == launches
