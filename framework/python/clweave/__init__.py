"""Runs clweave pipelines on NumPy arrays, on any OpenCL device."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clweave import _core
from clweave._text import parameter_text, pipeline_text

__all__ = ["Error", "Pipeline", "run"]
__version__: str = _core.version

_Path = str | os.PathLike[str]
_Source = _Path | Mapping[str, Any]

# In the order of clw_dtype.
_DTYPES = tuple(
    map(np.dtype, ["?", *(k + n for k in "iu" for n in "1248"), "f4", "f8", "c8", "c16", "f2"])
)
_NUMBERS = {dtype: number for number, dtype in enumerate(_DTYPES)}
_SIZES = tuple(dtype.itemsize for dtype in _DTYPES)


class Error(Exception):
    """The command line's message, and its exit `status`: 1 failed, 2 invalid."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])


def _input(name: str, value: ArrayLike) -> tuple[str, int, NDArray[Any]]:
    if type(value) is not np.ndarray and np.ma.is_masked(value):  # type: ignore[no-untyped-call, unused-ignore]
        raise TypeError(
            f"the input '{name}' has masked elements; choose their value with .filled()"
        )
    array = np.asarray(value)
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    if dtype not in _NUMBERS:
        raise TypeError(
            f"the input '{name}' is {dtype}; convert it to one of {', '.join(map(str, _DTYPES))}"
        )
    if not (array.dtype.isnative and array.flags.c_contiguous and array.flags.aligned):
        array = array.astype(dtype, order="C")
    return name, _NUMBERS[dtype], array


def _several(name: str, values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str):
        raise TypeError(f"{name} is a list; write [{values!r}]")
    return list(values)


class Pipeline:
    """A loaded pipeline, to be called often and from any thread.

    It prepares at its first call, and again for inputs of another shape or dtype. `source` is a
    file's path, or a dict with a file's structure. `outputs` are the ids that a call returns. The
    rest mean what the flags of `clweave run` mean.
    """

    def __init__(
        self,
        source: _Source,
        params: Mapping[str, object] | None = None,
        *,
        outputs: Iterable[str] = (),
        devices: str | int | None = None,
        memory: str | int | None = None,
        fuse: bool = True,
        checkpoint: _Path | None = None,
        plugin_paths: Iterable[_Path] = (),
    ) -> None:
        if isinstance(source, list | tuple):
            raise TypeError('a pipeline is a path or a dict; write {"stages": [...]}')
        self._outputs = _several("outputs", outputs)
        self._loaded = _core.load(
            "<dict>" if isinstance(source, Mapping) else os.fsdecode(source),
            pipeline_text(source) if isinstance(source, Mapping) else None,
            {name: parameter_text(value) for name, value in (params or {}).items()},
            "" if devices is None else str(devices),
            "" if memory is None else str(memory),
            bool(fuse),
            os.fsdecode(checkpoint or ""),
            [os.fsdecode(path) for path in _several("plugin_paths", plugin_paths)],
        )

    def __call__(
        self, inputs: Mapping[str, ArrayLike] | None = None, outputs: Iterable[str] | None = None
    ) -> dict[str, NDArray[Any]]:
        """Runs the sinks, and returns a new array for each id in `outputs`, or in the pipeline's.

        An entry of `inputs` replaces the result of the stage with that id.
        """
        ids = self._outputs if outputs is None else _several("outputs", outputs)
        given = [] if inputs is None else [_input(name, value) for name, value in inputs.items()]
        results = self._loaded.run(given, ids, _SIZES)
        return {
            name: np.ndarray(shape, _DTYPES[number], buffer)
            for name, (number, shape, buffer) in zip(ids, results, strict=True)
        }


def run(
    source: _Source,
    params: Mapping[str, object] | None = None,
    inputs: Mapping[str, ArrayLike] | None = None,
    outputs: Iterable[str] = (),
    *,
    devices: str | int | None = None,
    memory: str | int | None = None,
    fuse: bool = True,
    checkpoint: _Path | None = None,
    plugin_paths: Iterable[_Path] = (),
) -> dict[str, NDArray[Any]]:
    """Loads a pipeline and calls it once; see `Pipeline`."""
    pipeline = Pipeline(
        source,
        params,
        devices=devices,
        memory=memory,
        fuse=fuse,
        checkpoint=checkpoint,
        plugin_paths=plugin_paths,
    )
    return pipeline(inputs, outputs)
