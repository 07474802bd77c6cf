"""What the tests of running loops share."""

import numpy as np
from compare import random_array


def repeat(carried, times, stages, next, **more):
    """A `repeat` stage with the id `loop`. The inner stages are written as for Clweave.pipeline."""
    inner = ", ".join(f"{{{stage}}}" for stage in stages)
    others = "".join(f", {key}: {value}" for key, value in ({"id": "loop"} | more).items())
    return f"op: repeat, in: {carried}, times: {times}, stages: [{inner}], next: {next}{others}"


def field(shape):
    """The inputs of `split_step`."""
    phases = random_array(shape[-1], seed=1)
    return {"x": random_array(shape, "complex64"), "h": np.exp(1j * phases).astype(np.complex64)}


def split_step(times):
    """A loop whose every row needs only itself."""
    body = ["op: fft, id: f", "op: map, in: [f, h], expr: x * y", "op: ifft, id: g"]
    body += ["op: cast, in: step, dtype: float32, id: time"]
    body += ["op: map, in: [g, time], expr: x * exp(0.001j * (abs2(x) + y)), id: v"]
    return repeat("{u: x}", times, body, "{u: v}")


def split_stepped(times, x, h):
    for step in range(times):
        x = np.fft.ifft(np.fft.fft(x) * h)
        x = x * np.exp(0.001j * (np.abs(x) ** 2 + step))
    return x


def mixing(times, **more):
    """A loop on a square matrix `x` of integers, in which every element needs others far away."""
    body = ["op: transpose, id: t", "op: reduce, in: u, fn: max, id: top"]
    body += ["op: map, in: [u, t, top], expr: (3 * x + y + z) % 1000003, id: v"]
    return repeat("{u: x}", times, body, "{u: v}", **more)


def mixed(times, x):
    """The last value, and each step's `top`."""
    tops = []
    for _ in range(times):
        tops.append(x.max())
        x = (3 * x + x.T + tops[-1]) % 1000003
    return x, np.array(tops, x.dtype)


def square(n):
    return np.random.default_rng(n).integers(0, 1000, (n, n), np.int32)
