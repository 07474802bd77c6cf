"""`clweave tune`, and the tunings that it stores."""

import numpy as np
import pytest
from compare import assert_same
from tunings import store_tuning

X = np.arange(4, dtype="float32")


@pytest.fixture
def job(clweave):
    clweave.env["CLWEAVE_PLUGIN_PATH"] = str(clweave.build / "lib" / "test_plugins" / "awkward")
    clweave.env["CLWEAVE_CACHE_DIR"] = str(clweave.folder / "cache")
    return clweave.pipeline(["op: doubler", "op: print"], x=X)


def test_a_candidate_that_is_fast_and_wrong_on_odd_shapes_is_rejected(clweave, job):
    assert "rejected  pairs: its result for float32[3] is off" in clweave("tune", job).stdout
    assert "the choice is 'sound'" in clweave("plan", job).stdout
    assert_same(clweave.run(["op: doubler"], x=X[:3]), 2 * X[:3])


def test_a_tuning_of_format_1_is_read_and_a_damaged_one_is_not(clweave, job):
    path = store_tuning(clweave, "awkward/1 doubler", "sound")
    assert "the choice is 'sound'" in clweave("plan", job).stdout
    path.write_text(path.read_text().replace("sound", "pairs"))
    assert "the choice is ''" in clweave("plan", job).stdout


def test_a_cache_that_cannot_be_written_is_an_error(clweave, job):
    clweave.env["CLWEAVE_CACHE_DIR"] = str(clweave.folder / "job.yaml" / "cache")
    assert "cannot store a tuning" in clweave("tune", job, status=1).stderr
