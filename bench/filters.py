"""Times sosfilt and resample_poly beside CuPy and PyTorch, or SciPy on a CPU.

Every timed result is checked against SciPy in double precision. Peers get their coefficients in
the signal's precision. PyTorch has no recursive filter, and resamples with a bank of filters.
"""

import importlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.signal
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

TOLERANCE = 1e-6
PEER_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Case:
    name: str
    shape: Shape
    stage: str  # the signal has the id a, and the coefficients b
    peer: Callable[..., Any]  # of a module like scipy.signal, the signal and the coefficients
    coefficients: Sequence[Array] = ()
    dtype: str = "float32"
    ratio: tuple[int, int] | None = None  # of a resampling, whose coefficients only peers get


def sections(shape: Shape, count: int, dtype: str = "float32") -> Case:
    return Case(
        f"`sosfilt`, order {2 * count}, {dtype}{list(shape)}",
        shape,
        "op: sosfilt, in: [a, b]",
        lambda module, x, sos: module.sosfilt(sos, x),
        [scipy.signal.butter(2 * count, 0.2, output="sos")],
        dtype,
    )


def zero_phase(shape: Shape, count: int) -> Case:
    return Case(
        f"`sosfiltfilt`, order {2 * count}, float32{list(shape)}",
        shape,
        "op: sosfiltfilt, in: [a, b]",
        lambda module, x, sos: module.sosfiltfilt(sos, x),
        [scipy.signal.butter(2 * count, 0.2, output="sos")],
    )


def resampling(shape: Shape, up: int, down: int, dtype: str = "float32") -> Case:
    return Case(
        f"`resample_poly` {up}/{down}, {dtype}{list(shape)}",
        shape,
        f"op: resample_poly, up: {up}, down: {down}",
        lambda module, x, taps: module.resample_poly(x, up, down, axis=-1, window=taps),
        [scipy.signal.firwin(20 * max(up, down) + 1, 1 / max(up, down), window=("kaiser", 5))],
        dtype,
        (up, down),
    )


def cases(count: int) -> list[Case]:
    """Each reads about as many bytes as so many values of float32."""
    return [
        sections((count,), 4),
        sections((512, count // 512), 4),
        sections((500, count // 500), 4),
        sections((count,), 2),
        sections((count,), 6),
        sections((count // 2,), 4, "complex64"),
        sections((count // 2,), 4, "float64"),
        zero_phase((count,), 4),
        resampling((count,), 147, 160),
        resampling((512, count // 512), 160, 147),
        resampling((count,), 160, 441),
        resampling((count,), 3, 2),
        resampling((count // 2,), 1, 10, "complex64"),
    ]


def torch_resamplers(x: Array, taps: Array, up: int, down: int) -> list[Callable[[], Any]]:
    """One filter for each phase, applied by `conv1d` as in torchaudio, or by a matrix product."""
    torch = cuda_torch()
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    reach = len(taps) // 2 // up
    places = (
        np.arange(up)[:, None] * down + len(taps) // 2 - np.arange(-reach, down + reach + 1) * up
    )
    filters = np.where((places >= 0) & (places < len(taps)), up * taps.take(places, mode="clip"), 0)
    bank, rows = torch.from_numpy(filters).cuda(), torch.from_numpy(np.atleast_2d(x)).cuda()
    functional = torch.nn.functional

    def resampled(by_periods: Callable[[Any], Any]) -> Any:
        periods = by_periods(functional.pad(rows, (reach, reach + down)))
        return periods.reshape(*x.shape[:-1], -1)[..., : -(-x.shape[-1] * up // down)]

    return [
        partial(resampled, lambda y: functional.conv1d(y[:, None], bank[:, None], stride=down).mT),
        partial(resampled, lambda y: y.unfold(-1, bank.shape[1], down) @ bank.T),
    ]


def peers(bench: Bench, case: Case, x: Array) -> Iterator[tuple[str, float, Array]]:
    """The library, the time and the result of each spelling."""
    coefficients = [array.astype(x.real.dtype) for array in case.coefficients]
    if not bench.is_gpu:
        work = partial(case.peer, scipy.signal, x, *coefficients)
        yield "SciPy", wall_ms(work), work()
        return
    cupy, module = map(importlib.import_module, ["cupy", "cupyx.scipy.signal"])
    work = partial(case.peer, module, *map(cupy.asarray, [x, *coefficients]))
    yield "CuPy", cuda_ms(work), work().get()
    if case.ratio and not np.iscomplexobj(x):
        for spelling in torch_resamplers(x, coefficients[0], *case.ratio):
            yield "PyTorch", cuda_ms(spelling), spelling().cpu().numpy()


def compare(bench: Bench, case: Case, copy_ms: float) -> None:
    x = normal(case.shape, case.dtype, 0)
    wide = x.astype(np.promote_types(x.dtype, np.float64))
    want = case.peer(scipy.signal, wide, *case.coefficients)
    ms, got = run_clweave(bench, [case.stage], [x] if case.ratio else [x, *case.coefficients])
    error = checked(case.name, got, want, TOLERANCE)
    peer_ms, peer, peer_error = min(
        (time, peer, checked(f"{peer}'s {case.name}", result, want, PEER_TOLERANCE))
        for peer, time, result in peers(bench, case, x)
    )
    bench.record(case.name, peer, peer_ms / ms)
    errors = [f"{e:.1e}".replace("e-0", "e-") for e in (error, peer_error)]
    own = [f"{ms:.3f}", f"{ms / copy_ms:.1f}", errors[0]]
    table_row(case.name, *own, peer, f"{peer_ms:.2f}", errors[1], f"{peer_ms / ms:.1f}")


def main(argv: list[str]) -> int:
    options = parser_for_cases(__doc__).parse_args(argv)
    with open_bench(options.devices) as bench:
        if not announce_peers(bench, "SciPy"):
            return 0
        count = 2**26 if bench.is_gpu else 2**23
        x = normal((count,), "float32", 0)
        copy_ms = time_a_copy(bench, x)
        table_head("Work", "ms", "Copies", "Error", "Fastest peer", "ms", "Error", "Ratio")
        for case in cases(count):
            if any(part in case.name for part in options.only):
                compare(bench, case, copy_ms)
    return 0
