"""Runs a job in chunks, beside the same job in one piece."""

import os

import pytest

long_test = pytest.mark.skipif("CLWEAVE_LONG_TESTS" not in os.environ, reason="a long sweep")


def run_cut(clweave, stages, chunks=0, memory=0, **options):
    """Cuts the job into about so many chunks, or as a cap of so many bytes demands."""
    before = dict(clweave.env)
    limits = [before.get("CLWEAVE_DEVICE_LIMITS"), chunks and f"chunks={chunks}"]
    clweave.env["CLWEAVE_DEVICE_LIMITS"] = ",".join(filter(None, limits))
    result = clweave.run(stages, flags=["--memory", memory] if memory else [], **options)
    clweave.env = before
    assert clweave.report["chunks"] > 1
    assert not memory or clweave.report["peak_device_bytes"] <= memory
    return result


def run_cut_and_whole(clweave, stages, chunks=0, memory=0, **inputs):
    """Returns the result, having checked that the cut changes none of its bits."""
    whole = clweave.run(stages, **inputs)
    assert clweave.report["chunks"] == 1
    cut = run_cut(clweave, stages, chunks, memory, **inputs)
    assert (cut.dtype, cut.shape) == (whole.dtype, whole.shape)
    assert cut.tobytes() == whole.tobytes()
    return cut
