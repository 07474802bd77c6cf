"""Times matmul and its peers on one device, and checks every result that it times."""

import contextlib
import itertools
import json
import math
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

import matmul_peers as peers
import numpy as np
from harness import Array, Bench, open_bench, parser_for_cases, relative_error
from matmul_peers import AbsentError, Timed


@dataclass(frozen=True)
class Case:
    name: str
    a: tuple[int, ...]
    b: tuple[int, ...]
    libraries: tuple[str, ...] = ("cuBLAS",)
    dtype: str = "float32"
    precision: str = "full"
    limits: str = ""

    @property
    def flops(self) -> int:
        columns = self.b[-1] if len(self.b) > 1 else 1
        return math.prod(self.a) * columns * (8 if "complex" in self.dtype else 2)

    def tolerance(self, product: Array) -> float:
        """Four times the error of one running sum over k, or the error of 11-bit values."""
        if self.precision == "tf32" or product.dtype == np.float16:
            return 1e-3
        return float(np.finfo(product.dtype).eps) * math.sqrt(self.a[-1])


def cube(name: str, n: int, libraries: tuple[str, ...] = ("cuBLAS",), **rest: str) -> Case:
    return Case(f"{name} {n}^3", (n, n), (n, n), libraries, **rest)


GPU_CASES = [
    *(cube("float32", n) for n in (4000, 4096, 8192)),
    Case("float32 4001x3001x4999", (4001, 3001), (3001, 4999)),
    cube("complex64", 4096, dtype="complex64"),
    cube("float32", 1024),
    Case("16384^2 x vector", (16384, 16384), (16384,)),
    Case("10000 x 32^3", (10000, 32, 32), (10000, 32, 32)),
    *(cube("float64", n, dtype="float64") for n in (4000, 4096)),
    *(cube("tf32", n, precision="tf32") for n in (4000, 4096)),
    *(cube("float16", n, dtype="float16") for n in (4000, 4096)),
    cube("portable", 4096, ("CLBlast",), limits="ptx=0,local=49152"),
]
CPU_CASES = [cube("float32", 2048, ("OpenBLAS", "CLBlast"))]
DEPTHS = [1, 64, 256, 1024, 4096, 65536]


def normal(shape: tuple[int, ...], dtype: str, seed: int) -> Array:
    if dtype == "float16":
        return normal(shape, "float32", seed).astype(dtype)
    parts = 2 if "complex" in dtype else 1
    real = np.finfo(dtype).dtype
    values: Array = np.random.default_rng(seed).standard_normal(parts * math.prod(shape), real)
    return values.view(dtype).reshape(shape)


def errors(a: Array, b: Array, products: list[Array]) -> list[float]:
    """Relative L2 errors against double precision, which a GPU computes if there is one."""
    try:
        torch = peers.cuda_torch()
    except AbsentError:
        want = a.astype(np.promote_types(a.dtype, np.float64)) @ b
        return [relative_error(p, want) for p in products]
    wide = torch.complex128 if a.dtype.kind == "c" else torch.float64
    x, y, *got = (torch.from_numpy(v).cuda().to(wide) for v in (a, b, *products))
    exact = x @ y
    return [float((p - exact).norm() / exact.norm()) for p in got]


def run_stages(
    bench: Bench, a: Array, b: Array, stages: list[str], repeat: int = 1, limits: str = ""
) -> tuple[float, list[Array]]:
    """The time on the device, and the result of each matmul among the stages."""
    job, outputs = [], []
    for name, array in (("a", a), ("b", b)):
        np.save(bench.folder / f"{name}.npy", array)
        kept = ", dtype: float16" if array.dtype == np.float16 else ""
        job.append(f"op: read, path: {name}.npy, id: {name}{kept}")
    for stage in stages:
        job.append(stage)
        if stage.startswith("op: matmul"):
            outputs.append(f"product{len(job)}.npy")
            job.append(f"op: write, path: {outputs[-1]}")
    command = bench.command(job, "--quiet", "--repeat", str(repeat), "--report", "report.json")
    env = os.environ | ({"CLWEAVE_DEVICE_LIMITS": limits} if limits else {})
    subprocess.run(command, cwd=bench.folder, env=env, check=True)
    report = json.loads((bench.folder / "report.json").read_text())
    return report["device_ms"], [np.load(bench.folder / output) for output in outputs]


def clweave(bench: Bench, case: Case, a: Array, b: Array, repeat: int) -> Timed:
    stage = f"op: matmul, in: [a, b], precision: {case.precision}"
    ms, products = run_stages(bench, a, b, [stage], repeat, case.limits)
    return ms, products[0]


def run_peer(
    library: str, case: Case, a: Array, b: Array, repeat: int, device: str
) -> dict[str, Timed]:
    """Each way to call the library, by name."""
    if library == "CLBlast":
        return {library: peers.clblast(a, b, repeat, device)}
    if library == "OpenBLAS":
        return {library: peers.openblas(a, b, repeat)}
    tf32 = case.precision == "tf32"
    ways = {"PyTorch": peers.cublas(a, b, repeat, tf32)}
    if case.dtype == "float16":
        ways["PyTorch, to float32"] = peers.cublas_to_float32(a, b, repeat)
    with contextlib.suppress(AbsentError):
        ways["CuPy"] = peers.cublas_by_cupy(a, b, repeat, tf32)
    return ways


def compare_speed(bench: Bench, case: Case, repeat: int) -> bool:
    """Prints a line for each way to the product. False if a result is wrong."""
    a, b = normal(case.a, case.dtype, 1), normal(case.b, case.dtype, 2)
    results = {"clweave": clweave(bench, case, a, b, repeat)}
    our_ms = results["clweave"][0]
    for library in case.libraries:
        try:
            ways = run_peer(library, case, a, b, repeat, bench.device["name"])
        except AbsentError as reason:
            print(f"{case.name:24}{library:20}skipped: {reason}")
            continue
        bench.record(f"`matmul`, {case.name}", library, min(t[0] for t in ways.values()) / our_ms)
        bench.peers |= ways.keys() & {"PyTorch", "CuPy"}
        results |= ways
    found = errors(a, b, [product for _, product in results.values()])
    all_right = True
    for (who, (ms, product)), error in zip(results.items(), found, strict=True):
        is_right = error < case.tolerance(product)
        line = f"{case.name:24}{who:20}{ms:9.3f} ms{case.flops / ms / 1e9:9.3f} TFLOP/s"
        line += f"  error {error:.1e}" + ("" if is_right else " WRONG")
        print(line if who == "clweave" else f"{line}  ratio {ms / our_ms:.2f}", flush=True)
        all_right = all_right and is_right
    return all_right


def accuracy_products(bench: Bench, a: Array, b: Array) -> Iterator[tuple[Array, Array, Array]]:
    """For each of DEPTHS: normal, all-positive and wide-range operands, and our product."""
    stages = []
    for k in DEPTHS:
        for kind, expressions in enumerate(
            [("x", "x"), ("abs(x)",) * 2, ("x * 1e30", "x * 1e-30")]
        ):
            ids = [f"{name}{k}_{kind}" for name in "ab"]
            for name, axis, expr, result in zip("ab", (1, 0), expressions, ids, strict=True):
                stages.append(f"op: slice, in: {name}, axis: {axis}, stop: {k}")
                stages.append(f"op: map, expr: {expr}, id: {result}")
            stages.append(f"op: matmul, in: [{', '.join(ids)}]")
    products = iter(run_stages(bench, a, b, stages)[1])
    for k in DEPTHS:
        x, y = np.ascontiguousarray(a[:, :k]), b[:k]
        yield x, y, next(products)
        yield np.abs(x), np.abs(y), next(products)
        yield x * np.float32(1e30), y * np.float32(1e-30), next(products)


def compare_accuracy(bench: Bench, m: int) -> bool:
    """Prints our error and cuBLAS's. False if ours is above both 2e-7 and twice cuBLAS's."""
    peers.cuda_torch()
    depth = max(DEPTHS)
    products = accuracy_products(
        bench, normal((m, depth), "float32", 1), normal((depth, m), "float32", 2)
    )
    good = True
    for k in DEPTHS:
        line = f"{m} x {k} x {m}".ljust(24)
        for a, b, got in itertools.islice(products, 3):
            ours, theirs = errors(a, b, [got, peers.cublas(a, b, 1, False)[1]])
            within = ours <= max(2e-7, 2 * theirs)
            line += f"{ours:10.1e} / {theirs:.1e}{'' if within else ' WRONG'}"
            good = good and within
        print(line, flush=True)
    return good


def main(argv: list[str]) -> int:
    parser = parser_for_cases(__doc__)
    parser.add_argument("--repeat", type=int, default=20)
    parser.add_argument("--accuracy", type=int, metavar="M", help="errors of M x k x M, not times")
    options = parser.parse_args(argv)
    with open_bench(options.devices) as bench:
        if options.accuracy:
            print("clweave / cuBLAS on normal, all-positive and wide-range data")
            try:
                return 0 if compare_accuracy(bench, options.accuracy) else 1
            except AbsentError as reason:
                print(f"skipped: {reason}")
                return 0
        right = [
            compare_speed(bench, case, options.repeat)
            for case in (GPU_CASES if bench.is_gpu else CPU_CASES)
            if any(part in case.name for part in options.only)
        ]
    return 0 if all(right) else 1
