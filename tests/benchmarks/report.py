"""Turn the benchmarks' JSON files into the tables and the chart of docs/performance.md.

python tests/benchmarks/report.py npbench NPBENCH.json [--chart FILE.svg]
python tests/benchmarks/report.py workloads RUN.json [MORE.json ...] [--chart FILE.svg]
python tests/benchmarks/report.py primitives SINGLES.json DOUBLES.json
python tests/benchmarks/report.py idioms IDIOMS.json
"""

import argparse
import json
import math
import statistics
from pathlib import Path

from npbench import ELEMENT_LOOPS

NAMES = {"glarray": "glarray", "torch": "PyTorch", "cupy": "CuPy", "jax": "JAX", "numpy": "NumPy"}
WIDTH, LABELS, ROW = 640, 170, 24
TICKS = [0.25, 0.5, 1, 2, 4, 8, 16]


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def table(header, rows):
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def speedups(results, peer):
    return {name: row[peer]["median"] / row["glarray"]["median"] for name, row in results.items()}


def workloads_table(results):
    libraries = [name for name in NAMES if all(name in row for row in results.values())]
    peer, header = libraries[1], ["workload", *(f"{NAMES[name]}, ms" for name in libraries)]
    ratios = speedups(results, peer)
    rows = [
        [name, *(number(row[x]["median"] * 1e3) for x in libraries), f"{ratios[name]:#.3g}"]
        for name, row in results.items()
    ]
    mean = statistics.geometric_mean(ratios.values())
    rows.append(["geometric mean", *[""] * len(libraries), f"**{mean:#.3g}**"])
    header.append(f"speed against {NAMES[peer]}")
    if peer == "torch":
        header.append("peak MiB, glarray / PyTorch")
        for cells, row in zip(rows, results.values(), strict=False):
            cells.append(" / ".join(number(row[x]["peak_bytes"] / 2**20) for x in libraries[:2]))
        rows[-1].append("")
    return table(header, rows)


def npbench_speedups(results, peer, own="glarray"):
    """A program that ran out of time counts as taking just the limit."""
    return {
        name: row[peer]["seconds"] / row[own]["seconds"]
        for name, row in results.items()
        if "seconds" in row[peer] and "seconds" in row[own]
    }


def mean_speedup(results, own, peer, loops):
    ratios = npbench_speedups(results, peer, own)
    chosen = [ratio for name, ratio in ratios.items() if (name in ELEMENT_LOOPS) == loops]
    return number(statistics.geometric_mean(chosen))


def npbench_tables(results):
    def cell(result):
        if result["status"] not in ("ok", "slow"):
            return result["status"]
        return "over " * (result["status"] == "slow") + number(result["seconds"] * 1e3)

    libraries = [name for name in NAMES if all(name in row for row in results.values())]
    ratios = {peer: npbench_speedups(results, peer) for peer in libraries[1:]}
    means = [
        [own, label, *(mean_speedup(results, own, peer, loops) for peer in ratios)]
        for own in ("glarray", "glarray.compile", "glarray.compile+cuda", "glarray.numpy")
        if all(own in row for row in results.values())
        for label, loops in (("whole arrays", False), ("element loops", True))
    ]
    rows = [
        [
            name,
            *(cell(row[x]) for x in libraries),
            number(ratios["cupy"][name]) if name in ratios["cupy"] else "",
        ]
        for name, row in results.items()
    ]
    summary = table(["as", "programs", *(f"against {NAMES[peer]}" for peer in ratios)], means)
    header = ["program", *(f"{NAMES[name]}, ms" for name in libraries), "speed against CuPy"]
    return f"{summary}\n\n{table(header, rows)}"


def primitives_table(singles, doubles):
    def cells(row):
        ours, *peers = row["seconds"].values()
        rate = f"{row['flops'] / ours / 1e12:.1f} TFLOP/s" if row["flops"] else ""
        rate = f"{row['bytes'] / ours / 1e9:,.0f} GB/s" if row["bytes"] else rate
        return [number(ours * 1e3), rate, *([f"{min(peers) / ours:.2f}"] if peers else [])]

    header, rows = ["operation"], [[name] for name in singles]
    for width, results in (("float32", singles), ("float64", doubles)):
        columns = len(cells(next(iter(results.values()))))
        header += [f"{width}, ms", "rate", "speed"][:columns]
        for row in rows:
            row += cells(results[row[0]]) if row[0] in results else [""] * columns
    return table(header, rows)


def idioms_table(results):
    ratios = [row["glarray"]["ratio"] for row in results.values()]
    rows = [
        [
            name,
            *(number(row[x]["seconds"] * 1e3) for x in ("glarray", "cupy")),
            f"{row['glarray']['ratio']:#.3g}",
            number(row["glarray"]["first"] * 1e3),
        ]
        for name, row in results.items()
    ]
    rows.append(["geometric mean", "", "", f"**{statistics.geometric_mean(ratios):#.3g}**", ""])
    return table(["idiom", "glarray, ms", "CuPy, ms", "speed", "first call, ms"], rows)


def chart(ratios, peer):
    """Bars that grow from 1 on a logarithmic axis, and stop at its ends."""

    def x_of(ratio):
        ratio = min(max(ratio, TICKS[0]), TICKS[-1])
        return LABELS + (WIDTH - LABELS - 40) * math.log(ratio / TICKS[0], TICKS[-1] / TICKS[0])

    def text(x, y, anchor, words):
        return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{words}</text>'

    bottom = ROW * len(ratios) + 34
    parts = [text(WIDTH / 2, 18, "middle", f"Speed relative to {NAMES[peer]}")]
    for tick in TICKS:
        x, colour = x_of(tick), "#555" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x:.0f} 30V{bottom}" stroke="{colour}"/>')
        parts.append(text(x, bottom + 16, "middle", tick))
    for row, (name, ratio) in enumerate(sorted(ratios.items(), key=lambda item: -item[1])):
        top, (left, right) = 36 + ROW * row, sorted([x_of(1), x_of(ratio)])
        colour = "#2b7bba" if ratio >= 1 else "#d9822b"
        parts.append(f'<path d="M{left:.0f} {top}H{right:.0f}v16H{left:.0f}z" fill="{colour}"/>')
        parts.append(text(LABELS - 8, top + 13, "end", name))
        parts.append(
            text(right + 5, top + 13, "start", f"{ratio:#.2g}" if ratio < 9.9 else f"{ratio:.0f}")
        )
    size = f'width="{WIDTH}" height="{bottom + 26}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["npbench", "workloads", "primitives", "idioms"])
    parser.add_argument(
        "files", nargs="+", type=Path, help="of workloads, later ones add their libraries"
    )
    parser.add_argument("--chart", type=Path)
    args = parser.parse_args()
    reports = [json.loads(path.read_text()) for path in args.files]
    if args.kind == "npbench":
        print(npbench_tables(reports[0]))
        if args.chart:
            args.chart.write_text(chart(npbench_speedups(reports[0], "cupy"), "cupy"))
        return
    if args.kind in ("primitives", "idioms"):
        print(primitives_table(*reports) if args.kind == "primitives" else idioms_table(*reports))
        return
    results = reports[0]["results"]
    for report in reports[1:]:
        results = {name: report["results"].get(name, {}) | row for name, row in results.items()}
    print(workloads_table(results))
    if args.chart:
        args.chart.write_text(chart(speedups(results, "torch"), "torch"))


if __name__ == "__main__":
    main()
