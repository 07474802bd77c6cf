"""Errors, and NumPy's arrays in the form that the core takes."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Path = str | os.PathLike[str]

# In the order of clw_dtype.
DTYPES = tuple(
    map(np.dtype, ["?", *(k + n for k in "iu" for n in "1248"), "f4", "f8", "c8", "c16", "f2"])
)
NUMBERS = {dtype: number for number, dtype in enumerate(DTYPES)}


class Error(Exception):
    """The command line's message, and its exit `status`: 1 failed, 2 invalid."""

    __module__ = "clweave"

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])


def packed(what: str, value: Any) -> tuple[int, NDArray[Any]]:
    """The dtype's number, and the values in row-major order with no gaps."""
    if type(value) is not np.ndarray and np.ma.is_masked(value):  # type: ignore[no-untyped-call, unused-ignore]
        raise TypeError(f"{what} has masked elements; choose their value with .filled()")
    array = np.asarray(value)
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    if dtype not in NUMBERS:
        raise TypeError(f"{what} is {dtype}; convert it to one of {', '.join(map(str, DTYPES))}")
    if not (array.dtype.isnative and array.flags.c_contiguous and array.flags.aligned):
        array = array.astype(dtype, order="C")
    return NUMBERS[dtype], array


def several(name: str, values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str):
        raise TypeError(f"{name} is a list; write [{values!r}]")
    return list(values)
