"""Times sorting, medians and rank filters beside PyTorch and CuPy, or NumPy and SciPy on a CPU.

Each peer counts with the fastest of its plain spellings. Every timed result is checked against the
first spelling of CuPy, NumPy or SciPy. PyTorch's `median` and `kthvalue` count for an even length
too, though they give the lower of the middle values and not their mean. `medfilt` is timed
as `ndimage.median_filter`, which gives the same values.
"""

import importlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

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
Spelling = Callable[[Any, Any], Any]  # of a library and the array


@dataclass(frozen=True)
class Case:
    work: str
    shape: Shape
    stage: str
    numpy: Sequence[Spelling]  # CuPy's too; the library has `np` and `ndimage`
    torch: Sequence[Spelling] = ()
    dtype: str = "float32"
    tolerance: float = 0
    numpy_only: Sequence[Spelling] = ()

    @property
    def name(self) -> str:
        return f"{self.work}, {self.dtype}{list(self.shape)}"


def sorting(shape: Shape, dtype: str = "float32") -> Case:
    return Case(
        "`sort`", shape, "op: sort", [lambda m, x: m.np.sort(x)], [lambda _, x: x.sort()], dtype
    )


def ordering(shape: Shape) -> Case:
    return Case(
        "`argsort`",
        shape,
        "op: argsort",
        [lambda m, x: m.np.argsort(x, kind="stable")],
        [lambda _, x: x.argsort(stable=True)],
    )


def medians(shape: Shape, axis: int = -1) -> Case:
    middle = [(shape[axis] - 1) // 2, shape[axis] // 2]
    spellings: list[Spelling] = [
        lambda _, x: x.median(axis) if x.ndim > 1 else x.median(),
        lambda _, x: x.sort(axis),
    ]
    if len(shape) > 1:
        spellings.append(lambda _, x: x.kthvalue((shape[axis] + 1) // 2, axis))
    return Case(
        "Median" if len(shape) == 1 else "Medians of columns" if axis == 0 else "Medians of rows",
        shape,
        f"op: reduce, fn: median, axis: {axis}",
        [lambda m, x: m.np.sort(x, axis).take(m.np.array(middle), axis).mean(axis)],
        spellings,
        numpy_only=[lambda m, x: m.np.median(x, axis)],
        tolerance=1e-7,
    )


def median_filter(shape: Shape, *window: int) -> Case:
    sizes = [1] * (len(shape) - len(window)) + list(window)
    return Case(
        "`medfilt` " + " × ".join(map(str, window)),
        shape,
        f"op: medfilt, size: {list(window)}",
        [lambda m, x: m.ndimage.median_filter(x, sizes, mode="constant")],
    )


def maximum_filter(shape: Shape, size: int) -> Case:
    return Case(
        f"`maximum_filter` {size}",
        shape,
        f"op: maximum_filter, size: {size}",
        [lambda m, x: m.ndimage.maximum_filter1d(x, size)],
        [lambda torch, x: torch.nn.functional.max_pool1d(x[None], size, 1, size // 2)],
    )


def histogram(shape: Shape, bins: int) -> Case:
    return Case(
        f"`histogram`, {bins} bins",
        shape,
        f"op: histogram, bins: {bins}, range: [-4, 4]",
        [lambda m, x: m.np.histogram(x, bins, (-4, 4))[0]],
        [lambda _, x: x.histc(bins, -4, 4)],
    )


def cases(n: int) -> list[Case]:
    """Each reads about as many bytes as n² values of float32."""
    count = n * n
    return [
        sorting((count,)),
        sorting((count * 3 // 4 + 1,)),
        sorting((count // 2,), "float64"),
        sorting((n, n)),
        sorting((count // 1000, 1000)),
        ordering((count,)),
        medians((n, n)),
        medians((count // 1024, 1024)),
        medians((count // 5001, 5001)),
        medians((count // 101, 101)),
        medians((512, count // 512)),
        medians((n, n), 0),
        medians((count,)),
        median_filter((count,), 15),
        median_filter((500, count // 500), 15),
        median_filter((count,), 5),
        median_filter((count,), 31),
        median_filter((count // 8,), 201),
        median_filter((n, n), 5, 5),
        maximum_filter((count,), 15),
        histogram((count,), 256),
    ]


def library(*modules: str) -> SimpleNamespace:
    np, ndimage = map(importlib.import_module, modules)
    return SimpleNamespace(np=np, ndimage=ndimage)


def gpu_peers(case: Case, x: Array, got: Array) -> Iterator[tuple[float, str]]:
    torch, cupy = cuda_torch(), library("cupy", "cupyx.scipy.ndimage")
    array, tensor = cupy.np.asarray(x), torch.from_numpy(x).cuda()
    checked(case.name, got, case.numpy[0](cupy, array).get(), case.tolerance)
    for spelling in case.numpy:
        yield cuda_ms(partial(spelling, cupy, array)), "CuPy"
    for spelling in case.torch:
        yield cuda_ms(partial(spelling, torch, tensor)), "PyTorch"


def cpu_peers(case: Case, x: Array, got: Array) -> Iterator[tuple[float, str]]:
    scipy = library("numpy", "scipy.ndimage")
    checked(case.name, got, case.numpy[0](scipy, x), case.tolerance)
    for spelling in [*case.numpy, *case.numpy_only]:
        yield wall_ms(partial(spelling, scipy, x), 3), "SciPy" if "filt" in case.work else "NumPy"


def compare(bench: Bench, case: Case, samples: Array, copy_ms: float) -> None:
    x = samples[: math.prod(case.shape)].reshape(case.shape)
    if x.dtype != case.dtype:
        x = normal(case.shape, case.dtype, 0)
    ms, got = run_clweave(bench, [case.stage], [x])
    peer_ms, peer = min((gpu_peers if bench.is_gpu else cpu_peers)(case, x, got))
    bench.record(case.name, peer, peer_ms / ms)
    own = f"{ms:.3f}", f"{ms / copy_ms:.1f}"
    table_row(case.name, *own, peer, f"{peer_ms:.2f}", f"{peer_ms / ms:.2f}")


def main(argv: list[str]) -> int:
    options = parser_for_cases(__doc__).parse_args(argv)
    with open_bench(options.devices) as bench:
        if not announce_peers(bench, "NumPy", "SciPy"):
            return 0
        n = 8192 if bench.is_gpu else 2048
        x = normal((n * n,), "float32", 0)
        copy_ms = time_a_copy(bench, x)
        table_head("Work", "ms", "Copies", "Fastest peer", "ms", "Ratio")
        for case in cases(n):
            if any(part in case.name for part in options.only):
                compare(bench, case, x, copy_ms)
    return 0
