#!/usr/bin/python3
"""Lists the generated kernels that differ between two builds, and exits with 1 if any do.

It saves `clweave plan --kernels` for the shipped pipelines and the benchmarks' jobs, as the first
device plans them and as a small GPU would. Nothing is compiled or run, and the inputs are sparse.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import wave
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "bench"))

import chunks  # noqa: E402
import fft  # noqa: E402
import fusion  # noqa: E402
import matmul  # noqa: E402
import wprime  # noqa: E402
from fft_peers import Case  # noqa: E402

DEVICE_LIMITS = {"native": "", "gpu": "kind=gpu,group=256,local=49152,shared=0"}
GIB = 2**30
WRITE = "op: write, path: out.npy"

# For each file's name, the shape and the dtype of the zeros in it.
Inputs = dict[str, tuple[tuple[int, ...], str]]

PIPELINE_INPUTS: Inputs = {
    "recording.wav": ((2**22,), "int16"),
    "stereo.wav": ((2, 2**16), "int16"),
    "iq.npy": ((2**21,), "complex64"),
    "image.npy": ((1500, 2000), "float32"),
    "psf.npy": ((9, 9), "float32"),
    "field.npy": ((64, 2048), "complex64"),
    "a.npy": ((1000, 1000), "float32"),
    "b.npy": ((1000,), "float32"),
}


@dataclass(frozen=True)
class Job:
    name: str
    text: str
    inputs: Inputs = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    limits: str = ""

    def under(self, memory: str) -> "Job":
        return replace(self, name=f"{self.name}_in_{memory}", flags=("--memory", memory))


def job_of(name: str, stages: Sequence[str], inputs: Inputs, limits: str = "") -> Job:
    text = "stages:\n" + "".join(f"  - {{{stage}}}\n" for stage in stages)
    return Job(name.replace(" ", "_"), text, inputs, limits=limits)


def raw_file(name: str, size: int) -> Inputs:
    return {name: ((size,), "uint8")}


def pipeline_jobs(folder: Path) -> Iterator[Job]:
    for path in sorted(folder.glob("*.yaml")):
        text = path.read_text()
        inputs = {name: zeros for name, zeros in PIPELINE_INPUTS.items() if name in text}
        job = Job(f"pipeline_{path.stem}", text, inputs)
        yield job
        if inputs:
            yield job.under("4MiB")


def fft_job(cases: list[Case], size: int) -> Job:
    stages, _ = fft.job_for(cases, np.empty(size, np.uint8).view(cases[0].precision))
    name = f"fft_{'_'.join(map(str, cases))}_of_{size >> 20}MiB"
    return job_of(name, stages, raw_file("input.raw", size))


def fft_jobs() -> Iterator[Job]:
    for precision in ("float32", "float64"):
        parsed = map(fft.parse_case, fft.GPU_CASES + fft.NEIGHBOURS)
        cases = [case for case in parsed if case.precision == precision]
        for first in range(0, len(cases), fft.CASES_IN_A_JOB):
            yield fft_job(cases[first : first + fft.CASES_IN_A_JOB], GIB)
    yield fft_job([fft.parse_case(text) for text in fft.CPU_CASES], 2**26)
    for text in ("2^10", "2^24", "100003", "4096x4096", "2^24:float32"):
        yield fft_job([fft.parse_case(text)], GIB // 2).under("64MiB")


def fusion_jobs() -> Iterator[Job]:
    data = raw_file("input.raw", GIB)
    for n in fusion.FILTER_SIZES:
        inputs = data | {"h.npy": ((n,), "complex64")}
        yield job_of(f"filter_{n}", [*fusion.filter_stages(n), WRITE], inputs)
    for n in fusion.SPECTRUM_SIZES:
        yield job_of(f"spectrum_{n}", [*fusion.spectrum_stages(n), WRITE], data)
    yield job_of("maps_and_sum", [*fusion.MAPS_AND_SUM, WRITE], data)
    yield job_of("welch", [*fusion.WELCH, WRITE], {"signal.npy": ((2**26,), "float32")})
    rows = raw_file("rows.raw", GIB // 4)
    yield job_of("round_trip", [*fusion.round_trip_stages(1024), WRITE], rows)


def matmul_jobs() -> Iterator[Job]:
    reads = [f"op: read, path: {name}.npy, id: {name}" for name in "ab"]
    for case in matmul.GPU_CASES + matmul.CPU_CASES:
        stages = [*reads, f"op: matmul, in: [a, b], precision: {case.precision}", WRITE]
        inputs = {"a.npy": (case.a, case.dtype), "b.npy": (case.b, case.dtype)}
        job = job_of(f"matmul_{case.name}", stages, inputs, case.limits)
        yield job
        if case.name == "float32 4096^3":
            yield job.under("64MiB")


def wprime_jobs() -> Iterator[Job]:
    for name, stage, values in [
        ("prime", "wprime", [wprime.PRIME]),
        ("largest", "wprime", [wprime.LARGEST_PRIME]),
        ("direct", "factorial, method: direct", [2**32, wprime.LARGEST_PRIME]),
        ("sqrt", "factorial, method: sqrt", [2**32, wprime.LARGEST_PRIME]),
        ("quotient", "wilson_quotient", [17475368544847]),
    ]:
        ids = [f"x{k}" for k in range(len(values))]
        stages = [
            f"op: constant, values: [{x}], dtype: uint64, id: x{k}" for k, x in enumerate(values)
        ]
        stages += [f"op: {stage}, in: [{', '.join(ids)}]", WRITE]
        yield job_of(f"wprime_{name}", stages, {})


def all_jobs(pipelines: Path) -> Iterator[Job]:
    yield from pipeline_jobs(pipelines)
    yield from fft_jobs()
    for job in fusion_jobs():
        yield from (job, job.under("64MiB"))
    yield job_of("stream", chunks.SPECTRUM, raw_file("signal.raw", 16 * GIB)).under("1GiB")
    yield from matmul_jobs()
    yield from wprime_jobs()


def write_zeros(path: Path, shape: tuple[int, ...], dtype: str) -> None:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if path.suffix == ".wav":
        with wave.open(str(path), "wb") as audio:
            audio.setparams((math.prod(shape[:-1]), 2, 48000, 0, "NONE", ""))
            audio.writeframes(bytes(size))
        return
    with path.open("wb") as file:
        if path.suffix == ".npy":
            header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)  # type: ignore[no-untyped-call, unused-ignore]
        file.truncate(file.tell() + size)


def write_job(job: Job, folder: Path) -> None:
    folder.mkdir()
    (folder / "job.yaml").write_text(job.text)
    for name, (shape, dtype) in job.inputs.items():
        write_zeros(folder / name, shape, dtype)


def planned_kernels(
    build: Path, job: Job, limits: str, folder: Path, to: Path, more: dict[str, str] | None = None
) -> dict[str, str]:
    """The text of each kernel by its file's name. Raises CalledProcessError if `plan` fails."""
    env = os.environ | {
        "CLWEAVE_DEVICE_LIMITS": ",".join(filter(None, [limits, job.limits])),
        "CLWEAVE_CACHE_DIR": str(folder.parent / "cache"),  # Hides the user's tunings.
        **(more or {}),
    }
    command = [str(build / "bin" / "clweave"), "plan", "job.yaml", "--kernels", str(to), *job.flags]
    subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True, text=True)
    return {path.name: path.read_text() for path in to.glob("*.cl")}


def compare(job: Job, builds: dict[str, Path], scratch: Path, saved: Path) -> tuple[int, list[str]]:
    """How many kernels the old build has for the job, and a line for each difference."""
    folder = scratch / job.name
    write_job(job, folder)
    count, lines = 0, []
    for device, limits in DEVICE_LIMITS.items():
        place = f"{device}/{job.name}"
        try:
            old, new = (
                planned_kernels(build, job, limits, folder, saved / side / place)
                for side, build in builds.items()
            )
        except subprocess.CalledProcessError as error:
            lines.append(f"{place}: {error.cmd[0]} failed: {error.stderr.strip()}")
            continue
        count += len(old)
        for name in sorted(old.keys() | new.keys()):
            if old.get(name) != new.get(name):
                how = "only new" if name not in old else "differs" if name in new else "only old"
                lines.append(f"{place}/{name}: {how}")
    return count, lines


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, metavar="OLD_BUILD")
    parser.add_argument("new", type=Path, metavar="NEW_BUILD")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the names of jobs")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder for the kernels")
    parser.add_argument(
        "--pipelines",
        type=Path,
        default=ROOT / "pipelines",
        metavar="DIR",
        help="in place of the shipped ones, if the old build cannot read those",
    )
    options = parser.parse_args()
    builds = {"old": options.old.resolve(), "new": options.new.resolve()}
    for build in builds.values():
        if not (build / "bin" / "clweave").exists():
            parser.error(f"{build} has no bin/clweave")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists; name a new folder")
    jobs = [job for job in all_jobs(options.pipelines) if any(p in job.name for p in options.only)]
    if not jobs:
        parser.error("--only matches no job")

    kernels = differences = 0
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        saved = (options.keep or Path(scratch) / "kernels").resolve()
        for count, lines in pool.map(lambda job: compare(job, builds, Path(scratch), saved), jobs):
            kernels += count
            differences += len(lines)
            print("".join(f"{line}\n" for line in lines), end="", flush=True)
    print(f"{len(jobs)} jobs, {kernels} kernels, {differences} differences")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
