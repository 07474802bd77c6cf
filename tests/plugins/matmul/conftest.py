"""A product by clweave beside the same product by NumPy in higher precision."""

import json
import re

import numpy as np
import pytest
from compare import relative_error


def arranged(x, how):
    x = x.conj() if how == "conj" else x
    return np.swapaxes(x, -1, -2) if how and x.ndim > 1 else x


def widened(x):
    return x.astype(np.promote_types(x.dtype, np.float64))


def wanted(a, b, c=None, transpose_a=False, transpose_b=False, alpha=1, beta=1, precision="full"):
    product = alpha * (arranged(widened(a), transpose_a) @ arranged(widened(b), transpose_b))
    return product if c is None else product + beta * widened(c)


def tolerance(dtype):
    """Allows 4 units of rounding in single precision; in double, NumPy's own error counts."""
    return (4 if np.finfo(dtype).bits == 32 else 8) * np.finfo(dtype).eps


class Products:
    wanted = staticmethod(wanted)
    tolerance = staticmethod(tolerance)

    def __init__(self, clweave):
        self.clweave = clweave

    def __call__(self, a, b, c=None, prefix=(), **options):
        inputs = {"a": a, "b": b} if c is None else {"a": a, "b": b, "c": c}
        written = {k: str(v) if isinstance(v, complex) else v for k, v in options.items()}
        stage = {"op": "matmul", "in": list(inputs), **written}
        # `read` gives float32 for a file of float16, and the cast back changes no value.
        casts = []
        for port, (name, x) in enumerate(inputs.items()):
            if x.dtype == np.float16:
                stage["in"][port] = f"{name}16"
                casts.append(f"op: cast, in: {name}, dtype: float16, id: {name}16")
        return self.clweave.run([*casts, stage], prefix=prefix, **inputs)

    def error(self, a, b, c=None, prefix=(), **options):
        got = self(a, b, c, prefix, **options)
        self.dtype = got.dtype
        return relative_error(got, wanted(a, b, c, **options))

    def check(self, a, b, c=None, prefix=(), **options):
        error = self.error(a, b, c, prefix, **options)
        assert error < tolerance(self.dtype)

    def plan(self):
        """The plan of the last product."""
        return self.clweave("plan", "job.yaml").stdout


@pytest.fixture
def matmul(clweave):
    return Products(clweave)


@pytest.fixture
def tensor_cores(clweave):
    """The device's name decides, so that a broken probe fails the tests and does not skip them."""
    name = json.loads(clweave("devices", "--json").stdout)[0]["name"]
    if not re.search(r"NVIDIA G?H\d", name):
        pytest.skip("needs an NVIDIA Hopper GPU")
    stages = ["op: random, shape: [4096, 4096], id: a", "op: matmul, in: [a, a]", "op: print"]
    assert "tensor cores" in clweave("plan", clweave.pipeline(stages)).stdout
