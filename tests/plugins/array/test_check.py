"""check."""

import numpy as np
import pytest

STAGES = ["op: check, in: [got, want]", "op: write, path: passed.npy"]


@pytest.mark.parametrize(
    ("got", "want"),
    [
        (np.float32([0.1, 0.2]), np.array([0.1, 0.2])),
        (np.array([1e300, -1e300]), np.array([1.000001e300, -1e300])),
        (np.array([1 + 1e-7j]), np.int8([1])),
        (np.zeros(3), np.zeros(3)),
        (np.zeros((0, 2)), np.zeros((0, 2))),
        (np.uint64([2**63 - 1, 0]), np.int64([2**63 - 1, 0])),
        (np.array(True), np.array(1, "uint16")),
    ],
)
def test_check_passes_its_first_input_on(clweave, got, want):
    np.testing.assert_array_equal(clweave.run(STAGES[:1], got=got, want=want), got)


@pytest.mark.parametrize(
    ("got", "want", "message"),
    [
        (np.array([1.001]), np.array([1.0]), "error is 0.001, above the tolerance 1e-05"),
        (np.array([2e300]), np.array([1e300]), "error is 1,"),
        (np.array([2e-300]), np.array([1e-300]), "error is 1,"),
        (np.array([1 + 1j]), np.array([1.0]), "error is 1,"),
        (np.array([1e-30]), np.zeros(1), "every wanted value is 0"),
        (np.array([np.nan]), np.array([np.nan]), "NaN"),
        (np.ones(1), np.array([np.inf]), "NaN"),
        (np.ones((2, 3)), np.ones(6), "got [2, 3], want [6]"),
        (np.int64([2**62 + 1]), np.int64([2**62]), f"got {2**62 + 1}, want {2**62}"),
        (np.int64([-1]), np.uint64([2**64 - 1]), f"got -1, want {2**64 - 1}"),
        (np.arange(2000).reshape(2, -1) == 1700, np.zeros((2, 1000), bool), "at [1, 700]"),
    ],
)
def test_check_fails_the_run_and_nothing_is_written(clweave, got, want, message):
    assert message in clweave.refusal(STAGES, "run", 1, got=got, want=want)
    assert not (clweave.folder / "passed.npy").exists()


def test_check_takes_a_tolerance(clweave):
    arrays = {"got": np.array([3, 4.5]), "want": np.array([3.0, 4.0])}
    stage = "op: check, in: [got, want], tolerance: "
    assert clweave.run([stage + "0.11"], **arrays).tolist() == [3, 4.5]
    assert "error is 0.1," in clweave.refusal([stage + "0.09"], "run", 1, **arrays)
