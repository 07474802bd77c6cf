"""Times the wprime plugin beside FLINT, checks every timed result, and prints the ratios."""

import argparse
import ctypes
import ctypes.util
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CLWEAVE = Path(os.environ.get("CLWEAVE_BUILD_DIR", ROOT / "build")).resolve() / "bin" / "clweave"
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
            raise ValueError(f"wrong result: {self.result}, and not {result}")
        return self

    def __str__(self) -> str:
        return f"{self.device:.4f} s on the device, {self.wall:.2f} s in all"


def run_file(job: Path, devices: str, *flags: str) -> Timing:
    """The pipeline must print one line of integers."""
    with tempfile.NamedTemporaryFile() as report:
        command = [str(CLWEAVE), "run", str(job), "--devices", devices, "--report", report.name]
        start = time.perf_counter()
        done = subprocess.run([*command, *flags], stdout=subprocess.PIPE, text=True, check=True)
        wall = time.perf_counter() - start
        device = json.loads(Path(report.name).read_text())["device_ms"] / 1e3
    return Timing(wall, device, json.loads(done.stdout[done.stdout.index("[") :]))


def run_stage(
    stage: str, inputs: list[int], devices: str, port: str = "", repeat: int = 1
) -> Timing:
    names = [f"x{k}" for k in range(len(inputs))]
    lines = [
        *(f"op: constant, values: [{x}], dtype: uint64, id: x{k}" for k, x in enumerate(inputs)),
        f"{stage}, in: [{', '.join(names)}], id: result",
        f"op: print, in: result{port}, label: result",
    ]
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder) / "job.yaml"
        job.write_text("stages:\n" + "".join(f"  - {{{line}}}\n" for line in lines))
        return run_file(job, devices, "--repeat", str(repeat))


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


def time_prime(p: int, devices: str, repeat: int = 1) -> Timing:
    return run_stage("op: wprime", [p], devices, ".residue", repeat).expecting([0])


def warm(measure: Callable[[], Timing]) -> Timing:
    """The first run fills the program cache."""
    measure()
    return measure()


def direct_row(devices: str) -> str:
    n = 2**32 if devices == "cpu" else 2**38
    inputs = [n, LARGEST_PRIME]
    want = run_stage("op: factorial, method: sqrt", inputs, devices).result
    timing = run_stage("op: factorial, method: direct", inputs, devices, repeat=3).expecting(want)
    return f"direct, {n} factors, 64-bit modulus: {n / timing.device / 1e9:.1f} G products/s"


def quotient_row(devices: str) -> str:
    p = 17475368544847
    timing = warm(lambda: run_stage("op: wilson_quotient", [p], devices).expecting([154]))
    return f"the quotient of {p}: {timing}"


def search_row(devices: str) -> str:
    end = 10**5 if devices == "cpu" else 10**7
    job = ROOT / "pipelines" / "wilson_search.yaml"
    timing = run_file(job, devices, "--set", f"to={end}").expecting([5, 13, 563])
    return f"the search to {end}: {timing}"


def largest_row(devices: str) -> str:
    return f"p = {LARGEST_PRIME}: {time_prime(LARGEST_PRIME, devices)}"


def prime_rows(timings: dict[str, Timing], flint: Future[float | None]) -> None:
    seconds = flint.result()
    print(f"p = {PRIME}, FLINT:", f"{seconds:.1f} s" if seconds else "not installed")
    for devices, timing in timings.items():
        ratio = f"; {seconds / timing.device:.0f} x FLINT" if seconds else ""
        print(f"p = {PRIME}, {devices}: median of 5 {timing.device:.4f} s{ratio}")


def device_kinds() -> list[str]:
    listing = subprocess.run([CLWEAVE, "devices", "--json"], capture_output=True, check=True)
    names = {device["type"]: device["name"] for device in reversed(json.loads(listing.stdout))}
    for kind, name in names.items():
        print(f"{kind}: {name}")
    return [kind for kind in ("gpu", "cpu") if kind in names]


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out the largest prime")
    arguments = parser.parse_args(argv)
    try:
        kinds = device_kinds()
        rows = [direct_row, quotient_row, search_row]
        if kinds[0] == "gpu" and not arguments.quick:
            rows.append(largest_row)
        timings = {kind: time_prime(PRIME, kind, repeat=5) for kind in kinds}
        with ThreadPoolExecutor(1) as pool:
            flint = pool.submit(time_flint, PRIME)
            # FLINT runs beside a GPU, but must not share its core with a CPU device.
            if kinds[0] == "cpu":
                flint.result()
            for row in rows:
                print(f"{kinds[0]}: {row(kinds[0])}", flush=True)
            prime_rows(timings, flint)
    except (ValueError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
