#!/usr/bin/python3
"""Times the benchmarks' jobs with two builds in turn, and prints the new time over the old.

An uncut job gives its time on the device. A job under --memory gives its time by the wall clock,
from its first chunk to its last. The inputs are noise, and the first device runs the jobs.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from compare_kernels import ROOT, Job, all_jobs, write_zeros


def write_noise(path: Path, shape: tuple[int, ...], dtype: str) -> None:
    """Single-precision noise, which is finite when read as any floating dtype."""
    write_zeros(path, shape, dtype)
    block = (np.random.default_rng(0).random(2**24, np.float32) - np.float32(0.5)).tobytes()
    end = path.stat().st_size
    starts = range(end - int(np.prod(shape)) * np.dtype(dtype).itemsize, end, len(block))
    with path.open("r+b") as file, ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda at: os.pwrite(file.fileno(), block[: end - at], at), starts))


def prepare(job: Job, scratch: Path) -> Path:
    """Makes the job's folder. Jobs share the files of equal inputs."""
    folder = scratch / job.name
    folder.mkdir()
    (folder / "job.yaml").write_text(job.text)
    (folder / "out.npy").symlink_to(os.devnull)
    for name, (shape, dtype) in job.inputs.items():
        data = scratch / f"{dtype}_{'x'.join(map(str, shape))}{Path(name).suffix}"
        if not data.exists():
            write_noise(data, shape, dtype)
        (folder / name).symlink_to(data)
    return folder


def time_ms(build: Path, job: Job, folder: Path) -> float:
    flags = [*job.flags, "--trace", "times.json"]
    if not job.flags:
        flags = ["--repeat", "9", "--report", "times.json"]
    subprocess.run(
        [build / "bin" / "clweave", "run", "job.yaml", "--devices", "0", *flags],
        cwd=folder,
        env=os.environ | {"CLWEAVE_DEVICE_LIMITS": job.limits},
        check=True,
    )
    times = json.loads((folder / "times.json").read_text())
    if not job.flags:
        return float(times["device_ms"])
    spans = [e for e in times["traceEvents"] if e["ph"] == "X" and e["name"] != "open the device"]
    return float(max(e["ts"] + e["dur"] for e in spans) - min(e["ts"] for e in spans)) / 1e3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="a build folder")
    parser.add_argument("new", type=Path, help="another")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the names of jobs")
    parser.add_argument("--skip", nargs="*", default=["largest"], help="likewise")
    parser.add_argument("--rounds", type=int, default=1, help="for uncut jobs; cut ones get 3 more")
    options = parser.parse_args()
    builds = [options.old.resolve(), options.new.resolve()]
    jobs = [
        job
        for job in all_jobs(ROOT / "pipelines")
        if any(part in job.name for part in options.only)
        and not any(part in job.name for part in ["pipeline_", *options.skip])
    ]
    with tempfile.TemporaryDirectory(prefix="clweave-speed-") as scratch:
        folders = [prepare(job, Path(scratch)) for job in jobs]
        with ThreadPoolExecutor(8) as pool:  # Fills the cache of programs.
            list(pool.map(lambda job, folder: time_ms(builds[1], job, folder), jobs, folders))
        print("| Job | Old, ms | New, ms | New over old |\n|---|--:|--:|--:|")
        for job, folder in zip(jobs, folders, strict=True):
            rounds = options.rounds + (3 if job.flags else 0)
            times = [[time_ms(build, job, folder) for build in builds] for _ in range(rounds)]
            old, new = map(statistics.median, zip(*times, strict=True))
            print(f"| {job.name} | {old:.3f} | {new:.3f} | {new / old:.3f} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
