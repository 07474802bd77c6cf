"""A stream's results are those of a file, and do not depend on how the bytes arrive."""

import os

import numpy as np
import pytest
from chunks import THREE, cpu_devices, long_test, needs_mpi, same_bits, signal
from compare import random_array, relative_error
from live import RandomStream, Running, frames, overlapped, pipe_of, run_in_pieces


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(k, marks=long_test) for k in range(2, 64))])
def test_random_jobs_give_the_files_values_in_any_pieces(clweave, seed):
    x = signal(3000 + 997 * seed)
    job = RandomStream(seed, x)
    (one,) = run_in_pieces(clweave, job.stages, x, [job.last], seed)
    (other,) = run_in_pieces(clweave, job.stages, x, [job.last], seed + 1000)
    assert same_bits(one, other)
    assert one.shape == job.value.shape
    assert relative_error(one, job.value) < 1e-5
    assert relative_error(one, clweave.run(job.stages, x=x)) < 1e-5


@pytest.mark.parametrize("dtype", ["float32", "int16", pytest.param("complex128", marks=long_test)])
def test_running_sums_go_on_from_block_to_block(clweave, dtype):
    x = random_array((5000, 3), dtype)
    stages = ["op: cumsum, axis: 0, id: y"]
    (one,), (other,) = (run_in_pieces(clweave, stages, x, ["y"], seed) for seed in (1, 2))
    assert same_bits(one, other)
    assert one.dtype == x.cumsum(0).dtype
    assert relative_error(one, x.astype(complex).cumsum(0)) < (
        1e-6 if dtype == "float32" else 1e-14
    )


def test_a_long_running_sum_keeps_its_small_terms(clweave):
    x = np.full(2**22, 0.1, np.float32)
    x[0] = 1e9
    (y,) = run_in_pieces(clweave, ["op: cumsum, id: y"], x, ["y"])
    assert np.abs(y / x.astype(float).cumsum() - 1).max() < 2e-7


def test_totals_join_their_blocks(clweave):
    x = np.round(signal(3 * 2**20).reshape(-1, 2) * 50)
    x[[7, -7], 0], x[-3, 1] = x.max() + 1, np.nan
    names = ["mean", "min", "argmax"]
    stages = [f"op: reduce, in: x, fn: {fn}, axis: 0, id: {fn}" for fn in names]
    stages += ["op: slice, in: x, index: 0, id: a", "op: matmul, in: [a, a], id: power"]
    stages += ["op: slice, in: a, step: 100000, id: few"]
    few, *totals, power = run_in_pieces(clweave, stages, x, ["few"], totals=[*names, "power"])
    assert np.array_equal(few, x[::100000, 0])
    for fn, got in zip(names, totals, strict=True):
        np.testing.assert_allclose(got, getattr(np, fn)(x.astype(float), 0), 1e-6)
    assert relative_error(power, x[:, 0].astype(float) @ x[:, 0]) < 1e-6


def test_a_stream_may_move_to_another_axis_and_back(clweave):
    x = random_array((700, 2))
    stages = ["op: transpose", "op: frame, size: 6, hop: 2", "op: overlap_add, hop: 3"]
    (y,) = run_in_pieces(clweave, [*stages, "op: transpose, id: y"], x, ["y"])
    want = np.stack([overlapped(frames(column, 6, 2), 3) for column in x.T.astype(float)], 1)
    assert relative_error(y, want) < 1e-6


@pytest.mark.parametrize("length", [0, 1, 5])
def test_a_stream_shorter_than_its_history_is_right(clweave, length):
    x = signal(9)[:length]
    stages = ["op: pad, before: 7, after: 2", "op: slice, start: 3, id: y", "op: reduce, id: all"]
    y, total = run_in_pieces(clweave, stages, x, ["y"], totals=["all"])
    assert np.array_equal(y, np.pad(x, (7, 2))[3:])
    assert total == pytest.approx(x.sum(), 1e-6)


def test_two_streams_join_though_one_is_ahead(clweave):
    x, y = signal(2000), signal(2001)[:2000]
    other = clweave.folder / "other"
    os.mkfifo(other)
    stages = [pipe_of(), "op: read, path: other, format: raw, dtype: float32, id: y"]
    stages += ["op: map, in: [x, y], expr: x - y", "op: write, path: '-', format: raw, live: true"]
    with Running(clweave, stages) as job, open(other, "wb", buffering=0) as second:
        second.write(y.tobytes())
        for piece in np.split(np.arange(2000), [1, 700]):
            job.feed(x[piece])
            assert np.array_equal(job.receive(len(piece)), x[piece] - y[piece])
        second.close()
        job.end()


def test_blocks_of_any_size_build_few_programs(clweave):
    clweave.env["CLWEAVE_CACHE_DIR"] = str(clweave.folder / "cache")
    stages = ["op: frame, size: 8, hop: 3", "op: reduce, axis: 1", "op: cumsum, id: y"]
    run_in_pieces(clweave, stages, signal(2**18), ["y"])
    assert clweave.report["kernel_launches"] > 20
    assert clweave.report["programs_built"] <= 6


def test_several_devices_give_the_bits_of_one(clweave):
    x = signal(2**21)
    stages = ["op: frame, size: 8, hop: 3", "op: reduce, axis: 1", "op: cumsum, id: y"]
    flags = cpu_devices(clweave, 1)
    (one,) = run_in_pieces(clweave, stages, x, ["y"], flags=flags)
    (two,) = run_in_pieces(clweave, stages, x, ["y"], flags=cpu_devices(clweave, 2))
    assert same_bits(one, two)
    assert relative_error(two, frames(x.astype(float), 8, 3).sum(1).cumsum()) < 1e-6


def test_ranks_share_a_live_job(clweave):
    needs_mpi(clweave)
    x = signal(2**21)
    stages = [pipe_of(), "op: map, expr: 'where(i % 3 == 0, x, 2 * x)'", "op: slice, start: 1"]
    stages += ["op: cumsum", "op: write, path: y.npy, live: true"]
    clweave("run", clweave.pipeline(stages), stdin=x.tobytes(), prefix=THREE)
    want = np.where(np.arange(len(x)) % 3 == 0, x, 2 * x)[1:].astype(float).cumsum()
    assert relative_error(np.load(clweave.folder / "y.npy"), want) < 1e-6
