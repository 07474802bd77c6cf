"""reduce's prod, any, all, var, std and median, against NumPy."""

import warnings

import numpy as np
import pytest
from chunks import long_test, run_cut
from compare import random_array
from live import pipe_of, run_in_pieces


def stage_of(x, fn, axis=None, **options):
    axes = {} if axis is None else {"axis": list(np.ravel(axis).astype(int).tolist())}
    return {"op": "reduce", "in": x, "fn": fn, **axes, **options}


def assert_numpys(got, x, fn, axis=None, **options):
    """NumPy computes in double precision, and the result must have our dtype for it."""
    small = x.dtype.kind in "biu" and x.itemsize <= 2 and fn in ("var", "std", "median")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        dtype = getattr(np, fn)(np.ones(1, "float32" if small else x.dtype)).dtype
        wide = x.astype(np.promote_types(x.dtype, float)) if dtype.kind in "fc" else x
        want = getattr(np, fn)(wide, axis, **options)
    assert (got.dtype, got.shape) == (dtype, want.shape), (fn, axis)
    if dtype.kind in "fc":
        np.testing.assert_allclose(got, want, 100 * np.finfo(dtype).eps, err_msg=f"{fn} {axis}")
    else:
        np.testing.assert_array_equal(got, want)


def check(clweave, cases, **inputs):
    """One job for all the cases, each an input's name, a function, axes and options."""
    stages = [
        {**stage_of(x, fn, axis, **options), "id": f"y{k}"}
        for k, (x, fn, axis, options) in enumerate(cases)
    ]
    results = clweave.run(stages, [stage["id"] for stage in stages], **inputs)
    for got, (x, fn, axis, options) in zip(results, cases, strict=True):
        assert_numpys(got, inputs[x], fn, axis, **options)


def test_each_function_with_a_large_mean_a_nan_and_wrapping_integers(clweave):
    f = random_array((3, 4, 5)) + np.float32(1000)
    f[1, 2, 3] = np.nan
    mask = random_array((3, 4, 5), "float32") * (np.arange(5) > 0) * (np.arange(4) > 0)[:, None]
    cases = [
        ("f", "var", -1, {}),
        ("c", "std", 0, {"ddof": 1, "keepdims": True}),
        ("c", "prod", 1, {}),
        ("k", "prod", None, {}),
        ("mask", "any", -1, {}),
        ("mask", "all", 0, {}),
        ("k", "median", (0, 2), {}),
        ("f", "median", 1, {"keepdims": True}),
    ]
    c, k = random_array((3, 4), "complex64"), random_array((3, 4, 5), "int16") | 1
    check(clweave, cases, f=f, c=c, k=k, mask=mask)


def test_an_empty_axis_and_too_large_a_ddof(clweave):
    cases = [("e", fn, 1, {}) for fn in ("prod", "any", "all", "var", "median")]
    cases += [("x", "var", 1, {"ddof": 2})]
    check(clweave, cases, e=np.ones((2, 0)), x=np.array([[1.0, 1], [1, 2]]))
    assert "applies only to var and std" in clweave.refusal(["op: reduce, ddof: 1"], x=np.ones(2))


def test_they_stream_as_totals_but_for_the_median(clweave):
    x = 1 + random_array((40_000, 2), "float64") / 1000
    x[33_333, 1] = 0
    x[:, 0] += np.linspace(-1e-3, 1e-3, len(x))
    cases = [("std", 0, {"ddof": 1}), ("prod", 0, {}), ("all", 0, {})]
    stages = [{**stage_of("x", fn, axis, **options), "id": fn} for fn, axis, options in cases]
    results = run_in_pieces(clweave, stages, x, [], totals=[fn for fn, *_ in cases])
    for got, (fn, axis, options) in zip(results, cases, strict=True):
        np.testing.assert_allclose(got, getattr(np, fn)(x, axis, **options), 1e-11)
    live = [pipe_of(), "op: reduce, fn: median", "op: print, live: true"]
    assert "needs all of axis 0 at once" in clweave.refusal(live)


@long_test
@pytest.mark.parametrize("fn", ["prod", "var", "any"])
def test_a_long_axis_is_cut(clweave, fn):
    x = 1 + random_array((200_000, 3), "float64") / 1000
    got = run_cut(clweave, [stage_of("x", fn, 0)], memory=1 << 20, x=x)
    np.testing.assert_allclose(got, getattr(np, fn)(x, 0), 1e-11)


@long_test
@pytest.mark.parametrize("seed", range(24))
def test_random_options(clweave, seed):
    rng = np.random.default_rng(seed)
    dtype = ["bool", "int8", "uint32", "float32", "float64", "complex64"][seed % 6]
    x = random_array(tuple(rng.choice([1, 2, 3, 7], seed % 4)), dtype, seed)
    cases = []
    for fn in ("prod", "any", "all", "var", "std", "median"):
        axes = tuple(rng.permutation(x.ndim)[: rng.integers(1, 4)] - x.ndim) or None
        options = {"keepdims": bool(rng.integers(2))}
        options |= {"ddof": int(rng.integers(3))} if fn in ("var", "std") else {}
        cases.append(("x", fn, axes, options))
    check(clweave, cases, x=x)
