"""Times sosfilt and resample_poly beside CuPy, or SciPy on a CPU.

Every timed result is checked against SciPy in double precision. PyTorch has neither operation.
"""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.signal
from everyday import run_clweave, time_a_copy
from harness import (
    Array,
    Bench,
    checked,
    cuda_ms,
    open_bench,
    parser_for,
    relative_error,
    table_head,
    table_row,
    wall_ms,
)
from matmul import normal

Shape = tuple[int, ...]

TOLERANCE = 1e-6


@dataclass(frozen=True)
class Case:
    name: str
    shape: Shape
    stage: str  # the signal has the id a, and the coefficients b
    peer: Callable[..., Any]  # of a module like scipy.signal, the signal and the coefficients
    coefficients: Sequence[Array] = ()
    dtype: str = "float32"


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
        lambda module, x: module.resample_poly(x, up, down, axis=-1),
        dtype=dtype,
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


def time_peer(bench: Bench, case: Case, x: Array) -> tuple[float, Array]:
    """The peer gets coefficients in the signal's precision, or it would work in float64."""
    arrays = [x, *(array.astype(x.real.dtype) for array in case.coefficients)]
    if not bench.is_gpu:
        work = partial(case.peer, scipy.signal, *arrays)
        return wall_ms(work), work()
    cupy, module = map(importlib.import_module, ["cupy", "cupyx.scipy.signal"])
    work = partial(case.peer, module, *map(cupy.asarray, arrays))
    return cuda_ms(work), work().get()


def compare(bench: Bench, case: Case, copy_ms: float) -> None:
    x = normal(case.shape, case.dtype, 0)
    wide = x.astype(np.promote_types(x.dtype, np.float64))
    want = case.peer(scipy.signal, wide, *case.coefficients)
    ms, got = run_clweave(bench, [case.stage], [x, *case.coefficients])
    error = checked(case.name, got, want, TOLERANCE)
    peer_ms, result = time_peer(bench, case, x)
    bench.record(case.name, "CuPy" if bench.is_gpu else "SciPy", peer_ms / ms)
    errors = [f"{e:.1e}".replace("e-0", "e-") for e in (error, relative_error(result, want))]
    own = [f"{ms:.3f}", f"{ms / copy_ms:.1f}", errors[0]]
    table_row(case.name, *own, f"{peer_ms:.2f}", errors[1], f"{peer_ms / ms:.1f}")


def main(argv: list[str]) -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the names of cases")
    options = parser.parse_args(argv)
    with open_bench(options.devices) as bench:
        try:
            importlib.import_module("cupy" if bench.is_gpu else "scipy")
        except ImportError as reason:
            print(f"skipped: {reason}")
            return 0
        count = 2**26 if bench.is_gpu else 2**23
        x = normal((count,), "float32", 0)
        copy_ms = time_a_copy(bench, x)
        table_head("Work", "ms", "Copies", "Error", "Peer, ms", "Error", "Ratio")
        for case in cases(count):
            if any(part in case.name for part in options.only):
                compare(bench, case, copy_ms)
    return 0
