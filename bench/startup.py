"""What a job costs before its first kernel: a warm start, and a cold plan."""

import json
import os
import subprocess

from harness import BUILD, PROGRAM, ROOT, Bench, open_bench, parser_for, table_head, table_row


def cold_plan_ms(bench: Bench, shape: list[int]) -> float:
    """Planning and building a transform of data in a file, with every cache empty."""
    with open(bench.folder / "zeros.raw", "wb") as file:
        file.truncate(8 * shape[0] * shape[1])
    stages = [
        f"op: read, path: zeros.raw, dtype: complex64, shape: {shape}",
        "op: fft",
        "op: print",
    ]
    cache = str(bench.folder / f"cache{shape[1]}")
    env = os.environ | {
        "CLWEAVE_CACHE_DIR": cache,
        "POCL_CACHE_DIR": cache,
        "CUDA_CACHE_DISABLE": "1",
    }
    command = bench.command(stages, "--trace", "trace.json")
    subprocess.run(command, cwd=bench.folder, env=env, check=True, stdout=subprocess.DEVNULL)
    events = json.loads((bench.folder / "trace.json").read_text())["traceEvents"]
    return float(sum(event["dur"] for event in events if event["name"] == "plan and build")) / 1e3


def main(argv: list[str]) -> int:
    with open_bench(parser_for(__doc__).parse_args(argv).devices) as bench:
        job = [str(PROGRAM), "run", str(ROOT / "pipelines" / "spectrum.yaml")]
        ours = bench.command_ms([*job, "--devices", str(bench.device["index"])])
        bare = bench.command_ms(
            [str(BUILD / "lib" / "bench" / "context_only"), bench.device["name"]]
        )
        table_head("Work", "ms")
        table_row("a program that only creates a context", f"{bare:.0f}")
        table_row("pipelines/spectrum.yaml, warm, beyond that", f"{ours - bare:.0f}")
        for shape in ([8, 1024], [8, 1009], [8, 16384], [16, 2**20], [8, 100003]):
            table_row(f"cold plan of fft, n = {shape[1]}", f"{cold_plan_ms(bench, shape):.0f}")
    return 0
