"""Arrays that go between files and the device in several pieces."""

import numpy as np
import pytest
from chunks import faults
from compare import assert_same, random_array


def test_rows_longer_than_a_piece_arrive_whole(each_shape):
    x = random_array((3, 1_100_001), "int64")
    assert_same(each_shape.run(["op: map, expr: x ^ i"], x=x), x ^ np.arange(x.size).reshape(3, -1))


@pytest.mark.parametrize("limits", ["", "shared=0"])
def test_a_load_that_threads_share_arrives_whole(clweave, limits):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = limits
    x = np.arange(3 * 6_000_001, dtype=np.int32).reshape(3, -1)
    # Under this cap, the file is too large to be read while the device opens.
    assert_same(clweave.run(["op: map, expr: x + 1"], flags=["--memory", "200MiB"], x=x), x + 1)
    assert clweave.report["chunks"] == 1
    assert clweave.report["bytes_to_device"] == clweave.report["bytes_from_device"] == x.nbytes


@pytest.mark.parametrize("limits", ["", "chunks=7"])
@pytest.mark.parametrize("name", ["x.npy", "x.npz"])
def test_a_file_is_read_while_the_device_opens(clweave, name, limits):
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = limits
    x = np.random.default_rng(0).integers(0, 2**31, (5, 1_000_001), np.int32)
    (np.save if name == "x.npy" else np.savez)(clweave.folder / name, x)
    # A glob of archives can be read only in order.
    stages = [f"op: read, path: '*{name}'", "op: map, expr: x - 1"]
    assert_same(clweave.run(stages, prefix=faults(clweave, read=x.nbytes // 2)), x[None] - 1)


def test_a_stream_is_read_to_its_end_whatever_its_length(clweave):
    stages = ["op: read, path: '-', dtype: int32, shape: [-1, 2]", "op: write, path: out.npy"]
    for rows in (0, 1, 2**17, 2**18 + 1):
        x = random_array((rows, 2), "int32")
        clweave("run", clweave.pipeline(stages), stdin=x.tobytes())
        assert_same(np.load(clweave.folder / "out.npy"), x)


def test_a_stream_that_proves_too_short_is_refused_at_the_stage_that_needs_more(clweave):
    job = clweave.pipeline(["op: read, path: '-', dtype: int8", "op: frame, size: 8", "op: print"])
    message = clweave("run", job, stdin=b"1234", status=2).stderr
    assert message.startswith("job.yaml:3:")
    assert "stage 2 (frame)" in message
