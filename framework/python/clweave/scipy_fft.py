"""A backend for `scipy.fft`: `with scipy.fft.set_backend(clweave.scipy_fft): ...`

NumPy's arrays give NumPy's, and a `clweave.Array` gives one that is not yet computed. It declines
long doubles and more than eight axes, which SciPy then computes itself.
"""

import math
import operator
import os
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from clweave._array import Array, asarray, stage
from clweave._hankel import hankel_transform
from clweave._values import NUMBERS

__ua_domain__ = "numpy.scipy.fft"

# Each norm, and the one that gives the opposite direction the same factor.
_OPPOSITE_NORMS = {"backward": "forward", "ortho": "ortho", "forward": "backward"}
_MOST_AXES = 8


def _integers(name: str, values: Any) -> list[int]:
    try:
        return [operator.index(v) for v in (values if np.iterable(values) else [values])]
    except TypeError:
        raise ValueError(f"{name} must be a scalar or iterable of integers") from None


def _axes_and_lengths(rank: int, s: Any, axes: Any) -> tuple[list[int], list[int | None]]:
    lengths = None if s is None else _integers("shape", s)
    if axes is None:
        if lengths is not None and len(lengths) > rank:
            raise ValueError("shape requires more axes than are present")
        axes = range(0 if lengths is None else rank - len(lengths), rank)
    chosen = _integers("axes", axes)
    if not all(-rank <= axis < rank for axis in chosen):
        raise ValueError("axes exceeds dimensionality of input")
    chosen = [axis % rank for axis in chosen]
    if len(set(chosen)) < len(chosen):
        raise ValueError("all axes must be unique")
    if lengths is not None and len(lengths) != len(chosen):
        raise ValueError("when given, axes and shape arguments have to be of the same length")
    return chosen, [None] * len(chosen) if lengths is None else [*lengths]


def _padded(x: Array, axes: list[int], lengths: list[int]) -> Array:
    for axis, length in zip(axes, lengths, strict=True):
        if length > x.shape[axis]:
            x = stage("pad", [x], {"axis": axis, "after": length - x.shape[axis]})
    return x


def _fourier(name: str, x: Array, axes: list[int], lengths: list[int], norm: str) -> Array:
    if name in ("rfft", "ihfft") and x.dtype.kind == "c":
        raise TypeError("x must be a real sequence")
    if name == "hfft":
        return _fourier("irfft", x.conj(), axes, lengths, _OPPOSITE_NORMS[norm])
    if name == "ihfft":
        return _fourier("rfft", x, axes, lengths, _OPPOSITE_NORMS[norm]).conj()
    x = _padded(x, axes[:-1], lengths[:-1])
    return stage(name, [x], {"axes": axes, "n": lengths[-1], "norm": norm})


@cache
def _scipy_weighs_the_first_sine() -> bool:
    """Old releases, such as 1.10, weigh the first term of a DST-II or III in place of the last."""
    import scipy.fft

    with scipy.fft.set_backend("scipy", only=True):
        return math.isclose(scipy.fft.dst([1.0, 1.0], norm="ortho")[0], 1)


def _first_terms_times(factor: float, x: Array, axes: list[int]) -> Array:
    for axis in axes:
        x = stage("map", [x], {"expr": f"where(i{axis} == 0, {factor!r} * x, x)"})
    return x


def _cosine_or_sine(
    name: str,
    kind: int,
    orthogonalize: bool | None,
    x: Array,
    axes: list[int],
    lengths: list[int],
    norm: str,
) -> Array:
    if kind not in (1, 2, 3, 4):
        raise ValueError(f"invalid {name[-3:].upper()} type {kind!r}; it is 1, 2, 3 or 4")
    if x.dtype.kind == "c":
        transform = partial(_cosine_or_sine, name, kind, orthogonalize)
        parts = [transform(part, axes, lengths, norm) for part in (x.real, x.imag)]
        return stage("map", parts, {"expr": "complex(x, y)"})
    # The operations weigh the edges exactly where their norm is ortho. The rest of a norm is a
    # power of the length of the extended signal, and as data it needs no kernel of its own.
    weighs_edges = norm == "ortho" if orthogonalize is None else bool(orthogonalize)
    is_inverse = name.startswith("i")
    if weighs_edges and name.endswith("dst") and kind in (2, 3) and _scipy_weighs_the_first_sine():
        # A backend must not change a program's results, so it does as that release does.
        plain = partial(_cosine_or_sine, name, kind, False, axes=axes, lengths=lengths, norm=norm)
        if (kind == 3) != is_inverse:
            return plain(_first_terms_times(math.sqrt(2), x, axes))
        return _first_terms_times(math.sqrt(0.5), plain(x), axes)
    own_norm = "ortho" if weighs_edges else "forward" if is_inverse else "backward"
    options = {"type": int(kind), "axes": axes, "norm": own_norm}
    result = stage(name, [_padded(x, axes, lengths)], options)
    beyond = 0 if kind != 1 else -1 if name.endswith("dct") else 1
    powers = {"backward": 0.0, "ortho": 0.5, "forward": 1.0}
    power = (powers[own_norm] - powers[norm]) * (-1 if is_inverse else 1)
    return result * float(math.prod(2 * (length + beyond) for length in lengths) ** power)


def _check_workers(workers: int | None) -> None:
    """The device has its own, but a count that SciPy refuses is still a mistake."""
    if workers == 0:
        raise ValueError("workers must not be zero")
    if workers is not None and workers < -(os.cpu_count() or 1):
        raise ValueError(f"workers value out of range; got {workers}")


def _floating(x: Any) -> Array | np.ndarray[Any, Any] | None:
    """In the dtype in which SciPy computes, or None if clweave lacks that."""
    values: Array | np.ndarray[Any, Any] = x if isinstance(x, Array) else np.asarray(x)
    if values.dtype.kind not in "fc" or values.dtype.itemsize == 2:
        values = values.astype(np.float32 if values.dtype.kind == "f" else np.float64)
    is_known = values.dtype.newbyteorder("=") in NUMBERS and values.ndim <= _MOST_AXES
    return values if is_known else None


def _transform(
    name: str,
    compute: Callable[..., Array],
    x: Any,
    s: Any,
    axes: Any,
    norm: str | None,
    workers: int | None,
) -> Any:
    values = _floating(x)
    if values is None:
        return NotImplemented
    if norm is not None and norm not in _OPPOSITE_NORMS:
        raise ValueError(f'Invalid norm value {norm!r}, should be "backward", "ortho" or "forward"')
    _check_workers(workers)
    axes, asked = _axes_and_lengths(values.ndim, s, axes)
    if not axes and ("rfft" in name or "hfft" in name):
        raise ValueError("at least 1 axis must be transformed")
    if not axes:
        return x
    lengths = [
        values.shape[k] if n is None or n == -1 else n for k, n in zip(axes, asked, strict=True)
    ]
    if name in ("irfft", "hfft") and s is None:
        lengths[-1] = 2 * (lengths[-1] - 1)
    if min(lengths) < 1:
        raise ValueError(f"invalid number of data points ({lengths}) specified")
    stops = dict(zip(axes, lengths, strict=True))
    cropped = values[tuple(slice(stops.get(axis)) for axis in range(values.ndim))]
    result = compute(asarray(cropped), axes, lengths, norm or "backward")
    return result if isinstance(x, Array) else result.numpy()


def _one_axis(x: Any, n: Any, axis: Any) -> tuple[list[int] | None, list[int]]:
    rank = x.ndim if isinstance(x, Array) else np.ndim(x)
    if not -rank <= operator.index(axis) < rank:
        raise IndexError(f"axis {axis} is out of range for an array of {rank} axes")
    if n is not None and operator.index(n) < 1:
        raise ValueError(f"invalid number of data points ({n}) specified")
    return None if n is None else [n], [axis]


def _fft_functions(name: str) -> dict[str, Callable[..., Any]]:
    def any_axes(
        x: Any,
        s: Any = None,
        axes: Any = None,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: object = None,
    ) -> Any:
        if plan is not None:
            raise NotImplementedError("clweave takes no precomputed plan; it keeps its own")
        return _transform(name, partial(_fourier, name), x, s, axes, norm, workers)

    def two_axes(x: Any, s: Any = None, axes: Any = (-2, -1), *rest: Any, **named: Any) -> Any:
        return any_axes(x, s, axes, *rest, **named)

    def one_axis(x: Any, n: Any = None, axis: Any = -1, *rest: Any, **named: Any) -> Any:
        return any_axes(x, *_one_axis(x, n, axis), *rest, **named)

    return {name: one_axis, f"{name}2": two_axes, f"{name}n": any_axes}


def _dct_functions(name: str) -> dict[str, Callable[..., Any]]:
    def any_axes(
        x: Any,
        type: int = 2,
        s: Any = None,
        axes: Any = None,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
    ) -> Any:
        compute = partial(_cosine_or_sine, name, type, orthogonalize)
        return _transform(name, compute, x, s, axes, norm, workers)

    def one_axis(
        x: Any, type: int = 2, n: Any = None, axis: Any = -1, *rest: Any, **named: Any
    ) -> Any:
        return any_axes(x, type, *_one_axis(x, n, axis), *rest, **named)

    return {name: one_axis, f"{name}n": any_axes}


def _hankel(is_inverse: bool, x: Any, *rest: Any, **named: Any) -> Any:
    values = _floating(x)
    if values is None:
        return NotImplemented
    result = hankel_transform(is_inverse, asarray(values), *rest, **named)
    return result if isinstance(x, Array) else result.numpy()


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "fht": lambda a, *rest, **named: _hankel(False, a, *rest, **named),
    "ifht": lambda A, *rest, **named: _hankel(True, A, *rest, **named),
}
for _name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    _FUNCTIONS |= _fft_functions(_name)
for _name in ("dct", "idct", "dst", "idst"):
    _FUNCTIONS |= _dct_functions(_name)


def __ua_function__(method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    function = _FUNCTIONS.get(method.__name__)
    return NotImplemented if function is None else function(*args, **kwargs)
