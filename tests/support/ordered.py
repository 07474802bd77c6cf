"""Inputs for the operations that order values, and a way to run many cases in one job."""

import numpy as np
from compare import random_array

REAL_DTYPES = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
REAL_DTYPES += ["float32", "float64"]
DTYPES = [*REAL_DTYPES, "complex64", "complex128"]


def awkward(shape, dtype="float32", seed=0, nans=0.02, infinite=True):
    """Random values with many ties and the dtype's extremes: both zeros, and NaN of both signs."""
    rng = np.random.default_rng(seed)
    x = random_array(shape, dtype, seed)
    if x.size:
        x = np.where(rng.random(shape) < 0.4, rng.choice(x.ravel()[:7], shape), x)
    for part in [x.real, x.imag] if x.dtype.kind == "c" else [x]:
        if part.dtype.kind == "f":
            extremes = [0.0, -0.0] + ([np.inf, -np.inf] if infinite else [])
        elif part.dtype.kind in "iu":
            extremes = [0, np.iinfo(dtype).min, np.iinfo(dtype).max]
        else:
            continue
        rare = rng.random(shape) < 0.05
        part[rare] = rng.choice(np.array(extremes, part.dtype), rare.sum())
        if part.dtype.kind == "f":
            rare = rng.random(shape) < nans
            part[rare] = rng.choice([np.nan, -np.nan], rare.sum())
    return x


def run_cases(clweave, cases, **settings):
    """Runs each stage on its own array, all in one job, and returns the results in order."""
    stages = [f"{stage}, in: x{k}, id: y{k}" for k, (stage, _) in enumerate(cases)]
    inputs = {f"x{k}": x for k, (_, x) in enumerate(cases)}
    return clweave.run(stages, [f"y{k}" for k in range(len(cases))], **settings, **inputs)
