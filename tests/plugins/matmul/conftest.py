"""A product by clweave beside the same product by NumPy in higher precision."""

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
        return self.clweave.run([stage], prefix=prefix, **inputs)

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
