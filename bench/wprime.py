"""Times the wprime plugin beside FLINT, checks every timed result, and prints the ratios."""

import ctypes
import ctypes.util
import json
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from harness import PROGRAM, ROOT, Bench, open_bench, parser_for

PRIME = 1099511627689
LARGEST_PRIME = 2**64 - 59


@dataclass(frozen=True)
class Timing:
    """The whole process, and its span from the first kernel to the last, in seconds."""

    wall: float
    device: float
    result: list[int]

    def expecting(self, result: list[int]) -> "Timing":
        if self.result != result:
            raise SystemExit(f"wrong result: {self.result}, and not {result}")
        return self

    def __str__(self) -> str:
        return f"{self.device:.4f} s on the device, {self.wall:.2f} s in all"


def run_command(bench: Bench, command: list[str]) -> Timing:
    """The pipeline must print one line of integers."""
    report = bench.folder / "report.json"
    start = time.perf_counter()
    printed = subprocess.check_output([*command, "--report", str(report)], text=True)
    wall = time.perf_counter() - start
    device = json.loads(report.read_text())["device_ms"] / 1e3
    return Timing(wall, device, json.loads(printed[printed.index("[") :]))


def run_stage(
    bench: Bench, stage: str, inputs: list[int], port: str = "", repeat: int = 1
) -> Timing:
    names = [f"x{k}" for k in range(len(inputs))]
    lines = [
        *(f"op: constant, values: [{x}], dtype: uint64, id: x{k}" for k, x in enumerate(inputs)),
        f"{stage}, in: [{', '.join(names)}], id: result",
        f"op: print, in: result{port}, label: result",
    ]
    return run_command(bench, bench.command(lines, "--repeat", str(repeat)))


def time_flint(p: int) -> float | None:
    """Seconds for (p - 1)! mod p on one core, or None without FLINT."""
    try:
        flint = ctypes.CDLL(ctypes.util.find_library("flint") or "libflint.so")
    except OSError:
        return None
    function = flint.n_factorial_mod2_preinv
    function.restype = ctypes.c_uint64
    function.argtypes = [ctypes.c_uint64] * 3
    inverse = (2**128 - 1) // (p << (64 - p.bit_length())) - 2**64
    start = time.perf_counter()
    result = function(p - 1, p, inverse)
    seconds = time.perf_counter() - start
    Timing(seconds, 0, [result]).expecting([p - 1])
    return seconds


def time_prime(bench: Bench, p: int, repeat: int = 1) -> Timing:
    return run_stage(bench, "op: wprime", [p], ".residue", repeat).expecting([0])


def warm(measure: Callable[[], Timing]) -> Timing:
    """The first run fills the program cache."""
    measure()
    return measure()


def direct_row(bench: Bench) -> str:
    n = 2**38 if bench.is_gpu else 2**32
    inputs = [n, LARGEST_PRIME]
    want = run_stage(bench, "op: factorial, method: sqrt", inputs).result
    timing = run_stage(bench, "op: factorial, method: direct", inputs, repeat=3).expecting(want)
    return f"direct, {n} factors, 64-bit modulus: {n / timing.device / 1e9:.1f} G products/s"


def quotient_row(bench: Bench) -> str:
    p = 17475368544847
    timing = warm(lambda: run_stage(bench, "op: wilson_quotient", [p]).expecting([154]))
    return f"the quotient of {p}: {timing}"


def search_row(bench: Bench) -> str:
    end = 10**7 if bench.is_gpu else 10**5
    job = ROOT / "pipelines" / "wilson_search.yaml"
    command = [str(PROGRAM), "run", str(job), "--devices", str(bench.device["index"])]
    timing = run_command(bench, [*command, "--set", f"to={end}"]).expecting([5, 13, 563])
    return f"the search to {end}: {timing}"


def largest_row(bench: Bench) -> str:
    return f"p = {LARGEST_PRIME}: {time_prime(bench, LARGEST_PRIME)}"


def prime_rows(timings: dict[str, Timing], flint: Future[float | None]) -> None:
    seconds = flint.result()
    print(f"p = {PRIME}, FLINT:", f"{seconds:.1f} s" if seconds else "not installed")
    for name, timing in timings.items():
        ratio = f"; {seconds / timing.device:.0f} x FLINT" if seconds else ""
        print(f"p = {PRIME}, {name}: median of 5 {timing.device:.4f} s{ratio}")


def main(argv: list[str]) -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out the largest prime")
    options = parser.parse_args(argv)
    with open_bench(options.devices) as bench, ThreadPoolExecutor(1) as pool:
        rows, benches = [direct_row, quotient_row, search_row], [bench]
        if bench.is_gpu:
            rows += [] if options.quick else [largest_row]
            with suppress(SystemExit):  # there is no CPU device
                benches.append(Bench(bench.folder, "cpu"))
        timings = {each.device["name"]: time_prime(each, PRIME, repeat=5) for each in benches}
        flint = pool.submit(time_flint, PRIME)
        # FLINT runs beside a GPU, but must not share its core with a CPU device.
        if not bench.is_gpu:
            flint.result()
        for row in rows:
            print(row(bench), flush=True)
        prime_rows(timings, flint)
        if flint.result():
            bench.peers.add("FLINT")
    return 0
