"""--verify: the same job again, unfused and in double precision."""

import re

import numpy as np
from compare import assert_same, random_array, relative_error

# In float32 this keeps only two bits of a value near 1.
LOSSY = "op: map, expr: x + 2**21 - 2**21"


def test_the_error_reported_is_the_one_against_numpy_in_double_precision(clweave):
    x = random_array(1000)
    got = clweave.run(["op: map, expr: x + 64 - 64"], flags=["--verify"], x=x)
    assert_same(got, x + 64 - 64)
    error = f"{relative_error(got, x):.2g}"
    assert clweave.stderr == f"verify: stage 3 (write): the relative error is {error}\n"
    assert clweave("run", "job.yaml", "--verify", "--quiet").stderr == ""


def test_a_result_that_is_off_fails_at_its_sink_and_nothing_is_written(clweave):
    stages = ["op: write, path: fine.npy", LOSSY, "op: write, path: off.npy"]
    job = clweave.pipeline(stages, x=random_array(1000))
    message = clweave("run", job, "--verify", status=1).stderr
    assert message.startswith("job.yaml:5:10: error: stage 4 (write): --verify failed")
    assert sorted(path.name for path in clweave.folder.iterdir()) == ["in_x.npy", "job.yaml"]


def test_an_overflow_that_doubles_avoid_fails_and_a_shared_nan_does_not(clweave):
    stages = ["op: map, expr: x * x", "op: print"]
    clweave("run", clweave.pipeline(stages, x=np.float32([1, np.nan])), "--verify")
    job = clweave.pipeline(stages, x=np.float32([1, 1e30]))
    assert "the relative error is inf" in clweave("run", job, "--verify", status=1).stderr


def test_integers_that_come_from_rounded_values_are_counted(clweave):
    x = random_array(1000)
    got = clweave.run([LOSSY + " > 0"], flags=["--verify"], x=x)
    differing = np.count_nonzero(got != (x > 0))
    assert differing > 0
    assert f"stage 3 (write): {differing} of 1000 values differ" in clweave.stderr


def test_casts_and_small_integers_are_widened_too(clweave):
    stages = ["op: map, expr: x / 3", "op: cast, dtype: float32"]
    x = random_array(1000, "int16")
    got = clweave.run(stages, flags=["--verify"], x=x)
    assert clweave.stderr.endswith(f"the relative error is {relative_error(got, x / 3):.2g}\n")
    assert "cannot be widened" not in clweave.stderr


def test_a_stage_that_takes_no_doubles_is_named(clweave):
    flags = ["--verify", "--plugin-path", clweave.build / "lib" / "test_plugins" / "plain"]
    x = random_array(1000)
    assert_same(clweave.run(["op: plain"], flags=flags, x=x), 1 - x)
    assert "stage 2 (plain) cannot be widened, and ran in float32" in clweave.stderr


def test_standard_input_and_unknown_lengths_are_verified_and_printed_once(clweave):
    x = random_array(1000)
    job = clweave.pipeline(
        [
            "op: read, path: '-', dtype: float32, id: x",
            "op: map, expr: x > 0, id: mask",
            "op: select, in: [x, mask]",
            "op: write, path: kept.npy",
            "op: map, expr: x / n0",
            "op: write, path: scaled.npy",
            "op: print, label: scaled",
        ]
    )
    done = clweave("run", job, "--verify", stdin=x.tobytes())
    kept = x[x > 0]
    assert_same(np.load(clweave.folder / "kept.npy"), kept)
    assert_same(np.load(clweave.folder / "scaled.npy"), kept / np.float32(kept.size))
    assert re.findall(r"verify: stage (\d)", done.stderr) == ["4", "6", "7"]
    assert done.stdout.count("scaled") == 1


def test_an_output_may_replace_the_input_that_is_verified(clweave):
    x = random_array(1000)
    job = clweave.pipeline(["op: map, expr: x * x", "op: write, path: in_x.npy"], x=x)
    clweave("run", job, "--verify")
    assert_same(np.load(clweave.folder / "in_x.npy"), x * x)
