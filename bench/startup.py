"""What a job costs beside its kernels: a warm start, a mid-sized file, and a cold plan."""

import json
import os
import statistics
import subprocess
import time

import numpy as np
import scipy.fft
from harness import (
    BUILD,
    PROGRAM,
    ROOT,
    Bench,
    checked,
    noise,
    open_bench,
    parser_for,
    table_head,
    table_row,
)


def cold_plan_ms(bench: Bench, shape: list[int]) -> float:
    """Planning and building a transform of data in a file, with every cache empty."""
    with open(bench.folder / "zeros.raw", "wb") as file:
        file.truncate(8 * shape[0] * shape[1])
    stages = [
        f"op: read, path: zeros.raw, dtype: complex64, shape: {shape}",
        "op: fft",
        "op: print",
    ]
    cache = str(bench.folder / f"cache{shape[1]}")
    env = os.environ | {
        "CLWEAVE_CACHE_DIR": cache,
        "POCL_CACHE_DIR": cache,
        "CUDA_CACHE_DISABLE": "1",
    }
    command = bench.command(stages, "--trace", "trace.json")
    subprocess.run(command, cwd=bench.folder, env=env, check=True, stdout=subprocess.DEVNULL)
    events = json.loads((bench.folder / "trace.json").read_text())["traceEvents"]
    return float(sum(event["dur"] for event in events if event["name"] == "plan and build")) / 1e3


def mid_sized_job(bench: Bench, bare: list[str], rounds: int) -> None:
    """The three commands take turns, and each writes a new file."""
    x = noise(2**26, "float32").view(np.complex64).reshape(-1, 1024)
    np.save(bench.folder / "x.npy", x)
    job = bench.command(["op: read, path: x.npy", "op: fft", "op: write, path: y.npy"])
    commands = [bare, ["cp", "--reflink=never", "x.npy", "y.npy"], job]

    def once_ms(command: list[str]) -> float:
        (bench.folder / "y.npy").unlink(missing_ok=True)
        start = time.perf_counter()
        subprocess.run(command, cwd=bench.folder, check=True)
        return 1e3 * (time.perf_counter() - start)

    times = [[once_ms(command) for command in commands] for _ in range(1 + rounds)]
    checked("The transform", np.load(bench.folder / "y.npy"), scipy.fft.fft(x, workers=-1), 1e-6)
    context, copy, ours = map(statistics.median, zip(*times[1:], strict=True))
    table_row("a bare context, and `cp` of 256 MiB", f"{context:.0f} + {copy:.0f}")
    table_row("`read, fft, write` of that file", f"{ours:.0f} (**{ours / (context + copy):.2f}**)")


def main(argv: list[str]) -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="of the mid-sized job")
    parser.add_argument("--warm", action="store_true", help="leave out the cold plans")
    arguments = parser.parse_args(argv)
    with open_bench(arguments.devices) as bench:
        job = [str(PROGRAM), "run", str(ROOT / "pipelines" / "spectrum.yaml")]
        ours = bench.command_ms([*job, "--devices", str(bench.device["index"])])
        context_only = [str(BUILD / "lib" / "bench" / "context_only"), bench.device["name"]]
        bare = bench.command_ms(context_only)
        table_head("Work", "ms")
        table_row("a program that only creates a context", f"{bare:.0f}")
        table_row("pipelines/spectrum.yaml, warm, beyond that", f"{ours - bare:.0f}")
        mid_sized_job(bench, context_only, arguments.rounds)
        cold = [[8, 1024], [8, 1009], [8, 16384], [16, 2**20], [8, 100003]]
        for shape in [] if arguments.warm else cold:
            table_row(f"cold plan of fft, n = {shape[1]}", f"{cold_plan_ms(bench, shape):.0f}")
    return 0
