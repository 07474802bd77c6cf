"""roll, diff, unwrap and interp, against NumPy."""

import numpy as np
import pytest
from chunks import run_cut, same_bits
from compare import assert_same, random_array
from live import run_in_pieces


def run_cases(clweave, cases, **inputs):
    """One job for all the cases, each of which is a stage and NumPy's answer."""
    stages = [{**stage, "id": f"y{k}"} for k, (stage, _) in enumerate(cases)]
    results = clweave.run(stages, [stage["id"] for stage in stages], **inputs)
    return zip(results, (want for _, want in cases), strict=True)


def test_roll_and_diff_are_exact_in_every_kind_of_dtype(clweave):
    dtypes = {"b": "bool", "s": "int8", "f": "float32", "c": "complex128"}
    inputs = {name: random_array((4, 7), dtype) for name, dtype in dtypes.items()}
    inputs["e"] = np.zeros((2, 0))
    rolls = [("f", 3, -1), ("s", -30, 0), ("c", [1, -2], [0, 1]), ("b", [2, 4], 1), ("e", 1, 1)]
    diffs = [("b", 2, 0), ("s", 1, -1), ("f", 3, 1), ("c", 0, 0), ("f", 9, 0), ("e", 1, 1)]
    cases = [
        ({"op": "roll", "in": x, "shift": shift, "axis": axis}, np.roll(inputs[x], shift, axis))
        for x, shift, axis in rolls
    ]
    cases += [
        ({"op": "diff", "in": x, "n": n, "axis": axis}, np.diff(inputs[x], n, axis))
        for x, n, axis in diffs
    ]
    for got, want in run_cases(clweave, cases, **inputs):
        assert_same(got, want)


def test_unwrap_with_ties_a_nan_and_integers(clweave):
    x = 5 * random_array((3, 40), "float64")
    x[0, :7] = np.array([0, 1, 0, 3, 0, -1, 1]) * np.pi
    x[1, 30] = np.nan
    inputs = {"x": x, "k": random_array((3, 40), "int16")}
    settings = [("x", {}), ("x", {"period": 3, "discont": 7, "axis": 0}), ("k", {"period": 10})]
    cases = [
        ({"op": "unwrap", "in": name, **given}, np.unwrap(inputs[name] + np.zeros(1, int), **given))
        for name, given in settings
    ]
    for got, want in run_cases(clweave, cases, **inputs):
        assert got.dtype == want.dtype
        np.testing.assert_allclose(got, want, 1e-13, 1e-13)


def test_long_signals_are_cut_and_unwrap_does_not_drift(clweave):
    phase = np.cumsum(np.random.default_rng(0).uniform(0, 3, 300_000))
    x = np.angle(np.exp(1j * phase)).astype("float32")
    stages = ["op: unwrap, id: u", "op: diff, n: 2", "op: roll, shift: 1234, id: r"]
    u, r = run_cut(clweave, stages, memory=1 << 20, outputs=["u", "r"], x=x)
    np.testing.assert_allclose(u, phase, 2e-7, 1e-6)
    assert same_bits(r, np.roll(np.diff(u, 2), 1234))


def test_interp_with_edges_repeated_places_and_infinities(clweave):
    rng = np.random.default_rng(2)
    xp = np.sort(rng.integers(-20, 20, 30))
    x = np.concatenate([rng.uniform(-25, 25, 167), xp, [np.nan, np.inf, -np.inf]]).reshape(4, 50)
    fp, fc = random_array(30, "float64"), random_array(30, "complex128")
    fp[[3, 4, 20]] = np.inf, np.inf, np.nan
    inputs = {"x": x, "xp": xp, "fp": fp, "fc": fc, "one": np.ones(1, "float32")}
    inputs["f"] = np.arange(3, dtype="float32")
    cases = [
        ({"op": "interp", "in": ["x", "xp", "fp"]}, np.interp(x, xp, fp)),
        (
            {"op": "interp", "in": ["x", "xp", "fc"], "left": "2j", "right": -1},
            np.interp(x, xp, fc, 2j, -1),
        ),
        ({"op": "interp", "in": ["f", "one", "one"], "right": 5}, np.float32([1, 1, 5])),
    ]
    for got, want in run_cases(clweave, cases, **inputs):
        assert got.dtype == want.dtype
        np.testing.assert_allclose(got, want, 1e-14, 1e-15)
    stages = ["op: interp, in: [f, fp, fp]", "op: print"]
    assert "(interp): xp must not fall" in clweave.refusal(stages, "run", 1, f=inputs["f"], fp=fp)


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ("op: roll, shift: [1, 2, 3], axis: [0, 1]", "3 shifts for 2 axes"),
        ("op: roll, shift: 1, axis: 2", "axis 2 is out of range"),
        ("op: diff, n: -1", "must be from 0 to 64"),
        ("op: unwrap, period: 0", "must be a positive real number"),
        ("op: interp, in: [x, x, x]", "must be 1-D and of one length"),
    ],
)
def test_bad_options_are_refused(clweave, stage, words):
    assert words in clweave.refusal([stage], x=np.ones((2, 3)))


def test_a_streams_phase_is_unwrapped_and_differenced(clweave):
    phase = np.cumsum(np.random.default_rng(0).uniform(-1, 3, 3000))
    x = np.angle(np.exp(1j * phase))
    u, d = run_in_pieces(clweave, ["op: unwrap, id: u", "op: diff, n: 2, id: d"], x, ["u", "d"])
    np.testing.assert_allclose(u, phase, 1e-13)
    assert_same(d, np.diff(u, 2))
