"""Runs many transforms in one job, and checks each against FFTW."""

import numpy as np
from compare import random_array, relative_error
from fftw import reference, tolerance


def check_transforms(clweave, cases, **run_options):
    """A case is (op, precision, n, outer, inner). Returns the largest error over its tolerance."""
    inputs, stages = {}, []
    for k, (op, precision, n, outer, inner) in enumerate(cases):
        dtype = precision if op == "rfft" else np.result_type(precision, np.complex64)
        inputs[f"x{k}"] = random_array((outer, n // 2 + 1 if op == "irfft" else n, inner), dtype, n)
        stages.append(f"op: {op}, in: x{k}, axes: 1, n: {n}, id: y{k}")
    results = clweave.run(stages, [f"y{k}" for k in range(len(cases))], **run_options, **inputs)
    shares = {}
    for case, x, got in zip(cases, inputs.values(), results, strict=True):
        op, precision, n, _, _ = case
        assert got.dtype == (
            precision if op == "irfft" else np.result_type(precision, np.complex64)
        )
        shares[case] = relative_error(got, reference(op, x, n, 1)) / tolerance(n, precision)
    assert {case: share for case, share in shares.items() if not share <= 1} == {}
    return max(shares.values())
