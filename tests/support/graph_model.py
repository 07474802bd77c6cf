"""A pipeline under construction, with NumPy's answer and an error estimate for each stage.

Floating values are computed in double precision. Beside the answer run a few trials, in which each
stage adds noise the size of its dtype's rounding. Their spread is the error that a right
implementation may have, so it sets the tolerance and tells which comparisons are too close to call.
"""

from dataclasses import dataclass

import numpy as np

TRIALS = 4
TOLERANCE = 16  # times the estimated error
MARGIN = 64  # times the estimated error, between a value and a threshold or a rival
MOST_ELEMENTS = 150_000


class Unsuitable(Exception):
    """The stage does not apply to its inputs, or its answer would be in doubt."""


def require(condition):
    if not condition:
        raise Unsuitable


def is_floating(dtype):
    return np.dtype(dtype).kind in "fc"


def floating(dtype):
    """What a dtype becomes in a floating operation."""
    return np.promote_types(dtype, np.float32)


def real_of(dtype):
    return np.finfo(floating(dtype)).dtype


def promote(a, b):
    require({a.kind, b.kind} != {"i", "u"} or np.uint64 not in (a, b))
    return np.promote_types(a, b)


def held_as(dtype):
    """The dtype in which the model holds and computes values."""
    return np.promote_types(dtype, np.float64) if is_floating(dtype) else np.dtype(dtype)


def largest(x):
    return float(np.max(np.abs(np.asarray(x, np.complex128)), initial=0))


@dataclass(eq=False)
class Array:
    id: str
    dtype: np.dtype
    value: np.ndarray
    trials: list
    error: float = 0  # absolute, of any one element
    known: bool = True  # whether its length is known before the run

    @property
    def shape(self):
        return self.value.shape

    def clear_of(self, distances):
        """Whether no rounding could cross a threshold at these distances."""
        return self.error == 0 or bool(np.all(np.abs(distances) > MARGIN * self.error))

    def assert_matches(self, got):
        assert (got.dtype, got.shape) == (self.dtype, self.shape), self.id
        if self.error == 0:
            np.testing.assert_array_equal(got, self.value, self.id)
        else:
            assert largest(got - self.value) <= TOLERANCE * self.error, self.id


class Graph:
    def __init__(self, rng):
        self.rng = rng
        self.inputs = {}
        self.stages = []
        self.arrays = []

    def read(self, x):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = x
        value = x.astype(held_as(x.dtype))
        return Array(name, x.dtype, value, [value] * TRIALS)

    def add(self, op, inputs, dtype, function, scale=None, /, **options):
        """Appends a stage whose answer is `function` of the inputs.

        A stage that rounds gives `scale`, the size of its intermediate values.
        """
        dtype = np.dtype(dtype)

        def answer(values):
            with np.errstate(all="ignore"):
                return np.asarray(function(*values)).astype(held_as(dtype))

        value = answer([x.value for x in inputs])
        require(value.size <= MOST_ELEMENTS and value.ndim <= 5)
        array = Array(f"s{len(self.stages)}", dtype, value, [value] * TRIALS)
        array.known = all(x.known for x in inputs) or value.ndim == 0
        if is_floating(dtype):
            trials = [answer([x.trials[k] for x in inputs]) for k in range(TRIALS)]
            epsilon = max(float(np.finfo(floating(x.dtype)).eps) for x in [array, *inputs])
            self.perturb(array, trials, 0 if scale is None else epsilon * (scale + largest(value)))
        ports = {"in": [x.id for x in inputs]} if inputs else {}
        self.stages.append({"op": op, "id": array.id, **ports, **options})
        self.arrays.append(array)
        return array

    def perturb(self, array, trials, noise):
        def signs():
            return self.rng.choice([-1.0, 1.0], array.shape)

        part = 1j if array.dtype.kind == "c" else 0
        array.trials = [np.asarray(x + noise * (signs() + part * signs())) for x in trials]
        array.error = max(noise, *(largest(x - array.value) for x in array.trials))
        size = largest(array.value)
        require(size == 0 or 1e-9 < size < 1e15)
        require(array.error <= 1e-4 * size)
