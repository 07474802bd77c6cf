"""Arrays that go between files and the device in several pieces."""

import numpy as np
from compare import assert_same, random_array


def test_rows_longer_than_a_piece_arrive_whole(each_shape):
    x = random_array((3, 1_100_001), "int64")
    assert_same(each_shape.run(["op: map, expr: x ^ i"], x=x), x ^ np.arange(x.size).reshape(3, -1))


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
