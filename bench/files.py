"""Reading CSV, beside pandas: by the clock, and in CPU time for a busy machine."""

import os
import resource
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import Array, Bench, checked, noise, open_bench, parser_for, table_head, table_row

# A table's name, the table, how to save it, and the options of pandas and of clweave to read it.
Case = tuple[str, Any, dict[str, Any], dict[str, Any], str]


REPEATS = 50  # of a block of rows, since pandas writes slowly


def cases(cells: int) -> Iterator[Case]:
    numbers = pd.DataFrame(noise(cells // REPEATS, "float64").reshape(-1, 8) * 100).add_prefix("c")
    short = {"float_format": "%.4f"}
    german = {"sep": ";", "decimal": ","}
    yield "8 columns of 17 digits", numbers, {}, {}, ""
    yield "8 columns of 4 decimals", numbers, short, {}, ""
    yield "8 columns of small integers", numbers.abs().astype(int), {}, {}, ""
    yield "semicolons and decimal commas", numbers, short | german, german, ""
    dated = numbers.assign(c0="2024-01-31 12:00:00")
    yield "1 column of 8, beside a date", dated, short, {"usecols": ["c3"]}, "columns: [c3]"


def least_seconds(work: Callable[[], object]) -> Array:
    """By the clock and in CPU time, with that of child processes; the least of three runs."""

    def now() -> Array:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([time.perf_counter(), time.process_time() + sum(children[:2])])

    times = []
    for _ in range(3):
        start = now()
        work()
        times.append(now() - start)
    least: Array = np.min(times, axis=0)
    return least


def reading_seconds(bench: Bench, path: Path, options: str, want: Array) -> Array:
    """Of the whole command, from its start to the array in the device's memory."""
    read = f"op: read, path: {path}, {options}"
    subprocess.run(bench.command([read, "op: write, path: got.npy"]), cwd=bench.folder, check=True)
    # pandas does not round correctly.
    checked(path.name, np.load(bench.folder / "got.npy"), want, 1e-15)
    command = bench.command([read, f"op: write, path: {os.devnull}"])
    return least_seconds(partial(subprocess.run, command, cwd=bench.folder, check=True))


def main(argv: list[str]) -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--cells", type=int, default=8_000_000, help="a multiple of 400")
    arguments = parser.parse_args(argv)
    with open_bench(arguments.devices) as bench:
        path = bench.folder / "table.csv"
        print(f"{arguments.cells} cells. clweave's times include its start; pandas' do not.\n")
        table_head("CSV", "MB", "clweave, s", "pandas, s", "Times as fast", "In CPU time")
        for name, table, saving, loading, options in cases(arguments.cells):
            header, rows = table.to_csv(index=False, **saving).split("\n", 1)
            path.write_text(f"{header}\n{rows * REPEATS}")
            peer = partial(pd.read_csv, path, **loading)
            ours = reading_seconds(bench, path, options, peer().to_numpy(float))
            theirs = least_seconds(peer)
            bench.record(f"CSV, {name}", "pandas", theirs[0] / ours[0])
            megabytes = f"{path.stat().st_size / 1e6:.0f}"
            ratios = (f"{ratio:.2f}" for ratio in theirs / ours)
            table_row(name, megabytes, f"{ours[0]:.2f}", f"{theirs[0]:.2f}", *ratios)
    return 0
