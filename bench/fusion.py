"""Fused pipelines against PyTorch on a GPU, and against SciPy and ufo-launch on a CPU."""

import shutil
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from harness import Bench, checked, cuda_ms, noise, open_bench, parser_for, table_head, table_row

SPECTRUM = ["op: window", "op: rfft", "op: map, expr: abs2(x)", "op: reduce, fn: mean, axis: 0"]
MAPS = ["x * 2", "x + 1", "abs(x)", "x * x", "x - 3"]
MAPS_AND_SUM = [
    "op: read, path: input.raw, dtype: float32",
    *(f"op: map, expr: {e}" for e in MAPS),
    "op: reduce",
]
WELCH = [
    "op: read, path: signal.npy",
    "op: frame, size: 1024, hop: 512, id: frames",
    "op: reduce, fn: mean, axis: -1, keepdims: true, id: means",
    "op: map, in: [frames, means], expr: x - y",
    *SPECTRUM,
    'op: map, expr: "x * where(i % 512 == 0, 1, 2) / (1024 * 0.375)"',
]
FILTER_SIZES = (1024, 4096, 65536)
SPECTRUM_SIZES = (1024, 4096)
WELCH_SCRIPT = """
import numpy as np
from scipy import signal
np.save("scipy.npy", signal.welch(np.load("signal.npy"), nperseg=1024)[1])
"""


def filter_stages(n: int) -> list[str]:
    return [
        "op: read, path: h.npy, id: h",
        f"op: read, path: input.raw, dtype: complex64, shape: [-1, {n}]",
        "op: fft, id: y",
        "op: map, in: [y, h], expr: x * y",
        "op: ifft",
    ]


def spectrum_stages(n: int) -> list[str]:
    return [f"op: read, path: input.raw, dtype: float32, shape: [-1, {n}]", *SPECTRUM]


def round_trip_stages(n: int) -> list[str]:
    read = f"op: read, path: rows.raw, dtype: float32, shape: [-1, {n}]"
    return [read, "op: fft", "op: ifft", "op: map, expr: real(x)"]


def against_pytorch(
    bench: Bench, name: str, stages: list[str], expression: Callable[..., Any], *inputs: Any
) -> float:
    import torch

    ours = bench.report([*stages, "op: write, path: out.npy"])["device_ms"]

    def sample(y: Any) -> Any:
        return y.reshape(-1)[:: 4099 if y.ndim > 1 else 1]

    wide = [x.to(torch.complex128 if x.is_complex() else torch.float64) for x in inputs]
    want = sample(expression(*wide)).cpu().numpy()
    error = checked(name, sample(np.load(bench.folder / "out.npy", mmap_mode="r")), want, 1e-6)
    times = []
    for function in (expression, torch.compile(expression, dynamic=False)):
        checked(f"PyTorch's {name}", sample(function(*inputs)).cpu().numpy(), want, 1e-5)
        times.append(cuda_ms(lambda f=function: f(*inputs)))  # type: ignore[misc]
    bench.record(name, "PyTorch", min(times) / ours)
    cells = [f"{ms:.3f} (**{ms / ours:.2f}**)" for ms in times]
    table_row(name, f"{ours:.3f}", f"{error:.1e}", *cells)
    return float(ours)


def on_gpu(bench: Bench) -> None:
    import torch

    def filtered(x: Any, h: Any) -> Any:
        return torch.fft.ifft(torch.fft.fft(x) * h)

    def spectrum(x: Any, window: Any) -> Any:
        return (torch.fft.rfft(x * window).abs() ** 2).mean(0)

    def maps(x: Any) -> Any:
        y = (x * 2 + 1).abs()
        return (y * y - 3).sum()

    data = noise(2**28, "float32")
    data.tofile(bench.folder / "input.raw")
    x = torch.from_numpy(data).cuda()
    print("Milliseconds for 1 GiB of input, and each peer's time over clweave's.\n")
    table_head("Pipeline", "clweave", "Error", "PyTorch", "torch.compile")
    for n in FILTER_SIZES:
        rows = x.view(torch.complex64).reshape(-1, n)
        np.save(bench.folder / "h.npy", rows[1].cpu().numpy())
        stages = filter_stages(n)
        against_pytorch(
            bench, f"fft, multiply, ifft; n = {n}", stages, filtered, rows, rows[1].clone()
        )
    for n in SPECTRUM_SIZES:
        stages = spectrum_stages(n)
        window = torch.hann_window(n, dtype=torch.float64, device="cuda").float()
        against_pytorch(
            bench, f"window, rfft, abs2, mean; n = {n}", stages, spectrum, x.reshape(-1, n), window
        )
    ours = against_pytorch(bench, "five maps and a sum", MAPS_AND_SUM, maps, x)
    read_ms = min(cuda_ms(x.sum), cuda_ms(torch.empty_like(x).zero_), cuda_ms(x.clone) / 2)
    print(f"\nThe fastest of a sum, a fill and half a copy takes {read_ms:.3f} ms.")
    print(f"The maps and the sum run at **{read_ms / ours:.2f}** of that rate.")


def against_scipy(bench: Bench) -> None:
    np.save(bench.folder / "signal.npy", noise(2**26, "float32"))
    ours = bench.command_ms(bench.command([*WELCH, "op: write, path: ours.npy"]))
    theirs = bench.command_ms([sys.executable, "-c", WELCH_SCRIPT])
    checked(
        "Welch's method",
        np.load(bench.folder / "ours.npy"),
        np.load(bench.folder / "scipy.npy"),
        1e-4,
    )
    bench.record("Welch's method, from command to result", "SciPy", theirs / ours)
    table_row(
        "Welch's method on 256 MiB",
        f"{ours:.0f}",
        f"scipy.signal.welch: {theirs:.0f} (**{theirs / ours:.1f}**)",
    )


def against_ufo(bench: Bench) -> None:
    n, rows, images = 1024, 1024, 64
    data = noise(n * rows * images, "float32")
    data.tofile(bench.folder / "rows.raw")
    ours = bench.command_ms(bench.command([*round_trip_stages(n), "op: write, path: ours.raw"]))
    ufo = f"ufo-launch -q read path=rows.raw raw-width={n} raw-height={rows} raw-bitdepth=32"
    ufo += " ! fft dimensions=1 ! ifft dimensions=1 ! write filename=ufo.raw bytes-per-file=0"
    theirs = bench.command_ms(ufo.split(), {"UFO_DEVICE_TYPE": "cpu"})
    # ufo's ifft divides by the rows of an image too.
    for name, scale in (("ours", 1), ("ufo", rows)):
        got = np.fromfile(bench.folder / f"{name}.raw", np.float32)
        checked(f"{name}.raw", got * scale, data, 1e-5)
    bench.record("fft and ifft, from command to result", "ufo", theirs / ours)
    table_row(
        "fft and ifft of 256 MiB, n = 1024",
        f"{ours:.0f}",
        f"ufo-launch: {theirs:.0f} (**{theirs / ours:.1f}**)",
    )


def main(argv: list[str]) -> int:
    with open_bench(parser_for(__doc__).parse_args(argv).devices) as bench:
        if bench.is_gpu:
            on_gpu(bench)
            return 0
        print("Milliseconds from command to result, and the peer's time over clweave's.\n")
        table_head("Work", "clweave", "Peer")
        against_scipy(bench)
        if shutil.which("ufo-launch"):
            against_ufo(bench)
        else:
            print("\nNo ufo-launch: install libufo-bin and ufo-filters.")
    return 0
