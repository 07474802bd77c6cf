#!/usr/bin/env python3
"""Draws docs/ratios.svg from the measurements in bench/ratios.jsonl.

Files that are named here, which the suites wrote under CLWEAVE_BENCH_RATIOS, are merged into
bench/ratios.jsonl first. Every case in that file is drawn, against the fastest of its peers.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import ratios
from ratios import Ratio

ROOT = Path(__file__).resolve().parent.parent

# The chart's rows, each with a pattern for the start of its cases' names. The first match counts,
# and a case that matches nothing gets a row of its own.
ROWS = {
    "FFT": "FFT of",
    "Fused pipelines": "fft, multiply|window, rfft|five maps",
    "Welch, log-mel, STFT": "`welch`|Log-mel|`stft`",
    "Hilbert and cosine transforms": "`hilbert`|`i?dct`",
    "Convolution": "`convolve`",
    "IIR filters and resampling": "`sosfilt|`resample",
    "Matrix products": "`matmul`",
    "Skinny products, AᵀA and AAᴴ": r"\d+² times|AᵀA|A·Aᴴ|.*correlator",
    "Solvers": "`solve`|`cholesky`",
    "Running sums": "`cumsum`",
    "Transposes": "`transpose`",
    "Sorting and medians": "`sort`|`argsort`|Median|`medfilt`|`maximum_filter`|`histogram`",
    "Loops": r"\d+ steps of|Conjugate gradients",
    "From Python": "From Python",
}
FASTER, SLOWER, GREY = "#0072b2", "#d55e00", "#555555"

Row = tuple[str, str]  # its title, and the device


def merged(files: Iterable[list[Ratio]]) -> list[Ratio]:
    """A later file replaces all that earlier ones hold on the same work and device."""
    kept: list[Ratio] = []
    for file in files:
        cases = {(m.work, m.device) for m in file}
        kept = [m for m in kept if (m.work, m.device) not in cases]
        kept += {(m.work, m.peer, m.device): m for m in file}.values()
    return kept


def title_of(work: str) -> str:
    matching = (title for title, pattern in ROWS.items() if re.match(pattern, work))
    return next(matching, work.replace("`", ""))


def rows_of(measurements: Iterable[Ratio]) -> dict[Row, list[Ratio]]:
    rows: dict[Row, list[Ratio]] = defaultdict(list)
    for measurement in measurements:
        rows[title_of(measurement.work), measurement.device].append(measurement)
    places = {title: place for place, title in enumerate(ROWS)}
    order = sorted(rows, key=lambda row: (row[1], places.get(row[0], len(places))))
    return {row: rows[row] for row in order}


def against_fastest(measurements: list[Ratio]) -> list[float]:
    """One ratio for each case."""
    works = dict.fromkeys(m.work for m in measurements)
    return [min(m.ratio for m in measurements if m.work == work) for work in works]


def span_of(values: list[float]) -> str:
    ends = (f"{v:.{2 if v < 2 else 1 if v < 10 else 0}f}" for v in (min(values), max(values)))
    return " – ".join(dict.fromkeys(ends))


def draw_row(axes: Any, y: float, title: str, measurements: list[Ratio]) -> None:
    values = against_fastest(measurements)
    axes.hlines(y, min(values), max(values), color="#cccccc", zorder=2)
    colours = [FASTER if value >= 1 else SLOWER for value in values]
    axes.scatter(values, [y] * len(values), s=36, c=colours, alpha=0.7, linewidths=0, zorder=3)
    peers = ", ".join(sorted({f"{m.peer} {m.version}" for m in measurements}))
    beside = {"transform": axes.get_yaxis_transform(), "parse_math": False}
    axes.text(-0.02, y, title, ha="right", va="bottom", **beside)
    axes.text(-0.02, y + 0.06, peers, ha="right", va="top", size=8, color=GREY, **beside)
    axes.text(1.02, y, span_of(values), va="center", **beside)


def draw(rows: dict[Row, list[Ratio]], path: Path) -> None:
    devices = list(dict.fromkeys(device for _, device in rows))
    counts = [sum(row[1] == device for row in rows) for device in devices]
    plt.rcParams.update({"font.size": 10, "svg.hashsalt": "clweave"})
    figure, panels = plt.subplots(
        len(devices),
        sharex=True,
        squeeze=False,
        figsize=(8.4, 0.5 + 0.42 * (len(rows) + len(devices))),
        gridspec_kw={"height_ratios": counts},
        layout="constrained",
    )
    values = [value for row in rows.values() for value in against_fastest(row)]
    for axes, device, count in zip(panels[:, 0], devices, counts, strict=True):
        for y, row in enumerate(row for row in rows if row[1] == device):
            draw_row(axes, y, row[0], rows[row])
        axes.set_title(device, loc="left", size=10, weight="bold", parse_math=False)
        axes.set_xscale("log")
        ticks = [k * 10.0**power for power in range(-3, 5) for k in (1, 2, 5)]
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        low, high = min(0.5, *values) / 1.2, max(2, *values) * 1.2
        axes.set(xlim=(low, high), ylim=(count - 0.5, -0.5), yticks=[])
        axes.minorticks_off()
        axes.axvspan(low, 1, color=SLOWER, alpha=0.07, linewidth=0)
        axes.axvline(1, color="black", linewidth=1, zorder=2)
        axes.grid(axis="x", color="#e8e8e8")
        axes.spines[["left", "right", "top"]].set_visible(False)
    panels[-1, 0].set_xlabel(
        "The fastest peer's time over clweave's. Left of 1, clweave is slower."
    )
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("new", nargs="*", type=Path, help="files of new measurements")
    parser.add_argument("--ratios", type=Path, default=ROOT / "bench" / "ratios.jsonl")
    parser.add_argument("--chart", type=Path, default=ROOT / "docs" / "ratios.svg")
    options = parser.parse_args()
    files = [options.ratios] * options.ratios.exists() + options.new
    measurements = merged(map(ratios.read, files))
    if not measurements:
        parser.error("there are no measurements")
    options.ratios.write_text(ratios.as_lines(measurements), encoding="utf-8")
    draw(rows_of(measurements), options.chart)


if __name__ == "__main__":
    main()
