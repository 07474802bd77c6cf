"""Python's numbers as operands of arrays. They raise an array's kind, and never its precision."""

import cmath
import functools
from typing import Any

import numpy as np

from clweave import _core
from clweave._values import NUMBERS

Number = bool | int | float | complex
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def literal(value: Number) -> str:
    """The number in an expression."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, complex) and not cmath.isfinite(value):
        return f"complex({value.real!r}, {value.imag!r})"
    text = repr(int(value) if isinstance(value, int) else value)
    return f"({text})" if text.startswith("-") else text


def data_type(value: Number, beside: np.dtype[Any], operator: str) -> np.dtype[Any] | None:
    """The dtype of a scalar array that acts as the literal does, if there is one.

    As data, a number can change without a new plan or kernel.
    """
    if isinstance(value, bool) or beside.kind == "b":
        return None
    if beside.kind in "iu" and isinstance(value, int):
        limits = np.iinfo(beside)
        return beside if limits.min <= value <= limits.max else None
    is_double = beside.itemsize > {"c": 8, "f": 4}.get(beside.kind, 2)
    if beside.kind in "iu" and operator in COMPARISONS and not is_double:
        return None
    names = ("c8", "c16") if isinstance(value, complex) else ("f4", "f8")
    return np.dtype(names[is_double])


@functools.lru_cache(maxsize=256)
def on_device(
    session: _core.Session, value: Number, dtype: np.dtype[Any], text: str
) -> _core.Array:
    """`text` is the literal, which tells -0.0 from 0.0."""
    with np.errstate(over="ignore"):
        return session.copy_in(NUMBERS[dtype], np.array(value, dtype))
