"""The definitions that come with clweave, against SciPy."""

import numpy as np
import pytest
from scipy import signal


@pytest.mark.parametrize(
    ("dtype", "shape", "rate", "options"),
    [
        ("float32", [3000], None, {}),
        ("float64", [2, 700], 8000, {"size": 45, "detrend": "linear", "window": "hamming"}),
        ("int16", [900], 100, {"size": 32, "hop": 5, "detrend": False, "scaling": "spectrum"}),
    ],
)
def test_welch(clweave, dtype, shape, rate, options):
    noise = np.random.default_rng(2).standard_normal(shape)
    x = (100 * noise + np.linspace(0, 300, shape[-1])).astype(dtype)
    units = [f"op: units, rate: {rate}"] if rate else []
    stages = [*units, {"op": "welch", "id": "power"} | options, "op: map, expr: coord, id: hertz"]
    got, hertz = clweave.run(stages, ["power", "hertz"], x=x)
    size = options.get("size", 256)
    frequencies, want = signal.welch(
        x.astype(np.float64),
        fs=rate or 1,
        nperseg=size,
        noverlap=size - options["hop"] if "hop" in options else None,
        **{key: options[key] for key in options.keys() - {"size", "hop"}},
    )
    assert got.dtype == np.result_type(dtype, np.float32)
    np.testing.assert_allclose(got, want, rtol=1e-11 if dtype == "float64" else 5e-5)
    np.testing.assert_allclose(hertz, np.broadcast_to(frequencies, want.shape), rtol=1e-6)


@pytest.mark.parametrize(("theirs", "ours"), [("nperseg", "size"), ("noverlap", "hop")])
def test_a_keyword_of_scipy_gets_ours(clweave, theirs, ours):
    assert f"here it is '{ours}'" in clweave.refusal([f"op: welch, {theirs}: 8"], x=np.zeros(300))
