"""The signal toolbox's stages of random graphs; see graph_stages.py."""

import numpy as np
from graph_model import floating, largest, real_of, require
from graph_stages import any_axis, between, pick, read, wide
from scipy import fft, ndimage, signal


def roll(g, x):
    axis, shift = any_axis(g, x), between(g, -50, 50)
    return g.add("roll", [x], x.dtype, lambda v: np.roll(v, shift, axis), shift=shift, axis=axis)


def diff(g, x):
    axis, n = any_axis(g, x), between(g, 1, 3)
    require(x.shape[axis] > n)
    scale = 2**n * largest(x.value)
    return g.add("diff", [x], x.dtype, lambda v: np.diff(v, n, axis), scale, n=n, axis=axis)


def unwrap(g, x):
    axis = any_axis(g, x)
    require(x.dtype.kind == "f" and x.value.size)
    steps = np.diff(x.value, axis=axis) / 1.5 % 1
    require(np.all(abs(steps - 0.5) > 1e-5 * (1 + largest(x.value))) and x.clear_of(steps - 0.5))

    def unwrapped(v):
        return np.unwrap(v, period=1.5, axis=axis)

    return g.add("unwrap", [x], x.dtype, unwrapped, largest(x.value), period=1.5, axis=axis)


def interp(g, x):
    require(x.dtype.kind == "f")
    places = g.read(np.linspace(-2, 2, 9, dtype=x.dtype))
    return g.add("interp", [x, places, read(g, (9,), x.dtype)], x.dtype, np.interp, 8)


def take_along_axis(g, x):
    axis = any_axis(g, x)
    require(x.shape[axis])
    shape = [pick(g, n, n, 1) for n in x.shape]
    shape[axis] = between(g, 1, 6)
    at = g.read(g.rng.integers(-x.shape[axis], x.shape[axis], shape, np.int32))

    def taken(v, k):
        return np.take_along_axis(v, k, axis)

    return g.add("take_along_axis", [x, at], x.dtype, taken, axis=axis)


def padded(g, x):
    axis, mode = any_axis(g, x), pick(g, "edge", "reflect", "symmetric", "wrap")
    require(x.value.size)
    widths = [(0, 0)] * len(x.shape)
    widths[axis] = between(g, 0, 9), between(g, 0, 9)
    options = {"axis": axis, "before": widths[axis][0], "after": widths[axis][1], "mode": mode}
    return g.add("pad", [x], x.dtype, lambda v: np.pad(v, widths, mode), **options)


def frame_pairs(g, x):
    require(len(x.shape) > 1 and x.value.size and x.dtype.kind == "f")
    frames, size = x.shape[-2:]

    def paired(v):
        v = np.concatenate([v, np.zeros_like(v[..., : frames % 2, :])], -2)
        return v[..., ::2, :] + 1j * v[..., 1::2, :]

    def unpaired(v):
        return (v + np.roll(v[..., ::-1], 1, -1))[..., : size // 2 + 1] * 0.3

    if between(g, 0, 1):
        return g.add("pair_frames", [x], np.promote_types(x.dtype, np.complex64), paired)
    return g.add("unpair_power", [x], x.dtype, unpaired, largest(x.value), frames=5, pairs=3)


def statistic(g, x):
    axis, fn = any_axis(g, x), pick(g, "var", "std", "any", "all")
    require(x.value.size)
    is_logical = fn in ("any", "all")
    require(x.clear_of(x.value) if is_logical else x.shape[axis] > 1)
    dtype, scale = (bool, None) if is_logical else (real_of(x.dtype), largest(x.value))
    scale = scale**2 if fn == "var" else scale
    function = getattr(np, fn)
    return g.add("reduce", [x], dtype, lambda v: function(wide(v), axis), scale, fn=fn, axis=axis)


def solvers(g, x):
    """Solves for the columns of x, with the factor of a well conditioned matrix."""
    require(len(x.shape) > 1 and x.value.size and x.shape[-2] <= 45)
    n, dtype = x.shape[-2], floating(x.dtype)
    root = read(g, (n, n), dtype).value / n + 2 * np.eye(n)
    matrix = g.read((root @ root.conj().T).astype(dtype))
    factor = g.add("cholesky", [matrix], dtype, np.linalg.cholesky, 2)

    def solved(a, b):
        return np.linalg.solve(np.broadcast_to(a, (*b.shape[:-2], n, n)), wide(b))

    return g.add("solve", [factor, x], dtype, solved, largest(x.value))


def recursive_filter(g, x):
    axis, op = any_axis(g, x), pick(g, "sosfilt", "sosfiltfilt", "lfilter")
    require(x.value.size and (op != "sosfiltfilt" or x.shape[axis] > 20))
    order, cutoff = between(g, 1, 4), pick(g, 0.1, 0.4)
    if op == "lfilter":
        taps = [g.read(c) for c in signal.butter(order, cutoff)]
    else:
        taps = [g.read(signal.butter(order, cutoff, output="sos"))]

    def filtered(v, *coefficients):
        return getattr(signal, op)(*coefficients, wide(v), axis)

    return g.add(op, [x, *taps], floating(x.dtype), filtered, 4 * largest(x.value), axis=axis)


def resampled(g, x):
    axis, up, down = any_axis(g, x), between(g, 1, 4), between(g, 1, 5)
    require(x.value.size)
    options = {"axis": axis, "up": up, "down": down}
    inputs, op = [x], pick(g, "resample_poly", "upfirdn")
    if op == "upfirdn":
        inputs.append(read(g, (between(g, 1, 12),), "f4"))

    def function(v, *taps):
        return getattr(signal, op)(*taps, wide(v), up, down, axis)

    return g.add(op, inputs, floating(x.dtype), function, 8 * largest(x.value), **options)


def moveaxis(g, x):
    options = {"source": any_axis(g, x), "destination": any_axis(g, x)}
    moved = g.add("moveaxis", [x], x.dtype, lambda v: np.moveaxis(v, **options), **options)
    return g.add("require", [moved], x.dtype, np.asarray, that="n >= 0", message="never")


def ordered(g, x):
    axis, op = any_axis(g, x), pick(g, "sort", "argsort", "quantile")
    require(x.dtype.kind != "c" and x.value.size)
    if op == "sort":
        return g.add(op, [x], x.dtype, lambda v: np.sort(v, axis), axis=axis)
    if op == "argsort":
        require(x.clear_of(np.diff(np.sort(x.value, axis), axis=axis)) if x.error else True)
        return g.add(op, [x], np.int64, lambda v: np.argsort(v, axis, "stable"), axis=axis)
    options = {"q": pick(g, 0.5, 0.3), "axis": axis}

    def quantile(v):
        return np.quantile(wide(v), **options)

    return g.add(op, [x], floating(x.dtype), quantile, largest(x.value), **options)


def counted(g, x):
    require(x.dtype.kind in "if" and x.shape and x.value.size and x.clear_of(x.value))
    if pick(g, True, False):
        found = g.add("argwhere", [x], np.int64, np.argwhere)
        found.known = False
        return found
    edges = [-300.25, -0.25, 0.375, 40.25]
    require(x.clear_of(np.subtract.outer(x.value, edges)))
    return g.add("histogram", [x], np.int64, lambda v: np.histogram(v, edges)[0], bins=edges)


def cosine_transform(g, x):
    axis, op = any_axis(g, x), pick(g, "dct", "idct", "dst", "idst")
    require(x.value.size and x.shape[axis] > 1)
    options = {"type": between(g, 1, 4), "axes": [axis], "norm": "ortho"}
    scale = 4 * largest(x.value)
    if op.endswith("dst") and options["type"] in (2, 3):
        # SciPy 1.10 scales the wrong element of these, so that its `ortho` is not orthogonal.
        options["norm"] = "backward"
        scale *= (2 * x.shape[axis]) ** (0.5 if op == "dst" else -0.5)

    def transformed(v):
        return getattr(fft, op + "n")(wide(v), **options)

    return g.add(op, [x], floating(x.dtype), transformed, scale, **options)


def correlate(g, x):
    require(len(x.shape) > 1 and x.value.size)
    taps = read(g, (between(g, 1, 4), between(g, 1, 5)), floating(x.dtype))
    options = {"mode": pick(g, "full", "same"), "method": pick(g, "direct", "fft")}

    def correlated(v, h):
        return signal.correlate(wide(v), h.reshape((1,) * (v.ndim - 2) + h.shape), options["mode"])

    scale = 2 * largest(x.value) * np.abs(taps.value).sum()
    return g.add("correlate", [x, taps], floating(x.dtype), correlated, scale, **options)


def rank_filter(g, x):
    require(x.dtype.kind == "f" and x.shape and x.value.size)
    size, op = pick(g, 3, 5, 9), pick(g, "medfilt", "maximum_filter")
    window = [1] * (len(x.shape) - 1) + [size]

    def filtered(v):
        if op == "medfilt":
            return ndimage.median_filter(v, window, mode="constant")
        return ndimage.maximum_filter(v, window)

    return g.add(op, [x], x.dtype, filtered, size=size)


BY_PLUGIN = {
    "array": [
        *[roll, diff, unwrap, interp, take_along_axis, padded, statistic, moveaxis],
        *[ordered, ordered, counted, frame_pairs],
    ],
    "fft": [cosine_transform, cosine_transform, correlate],
    "matmul": [solvers],
    "signal": [recursive_filter, resampled, rank_filter],
}
