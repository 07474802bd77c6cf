"""Seeded inputs, and comparisons with an independent answer."""

import numpy as np


def random_array(shape, dtype="float32", seed=0):
    """Normal values for a floating dtype; the whole range for an integer or bool."""
    rng = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    values = rng.standard_normal(shape)
    if dtype.kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return np.asarray(values, dtype)


def overlap_added(x, hop):
    """The frames of x, [..., frames, size], summed at steps of `hop`."""
    *batch, frames, size = x.shape
    total = np.zeros((*batch, (frames - 1) * hop + size), x.dtype)
    for k in range(frames):
        total[..., k * hop : k * hop + size] += x[..., k, :]
    return total


def relative_error(got, want):
    """The relative L2 error, for arrays of one shape."""
    assert np.shape(got) == np.shape(want)
    got, want, block = np.ravel(got), np.ravel(want), 2**16
    error = size = np.longdouble(0)
    for start in range(0, len(got), block):
        a, b = (np.asarray(x[start : start + block], np.clongdouble) for x in (got, want))
        difference = a - b
        error += np.sum(difference.real**2 + difference.imag**2)
        size += np.sum(b.real**2 + b.imag**2)
    return float(error and np.sqrt(error / size))


def assert_same(got, want):
    """Equal in dtype, shape and every value, with NaN equal to NaN."""
    want = np.asarray(want)
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    np.testing.assert_array_equal(got, want)
