"""Transforms by FFTW in a higher precision than the product's: the oracle of the fft tests."""

import ctypes

import numpy as np


def _transform(x, sign, single):
    """Unscaled, along the last axis: in double for a single-precision test, else in long double."""
    prefix, name, dtype = (
        ("fftw", "fftw3", np.cdouble) if single else ("fftwl", "fftw3l", np.clongdouble)
    )
    library = ctypes.CDLL(f"lib{name}_threads.so.3")
    getattr(library, f"{prefix}_init_threads")()
    getattr(library, f"{prefix}_plan_with_nthreads")(8 if x.size >= 2**26 else 1)
    plan_many, execute, destroy = (
        getattr(library, f"{prefix}_{function}")
        for function in ("plan_many_dft", "execute", "destroy_plan")
    )
    plan_many.restype = ctypes.c_void_p
    data = np.array(x, dtype, order="C")
    n, estimate = data.shape[-1], 64
    layout = (ctypes.c_void_p(data.ctypes.data), None, 1, n)
    plan = plan_many(
        1, ctypes.byref(ctypes.c_int(n)), data.size // n, *layout, *layout, sign, estimate
    )
    execute(ctypes.c_void_p(plan))
    destroy(ctypes.c_void_p(plan))
    return data


def reference(op, x, n, axis=-1):
    """fft, ifft, rfft or irfft of n points along one axis, with NumPy's default scaling."""
    single = x.dtype in (np.float32, np.complex64)
    x = np.moveaxis(x, axis, -1)
    if op == "irfft":
        x = np.concatenate([x, np.conj(x[..., (n - 1) // 2 : 0 : -1])], -1)
    y = _transform(x, 1, single) / n if op.startswith("i") else _transform(x, -1, single)
    y = y[..., : n // 2 + 1] if op == "rfft" else y.real if op == "irfft" else y
    return np.moveaxis(y, -1, axis)


def tolerance(n, dtype):
    """The promised relative L2 error: twice as much where a prime factor exceeds 13."""
    for p in (2, 3, 5, 7, 11, 13):
        while n % p == 0:
            n //= p
    return (4e-7 if dtype in ("float32", "complex64") else 1e-15) * (1 if n == 1 else 2)
