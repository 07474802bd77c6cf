"""For each family of kernels, a job of random shape and its answer from NumPy or SciPy."""

import math
from dataclasses import dataclass

import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal
from compare import overlap_added, random_array
from fftw import tolerance as transform_tolerance

SMALL_GPU = "group=256,local=49152"
# Takes the paths of long transforms at lengths that compile quickly.
TINY_GPU = "group=64,local=2048"
PRIMES = [n for n in range(37, 1000) if all(n % d for d in range(2, 32))]
FAMILIES = {}


@dataclass
class Case:
    stages: list
    inputs: dict
    want: np.ndarray
    tolerance: float = 0  # Of the relative L2 error. With 0, the values must be equal.
    gpu_limits: str = SMALL_GPU


class Draw:
    """The random choices of one case."""

    def __init__(self, seed, has_float64):
        self.rng = np.random.default_rng(seed)
        self.double = self.rng.random() < 0.3 and has_float64
        self.real = "float64" if self.double else "float32"
        self.complex = "complex128" if self.double else "complex64"
        self.tolerance = 2e-15 if self.double else 1e-6

    def one_of(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def between(self, low, high):
        """Each order of magnitude is as likely as the next."""
        return round(math.exp(self.rng.uniform(math.log(low), math.log(high))))

    def smooth(self, low, high, factors=(2, 2, 2, 2, 3, 3, 5, 5, 7, 11, 13)):
        while True:
            n, least = 1, self.between(low, high)
            while n < least:
                n *= self.one_of(*factors)
            if n <= high:
                return n

    def batch(self):
        return self.between(3, 40)

    def array(self, shape, dtype=None):
        dtype = dtype or self.one_of(self.real, self.complex)
        return random_array(shape, dtype, self.rng.integers(2**32))


def family(function):
    FAMILIES[function.__name__] = function
    return function


def wide(x):
    return x.astype(np.result_type(x, np.longdouble))


def transform(draw, n, outer, inner=1, gpu_limits=SMALL_GPU):
    op = draw.one_of("fft", "ifft", "rfft", "irfft")
    shape = (outer, n // 2 + 1 if op == "irfft" else n, inner)
    x = draw.array(shape, draw.real if op == "rfft" else draw.complex)
    want = getattr(scipy.fft, op)(wide(x), n, axis=1)
    stages = [f"op: {op}, axes: 1, n: {n}"]
    return Case(stages, {"x": x}, want, transform_tolerance(n, draw.real), gpu_limits)


@family
def fft_rows(draw):
    return transform(draw, draw.smooth(2, 4096), draw.batch())


@family
def fft_large_radix(draw):
    return transform(draw, draw.one_of(17, 19, 23, 29, 31) * draw.smooth(2, 16), draw.batch())


@family
def fft_bluestein(draw):
    return transform(draw, draw.one_of(*PRIMES) * draw.one_of(1, 2), draw.batch())


@family
def fft_columns(draw):
    return transform(draw, draw.smooth(2, 512), draw.batch(), draw.between(2, 50))


@family
def fft_parts_in_turn(draw):
    """Local memory holds a row's real parts or its imaginary parts, and not both."""
    n = draw.smooth(110, 200) if draw.double else draw.smooth(220, 400)
    x = draw.array((draw.batch(), n), draw.complex)
    tolerance = transform_tolerance(n, draw.real)
    return Case(["op: fft"], {"x": x}, scipy.fft.fft(wide(x)), tolerance, TINY_GPU)


@family
def fft_planes(draw):
    op, lengths = draw.one_of("fft", "ifft"), (draw.smooth(2, 32), draw.smooth(2, 32))
    x = draw.array((draw.batch(), *lengths), draw.complex)
    want = getattr(scipy.fft, op + "2")(wide(x))
    tolerance = transform_tolerance(math.prod(lengths), draw.real)
    return Case([f"op: {op}, axes: [1, 2]"], {"x": x}, want, tolerance)


@family
def fft_passes(draw):
    return transform(draw, draw.smooth(70_000, 200_000, (2, 2, 2, 3, 5, 7)), 3)


@family
def fft_long_bluestein(draw):
    return transform(draw, draw.one_of(*PRIMES[-60:]) * draw.between(60, 90), 3)


@family
def convolution(draw):
    x = draw.array((draw.batch(), draw.between(500, 20_000)))
    taps, mode = draw.array(draw.between(2, 300), x.dtype), draw.one_of("full", "same", "valid")
    want = scipy.signal.fftconvolve(wide(x), wide(taps)[None], mode, axes=1)
    stages = [f"op: convolve, in: [x, taps], mode: {mode}, method: fft"]
    return Case(stages, {"x": x, "taps": taps}, want, draw.tolerance)


def by_sums(draw, shape, taps_shape):
    x = draw.array((draw.batch(), *shape))
    taps, mode = draw.array(taps_shape, x.dtype), draw.one_of("full", "same", "valid")
    want = scipy.signal.fftconvolve(wide(x), wide(taps)[None], mode, axes=range(1, x.ndim))
    stages = [f"op: convolve, in: [x, taps], mode: {mode}, method: direct"]
    return Case(stages, {"x": x, "taps": taps}, want, draw.tolerance)


@family
def direct_convolution(draw):
    return by_sums(draw, [draw.between(100, 20_000)], [draw.between(2, 64)])


@family
def direct_image_convolution(draw):
    shape = [draw.between(10, 200) for _ in range(2)]
    return by_sums(draw, shape, [draw.between(2, 9) for _ in shape])


@family
def cosine_transform(draw):
    op, kind = draw.one_of("dct", "idct", "dst", "idst"), draw.one_of(1, 2, 3, 4)
    x = draw.array((draw.batch(), draw.smooth(4, 512)), draw.real)
    want = getattr(scipy.fft, op)(wide(x), kind)
    return Case([f"op: {op}, type: {kind}"], {"x": x}, want, draw.tolerance)


@family
def averaged_spectrum(draw):
    size = draw.smooth(16, 1024)
    hop = draw.between(size // 4, size)
    x = draw.array((3, size + hop * draw.between(70, 400)), draw.real)
    frames = np.lib.stride_tricks.sliding_window_view(wide(x), size, -1)[:, ::hop]
    window = 0.5 - 0.5 * np.cos(2 * np.arccos(np.longdouble(-1)) * np.arange(size) / size)
    stages = [
        f"op: frame, size: {size}, hop: {hop}",
        "op: window, kind: hann",
        "op: rfft",
        "op: map, expr: abs2(x)",
        "op: reduce, fn: mean, axis: -2",
    ]
    want = (np.abs(scipy.fft.rfft(frames * window)) ** 2).mean(-2)
    return Case(stages, {"x": x}, want, draw.tolerance)


@family
def row_chain(draw):
    x = draw.array((draw.batch(), draw.smooth(8, 1024)), draw.complex)
    stages = [
        "op: map, expr: -x, id: negated",
        "op: reduce, fn: mean, axis: -1, keepdims: true, id: mean",
        "op: map, in: [negated, mean], expr: x - y",
        "op: fft",
        "op: map, expr: conj(x)",
        "op: ifft",
    ]
    centred = wide(x).mean(-1, keepdims=True) - x
    return Case(stages, {"x": x}, scipy.fft.ifft(scipy.fft.fft(centred).conj()), draw.tolerance)


@family
def points(draw):
    x = draw.array((draw.batch(), draw.between(2, 5000)), draw.real)
    y = draw.array(x.shape[1], draw.real)
    stages = ["op: map, in: [x, y], expr: sin(x) * y + exp(-abs(x))"]
    want = np.sin(wide(x)) * y + np.exp(-np.abs(wide(x)))
    return Case(stages, {"x": x, "y": y}, want, draw.tolerance)


@family
def gathers(draw):
    dtype = draw.one_of("uint8", "int16", draw.real, draw.complex)
    x = draw.array((draw.batch(), draw.between(2, 100), draw.between(2, 100)), dtype)
    before, step = draw.between(1, 9), draw.one_of(-2, -1, 3)
    stages = [
        "op: transpose, axes: [0, 2, 1]",
        f"op: pad, before: {before}",
        f"op: slice, step: {step}",
        "op: fftshift, axes: 1",
    ]
    padded = np.pad(x.transpose(0, 2, 1), [(0, 0), (0, 0), (before, 0)])
    return Case(stages, {"x": x}, np.fft.fftshift(padded[..., ::step], 1))


@family
def overlap_add(draw):
    x = draw.array((draw.batch(), draw.between(2, 50), draw.between(4, 300)))
    hop = draw.between(x.shape[2] // 4, x.shape[2])
    want = overlap_added(wide(x), hop)
    return Case([f"op: overlap_add, hop: {hop}"], {"x": x}, want, draw.tolerance)


def along_an_axis(draw):
    """The middle axis is long, and is the last one in memory half of the time."""
    inner = draw.one_of(1, draw.between(2, 40))
    return draw.between(3, 8), draw.between(2, 100_000 // inner), inner


@family
def sums(draw):
    x, fn = draw.array(along_an_axis(draw)) + 3, draw.one_of("sum", "mean")
    stages = ["op: map, expr: -x", f"op: reduce, fn: {fn}, axis: 1"]
    return Case(stages, {"x": x}, getattr(np, fn)(-wide(x), 1), draw.tolerance)


@family
def extremes(draw):
    x = draw.array(along_an_axis(draw), draw.one_of("int8", "int64", draw.real))
    fn = draw.one_of("min", "max", "argmin", "argmax")
    stages = ["op: map, expr: -x", f"op: reduce, fn: {fn}, axis: 1"]
    return Case(stages, {"x": x}, getattr(np, fn)(-x, 1))


@family
def running_sums(draw):
    x = draw.array(along_an_axis(draw)) + 3
    stages = ["op: map, expr: -x", "op: cumsum, axis: 1"]
    return Case(stages, {"x": x}, np.cumsum(-wide(x), 1), draw.tolerance)


@family
def selection(draw):
    x = draw.array(draw.between(1000, 200_000), draw.one_of("int16", draw.real))
    mask = draw.array(x.shape, "bool")
    return Case(["op: select, in: [x, mask]"], {"x": x, "mask": mask}, x[mask])


def ordering(draw, length):
    x = draw.array((draw.batch(), length), draw.one_of("uint8", "int16", "int64", draw.real))
    op = draw.one_of("sort", "argsort")
    return Case(["op: map, expr: -x", f"op: {op}"], {"x": x}, getattr(np, op)(-x, kind="stable"))


@family
def short_sort(draw):
    return ordering(draw, draw.between(2, 2000))


@family
def long_sort(draw):
    return ordering(draw, draw.between(20_000, 100_000))


@family
def median_filter(draw):
    size = [draw.one_of(1, 1, 3, 5), 2 * draw.between(1, 12) + 1]
    shape = (draw.batch(), draw.between(5, 30), draw.between(25, 300))
    x = draw.array(shape, draw.one_of("uint8", "int16", draw.real))
    want = scipy.ndimage.median_filter(x, [1, *size], mode="constant")
    return Case([f"op: medfilt, size: {size}"], {"x": x}, want)


def product(draw, m, k, n):
    a = draw.array((3, m, k))
    b = draw.array((3, k, n), a.dtype)
    how = {name: draw.one_of("false", "true", "conj") for name in "ab"}

    def stored(x, transpose):
        swapped = x if transpose == "false" else x.swapaxes(1, 2).copy()
        return swapped.conj() if transpose == "conj" else swapped

    stages = [f"op: matmul, in: [a, b], transpose_a: {how['a']}, transpose_b: {how['b']}"]
    inputs = {"a": stored(a, how["a"]), "b": stored(b, how["b"])}
    return Case(stages, inputs, wide(a) @ wide(b), draw.tolerance)


@family
def wide_product(draw):
    return product(draw, draw.between(9, 200), draw.between(1, 300), draw.between(9, 200))


@family
def long_product(draw):
    return product(draw, draw.between(9, 24), draw.between(2000, 6000), draw.between(9, 24))


@family
def thin_product(draw):
    few, many = draw.between(1, 8), draw.between(9, 300)
    m, n = draw.one_of((few, many), (many, few))
    return product(draw, m, draw.between(8, 1000), n)


@family
def vector_product(draw):
    """The batch is shorter than the number of chunks, so the columns are cut too."""
    a = draw.array(draw.between(100, 1000))
    b = draw.array((2, len(a), draw.between(40, 200)), a.dtype)
    return Case(["op: matmul, in: [a, b]"], {"a": a, "b": b}, wide(a) @ wide(b), draw.tolerance)


@family
def linear_systems(draw):
    """Each matrix is a permutation and a little noise: it needs pivots, and is well conditioned."""
    n, batch = draw.between(2, 150), draw.batch()
    noise = draw.array((batch, n, n))
    a = (noise / (6 * n**0.5) + draw.rng.permutation(np.eye(n))).astype(noise.dtype)
    b = draw.array((batch, n, draw.between(1, 20)), a.dtype)
    want = np.linalg.solve(a.astype(complex), b)
    return Case(["op: solve, in: [a, b]"], {"a": a, "b": b}, want, 2 * draw.tolerance)


@family
def recursive_filter(draw):
    x = draw.array((draw.batch(), draw.between(100, 50_000)))
    sos = scipy.signal.butter(draw.between(1, 8), draw.rng.uniform(0.1, 0.6), output="sos")
    want = scipy.signal.sosfilt(wide(sos), wide(x))
    return Case(
        ["op: sosfilt, in: [x, sos]"],
        {"x": x, "sos": sos},
        want,
        10 * draw.tolerance if draw.double else draw.tolerance,
    )


@family
def resampling(draw):
    x = draw.array((draw.batch(), draw.between(200, 20_000)))
    up, down = draw.between(1, 12), draw.one_of(5, 7, 13)
    want = scipy.signal.resample_poly(x.astype(complex), up, down, axis=1)
    return Case([f"op: resample_poly, up: {up}, down: {down}"], {"x": x}, want, draw.tolerance)


def factorial_modulo(n, modulus):
    result = 1
    for factor in range(2, n + 1):
        result = result * factor % modulus
    return result


def factorials(draw, method):
    n = np.array([draw.between(2**15, 2**19) for _ in range(4)], np.uint64)
    # Primes, since a modulus with only small factors gives 0.
    modulus = np.array([draw.one_of(2**31 - 1, 2**61 - 1, 2**64 - 59) for _ in n], np.uint64)
    want = list(map(factorial_modulo, n.tolist(), modulus.tolist()))
    stages = [f"op: factorial, in: [n, modulus], method: {method}"]
    return Case(stages, {"n": n, "modulus": modulus}, np.array(want, np.uint64))


@family
def direct_factorials(draw):
    return factorials(draw, "direct")


@family
def sqrt_factorials(draw):
    return factorials(draw, "sqrt")


@family
def primes(draw):
    end = draw.between(10_000, 300_000)
    start = draw.between(2, end // 2)
    sieve = np.ones(end, bool)
    for d in range(2, math.isqrt(end) + 1):
        sieve[d * d :: d] = False
    want = (start + np.flatnonzero(sieve[start:])).astype(np.uint64)
    return Case([f"op: primes, from: {start}, to: {end}"], {}, want)
