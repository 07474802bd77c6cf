"""Pieces stay on the ranks that made them, and each rank writes its own."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from chunks import (
    cpu_devices,
    cut_into,
    faults,
    long_test,
    needs_mpi,
    on_rank,
    ranks,
    same_bits,
    shares,
)
from compare import random_array, relative_error
from random_graphs import random_graph

PLANE = ["op: fft, axes: [0, 1]"]
SPLIT_STEP = {
    "op": "repeat",
    "in": {"u": "x"},
    "times": 6,
    "stages": [
        {"op": "fft", "in": "u", "axes": [0, 1, 2]},
        {"op": "map", "expr": "x * exp(0.1j * (i0 + i2))"},
        {"op": "ifft", "axes": [0, 1, 2], "id": "v"},
    ],
    "next": {"u": "v"},
}


@pytest.fixture
def flags(clweave):
    needs_mpi(clweave)
    return cpu_devices(clweave, 1)


def crossed(clweave):
    """All the bytes that ranks sent."""
    return sum(rank["bytes_sent"] for rank in clweave.report["ranks"])


def run_warm(clweave, stages, flags, count, **inputs):
    """Checks the bits against one process, which also builds the kernels that the ranks need."""
    alone = clweave.run(stages, flags=flags, **inputs)
    assert clweave.report["ranks"] == [{"rank": 0, "bytes_sent": 0, "bytes_received": 0}]
    got = clweave.run(stages, flags=flags, prefix=ranks(count), **inputs)
    assert [rank["rank"] for rank in clweave.report["ranks"]] == list(range(count))
    assert same_bits(got, alone)
    return got


def test_a_batch_goes_from_file_to_file_without_crossing(clweave, flags):
    x = random_array((2**15, 256), "complex64")
    got = run_warm(clweave, ["op: fft"], flags, 3, x=x)
    assert relative_error(got, np.fft.fft(x.astype(complex))) < 1e-6
    assert sum(shares(clweave)[1:]) > 0
    assert crossed(clweave) < x.nbytes / 100


def test_a_plane_crosses_at_most_twice_and_the_trace_shows_it(clweave, flags):
    cut_into(clweave, 16)
    x = random_array((1024, 512), "complex64")
    got = run_warm(clweave, PLANE, [*flags, "--trace", "trace.json"], 3, x=x)
    assert relative_error(got, np.fft.fft2(x.astype(complex))) < 1e-6
    assert x.nbytes / 8 < crossed(clweave) < 2 * x.nbytes
    events = json.loads((clweave.folder / "trace.json").read_text())["traceEvents"]
    assert any(re.fullmatch(r"fetch .* from rank [12]", event["name"]) for event in events)


def test_one_long_transform_is_spread_where_no_device_holds_it(clweave, flags):
    x = random_array(2**21, "complex64")
    got = run_warm(clweave, ["op: fft"], [*flags, "--memory", "8MiB"], 3, x=x)
    assert relative_error(got, np.fft.fft(x.astype(complex))) < 1e-6
    assert crossed(clweave) < 2 * x.nbytes


def test_a_loop_keeps_its_arrays_spread_and_exchanges_twice_a_step(clweave, flags):
    x = random_array((64, 64, 64), "complex64")
    got = run_warm(clweave, [SPLIT_STEP], [*flags, "--memory", "2MiB"], 2, x=x)
    i0, _, i2 = np.indices(x.shape, sparse=True)
    want = np.fft.ifftn(np.fft.fftn(x.astype(complex)) * np.exp(0.6j * (i0 + i2)))
    assert relative_error(got, want) < 1e-5
    # Half of the array crosses in an even exchange, and all of it at the worst.
    assert crossed(clweave) < 2 * SPLIT_STEP["times"] * x.nbytes
    assert shares(clweave)[1] > 0


def test_plan_gives_the_traffic_of_an_even_exchange(clweave, flags):
    """This body would fit one device, and is large enough to gain from two."""
    source = "op: random, shape: [256, 256, 256], dtype: complex64, id: x"
    job = clweave.pipeline([source, SPLIT_STEP, "op: reduce", "op: print"])
    table = clweave("plan", job, "--ranks", 2, *flags).stdout.split("Traffic between 2 ranks")[1]
    # In each of 12 exchanges, a rank sends half of its half of 128 MiB.
    sizes = [float(size) for size in re.findall(r"([\d.]+) MiB", table)[:4]]
    assert sizes == pytest.approx([12 * 32] * 4, rel=0.01)
    assert "from 1 to 1024" in clweave("plan", job, "--ranks", 0, status=2).stderr


def test_a_rank_fetches_each_block_of_a_products_operands_once(clweave, flags):
    cut_into(clweave, 64)
    a = random_array((512, 512))
    stages = ["op: cumsum, axis: 0", "op: cumsum, id: b", "op: matmul, in: [b, b]"]
    got = run_warm(clweave, stages, flags, 2, a=a)
    b = a.astype(float).cumsum(0).cumsum(1)
    assert relative_error(got, b @ b) < 1e-5
    assert crossed(clweave) < 6 * a.nbytes


def test_chunks_go_to_another_rank_in_batches(clweave, flags):
    cut_into(clweave, 4096)
    stages = ["op: generate, shape: 1048576, dtype: int32, expr: i"]
    slowed = on_rank(0, faults(clweave, kind="slow", ms=5), 2)
    assert np.array_equal(clweave.run(stages, flags=flags, prefix=slowed), np.arange(2**20))
    # An order for one chunk has hundreds of bytes, and each further chunk adds a few tens.
    assert clweave.report["ranks"][1]["bytes_received"] < 100 * shares(clweave)[1]


@pytest.mark.parametrize("hidden", ["the first rank's descriptors", "the folder too"])
def test_ranks_that_see_less_of_the_draft_still_fill_it(clweave, flags, hidden):
    """A rank with its own table of processes stands for one on another host."""
    apart = ["unshare", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*apart, "true"], check=False).returncode != 0:
        pytest.skip("this user may not make namespaces")
    cut_into(clweave, 64)
    (clweave.folder / "out").mkdir()
    (clweave.folder / "hide.sh").write_text('mount -t tmpfs none out && exec "$@"')
    apart += ["sh", "hide.sh"] if "folder" in hidden else []
    clweave.env |= {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
    x = random_array(2**20)
    job = clweave.pipeline(["op: map, expr: -x", "op: write, path: out/y.raw"], x=x)
    prefix = [*faults(clweave, kind="slow", ms=20), *on_rank(1, apart, 2)]
    clweave("run", job, *flags, "--report", "report.json", prefix=prefix)
    clweave.report = json.loads((clweave.folder / "report.json").read_text())
    assert os.listdir(clweave.folder / "out") == ["y.raw"]
    assert np.array_equal(np.fromfile(clweave.folder / "out/y.raw", x.dtype), -x)
    assert (crossed(clweave) > x.nbytes / 16) == ("folder" in hidden)


def test_a_failed_job_leaves_the_old_output_and_no_draft(clweave, flags):
    cut_into(clweave, 16)
    (clweave.folder / "y.npy").write_text("old")
    at = np.arange(2**16)
    at[-1] = 2**20
    job = clweave.pipeline(["op: take, in: [x, at]", "op: write, path: y.npy"], x=at, at=at)
    assert "out of range" in clweave("run", job, *flags, prefix=ranks(3), status=1).stderr
    assert (clweave.folder / "y.npy").read_text() == "old"
    assert not list(clweave.folder.glob(".clweave*"))


@pytest.mark.parametrize("rank", [0, 1])
def test_the_job_starts_again_without_a_device_that_lost_its_pieces(clweave, flags, rank):
    cut_into(clweave, 8)
    x = random_array((256, 256), "complex64")
    alone = clweave.run(PLANE, flags=flags, x=x)
    prefix = on_rank(rank, faults(clweave, kind="lose", after=1), 3)
    assert same_bits(clweave.run(PLANE, flags=flags, prefix=prefix, x=x), alone)
    assert "is dropped" in clweave.stderr
    assert ("of rank 1" in clweave.stderr) == (rank == 1)


@pytest.mark.parametrize("change", [0, 1])
def test_a_copy_of_the_input_must_have_the_same_data(clweave, flags, change):
    cut_into(clweave, 64)
    x = np.arange(2**16)
    job = clweave.pipeline(["op: map, expr: -x", "op: write, path: y.npy"], x=x)
    (clweave.folder / "other").mkdir()
    np.save(clweave.folder / "other/in_x.npy", x + change * (x == 777))
    prefix = [*faults(clweave, kind="slow", ms=20), *on_rank(1, ["env", "-C", "other"], 2)]
    done = clweave("run", job, *flags, prefix=prefix, status=2 * change)
    if change:
        assert "stage 1 (read): rank 1 sees other data" in done.stderr
    else:
        assert np.array_equal(np.load(clweave.folder / "y.npy"), -x)


def test_another_build_or_plugin_is_named_with_its_rank(clweave, flags):
    cut_into(clweave, 64)
    other = clweave.folder / "other"
    shutil.copytree(clweave.build / "lib/clweave", other / "lib/clweave")
    (other / "bin").mkdir()
    program = shutil.copy(clweave.program, other / "bin")
    (clweave.folder / "swap.sh").write_text(f'shift; exec {program} "$@"')
    job = clweave.pipeline(["op: map, expr: -x", "op: write, path: y.npy"], x=np.arange(2**16))
    prefix = [*faults(clweave, kind="slow", ms=20), *on_rank(1, ["sh", "swap.sh"], 2)]
    for file, words in [
        (other / "lib/clweave/array.so", "'array' differs from that of rank 0"),
        (program, "rank 1 runs another build"),
    ]:
        with open(file, "ab") as changed:
            changed.write(b"\0")
        message = clweave("run", job, *flags, prefix=prefix, status=1).stderr
        assert words in message and "rank 1" in message


@pytest.mark.parametrize("seed", [7, *(pytest.param(k, marks=long_test) for k in range(30, 230))])
def test_random_graphs_on_random_ranks_match_numpy(clweave, flags, seed):
    rng = np.random.default_rng(seed)
    graph, outputs = random_graph(seed, ["array", "fft", "matmul", "signal"])
    flags = cpu_devices(clweave, rng.integers(1, 5))
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = rng.choice(["", "shared=0"])
    cut_into(clweave, rng.integers(2, 12))
    flags += ["--memory", 2 ** rng.integers(20, 26)]
    ids, prefix = [x.id for x in outputs], ranks(rng.integers(2, 5))
    results = clweave.run(graph.stages, ids, flags, prefix, **graph.inputs)
    assert "warning: device" not in clweave.stderr
    for want, got in zip(outputs, results, strict=True):
        want.assert_matches(got)
