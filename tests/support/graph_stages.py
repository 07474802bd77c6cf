"""The stages of random graphs. Each function adds one, or a few, that read the array x."""

import math

import numpy as np
from compare import overlap_added, random_array
from graph_model import floating, held_as, is_floating, largest, promote, real_of, require
from scipy import signal

INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
DTYPES = [np.dtype(bool), *INTEGERS, *map(np.dtype, ["f4", "f8", "c8", "c16"])]
COMMON_DTYPES = [np.dtype(code) for code in ["i2", "f4", "f4", "f4", "f8", "c8", "c8", "c8"]]


def pick(g, *choices):
    return choices[g.rng.integers(len(choices))]


def between(g, low, high):
    return int(g.rng.integers(low, high, endpoint=True))


def any_dtype(g):
    return pick(g, *DTYPES, *COMMON_DTYPES)


def any_axis(g, x):
    require(x.shape)
    return pick(g, -1, between(g, -len(x.shape), len(x.shape) - 1))


def wide(x):
    return np.asarray(x, np.promote_types(x.dtype, np.float64))


def read(g, shape, dtype=None):
    x = random_array(shape, any_dtype(g) if dtype is None else dtype, between(g, 0, 2**30))
    if x.dtype.kind in "iu" and x.itemsize > 1 and pick(g, True, True, False):
        x = np.asarray(x // x.dtype.type(2 ** (8 * x.itemsize - 10)), x.dtype)
    return g.read(x)


def generate(g, shape):
    index = np.arange(math.prod(shape)).reshape(shape)
    dtype = any_dtype(g)
    expr, value = ("i * 7 % 11", index * 7 % 11)
    if is_floating(dtype):
        expr, value = ("sin(i % 97)", np.sin(index % 97))
    return g.add(
        "generate", [], dtype, lambda: value, 1, shape=list(shape), expr=expr, dtype=dtype.name
    )


def constant(g, shape):
    require(0 < math.prod(shape) <= 200)
    dtype = pick(g, *DTYPES[1:])
    values = g.rng.integers(0, 9, shape)
    return g.add("constant", [], dtype, lambda: values, values=values.tolist(), dtype=dtype.name)


def philox(counter, seed):
    """The first 64 bits of Philox4x32-10, for counters and a seed below 2^32."""
    word, half = np.uint64(2**32 - 1), np.uint64(32)
    x = [counter, *[np.zeros_like(counter)] * 3]
    for k in range(10):
        keys = np.uint64((seed + k * 0x9E3779B9) % 2**32), np.uint64(k * 0xBB67AE85 % 2**32)
        low, high = x[0] * np.uint64(0xD2511F53), x[2] * np.uint64(0xCD9E8D57)
        x = [
            (high >> half) ^ x[1] ^ keys[0],
            high & word,
            (low >> half) ^ x[3] ^ keys[1],
            low & word,
        ]
    return x[1] << half | x[0]


def random(g, shape):
    seed, dtype = between(g, 0, 1000), pick(g, *DTYPES[1:11])
    bits = philox(np.arange(math.prod(shape), dtype=np.uint64), seed).reshape(shape)
    value = bits / 2.0**64 if is_floating(dtype) else bits
    options = {"shape": list(shape), "seed": seed, "dist": "uniform", "dtype": dtype.name}
    return g.add("random", [], dtype, lambda: value, 1, **options)


def source(g, shape):
    return pick(g, read, read, read, read, generate, constant, random)(g, shape)


def partner(g, x):
    """An array that broadcasts with x: an earlier result if one does, or else a new one."""

    def fits(y):
        pairs = zip(x.shape[::-1], y.shape[::-1], strict=False)
        return y.known and y is not x and all(a == b or 1 in (a, b) for a, b in pairs)

    earlier = [y for y in g.arrays if fits(y)]
    if earlier and pick(g, True, True, False):
        return pick(g, *earlier)
    shape = [pick(g, n, n, 1) if n != 1 else pick(g, 1, 3) for n in x.shape]
    return source(g, tuple(shape[between(g, 0, len(shape)) :]))


def add_map(g, inputs, expr, dtype, function, compute_in=None):
    """`function` sees the inputs in the dtype `compute_in`, by default the result's."""
    work = held_as(dtype if compute_in is None else compute_in)
    require(math.prod(np.broadcast_shapes(*(x.shape for x in inputs))) < 10**6)

    def converted(*values):
        return function(*(np.atleast_1d(v).astype(work) for v in values)).reshape(
            np.broadcast_shapes(*(v.shape for v in values))
        )

    return g.add("map", inputs, dtype, converted, sum(largest(x.value) for x in inputs), expr=expr)


def flat_index(x):
    return np.arange(x.size).reshape(x.shape)


def unary_map(g, x):
    kind, real, inexact = x.dtype.kind, real_of(x.dtype), floating(x.dtype)
    choices = [("abs2(x)", real, lambda v: np.abs(v) ** 2, inexact)]
    if kind == "b":
        choices += [("~x", x.dtype, np.invert)]
    else:
        choices += [
            ("x * 3 + 1", x.dtype, lambda v: v * 3 + 1),
            ("x + i % 5", x.dtype, lambda v: v + (flat_index(v) % 5).astype(v.dtype)),
        ]
    if kind != "b" and x.shape:
        axis = between(g, 0, len(x.shape) - 1)
        factor = np.indices(x.shape, sparse=True)[axis] % 3
        choices += [(f"x * (i{axis} % 3)", x.dtype, lambda v: v * factor.astype(v.dtype))]
    if kind in "iu":
        choices += [("x // 3 ^ x % 5", x.dtype, lambda v: v // 3 ^ v % 5)]
    if kind == "f" and x.clear_of(x.value - 0.25):
        choices += [
            ("x > 0.25", bool, lambda v: v > 0.25, real),
            ("where(x > 0.25, x, -1)", real, lambda v: np.where(v > 0.25, v, -1)),
        ]
    if kind == "c":
        choices += [
            ("conj(x)", x.dtype, np.conj),
            ("real(x)", real, np.real, x.dtype),
            ("abs(x)", real, np.abs, x.dtype),
        ]
    else:
        costly = "sin(x) + cos(x) * tanh(x) + sin(x / 2)"
        choices += [
            (costly, real, lambda v: np.sin(v) + np.cos(v) * np.tanh(v) + np.sin(v / 2)),
            ("exp(1j * tanh(x))", np.promote_types(real, "c8"), lambda v: np.exp(1j * np.tanh(v))),
        ]
    return add_map(g, [x], *pick(g, *choices))


def binary_map(g, x):
    y = partner(g, x)
    dtype = promote(x.dtype, y.dtype)
    choices = [("x & y", np.bitwise_and), ("x ^ y", np.bitwise_xor)] * (not is_floating(dtype))
    if dtype.kind != "b":
        choices += [("x + y", np.add), ("x - y", np.subtract)]
        choices += [("x * y + x", lambda a, b: a * b + a)]
    if dtype.kind in "iuf":
        choices += [("max(x, y)", np.maximum)]
    expr, function = pick(g, *choices)
    return add_map(g, pick(g, [x, y], [y, x]), expr, dtype, function)


def where(g, x):
    mask, y = read(g, x.shape[-1:], "?"), partner(g, x)
    return add_map(
        g,
        [mask, x, y],
        "where(x, y, z)",
        promote(x.dtype, y.dtype),
        lambda m, a, b: np.where(m, a, b),
    )


def cast(g, x):
    dtype = any_dtype(g)
    require(x.dtype.kind != "c" or dtype.kind == "c")
    if not is_floating(dtype):
        require(x.clear_of(x.value - np.round(x.value)) if is_floating(x.dtype) else True)

    def saturated(v):
        limits = np.iinfo(dtype)
        whole = [min(max(int(e), limits.min), limits.max) for e in v.ravel().tolist()]
        return np.array(whole, dtype).reshape(v.shape)

    function = saturated if dtype.kind in "iu" else np.asarray
    return g.add("cast", [x], dtype, function, 0, dtype=dtype.name)


def reshape(g, x):
    require(x.value.size)
    shape, left = [], x.value.size
    for _ in range(between(g, 0, 3)):
        shape.append(pick(g, *(n for n in range(1, 130) if left % n == 0)))
        left //= shape[-1]
    shape = pick(g, [*shape, left], [-1, *shape], [*x.shape, 1], [-1, *x.shape[-1:]])
    return g.add("reshape", [x], x.dtype, lambda v: v.reshape(shape), shape=shape)


def units(g, x):
    return g.add("units", [x], x.dtype, np.asarray, axis=any_axis(g, x), unit="m", step=0.5)


def transpose(g, x):
    require(len(x.shape) > 1)
    axes = g.rng.permutation(len(x.shape)).tolist()
    return g.add("transpose", [x], x.dtype, lambda v: v.transpose(axes), axes=axes)


def cut(g, x):
    axis = any_axis(g, x)
    n, step = x.shape[axis], pick(g, 1, 1, 2, 3, -1, -2)
    start, stop = [between(g, 0, n // 3), between(g, n - n // 3, n)][:: 1 if step > 0 else -1]
    kept = np.arange(n)[start:stop:step]
    options = {"axis": axis, "start": start, "stop": stop, "step": step}
    return g.add("slice", [x], x.dtype, lambda v: v.take(kept, axis), **options)


def pad(g, x):
    axis, before, after = any_axis(g, x), between(g, 0, 3), between(g, 0, 5)
    widths = [(0, 0)] * len(x.shape)
    widths[axis] = (before, after)
    options = {"axis": axis, "before": before, "after": after}
    return g.add("pad", [x], x.dtype, lambda v: np.pad(v, widths), **options)


def join(g, x):
    alike = [y for y in g.arrays if y.shape == x.shape and y.known]
    y = pick(g, *alike, x) if pick(g, True, False) else source(g, x.shape)
    op, function = pick(g, ("concat", np.concatenate), ("stack", np.stack))
    axis, dtype = any_axis(g, x), promote(x.dtype, y.dtype)
    work = held_as(dtype)
    return g.add(
        op, [x, y], dtype, lambda *v: function([a.astype(work) for a in v], axis), 0, axis=axis
    )


def take(g, x):
    axis = any_axis(g, x)
    require(x.shape[axis])
    at = g.rng.integers(-x.shape[axis], x.shape[axis], pick(g, (5,), (2, 3)), np.int32)
    return g.add("take", [x, g.read(at)], x.dtype, lambda v, k: v.take(k, axis), axis=axis)


def select(g, x):
    require(x.shape)
    result = g.add("select", [x, read(g, x.shape, "?")], x.dtype, lambda v, mask: v[mask])
    result.known = False
    return result


def frame(g, x):
    require(x.shape and x.shape[-1] > 1)
    size = between(g, 1, min(x.shape[-1], pick(g, 8, 40, 300)))
    hop = between(g, max(size // 4, 1), size + 1)

    def frames(v):
        return np.lib.stride_tricks.sliding_window_view(v, size, -1)[..., ::hop, :]

    return g.add("frame", [x], x.dtype, frames, size=size, hop=hop)


def overlap_add(g, x):
    require(len(x.shape) > 1 and x.value.size and x.dtype.kind != "b")
    hop = between(g, 1, x.shape[-1] + 1)

    def added(v):
        return overlap_added(v, hop)

    return g.add("overlap_add", [x], x.dtype, added, largest(added(np.abs(wide(x.value)))), hop=hop)


def window(g, x):
    require(x.shape and x.shape[-1])
    kind = pick(g, "hann", "hamming", "blackman", "boxcar")
    weights = signal.get_window(kind, x.shape[-1])
    return g.add(
        "window", [x], floating(x.dtype), lambda v: v * weights, largest(x.value), kind=kind
    )


def total_dtype(dtype):
    return dtype if is_floating(dtype) else np.dtype("u8" if dtype.kind == "u" else "i8")


def add_reduce(g, x, fn, axis, keepdims):
    require(x.value.size or fn == "sum")
    require(x.dtype.kind != "c" or fn in ("sum", "mean"))
    dtype, scale = x.dtype, None
    if fn in ("sum", "mean"):
        dtype = total_dtype(dtype) if fn == "sum" else floating(dtype)
        scale = largest(getattr(np, fn)(np.abs(wide(x.value)), axis))
    elif fn.startswith("arg"):
        dtype = np.int64
        ranked = np.sort(x.value, axis)
        if ranked.shape[axis or 0] > 1 and is_floating(x.dtype):
            require(x.clear_of(np.diff(ranked, axis=axis or 0).take(-(fn == "argmax"), axis or 0)))

    def reduced(v):
        return getattr(np, fn)(wide(v) if fn == "mean" else v, axis, keepdims=keepdims)

    written = "all" if axis is None else axis
    return g.add("reduce", [x], dtype, reduced, scale, fn=fn, axis=written, keepdims=keepdims)


def reduce(g, x):
    fn = pick(g, "sum", "sum", "mean", "mean", "min", "max", "argmin", "argmax")
    axes = [None, any_axis(g, x), any_axis(g, x), *[-2] * 2 * (len(x.shape) > 1)]
    axes += [(0, -1)] * (len(x.shape) > 1 and not fn.startswith("arg"))
    return add_reduce(g, x, fn, pick(g, *axes), pick(g, True, False))


def cumsum(g, x):
    axis = any_axis(g, x)
    scale = largest(np.abs(wide(x.value)).sum(axis))
    return g.add("cumsum", [x], total_dtype(x.dtype), lambda v: v.cumsum(axis), scale, axis=axis)


def add_transform(g, x, op, axes, n=None, norm="backward"):
    require(x.value.size and (op != "rfft" or x.dtype.kind != "c"))
    n = n or (2 * (x.shape[axes[-1]] - 1) if op == "irfft" else x.shape[axes[-1]])
    require(n > 0)
    sizes = [x.shape[axis] for axis in axes[:-1]] + [n]
    dtype = real_of(x.dtype) if op == "irfft" else np.promote_types(floating(x.dtype), "c8")
    power = 0.5 if norm == "ortho" else float((norm == "backward") == op.startswith("i"))
    scale = 2 * largest(x.value) * math.prod(sizes) ** (0.5 - power)

    def transformed(v):
        return getattr(np.fft, op + "n")(wide(v), sizes, axes, norm)

    return g.add(op, [x], dtype, transformed, scale, axes=axes, n=n, norm=norm)


def transform(g, x):
    axes = pick(g, [-1], [any_axis(g, x)], [-2, -1] if len(x.shape) > 1 else [-1])
    op, norm = pick(g, "fft", "ifft", "rfft", "irfft"), pick(g, "backward", "ortho", "forward")
    return add_transform(g, x, op, axes, pick(g, None, None, None, between(g, 1, 40)), norm)


def shift(g, x):
    op, axes = pick(g, "fftshift", "ifftshift"), [any_axis(g, x)]
    return g.add(op, [x], x.dtype, lambda v: getattr(np.fft, op)(v, axes), axes=axes)


def convolve(g, x):
    require(x.shape and x.value.size)
    taps, mode = source(g, (between(g, 1, 20),)), pick(g, "full", "same", "valid")

    def convolved(v, h):
        rows = [signal.convolve(row, wide(h), mode) for row in wide(v).reshape(-1, x.shape[-1])]
        return np.reshape(rows, (*x.shape[:-1], -1))

    require(x.value.size // x.shape[-1] < 500)
    dtype = np.promote_types(floating(x.dtype), floating(taps.dtype))
    scale = largest(x.value) * np.abs(wide(taps.value)).sum()
    return g.add("convolve", [x, taps], dtype, convolved, scale, mode=mode)


def matmul(g, x):
    require(x.shape and x.value.size and x.shape[-1] <= 300)
    flip = pick(g, False, True)
    y = source(g, (x.shape[-1], pick(g, 1, 3, 17, 40))[:: -1 if flip else 1])

    def product(a, b):
        return wide(a) @ wide(b.T if flip else b)

    dtype = np.promote_types(floating(x.dtype), floating(y.dtype))
    scale = largest(product(np.abs(wide(x.value)), np.abs(wide(y.value))))
    return g.add("matmul", [x, y], dtype, product, scale, transpose_b=flip)


def number_theory(g, x):
    """Exact work on small numbers, by operations that reach memory themselves."""
    require(x.dtype.kind in "iu" and x.value.size < 2000)
    n = add_map(g, [x], "x % 40 + 2", x.dtype, lambda v: v % 40 + 2)
    factorial = np.vectorize(lambda a, m: math.factorial(int(a)) % int(m), otypes=[np.uint64])
    if pick(g, True, False):
        return g.add("wprime", [n], bool, lambda p: factorial(p - 1, p) + 1 == p)
    return g.add("factorial", [n, g.read(np.array(101, x.dtype))], np.uint64, factorial)


def wilson_quotients(g, _):
    primes = [p for p in range(5, 60) if all(p % d for d in range(2, p))]
    quotients = [((math.factorial(p - 1) + 1) // p + p // 2) % p - p // 2 for p in primes]
    listed = g.add("primes", [], np.uint64, lambda: primes, **{"from": 5, "to": 60})
    listed.known = False
    return g.add("wilson_quotient", [listed], np.int64, lambda _: quotients)


def check(g, x):
    require(largest(x.value) > 0)
    return g.add("check", [x, g.read(x.value)], x.dtype, lambda v, _: v, tolerance=0.5)


def normalised_rows(g, x):
    """Takes each row's mean or maximum from it, kept as an axis or given one by a reshape."""
    require(x.shape)
    keepdims = pick(g, True, False)
    y = add_reduce(g, x, pick(g, "mean", "mean", "max"), -1, keepdims)
    if not keepdims:
        y = g.add("reshape", [y], y.dtype, lambda v: v[..., None], shape=[*y.shape, 1])
    dtype = promote(x.dtype, y.dtype)
    require(dtype.kind != "b")
    return add_map(g, [x, y], "x - y", dtype, np.subtract)


def filtered(g, x):
    require(x.shape)
    forward, back = pick(g, ("fft", "ifft"), ("rfft", "irfft"))
    spectrum = pick(g, unary_map, binary_map, normalised_rows)(
        g, add_transform(g, x, forward, [-1])
    )
    return add_transform(g, spectrum, back, [-1], pick(g, x.shape[-1], None))


def averaged_spectrum(g, x):
    require(len(x.shape) > 1)
    spectrum = unary_map(g, add_transform(g, x, pick(g, "fft", "rfft"), [-1]))
    return add_reduce(g, spectrum, pick(g, "mean", "sum", "max"), -2, False)


# Those that can follow an array of unknown length.
ANY_LENGTH = [cast, cumsum, unary_map, cut]
STAGES = [
    *[unary_map, binary_map] * 6,
    *[transform, reduce] * 4,
    *[cast, reshape, transpose, cut, frame, normalised_rows, filtered, averaged_spectrum] * 2,
    *[where, pad, join, take, select, overlap_add, window, cumsum, shift, convolve, check, units],
]
BY_PLUGIN = {"matmul": [matmul] * 2, "wprime": [number_theory, number_theory, wilson_quotients]}
