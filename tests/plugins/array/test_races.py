"""The kernels that share local memory or index by data, under Oclgrind's race and bounds checks."""

import shutil

import numpy as np
import pytest
from compare import assert_same, random_array

pytestmark = pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
# Oclgrind 21.10 cannot run the aliasing marks that inlining leaves behind.
OCLGRIND = ["oclgrind", "--data-races"]


@pytest.mark.parametrize(
    ("stage", "shape", "answer"),
    [
        ("op: reduce", (33_000,), np.sum),
        ("op: reduce, fn: argmax, axis: -1", (5, 77), lambda x: x.argmax(-1)),
        ("op: reduce, fn: min, axis: 0", (67, 12), lambda x: x.min(0)),
        ("op: cumsum, axis: 0", (300, 130), lambda x: x.cumsum(0)),
        ("op: cumsum", (3, 1001), lambda x: x.cumsum(1)),
        ("op: select, in: [x, mask]", (2100,), lambda x: x[x > 0]),
    ],
)
def test_no_races_and_nothing_out_of_bounds(gpu_shaped, stage, shape, answer):
    x = random_array(shape, "int32")
    got = gpu_shaped.run([stage], flags=["--quiet"], prefix=OCLGRIND, mask=x > 0, x=x)
    assert gpu_shaped.stderr == ""
    assert_same(got, answer(x))


def test_take_reads_nothing_at_an_index_out_of_range(gpu_shaped):
    stages = ["op: take, in: [x, at]", "op: print"]
    job = gpu_shaped.pipeline(stages, x=np.ones(5), at=np.array([5, -6, 10**6]))
    message = gpu_shaped("run", job, status=1, prefix=OCLGRIND).stderr
    assert "out of range" in message
    assert "Invalid" not in message
