"""What the benchmarks share: running clweave, timing a peer, and checking a result."""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import ratios
from versions import version_of

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CLWEAVE_BUILD_DIR", ROOT / "build")).resolve()
PROGRAM = BUILD / "bin" / "clweave"

Array = npt.NDArray[Any]


class Bench:
    """One device, and a scratch folder in which its jobs run."""

    def __init__(self, folder: Path, devices: str) -> None:
        self.folder = folder
        listed = json.loads(subprocess.check_output([PROGRAM, "devices", "--json"]))
        matching = [d for d in listed if devices in ("", d["type"], str(d["index"]))]
        if not matching:
            raise SystemExit(f"There is no device '{devices}'; see `clweave devices`")
        self.device = matching[0]
        self.is_gpu = self.device["type"] == "gpu"
        self.peers: set[str] = set()

    def record(self, work: str, peer: str, ratio: float) -> None:
        """Notes the peer's time over clweave's, in the file that CLWEAVE_BENCH_RATIOS names.

        `peer` is a name in versions.py. Its version is printed when the suite ends.
        """
        self.peers.add(peer)
        if path := os.environ.get("CLWEAVE_BENCH_RATIOS"):
            entry = ratios.Ratio(work, peer, version_of(peer), self.device["name"], round(ratio, 3))
            ratios.append(Path(path), entry)

    def command(self, stages: Sequence[str], *flags: str) -> list[str]:
        """Writes the job, where a stage is the inside of a YAML mapping, and gives its command."""
        job = self.folder / "job.yaml"
        job.write_text("stages:\n" + "".join(f"  - {{{stage}}}\n" for stage in stages))
        return [str(PROGRAM), "run", str(job), "--devices", str(self.device["index"]), *flags]

    def report(self, stages: Sequence[str], *flags: str) -> Any:
        """Runs the job's kernels nine times, and returns its --report."""
        command = self.command(stages, "--repeat", "9", "--report", "report.json", *flags)
        subprocess.run(command, cwd=self.folder, env=os.environ, check=True)
        report = json.loads((self.folder / "report.json").read_text())
        if report["devices"][0]["name"] != self.device["name"]:
            raise SystemExit(f"The job ran on {report['devices'][0]['name']}")
        return report

    def command_ms(self, command: Sequence[str], env: dict[str, str] | None = None) -> float:
        """The median time of a whole command, after one run that warms the caches."""
        return wall_ms(
            lambda: subprocess.run(
                command,
                cwd=self.folder,
                env=os.environ | (env or {}),
                check=True,
                stdout=subprocess.DEVNULL,
            )
        )


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--devices", default="", help="gpu, cpu or a number (default: the first)")
    return parser


def parser_for_cases(description: str | None) -> argparse.ArgumentParser:
    parser = parser_for(description)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the names of cases")
    return parser


@contextmanager
def open_bench(devices: str) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="clweave-bench-") as folder:
        bench = Bench(Path(folder), devices)
        print(f"Device: {bench.device['name']}, {bench.device['compute_units']} compute units\n")
        yield bench
        if bench.peers:
            print("\nPeers:", ", ".join(f"{p} {version_of(p)}" for p in sorted(bench.peers)))


def has_module() -> bool:
    """Whether the Python module is built. If not, this says that the suite is skipped."""
    if (BUILD / f"python/clweave/_core{sysconfig.get_config_var('EXT_SUFFIX')}").exists():
        return True
    print("Skipped: the module is not built for this Python; scripts/bench.sh builds it.")
    return False


def import_module() -> Any:
    sys.path.insert(0, str(BUILD / "python"))
    return importlib.import_module("clweave")


def wall_ms(work: Callable[[], object], rounds: int = 5) -> float:
    work()
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


def cuda_ms(work: Callable[[], object]) -> float:
    """The median time on the GPU, by events, with the launches queued back to back."""
    import cupy

    for _ in range(3):
        work()
    events = [cupy.cuda.Event() for _ in range(10)]
    for event in events:
        work()
        event.record()
    events[-1].synchronize()
    pairs = zip(events, events[1:], strict=False)
    return float(statistics.median(cupy.cuda.get_elapsed_time(a, b) for a, b in pairs))


def noise(count: int, dtype: str) -> Array:
    """Seeded values in [-0.5, 0.5)."""
    values: Array = np.random.default_rng(0).random(count, np.dtype(dtype))
    values -= 0.5
    return values


def relative_error(got: Array, want: Array) -> float:
    return float(np.linalg.norm(np.ravel(got - want)) / np.linalg.norm(np.ravel(want)))


def checked(what: str, got: Array, want: Array, tolerance: float) -> float:
    """The relative error. A wrong result ends the benchmark."""
    error = relative_error(got, want)
    if got.shape != want.shape or not error <= tolerance:
        raise SystemExit(f"{what} is wrong: its relative error is {error:.2g}")
    return error


def table_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table_head(*titles: str) -> None:
    table_row(*titles)
    print("|---" * len(titles) + "|")
