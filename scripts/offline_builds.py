#!/usr/bin/python3
"""Builds the benchmarks' kernels for AMD's or Intel's GPUs, and lists their registers and spills.

No GPU is needed: a CPU device that passes for one plans the kernels, and the vendor's compiler
builds them. It exits with 1 if a kernel does not build, or takes more registers than it should.
scripts/drivers.sh installs the compilers and runs this.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import compare_kernels
from compare_kernels import Job


@dataclass(frozen=True)
class Chip:
    name: str
    limits: str
    units: int
    most_registers: int = 0
    has_float64: bool = True


CHIPS = {
    # Above 256 registers, a SIMD of gfx90a holds only one wave, and nothing hides its waits.
    "amd": [
        Chip("gfx90a", "simd=64,group=256,local=64KiB", 104, most_registers=256),
        Chip("gfx1100", "group=256,local=64KiB", 48),
    ],
    "intel": [Chip("tgllp", "group=512,local=64KiB", 96, has_float64=False)],
}


@dataclass(frozen=True)
class Usage:
    registers: int = 0
    spilled_bytes: int = 0
    error: str = ""


def number_after(label: str, text: str) -> int:
    return max(map(int, re.findall(rf"{label}\D*(\d+)", text)), default=0)


def build_for_amd(compiler: Path, chip: Chip, source: Path) -> Usage:
    command = [
        f"{compiler}/bin/clang",
        *("-x", "cl", "-cl-std=CL1.2", "-O3", "-w", "-cl-fp32-correctly-rounded-divide-sqrt"),
        *("-target", "amdgcn-amd-amdhsa", f"-mcpu={chip.name}"),
        f"--rocm-device-lib-path={next(compiler.rglob('ocml.bc')).parent}",
        *("-S", "-o", "-", str(source)),
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return Usage(error=done.stderr)
    code = done.stdout
    return Usage(number_after(r"\.vgpr_count:", code), number_after("; ScratchSize:", code))


def build_for_intel(compiler: Path, chip: Chip, source: Path) -> Usage:
    libraries = next(compiler.rglob("libocloc.so")).parent
    command = [f"{compiler}/usr/bin/ocloc", "compile", "-device", chip.name, "-file", source.name]
    done = subprocess.run(
        [*command, "--format", "zebin"],
        cwd=source.parent,
        env=os.environ | {"LD_LIBRARY_PATH": str(libraries)},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        return Usage(error=done.stdout + done.stderr)
    binary = next(source.parent.glob(f"{source.stem}_*.bin")).read_text(errors="replace")
    return Usage(
        number_after("grf_count:", binary), number_after(r"type: +scratch[^#]*?size:", binary)
    )


def toolbox_jobs() -> Iterator[Job]:
    rows, systems = (1024, 2**16), (10_000, 32, 32)
    taps = "op: random, shape: {}, id: y"
    design = "op: butter, order: 8, cutoff: 0.1, rate: 2, id: y"
    cases: dict[str, tuple[tuple[int, ...], list[str]]] = {
        "sosfilt": (rows, [design, "op: sosfilt, in: [x, y]"]),
        "resample_poly": (rows, ["op: resample_poly, up: 160, down: 147"]),
        "direct_convolve": (rows, [taps.format(31), "op: convolve, in: [x, y]"]),
        "image_convolve": (rows, [taps.format([9, 9]), "op: convolve, in: [x, y]"]),
        "medfilt": (rows, ["op: medfilt, size: [5, 5]"]),
        "long_sort": (rows, ["op: argsort"]),
        "short_sort": ((2**16, 1024), ["op: sort"]),
        "dct": ((2**16, 1024), ["op: dct"]),
        "solve": (systems, ["op: solve, in: [x, x]"]),
    }
    for name, (shape, stages) in cases.items():
        stages = ["op: read, path: x.npy, id: x", *stages, compare_kernels.WRITE]
        yield compare_kernels.job_of(name, stages, {"x.npy": (shape, "float32")})


def benchmark_jobs() -> Iterator[Job]:
    """Each kind of kernel at the benchmarks' sizes, without their variants under a memory cap."""
    yield from (job for job in compare_kernels.fft_jobs() if not job.flags)
    yield from compare_kernels.fusion_jobs()
    yield from (job for job in compare_kernels.matmul_jobs() if not job.flags)
    yield from compare_kernels.wprime_jobs()
    yield from toolbox_jobs()


def plan_kernels(build: Path, chip: Chip, job: Job, scratch: Path) -> dict[str, str]:
    """Empty for a job in float64 on a chip without it."""
    folder = scratch / f"{chip.name}_{job.name}"
    compare_kernels.write_job(job, folder)
    disguise = {
        "LD_PRELOAD": f"{build}/lib/libdisguise.so",
        "DISGUISE_0": f"units={chip.units} shared=0 float64={int(chip.has_float64)}",
        "CLWEAVE_SELF_CHECK": "0",
    }
    limits = f"kind=gpu,{chip.limits}"
    try:
        return compare_kernels.planned_kernels(build, job, limits, folder, folder / "k", disguise)
    except subprocess.CalledProcessError as error:
        if "has no float64" in error.stderr:
            return {}
        sys.exit(f"{job.name}: {error.stderr}")


def report(options: argparse.Namespace, chip: Chip, jobs: list[Job], scratch: Path) -> int:
    """Prints a line for each distinct kernel, and returns how many of them fail."""
    titles: dict[str, str] = {}
    for job in jobs:
        for name, text in sorted(plan_kernels(options.build, chip, job, scratch).items()):
            titles.setdefault(text, f"{job.name[:48]}/{name.removesuffix('.cl')}")
    sources = [scratch / f"{chip.name}_{k}.cl" for k in range(len(titles))]
    for source, text in zip(sources, titles, strict=True):
        source.write_text(text)
    build = build_for_amd if options.vendor == "amd" else build_for_intel
    print(f"\n{chip.name}\nregisters  spilled bytes  kernel")
    failures = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        usages = pool.map(lambda source: build(options.compiler, chip, source), sources)
        for title, usage in zip(titles.values(), usages, strict=True):
            fault = usage.error or ("too many" if 0 < chip.most_registers < usage.registers else "")
            failures += bool(fault)
            line = f"{usage.registers:9}  {usage.spilled_bytes:13}  {title}  {fault}"
            print(line.rstrip(), flush=True)
    print(f"{len(titles)} kernels, {failures} failed")
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vendor", choices=CHIPS)
    parser.add_argument("compiler", type=lambda path: Path(path).resolve(), help="its folder")
    parser.add_argument("build", type=lambda path: Path(path).resolve(), help="with the tests")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the names of jobs")
    parser.add_argument("--chip", help="one of the vendor's chips")
    options = parser.parse_args()
    jobs = [job for job in benchmark_jobs() if any(part in job.name for part in options.only)]
    chips = [chip for chip in CHIPS[options.vendor] if options.chip in (None, chip.name)]
    if not jobs or not chips:
        parser.error("--only matches no job" if chips else "--chip matches no chip")
    with tempfile.TemporaryDirectory() as scratch:
        failures = sum(report(options, chip, jobs, Path(scratch)) for chip in chips)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
