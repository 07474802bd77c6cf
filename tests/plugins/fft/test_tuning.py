"""Every candidate that `clweave tune` can store computes the transform."""

import re

import pytest
from chunks import cases
from transforms import check_transforms
from tunings import store_tuning


def test_tune_stores_a_choice_that_later_runs_use(clweave):
    clweave.env["CLWEAVE_CACHE_DIR"] = str(clweave.folder / "cache")
    job = clweave.pipeline(
        ["op: random, shape: [50, 96], dtype: complex64", "op: fft", "op: print"]
    )
    record = clweave("tune", job).stdout
    assert len(re.findall(r"\d ms ", record)) > 1 and "rejected" not in record
    assert len(list((clweave.folder / "cache" / "tunings").iterdir())) == 1
    check_transforms(clweave, [("fft", "float32", 96, 7, 1)])


@pytest.mark.parametrize(("op", "kind"), [("fft", "complex"), ("rfft", "from real")])
def test_both_passes_in_one_launch_through_a_ring_that_wraps(gpu_shaped, op, kind):
    choice = "passes=2,together=2,lag=24,slack=1"
    store_tuning(gpu_shaped, f"fft/1 float32 {kind} 960 rows", choice)
    check_transforms(gpu_shaped, [(op, "float32", 960, 61, 1)])
    assert "both passes in one launch" in gpu_shaped("plan", "job.yaml").stdout


@pytest.mark.parametrize(("op", "kind"), cases([("rfft", "from real")], [("fft", "complex")]))
def test_the_last_two_of_three_passes_in_one_launch(gpu_shaped, op, kind):
    choice = "passes=3,together=2,lag=24,slack=1"
    store_tuning(gpu_shaped, f"fft/1 float32 {kind} 33600 rows", choice)
    check_transforms(gpu_shaped, [(op, "float32", 33600, 3, 1)])
    assert gpu_shaped.report["kernel_launches"] == 2


@pytest.mark.parametrize(
    "choice", ["points=8,powers=1,staged=2", "points=1,segment=1,newer=3", "?"]
)
def test_any_stored_choice_gives_the_transform(gpu_shaped, choice):
    store_tuning(gpu_shaped, "fft/1 float32 complex 96 rows", choice)
    check_transforms(gpu_shaped, [("fft", "float32", 96, 7, 1)])
