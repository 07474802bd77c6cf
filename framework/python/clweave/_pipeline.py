"""Loaded pipelines, on NumPy's arrays, on the device's, and on streams of blocks."""

import os
import threading
from collections.abc import Iterable, Mapping
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clweave import _core, _dlpack
from clweave._array import Array, handle_of
from clweave._session import Session, current
from clweave._text import parameter_text, pipeline_text
from clweave._values import DTYPES, Error, Path, packed, several

Source = Path | Mapping[str, Any]
Inputs = Mapping[str, Array | ArrayLike]
Results = dict[str, NDArray[Any]]

_FROM_A_PIPELINE = "needs a Pipeline's result; pass that through NumPy to make it an input"


def _host_inputs(inputs: Inputs) -> list[tuple[str, int, NDArray[Any]]]:
    return [(name, *packed(f"the input '{name}'", value)) for name, value in inputs.items()]


def _host_results(results: Mapping[str, tuple[int, list[int], Any]], ids: list[str]) -> Results:
    return {
        name: np.ndarray(results[name][1], DTYPES[results[name][0]], results[name][2])
        for name in ids
        if name in results
    }


def _any_on_a_device(inputs: Inputs) -> bool:
    for value in inputs.values():
        if type(value) is not np.ndarray and (
            isinstance(value, Array) or _dlpack.is_on_a_device(value)
        ):
            return True
    return False


class Pipeline:
    """A loaded pipeline, to be called often and from any thread.

    It prepares at its first call, and again for inputs of another shape or dtype. `source` is a
    file's path, or a dict with a file's structure. `outputs` are the ids that a call returns. The
    rest mean what the flags of `clweave run` mean.
    """

    __module__ = "clweave"

    def __init__(
        self,
        source: Source,
        params: Mapping[str, object] | None = None,
        *,
        outputs: Iterable[str] = (),
        devices: str | int | None = None,
        memory: str | int | None = None,
        fuse: bool = True,
        checkpoint: Path | None = None,
        plugin_paths: Iterable[Path] = (),
    ) -> None:
        if isinstance(source, list | tuple):
            raise TypeError('a pipeline is a path or a dict; write {"stages": [...]}')
        self._outputs = several("outputs", outputs)
        self._devices, self._memory = devices, memory
        self._own_session: _core.Session | None = None
        self._loaded = _core.load(
            "<dict>" if isinstance(source, Mapping) else os.fsdecode(source),
            pipeline_text(source) if isinstance(source, Mapping) else None,
            {name: parameter_text(value) for name, value in (params or {}).items()},
            "" if devices is None else str(devices),
            "" if memory is None else str(memory),
            bool(fuse),
            os.fsdecode(checkpoint or ""),
            [os.fsdecode(path) for path in several("plugin_paths", plugin_paths)],
        )

    @overload
    def __call__(
        self,
        inputs: Inputs | None = None,
        outputs: Iterable[str] | None = None,
        *,
        on_device: Literal[False] = False,
    ) -> Results: ...

    @overload
    def __call__(
        self,
        inputs: Inputs | None = None,
        outputs: Iterable[str] | None = None,
        *,
        on_device: Literal[True],
    ) -> dict[str, Array]: ...

    def __call__(
        self,
        inputs: Inputs | None = None,
        outputs: Iterable[str] | None = None,
        *,
        on_device: bool = False,
    ) -> dict[str, Any]:
        """Runs the sinks, and returns a new array for each id in `outputs`, or in the pipeline's.

        An entry of `inputs` replaces the result of the stage with that id. With `on_device`, the
        results are `Array`s that stay there. With that or with an input that is on a device, the
        call uses one device: that of the arrays, unless the pipeline was given another.
        """
        ids = self._outputs if outputs is None else several("outputs", outputs)
        inputs = {} if inputs is None else inputs
        if not on_device and not _any_on_a_device(inputs):
            return _host_results(self._loaded.run(_host_inputs(inputs), ids), ids)
        session = self._session()
        given = {}
        for name, value in inputs.items():
            given[name] = handle_of(value, session, name)
        results: dict[str, Any] = {}
        for name, handle in zip(ids, self._loaded.run_in(session, given, ids), strict=True):
            array = Array(handle, _FROM_A_PIPELINE)
            results[name] = array if on_device else array.numpy()
        return results

    def _session(self) -> _core.Session:
        shared = current().core
        if self._devices is None and self._memory is None:
            return shared
        if self._own_session is None:
            devices = shared.device() if self._devices is None else self._devices
            self._own_session = Session(devices, self._memory).core
        is_the_same = self._memory is None and self._own_session.device() == shared.device()
        return shared if is_the_same else self._own_session

    def stream(
        self,
        fed: str,
        *more: str,
        outputs: Iterable[str] | None = None,
        inputs: Inputs | None = None,
        axis: int = -1,
    ) -> "Stream":
        """Starts a run in which the stages with these ids get their results block by block.

        The blocks join along `axis`. `inputs` replace other stages' results, for the whole run.
        """
        ids = self._outputs if outputs is None else several("outputs", outputs)
        fixed = [(name, number, array.copy()) for name, number, array in _host_inputs(inputs or {})]
        return Stream(self._loaded, [fed, *more], axis, ids, fixed)


class Stream:
    """A run that keeps its state between blocks; see `Pipeline.stream`.

    Joined, its results are those of one call on all the blocks. The end of a `with` flushes it,
    and an exception there discards the sinks' files.
    """

    __module__ = "clweave"

    def __init__(
        self,
        pipeline: _core.Pipeline,
        fed: list[str],
        axis: int,
        outputs: list[str],
        fixed: list[tuple[str, int, NDArray[Any]]],
    ) -> None:
        self._fed, self._axis, self._outputs = fed, axis, outputs
        self._pipeline, self._fixed = pipeline, fixed
        self._running: _core.Stream | None = None
        self._has_ended = False
        self._lock = threading.Lock()

    def feed(self, block: Array | ArrayLike | Inputs) -> Results:
        """Takes the next block, of any length, or a dict of blocks by id.

        Returns what can now be computed of each output that grows with the stream, which may be
        empty. The first call needs a block of every stream, and fixes their dtypes.
        """
        if not isinstance(block, Mapping) and len(self._fed) > 1:
            raise TypeError(f"this stream has several inputs; feed it a dict of {self._fed}")
        blocks = _host_inputs(block if isinstance(block, Mapping) else {self._fed[0]: block})
        with self._lock:
            self._refuse_if_ended()
            if self._running is None:
                self._check_first(blocks)
                self._running = self._pipeline.stream(
                    blocks, self._axis, self._outputs, self._fixed
                )
            return _host_results(self._running.feed(blocks), self._outputs)

    def flush(self) -> Results:
        """Ends the stream, and returns the rest of the growing outputs and all of the others."""
        with self._lock:
            self._refuse_if_ended()
            running, self._running, self._has_ended = self._running, None, True
            if running is None:
                raise Error("clweave: error: the stream got no block, so its dtype is unknown", 2)
            return _host_results(running.flush(), self._outputs)

    def _refuse_if_ended(self) -> None:
        if self._has_ended:
            raise Error("clweave: error: the stream has ended; start another", 2)

    def _check_first(self, blocks: list[tuple[str, int, NDArray[Any]]]) -> None:
        if {name for name, _, _ in blocks} != set(self._fed):
            raise ValueError(f"the first call needs a block, which may be empty, of {self._fed}")
        for name, _, array in blocks:
            if not -array.ndim <= self._axis < array.ndim:
                raise ValueError(f"the block of '{name}' has no axis {self._axis}")

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None and self._running is not None:
            self.flush()
        self._running, self._has_ended = None, True


def run(
    source: Source,
    params: Mapping[str, object] | None = None,
    inputs: Inputs | None = None,
    outputs: Iterable[str] = (),
    *,
    devices: str | int | None = None,
    memory: str | int | None = None,
    fuse: bool = True,
    checkpoint: Path | None = None,
    plugin_paths: Iterable[Path] = (),
) -> Results:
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
