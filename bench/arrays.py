"""Python's arrays by the wall clock: against PyTorch and CuPy on a GPU, and SciPy on a CPU."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.fft
import scipy.signal
from harness import (
    Bench,
    checked,
    has_module,
    import_module,
    noise,
    open_bench,
    parser_for,
    table_head,
    table_row,
    wall_ms,
)

SIZE = 1024
# The stages of mean_power(), for the time of their kernels alone.
MEAN_POWER = [
    "op: read, path: input.raw, dtype: float32",
    f"op: frame, size: {SIZE}",
    "op: window",
    "op: rfft",
    "op: map, expr: abs(x) ** 2",
    "op: reduce, fn: mean, axis: 0",
    "op: write, path: out.npy",
]

Work = Callable[[], object]


def mean_power(cw: Any, x: Any) -> Any:
    spectra = cw.ops.rfft(cw.ops.window(cw.ops.frame(x, size=SIZE)))
    return cw.ops.reduce(abs(spectra) ** 2, fn="mean", axis=0)


def compare(bench: Bench, title: str, ours: Work, peer: str, theirs: Work, rounds: int) -> float:
    own_ms, peer_ms = wall_ms(ours, rounds), wall_ms(theirs, rounds)
    bench.record(f"From Python: {title}", peer, peer_ms / own_ms)
    table_row(title, f"{own_ms:.3f}", f"{peer}: {peer_ms:.3f}", f"**{peer_ms / own_ms:.2f}**")
    return own_ms


def spectra_on_gpu(bench: Bench, cw: Any) -> str:
    import torch

    data = noise(2**28, "float32")
    x, tensor = cw.asarray(data), torch.from_numpy(data).cuda()
    window = torch.hann_window(SIZE, dtype=torch.float64, device="cuda").float()

    def in_pytorch(samples: Any = tensor) -> Any:
        power = (torch.fft.rfft(samples.view(-1, SIZE) * window).abs() ** 2).mean(0)
        torch.cuda.synchronize()
        return power

    def with_tensors() -> Any:
        return torch.from_dlpack(mean_power(cw, cw.asarray(tensor)))

    want = in_pytorch(tensor.double()).cpu().numpy()
    checked("the spectrum", mean_power(cw, x).numpy(), want, 1e-6)
    checked("the spectrum of a tensor", with_tensors().cpu().numpy(), want, 1e-6)
    checked("PyTorch's spectrum", in_pytorch().cpu().numpy(), want, 1e-5)
    title = "The averaged spectrum of 1 GiB on the device"
    ours = compare(bench, title, lambda: cw.eval(mean_power(cw, x)), "PyTorch", in_pytorch, 101)
    title = "The same from a PyTorch tensor, to one"
    compare(bench, title, with_tensors, "PyTorch", in_pytorch, 101)
    data.tofile(bench.folder / "input.raw")
    kernels = bench.report(MEAN_POWER)["device_ms"]
    return f"The spectrum's kernels take {kernels:.3f} ms: {1e3 * (ours - kernels):.0f} µs less."


def spectra_on_cpu(bench: Bench, cw: Any) -> None:
    data = noise(2**26, "float32")
    x, window = cw.asarray(data), scipy.signal.get_window("hann", SIZE).astype(np.float32)

    def in_scipy() -> Any:
        spectra = scipy.fft.rfft(data.reshape(-1, SIZE) * window, workers=-1)
        return (abs(spectra) ** 2).mean(0, np.float64)

    checked("the spectrum", mean_power(cw, x).numpy(), in_scipy(), 1e-6)
    title = "The averaged spectrum of 256 MiB on the device"
    compare(bench, title, lambda: cw.eval(mean_power(cw, x)), "SciPy", in_scipy, 5)


def host_to_host(bench: Bench, cw: Any, n: int) -> None:
    data = noise(2**26, "float32").view(np.complex64).reshape(-1, n)

    def ours() -> Any:
        with scipy.fft.set_backend(cw.scipy_fft, only=True):
            return scipy.fft.fft(data)

    def theirs() -> Any:
        if not bench.is_gpu:
            return scipy.fft.fft(data, workers=-1)
        import cupy

        return cupy.fft.fft(cupy.asarray(data)).get()

    checked("scipy.fft.fft", ours(), theirs(), 1e-6)
    title = f"`scipy.fft.fft` of 256 MiB, host to host, n = {n}"
    compare(bench, title, ours, "CuPy" if bench.is_gpu else "SciPy", theirs, 7)


def small_call(cw: Any) -> str:
    read = {"op": "read", "path": "x.npy", "id": "x"}
    stages = [read, {"op": "map", "expr": "2 * x + 1", "id": "y"}]
    pipeline, data = cw.Pipeline({"stages": stages}, outputs=["y"]), noise(1024, "float32")
    x = cw.asarray(data)
    checked("the small call", pipeline({"x": x}, on_device=True)["y"].numpy(), 2 * data + 1, 1e-6)
    ms = wall_ms(lambda: pipeline({"x": x}, on_device=True), 2000)
    return f"A prepared `Pipeline` on 1024 values on the device takes {1e3 * ms:.1f} µs."


def main(argv: list[str]) -> int:
    arguments = parser_for(__doc__).parse_args(argv)
    if not has_module():
        return 0
    with open_bench(arguments.devices) as bench:
        cw = import_module()
        cw.configure(devices=bench.device["index"])
        notes = [small_call(cw)]
        table_head("Work", "clweave, ms", "Peer, ms", "Ratio")
        if bench.is_gpu:
            notes.append(spectra_on_gpu(bench, cw))
        else:
            spectra_on_cpu(bench, cw)
        for n in (SIZE, 2**25):
            host_to_host(bench, cw, n)
        print("", *notes, sep="\n")
    return 0
