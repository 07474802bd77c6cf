"""Times spectra, cosine transforms and convolutions beside CuPy and PyTorch, or SciPy on a CPU.

Each peer counts with the fastest of its plain spellings. Every timed result is checked against the
first spelling in double precision.
"""

import importlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from everyday import announce_peers, run_clweave, time_a_copy
from harness import (
    Array,
    Bench,
    checked,
    cuda_ms,
    open_bench,
    parser_for_cases,
    table_head,
    table_row,
    wall_ms,
)
from matmul import normal
from matmul_peers import cuda_torch

Shape = tuple[int, ...]
Spelling = Callable[..., Any]  # of a library and the inputs

TOLERANCE = 1e-6
PEER_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Case:
    name: str
    shapes: Sequence[Shape]  # of the inputs, which have the ids a and b
    stages: Sequence[str]
    scipy: Sequence[Spelling]  # CuPy's too
    torch: Sequence[Spelling]


def scipy_like(arrays: str, package: str) -> SimpleNamespace:
    parts = ("fft", "ndimage", "signal")
    modules = {part: importlib.import_module(f"{package}.{part}") for part in parts}
    return SimpleNamespace(np=importlib.import_module(arrays), **modules)


def welch(shape: Shape, size: int) -> Case:
    def by_frames(torch: Any, x: Any) -> Any:
        window = torch.hann_window(size, device=x.device)
        frames = x.unfold(-1, size, size // 2)
        spectra = torch.fft.rfft((frames - frames.mean(-1, keepdim=True)) * window)
        power = torch.view_as_real(spectra).square().mean(-3).sum(-1) / window.square().sum()
        power[..., 1:-1] *= 2
        return power

    return Case(
        f"`welch` of {list(shape)}, size {size}",
        [shape],
        [f"op: welch, size: {size}"],
        [lambda lib, x: lib.signal.welch(x, nperseg=size)[1]],
        [by_frames],
    )


def hilbert(shape: Shape) -> Case:
    def by_half_spectrum(torch: Any, x: Any) -> Any:
        spectrum = torch.fft.rfft(x)
        spectrum[..., 1:-1] *= 2
        return torch.fft.ifft(spectrum, shape[-1])

    return Case(
        f"`hilbert` of {list(shape)}",
        [shape],
        ["op: hilbert"],
        [lambda lib, x: lib.signal.hilbert(x)],
        [by_half_spectrum],
    )


def cosines(op: str, shape: Shape) -> Case:
    """PyTorch has no cosine transform."""
    spellings = [lambda lib, x: getattr(lib.fft, op)(x)]
    return Case(f"`{op}` of {list(shape)}", [shape], [f"op: {op}"], spellings, [])


def image_filter(shape: Shape, taps: int) -> Case:
    def by_conv2d(torch: Any, x: Any, h: Any) -> Any:
        return torch.nn.functional.conv2d(x[None], h.flip(0, 1)[None, None], padding="same")[0]

    return Case(
        f"`convolve` of {list(shape)} with {taps} × {taps}",
        [shape, (taps, taps)],
        ["op: convolve, in: [a, b], mode: same"],
        [
            lambda lib, x, h: lib.ndimage.convolve(x, h, mode="constant"),
            lambda lib, x, h: lib.signal.fftconvolve(x, h, "same"),
        ],
        [by_conv2d],
    )


def torch_stft(torch: Any, x: Any, size: int, hop: int) -> Any:
    window = torch.hann_window(size, device=x.device)
    return torch.stft(x, size, hop, window=window, pad_mode="constant", return_complex=True)


def log_mel(count: int, size: int, hop: int, bands: int) -> Case:
    """At 16 kHz on HTK's scale, with triangles that peak at 1."""
    edges = np.geomspace(700, 8700, bands + 2) - 700
    hertz = np.fft.rfftfreq(size, 1 / 16000)
    weights = np.stack([np.interp(hertz, edges[k : k + 3], [0, 1, 0]) for k in range(bands)], 1)

    @cache
    def on_gpu(torch: Any) -> Any:
        return torch.from_numpy(weights).float().cuda()

    def by_scipy(lib: Any, x: Any) -> Any:
        spectra = lib.signal.stft(x, nperseg=size, noverlap=size - hop, padded=False)[2].T
        scaled = lib.np.asarray(weights * (size / 2) ** 2, x.dtype)
        return lib.np.log(abs(spectra) ** 2 @ scaled + 1)

    def by_torch(torch: Any, x: Any) -> Any:
        power = torch_stft(torch, x, size, hop).T.abs().square()
        return (power @ on_gpu(torch) + 1).log()

    stages = [
        f"op: mel, rate: 16000, size: {size}, hop: {hop}, n_mels: {bands}, htk: true, norm: none",
        "op: map, expr: log(x + 1)",
    ]
    name = f"Log-mel, size {size}, hop {hop}, {bands} bands"
    return Case(name, [(count,)], stages, [by_scipy], [by_torch])


def masking(count: int, size: int, hop: int) -> Case:
    """A soft mask, so that no rounding flips a bin."""

    def masked(spectra: Any, level: float) -> Any:
        power = abs(spectra) ** 2
        return spectra * (power / (power + level))

    def by_scipy(lib: Any, x: Any) -> Any:
        # Their own istft loops over the frames in Python.
        spectra = lib.signal.stft(x, nperseg=size, noverlap=size - hop)[2].T
        window = lib.signal.get_window("hann", size).astype(x.dtype)
        frames = lib.fft.irfft(masked(spectra, 1 / size)) * (window * (size / 2))
        total, weight = lib.np.zeros((2, len(frames) + size // hop - 1, hop), x.dtype)
        for k in range(size // hop):
            total[k : k + len(frames)] += frames[:, k * hop : (k + 1) * hop]
            weight[k : k + len(frames)] += window[k * hop : (k + 1) * hop] ** 2
        kept = slice(size // 2, -size // 2)
        return total.ravel()[kept] / weight.ravel()[kept]

    def by_torch(torch: Any, x: Any) -> Any:
        spectra = masked(torch_stft(torch, x, size, hop), size / 4)
        return torch.istft(spectra, size, hop, window=torch.hann_window(size, device=x.device))

    stages = [
        f"op: stft, size: {size}, hop: {hop}",
        f"op: map, expr: x * (abs2(x) / (abs2(x) + 1 / {size}))",
        f"op: istft, hop: {hop}",
    ]
    name = f"`stft`, a mask and `istft`, size {size}, hop {hop}"
    return Case(name, [(count,)], stages, [by_scipy], [by_torch])


def cases(n: int) -> list[Case]:
    """Each reads about n² values of float32."""
    count = n * n
    return [
        *(welch((count,), size) for size in (256, 1024, 4096)),
        welch((500, count // 500), 1000),
        *(hilbert((count // size, size)) for size in (1024, 4096, 1000)),
        *(cosines("dct", (count // size, size)) for size in (1024, 4096, 1000)),
        cosines("idct", (count // 1024, 1024)),
        image_filter((n, n), 9),
        image_filter((n - 191, n + 201), 7),
        image_filter((n, n), 15),
        log_mel(count, 512, 160, 80),
        log_mel(count, 2048, 512, 128),
        masking(count, 1024, 512),
        masking(count, 1024, 256),
    ]


def libraries(bench: Bench) -> list[str]:
    return ["CuPy", "PyTorch"] if bench.is_gpu else ["SciPy"]


def peers(bench: Bench, case: Case, inputs: list[Array]) -> Iterator[tuple[str, float, Array]]:
    """The library, the time and the result of each spelling."""
    if not bench.is_gpu:
        for spelling in case.scipy:
            work = partial(spelling, scipy_like("numpy", "scipy"), *inputs)
            yield "SciPy", wall_ms(work), work()
        return
    torch, lib = cuda_torch(), scipy_like("cupy", "cupyx.scipy")
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    for spelling in case.torch:
        work = partial(spelling, torch, *(torch.from_numpy(x).cuda() for x in inputs))
        yield "PyTorch", cuda_ms(work), work().cpu().numpy()
    for spelling in case.scipy:
        work = partial(spelling, lib, *map(lib.np.asarray, inputs))
        yield "CuPy", cuda_ms(work), work().get()


def answer(bench: Bench, case: Case, inputs: list[Array]) -> Array:
    lib = scipy_like("cupy", "cupyx.scipy") if bench.is_gpu else scipy_like("numpy", "scipy")
    result = case.scipy[0](lib, *(lib.np.asarray(x).astype(float) for x in inputs))
    return np.asarray(result.get() if bench.is_gpu else result)


def compare(bench: Bench, case: Case, copy_ms: float) -> None:
    inputs = [normal(shape, "float32", seed) for seed, shape in enumerate(case.shapes)]
    want = answer(bench, case, inputs)
    ms, got = run_clweave(bench, case.stages, inputs)
    error = f"{checked(case.name, got, want, TOLERANCE):.1e}".replace("e-0", "e-")
    best: dict[str, float] = {}
    for peer, peer_ms, result in peers(bench, case, inputs):
        checked(f"{peer}'s {case.name}", result, want, PEER_TOLERANCE)
        best[peer] = min(peer_ms, best.get(peer, peer_ms))
    for peer, peer_ms in best.items():
        bench.record(case.name, peer, peer_ms / ms)
    theirs = [f"{best[peer]:.2f}" if peer in best else "" for peer in libraries(bench)]
    own = [f"{ms:.3f}", f"{ms / copy_ms:.1f}", error]
    table_row(case.name, *own, *theirs, f"{min(best.values()) / ms:.1f}")


def main(argv: list[str]) -> int:
    options = parser_for_cases(__doc__).parse_args(argv)
    with open_bench(options.devices) as bench:
        if not announce_peers(bench, "SciPy"):
            return 0
        n = 8192 if bench.is_gpu else 2048
        x = normal((n * n,), "float32", 0)
        copy_ms = time_a_copy(bench, x)
        table_head(
            "Work", "ms", "Copies", "Error", *(f"{x}, ms" for x in libraries(bench)), "Ratio"
        )
        for case in cases(n):
            if any(part in case.name for part in options.only):
                compare(bench, case, copy_ms)
    return 0
