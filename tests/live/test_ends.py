"""When a live job's results appear, and how the job ends."""

import signal
import time

import numpy as np
import pytest
from chunks import long_test
from live import PATIENCE, Running, pipe_of

TWICE = [pipe_of(), "op: map, expr: 2 * x, id: y"]
LIVE = "op: write, in: y, path: '-', format: raw, live: true"
TOTAL = ["op: reduce, in: y", "op: write, path: total.npy"]
X = np.arange(100, dtype=np.float32)


def test_each_frame_appears_once_its_last_sample_has_come(clweave):
    stages = [pipe_of(), "op: frame, size: 4, hop: 2", "op: reduce, axis: 1, id: y", LIVE]
    with Running(clweave, stages, "--latency", "1ms") as job:
        job.feed(X[:3])
        for k in range(0, 20, 2):
            job.feed(X[k + 3 : k + 5])
            assert job.receive(1) == X[k : k + 4].sum()
        job.end()
        assert job.process.stdout.read() == b""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_input_and_the_job_commits(clweave, number):
    with Running(clweave, [*TWICE, LIVE, *TOTAL]) as job:
        job.feed(X)
        assert np.array_equal(job.receive(100), 2 * X)
        job.process.send_signal(number)
        job.wait()
    assert np.load(clweave.folder / "total.npy") == 2 * X.sum()
    assert job.report["samples_lost"] == 0


def test_a_signal_keeps_the_whole_rows_of_a_reshape(clweave):
    with Running(clweave, [pipe_of(), "op: reshape, shape: [-1, 7], id: y", LIVE, *TOTAL]) as job:
        job.feed(X)
        job.receive(98)
        job.process.send_signal(signal.SIGINT)
        job.wait()
    assert "its last rows are dropped" in job.stderr
    assert np.load(clweave.folder / "total.npy") == X[:98].sum()


@pytest.mark.parametrize(
    "stages",
    [
        [pipe_of(shape=[-1, 7]), "op: map, expr: x, id: y"],
        [pipe_of(), "op: reshape, shape: [-1, 7], id: y"],
    ],
)
def test_a_signal_may_also_stop_the_writer_inside_a_row(clweave, stages):
    with Running(clweave, [*stages, LIVE, *TOTAL]) as job:
        job.feed(X)
        job.receive(98)
        job.process.send_signal(signal.SIGINT)
        job.end()
    assert np.load(clweave.folder / "total.npy") == X[:98].sum()


def test_a_second_signal_aborts(clweave):
    # Nobody reads the results, so the job cannot finish.
    with Running(clweave, [*TWICE, LIVE, *TOTAL]) as job:
        job.feed(np.zeros(2**20, np.float32))
        job.receive(1)
        deadline = time.monotonic() + PATIENCE
        while job.process.poll() is None and time.monotonic() < deadline:
            job.process.send_signal(signal.SIGINT)
            time.sleep(0.3)
        job.wait(130)
    assert sorted(path.name for path in clweave.folder.iterdir()) == ["job.yaml"]


def test_a_signal_still_aborts_a_job_that_is_not_live(clweave):
    with Running(clweave, [*TWICE, *TOTAL]) as job:
        job.feed(X)
        job.process.send_signal(signal.SIGINT)
        job.wait(130)
    assert not (clweave.folder / "total.npy").exists()


def test_the_job_finishes_when_its_reader_goes_away(clweave):
    with Running(clweave, [*TWICE, LIVE, *TOTAL, "op: print, in: y"]) as job:
        job.feed(X)
        job.receive(100)
        job.process.stdout.close()
        job.feed(X)
        job.wait()
    assert np.load(clweave.folder / "total.npy") == 4 * X.sum()


def test_slices_end_a_pipe_that_goes_on(clweave):
    stages = [pipe_of(), "op: slice, start: 1, stop: 8, step: 2", "op: write, path: some.npy"]
    stages += ["op: slice, in: x, index: 50", "op: write, path: one.npy"]
    stages += ["op: slice, in: x, stop: 0", "op: write, path: none.npy"]
    stages += ["op: slice, in: x, stop: 9", "op: slice, step: -1", "op: write, path: back.npy"]
    with Running(clweave, stages) as job:
        job.feed(X)
        job.wait()
    for name, want in {"some": X[1:8:2], "one": X[50], "none": X[:0], "back": X[8::-1]}.items():
        assert np.array_equal(np.load(clweave.folder / f"{name}.npy"), want)


def test_a_stream_that_ends_inside_a_row_fails_as_a_file_would(clweave):
    with Running(clweave, [pipe_of(), "op: reshape, shape: [-1, 7], id: y", LIVE, *TOTAL]) as job:
        job.feed(X)
        job.end(2)
    assert "cannot reshape the 100 elements" in job.stderr
    assert not (clweave.folder / "total.npy").exists()


@long_test
def test_a_silent_job_says_once_how_to_get_results(clweave):
    with Running(clweave, [*TWICE, *TOTAL]) as job:
        job.feed(X)
        time.sleep(12)
        job.end()
    assert job.stderr.count("give a write or a print `live: true`") == 1
