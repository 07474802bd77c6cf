"""Streaming a large file on a GPU; two devices, two ranks and the cost of a chunk on a CPU."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.signal
from harness import (
    ROOT,
    Array,
    Bench,
    checked,
    cuda_ms,
    noise,
    open_bench,
    parser_for,
    table_head,
    table_row,
    wall_ms,
)

SIZE = 1024
BLOCK = 2**26
SPECTRUM = [
    "op: read, path: signal.raw, dtype: float32",
    f"op: frame, size: {SIZE}",
    "op: window",
    "op: rfft",
    "op: map, expr: abs2(x)",
    "op: reduce, fn: mean, axis: 0",
    "op: write, path: ours.npy",
]


def mpirun(ranks: int) -> list[str]:
    return f"mpirun --allow-run-as-root --oversubscribe --bind-to none -n {ranks}".split()


def report_of(bench: Bench, command: Sequence[str], env: dict[str, str]) -> Any:
    flags = ["--report", "report.json"]
    subprocess.run([*command, *flags], cwd=bench.folder, env=os.environ | env, check=True)
    return json.loads((bench.folder / "report.json").read_text())


def read_rate(path: Path) -> float:
    """Bytes a second, with every core reading a share into a buffer of its own; the best of three
    buffer sizes."""
    cores, size = len(os.sched_getaffinity(0)), path.stat().st_size

    def read_all(step: int) -> None:
        def read_share(core: int) -> None:
            buffer = bytearray(step)
            with path.open("rb", buffering=0) as file:
                for offset in range(core * step, size, cores * step):
                    os.preadv(file.fileno(), [buffer], offset)

        with ThreadPoolExecutor(cores) as pool:
            list(pool.map(read_share, range(cores)))

    return max(1e3 * size / wall_ms(partial(read_all, step), 1) for step in (2**19, 2**21, 2**23))


def pinned_rate(to_device: bool = True) -> float:
    import cupy
    import cupyx

    host, device = cupyx.zeros_pinned(BLOCK, np.float32), cupy.empty(BLOCK, np.float32)
    stream = cupy.cuda.get_current_stream()
    up = partial(device.set, host, stream)
    down = partial(device.get, stream, out=host, blocking=False)
    return 1e3 * 4 * BLOCK / cuda_ms(up if to_device else down)


def streaming_ms(bench: Bench, command: Sequence[str]) -> float:
    """For the whole file, at the rate that its uploads have after the first tenth of them."""
    subprocess.run([*command, "--trace", "trace.json"], cwd=bench.folder, check=True)
    events = json.loads((bench.folder / "trace.json").read_text())["traceEvents"]
    ends = sorted(e["ts"] + e["dur"] for e in events if e["name"] == "upload stage 1 (read)")
    first = len(ends) // 10
    return float(ends[-1] - ends[first]) / 1e3 * len(ends) / (len(ends) - 1 - first)


def beside_torch(bench: Bench, size: int, want: Array, ours_ms: float) -> None:
    script = [sys.executable, str(ROOT / "bench/peers/torch_spectrum.py"), str(SIZE)]
    printed = []

    def run() -> None:
        command = [*script, "signal.raw", "torch.npy"]
        printed.append(subprocess.check_output(command, cwd=bench.folder, text=True))

    whole_ms = wall_ms(run, 1)
    import_ms, torch_streaming_ms = map(float, printed[-1].split())
    checked("PyTorch's spectrum", np.load(bench.folder / "torch.npy"), want, 1e-5)
    table_row(
        "PyTorch with threads and streams, once started", f"{size / torch_streaming_ms / 1e6:.1f}"
    )
    rest_ms = whole_ms - import_ms
    print(f"\nFrom command to result: {ours_ms:.0f} ms. PyTorch takes {import_ms:.0f} ms ", end="")
    print(f"for its import, and {rest_ms:.0f} ms for the rest (**{rest_ms / ours_ms:.1f}**).")
    bench.record(f"Averaged spectrum of a {size >> 30} GiB file", "PyTorch", rest_ms / ours_ms)


def stream_a_file(bench: Bench, gibibytes: int) -> None:
    block, path = noise(BLOCK, "float32"), bench.folder / "signal.raw"
    # Each block has its own gain, so that one read twice or never shows in the result.
    gains = np.linspace(1, 2, gibibytes * 2**30 // block.nbytes, dtype=np.float32)
    with path.open("wb") as file, ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda k: os.pwrite(file.fileno(), (block * gains[k]).data, k * block.nbytes),
                range(len(gains)),
            )
        )
    windowed = block.reshape(-1, SIZE) * scipy.signal.get_window("hann", SIZE)
    want = (np.abs(np.fft.rfft(windowed)) ** 2).mean(0) * np.mean(gains.astype(float) ** 2)
    size = path.stat().st_size
    command = bench.command(SPECTRUM, "--memory", "1GiB")
    whole_ms = wall_ms(lambda: subprocess.run(command, cwd=bench.folder, check=True), 3)
    ours = 1e3 * size / float(np.median([streaming_ms(bench, command) for _ in range(3)]))
    error = checked("the spectrum", np.load(bench.folder / "ours.npy"), want, 1e-6)
    print(f"The averaged spectrum of {gibibytes} GiB under --memory 1GiB; error {error:.1e}.\n")
    rates = {"all cores read the file": read_rate(path)}
    if bench.is_gpu:
        rates["pinned transfer"] = pinned_rate()
    table_head("Rate", "GB/s")
    for name, rate in rates.items():
        table_row(name, f"{rate / 1e9:.1f}")
    table_row("clweave, once started", f"{ours / 1e9:.1f} (**{ours / min(rates.values()):.2f}**)")
    if bench.is_gpu:
        beside_torch(bench, size, want, whole_ms)
    path.unlink()


def one_core_devices(count: int) -> dict[str, str]:
    """Each of PoCL's `basic` devices runs its kernels on the thread that asks for them."""
    return {"POCL_DEVICES": " ".join(["basic"] * count), "POCL_MAX_PTHREAD_COUNT": "1"}


def two_against_one(bench: Bench) -> None:
    count = 2**26
    stages = [
        f"op: generate, shape: {count}, dtype: float64, expr: sin((i + 0.5) * pi / n0) ** 3",
        "op: reduce, fn: mean",
        "op: write, path: mean.npy",
    ]
    command = [*bench.command(stages)[:-1], "cpu"]
    setups: dict[str, tuple[list[str], int]] = {"one device": ([], 1), "two devices": ([], 2)}
    if shutil.which("mpirun"):
        setups["two ranks"] = (mpirun(2), 1)
    times: dict[str, list[float]] = {name: [] for name in setups}
    for _ in range(3):
        for name, (launcher, devices) in setups.items():
            report = report_of(bench, [*launcher, *command], one_core_devices(devices))
            times[name].append(report["wall_ms"])
            checked(name, np.load(bench.folder / "mean.npy"), np.array(4 / 3 / np.pi), 1e-12)
    print("\nA compute-bound job on devices of one core, by the wall_ms of its report.\n")
    table_head("Setup", "ms", "Speed")
    one = float(np.median(times["one device"][1:]))
    for name, runs in times.items():
        table_row(name, f"{np.median(runs[1:]):.0f}", f"**{one / np.median(runs[1:]):.2f}**")


def cost_of_a_chunk(bench: Bench) -> None:
    """Chunks of one element, whose kernels take no time to speak of."""
    counts = (1024, 16384)
    print("\nThe whole cost of a chunk with no work in it.\n")
    table_head("Setup", "Microseconds")
    for name, launcher in (("this process", []), ("two ranks", mpirun(2))):
        if launcher and not shutil.which("mpirun"):
            continue
        reports = []
        for count in (counts[0], *counts):
            stages = [f"op: generate, shape: {count}, expr: i", "op: write, path: i.npy"]
            env = one_core_devices(1) | {"CLWEAVE_DEVICE_LIMITS": f"chunks={count},lanes=1"}
            reports.append(report_of(bench, [*launcher, *bench.command(stages)[:-1], "cpu"], env))
            checked(name, np.load(bench.folder / "i.npy"), np.arange(count), 0)
        # The last device's lane is never idle, so its chunks tell its time for each.
        chunks = [report["devices"][-1]["chunks"] for report in reports]
        ms = (reports[2]["wall_ms"] - reports[1]["wall_ms"]) / (chunks[2] - chunks[1])
        table_row("on another rank" if launcher else "in this process", f"{1e3 * ms:.0f}")


def main(argv: list[str]) -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--gib", type=int, default=16, help="the size of the file")
    arguments = parser.parse_args(argv)
    with open_bench(arguments.devices) as bench:
        if bench.is_gpu:
            stream_a_file(bench, arguments.gib)
        else:
            two_against_one(bench)
            cost_of_a_chunk(bench)
    return 0
