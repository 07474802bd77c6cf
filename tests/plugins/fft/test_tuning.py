"""Every candidate that `clweave tune` can store computes the transform."""

import re

from transforms import check_transforms


def test_tune_stores_a_choice_that_later_runs_use(clweave):
    clweave.env["CLWEAVE_CACHE_DIR"] = str(clweave.folder / "cache")
    job = clweave.pipeline(
        ["op: random, shape: [50, 96], dtype: complex64", "op: fft", "op: print"]
    )
    record = clweave("tune", job).stdout
    assert len(re.findall(r"\d ms ", record)) > 1 and "rejected" not in record
    assert len(list((clweave.folder / "cache" / "tunings").iterdir())) == 1
    check_transforms(clweave, [("fft", "float32", 96, 7, 1)])
