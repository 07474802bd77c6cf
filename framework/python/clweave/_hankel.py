"""`scipy.fft.fht` and `ifht`: the FFTLog transform of Hamilton (2000), MNRAS 312, appendix B."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clweave._array import Array, stage


def _factors(n: int, dln: float, mu: float, offset: float, bias: float) -> NDArray[Any]:
    """For z = bias + i w: exp(-i w offset) 2^z Gamma((mu + 1 + z) / 2) / Gamma((mu + 1 - z) / 2)"""
    from scipy.special import loggamma, poch

    w = 2 * np.pi * np.arange(1, n // 2 + 1) / (n * dln)
    z = bias + 1j * w
    gammas = loggamma((mu + 1 + z) / 2) - loggamma((mu + 1 - z) / 2)
    factors = np.exp(gammas + z * np.log(2) - 1j * w * offset)
    if n % 2 == 0:
        factors[-1] = factors[-1].real
    # At w = 0 either Gamma may have a pole, and this is the limit of their ratio.
    return np.concatenate([[2**bias * poch((mu + 1 - bias) / 2, bias)], factors])


def hankel_transform(
    is_inverse: bool, x: Array, dln: float, mu: float, offset: float = 0.0, bias: float = 0.0
) -> Array:
    n = x.shape[-1]
    factors = _factors(n, dln, mu, offset, bias)
    if factors[0] == 0 if is_inverse else np.isinf(factors[0]):
        warnings.warn(
            "singular transform, whose constant term is dropped; change the bias", stacklevel=2
        )
        factors[0] = np.inf if is_inverse else 0
    if is_inverse:
        factors = np.concatenate([[1 / factors[0].real], 1 / factors[1:].conj()])
    logs = (np.arange(n) - (n - 1) / 2) * dln
    before, after = (logs + offset, logs) if is_inverse else (-logs, -logs - offset)
    spectrum = stage("rfft", [x * np.exp(bias * before)], {}) * factors
    result: Array = stage("irfft", [spectrum], {"n": n})[..., ::-1] * np.exp(bias * after)
    return result
